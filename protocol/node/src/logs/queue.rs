use std::collections::VecDeque;

use super::LogLine;

/// Lines that wait for a slow reader. The oldest give way, so that the last always arrive.
pub(super) struct Queue {
    entries: VecDeque<LogLine>,
    capacity: usize,
    dropped: u64,
}

impl Queue {
    pub(super) fn new(capacity: usize) -> Self {
        Self { entries: VecDeque::new(), capacity, dropped: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds `entries`, before which `lost` others never arrived.
    pub(super) fn extend(&mut self, entries: &[LogLine], lost: u64) {
        let fitting = &entries[entries.len().saturating_sub(self.capacity)..];
        let displaced = (self.entries.len() + fitting.len()).saturating_sub(self.capacity);
        self.entries.drain(..displaced);
        self.entries.extend(fitting.iter().cloned());
        let dropped = (entries.len() - fitting.len() + displaced) as u64;
        self.dropped = self.dropped.saturating_add(dropped).saturating_add(lost);
    }

    /// Up to `count` lines, and the number dropped before them.
    pub(super) fn take(&mut self, count: usize) -> (Vec<LogLine>, u64) {
        let entries = self.entries.drain(..count.min(self.entries.len())).collect();
        (entries, std::mem::take(&mut self.dropped))
    }
}

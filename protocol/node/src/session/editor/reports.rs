use std::collections::BTreeMap;

use playsync_protocol::limits;
use playsync_protocol::report::Report;

/// An editor's reports so far, merged and bounded.
#[derive(Debug, Default)]
pub(crate) struct Reports {
    pub report: Report,
    /// How often that has been replaced.
    pub count: u32,
    pub dropped: BTreeMap<String, u64>,
    pub leak_history: Vec<u64>,
}

impl Reports {
    pub(crate) fn merge(&mut self, mut newer: Report) {
        for (key, count) in newer.trim() {
            self.count_dropped(key, count);
        }
        self.leak_history.extend(newer.leaked());
        self.leak_history.drain(..self.leak_history.len().saturating_sub(limits::LEAK_HISTORY));
        self.report.merge(newer);
        self.count = self.count.wrapping_add(1);
    }

    pub(crate) fn count_dropped(&mut self, key: &str, count: u64) {
        match count {
            0 => self.dropped.remove(key),
            _ => self.dropped.insert(key.to_owned(), count),
        };
    }

    /// Forgets what another process measured.
    pub(super) fn clear(&mut self) {
        let count = self.count.wrapping_add((self.report != Report::default()).into());
        *self = Self { count, ..Self::default() };
    }
}

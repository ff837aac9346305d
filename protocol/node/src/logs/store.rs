//! The lines that are kept: the latest of each editor, and those that wait for a slow reader.

use std::collections::{BTreeMap, VecDeque};

use playsync_protocol::limits;

use super::line::{LogLine, Page};
use crate::model::EditorId;

/// Text kept for one editor. Lines of 400 bytes reach it and the limit on lines together.
const EDITOR_BYTES: usize = 4 << 20;

/// The latest lines of each editor of this machine.
#[derive(Default, derive_more::Deref, derive_more::DerefMut)]
pub(super) struct Store(BTreeMap<EditorId, Queue>);

/// Lines up to a limit. The oldest give way, so that the last always arrive.
#[derive(Default)]
pub(super) struct Queue {
    pub entries: VecDeque<LogLine>,
    capacity: usize,
    bytes: usize,
    dropped: u64,
    /// The lines that the recorder has yet to take, and those that went unread since it last did.
    unrecorded: usize,
    lost: u64,
}

impl Store {
    /// Adds one editor's `entries`, and returns how many of its lines have been dropped in all.
    pub(super) fn add(&mut self, id: &EditorId, entries: Vec<LogLine>, lost: u64) -> u64 {
        let log = self.entry(id.clone()).or_insert_with(|| Queue::new(limits::LOG_LINES));
        log.dropped = log.dropped.saturating_add(lost);
        log.lost = log.lost.saturating_add(lost);
        log.unrecorded = log.unrecorded.saturating_add(entries.len());
        for entry in entries {
            log.push(entry, EDITOR_BYTES);
        }
        log.dropped
    }

    /// The last `most` lines of `id` since the last call, and how many more there were.
    pub(super) fn take_unrecorded(&mut self, id: &EditorId, most: usize) -> (Vec<&LogLine>, u64) {
        let Some(log) = self.0.get_mut(id) else { return (Vec::new(), 0) };
        let new = std::mem::take(&mut log.unrecorded);
        let taken = new.min(most).min(log.entries.len());
        let lost = std::mem::take(&mut log.lost).saturating_add((new - taken) as u64);
        (log.entries.range(log.entries.len() - taken..).collect(), lost)
    }

    /// The editors that have written a line under `name`.
    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &EditorId> {
        let has_it = |log: &Queue| log.entries.iter().any(|entry| entry.is_of(name));
        self.iter().filter(move |(_, log)| has_it(log)).map(|(id, _)| id)
    }

    /// The last `count` lines of the editors that are `wanted`, merged by time.
    pub(super) fn latest(&self, wanted: impl Fn(&str) -> bool, count: usize) -> Page {
        let mut entries = Vec::new();
        let mut total = 0u64;
        for (_, log) in self.iter().filter(|(id, _)| wanted(id.as_str())) {
            entries.extend(&log.entries);
            total = total.saturating_add(log.dropped).saturating_add(log.entries.len() as u64);
        }
        entries.sort_by_key(|entry| entry.time_ms);
        let latest = &entries[entries.len().saturating_sub(count)..];
        let dropped = total - latest.len() as u64;
        Page { entries: latest.iter().copied().cloned().collect(), dropped }
    }
}

impl Queue {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// Adds `entries`, before which `lost` others never arrived.
    pub(super) fn extend(&mut self, entries: &[LogLine], lost: u64) {
        let (excess, fitting) = entries.split_at(entries.len().saturating_sub(self.capacity));
        self.dropped = self.dropped.saturating_add(excess.len() as u64).saturating_add(lost);
        for entry in fitting {
            self.push(entry.clone(), usize::MAX);
        }
    }

    /// Takes out up to `count` lines, if there are any.
    pub(super) fn take(&mut self, count: usize) -> Option<Page> {
        let entries: Vec<_> = self.entries.drain(..count.min(self.entries.len())).collect();
        self.bytes -= entries.iter().map(|entry| entry.text.len()).sum::<usize>();
        (!entries.is_empty()).then(|| Page { entries, dropped: std::mem::take(&mut self.dropped) })
    }

    fn push(&mut self, entry: LogLine, most_bytes: usize) {
        self.bytes += entry.text.len();
        while (self.entries.len() >= self.capacity || self.bytes > most_bytes)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.text.len();
            self.dropped = self.dropped.saturating_add(1);
        }
        self.entries.push_back(entry);
    }
}

//! The latest lines of each editor of this machine.

use std::collections::{BTreeMap, VecDeque};

use playsync_protocol::limits;

use super::LogLine;
use crate::session::EditorId;

/// Text kept for one editor. Lines of 400 bytes reach it and the limit on lines together.
const EDITOR_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Store {
    logs: BTreeMap<EditorId, Log>,
}

#[derive(Default)]
struct Log {
    entries: VecDeque<LogLine>,
    bytes: usize,
    dropped: u64,
}

impl Store {
    /// Adds one editor's `entries`, and returns how many of its lines have been dropped in all.
    pub(super) fn add(&mut self, id: &EditorId, entries: Vec<LogLine>, lost: u64) -> u64 {
        let log = self.logs.entry(id.clone()).or_default();
        log.dropped = log.dropped.saturating_add(lost);
        for entry in entries {
            log.bytes += entry.text.len();
            while (log.entries.len() >= limits::LOG_LINES || log.bytes > EDITOR_BYTES)
                && let Some(oldest) = log.entries.pop_front()
            {
                log.bytes -= oldest.text.len();
                log.dropped = log.dropped.saturating_add(1);
            }
            log.entries.push_back(entry);
        }
        log.dropped
    }

    pub(super) fn forget(&mut self, id: &EditorId) {
        self.logs.remove(id);
    }

    /// The lines of the editor `id`, latest first.
    pub(super) fn backwards(&self, id: &EditorId) -> impl Iterator<Item = &LogLine> {
        self.logs.get(id).into_iter().flat_map(|log| log.entries.iter().rev())
    }

    /// The editors that have written a line under `name`.
    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &EditorId> {
        let logs = self.logs.iter();
        logs.filter(move |(_, log)| log.entries.iter().any(|e| e.is_of(name))).map(|(id, _)| id)
    }

    /// The last `count` lines of the editors that are `wanted`, merged by time,
    /// and how many came before them.
    pub(super) fn latest(
        &self,
        wanted: impl Fn(&str) -> bool,
        count: usize,
    ) -> (Vec<LogLine>, u64) {
        let mut entries = Vec::new();
        let mut total = 0u64;
        for (_, log) in self.logs.iter().filter(|(id, _)| wanted(id.as_str())) {
            entries.extend(&log.entries);
            total = total.saturating_add(log.dropped).saturating_add(log.entries.len() as u64);
        }
        entries.sort_by_key(|entry| entry.time_ms);
        let latest = &entries[entries.len().saturating_sub(count)..];
        (latest.iter().copied().cloned().collect(), total - latest.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(store: &mut Store, id: &str, lines: impl Iterator<Item = (u64, String)>) -> u64 {
        let entry = |(time_ms, text)| LogLine {
            time_ms,
            id: id.into(),
            name: id.into(),
            level: "info".into(),
            text,
        };
        store.add(&id.to_owned().into(), lines.map(entry).collect(), 0)
    }

    #[test]
    fn editors_are_merged_by_time_and_keep_their_own_order() {
        let mut store = Store::default();
        add(
            &mut store,
            "a",
            [(1, "a1"), (3, "a2"), (3, "a3")].map(|(t, s)| (t, s.into())).into_iter(),
        );
        add(&mut store, "b", [(2, "b1".to_owned())].into_iter());
        let (entries, earlier) = store.latest(|_| true, 3);
        assert_eq!(entries.iter().map(|e| &*e.text).collect::<Vec<_>>(), ["b1", "a2", "a3"]);
        assert_eq!(earlier, 1);
    }

    #[test]
    fn the_oldest_lines_give_way_at_either_bound_and_are_counted() {
        let mut store = Store::default();
        assert_eq!(add(&mut store, "many", (0..10_001).map(|n| (n, n.to_string()))), 1);
        assert_eq!(store.latest(|id| id == "many", usize::MAX).0[0].text, "1");
        assert_eq!(add(&mut store, "long", (0..2050).map(|n| (n, "x".repeat(2048)))), 2);
    }
}

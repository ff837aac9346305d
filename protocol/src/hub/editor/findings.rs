use std::collections::BTreeMap;

use crate::limits;
use crate::report::Report;

/// An editor's reports so far, merged and bounded.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub report: Report,
    /// Observers and peers have yet to hear of `report`.
    pub is_new: bool,
    pub dropped: BTreeMap<String, u64>,
    pub leak_history: Vec<u64>,
}

impl Findings {
    pub(crate) fn merge(&mut self, mut newer: Report) {
        for (key, count) in newer.trim() {
            self.count_dropped(key, count);
        }
        self.leak_history.extend(newer.leaked());
        self.leak_history.drain(..self.leak_history.len().saturating_sub(limits::LEAK_HISTORY));
        self.report.merge(newer);
        self.is_new = true;
    }

    pub(crate) fn count_dropped(&mut self, key: &str, count: u64) {
        match count {
            0 => self.dropped.remove(key),
            _ => self.dropped.insert(key.to_owned(), count),
        };
    }

    /// Forgets what another process measured.
    pub(super) fn clear(&mut self) {
        *self = Self { is_new: self.report != Report::default(), ..Self::default() };
    }
}

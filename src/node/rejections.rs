//! A bounded count of the traffic that was turned away.

use std::collections::VecDeque;

use playsync_protocol::status::Rejected;
use playsync_protocol::{limits, text};

const ROWS: usize = 64;
/// The source of the row that counts whatever no longer has one of its own.
const OTHERS: &str = "other sources";

/// The rows, the one that grew last at the end.
#[derive(Debug, Default)]
pub(super) struct Rejections {
    rows: VecDeque<Rejected>,
    displaced: u64,
}

impl Rejections {
    /// Counts one, and returns its row if that is worth announcing: a flood is, ever more rarely.
    pub(super) fn count(&mut self, source: String, mut reason: String) -> Option<Rejected> {
        text::shorten(&mut reason, limits::TEXT_BYTES);
        let known = self.rows.iter().rposition(|row| row.source == source && row.reason == reason);
        let mut row = known.and_then(|at| self.rows.remove(at)).unwrap_or_default();
        (row.source, row.reason, row.count) = (source, reason, row.count + 1);
        let is_crowded = self.rows.len() >= ROWS;
        if is_crowded {
            self.displaced += self.rows.pop_front().map_or(0, |oldest| oldest.count);
        }
        let is_rare = |count: u64| count == 10u64.pow(count.max(1).ilog10());
        let is_news = is_rare(if is_crowded { self.displaced } else { row.count });
        self.rows.push_back(row);
        self.rows.back().filter(|_| is_news).cloned()
    }

    /// Drops what was turned away from a source that has since been let in.
    pub(super) fn forgive(&mut self, source: &str) {
        self.rows.retain(|row| !row.source.contains(source));
    }

    pub(super) fn rows(&self) -> Vec<Rejected> {
        let mut rows = Vec::from_iter(self.rows.iter().cloned());
        rows.sort_by(|a, b| (&a.source, &a.reason).cmp(&(&b.source, &b.reason)));
        if self.displaced > 0 {
            let mut others = Rejected::default();
            (others.source, others.count) = (OTHERS.to_owned(), self.displaced);
            others.reason = format!("earlier rejections; only the latest {ROWS} kinds are listed");
            rows.push(others);
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flood(source: impl Fn(u32) -> String) -> (usize, Vec<Rejected>) {
        let mut rejections = Rejections::default();
        let announced =
            (0..10_000).filter_map(|n| rejections.count(source(n), "bad".into())).count();
        (announced, rejections.rows())
    }

    #[test]
    fn a_flood_from_one_source_is_one_row_and_a_few_events() {
        let (announced, rows) = flood(|_| "a".to_owned());
        assert_eq!((announced, rows.len(), rows[0].count), (5, 1, 10_000));
    }

    #[test]
    fn a_flood_from_many_sources_is_bounded_and_still_counted() {
        let (announced, rows) = flood(|n| n.to_string());
        assert_eq!((announced, rows.len()), (ROWS + 4, ROWS + 1));
        assert_eq!(rows.iter().map(|row| row.count).sum::<u64>(), 10_000);
    }
}

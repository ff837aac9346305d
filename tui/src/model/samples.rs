//! The latest samples of several series, which are taken once a second.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

const SAMPLES_KEPT: usize = 120;

#[derive(Debug, Default)]
pub(crate) struct Samples<K, T>(HashMap<K, VecDeque<T>>);

impl<K: Eq + Hash, T: Copy> Samples<K, T> {
    pub(super) fn push(&mut self, series: K, sample: T) {
        let samples = self.0.entry(series).or_default();
        if samples.len() == SAMPLES_KEPT {
            samples.pop_front();
        }
        samples.push_back(sample);
    }

    pub(super) fn keep_only(&mut self, series: impl Iterator<Item = K>) {
        self.0 = series.filter_map(|key| self.0.remove_entry(&key)).collect();
    }

    /// The last `count` samples, oldest first.
    pub(crate) fn latest(&self, series: &K, count: usize) -> Vec<T> {
        let Some(samples) = self.0.get(series) else { return Vec::new() };
        samples.range(samples.len().saturating_sub(count)..).copied().collect()
    }
}

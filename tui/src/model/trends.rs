//! Each game's frame rate, memory and processor use over its play, sampled once a second.

use std::cmp::Ordering;
use std::collections::{HashMap, VecDeque};

use playsync_protocol::EditorState;
use playsync_protocol::status::EditorStatus;

const SAMPLES_KEPT: usize = 120;
/// A direction compares this many of the latest samples with those that begin the window.
const COMPARED: usize = 3;
const WINDOW: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gauge {
    Fps,
    Memory,
    Cpu,
}

#[derive(Debug, Default)]
pub(crate) struct Trends(HashMap<String, [VecDeque<f64>; 3]>);

impl Gauge {
    pub(crate) const ALL: [Self; 3] = [Self::Fps, Self::Memory, Self::Cpu];

    /// The present figure. A game that stands still has no frame rate.
    pub(crate) fn read(self, editor: &EditorStatus) -> Option<f64> {
        match self {
            Self::Fps => editor.fps.filter(|_| editor.state == EditorState::Playing),
            Self::Memory => editor.memory_mb,
            Self::Cpu => editor.cpu,
        }
    }

    /// The least change from `before` that is more than noise.
    fn noise(self, before: f64) -> f64 {
        match self {
            Self::Fps => (before * 0.1).max(2.0),
            Self::Memory => (before * 0.05).max(2.0),
            Self::Cpu => (before * 0.25).max(10.0),
        }
    }
}

impl Trends {
    /// Forgets the plays that are over.
    pub(super) fn observe(&mut self, editors: &[EditorStatus]) {
        let mut earlier = std::mem::take(&mut self.0);
        let measured = editors
            .iter()
            .filter(|editor| editor.fps.or(editor.memory_mb).or(editor.cpu).is_some());
        self.0.extend(measured.filter_map(|editor| earlier.remove_entry(&editor.id)));
    }

    /// Pauses are left out.
    pub(super) fn sample(&mut self, editors: &[EditorStatus]) {
        let runs = |state| matches!(state, EditorState::Playing | EditorState::Running);
        for editor in editors.iter().filter(|editor| runs(editor.state)) {
            for gauge in Gauge::ALL {
                let Some(figure) = gauge.read(editor) else { continue };
                let samples = &mut self.0.entry(editor.id.clone()).or_default()[gauge as usize];
                if samples.len() == SAMPLES_KEPT {
                    samples.pop_front();
                }
                samples.push_back(figure);
            }
        }
    }

    /// The last `count` samples, oldest first.
    pub(crate) fn latest(&self, editor: &str, gauge: Gauge, count: usize) -> Vec<f64> {
        let Some(samples) = self.0.get(editor).map(|all| &all[gauge as usize]) else {
            return Vec::new();
        };
        samples.range(samples.len().saturating_sub(count)..).copied().collect()
    }

    /// Whether the figure has risen or fallen in the last half minute.
    pub(crate) fn direction(&self, editor: &str, gauge: Gauge) -> Ordering {
        let samples = self.latest(editor, gauge, WINDOW);
        if samples.len() < 2 * COMPARED {
            return Ordering::Equal;
        }
        // The median, so that one slow second is no trend.
        let [before, now] = [0, samples.len() - COMPARED].map(|start| {
            let mut few = samples[start..][..COMPARED].to_vec();
            few.sort_by(f64::total_cmp);
            few[COMPARED / 2]
        });
        if (now - before).abs() < gauge.noise(before) {
            Ordering::Equal
        } else {
            now.total_cmp(&before)
        }
    }
}

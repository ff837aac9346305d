//! Each game's frame rate, memory and processor use over its play, sampled once a second.

use std::cmp::Ordering;

use playsync_protocol::EditorState;
use playsync_protocol::status::EditorStatus;

use super::samples::Samples;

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
pub(crate) struct Trends([Samples<String, f64>; 3]);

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
        let is_measured =
            |editor: &&EditorStatus| editor.fps.or(editor.memory_mb).or(editor.cpu).is_some();
        for samples in &mut self.0 {
            samples.keep_only(editors.iter().filter(is_measured).map(|editor| editor.id.clone()));
        }
    }

    /// Pauses are left out.
    pub(super) fn sample(&mut self, editors: &[EditorStatus]) {
        let runs = |state| matches!(state, EditorState::Playing | EditorState::Running);
        for editor in editors.iter().filter(|editor| runs(editor.state)) {
            for gauge in Gauge::ALL {
                let Some(figure) = gauge.read(editor) else { continue };
                self.0[gauge as usize].push(editor.id.clone(), figure);
            }
        }
    }

    /// The last `count` samples, oldest first.
    pub(crate) fn latest(&self, editor: &String, gauge: Gauge, count: usize) -> Vec<f64> {
        self.0[gauge as usize].latest(editor, count)
    }

    /// Whether the figure has risen or fallen in the last half minute.
    pub(crate) fn direction(&self, editor: &String, gauge: Gauge) -> Ordering {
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
        let is_noise = (now - before).abs() < gauge.noise(before);
        if is_noise { Ordering::Equal } else { now.total_cmp(&before) }
    }
}

//! How good the link to another machine is, as its heartbeats show.

use std::collections::VecDeque;

use super::format::Quality;
use crate::Time;
use crate::membership::Timing;

/// The time between two heartbeats of a steady link.
const BEAT_MS: u64 = 1000;
/// One that is this late has been lost, or had to be asked for again.
const LATE_MS: u64 = 180;
/// The share that was missed is that of the latest beats, once there are enough of them.
const LATEST: usize = 30;
const ENOUGH: usize = 10;

#[derive(Debug)]
pub(super) struct Beats {
    pub heard: Time,
    pub timing: Timing,
    was_steady: bool,
    were_missed: VecDeque<bool>,
}

impl Beats {
    pub(super) fn new(now: Time, timing: Timing) -> Self {
        Self { heard: now, timing, was_steady: false, were_missed: VecDeque::new() }
    }

    /// Takes a heartbeat. Unless its link `is_steady`, nothing says when one was due.
    pub(super) fn hear(&mut self, now: Time, timing: Timing, is_steady: bool) {
        let waited = now.millis_since(self.heard);
        let due = (waited + BEAT_MS / 2) / BEAT_MS;
        let missed = waited.saturating_sub(LATE_MS) / BEAT_MS;
        self.were_missed.extend((0..due).map(|beat| beat < missed).take(LATEST));
        let was_steady = std::mem::replace(&mut self.was_steady, is_steady);
        let kept = if was_steady && is_steady { LATEST } else { 0 };
        self.were_missed.drain(..self.were_missed.len().saturating_sub(kept));
        self.heard = now;
        self.timing = timing;
    }

    pub(super) fn quality(&self) -> Quality {
        let missed = self.were_missed.iter().filter(|was_missed| **was_missed).count();
        let all = self.were_missed.len();
        Quality {
            round_trip_ms: self.timing.round_trip.as_millis() as u64,
            missed: (all >= ENOUGH).then(|| (100 * missed / all) as u8),
        }
    }
}

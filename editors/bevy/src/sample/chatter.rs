use std::time::{Duration, Instant};

use crate::PlayController;

/// High rates are met in bursts this far apart.
const SHORTEST_GAP: Duration = Duration::from_millis(5);

/// Logs at a steady rate, to show what a talkative editor costs.
pub(super) struct Chatter {
    rate: u32,
    began: Instant,
    lines: u64,
}

impl Chatter {
    pub(super) fn new(rate: u32) -> Self {
        Self { rate, began: Instant::now(), lines: 0 }
    }

    /// Logs the lines that are due, a second's worth at most, and says when more will be.
    pub(super) fn speak(&mut self, editor: &mut PlayController, now: Instant) -> Option<Instant> {
        let gap = Duration::from_secs(1).checked_div(self.rate)?;
        let due = (now.duration_since(self.began).as_secs_f64() * f64::from(self.rate)) as u64;
        for line in self.lines.max(due.saturating_sub(self.rate.into()))..due {
            editor.log("info", &format!("log line {}", line + 1));
        }
        self.lines = due;
        Some(now + gap.max(SHORTEST_GAP))
    }
}

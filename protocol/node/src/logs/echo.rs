//! Keeps a line from being logged twice, once from an editor's output and once from its bridge.
//!
//! The bridge's copy has the level, so output waits a moment for it. After that, whichever copy
//! comes first is kept.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use playsync_protocol::limits;

use super::line::{Part, Scanned};
use crate::Time;

const WAIT: Duration = Duration::from_millis(500);

/// One editor's lines that may yet have a twin. Both lists hold [`limits::LOG_LINES`] at most:
/// past that, output stops waiting, and twins are logged twice.
#[derive(Default)]
pub(super) struct Echoes {
    waiting: VecDeque<(Time, Scanned)>,
    /// By a text's hash: how many more copies the bridge has sent than the output.
    lead: HashMap<u64, i64>,
    /// Whether the last message in the output was a twin, which takes its trace with it.
    is_dropping: bool,
}

impl Echoes {
    pub(super) fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn hold(&mut self, now: Time, lines: Vec<Scanned>) {
        self.waiting.extend(lines.into_iter().map(|line| (now + WAIT, line)));
    }

    /// The output that has waited until `now`, or all of it, less what the bridge has said.
    pub(super) fn release(&mut self, now: Option<Time>) -> Vec<Scanned> {
        let due = self.waiting.partition_point(|(until, _)| now.is_none_or(|now| *until <= now));
        let due = due.max(self.waiting.len().saturating_sub(limits::LOG_LINES));
        let mut lines: Vec<_> = self.waiting.drain(..due).map(|(_, line)| line).collect();
        lines.retain(|Scanned { line, part, level }| match *part {
            Part::Message { prefix } => {
                let is_twin = self.count(&line.text[prefix..], -1) > 0;
                self.is_dropping = is_twin && level.is_some();
                !is_twin
            }
            Part::Trace => !self.is_dropping,
        });
        lines
    }

    /// Notes that the bridge has sent `text` this many times, and says whether that is news.
    pub(super) fn hear_bridge(&mut self, text: &str, times: u64) -> bool {
        let times = times.min(limits::LOG_LINES as u64) as i64;
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let leads: Vec<_> = lines.map(|line| self.count(line, times)).collect();
        leads.first().is_none_or(|lead| lead + times > 0)
    }

    /// Forgets the lines that never had a twin.
    pub(super) fn forget(&mut self) {
        self.lead = HashMap::new();
    }

    /// Adds `copies` to the bridge's lead for `text`, and returns the lead before that.
    fn count(&mut self, text: &str, copies: i64) -> i64 {
        if self.lead.len() >= limits::LOG_LINES {
            self.lead.clear();
        }
        let mut hasher = DefaultHasher::new();
        text.trim().hash(&mut hasher);
        let key = hasher.finish();
        let before = self.lead.remove(&key).unwrap_or(0);
        self.lead.extend(Some((key, before + copies)).filter(|(_, lead)| *lead != 0));
        before
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logs::Line;

    fn write(echoes: &mut Echoes, output: &str) {
        let scan = |text: &str| {
            let level = text.starts_with("ERROR: ").then_some("error");
            let prefix = if level.is_some() { "ERROR: ".len() } else { 0 };
            let part = if text.starts_with(' ') { Part::Trace } else { Part::Message { prefix } };
            Scanned { line: Line { time_ms: 0, text: text.to_owned() }, part, level }
        };
        echoes.hold(Time::default(), output.lines().map(scan).collect());
    }

    fn texts(lines: Vec<Scanned>) -> Vec<String> {
        lines.into_iter().map(|scanned| scanned.line.text).collect()
    }

    #[test]
    fn output_gives_way_to_the_bridge_copy_for_copy() {
        let mut echoes = Echoes::default();
        assert!(echoes.hear_bridge("tick", 1));
        write(&mut echoes, "tick\ntick\nERROR: lost\n   at: f (a.cpp:1)\nbanner");
        assert!(echoes.hear_bridge("lost", 1));
        assert!(echoes.release(Some(Time::default())).is_empty());
        assert_eq!(texts(echoes.release(Some(Time::default() + WAIT))), ["tick", "banner"]);
    }

    #[test]
    fn a_bridge_that_comes_late_gives_way_to_the_output() {
        let mut echoes = Echoes::default();
        write(&mut echoes, "tick");
        assert_eq!(texts(echoes.release(None)), ["tick"]);
        assert_eq!([1, 1].map(|times| echoes.hear_bridge("tick", times)), [false, true]);
    }
}

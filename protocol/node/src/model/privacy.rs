//! How much of an editor's record leaves its node.

use playsync_protocol::errors::PlayError;
use playsync_protocol::report::Report;
use playsync_protocol::text;

use super::{Ledger, Record};
use crate::build::build;

/// Stands for a text that a machine keeps to itself.
pub(crate) const WITHHELD: &str = "withheld";
/// Stands between how a process ended and what it wrote last.
const LAST_LINES: &str = "; last lines: ";

/// What a peer may be told of an editor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Disclosure {
    /// Names, states and counts.
    Public,
    /// Also its game's text and data.
    GameData,
    /// Also what comes from its log.
    Logs,
}

impl Record {
    /// Takes out whatever goes beyond `disclosure`.
    pub(crate) fn redact(&mut self, disclosure: Disclosure) {
        let about = &mut self.about;
        about.is_log_shared = disclosure == Disclosure::Logs;
        if disclosure < Disclosure::Logs {
            let errors = about.ledger.errors.iter_mut().map(|error| &mut error.text);
            let incidents = about.ledger.incidents.iter_mut().map(|incident| &mut incident.detail);
            for text in errors.chain(incidents).chain(&mut about.reason) {
                text.truncate(without_last_lines(text).len());
            }
        }
        if disclosure < Disclosure::GameData {
            about.is_withheld = true;
            about.ledger.withhold();
            if !about.is_reason_public {
                about.reason = about.reason.take().map(|_| WITHHELD.to_owned());
            }
            about.stop_reason = None;
            about.project = None;
            about.scene = None;
            about.chosen_scene = None;
            about.revision = None;
        }
    }
}

impl Ledger {
    /// Leaves how many errors there are of each kind, whether the game passed, and the node's own words.
    fn withhold(&mut self) {
        for PlayError { kind, count, ignored, .. } in std::mem::take(&mut self.errors) {
            let text = if ignored { format!("{WITHHELD}, and ignored") } else { WITHHELD.into() };
            self.add_error(build!(PlayError { count, ignored, ..PlayError::new(kind, text) }));
        }
        if let Some(verdict) = &mut self.verdict {
            verdict.text = verdict.text.take().map(|_| WITHHELD.to_owned());
        }
        for incident in &mut self.incidents {
            incident.detail.clear();
        }
    }
}

/// Leaves what leaked and what was refused, without the places and the messages.
pub(crate) fn withhold_report(report: &mut Report) {
    for leak in report.leaks.iter_mut().chain(&mut report.suspects).flatten() {
        leak.detail = None;
    }
    for refusal in report.refused.iter_mut().flatten() {
        WITHHELD.clone_into(&mut refusal.reason);
    }
    report.unsupported = None;
    report.ordering = None;
    report.declared = None;
}

/// `text`, and after it the `lines` that end a log.
pub(crate) fn with_last_lines<'a>(text: String, lines: impl Iterator<Item = &'a String>) -> String {
    with_lines(text, LAST_LINES, lines)
}

/// `reason`, and after `lead_in` any `lines`, short enough for a row of the status document.
pub(crate) fn with_lines<'a>(
    mut reason: String,
    lead_in: &str,
    lines: impl Iterator<Item = &'a String>,
) -> String {
    for (index, line) in lines.enumerate() {
        let mut line = line.trim().to_owned();
        text::shorten(&mut line, 300);
        reason += if index == 0 { lead_in } else { " | " };
        reason += &line;
    }
    reason
}

pub(super) fn without_last_lines(text: &str) -> &str {
    text.split_once(LAST_LINES).map_or(text, |(reason, _)| reason)
}

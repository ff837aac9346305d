use std::fmt::{self, Display};

use playsync_protocol::text::printable;
use serde::Serialize;

/// The result of one check. Whatever is not in order has a fix.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    pub(super) check: Check,
    pub(super) level: Level,
    pub(super) text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fix: Option<String>,
}

/// What was looked at, in the order of the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum Check {
    Config,
    Node,
    Files,
    Interfaces,
    Multicast,
    Port,
    Legacy,
    Peer,
    Mode,
    Version,
    Trust,
    Session,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum Level {
    Ok,
    /// It may be meant.
    Warning,
    /// It keeps something from working, or from being safe.
    #[strum(to_string = "PROBLEM")]
    Problem,
}

impl Check {
    pub(super) fn ok(self, text: impl Display) -> Finding {
        Finding { check: self, level: Level::Ok, text: text.to_string(), fix: None }
    }

    pub(super) fn warning(self, text: impl Display, fix: impl Display) -> Finding {
        Finding { level: Level::Warning, fix: Some(fix.to_string()), ..self.ok(text) }
    }

    pub(super) fn problem(self, text: impl Display, fix: impl Display) -> Finding {
        Finding { level: Level::Problem, ..self.warning(text, fix) }
    }

    /// The problem that one of playsync's own messages tells of. Those read "cause; fix".
    pub(super) fn explained(self, message: impl Display, otherwise: &str) -> Finding {
        let message = message.to_string();
        let (cause, fix) = message.split_once("; ").unwrap_or((&message, otherwise));
        self.problem(cause, fix)
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { level, check, .. } = self;
        // A line break in a peer's name must not start a finding of its own.
        write!(f, "{level:8} {check:11} {}", printable(&self.text))?;
        let Some(fix) = &self.fix else { return Ok(()) };
        write!(f, "\n{:8} {:11} {}", "", "fix:", printable(fix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_forge_a_line_of_the_report() {
        assert_eq!(
            Check::Peer.problem("a\nok\x1b", "b").to_string(),
            "PROBLEM  peer        a ok\u{fffd}\n         fix:        b"
        );
    }
}

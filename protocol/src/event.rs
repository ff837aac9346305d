//! The event stream: what happened, in order.

use std::fmt;

use derive_new::new;
use serde::{Deserialize, Serialize};

use crate::errors::{PlayError, Verdict};
use crate::network::Conditions;
use crate::report::Report;
use crate::status::{Link, Rejected, StopMethod};
use crate::text::printable;
use crate::values::Desync;
use crate::{Action, EditorState, NodeId, SessionState};

/// Something that happened, and when.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, new)]
#[non_exhaustive]
pub struct Event {
    /// Milliseconds since 1970 on this node's wall clock. For display only.
    pub time_ms: u64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened. Its `Display` is one line that is safe for a terminal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, new)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields mean what they do in the status document")]
pub enum EventKind {
    /// A session was given a command, by `source` on the node `by`.
    #[non_exhaustive]
    Session { session: String, action: Action, state: SessionState, by: NodeId, source: String },
    /// An editor appeared or changed its state.
    #[non_exhaustive]
    Editor {
        id: String,
        name: String,
        state: EditorState,
        reason: Option<String>,
        frame: Option<u64>,
        enter_ms: Option<u64>,
    },
    /// An editor's findings changed. `errors` and `verdict` are those of its play so far.
    #[non_exhaustive]
    Report {
        id: String,
        name: String,
        #[serde(flatten)]
        report: Box<Report>,
        #[serde(default)]
        errors: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        verdict: Option<Verdict>,
    },
    /// An error happened for the first time in an editor's play.
    #[non_exhaustive]
    Error {
        id: String,
        name: String,
        #[serde(flatten)]
        error: PlayError,
    },
    /// An editor's game gave its verdict.
    #[non_exhaustive]
    Verdict {
        id: String,
        name: String,
        #[serde(flatten)]
        verdict: Verdict,
    },
    /// Two games differ on a tick, and none are known to on an earlier one.
    #[non_exhaustive]
    Desync {
        session: String,
        #[serde(flatten)]
        desync: Desync,
    },
    /// A session's projects differ at the start of a play, as `text` says.
    #[non_exhaustive]
    Differs { session: String, text: String },
    /// A player's network was changed.
    #[non_exhaustive]
    Network {
        id: String,
        name: String,
        #[serde(flatten)]
        conditions: Conditions,
    },
    /// An editor's process was stopped.
    #[non_exhaustive]
    Stopped { id: String, name: String, stop_method: StopMethod, reason: String },
    /// A session's start is waiting for the editors with these names.
    #[non_exhaustive]
    Waiting { session: String, editors: Vec<String> },
    /// A start together is over, without the editors named in `left_behind`.
    #[non_exhaustive]
    Started { session: String, spread_ms: Option<f64>, left_behind: Vec<String> },
    /// A peer appeared, or its link changed.
    #[non_exhaustive]
    Peer { id: NodeId, name: String, link: Link, rtt_ms: Option<f64> },
    /// Traffic was turned away. Repeats are announced ever more rarely.
    Rejected(Rejected),
    /// The node has something to say about itself.
    #[non_exhaustive]
    Notice { text: String },
    /// An editor wrote a line. Sent only to subscribers who ask for logs.
    #[non_exhaustive]
    Log { id: String, name: String, level: String, text: String },
    /// An event that a later release added.
    #[serde(other)]
    Unknown,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.sentence()))
    }
}

impl EventKind {
    fn sentence(&self) -> String {
        match self {
            Self::Session { session, action, source, .. } => {
                format!("{action} in {session}, from {source}")
            }
            Self::Editor { name, state, reason: Some(reason), .. } => {
                format!("{name} is {state}: {reason}")
            }
            Self::Editor { name, state, enter_ms: Some(ms), .. } => {
                format!("{name} is {state} after {ms} ms")
            }
            Self::Editor { name, state, .. } => format!("{name} is {state}"),
            Self::Report { name, report, errors, verdict, .. } => {
                format!("{name} reports {}", findings(report, *errors, verdict.as_ref()))
            }
            Self::Error { name, error, .. } => {
                let article = if error.ignored { "an ignored" } else { "a" };
                format!("{name} has {article} {}: {error}", error.kind.noun())
            }
            Self::Verdict { name, verdict, .. } => format!("{name} {verdict}"),
            Self::Desync { session, desync } => format!("desync in {session}: {desync}"),
            Self::Differs { text, .. } => format!("not the same game: {text}"),
            Self::Network { name, conditions, .. } => format!("{name}'s network is {conditions}"),
            Self::Stopped { name, stop_method, reason, .. } => {
                format!("{name} was stopped by {stop_method}: {reason}")
            }
            Self::Waiting { session, editors } => {
                format!("{session} is waiting for {}", editors.join(", "))
            }
            Self::Started { session, spread_ms, left_behind } => {
                let mut line = format!("{session} started together");
                line.extend(spread_ms.map(|ms| format!(", {ms:.1} ms apart")));
                if !left_behind.is_empty() {
                    line += &format!(", without {}", left_behind.join(", "));
                }
                line
            }
            Self::Peer { name, link, rtt_ms: Some(ms), .. } => {
                format!("node {name} is {link} ({ms:.1} ms)")
            }
            Self::Peer { name, link, .. } => format!("node {name} is {link}"),
            Self::Rejected(Rejected { source, reason, count }) => {
                format!("rejected {count} from {source}: {reason}")
            }
            Self::Notice { text } => text.clone(),
            Self::Log { name, level, text, .. } => format!("{name} [{level}] {text}"),
            Self::Unknown => "an event from a later release".to_owned(),
        }
    }
}

fn findings(report: &Report, errors: u64, verdict: Option<&Verdict>) -> String {
    let count = |list: Option<usize>| list.unwrap_or(0) as u64;
    let counts = [
        (errors, if errors == 1 { "error" } else { "errors" }),
        (verdict.is_some_and(|verdict| !verdict.passed).into(), "failed verdict"),
        (report.leaked().unwrap_or(0), "leaked"),
        (count(report.suspects.as_ref().map(Vec::len)), "suspected of leaking"),
        (count(report.refused.as_ref().map(Vec::len)), "refused"),
        (count(report.unsupported.as_ref().map(Vec::len)), "unsupported"),
        (count(report.ordering.as_ref().map(Vec::len)), "out of order"),
        (count(report.declared.as_ref().map(|declared| declared.missing.len())), "missing"),
    ];
    let found: Vec<_> =
        counts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
    if found.is_empty() { "nothing wrong".to_owned() } else { found.join(", ") }
}

//! The report's JSON. docs/reference/report.md says what each key means.

use std::collections::BTreeMap;
use std::path::PathBuf;

use playsync_node::recording::format::{Excerpt, Occasion, Summary};
use playsync_protocol::findings;
use serde::Serialize;
use serde_json::Value;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Document {
    pub schema: u32,
    pub playsync: &'static str,
    pub play: Play,
    pub findings: Vec<Finding>,
    pub games: Vec<Game>,
    pub events: Vec<Event>,
    /// Each line's time, game, level and text.
    pub logs: Vec<(u64, Option<usize>, String, String)>,
    pub desyncs: Vec<Value>,
    pub gaps: Vec<Gap>,
    pub dropped: Vec<Dropped>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    pub images: Vec<Image>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Play {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
    pub session: String,
    pub node: String,
    pub started_ms: u64,
    pub duration_ms: u64,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Passed,
    Failed,
    Running,
    /// The recording ended before the play did.
    #[default]
    Interrupted,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    #[serde(flatten)]
    pub finding: findings::Finding,
    pub t: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Excerpt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desync: Option<usize>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Game {
    pub name: String,
    pub id: String,
    pub node: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub headless: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld_recording: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_to: Option<String>,
    pub differs: Vec<String>,
    pub differs_more: u64,
    pub values: BTreeMap<String, Series>,
    pub metrics: BTreeMap<&'static str, Series>,
    pub pictures: Vec<Picture>,
}

/// Something that changes over time. Each value holds until the next.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Series {
    pub t: Vec<u64>,
    pub v: Vec<Value>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Picture {
    pub t: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Occasion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    /// An index into the document's images.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texts: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Image {
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// In base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Event {
    pub t: u64,
    pub event: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<usize>,
    /// An object.
    #[serde(flatten)]
    pub fields: Value,
}

#[derive(Debug, Serialize)]
pub(crate) struct Gap {
    pub from: u64,
    pub to: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<usize>,
    pub why: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Dropped {
    pub what: &'static str,
    pub count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<usize>,
    pub why: &'static str,
}

impl Outcome {
    pub(crate) fn of(summary: &Summary, is_running: bool) -> Self {
        match summary.ended {
            _ if summary.findings.iter().any(|found| found.finding.fails) => Self::Failed,
            Some(_) => Self::Passed,
            None if is_running => Self::Running,
            None => Self::Interrupted,
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Running => "running",
            Self::Interrupted => "interrupted",
        }
    }
}

/// How long a play lasted: until its stop, or else until its `last` entry.
pub(crate) fn duration_ms(summary: &Summary, last: impl FnOnce() -> u64) -> u64 {
    summary.ended.unwrap_or_else(|| last().max(summary.cut.as_ref().map_or(0, |(t, _)| *t)))
}

impl Series {
    /// Adds `value`, unless it is a repeat.
    pub(super) fn push(&mut self, t: u64, value: Value) {
        if self.v.last() != Some(&value) {
            self.t.push(t);
            self.v.push(value);
        }
    }
}

//! The local API's methods for processes.
#![allow(missing_docs, reason = "docs/reference/local-api.md describes them")]

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use playsync_protocol::status::StopMethod;
use playsync_protocol::text::printable;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::process::ProcessId;
use super::project::Environment;

/// A method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    /// Hands over a project file, and starts nothing.
    Project,
    Launch,
    Quit,
    Restart,
    Up,
    Down,
}

/// The parameters of every method.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// A name, an id or `NAME@NODE`. For `up` and `down`, nothing or `@NODE`.
    pub name: Option<String>,
    /// The project file, as an absolute path. The node's last one if absent.
    pub file: Option<PathBuf>,
    /// Variables for what is launched from that file.
    pub env: Environment,
    /// Limits `down` to the editors with these ids.
    pub only: Option<Vec<String>>,
    /// The `playsync run` that what is launched belongs to, and must not outlive.
    pub owner: Option<ProcessId>,
    #[serde(flatten)]
    pub terms: Terms,
}

/// The parameters that may cross the network.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// Kill without asking or waiting.
    pub force: bool,
    pub unsaved: Unsaved,
    pub answer_timeout_ms: Option<u64>,
    pub exit_timeout_ms: Option<u64>,
    /// The wait for a launched editor to be ready.
    pub ready_timeout_ms: Option<u64>,
    /// The wait for a bridge that a program without a `ready` check may have.
    pub bridge_wait_ms: Option<u64>,
}

/// What becomes of an editor's unsaved work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unsaved {
    /// The editor is left running.
    #[default]
    Keep,
    /// The editor saves, and is left running if it cannot.
    Save,
    /// The work is lost.
    Discard,
}

/// The result of every method.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, derive_more::Display)]
#[serde(default)]
#[display("{}", editors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Outcomes {
    /// Whether nothing has an `error`.
    pub ok: bool,
    pub editors: Vec<EditorResult>,
}

/// What became of one editor. Its `Display` is a sentence that is safe for a terminal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EditorResult {
    pub id: String,
    pub name: String,
    pub result: Effect,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_method: Option<StopMethod>,
    /// Why it was stopped that way.
    pub reason: Option<String>,
    /// How it crashed as it was quitting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crash: Option<String>,
    pub elapsed_ms: u64,
    pub previous_pid: Option<u32>,
    pub current_pid: Option<u32>,
    /// What it started, and left running when it quit.
    pub survivors: Vec<Survivor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    #[default]
    NotRunning,
    AlreadyRunning,
    Launched,
    Stopped,
    Restarted,
    /// A `during_play` program, which will start on play.
    Armed,
    /// It ended before it was ready.
    Crashed,
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Survivor {
    pub pid: u32,
    pub name: String,
}

/// The `progress` notification: what a call is waiting for, each time that changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallProgress {
    pub editors: Vec<Waiting>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waiting {
    pub name: String,
    pub doing: String,
    /// Whole seconds until it is killed.
    pub kill_in_s: Option<u64>,
}

impl Verb {
    pub fn method(self) -> &'static str {
        self.into()
    }
}

impl Terms {
    /// The wait for an answer to `quit`.
    pub(super) fn answer_timeout(&self) -> Duration {
        Duration::from_millis(self.answer_timeout_ms.unwrap_or(5000))
    }

    /// The wait for the process to exit after that.
    pub(super) fn exit_timeout(&self) -> Duration {
        Duration::from_millis(self.exit_timeout_ms.unwrap_or(30_000))
    }
}

impl EditorResult {
    pub(super) fn fail(&mut self, result: Effect, error: String) {
        self.result = result;
        self.error.get_or_insert(error);
    }
}

impl Outcomes {
    pub(super) fn new(editors: Vec<EditorResult>) -> Self {
        Self { ok: editors.iter().all(|editor| editor.error.is_none()), editors }
    }
}

impl fmt::Display for EditorResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pid = |pid: Option<u32>| pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
        let before = pid(self.previous_pid);
        let now = pid(self.current_pid);
        let took = format!("{:.1} s", self.elapsed_ms as f64 / 1000.0);
        let stop = self.stop_method.map(|method| {
            format!("stopped by {method}{before}: {}", self.reason.as_deref().unwrap_or_default())
        });
        let mut text = match (stop, &self.error, self.result) {
            (Some(stop), Some(error), _) => format!("{stop}; {error}"),
            (None, Some(error), _) => error.clone(),
            (Some(stop), None, Effect::Restarted) => format!("{stop}; ready again{now} in {took}"),
            (Some(stop), None, _) => format!("{stop}; took {took}"),
            (None, None, Effect::Restarted) => format!("was not running; ready{now} in {took}"),
            (None, None, Effect::Launched) => format!("ready{now} in {took}"),
            (None, None, Effect::AlreadyRunning) => format!("already running{now}"),
            (None, None, Effect::Armed) => {
                self.reason.as_deref().unwrap_or("will start on play").to_owned()
            }
            (None, None, _) => "not running".to_owned(),
        };
        for (index, Survivor { pid, name }) in self.survivors.iter().enumerate() {
            text += if index == 0 { "; left running: " } else { ", " };
            text += &format!("{name} (pid {pid})");
        }
        f.write_str(&printable(&format!("{}: {text}", self.name)))
    }
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", printable(&self.name), printable(&self.doing))?;
        self.kill_in_s.map_or(Ok(()), |seconds| write!(f, " (kill in {seconds} s)"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_releases_words_do_not_spoil_a_result() {
        let json = r#"{"editors": [{"name": "Game", "result": "parked", "stop_method": "Park"}]}"#;
        let outcome = serde_json::from_str::<Outcomes>(json).unwrap().editors.remove(0);
        assert_eq!((outcome.name.as_str(), outcome.result), ("Game", Effect::Failed));
        assert_eq!(outcome.stop_method, Some(StopMethod::Unknown));
    }
}

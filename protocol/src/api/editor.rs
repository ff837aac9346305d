use derive_new::new;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Playtest;
use super::rpc::{Message, RpcError, parse_call, split_call};
use crate::EditorState;
use crate::drive::Hand;
use crate::errors::{PlayError, Verdict};
use crate::report::Report;
use crate::values::{Checks, Values};
use crate::words::words;

/// What a node asks of an editor.
///
/// Match variants with `{ .. }`: a later release may add fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, new)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Request {
    /// Enter Play.
    #[non_exhaustive]
    Play {
        /// Wait at frame 0, as `held`, until `resume`.
        #[serde(default)]
        hold: bool,
        /// Who takes part.
        #[serde(flatten)]
        #[new(default)]
        playtest: Playtest,
    },
    /// Pause.
    #[non_exhaustive]
    Pause {
        /// Run to this frame first, unless already past it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        frame: Option<u64>,
    },
    /// Carry on after a pause or a hold.
    #[non_exhaustive]
    Resume {},
    /// Advance while paused.
    #[non_exhaustive]
    Step {
        /// By this many frames.
        frames: u64,
        /// The frame to end on. It outranks `frames`, and makes a repeat harmless.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        to: Option<u64>,
    },
    /// Run no further frame and keep every connection, until `stop` or `quit`.
    #[non_exhaustive]
    Halt {},
    /// Leave Play.
    #[non_exhaustive]
    Stop {},
    /// Answer, then exit half a second later from the update loop, once.
    #[non_exhaustive]
    Quit {
        /// Leave Play and save first; answer with an error if that fails.
        #[serde(default)]
        save: bool,
    },
    /// Answer, to show that the main thread runs.
    #[non_exhaustive]
    Ping {},
}

#[allow(missing_docs, reason = "each constant is the variant of its name")]
impl Request {
    pub const RESUME: Self = Self::Resume {};
    pub const HALT: Self = Self::Halt {};
    pub const STOP: Self = Self::Stop {};
    pub const PING: Self = Self::Ping {};

    /// Reads a request from a node.
    pub fn parse(method: &str, params: Value) -> Result<Self, RpcError> {
        const METHODS: &[&str] =
            &["play", "pause", "resume", "step", "halt", "stop", "quit", "ping"];
        parse_call(METHODS, method, params)
    }

    /// The request as a message with this id.
    pub fn to_message(self, id: impl Into<Value>) -> Message {
        let (method, params) = split_call(self);
        Message::Request { id: id.into(), method, params }
    }
}

/// What an editor tells its node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Notice {
    /// Where it is.
    State(StateReport),
    /// What it measured.
    Report(Report),
    /// A line of its console.
    Log {
        /// `debug`, `info`, `warning` or `error`.
        #[serde(default)]
        level: String,
        /// The line.
        text: String,
    },
    /// It is about to disconnect.
    Bye {
        /// Whether it will be back.
        reason: ByeReason,
    },
    /// Something went wrong in its play. The node also logs it.
    Error(PlayError),
    /// Its game's word on the play.
    Verdict(Verdict),
    /// What its game watches.
    Values(Values),
    /// What its game checks. A single `check` reads as this too.
    Checks(Checks),
    /// What its user did in its game.
    Hand(Hand),
}

impl Notice {
    /// Reads a notification from an editor.
    pub fn parse(method: &str, params: Value) -> Result<Self, RpcError> {
        const METHODS: &[&str] =
            &["state", "report", "log", "bye", "error", "verdict", "values", "hand"];
        match method {
            "check" => Message::params(params).map(|check: Check| Self::Checks(check.into())),
            "checks" => Message::params(params).map(Self::Checks),
            _ => parse_call(METHODS, method, params),
        }
    }

    /// The notice as a message.
    pub fn to_message(&self) -> Message {
        let (method, params) = split_call(self);
        Message::Notification { method, params }
    }
}

/// The parameters of `check`.
#[derive(Deserialize)]
struct Check {
    key: String,
    tick: u64,
    #[serde(default)]
    value: Value,
    tolerance: Option<f64>,
    game: Option<u8>,
}

impl From<Check> for Checks {
    fn from(Check { key, tick, value, tolerance, game }: Check) -> Self {
        let tolerances = tolerance.map(|tolerance| (key.clone(), tolerance)).into_iter().collect();
        Self { checks: vec![(key, tick, value)], tolerances, game, dropped: 0 }
    }
}

/// Where an editor is. An absent optional key keeps its last value, `reason` and `ended` excepted.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateReport {
    /// Its state.
    #[serde(default = "not_given")]
    pub state: EditorState,
    /// Set once, on the first state of a user's action, which then leads.
    pub by: Option<By>,
    /// Ticks since Play.
    pub frame: Option<u64>,
    /// The number of its latest play, which the bridge counts from 1.
    pub play: Option<u64>,
    /// How its game ended, unless by an ordinary stop.
    pub ended: Option<Ended>,
    /// Whether it has unsaved work.
    pub unsaved: Option<bool>,
    /// Why it is here against the session's wish: a compile error, a panic.
    pub reason: Option<String>,
    /// Its open scene.
    pub scene: Option<String>,
    /// The scene that its user chose to run in place of the main one, until it is editing again.
    pub chosen_scene: Option<String>,
    /// Its project's git revision.
    pub revision: Option<String>,
}

impl StateReport {
    /// A report of `state` alone.
    pub fn new(state: EditorState) -> Self {
        Self { state, ..Self::default() }
    }
}

/// A client's `hello` has no state, so the node checks for one, not serde.
fn not_given() -> EditorState {
    EditorState::Unknown
}

words! {
    /// Who caused a change of state.
    By {
        /// The person at the editor.
        User = "user",
        /// Anything else, which never leads.
        #[serde(other)]
        Other = "other",
    }
}

words! {
    /// How a game ended, if not by an ordinary stop.
    Ended or Unknown {
        /// It exited by itself, with status 0.
        Quit = "quit",
        /// It was asked to stop, would not, and was killed.
        Killed = "killed",
        /// It ended by a signal, or with a status other than 0.
        Crashed = "crashed",
    }
}

words! {
    /// Why an editor disconnects.
    ByeReason or Unknown {
        /// It is reloading its scripts, and will be back as the same instance.
        Reload = "reload",
        /// It is exiting.
        Quit = "quit",
    }
}

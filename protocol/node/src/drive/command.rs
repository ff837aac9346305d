//! The local API's `drive`: one command for some games, and its result.
#![allow(missing_docs, reason = "docs/reference/driving.md describes the fields")]

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How long a target or a value is waited for, unless the command says.
const WITHIN: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// Names, entries or `all`, with commas between them.
    #[serde(default)]
    pub who: String,
    pub within_ms: Option<u64>,
    #[serde(flatten)]
    pub verb: Verb,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Verb {
    Press {
        input: String,
        for_ms: Option<u64>,
        frames: Option<u64>,
    },
    Hold {
        input: String,
    },
    Release {
        input: Option<String>,
    },
    Click {
        target: String,
    },
    Type {
        text: String,
        into: Option<String>,
        /// The variable that the text came from, which is written down in its place.
        variable: Option<String>,
    },
    Tree {
        target: Option<String>,
    },
    Get {
        what: String,
    },
    Call {
        target: String,
        method: String,
        #[serde(default)]
        args: Vec<Value>,
    },
    Expect {
        what: Option<String>,
        test: Test,
        #[serde(default)]
        tolerance: f64,
    },
    Wait {
        for_ms: Option<u64>,
        frames: Option<u64>,
    },
    Shot {
        /// An absolute path.
        out: PathBuf,
    },
    /// Without `who`, it ends mirroring.
    Mirror {
        to: Option<String>,
    },
    Monkey {
        seed: u64,
        for_ms: Option<u64>,
        #[serde(default)]
        inputs: Vec<String>,
    },
}

/// What `expect` waits for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    Is(Value),
    Not(Value),
    Above(f64),
    Below(f64),
    Contains(Value),
    Same,
    Text(String),
    Log(String),
    /// `what` is a target, and it exists.
    There,
    /// `what` is a target that has existed in this play, and does not now.
    Gone,
}

/// What came of a [`Command`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Driven {
    pub ok: bool,
    /// In the order of the status document.
    pub editors: Vec<GameResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GameResult {
    pub name: String,
    pub frame: Option<u64>,
    /// Absent if nothing was read. A value can be `null`.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub value: Option<Value>,
}

/// The result of `scenario`: what repeats the latest play.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Written {
    pub lines: Vec<String>,
}

impl Command {
    pub fn new(who: impl Into<String>, verb: Verb) -> Self {
        Self { who: who.into(), within_ms: None, verb }
    }

    pub(super) fn within(&self) -> Duration {
        self.within_ms.map_or(WITHIN, Duration::from_millis)
    }
}

impl Verb {
    /// Whether it acts on its games, where others only look at them.
    pub(super) fn is_input(&self) -> bool {
        use Verb::{Call, Click, Hold, Monkey, Press, Release, Type};
        matches!(
            self,
            Press { .. }
                | Hold { .. }
                | Release { .. }
                | Click { .. }
                | Type { .. }
                | Call { .. }
                | Monkey { .. }
        )
    }
}

fn present<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

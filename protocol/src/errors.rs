//! What went wrong in a play, and what the game itself made of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::words::words;

/// An error of one play, however often it happened. Its `Display` is its place and first line.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlayError {
    /// How bad it is.
    pub kind: ErrorKind,
    /// The message. A stack trace may follow its first line.
    pub text: String,
    /// The source file, as the engine names it.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// The callers, innermost first, each as `FILE:LINE in FUNCTION`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<String>,
    /// How often it happened.
    #[serde(default = "once")]
    pub count: u64,
    /// Whether the project's `ignore_errors` covers it. Only a node sets this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignored: bool,
    /// From a bridge: the number of the play that it belongs to, as in the bridge's `state`.
    pub play: Option<u64>,
    /// From a bridge: how often it has happened in that play so far. It outranks `count`, and
    /// makes a repeat harmless.
    pub total: Option<u64>,
}

words! {
    /// How bad an error is.
    ErrorKind {
        /// An assert, an exception or a script error.
        Script = "script",
        /// The game ended by a signal, or with a status other than 0.
        Crash = "crash",
        /// The game or its engine logged an error, and carried on. A kind that a later release
        /// added reads as this one.
        #[serde(other)]
        Logged = "logged",
    }
}

/// A game's own word on whether the play went well.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether it did.
    pub passed: bool,
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// From a bridge: the number of the play that it belongs to, as in the bridge's `state`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub play: Option<u64>,
}

impl PlayError {
    /// One occurrence, at no known place.
    pub fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            file: None,
            line: None,
            stack: Vec::new(),
            count: 1,
            ignored: false,
            play: None,
            total: None,
        }
    }

    /// The same error, at `line` of `file`.
    #[must_use]
    pub fn at(self, file: impl Into<String>, line: u32) -> Self {
        Self { file: Some(file.into()), line: Some(line), ..self }
    }

    /// `FILE:LINE`, or as much of it as is known.
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }

    /// Whether `other` is a repeat of this error.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.kind, self.line, &self.file, &self.text)
            == (other.kind, other.line, &other.file, &other.text)
    }
}

impl fmt::Display for PlayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place().iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(self.text.lines().next().unwrap_or_default())
    }
}

impl ErrorKind {
    /// What to call such an error in a sentence.
    pub const fn noun(self) -> &'static str {
        match self {
            Self::Script => "script error",
            Self::Crash => "crash",
            Self::Logged => "logged error",
        }
    }
}

impl Verdict {
    /// A success or a failure. An empty `text` is none.
    pub fn new(passed: bool, text: impl Into<String>) -> Self {
        Self { passed, text: Some(text.into()).filter(|text| !text.is_empty()), play: None }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.passed { "succeeded" } else { "failed" })?;
        self.text.iter().try_for_each(|text| write!(f, ": {text}"))
    }
}

fn once() -> u64 {
    1
}

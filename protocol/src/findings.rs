//! What is wrong with a play. The node makes the list, and everything else only shows it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::errors::ErrorKind;
use crate::words::words;

/// One thing that is wrong with a play. Its `Display` says what, with whom and where.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of thing it is.
    pub kind: FindingKind,
    /// The id of the editor, unless it concerns the whole play.
    pub editor: Option<String>,
    /// That editor's label.
    pub name: Option<String>,
    /// One line for people to read. It begins with the place, if there is one.
    pub message: String,
    /// The source file, as the engine names it.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// The callers, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<String>,
    /// Whether it fails the play. Otherwise it is a note.
    pub fails: bool,
}

words! {
    /// What sort of thing a finding is.
    FindingKind {
        /// A game hit an assert, an exception or a script error.
        ScriptError = "script-error",
        /// A process ended unasked, or a game by a signal or with a status other than 0.
        Crash = "crash",
        /// A game called `fail`, or owed a verdict and gave none.
        Verdict = "verdict",
        /// A line of a scenario failed.
        Scenario = "scenario",
        /// Two games checked different values for one key and tick.
        Desync = "desync",
        /// An object outlived the play.
        Leak = "leak",
        /// A contribution failed to attach.
        Refusal = "refusal",
        /// A process or a game had to be killed.
        ForceKill = "force-kill",
        /// Checks were dropped, or not compared with another game's.
        Unchecked = "unchecked",
        /// A game or its engine logged an error.
        LoggedError = "logged-error",
        /// The projects of two editors have different files.
        Differs = "differs",
        /// Objects that may be the engine's own grew in number over several plays.
        Suspect = "suspect",
        /// A game quit with status 0 before the play was over.
        Quit = "quit",
        /// A program that runs all day kept its data in a play with fresh saves.
        Saves = "saves",
        /// A breakpoint paused the play.
        Pause = "pause",
        /// A type could not be restored after the play.
        Unsupported = "unsupported",
        /// Contributions are out of order.
        Ordering = "ordering",
        /// A declared system lacks a service.
        Missing = "missing",
        /// What was asked for was not done. A kind that a later release added reads as this one.
        #[serde(other)]
        Error = "error",
    }
}

impl Finding {
    /// A finding about the whole play, which fails it if its kind does by default.
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            editor: None,
            name: None,
            message: message.into(),
            file: None,
            line: None,
            stack: Vec::new(),
            fails: kind.fails(),
        }
    }

    /// The same finding, about the editor with this id and name.
    #[must_use]
    pub fn about(self, id: &str, name: &str) -> Self {
        Self { editor: Some(id.to_owned()), name: Some(name.to_owned()), ..self }
    }

    /// The same finding, as a note that fails nothing.
    #[must_use]
    pub fn into_note(self) -> Self {
        Self { fails: false, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.kind)?;
        if let Some(name) = &self.name {
            write!(f, "{name}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl FindingKind {
    /// Whether a finding of this kind fails a play by default.
    pub fn fails(self) -> bool {
        matches!(
            self,
            Self::ScriptError
                | Self::Crash
                | Self::Verdict
                | Self::Scenario
                | Self::Desync
                | Self::Leak
                | Self::Refusal
                | Self::ForceKill
                | Self::Unchecked
                | Self::Error
        )
    }
}

impl From<ErrorKind> for FindingKind {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Script => Self::ScriptError,
            ErrorKind::Crash => Self::Crash,
            ErrorKind::Logged => Self::LoggedError,
        }
    }
}

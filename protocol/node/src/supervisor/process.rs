//! Processes, as the operating system and a launch's keeper describe them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One process, and no later one that is given its pid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProcessId {
    /// Its number.
    pub pid: u32,
    /// When it started, in the platform's unit.
    pub started: u64,
}

/// How a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// With this status.
    Code(i32),
    /// By this signal.
    Signal(i32),
}

/// Names one launch, and its folder in the home.
pub type LaunchId = u32;

/// What a launch's keeper has to say.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LaunchState {
    /// The program's parent.
    pub keeper: ProcessId,
    /// The program.
    pub program: ProcessId,
    /// Whether it has written the text of its `ready.log`.
    pub has_said_ready: bool,
    /// How it ended, if that is known.
    pub exit: Option<Exit>,
    /// Whether it has ended, and all of its output has been collected.
    pub is_over: bool,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            // Windows reports a crash as an NTSTATUS, which people know in hexadecimal.
            Self::Code(code) if code < 0 => write!(f, "exited with status {code:#010X}"),
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(6) => write!(f, "ended by signal 6 (SIGABRT)"),
            Self::Signal(9) => write!(f, "ended by signal 9 (SIGKILL)"),
            Self::Signal(11) => write!(f, "ended by signal 11 (SIGSEGV)"),
            Self::Signal(15) => write!(f, "ended by signal 15 (SIGTERM)"),
            Self::Signal(signal) => write!(f, "ended by signal {signal}"),
        }
    }
}

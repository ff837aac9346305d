use std::fmt;
use std::time::Duration;

/// How long an editor that is reloading its scripts has to return.
pub const RELOAD_GRACE: Duration = Duration::from_secs(120);

/// How an attempt to stop an editor ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Conclusion {
    /// There was nothing to stop.
    NotRunning,
    /// It exited by itself.
    Quit(Reason),
    /// It was killed, and its process tree is gone.
    Killed(Reason),
    /// It was left running, because it has unsaved work.
    Unsaved,
    /// It was left running, because it did not save.
    SaveFailed(Reason),
    /// Something of it is still running.
    KillFailed(String),
}

/// Why an editor was stopped the way it was. Its `Display` is written for users.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    /// It answered with a result.
    Agreed,
    /// The connection dropped after the request went out.
    HungUp,
    /// It was sent SIGTERM or Ctrl-Break.
    Signalled,
    /// The user skipped the waits.
    Forced,
    /// It did not answer within this time.
    NoAnswer(Duration),
    /// It did not exit within this time.
    NoExit(Duration),
    /// It answered with this error.
    Refused(String),
    /// Its answer had no result.
    NoResult,
    /// It never came back from a script reload.
    NoReturn,
    /// Its bridge is not connected.
    Unreachable,
    /// Its bridge lacks `quit`.
    CannotQuit,
    /// It is a Unity or Godot editor without the bridge.
    NoBridge,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = Duration::as_secs_f64;
        match self {
            Self::Agreed => write!(f, "it agreed to quit and exited"),
            Self::HungUp => write!(f, "it closed the connection when asked to quit, and exited"),
            Self::Signalled if cfg!(windows) => write!(f, "it exited when asked to close"),
            Self::Signalled => write!(f, "it exited on SIGTERM"),
            Self::Forced => write!(f, "the kill was forced"),
            Self::NoAnswer(wait) => write!(f, "it did not answer within {} s", seconds(wait)),
            Self::NoExit(wait) => {
                write!(f, "it did not exit within {} s of being asked", seconds(wait))
            }
            Self::Refused(error) => write!(f, "it answered with an error: {error:.500}"),
            Self::NoResult => write!(f, "its answer had no result"),
            Self::NoReturn => {
                write!(f, "it was still reloading its scripts after {} s", seconds(&RELOAD_GRACE))
            }
            Self::Unreachable => write!(f, "its bridge is unreachable"),
            Self::CannotQuit => write!(f, "its bridge cannot quit"),
            Self::NoBridge => write!(f, "it has no playsync bridge to ask"),
        }
    }
}

use std::time::Duration;

/// How long an editor that is reloading its scripts has to return.
pub const RELOAD_GRACE: Duration = Duration::from_secs(120);

/// How an attempt to stop an editor ended. Its `Display` is written for users.
#[derive(Debug, Clone, PartialEq, Eq, derive_more::Display)]
pub enum Conclusion {
    /// There was nothing to stop.
    NotRunning,
    /// It exited by itself.
    Quit(Reason),
    /// It was killed, and its process tree is gone.
    Killed(Reason),
    /// It has unsaved work.
    #[display("left running with unsaved work; pass --unsaved save, --unsaved discard or --force")]
    Unsaved,
    /// It was asked to save.
    #[display("left running, since it did not save: {_0}; save by hand, or pass --unsaved discard")]
    SaveFailed(Reason),
    /// Something of it is still running.
    #[display("the kill failed: {_0}; close it by hand")]
    KillFailed(String),
}

/// Why an editor was stopped the way it was. Its `Display` is written for users.
#[derive(Debug, Clone, PartialEq, Eq, derive_more::Display)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum Reason {
    #[display("it agreed to quit and exited")]
    Agreed,
    #[display("it closed the connection when asked to quit, and exited")]
    HungUp,
    #[display("it exited {}", if cfg!(windows) { "when asked to close" } else { "on SIGTERM" })]
    Signalled,
    #[display("the kill was forced")]
    Forced,
    #[display("it did not answer within {} s", _0.as_secs_f64())]
    NoAnswer(Duration),
    #[display("it did not exit within {} s of being asked", _0.as_secs_f64())]
    NoExit(Duration),
    #[display("it answered with an error: {_0:.500}")]
    Refused(String),
    #[display("its answer had no result")]
    NoResult,
    #[display("it was still reloading its scripts after {} s", RELOAD_GRACE.as_secs())]
    NoReturn,
    #[display("its bridge is unreachable")]
    Unreachable,
    #[display("its bridge cannot quit")]
    CannotQuit,
    #[display("it has no playsync bridge to ask")]
    NoBridge,
}

//! Named timers. A state machine sets those that it needs each time it advances, so none is ever
//! cancelled.

use std::time::Duration;

use crate::Time;

/// How much later than its time a timer that can wait wakes the node.
const SLACK: Duration = Duration::from_millis(100);

/// What a timer waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    // Editors
    Ping,
    Frozen,
    Reload,
    Request,
    OvertakenRequest,
    LongestHold,
    MissingBridge,
    Linger,
    // Sessions
    FollowDelay,
    StartTimeout,
    Release,
    Halt,
    Alignment,
    Stillness,
    SleepCheck,
    // Replication
    IntentRepeat,
    Ack,
    Flush,
    Digest,
    // Legacy editors
    LegacyBroadcast,
    LegacyEcho,
    // Membership
    Lookup,
    Mdns,
    Dial,
    Greeting,
    Heartbeat,
    // Inside a playtest
    Checks,
    Correction,
    Frames,
    Readings,
    Usage,
    Drive,
    Recording,
    // Joined machines
    Transfer,
    InviterAway,
    // Housekeeping
    Logs,
    Events,
    Status,
    Save,
    Unused,
    /// A part that keeps timers of its own.
    Part,
}

/// The present time, and the earliest timer that has been set for later.
#[derive(Debug)]
pub(crate) struct Timers {
    pub now: Time,
    next: Option<(Time, Timer)>,
}

impl Timers {
    pub(crate) fn new(now: Time) -> Self {
        Self { now, next: None }
    }

    /// Schedules a wake-up for `timer`, if there is a time `at` that has yet to come.
    pub(crate) fn set(&mut self, timer: Timer, at: impl Into<Option<Time>>) {
        if let Some(at) = at.into()
            && at > self.now
            && self.next.is_none_or(|(next, _)| at < next)
        {
            self.next = Some((at, timer));
        }
    }

    /// Whether the time `at` has come. Until then, it sets `timer`.
    pub(crate) fn is_due(&mut self, timer: Timer, at: impl Into<Option<Time>> + Copy) -> bool {
        self.set(timer, at);
        at.into().is_some_and(|at| at <= self.now)
    }

    /// The same for what can wait a little, so that it mostly shares another wake-up.
    pub(crate) fn is_due_soon(&mut self, timer: Timer, at: Option<Time>) -> bool {
        let is_due = at.is_some_and(|at| at <= self.now);
        self.set(timer, at.filter(|_| !is_due).map(|at| at + SLACK));
        is_due
    }

    /// When to wake up.
    pub(crate) fn next(&self) -> Option<Time> {
        let (at, timer) = self.next?;
        tracing::trace!(?timer, after = ?at.since(self.now), "the next timer");
        Some(at)
    }
}

//! Finds out that the node has stood still: its machine slept, or its process was stopped.
//!
//! Its timers are then all due at once, and its sockets are full of what others have long taken
//! back. The node wakes every second, so a sleep shows as a wake-up that comes late.

use std::time::Duration;

use crate::Time;
use crate::timer::{Timer, Timers};

/// The longest that the node goes without being woken.
const TICK: Duration = Duration::from_secs(1);
/// A wake-up that is later than this is the end of a sleep.
const LATE: Duration = Duration::from_secs(1);
/// How long it may take to read what has queued up.
const DRAINING: Duration = Duration::from_secs(1);
/// After a longer sleep, peers have given up on their links.
const LONG: Duration = Duration::from_secs(3);
/// How long it may take to link again, and hear what was missed.
pub(super) const RELINKING: Duration = Duration::from_secs(5);

/// A time in which the node did not run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sleep {
    pub began: Time,
    pub ended: Time,
}

impl Sleep {
    /// Whether what is read `now` may have waited through it.
    pub(super) fn is_draining(self, now: Time) -> bool {
        now < self.ended + DRAINING
    }

    /// Whether a message that is read `now` was sent before its end, given its `transit` if that is known.
    pub(super) fn has_held_up(self, now: Time, transit: Option<Duration>) -> bool {
        transit.map_or(self.is_draining(now), |transit| now - transit < self.ended)
    }

    pub(super) fn is_long(self) -> bool {
        self.ended > self.began + LONG
    }

    /// When peers have had time to say what happened in it.
    pub(super) fn caught_up(self) -> Time {
        self.ended + if self.is_long() { RELINKING } else { LATE }
    }
}

/// Compares each wake-up with the time that it was due.
#[derive(Debug, derive_new::new)]
pub(super) struct SleepWatch {
    /// When the node last advanced.
    advanced: Time,
    /// The latest sleep, however long ago.
    #[new(default)]
    pub last: Option<Sleep>,
}

impl SleepWatch {
    /// The sleep that ends `now`, if that is long past the wake-up that was `due`.
    pub(super) fn wake_if_late(&mut self, now: Time, due: &mut Option<Time>) -> Option<Sleep> {
        due.take_if(|due| now > *due + LATE)?;
        let unfinished = self.last.filter(|last| last.is_draining(self.advanced));
        let began = unfinished.map_or(self.advanced, |last| last.began);
        self.last = Some(Sleep { began, ended: now });
        self.last
    }

    pub(super) fn note_advance(&mut self, timers: &mut Timers) {
        self.advanced = timers.now;
        timers.set(Timer::SleepCheck, timers.now + TICK);
    }
}

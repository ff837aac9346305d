use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// An instant on one node's monotonic clock, in microseconds.
///
/// It is signed because a command can be older than the node that hears of it.
/// Arithmetic saturates, since durations may come from a peer that lies.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time(i64);

impl Time {
    /// The instant `micros` after the clock's origin.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Microseconds since the clock's origin.
    pub const fn as_micros(self) -> i64 {
        self.0
    }

    /// How long after `earlier` this is; zero if it is before.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    /// This instant on another clock, which read `there` when this one's read `here`.
    pub(crate) fn on_other_clock(self, here: Self, there: Self) -> Self {
        Self(there.0.saturating_add(self.0.saturating_sub(here.0)))
    }

    /// [`Time::since`] in whole milliseconds.
    pub fn millis_since(self, earlier: Self) -> u64 {
        self.since(earlier).as_millis() as u64
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(micros(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(micros(duration)))
    }
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}

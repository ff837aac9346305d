//! The node's one clock: monotonic, and running while the machine sleeps.
//!
//! A laptop that wakes must know that its last command is hours old, and
//! `Instant` stands still during sleep on Linux and macOS.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use playsync_node::Time;
use playsync_node::node::Now;

#[cfg(unix)]
pub(crate) fn now() -> Time {
    use rustix::time::{ClockId, clock_gettime};
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let time = clock_gettime(ClockId::Boottime);
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    let time = clock_gettime(ClockId::Monotonic);
    Time::from_micros(time.tv_sec * 1_000_000 + time.tv_nsec / 1000)
}

/// `Instant` is the performance counter here, which counts sleep.
#[cfg(not(unix))]
pub(crate) fn now() -> Time {
    use std::sync::LazyLock;
    use std::time::Instant;
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    Time::default() + ORIGIN.elapsed()
}

/// This clock, and the wall clock.
pub(super) fn both() -> Now {
    Now { time: now(), wall_ms: wall_ms() }
}

/// Waits until `time`, or for ever without one.
pub(crate) async fn sleep_until(time: Option<Time>) {
    match time.map(|time| time.since(now())) {
        // tokio would wait for its next tick, which a busy `select!` in a loop never lets it see.
        Some(Duration::ZERO) => tokio::task::coop::consume_budget().await,
        Some(left) => tokio::time::sleep(left).await,
        None => std::future::pending().await,
    }
}

/// Milliseconds since 1970, for display only.
pub(crate) fn wall_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_time_that_has_passed_is_not_starved_by_a_flood() {
        let has_rung = tokio::select! {
            biased;
            () = sleep_until(Some(now())) => true,
            () = std::future::ready(()) => false,
        };
        assert!(has_rung);
    }
}

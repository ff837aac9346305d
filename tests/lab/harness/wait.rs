//! Waiting for a condition, with a deadline.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// How long anything may take. It is generous because tests share a machine.
pub(crate) const DEADLINE: Duration = Duration::from_secs(45);

/// Waits until `condition` holds.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait(what, || if condition() { Ok(()) } else { Err(String::new()) });
}

/// Waits until `attempt` succeeds. Its last error is printed if it never does.
#[track_caller]
pub(crate) fn wait<T>(what: &str, attempt: impl FnMut() -> Result<T, String>) -> T {
    wait_within(DEADLINE, what, attempt)
}

/// [`wait`], with a deadline of its own.
#[track_caller]
pub(crate) fn wait_within<T>(
    deadline: Duration,
    what: &str,
    mut attempt: impl FnMut() -> Result<T, String>,
) -> T {
    let start = Instant::now();
    loop {
        let last_chance = start.elapsed() > deadline;
        match attempt() {
            Ok(value) => return value,
            Err(last) if last_chance => panic!("waited {deadline:?} in vain for {what}\n{last}"),
            Err(_) => pause(start),
        }
    }
}

/// Checks that `condition` holds for all of `period`: the way to show that nothing happens.
#[track_caller]
pub(crate) fn stays(period: Duration, what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    loop {
        let last_check = start.elapsed() > period;
        assert!(condition(), "after {:?} it no longer holds that {what}", start.elapsed());
        if last_check {
            return;
        }
        pause(start);
    }
}

/// An attempt may cost a process, so a long wait asks less often.
fn pause(start: Instant) {
    sleep((start.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_millis(250)));
}

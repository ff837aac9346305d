use std::future::pending;
use std::time::Duration;

use playsync_node::Time;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::node::clock;

/// tokio's timer is a millisecond coarse, but 15.6 on Windows, where a sleeping thread's is fine.
const TOO_NEAR_FOR_TOKIO: Duration = Duration::from_millis(if cfg!(windows) { 16 } else { 0 });

/// Wakes the loop: by tokio's timer as a rule, and by a sleeping thread where that is too coarse.
#[derive(Default)]
pub(super) struct Alarm {
    coarse: Option<Time>,
    fine: Option<(Time, JoinHandle<()>)>,
}

impl Alarm {
    /// `release` is never more than a second away, so its thread need not be cancelled.
    pub(super) fn set(&mut self, timeout: Option<Time>, release: Option<Time>) {
        self.coarse = timeout;
        if let Some(at) = needs_thread(clock::now(), timeout, release, TOO_NEAR_FOR_TOKIO)
            && self.fine.as_ref().is_none_or(|(set_for, _)| at < *set_for)
        {
            let sleep = move || std::thread::sleep(at.since(clock::now()));
            self.fine = Some((at, spawn_blocking(sleep)));
        }
    }

    /// Cancel-safe.
    pub(super) async fn ring(&mut self) {
        let fine = async {
            match &mut self.fine {
                Some((_, sleeper)) => drop(sleeper.await),
                None => pending().await,
            }
        };
        tokio::select! {
            () = fine => self.fine = None,
            () = clock::sleep_until(self.coarse) => {}
        }
    }
}

/// The first time that tokio would miss: that of a start together, or a timeout that is too near.
fn needs_thread(
    now: Time,
    timeout: Option<Time>,
    release: Option<Time>,
    too_near: Duration,
) -> Option<Time> {
    let near = timeout.filter(|&at| now < at && at.since(now) < too_near);
    near.into_iter().chain(release).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_times_a_release_and_what_a_coarse_timer_would_be_late_for() {
        let at = |ms: i64| Some(Time::from_micros(ms * 1000));
        let on = |too_near, timeout, release| {
            needs_thread(Time::default(), timeout, release, Duration::from_millis(too_near))
        };
        assert_eq!(on(16, at(2), at(100)), at(2));
        assert_eq!(on(16, at(50), at(100)), at(100));
        assert_eq!(on(16, at(50), None), None);
        assert_eq!(on(16, at(0), None), None, "it is due");
        assert_eq!(on(0, at(2), None), None);
    }
}

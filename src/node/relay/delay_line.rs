//! Does things at their time, more exactly than tokio's timer can.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

/// On Windows a wait with a timeout is 15.6 ms coarse, while a sleep is exact.
const TOO_NEAR_TO_WAIT: Duration = Duration::from_millis(if cfg!(windows) { 16 } else { 0 });
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

type Action = Box<dyn FnOnce() + Send>;

/// A thread that ends with the last of these. Callers bound how much they give it.
#[derive(Clone)]
pub(super) struct DelayLine(mpsc::Sender<(Instant, Action)>);

impl DelayLine {
    pub(super) fn start() -> io::Result<Self> {
        let (sender, queue) = mpsc::channel();
        thread::Builder::new().name("delay line".to_owned()).spawn(move || run(&queue))?;
        Ok(Self(sender))
    }

    /// Actions for the same instant keep their order.
    pub(super) fn at(&self, due: Instant, action: impl FnOnce() + Send + 'static) {
        // The thread outlives every sender.
        let _ = self.0.send((due, Box::new(action)));
    }

    pub(super) async fn sleep_until(&self, due: Instant) {
        if due > Instant::now() {
            let (wake, woken) = tokio::sync::oneshot::channel();
            self.at(due, move || _ = wake.send(()));
            let _ = woken.await;
        }
    }
}

fn run(queue: &mpsc::Receiver<(Instant, Action)>) {
    let mut waiting = BTreeMap::<(Instant, u64), Action>::new();
    for serial in 0.. {
        while let Some(first) =
            waiting.first_entry().filter(|first| first.key().0 <= Instant::now())
        {
            first.remove()();
        }
        let next = waiting.first_key_value().map(|((due, _), _)| *due);
        let left = next.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        match queue.recv_timeout(left.saturating_sub(TOO_NEAR_TO_WAIT)) {
            Ok((due, action)) => _ = waiting.insert((due, serial), action),
            Err(RecvTimeoutError::Timeout) if left <= TOO_NEAR_TO_WAIT => {
                thread::sleep(left.min(LONGEST_SLEEP));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

//! The one writer of a running node's files. It has a thread of its own, since a slow disk would
//! make the node look dead.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use playsync_node::node::{Input, Topic};
use tokio::sync::oneshot;

use super::inputs::Inputs;
use crate::sync::lock;

/// How often a write that has failed is tried again.
const RETRY: Duration = Duration::from_secs(5);
/// More than the node lets wait: 256 changes to the team, and a few of its own.
const JOBS: usize = 512;

/// Its error is the warning that says why a file was not written.
pub(super) type WriteResult = Result<(), String>;
type Write = Box<dyn Fn() -> WriteResult + Send>;

#[derive(Clone)]
pub(crate) struct Store {
    /// The latest write of each file that is not done yet.
    unwritten: Arc<Mutex<BTreeMap<Topic, Write>>>,
    jobs: SyncSender<Box<dyn FnOnce() + Send>>,
}

impl Store {
    /// The thread calls `check` now and then, and ends with the last clone.
    pub(super) fn start(inputs: Inputs, check: impl Fn() + Send + 'static) -> io::Result<Self> {
        let (jobs, queue) = mpsc::sync_channel(JOBS);
        let store = Self { unwritten: Arc::default(), jobs };
        let unwritten = store.unwritten.clone();
        let mut failing = BTreeSet::new();
        thread::Builder::new().name("store".to_owned()).spawn(move || {
            loop {
                let job = queue.recv_timeout(RETRY);
                let writes = std::mem::take(&mut *lock(&unwritten));
                for (topic, write) in writes {
                    let warning = write().err();
                    // A saved team takes in what other processes have added, which is news too.
                    if failing.remove(&topic) || warning.is_some() || topic == Topic::TeamFile {
                        inputs.blocking(Input::Warning(topic, warning.clone()));
                    }
                    if warning.is_some() {
                        failing.insert(topic);
                        lock(&unwritten).entry(topic).or_insert(write);
                    }
                }
                match job {
                    Ok(job) => job(),
                    Err(RecvTimeoutError::Timeout) => check(),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        })?;
        Ok(store)
    }

    /// Has a file written, in place of any earlier write that is still waiting, until that works.
    pub(super) fn save(&self, topic: Topic, write: impl Fn() -> WriteResult + Send + 'static) {
        if lock(&self.unwritten).insert(topic, Box::new(write)).is_none() {
            drop(self.run(|| ()));
        }
    }

    /// Runs `job` after all that was asked for before it.
    pub(super) fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (done, result) = oneshot::channel();
        // A job that finds no room is dropped, which its caller sees.
        let _ = self.jobs.try_send(Box::new(move || drop(done.send(job()))));
        result
    }
}

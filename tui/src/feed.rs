//! The one queue that wakes the dashboard: updates from the node, and the user's input.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossterm::event::Event as Input;
use playsync_protocol::NodeId;
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::status::Status;

use crate::model::{EVENTS_KEPT, LOG_LINES_KEPT};

/// News for a dashboard.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "most updates are events")]
pub enum Update {
    /// The latest status document. It also ends a disconnection.
    Status(Box<Status>),
    /// An event or a log line.
    Event(Event),
    /// The node cannot be reached, for this reason.
    Disconnected(String),
    /// Advice, shown until the next key.
    Hint(String),
    /// What a command is busy with.
    Progress(String),
    /// A command succeeded.
    Done(String),
    /// A command failed.
    Failed(String),
    /// The code to read out to the other machine.
    PairingCode(String),
    /// The pairing is over; `Done` or `Failed` says how it went.
    PairingEnded,
    /// The members of the node's team, offline ones included.
    Team(Vec<Member>),
}

/// A node that this one trusts.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its identity.
    pub id: NodeId,
    /// Its label.
    pub name: String,
    /// The members that let it in.
    pub admitted_by: Vec<NodeId>,
}

impl Member {
    /// The member `id`, called `name`.
    pub fn new(
        id: NodeId,
        name: impl Into<String>,
        admitted_by: impl IntoIterator<Item = NodeId>,
    ) -> Self {
        Self { id, name: name.into(), admitted_by: admitted_by.into_iter().collect() }
    }
}

/// Carries updates to a dashboard from any thread.
#[derive(Debug, Clone)]
pub struct Feed(Arc<(Mutex<Batch>, Condvar)>);

impl Feed {
    /// Queues `update`, and returns whether the dashboard is still open.
    ///
    /// This never waits for the terminal. While that is slow, a status replaces the one
    /// before it, and the oldest events are dropped.
    pub fn send(&self, update: Update) -> bool {
        self.change(|batch| batch.push(update))
    }

    /// Makes the dashboard close, without asking the user.
    pub fn close(&self) {
        self.change(|batch| batch.closed = true);
    }

    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn send_input(&self, input: Input) -> bool {
        self.change(|batch| {
            if batch.inputs.len() < INPUTS_KEPT {
                batch.inputs.push(input);
            }
        })
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.lock().closed
    }

    /// Takes everything that is queued, after waiting up to `timeout` for anything.
    pub(crate) fn take(&self, timeout: Duration) -> Batch {
        let waited = self.0.1.wait_timeout_while(self.lock(), timeout, |batch| batch.is_empty());
        let (mut batch, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let closed = batch.closed;
        mem::replace(&mut batch, Batch { closed, ..Batch::default() })
    }

    fn change(&self, change: impl FnOnce(&mut Batch)) -> bool {
        let mut batch = self.lock();
        if batch.closed {
            return false;
        }
        change(&mut batch);
        self.0.1.notify_one();
        true
    }

    fn lock(&self) -> MutexGuard<'_, Batch> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

const INPUTS_KEPT: usize = 4096;

/// What arrived since the dashboard last looked.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) inputs: Vec<Input>,
    pub(crate) updates: VecDeque<Update>,
    /// Apart from the rest, so that a flood of output cannot push out an event.
    pub(crate) logs: VecDeque<Event>,
    pub(crate) logs_dropped: u64,
    pub(crate) closed: bool,
}

impl Batch {
    pub(crate) fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.updates.is_empty() && self.logs.is_empty() && !self.closed
    }

    fn push(&mut self, update: Update) {
        let is_status = |update: &Update| matches!(update, Update::Status(_));
        match update {
            Update::Event(event) if matches!(event.kind, EventKind::Log { .. }) => {
                if self.logs.len() == LOG_LINES_KEPT {
                    self.logs.pop_front();
                    self.logs_dropped += 1;
                }
                self.logs.push_back(event);
            }
            update => {
                if is_status(&update) {
                    self.updates.retain(|older| !is_status(older));
                }
                if self.updates.len() == EVENTS_KEPT {
                    // Keep a status at the front: it is the only one queued, and the next may be
                    // long in coming.
                    self.updates.remove(usize::from(is_status(&self.updates[0])));
                }
                self.updates.push_back(update);
            }
        }
    }
}

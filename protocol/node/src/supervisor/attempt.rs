//! One attempt to stop an editor, and what came of it.

use std::time::Duration;

use playsync_protocol::api::Answer;
use playsync_protocol::status::StopMethod;

use super::api::Survivor;
use super::ladder::{Ladder, Step, Subject};
use super::system::{Signal, TreeState};
use crate::Time;

/// A process in a driver, or with gigabytes to free, takes a while to die.
const KILL_PATIENCE: Duration = Duration::from_secs(10);

/// An attempt that is under way.
#[derive(Debug, derive_new::new)]
pub(super) struct Stop {
    pub ladder: Ladder,
    /// False while an editor that has ended is searched for what it left running.
    pub has_begun: bool,
    pub number: u32,
    /// Until then, an editor that had said goodbye may finish exiting by itself.
    pub exits_by: Time,
    /// What the ladder wants, until the driver or the session logic has been told.
    #[new(default)]
    pub step: Option<Step>,
    /// Whether the driver's last orders named any process, once it has had orders.
    #[new(default)]
    pub has_processes: Option<bool>,
    #[new(default)]
    pub is_signalled: bool,
    #[new(default)]
    pub is_killing: bool,
    #[new(default)]
    pub kill_until: Option<Time>,
    #[new(default)]
    pub settles_until: Option<Time>,
}

/// What came of an attempt.
#[derive(Debug, Clone)]
pub(super) enum Ending {
    NotRunning(Vec<Survivor>),
    /// How, and why that way.
    Stopped(StopMethod, String, Vec<Survivor>),
    LeftRunning(String),
}

impl Stop {
    pub(super) fn answered(&mut self, now: Time, answer: &Answer) {
        self.step = self.ladder.answered(now, answer).or(self.step);
    }

    pub(super) fn has_orders(&self) -> bool {
        self.step.is_some() || !self.has_looked()
    }

    /// Whether the driver has been asked about the editor's processes yet.
    pub(super) fn has_looked(&self) -> bool {
        self.has_processes.is_some()
    }

    /// The `save` of a `quit` that is due to be sent.
    pub(super) fn take_question(&mut self) -> Option<bool> {
        let Some(Step::Ask { save }) = self.step else { return None };
        self.step = None;
        Some(save)
    }

    pub(super) fn take_signal(&mut self) -> Option<Signal> {
        let step = self.step.take();
        self.is_killing |= step == Some(Step::Kill);
        if self.is_killing {
            return self.ladder.conclusion().is_none().then_some(Signal::Kill);
        }
        self.is_signalled |= step == Some(Step::Terminate);
        step.map(|_| Signal::Terminate)
    }

    pub(super) fn observe(&mut self, now: Time, subject: Subject, tree: &TreeState) {
        let mut is_late = || now >= *self.kill_until.get_or_insert(now + KILL_PATIENCE);
        match tree.kill.clone() {
            Some(_) if self.has_processes == Some(false) => {
                let why = "its bridge gave no pid that this machine can confirm";
                self.ladder.killed(Err(why.to_owned()));
            }
            Some(result) if result.is_ok() || is_late() => self.ladder.killed(result),
            Some(_) => {}
            None => self.step = self.step.or_else(|| self.ladder.observe(now, subject)),
        }
    }
}

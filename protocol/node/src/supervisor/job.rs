//! A call under way: stages of editors to stop or start, one stage after another.

use std::collections::VecDeque;

use super::api::{CallProgress, EditorResult, Effect, Terms, Verb};
use super::call::Ticket;
use crate::Time;
use crate::session::EditorId;

#[derive(Debug)]
pub(super) struct Job {
    /// Absent when a play or a stop is the cause, and nobody awaits an answer.
    pub ticket: Option<Ticket>,
    pub verb: Verb,
    pub terms: Terms,
    pub began: Time,
    pub stages: VecDeque<Vec<Task>>,
    pub outcomes: Vec<EditorResult>,
    pub told: CallProgress,
}

impl Job {
    pub(super) fn concerns(&self, id: &EditorId) -> bool {
        self.stages.iter().flatten().any(|task| task.id == *id)
    }

    /// Gives up the launches that have not begun and that `applies` to.
    pub(super) fn cancel_launches(&mut self, applies: impl Fn(&Task) -> bool, why: &str) {
        let waits = |task: &Task| task.work == Work::Start && task.began.is_none();
        for stage in &mut self.stages {
            for task in stage.extract_if(.., |task| waits(task) && applies(task)) {
                self.outcomes[task.outcome].fail(Effect::Failed, format!("not launched: {why}"));
            }
        }
    }
}

/// One editor's part in a job.
#[derive(Debug, derive_new::new)]
pub(super) struct Task {
    pub work: Work,
    pub id: EditorId,
    /// The index of its outcome in the job.
    pub outcome: usize,
    #[new(default)]
    pub began: Option<Time>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    Stop,
    Start,
}

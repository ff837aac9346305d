//! Carries out one task of a job: stopping an editor, or starting it.

use playsync_protocol::api::Ended;

use super::Supervisor;
use super::api::{Effect, Waiting};
use super::attempt::Ending;
use super::job::{Job, Task, Work};
use super::supervised::Supervised;
use crate::Time;
use crate::session::{Lifecycle, LocalEditors};

impl Supervised {
    pub(super) fn waiting(&self, now: Time, name: &str) -> Option<Waiting> {
        let kill_at = self.stopping().and_then(|stop| stop.ladder.kill_at());
        let kill_in_s = kill_at.map(|at| at.millis_since(now).div_ceil(1000));
        Some(Waiting { name: name.to_owned(), doing: self.doing()?, kill_in_s })
    }

    /// What a start or a stop is waiting for, in words for a progress line.
    pub(super) fn doing(&self) -> Option<String> {
        match self.stopping() {
            Some(stop) => stop.has_looked().then(|| stop.ladder.doing().to_owned()),
            None => self.awaited().map(|wait| format!("waiting for {}", self.describe_wait(wait))),
        }
    }
}

impl Supervisor {
    /// Does what can be done now in the first stage of `job`, and drops the tasks that are over.
    pub(super) fn advance_stage(&mut self, job: &mut Job, now: Time, local: &LocalEditors) {
        let Some(mut stage) = job.stages.pop_front() else { return };
        stage.retain_mut(|task| {
            job.outcomes[task.outcome].elapsed_ms = now.millis_since(job.began);
            let is_over = match task.work {
                Work::Stop => self.stop(task, job, now),
                // A restart goes no further than a stop that failed.
                Work::Start if job.outcomes[task.outcome].error.is_some() => true,
                Work::Start => self.start(task, job, now, local),
            };
            !is_over
        });
        job.stages.push_front(stage);
    }

    fn stop(&mut self, task: &mut Task, job: &mut Job, now: Time) -> bool {
        let outcome = &mut job.outcomes[task.outcome];
        let Some(editor) = self.editors.get_mut(&task.id) else { return true };
        if task.began.replace(now).is_none() {
            editor.begin_stop(now, job.terms, self.rng.u32(..));
        }
        if editor.stop.is_some() {
            return false;
        }
        match editor.ending.clone().unwrap_or(Ending::NotRunning(Vec::new())) {
            Ending::LeftRunning(why) => outcome.fail(Effect::Failed, why),
            Ending::Stopped(method, reason, survivors) => {
                outcome.result = Effect::Stopped;
                outcome.stop_method = Some(method);
                let crash = editor.ended.clone().filter(|(ended, _)| *ended == Ended::Crashed);
                outcome.crash = crash.map(|(_, how)| how);
                outcome.reason = Some(reason);
                outcome.current_pid = None;
                outcome.survivors = survivors;
            }
            Ending::NotRunning(survivors) => {
                outcome.survivors = survivors;
                outcome.result = Effect::NotRunning;
                outcome.current_pid = None;
                outcome.reason = Some("no process was running".to_owned());
            }
        }
        true
    }

    fn start(&mut self, task: &mut Task, job: &mut Job, now: Time, local: &LocalEditors) -> bool {
        let outcome = &mut job.outcomes[task.outcome];
        let id = self.stand_in(&task.id).clone();
        // Servers are stopped last, so this one's stop may not have begun yet.
        if task.began.is_none() && (self.is_told_to_stop(&id) || local.awaits_relay(&id)) {
            return false;
        }
        let Some(editor) = self.editors.get(&id) else {
            outcome.fail(Effect::Failed, "it is no longer in the project".to_owned());
            return true;
        };
        if task.began.is_none() {
            if editor.stop.is_some() || !editor.is_alive() && self.joined.awaits_files(editor) {
                return false;
            }
            task.began = Some(now);
            outcome.result =
                if editor.is_alive() { Effect::AlreadyRunning } else { Effect::Launched };
            if !editor.is_alive() {
                self.launch(now, &id, &job.terms);
            }
        }
        let editor = &self.editors[&id];
        outcome.id = id.to_string();
        outcome.current_pid = editor.pid();
        let timeout = editor.ready_timeout(&job.terms);
        match (editor.awaited(), editor.lifecycle) {
            (_, lifecycle) if editor.stopping().is_some() || lifecycle == Lifecycle::Stopped => {
                outcome.fail(Effect::Failed, "it was stopped before it was ready".to_owned());
            }
            (Some(readiness), _) if let Some(fault) = readiness.fault(now) => {
                let error = format!(
                    "its bridge failed to load: {fault}; \
                     run `playsync install` on its project again, or see `playsync logs`"
                );
                outcome.fail(Effect::Failed, error);
            }
            (Some(_), _) if now < task.began.unwrap_or(now) + timeout => return false,
            (Some(readiness), _) => {
                let awaited = editor.describe_wait(readiness);
                let seconds = timeout.as_secs_f64();
                let fix = if editor.may_hold_output_back() {
                    "it has written nothing, as many programs do without a terminal, \
                     so add `terminal = true` to its entry"
                } else {
                    "see `playsync logs`"
                };
                let error = format!(
                    "left running, but not ready after {seconds} s of waiting for {awaited}; \
                     {fix}, or raise --timeout"
                );
                outcome.fail(Effect::Failed, error);
            }
            (_, Lifecycle::Crashed) if editor.launch.is_none() => {
                outcome.fail(Effect::Failed, editor.reason.clone().unwrap_or_default());
            }
            (_, Lifecycle::Crashed) => {
                let how = editor.reason.as_deref().unwrap_or_default();
                outcome.fail(Effect::Crashed, format!("crashed before it was ready: {how}"));
            }
            _ => {}
        }
        true
    }
}

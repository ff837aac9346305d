//! Turns calls into jobs, and takes those through their stages.

use std::collections::{BTreeMap, BTreeSet};

use playsync_protocol::api::RpcError;

use super::Supervisor;
use super::api::{CallProgress, EditorResult, Effect, Outcomes, Terms, Verb, Waiting};
use super::call::{Call, Output, Ticket};
use super::job::{Job, Task, Work};
use super::ladder::Unsaved;
use super::names::{Miss, Target};
use super::process::ProcessId;
use super::project::Project;
use super::supervised::Supervised;
use super::system::{Observation, ProjectError};
use crate::Time;
use crate::session::{EditorId, LocalEditors};

impl Supervisor {
    /// Begins `call`, for which the driver has just read the `project` file.
    pub(super) fn accept(
        &mut self,
        now: Time,
        mut call: Call,
        project: Option<Result<Project, ProjectError>>,
        seen: &Observation,
        local: &mut LocalEditors,
    ) {
        let was_handed = call.params.file.is_some();
        let is_same_file = call.params.file == self.file;
        // A mistake made in the file since it was handed over must not keep an editor running.
        let is_stop = matches!(call.verb, Verb::Quit | Verb::Down);
        if let Some(Err(error)) = project.as_ref().filter(|_| is_same_file || !was_handed) {
            self.mistake = (!error.is_absent).then(|| error.message.clone());
        }
        match project {
            Some(Ok(project)) => self.open_project(now, project, local),
            Some(Err(error)) if was_handed || !is_stop && !error.is_absent => {
                // The error quotes a line of the file, which may be a command.
                let private = "that node's playsync.toml has a mistake; run `playsync up` there";
                let error =
                    RpcError::invalid(if call.from_peer { private } else { &error.message });
                return self.outputs.push_back(Output::Done(call.ticket, Err(error)));
            }
            _ => {}
        }
        if call.params.file.take().is_some() {
            // An editor hands its file over again and again, with only a few variables.
            self.shell.retain(|_, _| is_same_file && call.verb == Verb::Project);
            self.shell.append(&mut call.params.env);
        }
        self.adopt(&seen.open_editors);

        let may_yet_attach = now < self.young_until
            && matches!(call.verb, Verb::Quit | Verb::Restart)
            && !call.from_peer
            && call.hint.is_none();
        match self.targets(&call, seen) {
            Ok(targets) => {
                if matches!(call.verb, Verb::Up | Verb::Launch) {
                    let owner = call.params.owner.filter(|owner| !seen.ended.contains(owner));
                    self.set_owner(&targets, owner);
                }
                if let Some(run) = call.params.owner.filter(|_| call.verb == Verb::Up) {
                    self.run = Some((run, call.params.terms));
                }
                self.begin(Some(call.ticket), call.verb, call.params.terms, targets, now);
            }
            Err(Miss::Unknown(_)) if may_yet_attach => {
                let name = call.params.name.clone().unwrap_or_default();
                let doing = "the node has just started; waiting for its bridge".to_owned();
                let editors = vec![Waiting { name, doing, kill_in_s: None }];
                self.outputs.push_back(Output::Progress(call.ticket, CallProgress { editors }));
                self.early_calls.push(call);
            }
            Err(Miss::Unknown(error) | Miss::Refused(error)) => {
                self.outputs.push_back(Output::Done(call.ticket, Err(error)));
            }
        }
    }

    /// Launches or quits a `during_play` program.
    pub(super) fn follow_play(&mut self, now: Time, id: &EditorId, verb: Verb) {
        let editor = self.editors.get(id).filter(|editor| verb == Verb::Quit || editor.is_armed());
        let Some(target) = editor.map(|editor| self.target(editor)) else { return };
        // A new call replaces earlier jobs for the same editors, which also bounds their number.
        self.jobs.retain(|job| job.ticket.is_some() || !job.concerns(id));
        let terms = match verb {
            Verb::Quit if self.joined.runs(&self.editors[id]) => self.joined.terms(),
            Verb::Quit => self.stop_terms(),
            _ => Terms::default(),
        };
        self.begin(None, verb, terms, vec![target], now);
    }

    /// Takes down what a `playsync run` has left behind, because it was killed.
    pub(super) fn stop_orphans(&mut self, now: Time, ended: &BTreeSet<ProcessId>) {
        self.run.take_if(|(run, _)| ended.contains(run));
        let is_orphan =
            |editor: &&Supervised| editor.owner().is_some_and(|owner| ended.contains(&owner));
        let target =
            |editor: &Supervised| Target { running: editor.id.clone(), ..self.target(editor) };
        let targets: Vec<_> = self.editors.values().filter(is_orphan).map(target).collect();
        if !targets.is_empty() {
            let terms = Terms { unsaved: Unsaved::Discard, ..Terms::default() };
            self.begin(None, Verb::Down, terms, targets, now);
        }
    }

    /// Notes for whom the `targets` that are not running yet will be launched.
    fn set_owner(&mut self, targets: &[Target], owner: Option<ProcessId>) {
        for target in targets {
            let is_idle = !self.stays(&target.running);
            let slot = target.slot.as_ref().and_then(|id| self.editors.get_mut(id)?.slot.as_mut());
            if let Some(slot) = slot.filter(|slot| is_idle && !(slot.armed && target.during_play)) {
                slot.owner = owner;
            }
        }
    }

    /// Whether the editor `id` runs, and nothing is about to stop it.
    fn stays(&self, id: &EditorId) -> bool {
        self.editors.get(id).is_some_and(Supervised::is_alive) && !self.is_told_to_stop(id)
    }

    /// Whether a job has yet to stop the editor `id`. A job that is advancing sees only older ones.
    pub(super) fn is_told_to_stop(&self, id: &EditorId) -> bool {
        self.jobs.iter().any(|job| matches!(job.verb, Verb::Quit | Verb::Down) && job.concerns(id))
    }

    pub(super) fn advance_jobs(&mut self, now: Time, local: &LocalEditors) {
        for mut job in std::mem::take(&mut self.jobs) {
            self.advance(&mut job, now, local);
            let Some(stage) = job.stages.front() else {
                let done = |ticket| Output::Done(ticket, Ok(Outcomes::new(job.outcomes)));
                self.outputs.extend(job.ticket.map(done));
                continue;
            };
            let editors = stage.iter().filter_map(|task| {
                self.editors.get(&task.id)?.waiting(now, &job.outcomes[task.outcome].name)
            });
            let progress = CallProgress { editors: editors.collect() };
            if let Some(ticket) = job.ticket.filter(|_| progress != job.told) {
                self.outputs.push_back(Output::Progress(ticket, progress.clone()));
                job.told = progress;
            }
            self.jobs.push(job);
        }
    }

    fn advance(&mut self, job: &mut Job, now: Time, local: &LocalEditors) {
        while !job.stages.is_empty() {
            self.advance_stage(job, now, local);
            if job.stages.pop_front_if(|stage| stage.is_empty()).is_none() {
                return;
            }
            if job.verb == Verb::Up && job.outcomes.iter().any(|outcome| outcome.error.is_some()) {
                job.cancel_launches(|_| true, "a server is not ready");
            }
        }
        for outcome in job.outcomes.iter_mut().filter(|_| job.verb == Verb::Restart) {
            if outcome.error.is_none() {
                outcome.result = Effect::Restarted;
            }
        }
    }

    fn begin(
        &mut self,
        ticket: Option<Ticket>,
        verb: Verb,
        terms: Terms,
        targets: Vec<Target>,
        now: Time,
    ) {
        let mut stops = BTreeMap::<_, Vec<Task>>::new();
        let mut starts = BTreeMap::<_, Vec<Task>>::new();
        let mut outcomes = Vec::new();
        for (index, target) in targets.into_iter().enumerate() {
            let stays = self.stays(&target.running);
            let Some(editor) = self.editors.get(&target.running) else { continue };
            let mut outcome = outcome(editor, target.name, stays);
            // A forced stop speeds a restart up. Any other stop cancels the restart.
            let is_hurrying = terms.force && editor.stopping().is_some();
            let owner = target.slot.as_ref().unwrap_or(&target.running);
            if let Some(Supervised { slot: Some(slot), .. }) = self.editors.get_mut(owner) {
                slot.armed = match verb {
                    Verb::Up | Verb::Launch | Verb::Restart => slot.needs_arming(),
                    Verb::Quit | Verb::Project => slot.armed,
                    Verb::Down => false,
                };
                if ticket.is_some() && matches!(verb, Verb::Up | Verb::Down) {
                    slot.armed_by = None;
                }
                slot.owner.take_if(|_| verb == Verb::Down);
                if slot.armed && target.during_play && matches!(verb, Verb::Up | Verb::Project) {
                    outcome.result = Effect::Armed;
                    outcome.reason =
                        target.is_late.then(|| "will join a play on `launch`".to_owned());
                }
            }
            let slot = target.slot.unwrap_or(target.running.clone());
            if matches!(verb, Verb::Quit | Verb::Down) && !is_hurrying {
                for job in &mut self.jobs {
                    job.cancel_launches(|task| task.id == slot, "it was told to stop meanwhile");
                }
            }
            if matches!(verb, Verb::Quit | Verb::Down | Verb::Restart) {
                let stop = Task::new(Work::Stop, target.running, index);
                stops.entry(target.rank).or_default().push(stop);
            }
            let is_up_now = verb == Verb::Up && !target.during_play;
            if is_up_now || matches!(verb, Verb::Launch | Verb::Restart) {
                starts.entry(target.rank).or_default().push(Task::new(Work::Start, slot, index));
            }
            outcomes.push(outcome);
        }
        let stages = stops.into_values().rev().chain(starts.into_values()).collect();
        let told = CallProgress::default();
        self.jobs.push(Job { ticket, verb, terms, began: now, stages, outcomes, told });
    }
}

/// The outcome if nothing is done.
fn outcome(editor: &Supervised, name: String, stays: bool) -> EditorResult {
    EditorResult {
        id: editor.id.to_string(),
        name,
        result: if stays { Effect::AlreadyRunning } else { Effect::NotRunning },
        previous_pid: editor.pid(),
        current_pid: editor.pid(),
        ..EditorResult::default()
    }
}

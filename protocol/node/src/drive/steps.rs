//! Runs a play's scenario, one step after another.

use std::time::Duration;

use playsync_protocol::api::{Lead, RpcError};
use playsync_protocol::text::check_name;
use playsync_protocol::{Action, limits};

use super::games::{Reach, Roster};
use super::io::{Errand, Output, Trace};
use super::job::Job;
use super::journal::Line;
use super::scenario::{Deed, Scenario, ScenarioRun, State, Step};
use super::work::{Leading, Next, Work};
use super::{Assignment, Drive, Owner, command, job_for};
use crate::Time;
use crate::requests::Request;
use crate::session::Connection;
use crate::supervisor::api::{Params, Verb};

/// How long games are given to pause, resume or step.
const TO_FOLLOW: Duration = Duration::from_secs(90);

impl Drive {
    /// Takes a `scenario.run` call: `scenario` begins with the next play.
    pub(crate) fn handle_scenario(
        &mut self,
        scenario: Scenario,
        owner: Connection,
    ) -> Result<(), RpcError> {
        if scenario.steps.len() > limits::SCENARIO_LINES {
            return Err(RpcError::invalid(format!(
                "a scenario has at most {} steps",
                limits::SCENARIO_LINES
            )));
        }
        self.next_scenario = Some((scenario, owner));
        Ok(())
    }

    /// Takes the project's `on_play`, or its name and what is wrong with it.
    pub(crate) fn handle_on_play(
        &mut self,
        now: Time,
        read: Result<Scenario, (String, String)>,
        roster: Roster,
    ) {
        let Some(play) = roster.plays.latest(roster.session) else { return };
        let is_led_here = play.led_by == roster.here;
        let takes_part =
            is_led_here || roster.find("all", Reach::Here).is_ok_and(|games| !games.is_empty());
        if !play.is_on() || play.is_fresh || !takes_part || self.scenario.is_some() {
            return;
        }
        // In a play that was led elsewhere, that machine's own `on_play` drives its games.
        let reach = if is_led_here { Reach::Everywhere } else { Reach::Here };
        match read {
            Ok(scenario) => self.begin_scenario(now, ScenarioRun::new(scenario, None, reach)),
            Err((file, mistake)) => {
                self.scenario =
                    Some(ScenarioRun::new(Scenario { file, steps: Vec::new() }, None, reach));
                self.end_scenario(State::Failed(mistake));
            }
        }
    }

    /// Notes a launch, a quit or a restart that a command made, for the journal.
    pub(crate) fn note_process(&mut self, now: Time, verb: Verb, name: &str) {
        if matches!(verb, Verb::Launch | Verb::Quit | Verb::Restart)
            && self.is_playing
            && check_name(name).is_ok()
        {
            self.journal.add(now, now, Line::Other(shell_words::join([verb.into(), name])));
        }
    }

    /// Notes a pause, a resume or a step that a command made, for the journal.
    pub(crate) fn note_lead(&mut self, now: Time, lead: &Lead) {
        let line = match lead.action {
            _ if !self.is_playing || lead.only.is_some() => return,
            Action::Step => format!("step {}", lead.frames.unwrap_or(1)),
            action @ (Action::Pause | Action::Resume) => action.to_string(),
            _ => return,
        };
        self.journal.add(now, now, Line::Other(line));
    }

    pub(super) fn begin_scenario(&mut self, now: Time, run: ScenarioRun) {
        self.scenario = Some(run);
        self.begin_step(now);
    }

    pub(super) fn end_step(&mut self, now: Time, error: Option<String>) {
        self.trace_end_of_step(error.clone());
        match (error, &mut self.scenario) {
            (Some(why), _) => self.end_scenario(State::Failed(why)),
            (None, Some(run)) => {
                run.at += 1;
                self.begin_step(now);
            }
            (None, None) => {}
        }
    }

    pub(super) fn cut_scenario_short(&mut self, now: Time) {
        if self.scenario.as_ref().is_some_and(|run| run.state == State::Running) {
            self.cancel(now, |owner| matches!(owner, Owner::Scenario));
            self.trace_end_of_step(Some("the play ended first".to_owned()));
            self.end_scenario(State::CutShort);
        }
    }

    fn trace_end_of_step(&mut self, error: Option<String>) {
        if let Some(step) = self.scenario.as_ref().and_then(ScenarioRun::step) {
            self.outbox.trace(Trace::StepEnded { text: step.shown(), error });
        }
    }

    fn begin_step(&mut self, now: Time) {
        let Some(run) = &self.scenario else { return };
        let Some(step) = run.step() else { return self.end_scenario(State::Passed) };
        let file = run.scenario.file.clone();
        self.outbox.trace(Trace::StepBegan { file, line: step.line, text: step.announced() });
        self.has_changed = true;
        match assignment_for(now, step, run) {
            Ok(assignment) => self.assignments.push(assignment),
            Err(error) => self.end_step(now, Some(error.message)),
        }
    }

    fn end_scenario(&mut self, state: State) {
        let Some((run, (session, _))) = self.scenario.as_mut().zip(self.play.as_ref()) else {
            return;
        };
        run.state = state;
        self.has_changed = true;
        if let Some(finding) = run.finding() {
            self.outbox.outputs.push_back(Output::Announce(session.clone(), finding.to_string()));
        }
    }
}

fn assignment_for(now: Time, step: &Step, run: &ScenarioRun) -> Result<Assignment, RpcError> {
    let reach = run.reach;
    let request = |name: &String, request| {
        let errand = Errand::Request((Some(name.clone()), request));
        Job::new(now, None, Work::Once(Some(Next::Run(vec![errand]))), Duration::ZERO)
    };
    let mut line = Line::Other(step.text.clone());
    let job = match &step.deed {
        Deed::Drive(command) => {
            line = Line::Drive(command.clone());
            let job = job_for(now, command, reach)?;
            match command.verb {
                command::Verb::Wait { frames: None, .. } => job.after(run.waited_for(), reach),
                _ => job,
            }
        }
        Deed::Lead(lead) => {
            let who = lead.only.clone().unwrap_or_else(|| "all".to_owned());
            Job::new(now, Some((who, reach)), Work::Lead(Leading::ToLead(lead.clone())), TO_FOLLOW)
        }
        Deed::Network(change) => request(&change.name, Request::Network(change.clone())),
        Deed::Process(verb, name, terms) => request(
            name,
            Request::Process(*verb, Box::new(Params { terms: *terms, ..Params::default() })),
        ),
    };
    Ok(Assignment::new(job, Owner::Scenario, Some(line)))
}

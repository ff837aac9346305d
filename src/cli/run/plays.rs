//! The middle of a run: start together, let the editors run, stop, and collect.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use playsync_node::drive::Scenario;
use playsync_node::supervisor::ladder::ATTACH_GRACE;
use playsync_protocol::api::{Lead, Led, Subscribe};
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::{EditorStatus, Outcome, ScenarioStatus, SessionStatus, Status};
use playsync_protocol::{Action, EditorState, SessionState};
use serde::de::IgnoredAny;

use super::cast::Cast;
use super::length::{End, Length, slowest};
use super::report::Reporter;
use super::scenarios::Scenarios;
use super::stopwatch::Stopwatch;
use super::summary::{Play, Summary};
use super::{joined, logs, scenarios};
use crate::cli::feed;
use crate::cli::lead::lead_and_wait;
use crate::cli::processes::Spinner;
use crate::client::{self, Client};

/// A crash first shows as a lost connection. This is how long to wait for the exit status.
const DIAGNOSIS: Duration = Duration::from_secs(3);
/// How long a relay may take to report its count.
const LAST_TRAFFIC: Duration = Duration::from_secs(1);
/// The time between two looks at whether the games run. An answer to a ping changes no status.
const LOOK: Duration = Duration::from_millis(200);

pub(super) struct Plays<'a> {
    pub client: Client,
    pub spinner: &'a mut Spinner,
    pub summary: &'a mut Summary,
    pub reporter: &'a mut Reporter,
    /// The sessions that are in Play at the run's wish.
    pub playing: &'a mut Vec<String>,
    pub cast: Cast,
    pub length: Length,
    pub timeout: Duration,
    /// The node's warnings that have been passed on, such as that of a full disk.
    pub warned: BTreeSet<String>,
}

/// Stops the sessions of a run that was cut short.
pub(super) fn abandon(client: &mut Client, playing: &mut Vec<String>) -> Result<(), client::Error> {
    for session in playing.drain(..) {
        client.call::<Led>("lead", lead(Action::Stop, session))?;
    }
    Ok(())
}

impl Plays<'_> {
    /// Plays `times`, or that often through all the `scenarios`.
    pub(super) fn repeat(&mut self, times: u32, scenarios: &Scenarios) -> Result<()> {
        let times = times.saturating_mul(scenarios.files.len().max(1) as u32);
        let mut files = scenarios.files.iter().cycle();
        for number in 1..=times {
            if self.summary.has(FindingKind::Error) || self.cast.instances.is_empty() {
                break;
            }
            let scenario = files.next();
            let label = scenario.map(|scenario| format!(", {}", scenario.file)).unwrap_or_default();
            if let Some(scenario) = scenario.or(scenarios.on_play.as_ref()) {
                self.client.call::<IgnoredAny>("scenario.run", scenario)?;
            }
            let played = self.play(number, scenario, &format!("play {number} of {times}{label}"));
            self.reporter.take_play(number, &self.cast.sessions, self.summary);
            played?;
            let warnings = feed::current(&mut self.client)?.warnings;
            for warning in warnings.into_iter().chain(self.reporter.warning()) {
                if self.warned.insert(warning.clone()) {
                    self.spinner.announce(&warning);
                }
            }
            logs::quote(&mut self.client, self.summary)?;
        }
        Ok(())
    }

    /// Finds the sessions to lead, stops those that are in Play, and waits for joined machines.
    pub(super) fn prepare(&mut self, project: &Path) -> Result<()> {
        let mut subscribe = Subscribe::default();
        subscribe.status = true;
        self.client.call::<Status>("subscribe", subscribe)?;
        // An editor from before this node may still be looking for it.
        let status = self.wait_for_the_unreachable(ATTACH_GRACE)?;
        for row in self.cast.rows(&status).filter(|row| row.state == EditorState::Unreachable) {
            let message = format!("cannot play: {}", row.reason.as_deref().unwrap_or_default());
            self.summary.add(error(row, message), None);
        }
        let rows = self.cast.rows(&status);
        let rows = rows.filter(|row| row.state.is_reported() || self.cast.during_play(&row.id));
        self.cast.sessions = rows.map(|row| row.session.clone()).collect();
        ensure!(
            !self.cast.sessions.is_empty(),
            "no editor attached; add the bridge with `playsync install`, \
             or give a slow one ready = {{ bridge = true }}"
        );
        for session in self.cast.sessions(&status) {
            if session.state != SessionState::Editing {
                let stop = lead(Action::Stop, session.name.clone());
                lead_and_wait(&mut self.client, &stop, self.timeout, |_| false)?;
            }
        }
        let Self { client, spinner, cast, timeout, .. } = self;
        for finding in joined::gather(client, spinner, project, cast, *timeout)? {
            self.summary.add(finding, None);
        }
        Ok(())
    }

    fn play(&mut self, number: u32, scenario: Option<&Scenario>, label: &str) -> Result<()> {
        let began = Instant::now();
        self.spinner.say(label, "starting");
        let mut owed = self.start(scenario.is_some())?;
        let (end, at_end) = match owed.is_empty() {
            true => self.let_run(number, label)?,
            false => (End::Failure, feed::current(&mut self.client)?),
        };
        owed.extend(self.length.shortfalls(end, self.timeout, &self.cast, &at_end));
        if end != End::Failure {
            owed.extend(scenarios::shortfall(scenario, &self.cast, &at_end));
        }
        if end == End::CutShort && self.cast.quitters(&at_end).next().is_none() {
            owed.push(Finding::new(
                FindingKind::Quit,
                "the session was stopped, which ended the play",
            ));
        }
        if end != End::Failure && self.summary.fail_on.names(FindingKind::Differs) {
            self.spinner.say(label, "comparing files");
            owed.extend(self.finish_comparing()?);
        }
        let spreads = self.cast.sessions(&at_end).filter_map(|session| session.start_spread_ms);
        let start_spread_ms = spreads.reduce(f64::max);

        self.spinner.say(label, "stopping");
        for session in std::mem::take(self.playing) {
            owed.extend(self.command(lead(Action::Stop, session))?);
        }
        let status = self.wait_for_the_unreachable(DIAGNOSIS)?;
        // A failure that has since been withdrawn has still ended the play.
        let witness =
            if end == End::Failure && !self.has_failed(&status) { &at_end } else { &status };
        owed.extend(self.cast.never_launched(&status));
        if end != End::Failure {
            owed.extend(self.unused_networks(&at_end)?);
        }
        self.collect(witness, owed, number);
        for row in self.cast.rows(&status) {
            // An editor reports its frame only now and then, and once more as it stops.
            let frames = row.frame.max(at_end.editor(&row.id).and_then(|row| row.frame));
            // The stop has ended any cut.
            let mut network = row.network;
            if let Some((network, played)) =
                network.as_mut().zip(at_end.editor(&row.id).and_then(|row| row.network))
            {
                network.conditions = played.conditions;
            }
            self.summary.collect_row(row, frames, network);
        }
        self.drop_the_ended(&status, number);
        self.summary.plays.push(Play {
            scenario: scenario.map(|scenario| scenario.file.clone()),
            elapsed_ms: began.elapsed().as_millis() as u64,
            start_spread_ms,
            checks: self.cast.sessions(&status).find_map(|session| session.checks),
            desync: self.cast.sessions(&status).find_map(|session| session.desync.clone()),
        });
        Ok(())
    }

    /// Starts the sessions, and returns what is wrong with those that have not got going.
    fn start(&mut self, is_fresh: bool) -> Result<Vec<Finding>> {
        let mut laggards = Vec::new();
        for session in std::mem::take(&mut self.cast.sessions) {
            self.playing.push(session.clone());
            self.cast.sessions.insert(session.clone());
            let mut play = lead(Action::Play, session);
            play.fresh = is_fresh;
            laggards.extend(self.command(play)?);
        }
        let Self { client, cast, summary, length, .. } = self;
        let is_on = |status: &Status| {
            let is_halted = cast.sessions(status).any(|session| session.paused_by.is_some());
            !is_halted && end(cast, summary, *length, status).is_none_or(|end| end == End::Done)
        };
        let awaited = |status: &Status| {
            cast.sessions(status).flat_map(|session| session.waiting_for.clone()).next()
        };
        let patience = if laggards.is_empty() { self.timeout } else { Duration::ZERO };
        let status = feed::wait_while(client, patience, |status| {
            is_on(status) && awaited(status).is_some()
        })?;
        if let Some(row) = awaited(&status).and_then(|id| status.editor(&id)) {
            laggards.insert(0, error(row, "was not ready in time, and the others waited for it"));
        }
        // Editors that another's error or exit kept from starting are not at fault.
        Ok(if is_on(&status) { laggards } else { Vec::new() })
    }

    /// Leads, and returns what is wrong with the project's editors that do not follow.
    fn command(&mut self, lead: Lead) -> Result<Vec<Finding>> {
        let action = lead.action;
        let Self { client, cast, summary, length, .. } = self;
        let is_over = |status: &Status| {
            action == Action::Play
                && end(cast, summary, *length, status).is_some_and(|end| end != End::Done)
        };
        let standings = lead_and_wait(client, &lead, self.timeout, is_over)?;
        // A scenario pauses only once all its games play.
        if standings.is_superseded
            && action == Action::Play
            && scenarios::latest(cast, &feed::current(client)?).is_some()
        {
            return Ok(Vec::new());
        }
        let laggards = standings.editors.into_iter().filter(|editor| match editor.outcome {
            _ if cast.instances.iter().all(|instance| instance.id != editor.id) => false,
            // A solo editor that sits the play out has not been checked.
            Outcome::Exempt => action == Action::Play && editor.state == EditorState::Editing,
            outcome => outcome == Outcome::Failed,
        });
        let describe = laggards.map(|editor| {
            let why = editor.reason.as_deref().unwrap_or("it does not follow the session");
            let message = format!("did not {action}, and is {}: {why}", editor.state);
            Finding::new(FindingKind::Error, message).about(&editor.id, &editor.name)
        });
        Ok(describe.collect())
    }

    /// Waits for the play to end, and returns why it has, with the status that shows it.
    fn let_run(&mut self, number: u32, label: &str) -> Result<(End, Status)> {
        let mut since = Instant::now();
        let mut last_frame = None;
        let mut paused_since = None;
        let mut stopwatch = Stopwatch::default();
        let mut status = feed::current(&mut self.client)?;
        loop {
            if self.has_failed(&status) {
                status = self.wait_for_the_unreachable(DIAGNOSIS)?;
            }
            if let Some(end) = end(&self.cast, self.summary, self.length, &status) {
                return Ok((end, status));
            }
            if self.resume_halts(&status, number)? {
                status = feed::current(&mut self.client)?;
                continue;
            }
            // Each of its lines has a time limit of its own, and it may pause the games.
            if let Some(ScenarioStatus { running: true, line, .. }) =
                scenarios::latest(&self.cast, &status)
            {
                self.spinner.say(label, &format!("line {}", line.unwrap_or(1)));
                status =
                    feed::next(&mut self.client, Instant::now() + self.timeout)?.unwrap_or(status);
                since = Instant::now();
                continue;
            }
            let is_paused = |session: &SessionStatus| session.state == SessionState::Paused;
            if self.cast.sessions(&status).any(is_paused) {
                paused_since.get_or_insert_with(Instant::now);
                stopwatch = Stopwatch::default();
            } else if let Some(paused) = paused_since.take() {
                // Time in a pause is not played.
                since += paused.elapsed();
            }
            let frame = slowest(&self.cast, &status).map(|(frame, _)| frame);
            let (patience, end, detail) = match (self.length, frame) {
                (Length::Time(_) | Length::Glance(_), _) if let Some(paused) = paused_since => {
                    (paused - since + self.timeout, End::TimedOut, "paused".to_owned())
                }
                (Length::Time(time) | Length::Glance(time), _) => {
                    let now = Instant::now();
                    stopwatch.observe(now, now - since, &self.cast, &status);
                    if now - since >= time && stopwatch.have_all_run(time) {
                        return Ok((End::Done, status));
                    }
                    if let Some(index) = stopwatch.stalled(now, self.timeout) {
                        return Ok((End::Stalled(index), status));
                    }
                    self.spinner.say(label, "playing");
                    feed::next(&mut self.client, now + LOOK)?;
                    status = feed::current(&mut self.client)?;
                    continue;
                }
                (Length::UntilVerdict | Length::Scenario, _) => {
                    (self.timeout, End::TimedOut, "waiting for the verdict".to_owned())
                }
                (Length::Frames(goal), Some(frame)) => {
                    if last_frame.replace(frame) != Some(frame) {
                        since = Instant::now();
                    }
                    (self.timeout, End::TimedOut, format!("frame {frame} of {goal}"))
                }
                (Length::Frames(_), None) => (DIAGNOSIS, End::TimedOut, String::new()),
            };
            if since.elapsed() >= patience {
                return Ok((end, status));
            }
            self.spinner.say(label, &detail);
            status = feed::next(&mut self.client, since + patience)?.unwrap_or(status);
        }
    }

    /// Waits for the comparison of files, and returns why it has not been made, if it has not.
    fn finish_comparing(&mut self) -> Result<Option<Finding>> {
        let cast = &self.cast;
        let is_comparing = |status: &Status| cast.sessions(status).any(|session| session.comparing);
        let status = feed::wait_while(&mut self.client, self.timeout, is_comparing)?;
        let timeout = humantime::format_duration(self.timeout);
        let late = is_comparing(&status)
            .then(|| format!("the files were not compared within {timeout}; raise --timeout"));
        let why =
            late.or_else(|| cast.sessions(&status).find_map(|session| session.uncompared.clone()));
        Ok(why.map(|why| Finding::new(FindingKind::Error, why)))
    }

    /// A finding for each player that had a bad network `at_end`, and sent nothing through it.
    fn unused_networks(&mut self, at_end: &Status) -> Result<Vec<Finding>> {
        let cast = &self.cast;
        let is_any = |status: &Status| !cast.unused_networks(at_end, status).is_empty();
        let status = feed::wait_while(&mut self.client, LAST_TRAFFIC, is_any)?;
        let unused = cast.unused_networks(at_end, &status).into_iter();
        // A run that was given no length only looks whether the games start.
        let is_glance = matches!(self.length, Length::Glance(_));
        Ok(unused.map(|finding| if is_glance { finding.into_note() } else { finding }).collect())
    }

    /// Takes in the node's findings, and then what the run was `owed`, unless a finding explains that.
    fn collect(&mut self, status: &Status, owed: Vec<Finding>, number: u32) {
        let findings: Vec<_> = self.cast.findings(status).collect();
        for finding in &findings {
            let mut finding = (*finding).clone();
            let is_program = finding.editor.as_ref().is_some_and(|id| self.cast.during_play(id));
            if finding.kind == FindingKind::ForceKill && is_program {
                finding.message += "; if it needs longer, raise --answer-timeout or --exit-timeout";
            }
            self.summary.add(finding, Some(number));
        }
        for debt in owed {
            let explains =
                |found: &&Finding| found.editor == debt.editor && self.summary.fail_on.fails(found);
            if debt.editor.is_none() || !findings.iter().any(explains) {
                self.summary.add(debt, Some(number));
            }
        }
    }

    /// Carries on without the editors that have crashed or were closed.
    fn drop_the_ended(&mut self, status: &Status, number: u32) {
        self.cast.instances.retain(|instance| {
            let row = status.editor(&instance.id);
            let state = row.map_or(EditorState::Stopped, |row| row.state);
            if row.is_none() && instance.during_play {
                let text = format!("a player of {} has left the run", instance.entry);
                self.summary.note(FindingKind::Error, None, Some(number), text);
            } else if state == EditorState::Stopped && !instance.during_play {
                self.summary.note(
                    FindingKind::Error,
                    Some(&instance.id),
                    Some(number),
                    "was closed during the run",
                );
            }
            instance.during_play || !matches!(state, EditorState::Stopped | EditorState::Crashed)
        });
    }

    /// Resumes the sessions that wait at a breakpoint, or at an error or a desync that does not fail
    /// the run, since nobody else will. Returns whether there were any.
    fn resume_halts(&mut self, status: &Status, number: u32) -> Result<bool> {
        let is_halted = |session: &&SessionStatus| {
            session.paused_by.is_some()
                || session.desync.is_some() && session.state == SessionState::Paused
        };
        let halted: Vec<_> = self.cast.sessions(status).filter(is_halted).collect();
        for halt in halted.iter().filter_map(|session| session.paused_by.as_ref()) {
            let has_error = status.editor(&halt.editor).is_some_and(|row| !row.errors.is_empty());
            if !has_error {
                let pause = Finding::new(FindingKind::Pause, format!("{halt}; resumed"));
                self.summary.add(pause.about(&halt.editor, &halt.name), Some(number));
            }
        }
        for session in &halted {
            self.client.call::<Led>("lead", lead(Action::Resume, session.name.clone()))?;
        }
        Ok(!halted.is_empty())
    }

    fn has_failed(&self, status: &Status) -> bool {
        end(&self.cast, self.summary, self.length, status) == Some(End::Failure)
    }

    /// The status once all of the project's editors can be reached or are known to have ended.
    fn wait_for_the_unreachable(&mut self, patience: Duration) -> Result<Status> {
        let is_any = |status: &Status| {
            self.cast.rows(status).any(|row| row.state == EditorState::Unreachable)
        };
        feed::wait_while(&mut self.client, patience, is_any)
    }
}

/// Why the play that `status` shows is over, the clock aside.
fn end(cast: &Cast, summary: &Summary, length: Length, status: &Status) -> Option<End> {
    let was_closed =
        |row: &EditorStatus| row.state == EditorState::Stopped && !cast.during_play(&row.id);
    let has_failed = cast.findings(status).any(|finding| summary.fail_on.fails(finding));
    let has_left = cast.rows(status).count() < cast.instances.len();
    if has_failed || has_left || cast.rows(status).any(was_closed) {
        Some(End::Failure)
    } else {
        length.end(cast, status)
    }
}

fn error(row: &EditorStatus, message: impl Into<String>) -> Finding {
    Finding::new(FindingKind::Error, message).about(&row.id, &row.name)
}

fn lead(action: Action, session: String) -> Lead {
    let mut lead = Lead::new(action);
    lead.session = Some(session);
    lead.together = (action == Action::Play).then_some(true);
    lead
}

//! The middle of a run: start together, let the editors run, stop, and collect.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use playsync_protocol::api::{Lead, Led};
use playsync_protocol::status::{self, EditorStatus, Status, StopMethod};
use playsync_protocol::{Action, EditorState, SessionState};

use super::summary::{Kind, Play, Summary};
use crate::cli::lead::lead_and_wait;
use crate::cli::processes::Spinner;
use crate::client::{self, Client};
use crate::node::supervisor::api::{Effect, Outcome};

/// A crash is first a lost connection. This is the wait to learn which it was.
const DIAGNOSIS: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub(super) enum Length {
    Frames(u64),
    Time(Duration),
}

pub(super) struct Plays<'a> {
    pub client: Client,
    pub spinner: &'a mut Spinner,
    pub summary: &'a mut Summary,
    /// The sessions that are in Play at the run's wish.
    pub playing: &'a mut Vec<String>,
    /// What `up` made of the project's editors, less those that have ended since.
    pub editors: Vec<Outcome>,
    pub length: Length,
    pub timeout: Duration,
}

/// Stops the sessions of a run that was cut short.
pub(super) fn abandon(client: &mut Client, playing: &mut Vec<String>) -> Result<(), client::Error> {
    playing
        .drain(..)
        .try_for_each(|session| client.call::<Led>("lead", lead(Action::Stop, session)).map(drop))
}

impl Plays<'_> {
    pub(super) fn repeat(&mut self, times: u32) -> Result<()> {
        let status = self.client.status()?;
        let mute = self.rows(&status).filter(|row| row.state == EditorState::Unreachable);
        for row in mute.collect::<Vec<_>>() {
            let message = format!("cannot play: {}", row.reason.as_deref().unwrap_or_default());
            self.summary.note(Kind::Error, Some((&row.id, &row.name)), None, message);
        }
        let can_play = |row: &&EditorStatus| row.state.is_reported() || self.during_play(&row.id);
        let sessions = self.rows(&status).filter(can_play).map(|row| row.session.clone());
        let sessions: BTreeSet<_> = sessions.collect();
        ensure!(
            !sessions.is_empty(),
            "no editor attached; add the bridge with `playsync install`, \
             or give a slow one ready = {{ bridge = true }}"
        );
        for session in status.sessions.iter().filter(|session| sessions.contains(&session.name)) {
            if session.state != SessionState::Editing {
                let stop = lead(Action::Stop, session.name.clone());
                lead_and_wait(&mut self.client, &stop, self.timeout)?;
            }
        }
        for number in 1..=times {
            if self.summary.has(Kind::Error) || self.editors.is_empty() {
                break;
            }
            self.play(&sessions, number, &format!("play {number} of {times}"))?;
        }
        Ok(())
    }

    fn play(&mut self, sessions: &BTreeSet<String>, number: u32, label: &str) -> Result<()> {
        let began = Instant::now();
        self.spinner.say(label, "starting");
        self.playing.extend(sessions.iter().cloned());
        self.command(Action::Play, number)?;
        if !self.summary.has(Kind::Error) {
            self.let_run(number, label)?;
        }
        let status = self.look_for_ends(number)?;
        for row in self.rows(&status).cloned().collect::<Vec<_>>() {
            self.summary.editor(&row.id, &row.name).frames = row.frame;
        }
        let ours = status.sessions.iter().filter(|session| sessions.contains(&session.name));
        let start_spread_ms = ours.filter_map(|session| session.start_spread_ms).reduce(f64::max);

        self.spinner.say(label, "stopping");
        self.command(Action::Stop, number)?;
        self.playing.clear();
        self.collect(number)?;
        let elapsed_ms = began.elapsed().as_millis() as u64;
        self.summary.plays.push(Play { elapsed_ms, start_spread_ms });
        Ok(())
    }

    /// Leads the sessions, and notes the project's editors that do not follow.
    fn command(&mut self, action: Action, number: u32) -> Result<()> {
        let mut failed = Vec::new();
        for session in self.playing.iter() {
            let lead = lead(action, session.clone());
            let standings = lead_and_wait(&mut self.client, &lead, self.timeout)?.editors;
            failed.extend(standings.into_iter().filter(|standing| match standing.outcome {
                // A solo editor that sits the play out has not been checked.
                status::Outcome::Exempt => {
                    action == Action::Play && standing.state == EditorState::Editing
                }
                outcome => outcome == status::Outcome::Failed,
            }));
        }
        self.look_for_ends(number)?;
        for standing in failed.iter().filter(|s| self.editors.iter().any(|e| e.id == s.id)) {
            let why = standing.reason.as_deref().unwrap_or("it does not follow the session");
            let message = format!("did not {action}, and is {}: {why}", standing.state);
            self.summary.note(
                Kind::Error,
                Some((&standing.id, &standing.name)),
                Some(number),
                message,
            );
        }
        Ok(())
    }

    fn let_run(&mut self, number: u32, label: &str) -> Result<()> {
        let (mut since, mut slowest) = (Instant::now(), None);
        let mut status = self.client.status()?;
        loop {
            // A bridge that counts no frames must not hold up those that do.
            let playing = || self.rows(&status).filter(|row| row.state.is_in_play());
            let last = playing().filter_map(|row| Some((row.frame?, row))).min_by_key(|(n, _)| *n);
            let (patience, detail) = match (self.length, last) {
                (Length::Time(time), _) => (time, "playing".to_owned()),
                (Length::Frames(goal), Some((frame, _))) if frame >= goal => return Ok(()),
                (Length::Frames(goal), Some((frame, _))) => {
                    if slowest.replace(frame) != Some(frame) {
                        since = Instant::now();
                    }
                    (self.timeout, format!("frame {frame} of {goal}"))
                }
                (Length::Frames(_), None) => (DIAGNOSIS, String::new()),
            };
            if since.elapsed() >= patience {
                let Length::Frames(_) = self.length else { return Ok(()) };
                let stuck = last.map(|(frame, row)| (row.id.clone(), row.name.clone(), frame));
                return self.note_stall(stuck, number);
            }
            self.spinner.say(label, &detail);
            status = self.next_status(since + patience)?.unwrap_or(status);
        }
    }

    fn note_stall(&mut self, stuck: Option<(String, String, u64)>, number: u32) -> Result<()> {
        let before = self.editors.len();
        self.look_for_ends(number)?;
        match stuck {
            Some((id, name, frame)) => {
                let message = format!("stopped advancing at frame {frame}");
                self.summary.note(Kind::Error, Some((&id, &name)), Some(number), message);
            }
            None if self.editors.len() < before => {}
            None => {
                let message = "no editor in Play reports frames; use --seconds".to_owned();
                self.summary.note(Kind::Error, None, Some(number), message);
            }
        }
        Ok(())
    }

    /// Takes in the reports, and how each `during_play` program was stopped.
    fn collect(&mut self, number: u32) -> Result<()> {
        let is_stopping = |plays: &Self, row: &EditorStatus| {
            plays.during_play(&row.id) && row.pid.is_some() && !row.state.is_absent()
        };
        let status = self.wait_while(self.timeout, is_stopping)?;
        for row in self.rows(&status).cloned().collect::<Vec<_>>() {
            self.summary.collect(&row, number);
            if self.during_play(&row.id) {
                self.summary.editor(&row.id, &row.name).stop_method = row.stop_method;
                if row.stop_method == Some(StopMethod::ForceKill) {
                    let reason = row.stop_reason.as_deref();
                    self.summary.note_kill(Some((&row.id, &row.name)), Some(number), reason);
                }
            }
        }
        Ok(())
    }

    /// Notes the editors that have ended unasked, and carries on without them.
    fn look_for_ends(&mut self, number: u32) -> Result<Status> {
        let status = self.wait_while(DIAGNOSIS, |_, row| row.state == EditorState::Unreachable)?;
        self.editors.retain(|editor| {
            let row = status.editor(&editor.id);
            let reason = row.and_then(|row| row.reason.clone());
            let (kind, message) = match row.map_or(EditorState::Stopped, |row| row.state) {
                EditorState::Crashed => (Kind::Crash, reason.unwrap_or_default()),
                EditorState::Stopped if editor.result != Effect::Armed => {
                    (Kind::Error, "was closed during the run".to_owned())
                }
                _ => return true,
            };
            self.summary.note(kind, Some((&editor.id, &editor.name)), Some(number), message);
            false
        });
        Ok(status)
    }

    /// The status once `holds` for none of the project's editors, or after `patience`.
    fn wait_while(
        &mut self,
        patience: Duration,
        holds: impl Fn(&Self, &EditorStatus) -> bool,
    ) -> Result<Status> {
        let deadline = Instant::now() + patience;
        let mut status = self.client.status()?;
        self.client.discard_backlog();
        while self.rows(&status).any(|row| holds(self, row))
            && let Some(newer) = self.next_status(deadline)?
        {
            status = newer;
        }
        Ok(status)
    }

    /// The next document of the subscription that leading began.
    fn next_status(&mut self, deadline: Instant) -> Result<Option<Status>> {
        while let Some(notification) = self.client.next(Some(deadline))? {
            if notification.method == "status" {
                return Ok(Some(notification.read()?));
            }
        }
        Ok(None)
    }

    fn rows<'s>(&self, status: &'s Status) -> impl Iterator<Item = &'s EditorStatus> {
        self.editors.iter().filter_map(|editor| status.editor(&editor.id))
    }

    fn during_play(&self, id: &str) -> bool {
        self.editors.iter().any(|editor| editor.id == id && editor.result == Effect::Armed)
    }
}

fn lead(action: Action, session: String) -> Lead {
    let mut lead = Lead::new(action);
    (lead.session, lead.together) = (Some(session), (action == Action::Play).then_some(true));
    lead
}

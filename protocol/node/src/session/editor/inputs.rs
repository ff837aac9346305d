//! What an editor's bridge and its supervisor say about it.

use playsync_protocol::api::StateReport;
use playsync_protocol::api::{Answer, By, EditorProfile, Ended, Request, RpcError};
use playsync_protocol::status::Outcome;
use playsync_protocol::{Action, EditorState, limits, text};

use super::Editor;
use super::attachment::AttachedBridge;
use super::following::ReadyCheck;
use super::pending::{Position, leads_to};
use crate::Time;
use crate::build::build;
use crate::model::{Ignores, Ledger};
use crate::session::io::Connection;
use crate::session::process::{Lifecycle, Process, Schedule, SupervisorCommand};

/// An editor that reloads whenever it is asked to play is not asked for ever.
const RETRIES: u8 = 3;

impl Editor {
    /// Takes a `hello`, and returns the connection that this one replaces.
    pub(crate) fn attach(
        &mut self,
        now: Time,
        connection: Connection,
        session: String,
        (profile, state): (EditorProfile, StateReport),
        ignores: &Ignores,
    ) -> Option<Connection> {
        let replaced = self.connection();
        let old = self.bridge.take().filter(|old| old.profile.instance == profile.instance);
        let is_new = old.is_none();
        let mut bridge = AttachedBridge::new(now, connection, profile);
        bridge.reported = old.map(|old| old.reported).unwrap_or_default();
        self.bridge = Some(bridge);
        if is_new {
            self.reports.clear();
            self.games.forget_bridge();
        }
        if self.program().is_some() {
            // A player follows by being started and stopped, whatever its bridge does.
        } else if is_new || session != self.session {
            self.join(now, session);
        } else if replaced != Some(connection) {
            // The editor's state shows whether a `play` arrived. Any other request may still be
            // under way.
            let request = self.following.pending.take().map(|pending| pending.request);
            let request = request.filter(|request| !matches!(request, Request::Play { .. }));
            self.following.abandoned = request.or(self.following.abandoned);
            if state.reason.is_none() && self.following.retries < RETRIES {
                self.following.retries += 1;
                self.following.reconciler.retry();
                if let Some(alone) = &mut self.following.alone {
                    alone.reconciler.retry();
                }
            }
        }
        self.handle_state(now, build!(StateReport { by: None, ..state }), ignores);
        replaced.filter(|&replaced| replaced != connection)
    }

    /// Takes a `state`, and returns the commands that its user gave by it.
    pub(crate) fn handle_state(
        &mut self,
        now: Time,
        report: StateReport,
        ignores: &Ignores,
    ) -> &'static [Action] {
        let is_by_user = report.by == Some(By::User);
        let old = self.position();
        let Some(bridge) = &mut self.bridge else { return &[] };
        bridge.hear(now);
        self.games.hear_of(report.play);
        let ended = report.ended;
        bridge.merge(report);
        let reason = bridge.reported.reason.clone();
        self.watch_for_game();
        if self.program().is_some() && !self.is_player() {
            return &[];
        }
        let new = self.position();
        let has_left = new.0 == EditorState::Editing && old.0.is_in_play();
        let is_unexplained = has_left && !is_by_user && self.is_meant_to_play();
        // A bridge may repeat `ended`. Ignore that once the editor is editing, since a later play
        // may have cleared the game.
        let ended = ended.filter(|_| old.0 != EditorState::Editing || self.games.play.is_none());
        if let Some(ended) = ended.or(is_unexplained.then_some(Ended::Quit)) {
            self.note_end(ended, reason.as_deref(), ignores);
        }
        // Closing one player's window must not stop the session: developers do it to test a lost
        // connection.
        let is_by_user = is_by_user && (!self.is_player() || new.0.is_in_play());
        let is_asked =
            self.following.pending.as_ref().is_some_and(|pending| pending.explains(new.0));
        let pressed = if is_by_user && !is_asked { pressed(old.0, new.0) } else { &[] };
        if !pressed.is_empty() {
            self.note_press();
            self.following.enters_unasked = new.0 == EditorState::Entering;
            self.following.told_to_hold = None;
        }
        self.observe(now, new, old);
        pressed
    }

    /// Whether `report` only says that a game which has been asked nothing runs on.
    pub(crate) fn only_counts(&self, report: &StateReport) -> bool {
        self.following.pending.is_none()
            && self.games.is_latest(report.play)
            && self.bridge.as_ref().is_some_and(|bridge| bridge.only_counts(report))
    }

    /// Whether nobody has asked its game to end, and no error has ended it.
    fn is_meant_to_play(&self) -> bool {
        self.seen.is_session_playing
            && self.following.alone.is_none()
            && self.following.pending.is_none()
            && !self.is_quitting()
            && !self.games.latest.is_broken()
    }

    /// Notes that its user has acted, which overtakes whatever it was asked.
    pub(super) fn note_press(&mut self) {
        let following = &mut self.following;
        if let Some(pending) = &mut following.pending {
            pending.is_overtaken = true;
        }
        following.abandoned = None;
        following.retries = 0;
    }

    /// Takes the answer to the request `id`. That to `quit` is the supervisor's.
    pub(crate) fn handle_answer(&mut self, now: Time, id: &str, answer: Answer) {
        let Some(bridge) = &mut self.bridge else { return };
        bridge.hear(now);
        if let Some(marker) = &mut bridge.marker {
            marker.unanswered.take_if(|ping| ping == id);
        }
        if bridge.quit_id.as_deref() == Some(id) {
            bridge.quit_id.take_if(|_| !matches!(answer, Answer::Result(_)));
            let answered = SupervisorCommand::QuitAnswered(self.id.clone(), answer);
            return self.outputs.push(answered.into());
        }
        let pending = self.following.pending.as_mut().filter(|pending| pending.id == id);
        let Some(pending) = pending else { return };
        match answer {
            Answer::Error(_) if pending.is_overtaken => self.following.pending = None,
            Answer::Error(error) if error.code == RpcError::NO_METHOD => {
                self.give_up(Outcome::Exempt, None);
            }
            Answer::Error(RpcError { mut message, .. }) => {
                text::shorten(&mut message, limits::TEXT_BYTES);
                let reason = if message.is_empty() { "it refused".to_owned() } else { message };
                self.give_up(Outcome::Failed, Some(reason));
            }
            Answer::Result(_) | Answer::Empty => pending.answer(now),
        }
    }

    pub(crate) fn handle_process(&mut self, now: Time, process: Process) {
        let old = self.process.take().unwrap_or_default();
        let is_program = process.schedule == Schedule::DuringPlay;
        if is_program && old.schedule != Schedule::DuringPlay {
            self.join(now, self.session.clone());
            self.following.is_member =
                old.schedule == Schedule::Late && self.seen.is_session_playing;
        }
        if process.lifecycle == Lifecycle::Starting && old.lifecycle != Lifecycle::Starting {
            self.bridge.take_if(|bridge| bridge.connection.is_none());
            let is_between_plays = !is_program && !self.seen.is_session_playing;
            self.games.at_start = is_between_plays.then(Ledger::default);
        }
        self.process = Some(Process { lifecycle: old.lifecycle, ..process.clone() });
        let was = self.play_state();
        self.process = Some(process);
        self.watch_for_game();
        if let (true, Some(was), Some(is)) = (is_program, was, self.play_state()) {
            self.observe(now, (is, None), (was, None));
            if self.lifecycle() == Some(Lifecycle::Crashed) {
                self.give_up(Outcome::Failed, None);
            }
        }
    }

    fn observe(&mut self, now: Time, new: Position, old: Position) {
        let following = &mut self.following;
        if let Some(pending) = &mut following.pending {
            pending.observe(now, new, old);
        }
        let (state, _) = new;
        let (was, _) = old;
        if state == was {
            return;
        }
        if following.abandoned.take_if(|request| leads_to(*request, state)).is_some() {
            self.reconciler().reopen();
        }
        let following = &mut self.following;
        following.enters_unasked &= state == EditorState::Entering;
        match state {
            EditorState::Entering => _ = following.began_entering.get_or_insert(now),
            EditorState::Editing | EditorState::Exiting => {
                following.began_entering = None;
                following.resumed = None;
                following.readiness = ReadyCheck::Unchecked;
            }
            EditorState::Playing if was.is_in_play() => following.resumed = Some(now),
            _ => {
                let took = following.began_entering.take().map(|began| now.millis_since(began));
                following.enter_ms = took.or(following.enter_ms);
            }
        }
    }
}

/// What a user must have pressed to take an editor from one state to the other.
fn pressed(from: EditorState, to: EditorState) -> &'static [Action] {
    use EditorState::{Editing, Entering, Exiting, Held, Paused, Playing};
    match (from, to) {
        (Editing | Exiting, Entering | Held | Playing) => &[Action::Play],
        (Editing | Exiting, Paused) => &[Action::Play, Action::Pause],
        (Entering | Held | Playing, Paused) => &[Action::Pause],
        (Held | Paused, Playing) => &[Action::Resume],
        (Entering | Held | Playing | Paused, Exiting | Editing) => &[Action::Stop],
        // No change, or the end of a transition whose beginning already gave the command.
        _ => &[],
    }
}

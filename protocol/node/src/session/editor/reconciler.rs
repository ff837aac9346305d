//! How one editor gets from where it is to where an intent wants it.
//!
//! There are three phases: into or out of Play, to the right pace, and through the
//! steps. Each is done once for the command that calls for it, so an editor that
//! refuses, or later leaves by itself, is not fought.

use playsync_protocol::api::{Capability, Request};
use playsync_protocol::status::Outcome;
use playsync_protocol::{EditorState, SessionState};

use super::goal::{Goal, Steered};
use super::pending::Position;
use super::steps::Steps;
use crate::model::{CommandId, Intent, Stage};
use crate::session::persisted::Checkpoint;

#[derive(Debug, Default)]
pub(crate) struct Reconciler {
    round: CommandId,
    preparation: Preparation,
    entry: Phase,
    command: CommandId,
    pace: Phase,
    pub(super) steps: Steps,
    /// Why a phase failed.
    pub(super) refusal: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Due,
    Underway,
    Done(Outcome),
}

/// Where the entry's `prepare` stands in this round.
#[derive(Debug, Clone, Default, PartialEq)]
enum Preparation {
    #[default]
    Unasked,
    Wanted,
    Running,
    Done(Result<(), String>),
}

impl Reconciler {
    /// The request that the editor needs next, if any.
    pub(crate) fn reconcile(&mut self, editor: Steered<'_>, goal: Goal<'_>) -> Option<Request> {
        self.set_target(goal.intent);
        if !goal.applies {
            self.steps.skip(goal.intent);
            self.abandon();
            return None;
        }
        self.enter_or_exit(editor, goal)
            .or_else(|| self.set_pace(editor, goal))
            .or_else(|| self.step(editor, goal))
    }

    /// Notes that the editor's user gave this command, and the editor is carrying it out.
    pub(crate) fn lead(&mut self, intent: &Intent) {
        self.set_target(intent);
        if intent.round.id == intent.command.id && intent.round.binding {
            self.entry = Phase::Underway;
        }
    }

    /// The play for which the editor's `prepare` should now be run.
    pub(crate) fn poll_prepare(&mut self) -> Option<CommandId> {
        (self.preparation == Preparation::Wanted).then(|| {
            self.preparation = Preparation::Running;
            self.round
        })
    }

    pub(crate) fn set_prepared(&mut self, play: CommandId, result: Result<(), String>) {
        if self.round == play && self.entry == Phase::Due {
            if result.is_err() {
                self.entry = Phase::Done(Outcome::Failed);
                self.pace = Phase::Done(Outcome::Failed);
            }
            self.preparation = Preparation::Done(result);
        } else if self.round == play {
            self.preparation = Preparation::Done(Ok(()));
        }
    }

    pub(crate) fn is_preparing(&self) -> bool {
        self.preparation == Preparation::Running
    }

    /// Why `prepare` keeps the editor out of this play, for good, or else with this `wait`.
    pub(crate) fn unprepared(&self, wait: &'static str) -> Option<&str> {
        match &self.preparation {
            Preparation::Running if self.entry == Phase::Due => Some(wait),
            Preparation::Done(Err(refusal)) => Some(refusal),
            _ => None,
        }
    }

    /// Ends the phase whose request the editor turned down, or never acted on.
    pub(crate) fn give_up(&mut self, outcome: Outcome, reason: Option<String>) {
        if self.entry == Phase::Underway {
            self.entry = Phase::Done(outcome);
        } else if self.pace != Phase::Underway && !self.steps.give_up() {
            return;
        }
        self.pace = Phase::Done(outcome);
        self.refusal = reason;
    }

    /// Leaves undone whatever is still to do.
    pub(crate) fn abandon(&mut self) {
        self.steps.lose_count();
        for phase in [&mut self.entry, &mut self.pace] {
            if !matches!(phase, Phase::Done(_)) {
                *phase = Phase::Done(Outcome::Exempt);
            }
        }
    }

    /// Asks again for what was underway when the editor's connection ended.
    pub(crate) fn retry(&mut self) {
        self.steps.retry();
        for phase in [&mut self.entry, &mut self.pace] {
            if *phase == Phase::Underway {
                *phase = Phase::Due;
            }
        }
    }

    /// Makes up for an overtaken `request`, which has left the editor at `position`.
    pub(super) fn recover(&mut self, request: Request, position: Position, goal: SessionState) {
        let has_undone_entry = match request {
            Request::Play { .. } => goal == SessionState::Editing,
            Request::Stop { .. } => goal != SessionState::Editing,
            _ => false,
        };
        if has_undone_entry && self.entry == Phase::Underway {
            self.entry = Phase::Due;
        }
        if self.pace == Phase::Underway {
            self.pace = Phase::Due;
        }
        if let (EditorState::Held, Some(frame)) = position {
            self.steps.recount(frame);
        }
    }

    /// Looks again at an editor that acted on a request after it had been given up on.
    pub(crate) fn reopen(&mut self) {
        if self.entry != Phase::Done(Outcome::Exempt) {
            self.entry = Phase::Due;
            self.pace = Phase::Due;
            self.refusal = None;
        }
    }

    pub(crate) fn progress(&self) -> (CommandId, Outcome) {
        match self.pace {
            Phase::Done(outcome) if !self.steps.is_underway() => (self.command, outcome),
            _ => (self.command, Outcome::Pending),
        }
    }

    pub(crate) fn stage(&self, state: EditorState, intent: &Intent) -> Stage {
        match self.entry {
            Phase::Due | Phase::Underway => Stage::Coming,
            Phase::Done(Outcome::Failed) => Stage::Failed,
            Phase::Done(Outcome::Reached) if state.is_in_play() != intent.is_in_play() => {
                Stage::Left
            }
            Phase::Done(Outcome::Reached) => match (self.pace, state) {
                (Phase::Done(_), _) | (_, EditorState::Playing) => Stage::There,
                _ => Stage::Held,
            },
            Phase::Done(_) => Stage::Exempt,
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let done =
            |id, phase| if let Phase::Done(outcome) = phase { Some((id, outcome)) } else { None };
        Checkpoint {
            round: done(self.round, self.entry),
            command: done(self.command, self.pace),
            steps: self.steps.checkpoint(),
        }
    }

    pub(super) fn from_checkpoint(checkpoint: &Checkpoint) -> Self {
        let phase =
            |done: Option<_>| done.map(|(id, to)| (id, Phase::Done(to))).unwrap_or_default();
        let (round, entry) = phase(checkpoint.round);
        let (command, pace) = phase(checkpoint.command);
        let steps = Steps::from_checkpoint(checkpoint.steps);
        Self { round, entry, command, pace, steps, ..Self::default() }
    }

    fn set_target(&mut self, intent: &Intent) {
        if self.round != intent.round.id {
            let exempt = Phase::Done(Outcome::Exempt);
            self.round = intent.round.id;
            self.preparation = Preparation::Unasked;
            self.entry = if intent.round.binding { Phase::Due } else { exempt };
        }
        if self.command != intent.command.id {
            self.command = intent.command.id;
            self.pace = Phase::Due;
            self.refusal.take_if(|_| self.entry != Phase::Done(Outcome::Failed));
        }
        self.steps.set_target(intent);
    }

    fn enter_or_exit(&mut self, editor: Steered<'_>, goal: Goal<'_>) -> Option<Request> {
        let enter = goal.intent.is_in_play();
        let follows = if enter { editor.follow.enter } else { editor.follow.exit };
        match self.entry {
            Phase::Done(_) => {}
            Phase::Due if !follows => self.entry = Phase::Done(Outcome::Exempt),
            _ if editor.is_busy => {}
            _ if editor.state.is_in_play() == enter => {
                self.entry = Phase::Done(Outcome::Reached);
                // The user has started the game. Only running `prepare` shows whether its files
                // were outdated.
                if enter && editor.prepares && self.preparation == Preparation::Unasked {
                    self.preparation = Preparation::Wanted;
                }
            }
            Phase::Underway => {
                let why = if enter { "it did not enter Play" } else { "it did not leave Play" };
                self.give_up(Outcome::Failed, Some(why.to_owned()));
            }
            Phase::Due if enter && editor.prepares && self.preparation == Preparation::Unasked => {
                self.preparation = Preparation::Wanted;
            }
            Phase::Due if self.preparation == Preparation::Running => {}
            Phase::Due if !goal.may_go => {}
            Phase::Due if !enter => return self.begin_entry(Request::STOP),
            Phase::Due => {
                // To reach a paused session, it should not run frames on the way.
                let joins_a_pause = goal.intent.state == SessionState::Paused && editor.pauses();
                let hold = (goal.hold || joins_a_pause) && editor.can.contains(&Capability::Hold);
                return self.begin_entry(Request::new_play(hold));
            }
        }
        None
    }

    fn begin_entry(&mut self, request: Request) -> Option<Request> {
        self.entry = Phase::Underway;
        Some(request)
    }

    fn set_pace(&mut self, editor: Steered<'_>, goal: Goal<'_>) -> Option<Request> {
        let (Phase::Done(entered), Phase::Due | Phase::Underway) = (self.entry, self.pace) else {
            return None;
        };
        let wanted = match goal.intent.state {
            SessionState::Paused => EditorState::Paused,
            _ => EditorState::Playing,
        };
        let is_held = editor.state == EditorState::Held;
        let outcome = match self.pace {
            _ if !goal.intent.is_in_play() => entered,
            _ if editor.follow.is_solo() => Outcome::Exempt,
            _ if editor.is_busy => return None,
            _ if !editor.state.is_in_play() => Outcome::Exempt,
            _ if editor.state == wanted => Outcome::Reached,
            _ if !editor.pauses() && !is_held => Outcome::Exempt,
            Phase::Underway => {
                self.give_up(Outcome::Failed, Some(format!("it is not {wanted}")));
                return None;
            }
            _ if wanted == EditorState::Playing && goal.hold => return None,
            _ if wanted == EditorState::Paused && editor.pauses() => {
                self.pace = Phase::Underway;
                let frame = editor.frame.and_then(|at| Steps::within_reach(at, goal.paused_at));
                return Some(Request::new_pause(frame.filter(|_| !is_held && editor.steps())));
            }
            _ => {
                self.pace = Phase::Underway;
                return Some(Request::RESUME);
            }
        };
        self.pace = Phase::Done(outcome);
        None
    }

    fn step(&mut self, editor: Steered<'_>, goal: Goal<'_>) -> Option<Request> {
        let is_paused = goal.intent.state == SessionState::Paused;
        if !is_paused || self.pace != Phase::Done(Outcome::Reached) {
            return None;
        }
        if editor.steps() {
            return self.steps.reconcile(editor, goal);
        }
        if goal.intent.command.action == playsync_protocol::Action::Step {
            self.pace = Phase::Done(Outcome::Exempt);
        }
        None
    }
}

impl Steered<'_> {
    fn pauses(&self) -> bool {
        self.follow.pause && self.can.contains(&Capability::Pause)
    }

    fn steps(&self) -> bool {
        self.follow.pause && self.can.contains(&Capability::Step)
    }
}

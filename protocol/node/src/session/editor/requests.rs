//! Sends an editor what its reconciler needs, one request at a time.

use std::time::Duration;

use playsync_protocol::api::{Capability, Follow, Request};
use playsync_protocol::status::Outcome;
use playsync_protocol::{Action, EditorState, SessionState};

use super::Editor;
use super::following::{OwnCommand, ReadyCheck};
use super::goal::{Goal, Situation, Steered};
use super::pending::{Completion, PendingRequest, leads_to};
use super::reconciler::Reconciler;
use super::saves;
use crate::model::{Command, CommandId, CommandOptions, Intent, NotPlaying};
use crate::session::process::{Opening, Presence, Process, SupervisorCommand};
use crate::session::state::Course;
use crate::timer::{Timer, Timers};

/// How long a held editor waits for its restarted node to hear of the start again.
const LONGEST_HOLD: Duration = Duration::from_secs(5);

/// How long a pause or a step waits for a build that has attached no bridge.
const MISSING_BRIDGE: Duration = Duration::from_secs(5);

impl Editor {
    pub(crate) fn reconcile(&mut self, timers: &mut Timers, situation: Situation<'_>) {
        let intent = situation.course.map(|course| course.intent);
        self.update_membership(intent);
        if !self.has_loaded_files() {
            self.old_files = None;
        }
        self.complete_pending(timers, intent);
        let goal = self.goal(timers, situation);
        let is_open = !situation.awaits_another
            && (self.starts_first() || situation.course.is_none_or(|course| course.start.is_open));
        self.advance_halt(timers, goal);
        if let Some(request) = self.next_request(timers, goal) {
            if self.would_use_usual_saves(request) {
                self.give_up(Outcome::Failed, Some(saves::REFUSAL.to_owned()));
            } else {
                self.send_tracked(timers, request);
            }
        } else if let Some(play) = self.release_player(goal, is_open) {
            self.send(timers, play);
        }
        if let Some(play) = self.reconciler().poll_prepare() {
            self.outputs.push(SupervisorCommand::Prepare(self.id.clone(), play).into());
        }
        if self.bridge.as_mut().is_some_and(|bridge| bridge.advance(timers)) {
            self.send(timers, Request::PING);
        }
        self.check_readiness();
        self.advance_port_search(timers.now);
        self.give_up_on_missing_bridge(timers, intent);
        self.seen.awaits_turn = !is_open;
        self.watch_for_shortfalls(timers, intent);
    }

    /// Notes that this editor gave its session `intent`.
    pub(crate) fn note_led(&mut self, intent: &Intent, has_acted: bool, frames_taken: u64) {
        let following = &mut self.following;
        following.is_member = true;
        following.led = Some(intent.command.id);
        if has_acted {
            following.reconciler.lead(intent);
            following.reconciler.steps.count(frames_taken);
            self.note_press();
        }
    }

    /// Whether its user's `action` only anticipates a request that is on its way, and that the
    /// session's `present` command still stands behind. That is no new command.
    pub(crate) fn has_anticipated(&self, action: Action, present: Option<&Intent>) -> bool {
        let intent = self.following.intent(present);
        let is_wanted = intent.is_some_and(|intent| intent.state == SessionState::after(action));
        let pending = self.following.pending.as_ref();
        let state = self.play_state();
        is_wanted
            && pending.zip(state).is_some_and(|(pending, state)| leads_to(pending.request, state))
    }

    /// Gives this editor a command of its own, in place of the session's `present` one.
    pub(crate) fn move_alone(
        &mut self,
        command: Command,
        options: CommandOptions,
        present: Option<CommandId>,
    ) -> Result<(), NotPlaying> {
        let is_in_play = self.play_state().is_some_and(|state| state != EditorState::Editing);
        let is_pending = self.following.pending.is_some();
        let previous = self.following.intent(None).filter(|_| is_in_play || is_pending);
        let intent = Intent::after(previous, is_in_play, command, options)?;
        let reconciler =
            self.following.alone.take().map(|alone| alone.reconciler).unwrap_or_default();
        self.following.alone = Some(OwnCommand { intent, reconciler, instead_of: present });
        Ok(())
    }

    /// The reconciler that it is on.
    pub(crate) fn reconciler(&mut self) -> &mut Reconciler {
        let following = &mut self.following;
        following.alone.as_mut().map_or(&mut following.reconciler, |alone| &mut alone.reconciler)
    }

    pub(super) fn give_up(&mut self, outcome: Outcome, reason: Option<String>) {
        self.following.pending = None;
        self.following.began_entering = None;
        self.reconciler().give_up(outcome, reason);
    }

    fn update_membership(&mut self, intent: Option<&Intent>) {
        let can_follow = self.play_state().is_some();
        let following = &mut self.following;
        following.is_member |= can_follow
            && intent.is_some_and(|intent| {
                intent.round.binding && intent.round.began >= following.joined
            });
        following.is_member &= can_follow;
        following.alone.take_if(|alone| alone.instead_of != intent.map(|intent| intent.command.id));
    }

    fn complete_pending(&mut self, timers: &mut Timers, intent: Option<&Intent>) {
        let goal = self.following.intent(intent).map(|intent| intent.state);
        let position = self.position();
        if self.program().is_some() && goal == Some(SessionState::Editing) {
            // A player is stopped as a process, whatever its bridge has yet to answer.
            self.following.pending.take_if(|pending| !pending.is_answered);
        }
        let pending = self.following.pending.as_ref();
        let completion = pending.and_then(|pending| pending.completion(timers, position, goal));
        if let Some(pending) = self.following.pending.take_if(|_| completion.is_some()) {
            self.following.abandoned =
                (completion == Some(Completion::Moot)).then_some(pending.request);
            if let Some(goal) = goal.filter(|_| pending.is_overtaken) {
                self.reconciler().recover(pending.request, position, goal);
            }
        }
        if self.reconciler().progress().1 != Outcome::Pending {
            self.following.retries = 0;
        }
        // An editor that is frozen or away is shown as such, and its request does not time out.
        let has_excuse = self.program().is_none()
            && self.bridge.is_some()
            && !self.live_bridge().is_some_and(|bridge| bridge.is_responsive());
        let has_timed_out =
            |pending: &mut PendingRequest| pending.has_timed_out(timers) && !has_excuse;
        let Some(pending) = self.following.pending.take_if(has_timed_out) else { return };
        self.following.abandoned = Some(pending.request);
        if !pending.is_overtaken {
            let what =
                if pending.is_answered { "said yes, but did nothing" } else { "did not answer" };
            self.give_up(Outcome::Failed, Some(format!("it {what} for 10 s")));
        }
    }

    fn next_request(&mut self, timers: &mut Timers, goal: Option<Goal<'_>>) -> Option<Request> {
        let intent = self.following.intent(goal.map(|goal| goal.intent));
        let mut state = self.play_state().unwrap_or_default();
        let is_program = self.program().is_some();
        let is_stop = intent.is_some_and(|intent| !intent.is_in_play());
        if is_program && state == EditorState::Entering && is_stop {
            // It may never become ready, and can be stopped as it is.
            state = EditorState::Playing;
        }
        let stays_in_play = state.is_in_play() && intent.is_none_or(Intent::is_in_play);
        let needs_bridge = !is_program || self.is_player() && stays_in_play;
        let is_present = !needs_bridge || self.presence() == Some(Presence::Connected);
        let is_passing = matches!(state, EditorState::Entering | EditorState::Exiting);
        let is_busy = !is_present || is_passing || self.following.pending.is_some();
        let has_led = intent.is_some_and(|intent| self.following.led == Some(intent.command.id));
        let connection = self.connection().filter(|_| !is_program);
        let can = self.capabilities().to_vec();
        let subject = Steered {
            state,
            frame: self.position().1,
            can: &can,
            follow: if has_led { Follow::ALL } else { self.follow() },
            is_busy,
            prepares: self.process.as_ref().is_some_and(|process| process.prepares),
        };

        let following = &mut self.following;
        let is_alone = following.alone.is_some();
        let mut request = goal.and_then(|goal| {
            let applies = goal.applies && !is_alone;
            following.reconciler.reconcile(subject, Goal { applies, ..goal })
        });
        if let Some(OwnCommand { intent, reconciler, .. }) = &mut following.alone {
            let goal = Goal { intent, applies: true, may_go: true, hold: false, paused_at: &[] };
            request = reconciler.reconcile(subject, goal);
        }

        let must_wait = !is_alone && goal.is_some_and(|goal| goal.applies && goal.hold);
        if state == EditorState::Held && !is_busy && !must_wait && request.is_none() {
            let since = *following.held_since.get_or_insert(timers.now);
            request =
                timers.is_due(Timer::LongestHold, since + LONGEST_HOLD).then_some(Request::RESUME);
        }
        let is_hold_over = state != EditorState::Held || must_wait || request.is_some();
        following.held_since.take_if(|_| is_hold_over);
        let can_hold = is_present && subject.can.contains(&Capability::Hold);
        let is_untold = following.enters_unasked && following.told_to_hold != connection;
        if must_wait && can_hold && is_untold && following.pending.is_none() {
            following.told_to_hold = connection;
            return Some(Request::new_play(true));
        }
        request
    }

    fn goal<'a>(&self, timers: &mut Timers, situation: Situation<'a>) -> Option<Goal<'a>> {
        let Course { intent, start, is_stale, still_until } = situation.course?;
        if still_until.is_some_and(|until| !timers.is_due(Timer::Stillness, until)) {
            return None;
        }
        let is_client = !self.starts_first();
        let is_prompt = intent.round.together || self.following.led == Some(intent.round.id);
        let has_waited = is_prompt
            || timers.is_due(Timer::FollowDelay, intent.round.began + situation.follow_delay);
        let is_its_turn = match intent.is_in_play() {
            true => self.is_player() || !situation.awaits_another && (start.is_open || !is_client),
            false => start.has_halted && !situation.awaits_another,
        };
        Some(Goal {
            intent,
            applies: self.following.is_member && !is_stale,
            may_go: has_waited && !situation.awaits_scene && is_its_turn,
            hold: situation.awaits_another || is_client && !(start.is_open && start.is_released),
            paused_at: situation.paused_at,
        })
    }

    fn send_tracked(&mut self, timers: &mut Timers, request: Request) {
        let now = timers.now;
        let is_play = matches!(request, Request::Play { .. });
        // If the user pressed Play, that press has already overtaken a request to hold.
        let is_overtaken = is_play && self.following.enters_unasked;
        if is_play && !is_overtaken {
            self.following.began_entering = Some(now);
        }
        let is_for_process = is_play || request == Request::STOP;
        let mut pending = if self.program().is_some() && is_for_process {
            let command = if is_play { SupervisorCommand::Start } else { SupervisorCommand::Stop };
            self.tell_supervisor(command);
            let mut pending = PendingRequest::new(now, String::new(), request);
            pending.answer(now);
            Some(pending)
        } else {
            self.send(timers, request).map(|id| PendingRequest::new(now, id, request))
        };
        if let Some(pending) = &mut pending {
            pending.is_overtaken = is_overtaken;
            // Called for its effect: it sets the timer for the request's timeout.
            pending.has_timed_out(timers);
        }
        self.following.pending = pending;
        self.following.abandoned = None;
    }

    pub(super) fn send(&mut self, timers: &mut Timers, request: Request) -> Option<String> {
        let id = self.request(request)?;
        self.bridge.as_mut()?.note_request(timers);
        Some(id)
    }

    /// A release build never attaches, so it can only be started and stopped.
    fn give_up_on_missing_bridge(&mut self, timers: &mut Timers, intent: Option<&Intent>) {
        let is_mute = self.is_player() && self.bridge.is_none() && self.is_command();
        let Some(intent) = intent.filter(|intent| is_mute && intent.command.id != intent.round.id)
        else {
            return;
        };
        if timers.is_due(Timer::MissingBridge, intent.command.issued + MISSING_BRIDGE) {
            self.following.missed = Some(intent.command.id);
        }
    }

    fn check_readiness(&mut self) {
        // A program without a bridge is checked as it is launched.
        let plays_by_bridge =
            self.live_bridge().is_some() && (self.program().is_none() || self.is_player());
        let is_checked = |process: &Process| process.opening == Opening::LaunchedAndChecked;
        let entry = self.settings().filter(|_| !self.process.as_ref().is_some_and(is_checked));
        let has_ready =
            entry.is_some_and(|entry| entry.ready.port.is_some() || entry.ready.log.is_some());
        let has_check = plays_by_bridge && (self.named_port().is_some() || has_ready);
        let is_entering = self.following.began_entering.is_some() || self.is_in_play();
        let is_unchecked = self.following.readiness == ReadyCheck::Unchecked;
        if has_check && (self.starts_first() || self.is_awaited()) && is_entering && is_unchecked {
            self.following.readiness = ReadyCheck::Checking;
            self.tell_supervisor(SupervisorCommand::CheckReady);
        }
    }
}

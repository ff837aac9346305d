//! What an editor does with its user's presses and its node's requests.
//!
//! The local API leaves open what a request does in a state that it was not meant for, and
//! bridges differ there. So each has its model.

use playsync_node::Time;
use playsync_protocol::Action::{self, Pause, Play, Resume, Step, Stop};
use playsync_protocol::EditorState::{self, Editing, Entering, Exiting, Held, Paused, Playing};
use playsync_protocol::api::{Answer, By, Message, Notice, Request, RpcError};
use serde_json::json;

use self::Bridge::{Godot, Plain, Rust, Unity};
use super::{Editor, step};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bridge {
    /// Says yes to everything, and ignores what does not fit its state.
    Plain,
    /// Reads nothing while it enters or leaves Play, and can be stepped from a stop.
    Rust,
    /// Keeps a `play` or a `stop` until it can act on it.
    Unity,
    /// Pauses, resumes and steps some time after its answer, since the game is another process.
    Godot,
}

impl Bridge {
    pub(crate) const ALL: [Self; 4] = [Plain, Rust, Unity, Godot];
}

impl Editor {
    /// Changes its state with no user behind it.
    pub(crate) fn change(&mut self, now: Time, state: EditorState) {
        self.change_by(now, state, None);
    }

    pub(super) fn press(&mut self, now: Time, action: Action) {
        match (action, self.state, self.bridge) {
            (Play, Editing, _) | (Play, Exiting, Godot) => self.enter(now, Playing, Some(Play)),
            (Step, Editing, Rust) => self.enter(now, Paused, Some(Play)),
            (Pause, Playing, _) | (Pause, Entering, Godot) => {
                self.change_by(now, Paused, Some(Pause));
            }
            (Play | Resume, Held | Paused, _) => self.change_by(now, Playing, Some(Resume)),
            (Stop, Held | Playing | Paused, _) | (Stop, Entering, Godot) => {
                self.exit(now, Some(Stop));
            }
            (Stop, Entering, Unity) => self.change_by(now, Editing, Some(Stop)),
            (Step, Playing, _) => {
                for action in [Pause, Step] {
                    self.press(now, action);
                }
            }
            (Step, Held | Paused, _) => {
                self.pause_on(now, self.frame + 1);
                self.lead_step(now);
            }
            _ => {}
        }
    }

    pub(super) fn run(&mut self, now: Time) {
        if self.is_frozen {
            return;
        }
        if self.done_at.take_if(|at| *at <= now).is_some() {
            self.arrive(now);
        }
        let must_wait = self.bridge == Unity && self.done_at.is_some();
        if let Some((_, request)) = self.accepted.take_if(|(at, _)| *at <= now && !must_wait) {
            self.obey(now, request);
        }
        self.read_requests(now);
        self.run_game(now);
    }

    /// Ends its way into or out of Play.
    fn arrive(&mut self, now: Time) {
        match (self.state, self.entry, self.bridge) {
            (Exiting, ..) => self.change(now, Editing),
            // The step is led at once, and taken after the requests that have been waiting.
            (_, (Paused, true), Rust) => {
                self.change_by(now, Paused, Some(Pause));
                self.lead_step(now);
                self.read_requests(now);
                if self.state == Paused {
                    self.pause_on(now, 1);
                }
            }
            // It looks for a hold before it says that it plays.
            (_, (Playing, true), Rust) => {
                (self.state, self.ran_at) = (Playing, Some(now));
                self.read_requests(now);
                self.change(now, self.state);
            }
            (_, (state, _), _) => self.change(now, state),
        }
    }

    fn read_requests(&mut self, now: Time) {
        while !(self.bridge == Rust && self.done_at.is_some())
            && let Some((id, request)) = self.inbox.pop_front()
        {
            let is_ping = matches!(request, Request::Ping { .. });
            let refusal = self.refusal.or(self.objection(request)).filter(|_| !is_ping);
            let error = refusal.map(|reason| Answer::Error(RpcError::failed(reason)));
            let answer = error.unwrap_or(Answer::Result(json!({"ok": true})));
            self.say(Message::Response { id: id.into(), answer });
            self.requests.extend(Some(request).filter(|_| !is_ping));
            if !is_ping && !self.is_idle && refusal.is_none() {
                self.accept(now, request);
            }
        }
    }

    fn objection(&self, request: Request) -> Option<&'static str> {
        match (request, self.state, self.bridge) {
            (_, _, Plain) => None,
            (Request::Play { .. }, Exiting, Godot) => Some("the last game is still exiting"),
            (Request::Play { .. } | Request::Stop { .. } | Request::Halt { .. }, ..) => None,
            (_, Editing | Exiting, _)
            | (Request::Pause { .. } | Request::Step { .. }, Entering, Unity) => {
                Some("it is not in Play")
            }
            _ => None,
        }
    }

    fn accept(&mut self, now: Time, request: Request) {
        let acts_later = match (request, self.bridge) {
            (Request::Play { .. }, Unity) => self.state == Exiting,
            (Request::Stop { .. }, Unity) => self.state != Editing,
            (Request::Play { .. } | Request::Stop { .. }, _) => false,
            (_, bridge) => bridge == Godot,
        };
        self.accepted = acts_later.then_some((now + self.reaction, request));
        if acts_later { self.change(now, self.state) } else { self.obey(now, request) }
    }

    fn obey(&mut self, now: Time, request: Request) {
        let at = self.frame(now);
        let pace = |hold| if hold { Held } else { Playing };
        match (request, self.state, self.bridge) {
            (Request::Play { hold, .. }, Editing, _) => self.enter(now, pace(hold), None),
            (Request::Play { hold: false, .. }, Entering, Plain) => {}
            (Request::Play { hold, .. }, Entering, _) => self.entry.0 = pace(hold),
            (Request::Play { hold, .. }, Held | Playing | Paused, Rust | Unity) => {
                self.change(now, pace(hold));
            }
            (Request::Play { hold: false, .. }, Held | Paused, Godot)
            | (Request::Resume { .. }, Held | Paused, _) => self.change(now, Playing),
            (Request::Halt { .. }, Held | Playing | Paused, _) => self.change(now, Exiting),
            (Request::Stop { .. }, Exiting, _) if self.done_at.is_none() => self.exit(now, None),
            (Request::Resume { .. }, Entering, Unity | Godot) => self.entry.0 = Playing,
            (Request::Stop { .. }, Held | Playing | Paused, _)
            | (Request::Stop { .. }, Entering, Godot) => self.exit(now, None),
            (Request::Pause { .. } | Request::Step { .. }, Entering, Godot) => {
                self.entry.0 = Paused;
            }
            (Request::Pause { frame, .. }, Held | Playing, _) => {
                self.pause_on(now, frame.unwrap_or(at));
            }
            (Request::Step { frames, to, .. }, Held | Playing | Paused, _) => {
                self.pause_on(now, to.unwrap_or(at + frames));
            }
            (_, state, _) => self.change(now, state),
        }
    }

    fn pause_on(&mut self, now: Time, frame: u64) {
        (self.frame, self.state) = (self.frame(now).max(frame), Paused);
        self.change(now, Paused);
    }

    fn enter(&mut self, now: Time, state: EditorState, press: Option<Action>) {
        (self.frame, self.entry, self.plays) = (0, (state, press.is_some()), self.plays + 1);
        if let Some(game) = &mut self.game {
            game.errors.clear();
        }
        self.change_by(now, Entering, press);
        (self.done_at, self.accepted) = (Some(now + self.load_time), None);
        if self.reloads_to_play {
            self.reload(now + self.load_time / 2);
        }
    }

    fn exit(&mut self, now: Time, press: Option<Action>) {
        self.change_by(now, Exiting, press);
        self.done_at = Some(now + self.exit_time);
    }

    fn lead_step(&mut self, now: Time) {
        let mut lead = step(1);
        lead.stepped = true;
        self.note_press(now, Step);
        self.say(Message::request(0, "lead", lead));
    }

    fn change_by(&mut self, now: Time, state: EditorState, press: Option<Action>) {
        if state != self.state {
            (self.frame, self.state, self.done_at) = (self.frame(now), state, None);
            self.ran_at = if state == Playing { Some(now) } else { self.ran_at };
        }
        let mut report = self.report(now);
        report.by = press.map(|_| By::User);
        if let Some(action) = press {
            self.note_press(now, action);
        }
        self.notify(Notice::State(report));
    }

    fn note_press(&mut self, now: Time, action: Action) {
        self.presses.push(action);
        self.went_astray = self.connection.is_none().then_some(now).or(self.went_astray);
        self.accepted.take_if(|_| self.bridge == Godot);
    }
}

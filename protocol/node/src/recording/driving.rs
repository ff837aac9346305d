//! What the recorder has to do with driving: it is told of input and steps, and asks for pictures.

use playsync_protocol::api::RpcError;
use playsync_protocol::drive::{Act, Acted};
use playsync_protocol::errors::ErrorKind;
use playsync_protocol::event::EventKind;
use serde_json::json;

use super::format::{Entry, Occasion, What};
use super::{Happening, Recorder, TICK};
use crate::Time;
use crate::drive::{Source, Trace};
use crate::model::EditorId;
use crate::session::Plays;
use crate::supervisor::Ticket;

impl Recorder {
    /// Notes what has been done to the games of `session`.
    pub(crate) fn handle_trace(&mut self, now: Time, session: String, trace: Trace) {
        let (at, entry) = match trace {
            // A mirrored pointer moves on every frame.
            Trace::Input { act: Act::Point { .. }, by: Source::Hand | Source::Mirror, .. } => {
                return;
            }
            Trace::Input { at, game, frame, act, by, is_secret } => {
                let held_ms = matches!(act, Act::Press { .. }).then(|| now.millis_since(at));
                let by = json!(by).as_str().unwrap_or_default().to_owned();
                let what = What::Input { by, frame, act: json!(act), secret: is_secret, held_ms };
                (at, Entry::new(0, what).about(&game.editor, game.number))
            }
            Trace::StepBegan { file, line, text } => {
                let what = What::Step { file, line, text, ok: None, error: None };
                self.step = Some(what.clone());
                (now, Entry::new(0, what))
            }
            Trace::StepEnded { text, error } => {
                let Some(What::Step { file, line, .. }) = self.step.take() else { return };
                if let Some(tape) = self.tapes.get_mut(&session).filter(|_| error.is_some()) {
                    tape.camera.notice(now, Occasion::Step, false);
                }
                let ok = Some(error.is_none());
                (now, Entry::new(0, What::Step { file, line, text, ok, error }))
            }
        };
        if self.is_on {
            self.note(at, Happening::Entry(session, entry));
            self.tick_at.get_or_insert(now + TICK);
        }
    }

    /// Has the pictures taken that `event` calls for.
    pub(super) fn notice_trouble(&mut self, now: Time, event: &EventKind) {
        let (why, is_mild, editor, session) = match event {
            EventKind::Error { id, error, .. } if !error.ignored => {
                (Occasion::Error, error.kind == ErrorKind::Logged, Some(id), None)
            }
            EventKind::Verdict { id, verdict, .. } if !verdict.passed => {
                (Occasion::Error, false, Some(id), None)
            }
            EventKind::Desync { session, .. } => (Occasion::Desync, false, None, Some(session)),
            _ => return,
        };
        let editor = editor.cloned().map(EditorId::from);
        for (name, tape) in self.tapes.iter_mut().filter(|(_, tape)| tape.is_open()) {
            if session == Some(name)
                || editor.as_ref().is_some_and(|id| tape.lanes.contains_key(id))
            {
                tape.camera.notice(now, why, is_mild);
            }
        }
    }

    /// Asks for the pictures that cannot wait for a tick.
    pub(crate) fn shoot_trouble(&mut self, now: Time, plays: Plays<'_>) {
        for tape in self.tapes.values_mut() {
            if let Some(why) = tape.camera.wanted.take() {
                tape.shoot_all(now, Some(why), plays, &mut self.requests);
            }
        }
    }

    /// Asks for the last picture of the editor `id`, whose games are about to be ended.
    pub(crate) fn shoot_end(&mut self, now: Time, id: &EditorId, plays: Plays<'_>) {
        let Some((record, play)) = plays.play_of(id) else { return };
        if let Some(tape) = self.tapes.values_mut().find(|tape| tape.play == play && tape.is_open())
        {
            tape.camera.shoot(now, record, Some(Occasion::End), &mut self.requests);
        }
    }

    /// Takes the answer to one of its requests.
    pub(crate) fn handle_picture(
        &mut self,
        now: Time,
        ticket: Ticket,
        answer: Result<Acted, RpcError>,
    ) {
        let Some(tape) = self.tapes.values_mut().find(|tape| tape.camera.awaits(ticket)) else {
            return;
        };
        if let Some(((editor, game), what)) = tape.camera.handle_answer(ticket, answer) {
            tape.publish(Entry::new(tape.t(now), what).about(&editor, game));
            self.tick_at.get_or_insert(now + TICK);
        }
    }
}

//! Carries out what driving asks for, and hands it the answers.

use std::time::Duration;

use playsync_protocol::api::{Lead, RpcError};
use playsync_protocol::drive::{Acted, Hand};
use playsync_protocol::event::EventKind;

use super::Node;
use super::io::Output;
use crate::build::build;
use crate::drive::{self, Errand, Game, Roster, Scenario};
use crate::model::EditorId;
use crate::recording;
use crate::requests::{Answer, Asker, Place, Request};
use crate::supervisor::Ticket;
use crate::timer::Timers;

impl Node {
    pub(super) fn handle_hand(&mut self, id: &EditorId, hand: Hand) {
        if let Some(game) = Roster::new(self.sessions.plays(), "").game(id, hand.game) {
            self.drive.handle_hand(self.now.time, &game, hand);
        }
    }

    pub(super) fn handle_on_play(&mut self, read: Result<Scenario, (String, String)>) {
        let session = self.sessions.current_session();
        self.drive.handle_on_play(
            self.now.time,
            read,
            Roster::new(self.sessions.plays(), &session),
        );
    }

    pub(super) fn follow_play(&mut self) {
        let session = self.sessions.current_session();
        self.drive.follow_play(self.now.time, Roster::new(self.sessions.plays(), &session));
    }

    pub(super) fn advance_drive(&mut self, timers: &mut Timers) {
        loop {
            self.bridges.advance(timers);
            self.pass_on_answers();
            if self.drive.is_idle() {
                break;
            }
            let session = self.sessions.current_session();
            let links = &self.membership.links;
            let distance =
                |game: &Game| links.round_trip_to(game.node).unwrap_or(Duration::ZERO) / 2;
            self.drive.advance(timers, Roster::new(self.sessions.plays(), &session), &distance);
            let outputs: Vec<_> = std::iter::from_fn(|| self.drive.poll_output()).collect();
            if outputs.is_empty() {
                break;
            }
            for output in outputs {
                self.carry_out_for_drive(output);
            }
        }
        if std::mem::take(&mut self.drive.has_changed) {
            self.note_change();
        }
    }

    fn pass_on_answers(&mut self) {
        let links = &mut self.membership.links;
        for (ticket, mut result) in self.bridges.answers.drain(..) {
            if ticket >= recording::Requests::FIRST {
                if let Ok(acted) = &mut result {
                    self.drive.hide_secrets(&mut acted.value);
                }
                self.recorder.handle_picture(self.now.time, ticket, result);
            } else {
                self.requests.answer(ticket, result.map(Answer::Drive), &mut self.callers, links);
            }
        }
        for (ticket, result) in self.requests.for_drive.drain(..) {
            self.drive.handle_answer(self.now.time, ticket, result.and_then(Answer::into_acted));
        }
    }

    fn carry_out_for_drive(&mut self, output: drive::Output) {
        match output {
            drive::Output::Run(ticket, errand) => {
                if let Some(result) = self.run_errand(ticket, errand).transpose() {
                    self.drive.handle_answer(self.now.time, ticket, result);
                }
            }
            drive::Output::Answer(reply, result) => self.callers.answer(reply, result),
            drive::Output::ReadOnPlay => {
                let project = self.supervisor.project_file();
                self.outputs.extend(project.map(|(file, shell)| Output::ReadOnPlay(file, shell)));
            }
            drive::Output::Announce(session, text) => {
                self.announce(&session, EventKind::new_notice(text));
            }
            drive::Output::Trace(trace) => {
                self.recorder.handle_trace(self.now.time, self.sessions.current_session(), trace);
            }
        }
    }

    /// Returns the result, if that is known at once.
    fn run_errand(&mut self, ticket: Ticket, errand: Errand) -> Result<Option<Acted>, RpcError> {
        let (places, request) = match errand {
            Errand::Ask(game, question) => {
                let place = Place::of(&game.editor, game.node, self.sessions.plays().audience)?;
                (vec![place], Request::Drive(question))
            }
            Errand::Request((name, request)) => {
                self.has_session_news = true;
                (Place::find_all(name, &self.status(self.now.time))?, request)
            }
            Errand::Lead(lead) => return self.lead_for_drive(lead).map(Some),
            Errand::Write(path, bytes) => {
                self.outputs.push_back(Output::WritePicture(ticket, path, bytes));
                return Ok(None);
            }
        };
        self.begin_request(places, request, Asker::Drive(ticket)).map(|()| None)
    }

    fn lead_for_drive(&mut self, lead: Lead) -> Result<Acted, RpcError> {
        self.has_session_news = true;
        let peers = || self.membership.links.statuses().collect();
        let led = self.sessions.handle_lead(self.now.time, None, lead, peers)?;
        Ok(build!(Acted { value: led.command.into() }))
    }
}

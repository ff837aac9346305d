//! Carries out requests to this machine's instances, whoever has made them.

use playsync_protocol::api::RpcError;
use playsync_protocol::drive::Acted;

use super::Node;
use crate::build::build;
use crate::requests::{Answer, Asker, Place, Question, Request, Task};
use crate::supervisor::api::Params;
use crate::supervisor::{self, Call};

impl Node {
    /// Begins a request that is made on this machine.
    pub(super) fn begin_request(
        &mut self,
        places: Vec<Place>,
        request: Request,
        asker: Asker,
    ) -> Result<(), RpcError> {
        let links = &mut self.membership.links;
        if let Some(task) = self.requests.call(places, request, asker, &self.callers, links)? {
            self.carry_out(task);
        }
        Ok(())
    }

    /// Hands `task` to the part that can do it.
    pub(super) fn carry_out(&mut self, task: Task) {
        let Task { ticket, name, hint, request, from } = task;
        let from_peer = from.is_some();
        match request {
            Request::Process(verb, params) => {
                // `playsync run` starts from the file.
                if params.owner.is_some() {
                    self.relays.restore();
                }
                let params = Params { name, ..*params };
                self.supervisor
                    .handle_call(self.now.time, Call { ticket, verb, params, from_peer, hint });
            }
            Request::Network(change) => {
                let name = name.unwrap_or_default();
                let result = self.relays.handle_change(&name, hint, &change, self.sessions.plays());
                let links = &mut self.membership.links;
                self.requests.answer(ticket, result.map(Answer::Network), &mut self.callers, links);
            }
            Request::Drive(Question::Order(order)) => {
                let order = (name.unwrap_or_default().into(), order);
                self.bridges.send(
                    self.now.time,
                    (ticket, from),
                    order,
                    &self.sessions.local,
                    &mut self.callers,
                );
            }
            Request::Drive(Question::Log(game, text)) => {
                let value =
                    self.logs.has_logged(&name.unwrap_or_default().into(), game, &text).into();
                self.bridges.answers.push_back((ticket, Ok(build!(Acted { value }))));
            }
        }
    }

    /// Passes the supervisor's news to those who have asked.
    pub(super) fn answer_for_supervisor(&mut self) {
        let links = &mut self.membership.links;
        while let Some(output) = self.supervisor.poll_output() {
            match output {
                supervisor::Output::Progress(ticket, progress) => {
                    self.requests.progress(ticket, progress, &mut self.callers, links);
                }
                supervisor::Output::Done(ticket, result) => {
                    self.requests.answer(
                        ticket,
                        result.map(Answer::Process),
                        &mut self.callers,
                        links,
                    );
                }
            }
        }
    }
}

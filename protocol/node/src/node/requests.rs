//! Carries out requests to this machine's instances, whoever has made them.

use super::Node;
use crate::requests::{Answer, Request, Task};
use crate::supervisor::api::Params;
use crate::supervisor::{self, Call};

impl Node {
    /// Hands `task` to the part that can do it.
    pub(super) fn carry_out(&mut self, task: Task) {
        let Task { ticket, name, hint, request, from_peer } = task;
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

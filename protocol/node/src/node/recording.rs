//! Gives the recorder what it reads of the other parts.

use playsync_protocol::api::Request;

use super::Node;
use super::io::Output;
use crate::recording::Sources;
use crate::session::Connection;
use crate::timer::Timers;

impl Node {
    pub(super) fn advance_recorder(&mut self, timers: &mut Timers) {
        self.recorder.shoot_trouble(timers.now, self.sessions.plays());
        if self.recorder.is_due(timers) {
            self.tick_recorder(timers);
        }
        self.ask_for_pictures();
    }

    /// Has the last picture of an editor's games taken, if `request` would end them.
    pub(super) fn shoot_before(&mut self, connection: Connection, request: &Request) {
        if matches!(request, Request::Halt { .. } | Request::Stop { .. } | Request::Quit { .. })
            && let Some((id, _)) = self.sessions.local.editor_at(connection)
        {
            self.recorder.shoot_end(self.now.time, id, self.sessions.plays());
            self.ask_for_pictures();
        }
    }

    fn ask_for_pictures(&mut self) {
        for (ticket, id, order) in self.recorder.requests.unsent.drain(..) {
            let local = &self.sessions.local;
            self.bridges.send(self.now.time, (ticket, None), (id, order), local, &mut self.callers);
        }
    }

    fn tick_recorder(&mut self, timers: &mut Timers) {
        let plays = self.sessions.plays();
        let status = self.recorder.wants_status(plays).then(|| self.status(timers.now));
        let mut sources = Sources {
            now: self.now,
            plays,
            readings: &self.readings,
            checks: &self.checks,
            drive: &self.drive,
            logs: &mut self.logs,
            status,
        };
        self.recorder.tick(&mut sources, &self.callers, &mut self.membership.links);
        self.outputs.extend(self.recorder.orders.drain(..).map(Output::Record));
        // This sets the timer for the next tick.
        self.recorder.is_due(timers);
    }

    /// Writes down what has happened since the last tick, as the node stops.
    pub(super) fn finish_recording(&mut self) {
        self.recorder.review_by(self.now.time);
        self.advance_recorder(&mut Timers::new(self.now.time));
    }
}

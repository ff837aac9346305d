//! Composes what looks inside a playtest: readings, checks, relays and the comparison of files.

use playsync_protocol::event::EventKind;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::Status;

use super::Node;
use super::io::Output;
use crate::play::in_order;
use crate::timer::Timers;

impl Node {
    /// Brings the relays and the comparison of files in line with the sessions, which have changed.
    pub(super) fn follow_sessions(&mut self) {
        let wanted = self.sessions.lineup().wanted_relays();
        self.relays.follow_project(wanted, &mut self.sessions.local, &mut self.readings);
        self.relays.steer(self.sessions.plays(), self.sessions.lineup(), &mut self.readings);
        self.outputs
            .extend(self.relays.orders.drain(..).map(|(id, order)| Output::Relay(id, order)));
        for event in std::mem::take(&mut self.relays.events) {
            self.publish(event);
        }

        let news =
            self.files.advance(self.sessions.plays(), &self.readings, &mut self.membership.links);
        self.outputs.extend(self.files.orders.drain(..).map(Output::Scan));
        for session in news {
            if let Some(text) = self.status(self.now.time).differing_files(&session) {
                self.announce(&session.clone(), EventKind::new_differs(session, text));
            }
        }
    }

    pub(super) fn advance_checks(&mut self, timers: &mut Timers) {
        for news in self.checks.advance(timers, self.sessions.plays(), &mut self.membership.links) {
            if news.is_first {
                self.sessions.pause_for_desync(timers.now, &news.session);
            }
            let event = EventKind::new_desync(news.session.clone(), news.desync);
            self.announce(&news.session, event);
        }
        if std::mem::take(&mut self.checks.has_changed) {
            self.note_change();
        }
    }

    pub(super) fn advance_readings(&mut self, timers: &mut Timers) {
        let due = self.readings.poll_sample(timers, self.sessions.plays()).into_iter();
        let games: Vec<_> =
            due.filter_map(|id| Some((self.supervisor.processes_of(&id)?, id))).collect();
        self.outputs.extend((!games.is_empty()).then_some(Output::Measure(games)));
        self.readings.advance(timers, self.sessions.plays(), &mut self.membership.links);
        if std::mem::take(&mut self.readings.has_changed) {
            self.note_measurement();
        }
    }

    /// Completes each session's findings with those of its checks and files, and puts them in order.
    pub(super) fn add_findings(&self, status: &mut Status) {
        let mut sessions = std::mem::take(&mut status.sessions);
        for session in &mut sessions {
            self.checks.fill_in(session, self.sessions.plays());
            let differs = status.differing_files(&session.name);
            session.findings.extend(differs.map(|text| Finding::new(FindingKind::Differs, text)));
            session.uncompared = self.files.why_uncompared(session, status);
            in_order(&mut session.findings);
            if session.name == status.session.name {
                status.session.clone_from(session);
            }
        }
        status.sessions = sessions;
    }

    /// Tells observers, and the consoles of the session's editors.
    pub(super) fn announce(&mut self, session: &str, event: EventKind) {
        self.sessions.local.tell(session, &event.to_string());
        self.has_session_news = true;
        self.publish(event);
    }
}

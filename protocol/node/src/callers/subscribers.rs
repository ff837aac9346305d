//! Subscribers, and the recent past that a new one can ask for.

use std::sync::Arc;

use playsync_protocol::api::{Message, Subscribe};
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::status::Status;

use super::Callers;
use crate::session::Connection;

const HISTORY_BYTES: usize = 256 << 10;

impl Callers {
    /// Adds a subscriber. `logs` are the lines that come with the recent past.
    pub(crate) fn subscribe(&mut self, connection: Connection, wants: Subscribe, logs: &[Event]) {
        if wants.history {
            let logs = logs.iter().map(|event| (event.time_ms, line("event", event)));
            for (time_ms, line) in self.history.clone().into_iter().chain(logs) {
                self.offer(connection, time_ms, line);
            }
        }
        self.open.entry(connection).and_modify(|caller| caller.subscription = Some(wants));
    }

    pub(crate) fn want_logs(&self) -> bool {
        !self.subscribers(|wants| wants.logs).is_empty()
    }

    pub(crate) fn want_status(&self) -> bool {
        !self.subscribers(|wants| wants.status).is_empty()
    }

    /// Log lines go only to those who asked, and are no part of the history.
    pub(crate) fn publish(&mut self, event: &Event) {
        let is_log = matches!(event.kind, EventKind::Log { .. });
        let line = line("event", event);
        for connection in self.subscribers(|wants| wants.logs || !is_log) {
            self.offer(connection, event.time_ms, line.clone());
        }
        if !is_log && line.len() <= HISTORY_BYTES / 8 {
            self.history_bytes += line.len();
            self.history.push_back((event.time_ms, line));
        }
        while self.history_bytes > HISTORY_BYTES {
            self.history_bytes -= self.history.pop_front().map_or(0, |(_, oldest)| oldest.len());
        }
    }

    /// Returns the document's size. One that is behind skips it, and gets a later one.
    pub(crate) fn push_status(&mut self, status: &Status) -> usize {
        let line = line("status", status);
        for connection in self.subscribers(|wants| wants.status) {
            if self.has_room(connection) {
                self.write(connection, line.clone());
            }
        }
        line.len()
    }

    fn subscribers(&self, is_wanted: impl Fn(&Subscribe) -> bool) -> Vec<Connection> {
        let wants = |caller: &super::Caller| caller.subscription.as_ref().is_some_and(&is_wanted);
        let open = self.open.iter().filter(|(_, caller)| wants(caller));
        open.map(|(&connection, _)| connection).collect()
    }

    fn offer(&mut self, connection: Connection, time_ms: u64, event: Arc<str>) {
        let has_room = self.has_room(connection);
        let Some(caller) = self.get(connection) else { return };
        if !has_room {
            return caller.missed += 1;
        }
        if let missed @ 1.. = std::mem::take(&mut caller.missed) {
            let text = format!("{missed} events were dropped: this client fell behind");
            let notice = Event::new(time_ms, EventKind::new_notice(text));
            self.write(connection, line("event", &notice));
        }
        self.write(connection, event);
    }
}

fn line(method: &str, params: &impl serde::Serialize) -> Arc<str> {
    Message::notification_line(method, params).into()
}

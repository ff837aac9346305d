//! Editors that behave, for the input to lead astray.

use playsync_node::session::Connection;
use playsync_protocol::Action;
use playsync_protocol::api::{Lead, Message, Request};
use serde_json::json;

use crate::Node;

impl Node {
    /// Attaches an editor that can do everything. The one on connection 1 is a server.
    pub fn attach(&mut self, connection: Connection) {
        let Connection(number) = connection;
        let hello = json!({
            "name": format!("e{number}"),
            "instance": number.to_string(),
            "session": "default",
            "role": (number == 1).then_some("server"),
            "can": ["pause", "step", "hold", "quit", "drive"],
            "state": "editing",
        });
        self.say(connection, &Message::request(1, "hello", hello));
    }

    pub(crate) fn lead(&mut self, connection: Connection, action: Action) {
        self.say(connection, &Message::request(2, "lead", Lead::new(action)));
    }

    /// Answers each request that is waiting, and reports the state that it asked for.
    pub(crate) fn obey(&mut self, connection: Connection) {
        let Some(caller) = self.callers.get_mut(&connection) else { return };
        let mut messages = Vec::new();
        for (id, request) in caller.asked.drain(..) {
            messages.push(Message::response(id.into(), Ok(json!({"ok": true}))));
            let now = caller.frame;
            let (state, frame) = match request {
                Request::Play { hold, .. } => (if hold { "held" } else { "playing" }, 0),
                Request::Pause { frame, .. } => ("paused", frame.unwrap_or(0).max(now)),
                Request::Resume { .. } => ("playing", now),
                Request::Step { frames, to, .. } => {
                    ("paused", to.unwrap_or(now.saturating_add(frames)))
                }
                Request::Stop { .. } => ("editing", 0),
                _ => continue,
            };
            caller.frame = frame;
            messages.push(Message::notification("state", json!({"state": state, "frame": frame})));
        }
        for message in messages {
            // A line may make the node close the connection, which the next must not reopen.
            if self.callers.contains_key(&connection) {
                self.say(connection, &message);
            }
        }
    }

    fn say(&mut self, connection: Connection, message: &Message) {
        self.receive(connection, message.to_line().as_bytes());
    }
}

//! The game behind a bridge that numbers its plays, reports its errors and can be driven.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use playsync_node::Time;
use playsync_node::node::{ApiInput, Input};
use playsync_node::session::Connection;
use playsync_protocol::api::{Capability, Message};
use playsync_protocol::drive::{Act, Order};
use serde_json::{Value, json};

use super::{Editor, World};

#[derive(Default)]
pub(crate) struct Game {
    /// How often each error has happened in the latest play.
    pub errors: BTreeMap<String, u64>,
    /// The inputs that playsync holds.
    pub held: BTreeSet<String>,
    pub(super) orders: VecDeque<(Value, Order)>,
    /// The presses that it has yet to answer, and when they end.
    pub(super) presses: BTreeMap<Time, Vec<Value>>,
}

impl Editor {
    pub(crate) fn add_game(&mut self) {
        self.game = Some(Game::default());
        self.profile.can.extend([Capability::Drive, Capability::Halt]);
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.connection.is_some()
    }

    /// Has the error `text` happen once more.
    pub(crate) fn fail(&mut self, text: &str) {
        *self.game.as_mut().unwrap().errors.entry(text.to_owned()).or_default() += 1;
        self.tell_errors();
    }

    /// Sends the whole table, which the local API says does no harm.
    pub(super) fn tell_errors(&mut self) {
        let errors = self.game.as_ref().map(|game| game.errors.clone());
        for (text, total) in errors.unwrap_or_default() {
            let error = json!({"kind": "script", "text": text, "play": self.plays, "total": total});
            self.say(Message::notification("error", error));
        }
    }

    pub(super) fn run_game(&mut self, now: Time) {
        let Some(game) = &mut self.game else { return };
        if self.connection.is_none() {
            game.orders.clear();
            game.presses.clear();
        }
        let ended = game.presses.extract_if(..=now, |_, _| true);
        let mut done: Vec<_> = ended.flat_map(|(_, ids)| ids).collect();
        for (id, order) in game.orders.drain(..) {
            match order.act {
                _ if order.dry => {}
                Act::Hold { input } => _ = game.held.insert(input.to_string()),
                Act::Release { input: Some(input) } => _ = game.held.remove(&input.to_string()),
                Act::Release { input: None } => game.held.clear(),
                Act::Press { input, frames } => {
                    game.held.remove(&input.to_string());
                    game.presses.entry(now + self.frame_time * frames as u32).or_default().push(id);
                    continue;
                }
                _ => {}
            }
            done.push(id);
        }
        if self.connection.is_none() || !self.state.is_in_play() {
            game.held.clear();
        }
        for id in done {
            self.say(Message::response(id, Ok(json!({"frame": self.frame(now)}))));
        }
    }
}

impl World {
    /// Gives a command from a client of its own, as the command line does.
    pub(crate) fn command(&mut self, node: usize, method: &str, params: Value) -> Connection {
        self.trace(format_args!("node {node} is told {method} {params}"));
        self.connections += 1;
        let connection = Connection(self.connections);
        let hello = Message::request(0, "hello", json!({"client": true}));
        let call = Message::request(0, method, params);
        for input in [ApiInput::Opened, ApiInput::Message(hello), ApiInput::Message(call)] {
            self.input(node, Input::Api(connection, input));
        }
        connection
    }

    pub(crate) fn kill_command(&mut self, node: usize, connection: Connection) {
        self.trace(format_args!("a command of node {node} is killed"));
        self.input(node, Input::Api(connection, ApiInput::Ended));
    }
}

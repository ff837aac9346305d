//! The connections of the local API: who is on each, and what is written to it.

mod subscribers;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use playsync_protocol::api::{Message, RpcError, Subscribe};
use playsync_protocol::limits;
use serde::Serialize;
use serde_json::{Value, json};

use crate::rejections::ApiRefusal;
use crate::session::Connection;
use crate::supervisor::system::Origin;

/// Connections that have not said `hello`. One more displaces the oldest.
/// There is room for every editor to come back at once when the node restarts.
const STRANGERS: usize = limits::EDITORS + 16;
/// Past this backlog, lines that can be done without are not queued.
const CONGESTED_BYTES: usize = 1 << 20;
/// Past this backlog the client is not reading, and is disconnected.
const STALLED_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
pub(crate) struct Callers {
    open: BTreeMap<Connection, Caller>,
    /// Recent events with their times, for new subscribers.
    history: VecDeque<(u64, Arc<str>)>,
    history_bytes: usize,
    /// Lines to write. A connection without a line is to be closed.
    pub outputs: VecDeque<(Connection, Option<Arc<str>>)>,
}

#[derive(Debug, Default)]
pub(crate) struct Caller {
    pub role: Role,
    /// Where its `hello` came from.
    pub origin: Origin,
    /// It will send nothing more.
    pub has_ended: bool,
    queued_bytes: usize,
    subscription: Option<Subscribe>,
    /// Events that it was too slow for, and has not been told of.
    missed: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Stranger,
    Client,
    Editor,
}

/// Where the answer to one request goes.
#[derive(Debug, Clone)]
pub(crate) struct Reply {
    pub connection: Connection,
    pub id: Value,
}

impl Callers {
    pub(crate) fn open(&mut self, connection: Connection) {
        let strangers: Vec<_> = self.with_role(Role::Stranger).collect();
        if strangers.len() >= STRANGERS {
            self.close(strangers[0]);
        }
        self.open.insert(connection, Caller::default());
    }

    /// Ends a connection, after a brief try at what is queued.
    pub(crate) fn close(&mut self, connection: Connection) {
        if self.open.remove(&connection).is_some() {
            self.outputs.push_back((connection, None));
        }
    }

    pub(crate) fn get(&mut self, connection: Connection) -> Option<&mut Caller> {
        self.open.get_mut(&connection)
    }

    /// Gives a stranger its role.
    pub(crate) fn admit(&mut self, connection: Connection, role: Role) -> Result<(), ApiRefusal> {
        let others = self.with_role(role).filter(|&other| other != connection).count();
        if role == Role::Client && others >= limits::CLIENTS {
            return Err(ApiRefusal::TooManyClients);
        }
        self.open.entry(connection).and_modify(|caller| caller.role = role);
        Ok(())
    }

    /// Whether any editor or client is connected.
    pub(crate) fn is_used(&self) -> bool {
        self.open.values().any(|caller| caller.role != Role::Stranger)
    }

    pub(crate) fn is_open(&self, connection: Connection) -> bool {
        self.open.contains_key(&connection)
    }

    pub(crate) fn has_room(&self, connection: Connection) -> bool {
        self.open.get(&connection).is_some_and(|caller| caller.queued_bytes < CONGESTED_BYTES)
    }

    pub(crate) fn handle_written(&mut self, connection: Connection, bytes: usize) {
        if let Some(caller) = self.get(connection) {
            caller.queued_bytes = caller.queued_bytes.saturating_sub(bytes);
        }
    }

    /// Queues a message that must arrive, or else ends the connection.
    pub(crate) fn send(&mut self, connection: Connection, message: &Message) {
        match self.get(connection) {
            Some(caller) if caller.queued_bytes > STALLED_BYTES => self.close(connection),
            _ => self.write(connection, message.to_line().into()),
        }
    }

    pub(crate) fn notify(&mut self, connection: Connection, method: &str, params: impl Serialize) {
        self.send(connection, &Message::notification(method, params));
    }

    pub(crate) fn answer(&mut self, reply: Reply, result: Result<impl Serialize, RpcError>) {
        self.send(reply.connection, &Message::response(reply.id, result.map(|value| json!(value))));
    }

    pub(crate) fn fail(&mut self, reply: Reply, error: RpcError) {
        self.answer(reply, Err::<(), _>(error));
    }

    fn write(&mut self, connection: Connection, line: Arc<str>) {
        if let Some(caller) = self.open.get_mut(&connection) {
            caller.queued_bytes += line.len();
            self.outputs.push_back((connection, Some(line)));
        }
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = Connection> {
        self.open.iter().filter(move |(_, caller)| caller.role == role).map(|(&id, _)| id)
    }
}

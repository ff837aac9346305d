//! The node's `drive` requests. The bridge answers those for watched values, and passes on the rest.

use std::sync::{Arc, Weak};

use playsync_protocol::EditorState;
use playsync_protocol::api::{Message, RpcError};
use playsync_protocol::drive::{Act, Acted, MissKind, Order};
use serde_json::{Value, json};

use super::shared::Shared;
use crate::drive::Failure;

/// A `drive` request. Hand it to [`Driver::serve`](crate::Driver::serve).
#[derive(Debug)]
#[must_use = "the user's command waits for its answer"]
pub struct DriveCall {
    pub(crate) order: Order,
    /// Whether its text goes into a field that hides it.
    pub(crate) is_secret: bool,
    pub(crate) asker: Asker,
    id: Value,
}

/// The connection that a request came by.
#[derive(Debug, Clone, Default)]
pub(crate) struct Asker {
    shared: Weak<Shared>,
    connection: u64,
}

impl DriveCall {
    pub(super) fn new(order: Order, id: Value, shared: &Arc<Shared>, connection: u64) -> Self {
        let asker = Asker { shared: Arc::downgrade(shared), connection };
        Self { order, is_secret: false, asker, id }
    }

    /// Answers it if that needs nothing of the engine, and otherwise gives it back.
    pub(super) fn screen(self, shared: &Shared, has_driver: bool) -> Option<Self> {
        let state = shared.lock();
        let result = match (&self.order.act, state.hello.state.state) {
            (_, EditorState::Editing | EditorState::Exiting) => Err("has left the play".into()),
            (_, EditorState::Entering) => Err(Failure::miss(MissKind::Loading, [], None)),
            (Act::Get { what }, _) => state.watches.get(what),
            (Act::Release { input: None }, _) if !has_driver => Ok(Value::Null),
            _ if has_driver => return Some(self),
            (act, _) => Err(Failure::Refused(format!(
                "cannot `{}`, since it only gives its watched values; implement `Driven` for it",
                json!(act)["do"].as_str().unwrap_or_default()
            ))),
        };
        drop(state);
        self.answer(result);
        None
    }

    pub(crate) fn answer(self, result: Result<Value, Failure>) {
        let Some(shared) = self.asker.shared.upgrade() else { return };
        let mut acted = Acted::default();
        acted.frame = shared.lock().hello.state.frame;
        acted.secret = self.is_secret;
        let result = match result {
            Ok(value) => {
                acted.value = value;
                Ok(json!(acted))
            }
            Err(Failure::Miss(miss)) => {
                acted.miss = Some(miss);
                Ok(json!(acted))
            }
            Err(Failure::Refused(reason)) => Err(RpcError::failed(reason)),
        };
        let response = Message::response(self.id, result);
        shared.update(|state| {
            if state.connection == self.asker.connection {
                state.send(&response);
            }
        });
    }
}

impl Asker {
    /// The state that this node was last told of, unless it has gone.
    pub(crate) fn state(&self) -> Option<EditorState> {
        let shared = self.shared.upgrade()?;
        let state = shared.lock();
        let is_there = state.connection == self.connection && state.socket.is_some();
        is_there.then_some(state.hello.state.state)
    }
}

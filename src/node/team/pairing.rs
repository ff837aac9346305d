//! The pairings under way: at most one code on show, and one being tried.

use playsync_certs::pairing::Code;
use playsync_protocol::api::{Message, RpcError};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::guest::Search;
use super::{Shared, api, guest, host};
use crate::node::api::Reply;
use crate::node::core::Core;
use crate::node::mesh::{Mesh, PairChannel, Scope};

pub(super) struct Pairing {
    shared: Shared,
    /// The way to the task that shows a code. Dropping it withdraws the code.
    guests: Option<mpsc::Sender<PairChannel>>,
    hosting: JoinSet<()>,
    joining: JoinSet<()>,
}

impl Pairing {
    pub(super) fn new(shared: Shared) -> Self {
        Self { shared, guests: None, hosting: JoinSet::new(), joining: JoinSet::new() }
    }

    pub(super) fn offer(&mut self, params: Value, reply: Reply, core: &Core) {
        let lifetime = match Message::params(params).and_then(|offer| host::lifetime(&offer)) {
            Ok(lifetime) => lifetime,
            Err(error) => return reply.fail(error),
        };
        let (shared, port) = (self.shared.clone(), core.mesh.port());
        let (sender, guests) = mpsc::channel(4);
        self.guests = Some(sender);
        core.mesh.offer_pairing(true);
        while self.hosting.try_join_next().is_some() {}
        self.hosting.spawn(async move {
            let result = host::run(&shared, guests, lifetime, port, &reply).await;
            reply.send(result);
        });
    }

    pub(super) fn join(&mut self, params: Value, reply: Reply, core: &Core) {
        let read = |join: api::Join| {
            Ok((join.code.parse::<Code>().map_err(RpcError::invalid)?, join.peer))
        };
        let (code, peer) = match Message::params(params).and_then(read) {
            Ok(join) => join,
            Err(error) => return reply.fail(error),
        };
        while self.joining.try_join_next().is_some() {}
        if !self.joining.is_empty() {
            return reply.fail(RpcError::failed("this node is trying another code; wait for that"));
        }
        let (shared, scope) = (self.shared.clone(), Scope::new(&core.settings.interfaces));
        let search = Search { dialer: core.mesh.dialer(), scope, peer };
        self.joining.spawn(async move {
            tokio::select! {
                result = guest::run(&shared, search, code) => reply.send(result),
                () = reply.abandoned() => {}
            }
        });
    }

    /// Hands a guest to the code on show. Without one, or with too many, the guest is dropped.
    pub(super) fn receive(&self, guest: PairChannel) {
        if let Some(guests) = &self.guests {
            let _ = guests.try_send(guest);
        }
    }

    /// Waits until the code on show is used, spent or expired. Cancel-safe.
    pub(super) async fn offer_ended(&self) {
        match &self.guests {
            Some(guests) => guests.closed().await,
            None => std::future::pending().await,
        }
    }

    pub(super) fn withdraw(&mut self, mesh: &Mesh) {
        self.guests = None;
        mesh.offer_pairing(false);
    }
}

//! The machines whose nodes are listed: their names, and where games reach them.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use playsync_protocol::NodeId;
use playsync_protocol::api::Server;

use crate::access::how_to_share;
use crate::model::Record;

/// Another node's machine.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Machine {
    /// Its label.
    pub name: String,
    /// Where a game on this machine reaches it.
    pub address: Option<IpAddr>,
    /// Where its node answered the handshake.
    pub linked_at: SocketAddr,
}

/// This machine and its peers.
#[derive(Debug)]
pub(crate) struct Machines {
    pub own: NodeId,
    own_name: String,
    peers: BTreeMap<NodeId, Machine>,
}

impl Machines {
    pub(super) fn new(own: NodeId, own_name: String) -> Self {
        Self { own, own_name, peers: BTreeMap::new() }
    }

    pub(crate) fn insert(&mut self, id: NodeId, machine: Machine) {
        self.peers.insert(id, machine);
    }

    pub(super) fn remove(&mut self, id: NodeId) {
        self.peers.remove(&id);
    }

    pub(crate) fn peer(&self, id: NodeId) -> Option<&Machine> {
        self.peers.get(&id)
    }

    pub(super) fn peer_ids(&self) -> impl Iterator<Item = &NodeId> {
        self.peers.keys()
    }

    /// Asks `find` for the address of a peer's machine, if it has none yet.
    pub(crate) fn fill_in_address(&mut self, id: NodeId, find: impl FnOnce() -> Option<IpAddr>) {
        if let Some(machine) = self.peers.get_mut(&id) {
            machine.address = machine.address.or_else(find);
        }
    }

    /// The name of this machine or of a peer's.
    pub(crate) fn name(&self, node: NodeId) -> String {
        if node == self.own {
            return self.own_name.clone();
        }
        self.peer(node).map_or_else(|| node.short(), |machine| machine.name.clone())
    }

    /// Where a game on this machine reaches `server`.
    pub(super) fn locate(&self, server: &Record) -> Option<Server> {
        if server.node == self.own {
            return Some(Server::local(server.about.port));
        }
        Some(Server::new(self.peer(server.node)?.address?, server.about.port))
    }

    /// Says how the machine `owner` comes to share its games' text and data with this one.
    pub(crate) fn how_to_share(&self, owner: NodeId) -> String {
        how_to_share(&self.name(owner), &self.own_name)
    }
}

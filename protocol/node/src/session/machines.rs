//! The machines whose nodes are listed: their names, and where games reach them.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use playsync_protocol::NodeId;
use playsync_protocol::api::Server;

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
#[derive(Debug, derive_new::new)]
pub(crate) struct Machines {
    pub own: NodeId,
    own_name: String,
    #[new(default)]
    pub peers: BTreeMap<NodeId, Machine>,
}

impl Machines {
    /// The name of this machine or of a peer's.
    pub(crate) fn name(&self, node: NodeId) -> String {
        if node == self.own {
            return self.own_name.clone();
        }
        self.peers.get(&node).map_or_else(|| node.short(), |machine| machine.name.clone())
    }

    /// Where a game on this machine reaches `server`.
    pub(super) fn locate(&self, server: &Record) -> Option<Server> {
        if server.node == self.own {
            return Some(Server::local(server.about.port));
        }
        Some(Server::new(self.peers.get(&server.node)?.address?, server.about.port))
    }

    /// Says how the machine `owner` comes to share its games' text and data with this one.
    pub(crate) fn how_to_share(&self, owner: NodeId) -> String {
        let owner = self.name(owner);
        format!("withheld; to share it, run `playsync follow {}` on {owner}", self.own_name)
    }
}

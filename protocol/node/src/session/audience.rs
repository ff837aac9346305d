//! The linked peers, and which of them may have the data of which games.

use playsync_protocol::NodeId;

use super::machines::Machines;
use crate::access::{Access, Right};
use crate::replication::Replication;

/// Whom readings, checks and lists of files are sent to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Audience<'a> {
    pub access: &'a Access,
    pub machines: &'a Machines,
    pub(super) replication: &'a Replication,
}

impl Audience<'_> {
    /// This node.
    pub(crate) fn own(self) -> NodeId {
        self.machines.own
    }

    pub(crate) fn linked(self) -> impl Iterator<Item = NodeId> {
        self.replication.linked()
    }

    pub(crate) fn is_linked(self, peer: NodeId) -> bool {
        self.replication.is_linked(peer)
    }

    /// Whether `peer` may have the text and data of the games in `session`.
    pub(crate) fn shares_with(self, peer: NodeId, session: &str) -> bool {
        self.access.allows(peer, Right::GameData(session))
    }

    /// The linked peers that have an editor in `session`, and may have its games' data.
    pub(crate) fn partners_in(self, session: &str) -> impl Iterator<Item = NodeId> {
        self.linked().filter(move |peer| {
            self.shares_with(*peer, session) && self.replication.has_editor_in(*peer, session)
        })
    }
}

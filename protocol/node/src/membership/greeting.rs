//! Connections that are still in their handshake.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use playsync_protocol::NodeId;

use super::io::LinkId;
use crate::Time;

/// The connections that are no link yet. `Dials` and `Admission` bound their number.
#[derive(Debug, Default)]
pub(super) struct Greetings {
    pub open: BTreeMap<LinkId, Greeting>,
    pub pairings: Vec<LinkId>,
    pub last_id: u64,
}

#[derive(Debug)]
pub(super) struct Greeting {
    pub address: SocketAddr,
    pub is_dialled: bool,
    /// The key that the other side has proved, and when to give up on the rest.
    pub secured: Option<(NodeId, Time)>,
}

impl Greetings {
    pub(super) fn has(&self, id: LinkId) -> bool {
        self.open.contains_key(&id) || self.pairings.contains(&id)
    }

    pub(super) fn begin(&mut self, address: SocketAddr, is_dialled: bool) -> LinkId {
        self.last_id += 1;
        self.open.insert(LinkId(self.last_id), Greeting { address, is_dialled, secured: None });
        LinkId(self.last_id)
    }

    pub(super) fn peer(&self, id: LinkId) -> Option<(NodeId, SocketAddr, bool)> {
        let greeting = self.open.get(&id)?;
        Some((greeting.secured?.0, greeting.address, greeting.is_dialled))
    }
}

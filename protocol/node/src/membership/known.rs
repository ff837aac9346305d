//! Where peers were last reached, kept across restarts so that a node rejoins without discovery.

use std::net::SocketAddr;

use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};

const KEPT_DAYS: u64 = 30;

/// The contents of `peers.json`, the latest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownPeers {
    peers: Vec<KnownPeer>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct KnownPeer {
    id: NodeId,
    address: SocketAddr,
    /// When it was last linked with, in days since 1970.
    day: u64,
}

impl KnownPeers {
    /// Each peer, and its address.
    pub fn addresses(&self) -> impl Iterator<Item = (NodeId, SocketAddr)> {
        self.peers.iter().take(limits::NODES).map(|peer| (peer.id, peer.address))
    }

    pub(crate) fn note(&mut self, id: NodeId, address: SocketAddr, wall_ms: u64) {
        let peer = KnownPeer { id, address, day: wall_ms / 86_400_000 };
        if !self.peers.contains(&peer) {
            self.peers.retain(|old| old.id != id && old.address != address);
            self.peers.insert(0, peer);
            self.trim();
        }
    }

    /// Age counts from the latest link, not from today, so a node that was off forgets nobody.
    fn trim(&mut self) {
        let latest = self.peers.first().map_or(0, |peer| peer.day);
        self.peers.retain(|peer| latest.saturating_sub(peer.day) <= KEPT_DAYS);
        self.peers.truncate(limits::NODES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peer(id: u8, host: u8, day: u64) -> KnownPeer {
        let address = ([10, 0, 0, host], 8053).into();
        KnownPeer { id: NodeId::from_bytes([id; 16]), address, day }
    }

    fn note(known: &mut KnownPeers, KnownPeer { id, address, day }: KnownPeer) {
        known.note(id, address, day * 86_400_000);
    }

    #[test]
    fn golden_file() {
        let golden = r#"{"peers":[{"address":"10.0.0.2:8053","day":20000,"id":"abababababababababababababababab"}],"version":1}"#;
        let known: KnownPeers = serde_json::from_str(golden).unwrap();
        assert_eq!(known.peers, [peer(0xab, 2, 20_000)]);
    }

    #[test]
    fn a_node_has_one_address_and_an_address_one_node() {
        let mut known = KnownPeers { peers: vec![peer(1, 1, 0), peer(2, 2, 0), peer(3, 3, 0)] };
        note(&mut known, peer(1, 2, 0));
        assert_eq!(known.peers, [peer(1, 2, 0), peer(3, 3, 0)]);
    }

    #[test]
    fn a_peer_not_seen_for_a_month_is_forgotten() {
        let mut known = KnownPeers { peers: vec![peer(1, 1, 70), peer(2, 2, 69)] };
        note(&mut known, peer(3, 3, 100));
        assert_eq!(known.peers, [peer(3, 3, 100), peer(1, 1, 70)]);
    }
}

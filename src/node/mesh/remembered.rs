//! Where peers were last reached, kept across restarts so that a node rejoins without discovery.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use playsync_certs::stored::{self, Stored};
use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::shared::{Shared, Topic};

const KEPT_DAYS: u64 = 30;
/// A crowd of new links makes one write in this long.
const BETWEEN_WRITES: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(10);

/// The contents of `peers.json`, the latest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownPeers {
    pub(crate) peers: Vec<KnownPeer>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownPeer {
    pub(crate) id: NodeId,
    pub(crate) address: SocketAddr,
    /// When it was last linked with, in days since 1970.
    day: u64,
}

impl Stored for KnownPeers {
    const VERSION: u32 = 1;
    const FIX: &'static str = "delete it: peers are found again by mDNS and --peer";
}

impl KnownPeers {
    pub(crate) const FILE: &str = "peers.json";

    pub(crate) fn read(home: &Path) -> Result<Self, stored::Error> {
        let mut known: Self = stored::read(&home.join(Self::FILE))?.unwrap_or_default();
        known.trim();
        Ok(known)
    }

    /// Returns whether anything changed.
    fn note(&mut self, peer: KnownPeer) -> bool {
        if self.peers.contains(&peer) {
            return false;
        }
        self.peers.retain(|old| old.id != peer.id && old.address != peer.address);
        self.peers.insert(0, peer);
        self.trim();
        true
    }

    /// Age counts from the latest link, not from today, so a node that was off forgets nobody.
    fn trim(&mut self) {
        let latest = self.peers.first().map_or(0, |peer| peer.day);
        self.peers.retain(|peer| latest.saturating_sub(peer.day) <= KEPT_DAYS);
        self.peers.truncate(limits::NODES);
    }
}

/// Keeps the file up to date, off the loop's thread.
pub(super) struct Remembered {
    known: watch::Sender<KnownPeers>,
    writer: Option<JoinHandle<()>>,
}

impl Remembered {
    /// Reads the file and schedules a dial to everyone in it. One that cannot be read is left alone.
    pub(super) fn start(shared: &Arc<Shared>, home: &Path) -> Self {
        let read = KnownPeers::read(home);
        shared.warn(Topic::Remembered, read.as_ref().err().map(ToString::to_string));
        let readable = read.is_ok();
        let known = read.unwrap_or_default();
        for peer in known.peers.iter().filter(|peer| shared.scope.covers(peer.address)) {
            shared.reschedule(|dials, now| dials.remember(now, peer.address, Some(peer.id)));
        }
        let (known, changes) = watch::channel(known);
        let path = home.join(KnownPeers::FILE);
        Self { known, writer: readable.then(|| tokio::spawn(write(shared.clone(), path, changes))) }
    }

    pub(super) fn note(&self, id: NodeId, address: SocketAddr) {
        let day = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() / 86_400);
        self.known.send_if_modified(|known| known.note(KnownPeer { id, address, day }));
    }

    /// Lets the last change be written.
    pub(super) async fn finish(self) {
        drop(self.known);
        if let Some(writer) = self.writer {
            let _ = timeout(2 * BETWEEN_WRITES, writer).await;
        }
    }
}

async fn write(shared: Arc<Shared>, path: PathBuf, mut changes: watch::Receiver<KnownPeers>) {
    while changes.changed().await.is_ok() {
        let (path, known) = (path.clone(), changes.borrow_and_update().clone());
        let Ok(written) = spawn_blocking(move || stored::write(&path, &known)).await else {
            return;
        };
        let warning = written.as_ref().err().map(|e| format!("peers are not remembered: {e}"));
        shared.warn(Topic::Remembered, warning);

        let mut closing = changes.clone();
        tokio::select! {
            () = sleep(if written.is_ok() { BETWEEN_WRITES } else { AFTER_FAILURE }) => {
                if written.is_err() {
                    changes.mark_changed();
                }
            }
            _ = closing.wait_for(|_| false) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peer(id: u8, host: u8, day: u64) -> KnownPeer {
        let address = ([10, 0, 0, host], 8053).into();
        KnownPeer { id: NodeId::from_bytes([id; 16]), address, day }
    }

    #[test]
    fn golden_file() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join(KnownPeers::FILE);
        let known = KnownPeers { peers: vec![peer(0xab, 2, 20_000)] };
        stored::write(&path, &known).unwrap();
        assert_eq!(
            std::fs::read_to_string(path).unwrap().replace([' ', '\n'], ""),
            r#"{"peers":[{"address":"10.0.0.2:8053","day":20000,"id":"abababababababababababababababab"}],"version":1}"#
        );
        assert_eq!(KnownPeers::read(home.path()).unwrap(), known);
    }

    #[test]
    fn a_node_has_one_address_and_an_address_one_node() {
        let mut known = KnownPeers { peers: vec![peer(1, 1, 0), peer(2, 2, 0), peer(3, 3, 0)] };
        assert!(!known.note(peer(2, 2, 0)));
        assert!(known.note(peer(1, 2, 0)));
        assert_eq!(known.peers, [peer(1, 2, 0), peer(3, 3, 0)]);
    }

    #[test]
    fn a_peer_not_seen_for_a_month_is_forgotten() {
        let mut known = KnownPeers { peers: vec![peer(1, 1, 70), peer(2, 2, 69)] };
        known.note(peer(3, 3, 100));
        assert_eq!(known.peers, [peer(3, 3, 100), peer(1, 1, 70)]);
    }
}

//! Whether a server on this machine listens. One look at the system's tables serves all relays.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::process;

/// A scan stays valid for this many times as long as it took, within the bounds below.
const REST: u32 = 50;
const LEAST_REST: Duration = Duration::from_millis(50);
const LONGEST_REST: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Servers(Mutex<BTreeMap<SocketAddr, Sighting>>);

#[derive(Clone, Copy)]
pub(super) struct Sighting {
    /// Also true where that cannot be known, as for another machine.
    pub may_listen: bool,
    pub good_until: Instant,
    began: Instant,
}

impl Servers {
    /// What is known of `server`, from a look that began no earlier than `since`.
    pub(super) async fn look(&self, server: SocketAddr, since: Instant) -> Sighting {
        let mut known = self.0.lock().await;
        let began = Instant::now();
        known.retain(|_, sighting| sighting.good_until > began);
        if let Some(sighting) = known.get(&server).filter(|sighting| sighting.began >= since) {
            return *sighting;
        }
        let look = move || {
            let is_here = UdpSocket::bind((server.ip(), 0)).is_ok();
            !is_here || process::has_tcp_listener(server.port()).unwrap_or(true)
        };
        let may_listen = tokio::task::spawn_blocking(look).await.unwrap_or(true);
        let rest = (began.elapsed() * REST).clamp(LEAST_REST, LONGEST_REST);
        let sighting = Sighting { may_listen, good_until: Instant::now() + rest, began };
        known.insert(server, sighting);
        sighting
    }
}

//! The warning that two machines hold one key.

use std::net::SocketAddr;
use std::time::Duration;

use playsync_protocol::NodeId;

use crate::Time;
use crate::wire::{Failure, Refusal};

/// Longer than a refused node waits between dials, so the warning lasts as long as the fault.
const SHOWN_FOR: Duration = Duration::from_secs(45);
/// A new key in a shared folder would replace that of both machines.
pub const CLONE_FIX: &str = "if they share one home folder, give each its own with \
    PLAYSYNC_HOME; if it was copied, run `playsync id --new` on one of them, then pair again if \
    in secure mode";

#[derive(Debug, Default)]
pub(super) struct Clones {
    latest: Option<(Time, String)>,
}

impl Clones {
    /// Looks at a `failure` with the node `peer` at `address` for signs of a clone.
    pub(super) fn note(
        &mut self,
        now: Time,
        own: NodeId,
        address: SocketAddr,
        peer: Option<NodeId>,
        failure: Failure,
    ) {
        use Refusal::Cloned;
        let Some(peer) = peer else { return };
        let host = address.ip();
        let finding = match failure {
            Failure::Refused(Cloned) | Failure::RefusedByPeer(Cloned) if peer == own => {
                format!("this node and the one at {host} share a key")
            }
            Failure::Refused(Cloned) => {
                format!("the node at {host} and another share the key {}", peer.short())
            }
            Failure::RefusedByPeer(Cloned) => {
                format!("{host} says that this node and another share a key")
            }
            _ => return,
        };
        self.latest = Some((now, format!("cloned key: {finding}; {CLONE_FIX}")));
    }

    pub(super) fn warning(&self, now: Time) -> Option<String> {
        let (seen, text) = self.latest.as_ref()?;
        (now < *seen + SHOWN_FOR).then(|| text.clone())
    }
}

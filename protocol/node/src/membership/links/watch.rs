//! Finds the dead in a large mesh, without a heartbeat a second between every two nodes.
//!
//! A node watches the two peers that are next to it in the order of ids. When one misses a beat, it
//! tells the others, and each of them probes that peer. Nobody takes another's word for a death.

use std::time::Duration;

use playsync_protocol::NodeId;

use super::Links;
use crate::Time;
use crate::membership::liveness::{ALL_WATCHED, Liveness};
use crate::wire::{Envelope, Missed};

/// The time over which all links are probed, so that a whole mesh does not do it at one instant.
const SWEEP: Duration = Duration::from_millis(400);

impl Links {
    /// Sets each link's beat. Call it when one has begun or ended.
    pub(super) fn choose_watched(&mut self, now: Time) {
        let mut ring: Vec<_> = self.linked().collect();
        ring.sort_unstable_by_key(|&node| (node < self.own.id, node));
        let links = ring.len();
        for (place, node) in ring.into_iter().enumerate() {
            let watches = links <= ALL_WATCHED || place == 0 || place == links - 1;
            self.change_beat(node, |liveness| liveness.pace(now, links, watches));
        }
    }

    pub(super) fn tell_missed(&mut self, missed: NodeId) {
        if self.by_link.len() > ALL_WATCHED {
            let others: Vec<_> = self.linked().filter(|node| *node != missed).collect();
            self.send(&others, &Envelope::seal(&Missed(missed)));
        }
    }

    /// However often it is told, it probes a peer that answers no more than one that it watches.
    pub(super) fn handle_missed(&mut self, now: Time, Missed(node): Missed) {
        self.change_beat(node, |liveness| liveness.doubt(now, 1));
    }

    /// Probes every link once, since whatever has silenced one peer may have taken another together
    /// with both its watchers.
    pub(super) fn doubt_all(&mut self, now: Time) {
        let nodes: Vec<_> = self.linked().collect();
        let step = SWEEP / nodes.len().max(1) as u32;
        for (place, node) in nodes.into_iter().enumerate() {
            self.change_beat(node, |liveness| liveness.doubt(now + step * place as u32, 2));
        }
    }

    fn change_beat(&mut self, node: NodeId, change: impl FnOnce(&mut Liveness)) {
        let Some(link) = self.peers.get_mut(&node).and_then(|peer| peer.link.as_mut()) else {
            return;
        };
        let before = link.liveness.deadline();
        change(&mut link.liveness);
        if link.liveness.deadline() != before {
            self.reschedule(node);
        }
    }
}

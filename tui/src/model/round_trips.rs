//! Each peer's round trip, sampled once a second.

use std::collections::{HashMap, VecDeque};
use std::mem;

use playsync_protocol::NodeId;
use playsync_protocol::status::{Link, PeerStatus};

const SAMPLES_KEPT: usize = 120;

#[derive(Debug, Default)]
pub(crate) struct RoundTrips(HashMap<NodeId, VecDeque<Option<f64>>>);

impl RoundTrips {
    /// A peer that doesn't answer gets a gap, as do all while the status is not `fresh`.
    pub(crate) fn sample(&mut self, peers: &[PeerStatus], fresh: bool) {
        let mut earlier = mem::take(&mut self.0);
        for peer in peers {
            let mut samples = earlier.remove(&peer.id).unwrap_or_default();
            if samples.len() == SAMPLES_KEPT {
                samples.pop_front();
            }
            samples.push_back(peer.rtt_ms.filter(|_| fresh && peer.link == Link::Connected));
            self.0.insert(peer.id, samples);
        }
    }

    /// The last `count` samples, oldest first.
    pub(crate) fn latest(&self, peer: NodeId, count: usize) -> Vec<Option<f64>> {
        let Some(samples) = self.0.get(&peer) else { return Vec::new() };
        samples.range(samples.len().saturating_sub(count)..).copied().collect()
    }
}

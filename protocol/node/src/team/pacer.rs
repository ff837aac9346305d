//! Keeps the gossip of a large team in bounds.
//!
//! If every member passed each admission on to every other, a team that forms all at once would
//! cost the cube of its size. So its members compare digests instead, with one peer at a time, and
//! most of them find that they agree already.

use std::collections::VecDeque;
use std::time::Duration;

use playsync_protocol::NodeId;

use crate::Time;

/// A team with no more keys than this is not paced.
pub(super) const FEW: usize = 16;
const BETWEEN_TURNS: Duration = Duration::from_millis(250);

/// The peers that are due a digest, in turn.
#[derive(Debug, Default)]
pub(super) struct Pacer {
    waiting: VecDeque<NodeId>,
    next_turn: Option<Time>,
}

impl Pacer {
    pub(super) fn enqueue(&mut self, now: Time, peer: NodeId) {
        self.next_turn.get_or_insert(now);
        if !self.waiting.contains(&peer) {
            self.waiting.push_back(peer);
        }
    }

    pub(super) fn forget(&mut self, peer: NodeId) {
        self.waiting.retain(|&waiting| waiting != peer);
    }

    /// When [`Pacer::poll`] next has a peer.
    pub(super) fn deadline(&self) -> Option<Time> {
        self.next_turn.filter(|_| !self.waiting.is_empty())
    }

    /// The peer whose turn it is, if one's has come.
    pub(super) fn poll(&mut self, now: Time) -> Option<NodeId> {
        self.deadline().filter(|&turn| turn <= now)?;
        self.next_turn = Some(now + BETWEEN_TURNS);
        self.waiting.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_peer_is_served_at_once_and_the_others_once_each_in_turn() {
        let mut pacer = Pacer::default();
        let start = Time::default();
        let [a, b, c] = [3, 2, 1].map(|id| NodeId::from_bytes([id; 16]));
        for peer in [a, b, c, b] {
            pacer.enqueue(start, peer);
        }
        assert_eq!([pacer.poll(start), pacer.poll(start)], [Some(a), None]);
        pacer.forget(c);
        assert_eq!(pacer.deadline(), Some(start + BETWEEN_TURNS));
        assert_eq!(pacer.poll(start + BETWEEN_TURNS), Some(b));
        assert_eq!(pacer.deadline(), None);
    }
}

use std::collections::{BTreeSet, VecDeque};

use playsync_protocol::NodeId;
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use super::{Error, Record, Team};

/// Keeps a team the same on linked members.
///
/// Links must deliver in order, or break. When one comes up the two ends compare
/// digests, and send everything only if those differ; after that, only what is new.
#[derive(Debug)]
pub struct Gossip {
    team: Team,
    links: BTreeSet<NodeId>,
    outbox: VecDeque<(NodeId, Message)>,
}

/// What members tell each other.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its field")]
pub enum Message {
    /// A digest of the sender's records.
    Summary { digest: String },
    /// All of the sender's records, in answer to a summary that differed.
    All {
        #[serde(deserialize_with = "super::known_records")]
        records: Vec<Record>,
    },
    /// Records that the receiver may lack.
    More {
        #[serde(deserialize_with = "super::known_records")]
        records: Vec<Record>,
    },
    /// A message that a later release added.
    #[serde(other)]
    Unknown,
}

impl Gossip {
    /// Gossip about `team`, with no links yet.
    pub fn new(team: Team) -> Self {
        Self { team, links: BTreeSet::new(), outbox: VecDeque::new() }
    }

    /// The team as it stands.
    pub fn team(&self) -> &Team {
        &self.team
    }

    /// A link to `peer` came up, or replaced another. The peer need not be a member.
    pub fn handle_link(&mut self, peer: NodeId) {
        self.links.insert(peer);
        self.send(peer, self.summary());
    }

    /// The link to `peer` broke.
    pub fn handle_unlink(&mut self, peer: NodeId) {
        self.links.remove(&peer);
    }

    /// `peer` sent `message` over its link. Unless it is a member, nothing happens.
    pub fn handle_message(&mut self, peer: NodeId, message: Message) -> Result<(), Error> {
        if !self.team.is_member(peer) {
            return Ok(());
        }
        match message {
            Message::Summary { .. } if message != self.summary() => {
                self.send(peer, Message::All { records: self.team.records().cloned().collect() });
                Ok(())
            }
            Message::All { records } => {
                // The peer may have ignored our summary, not knowing us yet.
                let theirs = BTreeSet::from_iter(records);
                let lacks = self.team.records().filter(|record| !theirs.contains(record));
                let lacks: Vec<_> = lacks.cloned().collect();
                let result = self.absorb(theirs, Some(peer));
                self.send_more(peer, &lacks);
                result
            }
            Message::More { records } => self.absorb(records, Some(peer)),
            Message::Summary { .. } | Message::Unknown => Ok(()),
        }
    }

    /// Adds and spreads what `changed`, a copy of the team, has gained on this machine.
    pub fn handle_change(&mut self, changed: &Team) -> Result<(), Error> {
        self.absorb(changed.records().cloned(), None)
    }

    /// The next message to send, and to whom. Drain this after every call.
    pub fn poll_message(&mut self) -> Option<(NodeId, Message)> {
        self.outbox.pop_front()
    }

    fn absorb(
        &mut self,
        records: impl IntoIterator<Item = Record>,
        source: Option<NodeId>,
    ) -> Result<(), Error> {
        let mut new: Vec<_> =
            records.into_iter().filter(|record| !self.team.holds(record)).collect();
        let links: Vec<_> = self.links.iter().map(|&id| (id, self.team.is_member(id))).collect();
        let result = self.team.merge(new.iter().cloned());
        new.retain(|record| self.team.holds(record));
        for (peer, was_member) in links {
            if !was_member {
                self.send(peer, self.summary());
            } else if Some(peer) != source {
                self.send_more(peer, &new);
            }
        }
        result
    }

    fn summary(&self) -> Message {
        let mut digest = Context::new(&SHA256);
        for record in self.team.records() {
            digest.update(&record.signature.0);
        }
        Message::Summary { digest: hex::encode(digest.finish()) }
    }

    fn send_more(&mut self, peer: NodeId, records: &[Record]) {
        if !records.is_empty() {
            self.send(peer, Message::More { records: records.to_vec() });
        }
    }

    /// Records hold names, which are not for strangers.
    fn send(&mut self, peer: NodeId, message: Message) {
        if self.team.is_member(peer) {
            self.outbox.push_back((peer, message));
        }
    }
}

impl Message {
    /// The message as JSON, which for a full team is still within a frame.
    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a message holds only text")
    }

    /// The reverse of [`Message::encode`].
    pub fn decode(bytes: &[u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice(bytes)
    }
}

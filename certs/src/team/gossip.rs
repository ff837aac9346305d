use std::collections::{BTreeSet, VecDeque};

use playsync_protocol::NodeId;
use ring::digest::{Context, SHA256, digest};
use serde::{Deserialize, Serialize};

use super::{Error, Record, Team};

/// Keeps a team the same on linked members.
///
/// Links must deliver in order, or break. When one comes up the two ends compare
/// digests, and if those differ, find out which records each lacks; after that, they send what is new.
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
    /// Which records the sender has, in answer to a summary that differed, or else to such a list.
    Held { marks: BTreeSet<Mark>, answers_a_list: bool },
    /// Records that the receiver may lack.
    More {
        #[serde(deserialize_with = "super::known_records")]
        records: Vec<Record>,
    },
    /// A message that a later release added.
    #[serde(other)]
    Unknown,
}

/// Stands for a record: the first half of its signature's SHA-256.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(#[serde(with = "hex")] [u8; 16]);

fn mark(record: &Record) -> Mark {
    let hash = digest(&SHA256, &record.signature.0);
    Mark(std::array::from_fn(|at| hash.as_ref()[at]))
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
                self.send(peer, Message::Held { marks: self.marks(), answers_a_list: false });
                Ok(())
            }
            Message::Held { marks: theirs, answers_a_list } => {
                let lacks = self.team.records().filter(|record| !theirs.contains(&mark(record)));
                self.send_more(peer, &lacks.cloned().collect::<Vec<_>>());
                // The peer may have sent no summary, or have ignored ours, not knowing us yet.
                let marks = self.marks();
                if !answers_a_list && !theirs.is_subset(&marks) {
                    self.send(peer, Message::Held { marks, answers_a_list: true });
                }
                Ok(())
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

    /// The message that members with the same records would send too.
    pub fn summary(&self) -> Message {
        let mut digest = Context::new(&SHA256);
        for record in self.team.records() {
            digest.update(&record.signature.0);
        }
        Message::Summary { digest: hex::encode(digest.finish()) }
    }

    fn marks(&self) -> BTreeSet<Mark> {
        self.team.records().map(mark).collect()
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

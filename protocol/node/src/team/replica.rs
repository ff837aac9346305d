//! A team as a node runs it.

use std::collections::{BTreeMap, VecDeque};

use playsync_certs::team::{Error, Gossip, Message, Standing, Team};
use playsync_protocol::NodeId;

use super::io::{self, TeamInput, TeamOutput};
use super::pacer::{self, Pacer};
use crate::Time;
use crate::rejections::Reason;
use crate::wire::{Malformed, Refusal};

/// Paces the gossip about a team, and tells its node what has changed.
#[derive(Debug)]
pub struct Replica {
    gossip: Gossip,
    pacer: Pacer,
    /// The standings that the node has been told of.
    told: BTreeMap<NodeId, Standing>,
    outputs: VecDeque<TeamOutput>,
}

impl Replica {
    /// The replica of a `team` that was stored.
    pub fn new(team: Team) -> Self {
        let gossip = Gossip::new(team);
        let mut replica =
            Self { gossip, pacer: Pacer::default(), told: [].into(), outputs: [].into() };
        replica.spread(None);
        replica
    }

    /// The team as it stands.
    pub fn team(&self) -> &Team {
        self.gossip.team()
    }

    /// Adds and spreads what `changed`, a copy of the team, has gained on this machine.
    pub fn merge(&mut self, changed: &Team, is_saved: bool) -> Result<(), Error> {
        let result = self.gossip.handle_change(changed);
        self.outputs.extend((!is_saved).then_some(TeamOutput::Unsaved));
        self.spread(None);
        result
    }

    fn handle_gossip(&mut self, peer: NodeId, body: &[u8]) -> Result<(), Reason> {
        let message = Message::decode(body).map_err(|_| Malformed("its team cannot be read"))?;
        if message == self.gossip.summary() {
            self.pacer.forget(peer);
            return Ok(());
        }
        let before = self.team().records().count();
        let result = self.gossip.handle_message(peer, message);
        // What a member has said holds at once, even if it cannot be saved.
        self.outputs
            .extend((self.team().records().count() != before).then_some(TeamOutput::Unsaved));
        result.map_err(|error| Reason::Team(error.to_string()))
    }

    /// Tells members and the node of whatever has changed, here or at some time through a `source`.
    fn spread(&mut self, source: Option<(Time, NodeId)>) {
        let team = self.gossip.team();
        let mut has_removal = false;
        let mut news = Vec::new();
        for (id, standing) in team.standings() {
            if self.told.insert(id, standing) != Some(standing) {
                has_removal |= standing == Standing::Removed;
                let admission = match standing {
                    Standing::Member => Ok(()),
                    Standing::Stranger => Err(Refusal::NotPaired),
                    Standing::Removed => Err(Refusal::Removed),
                };
                let name = team.name(id).unwrap_or_default().to_owned();
                news.push(TeamOutput::Standing(id, name, admission));
            }
        }
        // Answers, removals and this machine's own changes never wait.
        let paced = source.filter(|_| !has_removal && self.told.len() > pacer::FEW);
        while let Some((peer, message)) = self.gossip.poll_message() {
            match paced {
                Some((now, source))
                    if peer != source || matches!(message, Message::Summary { .. }) =>
                {
                    self.pacer.enqueue(now, peer);
                }
                _ => self.outputs.push_back(TeamOutput::Gossip(peer, message.encode())),
            }
        }
        self.outputs.extend(news);
    }
}

impl io::Teamwork for Replica {
    fn handle(&mut self, now: Time, input: TeamInput<'_>) {
        match input {
            TeamInput::Linked(peer, _) => {
                self.gossip.handle_link(peer);
                self.spread(Some((now, peer)));
            }
            TeamInput::Gone(peer) => {
                self.gossip.handle_unlink(peer);
                self.pacer.forget(peer);
            }
            TeamInput::Gossip(peer, body) if self.team().is_member(peer) => {
                let rejected = self.handle_gossip(peer, body).err();
                self.outputs.extend(rejected.map(|reason| TeamOutput::Rejected(peer, reason)));
                self.spread(Some((now, peer)));
            }
            TeamInput::Gossip(..) => {}
        }
    }

    fn poll_output(&mut self, now: Time) -> Option<TeamOutput> {
        if let Some(peer) = self.pacer.poll(now) {
            self.gossip.handle_link(peer);
            self.spread(None);
        }
        self.outputs.pop_front()
    }

    fn poll_timeout(&self) -> Option<Time> {
        self.pacer.deadline()
    }
}

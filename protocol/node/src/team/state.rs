//! The team as a node holds it in memory. Nothing here touches the disk.

use std::collections::{BTreeMap, BTreeSet};

use playsync_certs::Identity;
use playsync_certs::pairing::Introduction;
use playsync_certs::team::{self, Act, Member, Standing, Team};
use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;

use super::api::{Listing, Removal};
use super::io::{TeamInput, Teamwork};
use super::replica::Replica;
use crate::Time;

/// A team, the gossip about it, and its members' names.
pub struct TeamState {
    identity: Identity,
    /// What this node and its linked peers call themselves now.
    names: BTreeMap<NodeId, String>,
    /// The team, and its gossip.
    pub replica: Replica,
}

impl TeamState {
    /// The stored `team` of the node that has `identity` and `name`.
    pub fn new(identity: Identity, name: &str, team: Team) -> Self {
        let names = BTreeMap::from([(identity.id(), name.to_owned())]);
        Self { identity, names, replica: Replica::new(team) }
    }

    /// The team as it stands.
    pub fn team(&self) -> &Team {
        self.replica.team()
    }

    /// Takes note of `input`.
    pub fn handle(&mut self, now: Time, input: TeamInput<'_>) {
        self.replica.handle(now, input);
        match input {
            TeamInput::Linked(peer, name) => {
                self.names.insert(peer, name.to_owned());
                // A team that is full does without the name.
                let _ = self.learn_name(peer);
            }
            TeamInput::Gone(peer) => _ = self.names.remove(&peer),
            TeamInput::Gossip(..) => {}
        }
    }

    /// What this node tells the other end of a pairing.
    pub fn introduction(&self) -> Introduction {
        Introduction::new(&self.member(self.identity.id()).name, self.team())
    }

    /// A copy of the team with `peer`, who has proved that it has the code, and its team in it.
    pub fn with_paired(
        &self,
        act: Act,
        peer: NodeId,
        introduction: Introduction,
    ) -> Result<(Team, Member), team::Error> {
        introduction.accept(self.team(), &self.identity, act, peer)
    }

    /// A copy of the team with this node's word about `id` in it.
    pub fn with_declared(&self, act: Act, id: NodeId, name: &str) -> Result<Team, team::Error> {
        let mut team = self.team().clone();
        team.declare(&self.identity, act, id, name).map(|()| team)
    }

    /// The key `id`, under its latest name.
    pub fn member(&self, id: NodeId) -> Member {
        let live = self.names.get(&id).map(String::as_str);
        Member::new(id, live.or_else(|| self.team().name(id)).unwrap_or_default())
    }

    /// The result of `trust.list`.
    pub fn list(&self) -> Listing {
        let mut entries: Vec<_> = self.team().entries().collect();
        for entry in &mut entries {
            entry.member = self.member(entry.member.id);
        }
        entries.sort_by(|a, b| a.member.name.cmp(&b.member.name));
        let (members, removed) = entries.into_iter().partition(|entry| entry.removed_by.is_empty());
        Listing { id: self.identity.id(), members, removed }
    }

    /// Who came in through a member that has been `removed`.
    pub fn removal(&self, removed: Member) -> Removal {
        let members = |ids: BTreeSet<NodeId>| ids.into_iter().map(|id| self.member(id)).collect();
        let admitted = members(self.team().admitted_through(removed.id));
        let joined = members(self.team().joined_by(removed.id));
        Removal { removed, admitted, joined }
    }

    /// The key that a user means. A removal is for good, so nothing is guessed.
    pub fn find(&self, wanted: &str) -> Result<NodeId, RpcError> {
        let known = |id: &NodeId| self.team().standing(*id) != Standing::Stranger;
        if let Some(id) = wanted.parse().ok().filter(known) {
            return Ok(id);
        }
        let digits = wanted.to_ascii_lowercase();
        let is_meant = |member: &Member| {
            (!wanted.is_empty() && member.name == wanted)
                || (digits.len() >= 8 && member.id.to_string().starts_with(&digits))
        };
        // A machine that came back with a new key has its old name.
        let Listing { members, removed, .. } = self.list();
        let mut groups = [members, removed].into_iter().map(|entries| {
            entries.into_iter().map(|entry| entry.member).filter(is_meant).collect::<Vec<_>>()
        });
        match groups.find(|found| !found.is_empty()).unwrap_or_default().as_slice() {
            [member] => Ok(member.id),
            [] => Err(RpcError::failed(format!(
                "no member has the name or id {wanted:.128}; `playsync trust list` shows them"
            ))),
            several => {
                let ids = Vec::from_iter(several.iter().map(|one| one.id.to_string())).join(", ");
                Err(RpcError::failed(format!("{wanted} is ambiguous; use one of these ids: {ids}")))
            }
        }
    }

    /// Records the name of a linked member whom this node added by fingerprint alone.
    fn learn_name(&mut self, peer: NodeId) -> Result<(), team::Error> {
        let team = self.team();
        let is_ours = |entry: team::Entry| {
            entry.member.id == peer && entry.admitted_by.contains(&self.identity.id())
        };
        if team.is_member(peer) && team.name(peer).is_none() && team.entries().any(is_ours) {
            let named = self.with_declared(Act::Admit, peer, &self.member(peer).name)?;
            self.replica.merge(&named, false)?;
        }
        Ok(())
    }
}

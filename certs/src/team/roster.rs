//! The team as people read it: names, and who admitted whom.

use std::collections::BTreeSet;

use playsync_protocol::NodeId;
use serde::{Deserialize, Serialize};

use super::{Act, Standing, Team};

/// A key, and what its machine is called.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Member {
    /// Its fingerprint.
    pub id: NodeId,
    /// Its label; empty for a key that was added without one and has not linked yet.
    pub name: String,
}

/// What the records say about one key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Entry {
    /// Whom it is about.
    #[serde(flatten)]
    pub member: Member,
    /// Who showed it a code, or added its fingerprint. The first of a team has nobody.
    pub admitted_by: BTreeSet<NodeId>,
    /// Who removed it; nobody, for a member.
    pub removed_by: BTreeSet<NodeId>,
}

impl Member {
    /// The key `id`, called `name`.
    pub fn new(id: NodeId, name: &str) -> Self {
        Self { id, name: super::label(name) }
    }
}

impl Team {
    /// The members, this node among them, and the removed keys.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let signers = |act, id| {
            let about = self.records().filter(|record| (record.act, record.subject) == (act, id));
            about.map(|record| record.signer.id()).collect()
        };
        self.standings.keys().map(move |&id| Entry {
            member: Member::new(id, self.name(id).unwrap_or_default()),
            admitted_by: signers(Act::Admit, id),
            removed_by: signers(Act::Remove, id),
        })
    }

    /// What `id` was called when it was admitted.
    pub fn name(&self, id: NodeId) -> Option<&str> {
        let named = self.records().find(|record| record.subject == id && !record.name.is_empty());
        named.map(|record| record.name.as_str())
    }

    /// The members whom `removed` admitted, those whom they admitted, and so on,
    /// but for any that this node trusts on other members' word as well.
    pub fn admitted_through(&self, removed: NodeId) -> BTreeSet<NodeId> {
        let vouched = self.vouched();
        let mut found = self.reach(removed, |act, id| act == Act::Admit && !vouched.contains(&id));
        found.retain(|&id| id != removed && self.is_member(id));
        found
    }

    /// The members whose codes `removed` typed, and whom this node trusts only on
    /// the word of removed nodes. Usually they are the way in which both came in.
    pub fn joined_by(&self, removed: NodeId) -> BTreeSet<NodeId> {
        let vouched = self.vouched();
        let joins = self.admissions.iter().filter(|record| record.act == Act::Join);
        let joined = joins.filter(|record| record.signer.id() == removed).map(|join| join.subject);
        joined.filter(|&id| self.is_member(id) && !vouched.contains(&id)).collect()
    }

    /// The members to whom a chain leads that holds no removed key.
    fn vouched(&self) -> BTreeSet<NodeId> {
        self.reach(self.me, |_, id| self.standing(id) == Standing::Member)
    }

    fn reach(&self, start: NodeId, follow: impl Fn(Act, NodeId) -> bool) -> BTreeSet<NodeId> {
        let edges = self.admissions.iter().filter(|record| follow(record.act, record.subject));
        let edges: Vec<_> = edges.map(|record| (record.signer.id(), record.subject)).collect();
        let mut reached = BTreeSet::new();
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(edges.iter().filter(|(from, _)| *from == id).map(|(_, to)| *to));
            }
        }
        reached
    }
}

//! Who is in the team: two sets of signed records that only grow.
//!
//! A key is known if a chain of admissions leads to it from this node's own, and
//! a member if it is known and nobody known has removed it. A record outlasts the
//! removal of its signer, so the result is the same in whatever order records
//! arrive. What stops a removed node from adding more is that records are taken
//! only from members: see [`Gossip`].

use std::collections::{BTreeMap, BTreeSet};

use playsync_protocol::{NodeId, limits};

use crate::Identity;

mod file;
mod gossip;
mod record;
mod roster;

pub use gossip::{Gossip, Mark, Message};
pub use record::{Act, Record};
pub(crate) use record::{known_records, label};
pub use roster::{Entry, Member};

/// Admissions that a team can hold; a pairing makes two.
pub const MAX_ADMISSIONS: usize = 4 * limits::NODES;
/// Removals that a team can hold. Admissions cannot crowd them out.
pub const MAX_REMOVALS: usize = 2 * limits::NODES;

/// One node's view of its team.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Team {
    me: NodeId,
    admissions: BTreeSet<Record>,
    removals: BTreeSet<Record>,
    standings: BTreeMap<NodeId, Standing>,
}

/// What a key is to the team.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It may link.
    Member,
    /// Nobody admitted it.
    Stranger,
    /// It can never link again.
    Removed,
}

/// Why the team was not changed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A node cannot admit or remove itself.
    #[error("that is this machine; to leave its team, run `playsync id --new`")]
    Myself,
    /// The key was removed.
    #[error(
        "{0} was removed, and a removed key stays out; \
         run `playsync id --new` on that machine, then pair again"
    )]
    Removed(NodeId),
    /// One of the sets is at its limit.
    #[error(
        "the team holds its limit of {MAX_ADMISSIONS} admissions or {MAX_REMOVALS} removals; \
         start a new team with `playsync id --new` on each machine"
    )]
    Full,
    /// A record's signature is wrong.
    #[error("a record of the team is not signed by the key that it names")]
    Forged,
}

impl Team {
    /// The team of `me` alone.
    pub fn new(me: NodeId) -> Self {
        let standings = BTreeMap::from([(me, Standing::Member)]);
        Self { me, admissions: BTreeSet::new(), removals: BTreeSet::new(), standings }
    }

    /// The node whose view this is.
    pub fn me(&self) -> NodeId {
        self.me
    }

    /// What `id` is to the team. To a node that was removed itself, nobody is a member.
    pub fn standing(&self, id: NodeId) -> Standing {
        let of = |id| self.standings.get(&id).copied().unwrap_or(Standing::Stranger);
        match (of(id), of(self.me)) {
            (Standing::Member, Standing::Removed) => Standing::Stranger,
            (standing, _) => standing,
        }
    }

    /// Every key that the records speak of, and its standing.
    pub fn standings(&self) -> impl Iterator<Item = (NodeId, Standing)> {
        self.standings.keys().map(|&id| (id, self.standing(id)))
    }

    /// Whether `id` may link.
    pub fn is_member(&self, id: NodeId) -> bool {
        self.standing(id) == Standing::Member
    }

    /// Every record, in an order that all nodes share.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.admissions.iter().chain(&self.removals)
    }

    /// Signs and adds this node's own word about `subject`.
    pub fn declare(
        &mut self,
        me: &Identity,
        act: Act,
        subject: NodeId,
        name: &str,
    ) -> Result<(), Error> {
        if subject == self.me {
            return Err(Error::Myself);
        }
        match (self.standing(self.me), self.standing(subject), act) {
            (Standing::Removed, ..) => Err(Error::Removed(self.me)),
            (_, Standing::Removed, Act::Remove) => Ok(()),
            (_, Standing::Removed, _) => Err(Error::Removed(subject)),
            _ => self.merge([Record::sign(me, act, subject, name)]),
        }
    }

    /// Adds the records whose signers are known or become known, and ignores the rest.
    ///
    /// After [`Error::Forged`] nothing was added; after [`Error::Full`], what fitted.
    pub fn merge(&mut self, records: impl IntoIterator<Item = Record>) -> Result<(), Error> {
        let mut by_signer = BTreeMap::<NodeId, BTreeSet<Record>>::new();
        for record in records.into_iter().filter(|record| !self.holds(record)) {
            if !record.is_genuine() {
                return Err(Error::Forged);
            }
            by_signer.entry(record.signer.id()).or_default().insert(record);
        }
        let mut result = Ok(());
        let admitted = self.admissions.iter().map(|record| record.subject);
        let mut signers: Vec<_> = admitted.chain([self.me]).collect();
        while let Some(signer) = signers.pop() {
            for record in by_signer.remove(&signer).unwrap_or_default() {
                let Record { act, subject, .. } = record;
                match self.insert(record) {
                    Ok(()) if act != Act::Remove => signers.push(subject),
                    Ok(()) => {}
                    Err(full) => result = Err(full),
                }
            }
        }
        result
    }

    fn holds(&self, record: &Record) -> bool {
        self.admissions.contains(record) || self.removals.contains(record)
    }

    fn insert(&mut self, record: Record) -> Result<(), Error> {
        if record.act == Act::Remove {
            if self.removals.len() == MAX_REMOVALS {
                return Err(Error::Full);
            }
            self.standings.insert(record.subject, Standing::Removed);
            self.removals.insert(record);
        } else {
            if self.admissions.len() == MAX_ADMISSIONS {
                return Err(Error::Full);
            }
            self.standings.entry(record.subject).or_insert(Standing::Member);
            self.admissions.insert(record);
        }
        Ok(())
    }
}

//! Which peers may see and do what. Code that sends a peer more than names and states asks here.

use std::collections::{BTreeMap, BTreeSet};

use playsync_protocol::NodeId;

use crate::model::Disclosure;

/// What a peer needs more than a link for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Right<'a> {
    /// The text and data of the games in this session: errors, verdicts, reasons, paths, values,
    /// checks, and the hashes of files.
    GameData(&'a str),
    /// Logs, recordings, and the names of a project's files.
    Logs,
    /// Launching, quitting, changing a network, and driving games.
    Control,
}

/// Why a machine is more than a stranger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ground {
    /// The user always follows it.
    Followed,
    /// `--peer` names it.
    Named,
    /// It is in this machine's team.
    Paired,
}

#[derive(Debug, Default)]
pub(crate) struct Access {
    grounds: BTreeSet<(NodeId, Ground)>,
    /// By session: the machine that the user has accepted for one play.
    guests: BTreeMap<String, NodeId>,
    /// Whether the node runs with `--allow-control`.
    gives_control: bool,
    /// The machine that this one has joined.
    pub inviter: Option<NodeId>,
    /// The peers whose rights have changed, and who must be told everything anew.
    changed: BTreeSet<NodeId>,
}

impl Access {
    pub(crate) fn new(gives_control: bool) -> Self {
        Self { gives_control, ..Self::default() }
    }

    pub(crate) fn allows(&self, peer: NodeId, right: Right<'_>) -> bool {
        let is_paired = self.has(peer, Ground::Paired);
        match right {
            Right::GameData(session) => {
                let is_chosen = self.has(peer, Ground::Followed) || self.has(peer, Ground::Named);
                is_paired || is_chosen || self.guests.get(session) == Some(&peer)
            }
            Right::Logs => is_paired,
            Right::Control => is_paired && (self.gives_control || self.inviter == Some(peer)),
        }
    }

    /// How much `peer` may be told of the editors in `session`.
    pub(crate) fn disclosure(&self, peer: NodeId, session: &str) -> Disclosure {
        if self.allows(peer, Right::Logs) {
            Disclosure::Logs
        } else if self.allows(peer, Right::GameData(session)) {
            Disclosure::GameData
        } else {
            Disclosure::Public
        }
    }

    pub(crate) fn has(&self, peer: NodeId, ground: Ground) -> bool {
        self.grounds.contains(&(peer, ground))
    }

    pub(crate) fn paired(&self) -> impl Iterator<Item = NodeId> {
        self.grounds.iter().filter(|(_, ground)| *ground == Ground::Paired).map(|(peer, _)| *peer)
    }

    pub(crate) fn set(&mut self, peer: NodeId, ground: Ground, holds: bool) {
        let has_changed = match holds {
            true => self.grounds.insert((peer, ground)),
            false => self.grounds.remove(&(peer, ground)),
        };
        if has_changed {
            self.changed.insert(peer);
        }
    }

    /// Names the machine that is accepted for the latest play of `session` alone, or none.
    pub(crate) fn set_guest(&mut self, session: &str, guest: Option<NodeId>) {
        if self.guests.get(session) != guest.as_ref() {
            self.changed.extend(self.guests.remove(session));
            self.changed.extend(guest);
            self.guests.extend(guest.map(|guest| (session.to_owned(), guest)));
        }
    }

    /// The peers whose rights have changed since the last call.
    pub(crate) fn take_changed(&mut self) -> BTreeSet<NodeId> {
        std::mem::take(&mut self.changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_standing_has_its_rights_and_no_more() {
        let peer = NodeId::default();
        let rights = |access: &Access| {
            [Right::GameData("a"), Right::GameData("b"), Right::Logs, Right::Control]
                .map(|right| access.allows(peer, right))
        };
        let with = |ground, gives_control| {
            let mut access = Access::new(gives_control);
            access.set(peer, ground, true);
            rights(&access)
        };
        let mut access = Access::new(true);
        assert_eq!(rights(&access), [false; 4]);
        access.set_guest("a", Some(peer));
        assert_eq!(rights(&access), [true, false, false, false]);
        assert_eq!(with(Ground::Followed, true), [true, true, false, false]);
        assert_eq!(with(Ground::Named, true), [true, true, false, false]);
        assert_eq!(with(Ground::Paired, false), [true, true, true, false]);
        assert_eq!(with(Ground::Paired, true), [true; 4]);
        let mut joined = Access { inviter: Some(peer), ..Access::default() };
        assert_eq!(rights(&joined), [false; 4]);
        joined.set(peer, Ground::Paired, true);
        assert_eq!(rights(&joined), [true; 4]);
    }
}

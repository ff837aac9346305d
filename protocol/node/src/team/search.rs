//! Finding whoever shows a code.
//!
//! Nothing on the network says which code a node shows, so each that shows one is tried. Every try
//! lets the other end test a guess, so there are no more tries than a host would allow.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use playsync_certs::pairing::GUESSES;
use playsync_protocol::NodeId;

use crate::Time;
use crate::wire::{Failure, Refusal};

/// Longer than mDNS leaves between its questions.
const SEARCH: Duration = Duration::from_secs(10);
/// After this, nodes that announce no code are asked too: the announcement may have been lost.
const ANNOUNCED_ONLY: Duration = Duration::from_secs(1);
/// After a wrong code, how much longer another host is looked for.
const SECOND_CHANCE: Duration = Duration::from_secs(2);
const REDIAL_PERIOD: Duration = Duration::from_secs(2);
const DIALS_AT_ONCE: usize = 64;

const NOBODY: &str = "found no machine that shows a code (a code works once, and expires); run \
                      `playsync pair` there, and if it is running, add --peer with its address";
const NO_CODE: &str = "that machine shows no code (a code works once, and expires); run \
                       `playsync pair` there";
const WRONG: &str = "wrong code, or another machine is in the way; check the code and try again";

/// Where other nodes may be, and whether each says that it shows a code.
pub type Candidates = Vec<(Vec<SocketAddr>, bool)>;

/// Why the other end did not prove that it has the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unproven {
    /// It left, or stalled, before a guess was tested.
    Broken,
    /// It has another code.
    Wrong,
}

/// Whom to dial, whom to try the code on, and when to give up.
#[derive(Debug)]
pub struct Search {
    me: NodeId,
    /// The addresses of the one machine, if the user named it.
    named: Option<Vec<SocketAddr>>,
    began: Time,
    deadline: Time,
    dialled: BTreeMap<SocketAddr, Time>,
    dials_under_way: usize,
    tried: BTreeSet<NodeId>,
    /// The best explanation so far of why nobody has been found.
    complaint: String,
}

impl Search {
    /// A search by the node `me` that begins `now`.
    pub fn new(now: Time, me: NodeId, named: Option<Vec<SocketAddr>>) -> Self {
        let complaint = match named {
            Some(_) => "no answer from that address; check --peer, and that machine's firewall",
            None => NOBODY,
        };
        Self {
            me,
            named,
            began: now,
            deadline: now + SEARCH,
            dialled: BTreeMap::new(),
            dials_under_way: 0,
            tried: BTreeSet::new(),
            complaint: complaint.to_owned(),
        }
    }

    /// Why it has failed, once it has.
    pub fn failure(&self, now: Time) -> Option<&str> {
        (now >= self.deadline || self.tried.len() >= GUESSES.into()).then_some(&self.complaint)
    }

    /// The addresses to dial now: those who announce a code again and again, and soon the others once.
    pub fn poll_dials(&mut self, now: Time, known: Candidates) -> Vec<SocketAddr> {
        let mut candidates = self.named.clone().map_or(known, |named| vec![(named, true)]);
        candidates.sort_by_key(|(_, announces)| !announces);
        let mut dials = Vec::new();
        for (addresses, announces) in candidates {
            let is_due = |address: &SocketAddr| match self.dialled.get(address) {
                Some(&latest) => announces && now > latest + REDIAL_PERIOD,
                None => announces || now > self.began + ANNOUNCED_ONLY,
            };
            // One address a look, so that one guest does not take all of a host's few places.
            let due = addresses.into_iter().filter(is_due);
            if let Some(address) = due.min_by_key(|address| self.dialled.get(address).copied())
                && self.dials_under_way < DIALS_AT_ONCE
            {
                self.dialled.insert(address, now);
                self.dials_under_way += 1;
                dials.push(address);
            }
        }
        dials
    }

    /// Takes the end of a dial, and says whether to try the code on the node that it reached.
    pub fn handle_dialled(&mut self, now: Time, reached: Result<NodeId, &Failure>) -> bool {
        self.dials_under_way -= 1;
        let complaint = match reached {
            Ok(host) if host == self.me => format!(
                "the code on show is this node's own; type it on the other machine, \
                 and if this is the other machine: {}",
                Refusal::Cloned
            ),
            // One host at several addresses must not be charged for several guesses.
            Ok(host) => return self.tried.insert(host),
            Err(Failure::Unreachable) => return false,
            // Among all the nodes of a network, a refusal says nothing about the one that is meant.
            Err(_) if self.named.is_none() => return false,
            Err(Failure::RefusedByPeer(Refusal::NotPairing)) => NO_CODE.to_owned(),
            Err(failure) => failure.to_string(),
        };
        self.complain(now, complaint);
        false
    }

    /// Takes a try that has failed.
    pub fn handle_unproven(&mut self, now: Time, unproven: Unproven) {
        let complaint = match unproven {
            Unproven::Broken => "the other machine hung up; try again",
            Unproven::Wrong => {
                self.deadline = now + SECOND_CHANCE;
                WRONG
            }
        };
        self.complain(now, complaint.to_owned());
    }

    /// A machine that was named has had its say, so the search ends with it.
    fn complain(&mut self, now: Time, complaint: String) {
        self.complaint = complaint;
        if self.named.is_some() {
            self.deadline = now;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_tried_once_on_each_host_and_on_no_more_than_a_host_would_allow() {
        let now = Time::default();
        let mut search = Search::new(now, NodeId::default(), None);
        let known: Candidates =
            (1..=9).map(|port| (vec![([10, 0, 0, 2], port).into()], true)).collect();
        assert_eq!(search.poll_dials(now, known).len(), 9);
        for host in 1..=GUESSES {
            assert_eq!(search.failure(now), None);
            assert!(search.handle_dialled(now, Ok(NodeId::from_bytes([host; 16]))));
            search.handle_unproven(now, Unproven::Wrong);
        }
        assert!(!search.handle_dialled(now, Ok(NodeId::from_bytes([1; 16]))));
        assert_eq!(search.failure(now), Some(WRONG));
    }
}

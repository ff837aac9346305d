use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::DerefMut;
use std::time::Duration;

use playsync_protocol::NodeId;

use crate::Time;
use crate::membership::{Boot, Run};

/// Failures in a row, about a minute's worth, after which an address is cold.
pub(super) const COLD_AFTER: u32 = 30;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LAST_RETRY: Duration = Duration::from_secs(1);
const FIRST_RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(2);
const LAST_RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(30);

/// Why one address is worth dialling, and how that has gone.
#[derive(Debug, Default)]
pub(super) struct Candidate {
    /// The user named it.
    pub(super) configured: bool,
    /// The key that last answered there. It outranks any announcement, which anybody can forge.
    pub(super) proved: Option<NodeId>,
    pub(super) announced: Option<Run>,
    /// A node at this address has said hello since the address was announced.
    pub(super) checked: bool,
    /// Its announcement is of a key that is not in the team.
    pub(super) is_stranger: bool,
    pub(super) dialling_since: Option<Time>,
    /// The dial has been answered, and its handshake has begun.
    pub(super) answered: bool,
    pub(super) due: Time,
    pub(super) failures: u32,
    pub(super) refusals: u32,
}

/// The candidates, and whether they have been borrowed for a change. The node advances for every
/// packet, and must not search them each time.
#[derive(Debug, Default, derive_more::Deref)]
pub(super) struct Candidates {
    #[deref]
    by_address: BTreeMap<SocketAddr, Candidate>,
    pub has_changed: bool,
}

impl DerefMut for Candidates {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.has_changed = true;
        &mut self.by_address
    }
}

impl Candidate {
    /// Whether a dial might add to the runs that are `linked`.
    pub(super) fn is_wanted(&self, linked: &BTreeMap<NodeId, Boot>) -> bool {
        let claim = self.announced.filter(|_| !self.checked);
        let claim_is_new = claim.map(|run| linked.get(&run.id) != Some(&run.boot));
        match self.proved {
            Some(id) => !linked.contains_key(&id) || claim_is_new == Some(true),
            None => self.configured || claim_is_new != Some(false),
        }
    }

    pub(super) fn is_of(&self, id: NodeId) -> bool {
        self.proved == Some(id) || self.announced.is_some_and(|run| run.id == id)
    }

    /// Whether nothing but an announcement speaks for it.
    pub(super) fn is_only_announced(&self) -> bool {
        !self.configured && self.proved.is_none()
    }

    /// The run that is announced there, if nothing else speaks for it.
    pub(super) fn claim(&self) -> Option<Run> {
        self.announced.filter(|_| self.is_only_announced())
    }

    /// Whether it has yet to be tried to the end.
    pub(super) fn is_fresh(&self) -> bool {
        self.failures == 0 && self.refusals == 0
    }

    pub(super) fn end_dial(&mut self) {
        self.dialling_since = None;
        self.answered = false;
    }

    /// Whether it is long dead. A known node is not, for as long as its announcement lasts.
    pub(super) fn is_cold(&self) -> bool {
        let is_expected = self.configured || (self.proved.is_some() && self.announced.is_some());
        !is_expected && self.failures >= COLD_AFTER
    }

    /// Whether it shares a few dials a second with others that are unlikely to give a link.
    pub(super) fn is_rationed(&self) -> bool {
        self.is_cold() || self.is_stranger
    }

    pub(super) fn start_over(&mut self, due: Time) {
        self.due = due;
        self.failures = 0;
        self.refusals = 0;
    }

    /// Counts a dial that nobody answered, and returns the longest wait before the next.
    pub(super) fn failed(&mut self) -> Duration {
        self.failures = self.failures.saturating_add(1);
        doubled(FIRST_RETRY, self.failures, LAST_RETRY)
    }

    /// Counts a refusal, and returns the longest wait before the next dial. It takes a person to
    /// mend one, and every dial shows up under `rejected` at both ends.
    pub(super) fn refused(&mut self) -> Duration {
        self.failures = 0;
        self.refusals = self.refusals.saturating_add(1);
        let last =
            if self.configured { FIRST_RETRY_AFTER_REFUSAL } else { LAST_RETRY_AFTER_REFUSAL };
        doubled(FIRST_RETRY_AFTER_REFUSAL, self.refusals, last)
    }
}

fn doubled(first: Duration, attempt: u32, last: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(attempt - 1)).min(last)
}

//! Whom to dial, and when.

mod candidate;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use playsync_protocol::{NodeId, limits};

use self::candidate::{COLD_AFTER, Candidate, Candidates};
use super::{Boot, Run};
use crate::Time;
use crate::timer::{Timer, Timers};

/// Addresses taken from one announcement.
const ADDRESSES_A_NODE: usize = 8;
const ADDRESSES: usize = limits::NODES * ADDRESSES_A_NODE;
/// At most this many dials are younger than [`HEAD_START`], so that a crowd of nodes starting at once
/// overflows no receive buffer, and dead addresses delay live ones only briefly.
const YOUNG_DIALS: usize = 8;
/// The head start that one address of a node gets over the next, and one node over the other.
const HEAD_START: Duration = Duration::from_millis(200);
/// Added to [`HEAD_START`] for each address that awaits its first dial, up to [`CROWD`] of them.
const CROWDING: Duration = Duration::from_millis(60);
const CROWD: usize = 128;
/// How long a node's other addresses wait once one of them has answered.
const STAND_BY: Duration = Duration::from_secs(3);
/// All cold addresses and strangers' together are dialled once in this long.
const COLD_PERIOD: Duration = Duration::from_millis(500);
const SPREAD: Duration = Duration::from_millis(20);
/// A node that has run for this long has heard of everyone who was there before it.
const SETTLED_AFTER: Duration = Duration::from_secs(1);

/// Every address at which a node may be, with the schedule for trying it.
#[derive(Debug)]
pub(super) struct Dials {
    own: NodeId,
    started: Time,
    candidates: Candidates,
    /// [`Dials::deadline`], as of the last change of the candidates.
    deadline: Option<Time>,
    /// Includes this node, so that an address that leads back to it is left alone.
    linked: BTreeMap<NodeId, Boot>,
    next_cold: Time,
    rng: fastrand::Rng,
}

/// Why a dial gave no link, or a link ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DialFailure {
    /// Nobody answered.
    Silence,
    /// One side turned the other away.
    Refusal,
    /// The node said goodbye. It will dial us when it is back.
    Goodbye,
}

impl Dials {
    /// An empty schedule for the run `own`, which starts `now`.
    pub(super) fn new(now: Time, own: Run) -> Self {
        Self {
            own: own.id,
            started: now,
            candidates: Candidates::default(),
            deadline: None,
            linked: BTreeMap::from([(own.id, own.boot)]),
            next_cold: Time::from_micros(i64::MIN),
            rng: fastrand::Rng::with_seed(own.boot.0),
        }
    }

    /// Replaces the addresses that the user named.
    pub(super) fn configure(&mut self, now: Time, addresses: &BTreeSet<SocketAddr>) {
        self.candidates.retain(|address, candidate| {
            let dropped = candidate.configured && !addresses.contains(address);
            candidate.configured &= !dropped;
            !dropped || candidate.proved.is_some() || candidate.announced.is_some()
        });
        for &address in addresses {
            if let Some(candidate) = self.candidate(address, now) {
                candidate.configured = true;
            }
        }
    }

    /// Adds an address at which a node, perhaps the known `id`, was reached before.
    pub(super) fn remember(&mut self, now: Time, address: SocketAddr, id: Option<NodeId>) {
        if let Some(candidate) = self.candidate(address, now) {
            candidate.proved = id.or(candidate.proved);
            candidate.start_over(now);
        }
    }

    /// Replaces the addresses, best first, that `run` is said to have.
    ///
    /// A key that `is_stranger` to the team waits: members may know it, and then its handshake is
    /// not wasted on a refusal.
    pub(super) fn announce(
        &mut self,
        now: Time,
        run: Run,
        addresses: &[SocketAddr],
        is_stranger: bool,
    ) {
        let addresses = &addresses[..addresses.len().min(ADDRESSES_A_NODE)];
        self.candidates.retain(|address, candidate| {
            let withdrawn = candidate.announced == Some(run) && !addresses.contains(address);
            candidate.announced.take_if(|_| withdrawn);
            !(withdrawn && candidate.is_only_announced())
        });
        let crowd = self.crowd();
        let head_start = head_start(crowd);
        let mut due = if self.goes_first(now, run, crowd) { now } else { now + head_start };
        if is_stranger {
            due = due + head_start.min(STAND_BY);
        }
        for &address in addresses {
            let spread = SPREAD.mul_f32(self.rng.f32());
            let Some(candidate) = self.candidate(address, due + spread) else { return };
            if candidate.announced.replace(run) != Some(run) {
                candidate.checked = false;
                candidate.is_stranger = is_stranger && candidate.is_only_announced();
                let keeps_turn = candidate.is_fresh() && !candidate.is_only_announced();
                let turn = if keeps_turn { candidate.due.min(due) } else { due + spread };
                candidate.start_over(turn);
            }
            due = due + head_start;
        }
    }

    /// Gives the addresses of a key that has joined the team their turn among the others.
    pub(super) fn welcome(&mut self, now: Time, id: NodeId) {
        // In a team that is only forming, the other side needs time to hear of us too.
        let crowd = self.crowd();
        let first = now + CROWDING * (crowd.min(CROWD) / 4) as u32;
        let mut due = if self.own < id { first } else { first + head_start(crowd) };
        let strangers = self.candidates.values_mut().filter(|candidate| candidate.is_stranger);
        for candidate in strangers.filter(|candidate| candidate.is_of(id)) {
            candidate.is_stranger = false;
            candidate.start_over(due);
            due = due + head_start(crowd);
        }
    }

    /// Tries what has failed again soon, because the network or the team has changed.
    pub(super) fn hurry(&mut self, now: Time) {
        for candidate in self.candidates.values_mut().filter(|candidate| !candidate.is_fresh()) {
            candidate.due = candidate.due.min(now + SPREAD.mul_f32(self.rng.f32()));
            candidate.failures = candidate.failures.min(COLD_AFTER - 1);
            candidate.refusals = 0;
        }
    }

    pub(super) fn set_timer(&mut self, timers: &mut Timers) {
        if std::mem::take(&mut self.candidates.has_changed) {
            self.deadline = self.deadline();
        }
        timers.set(Timer::Dial, self.deadline);
    }

    /// When [`Dials::poll`] next has an address.
    fn deadline(&self) -> Option<Time> {
        let first = self.waiting().map(|(due, ..)| due).min()?;
        Some(self.next_slot().map_or(first, |slot| slot.max(first)))
    }

    /// An address to dial now. Report the end with [`Dials::reached`] or [`Dials::failed`].
    pub(super) fn poll(&mut self, now: Time) -> Option<SocketAddr> {
        let is_due = self.candidates.has_changed || self.deadline.is_some_and(|at| at <= now);
        if !is_due || self.next_slot().is_some_and(|slot| now < slot) {
            return None;
        }
        let due = self.waiting().filter(|(due, ..)| *due <= now);
        let (_, address, _) = due.min_by_key(|(_, _, candidate)| {
            (candidate.is_rationed(), candidate.is_only_announced(), candidate.due)
        })?;
        let candidate = self.candidates.get_mut(&address)?;
        candidate.dialling_since = Some(now);
        if candidate.is_rationed() {
            self.next_cold = now + COLD_PERIOD;
        }
        Some(address)
    }

    /// Notes that something answers at `address`, and returns whether to shake hands with it.
    /// If not, the dial is over.
    pub(super) fn answered(&mut self, now: Time, address: SocketAddr) -> bool {
        let claim = self.candidates.get(&address).and_then(Candidate::claim);
        let mut answered = self.candidates.values().filter(|candidate| candidate.answered);
        let elsewhere = claim.is_some() && answered.any(|candidate| candidate.announced == claim);
        let Some(candidate) = self.candidates.get_mut(&address) else { return false };
        candidate.answered = !elsewhere && candidate.is_wanted(&self.linked);
        if !candidate.answered {
            candidate.dialling_since = None;
            candidate.due = now + STAND_BY;
            return false;
        }
        for other in self.others_of(address) {
            other.due = other.due.max(now + STAND_BY);
        }
        true
    }

    /// Whether a dial to `address` can still add a link.
    pub(super) fn is_wanted(&self, address: SocketAddr) -> bool {
        self.candidates.get(&address).is_some_and(|candidate| candidate.is_wanted(&self.linked))
    }

    /// Whether the user named `address`.
    pub(super) fn is_configured(&self, address: SocketAddr) -> bool {
        self.candidates.get(&address).is_some_and(|candidate| candidate.configured)
    }

    /// Whether the key `id` has answered a dial to an address that the user named.
    pub(super) fn is_configured_key(&self, id: NodeId) -> bool {
        let mut named = self.candidates.values().filter(|candidate| candidate.configured);
        named.any(|candidate| candidate.checked && candidate.proved == Some(id))
    }

    /// Whether the key `id`, found at `address`, contradicts the announcement for it, which is then void.
    pub(super) fn contradicts_announcement(&mut self, address: SocketAddr, id: NodeId) -> bool {
        let Some(candidate) = self.candidates.get_mut(&address) else { return false };
        candidate.announced.take_if(|run| run.id != id && !candidate.checked).is_some()
    }

    /// Whether a node has been linked with at `host`.
    pub(super) fn knows(&self, host: IpAddr) -> bool {
        let from_host = self.candidates.range(SocketAddr::new(host, 0)..);
        let mut of_host = from_host.take_while(|(address, _)| address.ip() == host);
        of_host.any(|(_, candidate)| candidate.proved.is_some())
    }

    /// Whether `run` is linked, or is announced and has yet to be silent at a dial. It may refuse one.
    pub(super) fn seems_alive(&self, run: Run) -> bool {
        let may_answer = |candidate: &Candidate| {
            candidate.announced == Some(run) && !candidate.checked && candidate.failures == 0
        };
        self.linked.get(&run.id) == Some(&run.boot) || self.candidates.values().any(may_answer)
    }

    /// Every address, with the node that is thought to be there.
    pub(super) fn addresses(&self) -> impl Iterator<Item = (SocketAddr, Option<NodeId>)> {
        let id = |candidate: &Candidate| candidate.announced.map(|run| run.id).or(candidate.proved);
        self.candidates.iter().map(move |(&address, candidate)| (address, id(candidate)))
    }

    /// Ends a dial to `address` that found `id` there.
    pub(super) fn reached(&mut self, now: Time, address: SocketAddr, id: NodeId) {
        let Some(candidate) = self.candidates.get_mut(&address) else { return };
        let was_cold = candidate.is_cold();
        candidate.end_dial();
        candidate.proved = Some(id);
        candidate.checked = true;
        candidate.start_over(now + HEAD_START);
        // One node that is back after a long time may mean that a whole partition has healed.
        if was_cold {
            self.hurry(now);
        }
    }

    /// Ends a dial to `address` that gave no link.
    pub(super) fn failed(&mut self, now: Time, address: SocketAddr, failure: DialFailure) {
        let Some(candidate) = self.candidates.get_mut(&address) else { return };
        candidate.end_dial();
        let wait =
            if failure == DialFailure::Refusal { candidate.refused() } else { candidate.failed() };
        candidate.due = now + wait / 2 + (wait / 2).mul_f32(self.rng.f32());
        // Skip this node's other addresses, where it would refuse again and be listed again.
        if failure == DialFailure::Refusal {
            let later = candidate.due + STAND_BY;
            for other in self.others_of(address) {
                other.due = other.due.max(later);
                other.refusals = other.refusals.max(1);
            }
        }
    }

    /// Notes a link to `run` at `address`, whichever side dialled.
    pub(super) fn linked(&mut self, now: Time, run: Run, address: SocketAddr) {
        self.linked.insert(run.id, run.boot);
        self.candidates.retain(|&known, candidate| {
            let moved = candidate.proved == Some(run.id) && known != address;
            !moved || candidate.configured || candidate.announced.is_some()
        });
        if let Some(candidate) = self.candidate(address, now) {
            candidate.proved = Some(run.id);
        }
    }

    /// Notes that the link to `id` has ended.
    pub(super) fn unlinked(&mut self, now: Time, id: NodeId, failure: DialFailure) {
        self.linked.remove(&id);
        let first = if self.own < id { now } else { now + HEAD_START };
        for candidate in self.candidates.values_mut().filter(|candidate| candidate.is_of(id)) {
            let turn = if candidate.is_only_announced() { first + HEAD_START } else { first };
            candidate.start_over(turn + SPREAD.mul_f32(self.rng.f32()));
            match failure {
                DialFailure::Silence => {}
                DialFailure::Refusal => candidate.due = candidate.due + candidate.refused(),
                DialFailure::Goodbye => {
                    (candidate.due, candidate.failures) = (now + COLD_PERIOD, COLD_AFTER)
                }
            }
        }
    }

    /// How many addresses await their first dial.
    fn crowd(&self) -> usize {
        let fresh = self.candidates.values().filter(|candidate| candidate.is_fresh());
        fresh.filter(|candidate| candidate.is_wanted(&self.linked)).count()
    }

    /// Whether this node dials `run` before it is dialled, so that the two seldom dial at once.
    fn goes_first(&self, now: Time, run: Run, crowd: usize) -> bool {
        if crowd > 0 || now.since(self.started) < SETTLED_AFTER {
            return self.own <= run.id;
        }
        // A newcomer has yet to hear of us, while a node that is back remembers our address.
        !self.candidates.values().any(|candidate| candidate.proved == Some(run.id))
    }

    /// The wanted addresses that are not being dialled, each with its turn.
    fn waiting(&self) -> impl Iterator<Item = (Time, SocketAddr, &Candidate)> {
        self.candidates.iter().filter_map(|(&address, candidate)| {
            let waits = candidate.dialling_since.is_none() && candidate.is_wanted(&self.linked);
            let ration = if candidate.is_rationed() { self.next_cold } else { candidate.due };
            waits.then_some((candidate.due.max(ration), address, candidate))
        })
    }

    /// The other addresses that are only said to be those of the run announced at `address`.
    fn others_of(&mut self, address: SocketAddr) -> impl Iterator<Item = &mut Candidate> {
        let run = self.candidates.get(&address).and_then(|candidate| candidate.announced);
        let others = self.candidates.iter_mut().filter(move |(other, _)| **other != address);
        let others = others.map(|(_, candidate)| candidate);
        others.filter(move |candidate| run.is_some() && candidate.claim() == run)
    }

    /// When there are fewer than [`YOUNG_DIALS`], if there ever were that many.
    fn next_slot(&self) -> Option<Time> {
        let mut starts: Vec<_> =
            self.candidates.values().filter_map(|candidate| candidate.dialling_since).collect();
        starts.sort_unstable();
        starts.iter().nth_back(YOUNG_DIALS - 1).map(|&start| start + HEAD_START)
    }

    /// The candidate for `address`, made if there is room or a candidate worth less.
    fn candidate(&mut self, address: SocketAddr, due: Time) -> Option<&mut Candidate> {
        if self.candidates.len() >= ADDRESSES && !self.candidates.contains_key(&address) {
            let is_spare = |known: &Candidate| known.is_only_announced() || known.is_cold();
            let spare = self.candidates.iter().filter(|(_, known)| is_spare(known));
            let (&worst, _) =
                spare.max_by_key(|(_, known)| (known.is_only_announced(), known.failures))?;
            self.candidates.remove(&worst);
        }
        let new = || Candidate { due, ..Candidate::default() };
        Some(self.candidates.entry(address).or_insert_with(new))
    }
}

/// When a crowd starts, everyone is busy and the first dial needs longer.
fn head_start(crowd: usize) -> Duration {
    HEAD_START + CROWDING * crowd.min(CROWD) as u32
}

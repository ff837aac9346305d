//! The nodes that mDNS has found, and when this node announces itself and queries.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::NodeId;

use super::dials::Dials;
use super::io::{MdnsCommand, Run, Sighting};
use crate::Time;
use crate::timer::{Timer, Timers};

const TICK: Duration = Duration::from_secs(2);
/// However often links come back, they cause one announcement in this long.
const BETWEEN_RETURNS: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub(super) struct Discovery {
    /// A link to a node that had one has been made again, so one of the two may have been away.
    pub has_relinked: bool,
    seen: BTreeMap<String, Sighting>,
    asker: Asker,
    pub is_pairing: bool,
    must_announce: bool,
    must_ask: bool,
    /// Absent until the responder has started.
    next_tick: Option<Time>,
    quiet_until: Time,
}

impl Discovery {
    pub(super) fn start(&mut self, now: Time) {
        let next_tick = Some(now + TICK);
        *self = Self {
            is_pairing: self.is_pairing,
            must_announce: true,
            next_tick,
            quiet_until: now,
            ..Self::default()
        };
    }

    /// Takes an announcement, and says whether it has a new address.
    pub(super) fn note(&mut self, new: &Sighting) -> bool {
        let old = self.seen.insert(new.instance.clone(), new.clone());
        self.must_ask |= old.is_none() && self.asker.meet_stranger();
        // mDNS expires a dead node's addresses one at a time. A shorter list is not a new sighting.
        let covers =
            |old: &Sighting| new.addresses.iter().all(|address| old.addresses.contains(address));
        !old.is_some_and(|old| old.run == new.run && covers(&old))
    }

    pub(super) fn withdraw(&mut self, instance: &str) -> Option<Run> {
        self.seen.remove(instance).map(|sighting| sighting.run)
    }

    pub(super) fn offer_pairing(&mut self, is_offered: bool) {
        self.must_announce |= std::mem::replace(&mut self.is_pairing, is_offered) != is_offered;
    }

    pub(super) fn offers_pairing(&self, id: NodeId) -> bool {
        self.seen.values().any(|sighting| sighting.pairing && sighting.run.id == id)
    }

    pub(super) fn advance(
        &mut self,
        timers: &mut Timers,
        own: Run,
        dials: &Dials,
    ) -> Vec<MdnsCommand> {
        let Some(next_tick) = self.next_tick else { return Vec::new() };
        // Nodes that started while this one was away have not heard of it. Queries do not help
        // them: the asker still knows both sides, and tells both not to answer.
        if self.has_relinked && timers.is_due(Timer::Mdns, self.quiet_until) {
            self.quiet_until = timers.now + BETWEEN_RETURNS;
            self.has_relinked = false;
            self.must_announce = true;
        }
        let mut turn = None;
        if timers.is_due(Timer::Mdns, next_tick) {
            timers.set(Timer::Mdns, *self.next_tick.insert(timers.now + TICK));
            let is_lower = |other: &Sighting| other.run < own && dials.seems_alive(other.run);
            turn = self.asker.tick(!self.seen.values().any(is_lower), self.seen.len());
        }
        let announces = std::mem::take(&mut self.must_announce) || turn == Some(Turn::Announce);
        let asks = std::mem::take(&mut self.must_ask) || turn == Some(Turn::Ask);
        let listen = (turn == Some(Turn::Listen)).then_some(MdnsCommand::Listen);
        let announce = announces.then_some(MdnsCommand::Announce(self.is_pairing));
        announce.into_iter().chain(asks.then_some(MdnsCommand::Ask)).chain(listen).collect()
    }
}

/// Decides when this node asks who is there.
///
/// mDNS asks ever more rarely, up to an hour apart, so nodes that started on two sides of a
/// partition would not meet when it heals. Answers are multicast and every node pays for each, so
/// only the lowest id of a group asks, and starts its series of queries over now and then. In a
/// large group it does so seldom, and between times announces itself, which nobody answers. The
/// asker of another group takes that as its cue.
#[derive(Debug, Default)]
struct Asker {
    listening: bool,
    /// Its last turn was an announcement.
    announcing: bool,
    ticks: u32,
}

#[derive(Debug, PartialEq, Eq)]
enum Turn {
    Ask,
    Announce,
    Listen,
}

impl Asker {
    /// With more nodes the known answers overflow one packet, and those left out answer again.
    const FEW: usize = 24;

    fn tick(&mut self, is_lowest: bool, nodes: usize) -> Option<Turn> {
        let was_listening = std::mem::replace(&mut self.listening, !is_lowest);
        self.announcing = false;
        if !is_lowest {
            return (!was_listening).then_some(Turn::Listen);
        }
        // Queries are then at most 3 s apart, or 15 s.
        let period = if nodes <= Self::FEW { 3 } else { 15 };
        self.ticks = if was_listening || self.ticks + 1 >= period { 0 } else { self.ticks + 1 };
        self.announcing = nodes > Self::FEW && self.ticks >= 2;
        if self.announcing { Some(Turn::Announce) } else { (self.ticks == 0).then_some(Turn::Ask) }
    }

    /// Notes a node that was not known, and returns whether to ask who has come with it.
    fn meet_stranger(&mut self) -> bool {
        let asks = std::mem::take(&mut self.announcing);
        self.ticks = if asks { 0 } else { self.ticks };
        asks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lowest_id_asks_and_the_next_takes_over_at_once() {
        let mut asker = Asker::default();
        let turns = [true, true, true, false, false, true].map(|lowest| asker.tick(lowest, 8));
        assert_eq!(turns, [None, None, Some(Turn::Ask), Some(Turn::Listen), None, Some(Turn::Ask)]);
        assert!(!asker.meet_stranger());
    }

    #[test]
    fn a_large_group_is_asked_seldom_unless_a_stranger_shows_up() {
        let mut asker = Asker::default();
        let turns: Vec<_> = (0..32).filter_map(|_| asker.tick(true, 64)).collect();
        assert_eq!(turns.iter().filter(|&turn| *turn == Turn::Ask).count(), 2);
        assert_eq!(turns.last(), Some(&Turn::Announce));
        assert_eq!([asker.meet_stranger(), asker.meet_stranger()], [true, false]);
        assert_eq!(asker.tick(true, 64), None);
    }
}

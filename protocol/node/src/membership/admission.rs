use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use crate::Time;

/// With more handshakes than this, a source must prove that its address is not forged. It is below
/// [`SOURCE`], so forged packets cannot use up the share of the address that they name.
const UNPROVEN: Load = Load { pending: 8, started: 16 };
const SOURCE: Load = Load { pending: 16, started: 32 };
/// All strangers together. Members are not counted against it.
const STRANGERS: Load = Load { pending: 64, started: 128 };
const PERIOD: Duration = Duration::from_secs(1);

/// Bounds the memory and processor time that incoming handshakes can take.
#[derive(Debug, Default)]
pub(super) struct Admission {
    sources: HashMap<IpAddr, Load>,
    total: Load,
    period_ends: Time,
}

/// What to do with the first packet of a handshake.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admit<T = ()> {
    /// Go on.
    Accept(T),
    /// Ask the source to prove its address, which costs us no state.
    Retry,
    /// Drop it. An honest source sends it again.
    Ignore,
}

impl Admission {
    /// Judges a handshake from `source`, whose address may be `proven`, and may be a `member`'s.
    /// One that is accepted must be [finished](Self::finished).
    pub(super) fn admit(&mut self, now: Time, source: IpAddr, proven: bool, member: bool) -> Admit {
        if now >= self.period_ends {
            self.period_ends = now + PERIOD;
            self.total.started = 0;
            self.sources.retain(|_, load| {
                load.started = 0;
                load.pending > 0
            });
        }
        if !proven && self.total.reaches(UNPROVEN) {
            return Admit::Retry;
        }
        let over_share = self.sources.get(&source).is_some_and(|load| load.reaches(SOURCE));
        if over_share || (!member && self.total.reaches(STRANGERS)) {
            return Admit::Ignore;
        }
        for load in [&mut self.total, self.sources.entry(source).or_default()] {
            load.pending += 1;
            load.started += 1;
        }
        Admit::Accept(())
    }

    /// Notes that an accepted handshake from `source` is over, however it ended.
    pub(super) fn finished(&mut self, source: IpAddr) {
        if let Some(load) = self.sources.get_mut(&source).filter(|load| load.pending > 0) {
            load.pending -= 1;
            self.total.pending -= 1;
        }
    }
}

/// Handshakes under way, and handshakes begun in this period.
#[derive(Debug, Default, Clone, Copy)]
struct Load {
    pending: usize,
    started: usize,
}

impl Load {
    fn reaches(self, limit: Self) -> bool {
        self.pending >= limit.pending || self.started >= limit.started
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Time = Time::from_micros(0);

    fn host(number: u32) -> IpAddr {
        IpAddr::V4(number.into())
    }

    fn accepted(
        admission: &mut Admission,
        hosts: impl Iterator<Item = u32>,
        proven: bool,
    ) -> usize {
        hosts.filter(|&n| admission.admit(NOW, host(n), proven, false) == Admit::Accept(())).count()
    }

    #[test]
    fn a_crowd_of_strangers_leaves_room_for_a_member() {
        let mut admission = Admission::default();
        assert_eq!(accepted(&mut admission, 1..10_000, true), STRANGERS.pending);
        assert_eq!(admission.sources.len(), STRANGERS.pending);
        assert_eq!(admission.admit(NOW, host(0), true, true), Admit::Accept(()));
    }

    #[test]
    fn one_source_leaves_room_for_another() {
        let mut admission = Admission::default();
        assert_eq!(accepted(&mut admission, [1; 1000].into_iter(), true), SOURCE.pending);
        assert_eq!(admission.admit(NOW, host(2), true, false), Admit::Accept(()));
    }

    #[test]
    fn forging_an_address_does_not_shut_its_owner_out() {
        let mut admission = Admission::default();
        assert_eq!(accepted(&mut admission, [1; 1000].into_iter(), false), UNPROVEN.pending);
        assert_eq!(admission.admit(NOW, host(1), false, true), Admit::Retry);
        assert_eq!(admission.admit(NOW, host(1), true, true), Admit::Accept(()));
    }

    #[test]
    fn quick_handshakes_are_limited_by_the_second() {
        let mut admission = Admission::default();
        for _ in 0..SOURCE.started {
            assert_eq!(admission.admit(NOW, host(1), true, false), Admit::Accept(()));
            admission.finished(host(1));
        }
        assert_eq!(admission.admit(NOW, host(1), true, false), Admit::Ignore);
        assert_eq!(admission.admit(NOW + PERIOD, host(1), true, false), Admit::Accept(()));
    }
}

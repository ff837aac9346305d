use std::time::Duration;

use playsync_protocol::status::Link;

use super::clock::{ClockFilter, Timing};
use crate::Time;
use crate::wire::{Echo, Heartbeat};

/// The time between beats on a link that is watched.
const BEAT: Duration = Duration::from_secs(1);
/// A node with up to this many links watches them all. With more it watches two, and the rest rest.
pub(super) const ALL_WATCHED: usize = 8;
/// What each of a node's links adds to the time between beats on those that rest.
const REST_A_LINK: Duration = Duration::from_millis(200);
/// QUIC ends a connection after 15 s of silence, and probes need their time too.
const LONGEST_REST: Duration = Duration::from_secs(12);
/// A peer is probed when its beat is this late.
const GRACE: Duration = Duration::from_millis(200);
const PROBE: Duration = Duration::from_millis(50);
/// Unanswered probes that make 0.8 s and 1.5 s. Probes are counted, not time, so that a node that
/// was frozen itself asks before it blames anybody.
const SUSPECT_AFTER: u32 = 16;
const GONE_AFTER: u32 = 30;
/// After this many, other nodes are told to ask for themselves.
const MISSED_AFTER: u32 = 4;
/// A new link beats quickly until it has this many samples, or has tried this often.
const FIRST_SAMPLES: usize = 3;
const FIRST_BEATS: u32 = 12;
/// An exchange that took longer says nothing useful about a clock.
const LONGEST_EXCHANGE: Duration = Duration::from_secs(3);

/// The heartbeats of one link: whether the peer answers, and what its clock reads.
///
/// One side asks at every beat and the other answers, which costs a packet less than two
/// independent beats. Every heartbeat echoes the last one heard, so both sides measure.
#[derive(Debug)]
pub(super) struct Liveness {
    /// Whether this side watches the link, and whether the other does. Either is enough.
    watches: bool,
    is_watched: bool,
    /// The time between beats otherwise.
    rest: Duration,
    heard: Time,
    /// Its beats are a whole number of periods from this.
    phase: Time,
    next_beat: Option<Time>,
    quick_beats: u32,
    next_probe: Time,
    /// How many times `next_probe` has come since the peer was last heard.
    probes: u32,
    /// The peer's stamp on its last heartbeat, and when that arrived.
    last: Option<(i64, Time)>,
    clock: ClockFilter,
}

impl Liveness {
    /// The heartbeats of a link that came up `now`. Exactly one of its two sides `asks`.
    pub(super) fn new(now: Time, asks: bool, phase: Time) -> Self {
        Self {
            watches: true,
            is_watched: false,
            rest: BEAT,
            heard: now,
            phase,
            next_beat: asks.then_some(now),
            quick_beats: FIRST_BEATS,
            next_probe: now + BEAT + GRACE,
            probes: 0,
            last: None,
            clock: ClockFilter::default(),
        }
    }

    /// Sets the beat for a node that has this many `links`.
    ///
    /// The two sides need not agree: the quicker one probes, and that serves as the beat.
    pub(super) fn pace(&mut self, now: Time, links: usize, watches: bool) {
        self.watches = watches;
        self.rest = (REST_A_LINK * links as u32).clamp(BEAT, LONGEST_REST);
        self.probe_by(now + self.period() + GRACE);
    }

    /// Notes that something, anything, came from the peer.
    pub(super) fn heard(&mut self, now: Time) {
        self.heard = now;
        self.next_probe = now + self.period() + GRACE;
        self.probes = 0;
    }

    /// Notes that something was sent, which a broken link must not hold up for a whole rest.
    /// Returns whether the deadline may have moved.
    pub(super) fn used(&mut self, now: Time) -> bool {
        !self.is_steady() && self.probe_by(now + BEAT + GRACE)
    }

    /// Probes from `at` on, unless the peer has been heard in the `beats` before that.
    pub(super) fn doubt(&mut self, at: Time, beats: u32) {
        self.probe_by(at.max(self.heard + BEAT * beats + GRACE));
    }

    /// Whether it has just become time to tell the nodes that do not watch this peer.
    pub(super) fn is_missed(&self) -> bool {
        self.is_steady() && self.probes == MISSED_AFTER + 1
    }

    /// Takes in a heartbeat, and returns the answer if it asks for one.
    pub(super) fn handle(&mut self, now: Time, heartbeat: &Heartbeat) -> Option<Heartbeat> {
        self.is_watched = heartbeat.watches;
        self.heard(now);
        self.last = Some((heartbeat.sent, now));
        if let Some(echo) = &heartbeat.echo {
            let elapsed = now.since(Time::from_micros(echo.sent));
            let round_trip = elapsed.checked_sub(Duration::from_micros(echo.held));
            if let Some(round_trip) = round_trip.filter(|_| elapsed < LONGEST_EXCHANGE) {
                self.clock.add(now, Time::from_micros(heartbeat.sent), round_trip);
            }
        }
        heartbeat.asks.then(|| self.heartbeat(now, false))
    }

    /// When [`Liveness::poll`] next has something to do.
    pub(super) fn deadline(&self) -> Time {
        self.next_beat.map_or(self.next_probe, |beat| beat.min(self.next_probe))
    }

    /// The heartbeat that is due, if one is.
    pub(super) fn poll(&mut self, now: Time) -> Option<Heartbeat> {
        if now < self.deadline() {
            return None;
        }
        if now >= self.next_probe {
            self.probes = self.probes.saturating_add(1);
            // A coarse timer must not stretch the count, nor a long freeze release a burst.
            self.next_probe = (self.next_probe + PROBE).max(now + PROBE / 2);
        }
        let period = self.period();
        if let Some(beat) = &mut self.next_beat {
            self.quick_beats = self.quick_beats.saturating_sub(1);
            let quick = self.quick_beats > 0 && self.clock.samples() < FIRST_SAMPLES;
            let soonest = now + PROBE;
            let lead = self.phase.as_micros().saturating_sub(soonest.as_micros());
            let wait = lead.rem_euclid(period.as_micros() as i64).unsigned_abs();
            *beat = if quick { soonest } else { soonest + Duration::from_micros(wait) };
        }
        Some(self.heartbeat(now, true))
    }

    /// Whether the peer answers.
    pub(super) fn link(&self) -> Link {
        match self.probes {
            probes if probes > GONE_AFTER => Link::Gone,
            probes if probes > SUSPECT_AFTER => Link::Suspect,
            _ => Link::Connected,
        }
    }

    /// The peer's clock, once it has been measured.
    pub(super) fn timing(&self) -> Option<Timing> {
        self.clock.timing()
    }

    /// Whether it beats every second, and does not rest.
    pub(super) fn is_steady(&self) -> bool {
        self.period() == BEAT
    }

    fn period(&self) -> Duration {
        if self.watches || self.is_watched { BEAT } else { self.rest }
    }

    fn probe_by(&mut self, at: Time) -> bool {
        let is_sooner = at < self.next_probe;
        self.next_probe = self.next_probe.min(at);
        is_sooner
    }

    fn heartbeat(&self, now: Time, asks: bool) -> Heartbeat {
        let echo = |(sent, arrived)| Echo { sent, held: now.since(arrived).as_micros() as u64 };
        Heartbeat { sent: now.as_micros(), asks, watches: self.watches, echo: self.last.map(echo) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    /// The second side's clock is a day ahead.
    const CLOCKS: [i64; 2] = [0, 86_400_000_000];
    const PHASE: Time = Time::from_micros(300_000);
    const DELAY_MS: i64 = 10;

    /// Both sides of a link, a millisecond at a time.
    struct Wire {
        sides: [Liveness; 2],
        flying: VecDeque<(i64, usize, Heartbeat)>,
        ms: i64,
        sent: usize,
        random: fastrand::Rng,
    }

    impl Wire {
        fn new(seed: u64) -> Self {
            let sides =
                [0, 1].map(|side| Liveness::new(Time::from_micros(CLOCKS[side]), side == 0, PHASE));
            let random = fastrand::Rng::with_seed(seed);
            Self { sides, flying: VecDeque::new(), ms: 0, sent: 0, random }
        }

        fn pace(&mut self, side: usize, links: usize, watches: bool) {
            let now = Time::from_micros(CLOCKS[side] + self.ms * 1000);
            self.sides[side].pace(now, links, watches);
        }

        /// Returns the worst that either side thought of the other.
        fn run(&mut self, ms: i64, loss_percent: u8) -> Link {
            let mut worst = Link::Connected;
            for _ in 0..ms {
                self.ms += 1;
                let now = CLOCKS.map(|clock| Time::from_micros(clock + self.ms * 1000));
                let mut out = [0, 1].map(|side| (side, self.sides[side].poll(now[side]))).to_vec();
                while let Some((_, to, beat)) = self.flying.pop_front_if(|(at, ..)| *at <= self.ms)
                {
                    out.push((to, self.sides[to].handle(now[to], &beat)));
                }
                for (from, beat) in out.into_iter().filter_map(|(from, beat)| Some((from, beat?))) {
                    self.sent += 1;
                    if self.random.u8(..100) >= loss_percent {
                        self.flying.push_back((self.ms + DELAY_MS, 1 - from, beat));
                    }
                }
                worst = self.sides.iter().map(Liveness::link).fold(worst, Link::max);
            }
            worst
        }
    }

    #[test]
    fn both_sides_know_the_offset_and_round_trip_soon_after_linking() {
        let mut wire = Wire::new(0);
        wire.run(100, 0);
        let round_trip = Duration::from_millis(20);
        assert_eq!(wire.sides[0].timing(), Some(Timing { offset_micros: CLOCKS[1], round_trip }));
        assert_eq!(wire.sides[1].timing(), Some(Timing { offset_micros: -CLOCKS[1], round_trip }));
    }

    #[test]
    fn an_idle_link_carries_two_heartbeats_a_second() {
        let mut wire = Wire::new(0);
        wire.run(1500, 0);
        wire.sent = 0;
        wire.run(10_000, 0);
        assert_eq!(wire.sent, 20);
    }

    #[test]
    fn beats_keep_to_their_phase_however_late_the_timer() {
        let mut wire = Wire::new(0);
        wire.run(1200, 0);
        let asker = &mut wire.sides[0];
        assert_eq!(asker.deadline(), PHASE + BEAT);
        asker.poll(PHASE + BEAT + Duration::from_millis(7));
        assert_eq!(asker.next_beat, Some(PHASE + 2 * BEAT));
    }

    #[test]
    fn a_link_that_nobody_watches_rests_and_still_finds_the_dead_before_quic_does() {
        for (links, seconds) in [(10, 2), (30, 6), (255, 12)] {
            let mut wire = Wire::new(0);
            for side in 0..2 {
                wire.pace(side, links, false);
            }
            wire.run(1500, 0);
            wire.sent = 0;
            assert_eq!(wire.run(60_000, 0), Link::Connected);
            assert_eq!(wire.sent, 120 / seconds, "{links} links");
            assert_eq!(wire.run(seconds as i64 * 1000 + 1700, 100), Link::Gone, "{links} links");
        }
    }

    #[test]
    fn a_link_that_one_side_watches_is_watched_by_both() {
        for resting in 0..2 {
            let mut wire = Wire::new(0);
            wire.pace(resting, 255, false);
            assert_eq!(wire.run(60_000, 20), Link::Connected, "side {resting}");
            wire.run(2720, 100);
            assert_eq!(wire.sides[resting].link(), Link::Gone, "side {resting}");
        }
    }

    #[test]
    fn sides_that_rest_for_different_times_raise_no_alarm() {
        for slow in 0..2 {
            let mut wire = Wire::new(0);
            wire.pace(slow, 255, false);
            wire.pace(1 - slow, 10, false);
            assert_eq!(wire.run(120_000, 20), Link::Connected, "side {slow}");
        }
    }

    #[test]
    fn silence_makes_a_peer_suspect_at_2_s_and_gone_at_2_7_s() {
        let mut wire = Wire::new(0);
        assert_eq!(wire.run(1999, 100), Link::Connected);
        assert_eq!(wire.run(699, 100), Link::Suspect);
        wire.run(2, 100);
        assert_eq!(wire.sides.each_ref().map(Liveness::link), [Link::Gone; 2]);
    }

    #[test]
    fn a_suspect_that_answers_is_connected_again() {
        let mut wire = Wire::new(0);
        assert_eq!(wire.run(2300, 100), Link::Suspect);
        wire.run(100, 0);
        assert_eq!(wire.run(5000, 0), Link::Connected);
    }

    #[test]
    fn losing_a_fifth_of_all_packets_raises_no_alarm() {
        for seed in 0..3 {
            assert_eq!(Wire::new(seed).run(600_000, 20), Link::Connected, "seed {seed}");
        }
    }

    #[test]
    fn a_node_that_was_frozen_asks_before_it_blames() {
        let mut wire = Wire::new(0);
        wire.run(1000, 0);
        wire.ms += 60_000;
        assert_eq!(wire.run(5000, 0), Link::Connected);
    }

    #[test]
    fn absurd_stamps_give_no_measurement() {
        let mut liveness = Liveness::new(Time::default(), true, PHASE);
        for (sent, held) in [(i64::MIN, 0), (i64::MAX, 1), (0, u64::MAX)] {
            let echo = Some(Echo { sent, held });
            let beat = Heartbeat { sent: i64::MAX, asks: true, watches: true, echo };
            liveness.handle(Time::from_micros(5), &beat);
        }
        assert_eq!(liveness.timing(), None);
    }
}

use std::collections::VecDeque;
use std::time::Duration;

use crate::Time;

/// Samples kept, one for each beat.
const WINDOW: usize = 16;
/// The round trip that is shown is the shortest of this many.
const RECENT: usize = 3;
/// Two quartz clocks drift apart by less than one part in this many.
const DRIFT: u32 = 10_000;

/// How a peer's monotonic clock relates to ours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timing {
    /// The peer's clock minus ours, in microseconds.
    pub offset_micros: i64,
    /// The time there and back.
    pub round_trip: Duration,
}

/// Picks the best of recent measurements. Queueing only ever adds delay, so the exchange with the
/// shortest round trip has the smallest error in its offset.
#[derive(Debug, Default)]
pub(super) struct ClockFilter {
    samples: VecDeque<Sample>,
}

impl ClockFilter {
    /// Adds an exchange that took `round_trip`, whose answer left at `sent` on the peer's clock.
    pub(super) fn add(&mut self, now: Time, sent: Time, round_trip: Duration) {
        let offset_micros = (sent + round_trip / 2).as_micros().saturating_sub(now.as_micros());
        let new = Sample { taken: now, offset_micros, round_trip };
        // A clock that stood still while its machine slept contradicts the older samples.
        self.samples.retain(|old| {
            Duration::from_micros(old.offset_micros.abs_diff(offset_micros))
                <= old.error(now) + new.error(now)
        });
        if self.samples.len() == WINDOW {
            self.samples.pop_front();
        }
        self.samples.push_back(new);
    }

    pub(super) fn samples(&self) -> usize {
        self.samples.len()
    }

    pub(super) fn timing(&self) -> Option<Timing> {
        let latest = self.samples.back()?.taken;
        let best = self.samples.iter().min_by_key(|sample| sample.error(latest))?;
        let recent = self.samples.iter().rev().take(RECENT);
        let round_trip = recent.map(|sample| sample.round_trip).min()?;
        Some(Timing { offset_micros: best.offset_micros, round_trip })
    }
}

#[derive(Debug)]
struct Sample {
    taken: Time,
    offset_micros: i64,
    round_trip: Duration,
}

impl Sample {
    /// How far from the true offset this one can be by `now`.
    fn error(&self, now: Time) -> Duration {
        self.round_trip / 2 + now.since(self.taken) / DRIFT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Measures a peer that is `offset` ahead, over legs of `there` and `back` microseconds.
    fn measure(filter: &mut ClockFilter, second: i64, offset: i64, there: i64, back: i64) {
        let now = second * 1_000_000;
        let sent = Time::from_micros(now - back + offset);
        filter.add(Time::from_micros(now), sent, Duration::from_micros((there + back) as u64));
    }

    #[test]
    fn an_exchange_that_waited_in_a_queue_does_not_move_the_offset() {
        let mut filter = ClockFilter::default();
        measure(&mut filter, 1, 7_000_000, 200, 200);
        measure(&mut filter, 2, 7_000_000, 200, 30_000);
        let round_trip = Duration::from_micros(400);
        assert_eq!(filter.timing(), Some(Timing { offset_micros: 7_000_000, round_trip }));
    }

    #[test]
    fn a_drifting_clock_is_followed() {
        let mut filter = ClockFilter::default();
        for second in 0..100 {
            let leg = if second == 90 { 100 } else { 200 };
            measure(&mut filter, second, second * 50, leg, leg);
        }
        assert_eq!(filter.timing().unwrap().offset_micros, 99 * 50);
    }

    #[test]
    fn a_clock_that_jumped_is_believed_at_once() {
        let mut filter = ClockFilter::default();
        measure(&mut filter, 1, 0, 100, 100);
        measure(&mut filter, 2, -2_000_000, 900, 900);
        assert_eq!(filter.timing().unwrap().offset_micros, -2_000_000);
    }
}

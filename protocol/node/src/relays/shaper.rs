//! What [`Conditions`] do to each packet.

use std::time::Duration;

use playsync_protocol::network::Conditions;

/// Linux's least wait before it sends a lost segment again.
const RETRANSMISSION: Duration = Duration::from_millis(200);

/// The longest that a datagram may queue at a bandwidth cap.
pub const LONGEST_QUEUE: Duration = Duration::from_secs(1);
/// A stream takes the cap for this long at a time, so that others get their turn.
const STREAM_TURN: Duration = Duration::from_millis(20);

/// One direction of a player's line, which its bandwidth cap makes packets take in turn.
#[derive(Debug, Default)]
pub struct Bottleneck {
    kbps: f64,
    /// When all that it has taken will have passed.
    free_at: Duration,
}

impl Bottleneck {
    /// How long a packet that arrives `now` would queue. A new cap begins with an empty queue.
    pub fn queue(&mut self, now: Duration, kbps: f64) -> Duration {
        if std::mem::replace(&mut self.kbps, kbps) != kbps || self.free_at < now {
            self.free_at = now;
        }
        self.free_at - now
    }

    /// Takes `bytes`, after [`Bottleneck::queue`], and returns how long they take themselves.
    pub fn take(&mut self, bytes: usize) -> Duration {
        let seconds = if self.kbps > 0.0 { bytes as f64 / 125.0 / self.kbps } else { 0.0 };
        self.free_at += Duration::from_secs_f64(seconds);
        Duration::from_secs_f64(seconds)
    }
}

/// How many bytes a stream sends in one turn at a cap of `kbps`.
pub fn stream_turn(kbps: f64) -> usize {
    if kbps > 0.0 { (kbps * 125.0 * STREAM_TURN.as_secs_f64()).ceil() as usize } else { usize::MAX }
}

/// How long to hold a datagram, unless it is lost. Jitter can reorder datagrams.
pub fn datagram_delay(conditions: Conditions, rng: &mut fastrand::Rng) -> Option<Duration> {
    (!conditions.cut && !loses(conditions, rng)).then(|| delay(conditions, rng))
}

/// How long to hold a piece of a stream, and whether it counts as lost. A lost one stalls for
/// as long as TCP takes to notice and repeat it.
pub fn stream_delay(conditions: Conditions, rng: &mut fastrand::Rng) -> (Duration, bool) {
    let delay = delay(conditions, rng);
    let is_lost = loses(conditions, rng);
    (if is_lost { RETRANSMISSION + 3 * delay } else { delay }, is_lost)
}

fn delay(conditions: Conditions, rng: &mut fastrand::Rng) -> Duration {
    let ms = conditions.delay_ms + conditions.jitter_ms * (2.0 * rng.f64() - 1.0);
    Duration::from_secs_f64(ms.max(0.0) / 1000.0)
}

fn loses(conditions: Conditions, rng: &mut fastrand::Rng) -> bool {
    rng.f64() * 100.0 < conditions.loss
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::build;

    const NONE: [Duration; 0] = [];

    fn delays(conditions: Conditions) -> Vec<Duration> {
        let mut rng = fastrand::Rng::with_seed(1);
        (0..10_000).filter_map(|_| datagram_delay(conditions, &mut rng)).collect()
    }

    #[test]
    fn datagrams_get_the_delay_the_jitter_and_the_loss_that_were_asked() {
        assert_eq!(delays(Conditions::default()), [Duration::ZERO; 10_000]);
        assert_eq!(delays(Conditions::new(0.0, 0.0, 100.0)), NONE);
        assert_eq!(delays(build!(Conditions { cut: true })), NONE);
        let passed = delays(Conditions::new(40.0, 10.0, 20.0));
        assert!((7850..8150).contains(&passed.len()), "{}", passed.len());
        let range =
            [passed.iter().min(), passed.iter().max()].map(|delay| delay.unwrap().as_millis());
        assert_eq!(range, [30, 49]);
    }

    #[test]
    fn packets_pass_a_cap_in_turn_and_an_idle_line_saves_nothing_up() {
        let mut line = Bottleneck::default();
        let mut send =
            |ms, kbps| (line.queue(Duration::from_millis(ms), kbps) + line.take(1000)).as_millis();
        assert_eq!([send(0, 64.0), send(0, 64.0), send(50, 64.0)], [125, 250, 325]);
        assert_eq!([send(9000, 64.0), send(9000, 64.0), send(9000, 0.0)], [125, 250, 0]);
    }

    #[test]
    fn a_stream_stalls_where_a_datagram_would_be_lost() {
        let stream =
            |loss| stream_delay(Conditions::new(10.0, 0.0, loss), &mut fastrand::Rng::with_seed(1));
        assert_eq!(stream(0.0), (Duration::from_millis(10), false));
        assert_eq!(stream(100.0), (Duration::from_millis(230), true));
    }
}

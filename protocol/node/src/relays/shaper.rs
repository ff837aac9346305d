//! What [`Conditions`] do to each packet.

use std::time::Duration;

use playsync_protocol::network::Conditions;

/// Linux's least wait before it sends a lost segment again.
const RETRANSMISSION: Duration = Duration::from_millis(200);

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
    fn a_stream_stalls_where_a_datagram_would_be_lost() {
        let stream =
            |loss| stream_delay(Conditions::new(10.0, 0.0, loss), &mut fastrand::Rng::with_seed(1));
        assert_eq!(stream(0.0), (Duration::from_millis(10), false));
        assert_eq!(stream(100.0), (Duration::from_millis(230), true));
    }
}

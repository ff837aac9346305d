use std::time::Duration;

use super::datagram::Move;
use crate::Time;
use crate::model::Round;
use crate::timer::{Timer, Timers};

/// The script waits a second anyway, so the peers hear first.
const FIRST: Duration = Duration::from_millis(20);
/// The waits before an editor that has not followed is told again.
const AGAIN: [Duration; 3] =
    [Duration::from_secs(3), Duration::from_secs(3), Duration::from_secs(6)];

/// When to broadcast one round's move. It is dropped once anyone leaves that state on purpose.
#[derive(Debug)]
pub(crate) struct Rebroadcast {
    pub round: Round,
    pub direction: Move,
    /// The next time, and whether to tell even if nobody is known to need it.
    due: Option<(Time, bool)>,
    repeats: usize,
}

impl Rebroadcast {
    /// `is_news` is false if legacy editors have heard of the move from one of their own.
    pub(crate) fn new(now: Time, round: Round, direction: Move, is_news: bool) -> Self {
        let due = (now + if is_news { FIRST } else { AGAIN[0] }, is_news);
        Self { round, direction, due: Some(due), repeats: usize::from(!is_news) }
    }

    /// Begins again, for an editor that has only now made the move before this one.
    pub(crate) fn restart(&mut self, now: Time) {
        self.due = Some((now, false));
        self.repeats = 0;
    }

    /// Whether to broadcast now, given whether a known editor has yet to follow.
    pub(crate) fn is_due(&mut self, timers: &mut Timers, is_awaited: impl Fn() -> bool) -> bool {
        let due = self.due.take_if(|(at, _)| timers.is_due(Timer::LegacyBroadcast, *at));
        let Some((_, is_news)) = due else {
            return false;
        };
        self.due = AGAIN.get(self.repeats).map(|&wait| (timers.now + wait, false));
        timers.set(Timer::LegacyBroadcast, self.due.map(|(at, _)| at));
        self.repeats += 1;
        is_news || is_awaited()
    }
}

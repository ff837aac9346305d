//! One game that mirrors another: it does what the user did there, in order.

use std::collections::VecDeque;
use std::time::Duration;

use playsync_protocol::drive::Act;

use super::{Next, RETRY, Turn};
use crate::Time;

/// Acts that can wait for one game.
const WAITING: usize = 256;
/// How long a target is waited for. The games may differ, as a host's and a guest's do.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(in crate::drive) struct Follow {
    queue: VecDeque<Act>,
    /// What is being done, and since when.
    current: Option<(Act, Time)>,
}

impl Follow {
    /// Adds `act`, and returns whether there was room for it. There always is for a release.
    pub(in crate::drive) fn push(&mut self, act: Act) -> bool {
        let is_full = self.queue.len() >= WAITING;
        match (self.queue.back_mut(), act) {
            (Some(Act::Point { at, by }), Act::Point { at: next, by: more }) => {
                let [x, y] = by.unwrap_or_default();
                *by = more.map(|[more_x, more_y]| [x + more_x, y + more_y]).or(*by);
                *at = next;
            }
            (Some(Act::Type { text, into }), Act::Type { text: next, into: field })
                if field.is_some() && *into == field =>
            {
                *text = next;
            }
            (Some(last), Act::Release { .. }) if is_full => *last = Act::Release { input: None },
            _ if is_full => return false,
            (_, act) => self.queue.push_back(act),
        }
        true
    }

    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        if let Some((act @ (Act::Click { .. } | Act::Type { .. }), since)) = &self.current
            && turn.seats.iter().any(|seat| seat.miss().is_some())
            && turn.now < *since + PATIENCE
        {
            return turn.ask_all(RETRY, act);
        }
        self.current = self.queue.pop_front().map(|act| (act, turn.now));
        self.current.as_ref().map_or(Next::Idle, |(act, _)| turn.ask_all(Duration::ZERO, act))
    }
}

//! How long each game of a play has run. The time in which it was frozen or loading does not count.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use playsync_protocol::EditorState;
use playsync_protocol::status::{EditorStatus, Status};

use super::cast::Cast;

/// A game that runs reports its frame several times a second.
const BETWEEN_FRAMES: Duration = Duration::from_millis(1500);
/// One whose frame stands is pinged after two silent seconds.
const BETWEEN_PINGS: Duration = Duration::from_secs(3);
/// Ages are rounded, and take time to arrive.
const BLUR: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub(super) struct Stopwatch {
    /// By the index of its instance in the cast.
    games: BTreeMap<usize, Game>,
}

#[derive(Debug)]
struct Game {
    frame: Option<u64>,
    /// When it was last known to run, and how much of the play it had run by then.
    seen: Instant,
    played: Duration,
    /// Whether that was a new frame, after which the next is due sooner than a ping.
    was_counting: bool,
}

impl Stopwatch {
    /// Takes the `status` of `now`, when the play has lasted for `elapsed`.
    pub(super) fn observe(
        &mut self,
        now: Instant,
        elapsed: Duration,
        cast: &Cast,
        status: &Status,
    ) {
        for (index, instance) in cast.instances.iter().enumerate() {
            let row = status.editor(&instance.id);
            let is_on = |row: &&EditorStatus| {
                matches!(row.state, EditorState::Playing | EditorState::Frozen)
            };
            let Some(row) = row.filter(is_on) else {
                self.games.remove(&index);
                continue;
            };
            let game = Game { frame: row.frame, seen: now, played: elapsed, was_counting: true };
            self.games.entry(index).or_insert(game).observe(now, row);
        }
    }

    /// Whether every game that is in the play has run for `time`.
    pub(super) fn have_all_run(&self, time: Duration) -> bool {
        self.games.values().all(|game| game.played >= time)
    }

    /// A game that has not run for the last `time`.
    pub(super) fn stalled(&self, now: Instant, time: Duration) -> Option<usize> {
        let time = time.max(BETWEEN_PINGS);
        self.games.iter().find(|(_, game)| now >= game.seen + time).map(|(index, _)| *index)
    }
}

impl Game {
    fn observe(&mut self, now: Instant, row: &EditorStatus) {
        let is_counting = std::mem::replace(&mut self.frame, row.frame) != row.frame;
        // An editor whose games are other processes answers also while they are frozen.
        let speaks_for_it = row.games.is_none() || row.frame.is_none();
        let heard = now.checked_sub(Duration::from_millis(row.age_ms));
        let heard = heard.filter(|heard| speaks_for_it && *heard > self.seen + BLUR);
        let Some(seen) = is_counting.then_some(now).or(heard) else { return };
        let longest = if is_counting && self.was_counting { BETWEEN_FRAMES } else { BETWEEN_PINGS };
        if seen - self.seen <= longest {
            self.played += seen - self.seen;
        }
        self.seen = seen;
        self.was_counting = is_counting;
    }
}

//! One checked key through a play: which match each game is in, and what is in doubt.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::values::CheckCounts;

use super::mismatch::{Game, Mismatch, SIDES};
use super::window::{Added, GameSet, Moment, Window};
use crate::model::Canonical;

/// How long a difference waits for a correction.
pub(super) const CORRECTION: Duration = Duration::from_secs(2);
/// A game that goes back further than this has begun a new match.
const LONGEST_ROLLBACK: u64 = 128;
/// A game that returns to its first tick after this long has also begun a new match.
const REMATCH_AFTER: Duration = Duration::from_millis(900);
/// Games may be in different matches for this long, as one hears of a rematch after another.
const CHANGEOVER: Duration = Duration::from_secs(1);
/// A game that ends further behind another than this many ticks is named.
const LONGEST_LEAD: usize = 120;
/// A game has stopped checking if it runs for this long, and misses this many of another's ticks.
const SILENCE: Duration = Duration::from_secs(2);
const MISSED_TICKS: usize = 30;
/// Matches that are kept after every game has left them.
const PAST_MATCHES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Key {
    /// The highest that any game has given.
    pub tolerance: f64,
    counts: CheckCounts,
    /// The ticks that at least two games have sent.
    shared_ticks: u64,
    /// The games that have had a tick in common with another.
    compared: GameSet,
    /// Whether a game rolls back: it has sent an earlier tick again, or another value for one.
    is_corrected: bool,
    /// By the game's number in the play.
    courses: BTreeMap<usize, Course>,
    matches: BTreeMap<u32, Window>,
}

/// Where one game is in its checks of a key.
#[derive(Debug)]
struct Course {
    rematch: u32,
    first: u64,
    highest: u64,
    /// When it last sent its first tick.
    first_sent: Moment,
    /// When it began this match, and when it last sent any tick.
    began: Moment,
    last_sent: Moment,
}

impl Key {
    pub(super) fn add(&mut self, now: Moment, game: usize, tick: u64, value: &Canonical) {
        let (rematch, is_behind) = self.place(now, game, tick);
        let window = self.matches.entry(rematch).or_default();
        match window.add(now, 1 << game, (tick, value), self.tolerance) {
            Added::TooLate => self.counts.dropped += 1,
            Added::Alone => self.counts.alone += 1,
            Added::Compared(others) => {
                self.counts.compared += 1;
                self.compared |= others | 1 << game;
                if others.count_ones() == 1 {
                    self.counts.alone -= 1;
                    self.shared_ticks += 1;
                }
            }
            Added::Repeated => self.is_corrected |= is_behind,
            Added::Corrected => self.is_corrected = true,
        }
    }

    /// Settles the differences that no correction has come for. At the play's end that is all of
    /// them, unless the games roll back.
    pub(super) fn review(&mut self, now: Moment, is_over: bool) {
        let is_due = |since: &Moment| match self.is_corrected {
            true => now.played >= since.played + CORRECTION,
            false => is_over || now.real >= since.real + CORRECTION,
        };
        for window in self.matches.values_mut() {
            let due = window.doubts.iter().filter(|(_, since)| is_due(since));
            for tick in due.map(|(tick, _)| *tick).collect::<Vec<_>>() {
                window.settle(tick);
            }
            window.look_for_healing();
        }
    }

    /// The number of ticks that differ, and may yet be corrected.
    pub(super) fn doubts(&self) -> u64 {
        self.matches.values().map(|window| window.doubts.len() as u64).sum()
    }

    pub(super) fn counts(&self) -> CheckCounts {
        self.counts
    }

    /// Whether several games check it.
    pub(super) fn is_shared(&self) -> bool {
        self.courses.len() > 1
    }

    /// Whether any of its ticks has been judged.
    pub(super) fn is_judged(&self) -> bool {
        self.shared_ticks > self.doubts()
    }

    /// A game that none of the others was ever compared with, or that is alone in its match while
    /// they play on in another.
    pub(super) fn outsider(&self) -> Option<usize> {
        let is_apart = |game: usize, own: &Course| {
            let mut others = self.courses.iter().filter(|(other, _)| **other != game);
            others.clone().all(|(_, course)| course.rematch != own.rematch)
                && others.any(|(_, course)| {
                    course.rematch < own.rematch
                        && course.last_sent.played > own.began.played + CHANGEOVER
                })
        };
        let mut courses = self.courses.iter();
        let found =
            courses.find(|(game, own)| self.compared >> **game & 1 == 0 || is_apart(**game, own));
        found.map(|(game, _)| *game)
    }

    /// A game that ends far behind another, and by how many ticks.
    pub(super) fn laggard(&self) -> Option<(usize, usize)> {
        self.courses.iter().find_map(|(&game, own)| {
            let ticks = self.matches.get(&own.rematch)?.missed_tail(1 << game);
            (ticks > LONGEST_LEAD).then_some((game, ticks))
        })
    }

    /// A game that ran on without checking while another went on, and the last tick that it checked.
    /// `last_ran` says when a game last ran a frame.
    pub(super) fn deserter(&self, last_ran: impl Fn(usize) -> Moment) -> Option<(usize, u64)> {
        self.courses.iter().find_map(|(&game, own)| {
            let is_much_later = |moment: Moment| moment.played >= own.last_sent.played + SILENCE;
            let went_on = |other: &Course| {
                let window = self.matches.get(&other.rematch);
                is_much_later(other.last_sent)
                    && window.is_some_and(|window| window.missed_tail(1 << game) >= MISSED_TICKS)
            };
            (is_much_later(last_ran(game)) && self.courses.values().any(went_on))
                .then_some((game, own.highest))
        })
    }

    /// The earliest tick that differs and may yet be corrected, if it has waited longer than
    /// corrections usually take.
    pub(super) fn old_doubt(&self, now: Moment) -> Option<u64> {
        let mut doubts = self.matches.values().flat_map(|window| &window.doubts);
        doubts.find(|(_, since)| now.played >= since.played + CORRECTION / 4).map(|(tick, _)| *tick)
    }

    pub(super) fn bytes(&self) -> usize {
        self.matches.values().map(|window| window.bytes).sum()
    }

    /// Frees some memory.
    pub(super) fn drop_oldest(&mut self) {
        if let Some(window) = self.matches.values_mut().max_by_key(|window| window.bytes) {
            window.drop_oldest();
        }
    }

    /// Its first desync, among `games`.
    pub(super) fn mismatch(&self, key: &str, games: &[Game]) -> Option<Mismatch> {
        let (rematch, window) = self.matches.iter().find(|(_, window)| window.first.is_some())?;
        let (tick, slot) = window.first.as_ref()?;
        let mut mismatch = Mismatch {
            key: key.to_owned(),
            rematch: *rematch,
            tick: *tick,
            tolerance: self.tolerance,
            healed: window.healed,
            sides: slot.sides(games),
        };
        mismatch.keep_sides(SIDES);
        Some(mismatch)
    }

    pub(super) fn window(&self, rematch: u32) -> Option<&Window> {
        self.matches.get(&rematch)
    }

    /// The match that `tick` of `game` is in, and whether the game has been further in it.
    fn place(&mut self, now: Moment, game: usize, tick: u64) -> (u32, bool) {
        let rematch = match self.courses.get_mut(&game) {
            None => self.usual_match(),
            Some(course) if course.starts_over(now, tick) => course.rematch.saturating_add(1),
            Some(course) => {
                if tick <= course.first {
                    course.first = tick;
                    course.first_sent = now;
                }
                course.highest = course.highest.max(tick);
                course.last_sent = now;
                return (course.rematch, tick < course.highest);
            }
        };
        self.courses.insert(
            game,
            Course {
                rematch,
                first: tick,
                highest: tick,
                first_sent: now,
                began: now,
                last_sent: now,
            },
        );
        self.forget_past_matches(now);
        (rematch, false)
    }

    /// The match that most games are in, which a late joiner is taken to join.
    fn usual_match(&self) -> u32 {
        let matches = self.courses.values().map(|course| course.rematch);
        let games_in = |rematch: u32| matches.clone().filter(|other| *other == rematch).count();
        matches.clone().max_by_key(|rematch| (games_in(*rematch), *rematch)).unwrap_or(0)
    }

    /// The match with the first desync stays.
    fn forget_past_matches(&mut self, now: Moment) {
        if self.matches.len() <= self.courses.len() + PAST_MATCHES {
            return;
        }
        self.review(now, true);
        let first = self.matches.iter().find(|(_, window)| window.first.is_some());
        let first = first.map(|(rematch, _)| *rematch);
        let is_past = |rematch: &u32| {
            Some(*rematch) != first
                && self.courses.values().all(|course| course.rematch != *rematch)
        };
        if let Some(oldest) = self.matches.keys().copied().find(is_past) {
            self.matches.remove(&oldest);
        }
    }
}

impl Course {
    fn starts_over(&self, now: Moment, tick: u64) -> bool {
        let is_back_at_the_start = tick <= self.first
            && tick < self.highest
            && now.played >= self.first_sent.played + REMATCH_AFTER;
        is_back_at_the_start || self.highest.saturating_sub(tick) > LONGEST_ROLLBACK
    }
}

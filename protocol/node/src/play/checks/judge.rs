//! Compares the checks of one play.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::limits;
use playsync_protocol::values::{CheckCounts, Desync};
use serde::{Deserialize, Serialize};

use super::Ticks;
use super::key::Key;
use super::mismatch::{Game, Mismatch, checked_value};
use super::window::{GameSet, Moment};
use crate::Time;
use crate::build::build;
use crate::model::{Canonical, EditorId};
use crate::timer::{Timer, Timers};

/// The memory that the waiting checks of one play may take.
const BYTES: usize = 32 << 20;
/// The time between two looks at what is in doubt.
const REVIEW: Duration = Duration::from_millis(100);
/// Keys that a sentence names.
const NAMED: usize = 3;

/// Some of one game's checks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Batch {
    pub checks: Vec<(String, u64, Canonical)>,
    pub tolerances: BTreeMap<String, f64>,
    /// How many its bridge had no room for.
    pub dropped: u64,
}

/// Why a play's checks do not show that its games agreed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Unchecked {
    pub text: String,
    /// The keys that it is about, which are the game's own text.
    pub keys: String,
    /// False where sound games can do the same.
    pub fails: bool,
}

#[derive(Debug, Default)]
pub(super) struct Judge {
    /// Each key's first desync, the earliest first.
    pub mismatches: Vec<Mismatch>,
    /// Whether the play is over, and its checks are all in.
    pub is_final: bool,
    games: Vec<Game>,
    /// The latest frame of each of their editors, and when that came.
    frames: BTreeMap<EditorId, (Option<u64>, Moment)>,
    keys: BTreeMap<String, Key>,
    /// Checks that were lost before their key was looked at.
    dropped: u64,
    bytes: usize,
    review_at: Option<Time>,
    reviewed: Moment,
    /// Since when the play has stood still, and for how long it had before.
    still_since: Option<Time>,
    stood_still: Duration,
}

impl Unchecked {
    fn new(text: String, keys: &[&str], fails: bool) -> Self {
        let keys = if keys.is_empty() { String::new() } else { format!(" ({})", keys.join(", ")) };
        Self { text, keys, fails }
    }
}

impl Judge {
    /// Compares what `game` has checked.
    pub(super) fn add(&mut self, now: Time, game: &Game, batch: &Batch) {
        if !self.games.contains(game) && self.games.len() < GameSet::BITS as usize {
            self.games.push(game.clone());
            self.frames.entry(game.editor.clone()).or_default();
        }
        self.drop_checks(batch.dropped);
        let Some(number) = self.games.iter().position(|known| known == game) else {
            return self.drop_checks(batch.checks.len() as u64);
        };
        let moment = self.moment(now);
        for (name, tick, value) in &batch.checks {
            let fits = name.len() <= limits::NAME_BYTES && value.len() <= limits::CHECK_BYTES;
            if fits && !self.keys.contains_key(name) && self.keys.len() < limits::CHECK_KEYS {
                self.keys.insert(name.clone(), Key::default());
            }
            let Some(key) = self.keys.get_mut(name).filter(|_| fits) else {
                self.drop_checks(1);
                continue;
            };
            if let Some(tolerance) = batch.tolerances.get(name).filter(|given| given.is_finite()) {
                key.tolerance = key.tolerance.max(*tolerance);
            }
            self.bytes -= key.bytes();
            key.add(moment, number, *tick, value);
            self.bytes += key.bytes();
            self.keep_to_budget();
        }
        self.review_at.get_or_insert(if self.is_final { now } else { now + REVIEW });
    }

    pub(super) fn drop_checks(&mut self, count: u64) {
        self.dropped = self.dropped.saturating_add(count);
    }

    /// Notes the frame that `editor` is on.
    pub(super) fn set_frame(&mut self, now: Time, editor: &EditorId, frame: u64) {
        let moment = self.moment(now);
        if let Some(known) = self.frames.get_mut(editor).filter(|known| known.0 != Some(frame)) {
            *known = (Some(frame), moment);
        }
    }

    /// Notes whether the games stand still, in which case no correction can come.
    pub(super) fn set_still(&mut self, now: Time, is_still: bool) {
        if is_still {
            self.still_since.get_or_insert(now);
        } else if let Some(since) = self.still_since.take() {
            self.stood_still += now.since(since);
        }
    }

    /// Judges what is left, since the play is over and its checks are all in.
    pub(super) fn finish(&mut self, now: Time) {
        if !std::mem::replace(&mut self.is_final, true) {
            self.review_at = Some(now);
        }
    }

    /// Lets time pass, and says whether it has looked at the checks again.
    pub(super) fn advance(&mut self, timers: &mut Timers) -> bool {
        if !timers.is_due(Timer::Correction, self.review_at) {
            return false;
        }
        let moment = self.moment(timers.now);
        self.reviewed = moment;
        self.mismatches.clear();
        for (name, key) in &mut self.keys {
            key.review(moment, self.is_final);
            self.mismatches.extend(key.mismatch(name, &self.games));
        }
        self.mismatches.sort_by_key(Mismatch::position);
        let is_in_doubt = !self.is_final && self.keys.values().any(|key| key.doubts() > 0);
        self.review_at = is_in_doubt.then_some(timers.now + REVIEW);
        if let Some(at) = self.review_at {
            timers.set(Timer::Correction, at);
        }
        true
    }

    /// When the tick of `desync` was played, and what its games had on the ticks around it.
    pub(super) fn around(&self, desync: &Desync) -> Option<(Time, Ticks)> {
        let rematch = desync.rematch.map_or(0, |number| number.saturating_sub(1));
        let window = self.keys.get(&desync.key)?.window(rematch)?;
        let (_, first) = window.first.as_ref().filter(|(tick, _)| *tick == desync.tick)?;
        let mut ticks = Vec::new();
        for (tick, slot) in window.around(desync.tick) {
            let mut sides: Vec<_> = slot.sides(&self.games).iter().map(checked_value).collect();
            sides.retain(|side| desync.values.iter().any(|listed| listed.name == side.name));
            ticks.push((*tick, sides));
        }
        Some((first.sent, ticks))
    }

    pub(super) fn counts(&self) -> CheckCounts {
        let mut all = build!(CheckCounts { dropped: self.dropped });
        for key in self.keys.values() {
            let counts = key.counts();
            all.compared += counts.compared;
            all.alone += counts.alone;
            all.dropped = all.dropped.saturating_add(counts.dropped);
            all.unconfirmed += if self.is_final { key.doubts() } else { 0 };
        }
        all
    }

    pub(super) fn unchecked(&self) -> Option<Unchecked> {
        let counts = self.counts();
        if counts.dropped > 0 {
            let late = self.shared_keys().filter(|(_, key)| key.counts().dropped > 0);
            let late: Vec<_> = late.map(|(name, _)| name).take(NAMED).collect();
            let fails = !late.is_empty() || self.dropped > 0 && self.games.len() > 1;
            let text = format!("{} checks came too late or past a limit", counts.dropped);
            return Some(Unchecked::new(text, &late, fails));
        }
        if !self.is_final {
            return None;
        }
        let of_a_key = |fails, describe: &dyn Fn(&Key) -> Option<String>| {
            self.shared_keys()
                .find_map(|(name, key)| Some(Unchecked::new(describe(key)?, &[name], fails)))
        };
        let unjudged = |key: &Key| {
            let text = "several games checked a key, and no tick of it was judged";
            (!key.is_judged()).then(|| text.to_owned())
        };
        let apart = |key: &Key| {
            let name = &self.games[key.outsider()?].name;
            Some(format!(
                "{name} counts other ticks than the other games, so its checks were not compared"
            ))
        };
        let doubtful = |key: &Key| {
            let tick = key.old_doubt(self.reviewed)?;
            Some(format!(
                "tick {tick} still differed when the play ended, too soon to be sure; play longer"
            ))
        };
        let deserted = |key: &Key| {
            let (game, tick) = key.deserter(|game| self.frames[&self.games[game].editor].1)?;
            let name = &self.games[game].name;
            Some(format!("{name} stopped checking after tick {tick}, and played on unchecked"))
        };
        let behind = |key: &Key| {
            let (game, ticks) = key.laggard()?;
            Some(format!("{} did not check the last {ticks} ticks", self.games[game].name))
        };
        let is_unshared = counts.compared == 0 && counts.alone > 0;
        of_a_key(true, &unjudged)
            .or_else(|| of_a_key(true, &apart))
            .or_else(|| of_a_key(true, &deserted))
            .or_else(|| of_a_key(false, &doubtful))
            .or_else(|| of_a_key(false, &behind))
            .or_else(|| is_unshared.then(|| Unchecked::new(counts.to_string(), &[], false)))
    }

    /// The keys that several games check.
    fn shared_keys(&self) -> impl Iterator<Item = (&str, &Key)> {
        self.keys.iter().filter(|(_, key)| key.is_shared()).map(|(name, key)| (name.as_str(), key))
    }

    fn moment(&self, now: Time) -> Moment {
        Moment { real: now, played: self.still_since.unwrap_or(now) - self.stood_still }
    }

    fn keep_to_budget(&mut self) {
        while self.bytes > BYTES
            && let Some(largest) = self.keys.values_mut().max_by_key(|key| key.bytes())
        {
            self.bytes -= largest.bytes();
            largest.drop_oldest();
            self.bytes += largest.bytes();
        }
    }
}

#[cfg(test)]
mod tests;

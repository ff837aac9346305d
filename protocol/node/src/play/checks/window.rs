//! The latest ticks of one key in one match, and on which of them the games differ.

use std::collections::BTreeMap;

use playsync_protocol::limits;

use super::mismatch::{Game, first_difference};
use crate::Time;
use crate::model::Canonical;

/// What a tick takes of memory beside its values.
const SLOT_BYTES: usize = 128;
/// The ticks on each side of a desync that are recorded.
const TICKS_BEFORE: usize = 16;
const TICKS_AFTER: usize = 4;

/// A set of a play's games, one bit each.
pub(super) type GameSet = u128;

/// A moment, on the node's clock and on one that stands still while the play does.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moment {
    pub real: Time,
    pub played: Time,
}

#[derive(Debug, Default)]
pub(super) struct Window {
    pub bytes: usize,
    /// The ticks that differ and may yet be corrected, and since when.
    pub doubts: BTreeMap<u64, Moment>,
    /// The earliest tick that differs for good.
    pub first: Option<(u64, Slot)>,
    /// The tick after the latest such one from which its games agree again.
    pub healed: Option<u64>,
    last: Option<(u64, GameSet)>,
    slots: BTreeMap<u64, Slot>,
    /// The highest tick that has left it. A check at or below that cannot be compared any more.
    floor: Option<u64>,
}

/// What the games have for one tick: each different value, and who has it.
#[derive(Debug, Clone, Default)]
pub(super) struct Slot {
    pub values: Vec<(Canonical, GameSet)>,
    differs: bool,
    /// When the first game sent it.
    pub sent: Time,
}

/// What came of one check.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Added {
    TooLate,
    /// No other game has sent that tick so far.
    Alone,
    /// It was compared with those of these other games.
    Compared(GameSet),
    /// Its game had sent the same for that tick.
    Repeated,
    Corrected,
}

impl Window {
    /// Takes the value that `game` has for `tick`. Its last one counts.
    pub(super) fn add(
        &mut self,
        now: Moment,
        game: GameSet,
        (tick, value): (u64, &Canonical),
        tolerance: f64,
    ) -> Added {
        if self.floor >= Some(tick) {
            return Added::TooLate;
        }
        let slot =
            self.slots.entry(tick).or_insert_with(|| Slot { sent: now.real, ..Slot::default() });
        let before = slot.games();
        if slot.values.iter().any(|(held, games)| games & game != 0 && held == value) {
            return Added::Repeated;
        }
        let was_settled = slot.differs && !self.doubts.contains_key(&tick);
        self.bytes -= slot.bytes();
        slot.set(game, value, tolerance);
        self.bytes += slot.bytes();

        let is_correction = before & game != 0;
        if !slot.differs {
            self.doubts.remove(&tick);
        } else if !was_settled {
            // A correction that still differs buys no more time.
            self.doubts.entry(tick).or_insert(now);
        }
        if was_settled && !slot.differs {
            self.reconsider(tick);
        } else if was_settled {
            self.settle(tick);
        }
        if self.slots.len() > limits::CHECK_TICKS {
            self.drop_oldest();
        }
        match before {
            _ if is_correction => Added::Corrected,
            0 => Added::Alone,
            others => Added::Compared(others),
        }
    }

    /// Takes the difference on `tick` to be for good.
    pub(super) fn settle(&mut self, tick: u64) {
        self.doubts.remove(&tick);
        let Some(slot) = self.slots.get(&tick) else { return };
        if self.first.as_ref().is_none_or(|(first, _)| tick <= *first) {
            self.first = Some((tick, slot.clone()));
        }
        if self.last.is_none_or(|(last, _)| tick >= last) {
            self.last = Some((tick, slot.games()));
            self.healed.take_if(|healed| *healed <= tick);
        }
    }

    /// Looks for the tick from which the games that last differed agree again.
    pub(super) fn look_for_healing(&mut self) {
        let Some((last, games)) = self.last.filter(|_| self.healed.is_none()) else { return };
        let mut later = self.slots.range(last..).filter(|(tick, _)| **tick > last);
        let agreeing = later.find(|(_, slot)| !slot.differs && slot.games() & games == games);
        self.healed = agreeing.map(|(tick, _)| *tick);
    }

    /// The ticks that lead up to `tick`, that one, and the next few.
    pub(super) fn around(&self, tick: u64) -> impl Iterator<Item = (&u64, &Slot)> {
        let before = self.slots.range(..tick).rev().take(TICKS_BEFORE);
        let before: Vec<_> = before.collect();
        before.into_iter().rev().chain(self.slots.range(tick..).take(1 + TICKS_AFTER))
    }

    /// How many of the latest ticks `game` has not sent.
    pub(super) fn missed_tail(&self, game: GameSet) -> usize {
        self.slots.values().rev().take_while(|slot| slot.games() & game == 0).count()
    }

    pub(super) fn drop_oldest(&mut self) {
        let Some(&tick) = self.slots.keys().next() else { return };
        if self.doubts.contains_key(&tick) {
            self.settle(tick);
        }
        self.bytes -= self.slots.remove(&tick).map_or(0, |slot| slot.bytes());
        self.floor = Some(tick);
    }

    /// A correction has come for `tick` after all, so it is no longer known to differ for good.
    fn reconsider(&mut self, tick: u64) {
        let was_first = self.first.take_if(|(first, _)| *first == tick).is_some();
        let was_last = self.last.take_if(|(last, _)| *last == tick).is_some();
        if !was_first && !was_last {
            return;
        }
        self.healed = None;
        self.last = self.last.or(self.first.as_ref().map(|(first, slot)| (*first, slot.games())));
        let settled = self
            .slots
            .iter()
            .filter(|(tick, slot)| slot.differs && !self.doubts.contains_key(tick));
        let mut settled = settled.map(|(tick, _)| *tick);
        for tick in [settled.next(), settled.next_back()].into_iter().flatten() {
            self.settle(tick);
        }
    }
}

impl Slot {
    /// The value of each of `games` that has sent one.
    pub(super) fn sides(&self, games: &[Game]) -> Vec<(Game, Canonical)> {
        let mut sides = Vec::new();
        for (value, holders) in &self.values {
            let holders = games.iter().enumerate().filter(|(number, _)| holders >> number & 1 == 1);
            sides.extend(holders.map(|(_, game)| (game.clone(), value.clone())));
        }
        sides
    }

    fn games(&self) -> GameSet {
        self.values.iter().fold(0, |all, (_, games)| all | games)
    }

    fn bytes(&self) -> usize {
        self.values.iter().map(|(value, _)| SLOT_BYTES + value.len()).sum()
    }

    fn set(&mut self, game: GameSet, value: &Canonical, tolerance: f64) {
        self.values.retain_mut(|(_, games)| {
            *games &= !game;
            *games != 0
        });
        match self.values.iter_mut().find(|(held, _)| held == value) {
            Some((_, games)) => *games |= game,
            None => {
                self.values.reserve_exact(1);
                self.values.push((value.clone(), game));
            }
        }
        self.differs = self.values.len() > 1 && (tolerance == 0.0 || self.is_beyond(tolerance));
    }

    fn is_beyond(&self, tolerance: f64) -> bool {
        let values: Vec<_> = self.values.iter().map(|(value, _)| value.to_value()).collect();
        first_difference(&Vec::from_iter(&values), tolerance).is_some()
    }
}

//! The games that an editor has run in its latest play, and what went wrong in them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use playsync_protocol::errors::{PlayError, Verdict};

use crate::model::{CommandId, Ignores, Ledger, digest, trim_error};

/// Different errors of one game whose running counts are remembered.
const TOTALS: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct Games {
    /// The play that they belong to. A solo editor's belong to none.
    pub play: Option<CommandId>,
    /// How many plays the editor has begun.
    pub play_number: u32,
    /// The latest game's, and that of the games before it, which were restarted.
    pub latest: Ledger,
    earlier: Ledger,
    /// The errors of a program that runs all day and has yet to be in a play. They count in its first.
    pub at_start: Option<Ledger>,
    /// The highest running count that the bridge has sent for each of the latest game's errors.
    totals: BTreeMap<u64, u64>,
    /// The bridge's own number for that game, if it numbers them.
    bridge_play: Option<u64>,
    /// A game has begun that has not been assigned to a play yet.
    is_new: bool,
}

impl Games {
    /// What has gone wrong in all of them.
    pub(crate) fn ledger(&self) -> Ledger {
        let mut ledger = self.earlier.clone();
        ledger.append(&self.latest);
        ledger
    }

    pub(super) fn begin_game(&mut self) {
        self.earlier.append(&std::mem::take(&mut self.latest));
        self.totals.clear();
        self.is_new = true;
    }

    /// Whether a game has begun since the last call.
    pub(super) fn take_new_game(&mut self) -> bool {
        std::mem::take(&mut self.is_new)
    }

    /// Moves on to `play`. The latest game comes along if it `is_kept`.
    pub(super) fn begin_play(&mut self, play: Option<CommandId>, is_kept: bool) {
        self.play = play;
        self.earlier = Ledger::default();
        if !is_kept {
            self.latest = Ledger::default();
        }
        if let Some(early) = self.at_start.take_if(|_| play.is_some()) {
            self.earlier = early;
        }
    }

    /// Whether the bridge says when a game begins, by numbering its plays.
    pub(super) fn is_numbered(&self) -> bool {
        self.bridge_play.is_some()
    }

    /// Whether a bridge that speaks of the play `number` has begun no other.
    pub(super) fn is_latest(&self, number: Option<u64>) -> bool {
        number.is_none() || number == self.bridge_play
    }

    /// Takes the bridge's number for the play that it speaks of, and says whether that is its latest.
    pub(super) fn hear_of(&mut self, number: Option<u64>) -> bool {
        let Some(number) = number else { return true };
        let order = number.cmp(&self.bridge_play.unwrap_or(0));
        if order == Ordering::Greater {
            self.begin_game();
        }
        self.bridge_play = self.bridge_play.max(Some(number));
        order != Ordering::Less
    }

    /// Another process has attached, which counts from the start.
    pub(super) fn forget_bridge(&mut self) {
        self.bridge_play = None;
        self.at_start = None;
    }

    /// Takes an error, and returns how many of its occurrences are news.
    pub(crate) fn add_error(&mut self, mut error: PlayError, ignores: &Ignores) -> u64 {
        if !self.hear_of(error.play.take()) {
            return 0;
        }
        let key = digest(&format!("{} {:?} {}", error.kind, error.place(), error.text));
        trim_error(&mut error);
        if let Some(total) = error.total.take() {
            let known = self.totals.get(&key).copied().unwrap_or(0);
            if total <= known {
                return 0;
            }
            error.count = total - known;
            if self.totals.len() < TOTALS || known > 0 {
                self.totals.insert(key, total);
            }
        }
        error.ignored = ignores.covers_error(&error);
        let count = error.count;
        self.at_start.as_mut().unwrap_or(&mut self.latest).add_error(error);
        count
    }

    /// Takes a verdict, and says whether it is news.
    pub(crate) fn add_verdict(&mut self, mut verdict: Verdict) -> bool {
        verdict.text.take_if(|text| text.is_empty());
        self.hear_of(verdict.play.take()) && self.latest.judge(verdict)
    }

    pub(crate) fn apply(&mut self, ignores: &Ignores) {
        for error in self.earlier.errors.iter_mut().chain(&mut self.latest.errors) {
            error.ignored = ignores.covers_error(error);
        }
    }
}

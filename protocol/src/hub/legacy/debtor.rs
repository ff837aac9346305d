//! One legacy editor, and the echoes that it owes.
//!
//! An echo looks exactly like a command. What tells them apart is whether the
//! editor was told to make that move, and has not yet said that it did.

use std::time::Duration;

use super::datagram::{Change, Move};
use crate::hub::timer::Timer;
use crate::{EditorState, Time};

/// An echo can come a whole script reload late.
pub(super) const DEBT: Duration = Duration::from_secs(60);
/// The same datagram can arrive by two interfaces.
const DUPLICATE: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub(super) struct Debtor {
    pub state: EditorState,
    pub heard: Time,
    last: Option<Change>,
    /// It announces all four changes, so `exiting` will be followed by `editing`.
    is_talkative: bool,
    /// For entering and for leaving Play.
    accounts: [Account; 2],
}

#[derive(Debug, Clone, Copy, Default)]
struct Account {
    debt: Option<Debt>,
    /// When it let a debt lapse. It owes no more until it is seen to follow again.
    defaulted: Option<Time>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Debt {
    pub since: Time,
    /// Whether the move was our session's, and not that of another on the network.
    pub is_ours: bool,
}

impl Debtor {
    /// Takes an announcement, and says whether it is more than a duplicate.
    pub(super) fn hear(&mut self, now: Time, change: Change) -> bool {
        let is_duplicate = self.last == Some(change) && now < self.heard + DUPLICATE;
        self.is_talkative |= change.to_move().is_none();
        (self.last, self.heard) = (Some(change), now);
        self.state = match change {
            Change::ExitingEditMode => EditorState::Entering,
            Change::EnteredPlayMode => EditorState::Playing,
            Change::ExitingPlayMode if self.is_talkative => EditorState::Exiting,
            Change::ExitingPlayMode | Change::EnteredEditMode => EditorState::Editing,
        };
        if change == Change::EnteredEditMode {
            // It has left, whether or not the datagram that said so arrived.
            self.accounts[Move::Exit as usize].debt = None;
        }
        !is_duplicate
    }

    /// Whether it has made this move.
    pub(super) fn has_made(&self, direction: Move) -> bool {
        self.last.is_some() && (self.state == EditorState::Playing) == (direction == Move::Enter)
    }

    /// Notes that it was told to make a move.
    pub(super) fn charge(&mut self, direction: Move, debt: Debt) {
        if !self.has_made(direction) && self.defaulted(direction).is_none() {
            let old = self.accounts[direction as usize].debt.get_or_insert(debt);
            old.is_ours |= debt.is_ours;
        }
    }

    /// Starts the wait for an echo anew, since a new transition calls for the same move.
    pub(super) fn renew(&mut self, now: Time, direction: Move) {
        self.accounts[direction as usize].debt.iter_mut().for_each(|debt| debt.since = now);
        self.charge(direction, Debt { since: now, is_ours: true });
    }

    /// Takes the debt that an announcement of this move pays.
    pub(super) fn collect(&mut self, direction: Move) -> Option<Debt> {
        self.accounts[direction as usize].debt.take()
    }

    /// Notes that its user has acted, after which nothing it says is an echo of the past.
    pub(super) fn write_off(&mut self) {
        self.accounts.iter_mut().for_each(|account| account.debt = None);
    }

    /// Notes that it has followed this move.
    pub(super) fn redeem(&mut self, direction: Move) {
        self.accounts[direction as usize].defaulted = None;
    }

    pub(super) fn owes_us(&self, direction: Move) -> bool {
        self.accounts[direction as usize].debt.is_some_and(|debt| debt.is_ours)
    }

    pub(super) fn defaulted(&self, direction: Move) -> Option<Time> {
        self.accounts[direction as usize].defaulted
    }

    /// Lets old debts lapse, and says whether one did.
    pub(super) fn advance(&mut self, timer: &mut Timer) -> bool {
        let mut has_lapsed = false;
        for account in &mut self.accounts {
            if account.debt.take_if(|debt| timer.has_passed(debt.since + DEBT)).is_some() {
                (account.defaulted, has_lapsed) = (Some(timer.now), true);
            }
        }
        has_lapsed
    }
}

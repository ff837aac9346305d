//! One legacy editor, and the echoes that are expected of it.
//!
//! An echo looks exactly like a command. What tells them apart is whether the
//! editor was told to make that move, and has not yet said that it did.

use std::time::Duration;

use playsync_protocol::EditorState;

use super::datagram::{Change, Move};
use crate::Time;
use crate::timer::{Timer, Timers};

/// An echo can come a whole script reload late.
pub(crate) const ECHO_TIMEOUT: Duration = Duration::from_secs(60);
/// The same datagram can arrive by two interfaces.
const DUPLICATE: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub(crate) struct LegacyEditor {
    pub state: EditorState,
    pub heard: Time,
    last: Option<Change>,
    /// It announces all four changes, so `exiting` will be followed by `editing`.
    sends_all_changes: bool,
    /// For entering and for leaving Play.
    moves: [EchoState; 2],
}

#[derive(Debug, Clone, Copy, Default)]
struct EchoState {
    echo: Option<ExpectedEcho>,
    /// When it failed to echo in time. None is expected again until it is seen to follow.
    missed_at: Option<Time>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct ExpectedEcho {
    pub since: Time,
    /// Whether the move was our session's, and not that of another on the network.
    pub is_ours: bool,
}

impl LegacyEditor {
    /// Takes an announcement, and says whether it is more than a duplicate.
    pub(crate) fn hear(&mut self, now: Time, change: Change) -> bool {
        let is_duplicate = self.last == Some(change) && now < self.heard + DUPLICATE;
        self.sends_all_changes |= change.to_move().is_none();
        self.last = Some(change);
        self.heard = now;
        self.state = match change {
            Change::ExitingEditMode => EditorState::Entering,
            Change::EnteredPlayMode => EditorState::Playing,
            Change::ExitingPlayMode if self.sends_all_changes => EditorState::Exiting,
            Change::ExitingPlayMode | Change::EnteredEditMode => EditorState::Editing,
        };
        if change == Change::EnteredEditMode {
            // The editor has left Play, even if the datagram that said so was lost.
            self.moves[Move::Exit as usize].echo = None;
        }
        !is_duplicate
    }

    /// Whether it has made this move.
    pub(crate) fn has_made(&self, direction: Move) -> bool {
        self.last.is_some() && (self.state == EditorState::Playing) == (direction == Move::Enter)
    }

    /// Notes that it was told to make a move.
    pub(crate) fn expect_echo(&mut self, direction: Move, echo: ExpectedEcho) {
        if !self.has_made(direction) && self.missed_at(direction).is_none() {
            let old = self.moves[direction as usize].echo.get_or_insert(echo);
            old.is_ours |= echo.is_ours;
        }
    }

    /// Starts the wait for an echo anew, since a new transition calls for the same move.
    pub(crate) fn renew(&mut self, now: Time, direction: Move) {
        if let Some(echo) = &mut self.moves[direction as usize].echo {
            echo.since = now;
        }
        self.expect_echo(direction, ExpectedEcho { since: now, is_ours: true });
    }

    /// Takes an announcement of this move. Unless its user made that, it returns whether the move
    /// echoes one of our session's.
    pub(crate) fn take_echo(&mut self, made: Move, is_following: bool) -> Option<bool> {
        let echo = self.moves[made as usize].echo.take();
        if echo.is_none() && !is_following {
            // Its user has acted, after which nothing it says is an echo of the past.
            self.moves = self.moves.map(|state| EchoState { echo: None, ..state });
            return None;
        }
        self.moves[made as usize].missed_at = None;
        Some(echo.is_some_and(|echo| echo.is_ours))
    }

    pub(crate) fn is_awaited(&self, direction: Move) -> bool {
        self.moves[direction as usize].echo.is_some_and(|echo| echo.is_ours)
    }

    pub(crate) fn missed_at(&self, direction: Move) -> Option<Time> {
        self.moves[direction as usize].missed_at
    }

    /// Gives up on late echoes, and says whether there was one.
    pub(crate) fn advance(&mut self, timers: &mut Timers) -> bool {
        let mut has_lapsed = false;
        for state in &mut self.moves {
            if timers.is_due(Timer::LegacyEcho, state.echo.map(|echo| echo.since + ECHO_TIMEOUT)) {
                state.echo = None;
                state.missed_at = Some(timers.now);
                has_lapsed = true;
            }
        }
        has_lapsed
    }
}

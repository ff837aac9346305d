//! Stop in two steps, so that no game sees another leave.
//!
//! A game whose bridge can `halt` first stands still with its connections open, and reports
//! `exiting`. It is ended once every such game of the play has got there.

use playsync_protocol::EditorState;
use playsync_protocol::api::{Capability, Request};

use super::Editor;
use super::following::Halt;
use super::goal::Goal;
use crate::session::process::{Lifecycle, Presence, SupervisorCommand};
use crate::timer::Timers;

impl Editor {
    /// Whether its game stands still on its way out, or has gone further.
    pub(super) fn has_halted(&self) -> bool {
        self.play_state() == Some(EditorState::Exiting)
    }

    /// Halts its game if `goal` is a stop, and ends a halted game when nobody is waited for.
    pub(super) fn advance_halt(&mut self, timers: &mut Timers, goal: Option<Goal<'_>>) {
        let bridge = self.bridge.as_ref().filter(|bridge| bridge.presence == Presence::Connected);
        let Some(connection) = bridge.and_then(|bridge| bridge.connection) else { return };
        if !self.capabilities().contains(&Capability::Halt) {
            return;
        }
        let follows_exit = self.follow().exit || self.has_halted();
        let is_waiting = goal.is_some_and(|goal| {
            goal.applies && !goal.intent.is_in_play() && !goal.may_go && follows_exit
        }) && self.following.alone.is_none();
        let halt = self.following.halt;
        if self.is_in_play() {
            if is_waiting && halt != Halt::Asked(connection) {
                self.following.halt = Halt::Asked(connection);
                self.send(timers, Request::HALT);
            }
        } else if !self.has_halted() {
            self.following.halt = Halt::Unasked;
        } else if !is_waiting && halt != Halt::Ended(connection) {
            self.following.halt = Halt::Ended(connection);
            // A new play began before the stop that halted this game was finished.
            if halt != Halt::Unasked && goal.is_some_and(|goal| goal.intent.is_in_play()) {
                self.following.reconciler.reopen();
            }
            match self.lifecycle() {
                Some(Lifecycle::Stopping { .. }) => {}
                _ if self.program().is_none() => _ = self.send(timers, Request::STOP),
                // A player that is on its way out by itself is left to exit.
                _ if halt == Halt::Unasked => {}
                _ => self.tell_supervisor(SupervisorCommand::Stop),
            }
        }
    }
}

//! Players: programs whose process follows Play and Stop, and whose bridge follows the rest.
//!
//! All players are launched at once, so that they load while the server does. Each then waits, as
//! `entering`, for the `play` that lets its game begin.

use playsync_protocol::api::{Capability, Request};
use playsync_protocol::status::Outcome;
use playsync_protocol::{EditorState, SessionState};

use super::Editor;
use super::goal::Goal;
use crate::session::process::Presence;
use crate::supervisor::project::InstanceKind;

/// The capabilities assumed of a player until its bridge attaches, so that a start together waits
/// for it.
const CAPABILITIES: &[Capability] =
    &[Capability::Pause, Capability::Step, Capability::Hold, Capability::Quit];

impl Editor {
    pub(crate) fn is_player(&self) -> bool {
        let says_so = self.profile().is_some_and(|profile| profile.player);
        self.program().is_some() && (self.kind() == Some(InstanceKind::Player) || says_so)
    }

    /// What it can be asked beside play and stop.
    pub(super) fn capabilities(&self) -> &[Capability] {
        match &self.bridge {
            Some(bridge) if self.program().is_none() || self.is_player() => &bridge.profile.can,
            None if self.is_player() => CAPABILITIES,
            _ => &[],
        }
    }

    /// Where a player is whose process runs.
    pub(super) fn game_state(&self) -> EditorState {
        let reported = self.bridge.as_ref().map(|bridge| bridge.reported.state);
        reported.filter(|state| *state != EditorState::Editing).unwrap_or(EditorState::Entering)
    }

    /// The `play` for a player that waits for it, once its server is ready.
    pub(super) fn release_player(&mut self, goal: Option<Goal>, is_open: bool) -> Option<Request> {
        let bridge =
            self.bridge.as_ref().filter(|bridge| bridge.presence == Presence::Connected)?;
        let is_waiting = self.is_player()
            && self.play_state() == Some(EditorState::Entering)
            && self.following.released_on != bridge.connection;
        // One that was launched or moved by itself has nobody to wait for.
        let is_following = self.following.alone.is_none()
            && self.following.reconciler.progress().1 == Outcome::Pending;
        let goal = goal.filter(|goal| goal.applies && is_following);
        if !is_waiting || goal.is_some_and(|goal| !goal.intent.is_in_play() || !is_open) {
            return None;
        }
        self.following.released_on = bridge.connection;
        let hold = goal.is_some_and(|goal| goal.hold || goal.intent.state == SessionState::Paused);
        Some(Request::new_play(hold && self.capabilities().contains(&Capability::Hold)))
    }
}

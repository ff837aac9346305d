//! The port of a server that names none: the one that its game is seen to listen on.
//!
//! Clients wait for it only briefly, since the host may be in a menu. They are told it when it turns up.

use std::time::Duration;

use playsync_protocol::EditorState;

use super::Editor;
use super::following::ReadyCheck;
use crate::Time;
use crate::session::process::{Lifecycle, SupervisorCommand};

/// How long clients wait for a server that runs, and does not listen.
const PATIENCE: Duration = Duration::from_secs(3);
/// The same for one with a window, where a menu is likely.
const PATIENCE_WITH_WINDOW: Duration = Duration::from_millis(1500);

/// The search for one game's port.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PortSearch {
    began: Time,
    pub found: Option<u16>,
    wait: Wait,
}

/// How long clients wait for a port that has not been found.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Wait {
    WhileItLoads,
    /// Until a look that began at this time or later has found nothing.
    Until(Time),
    Over,
}

impl PortSearch {
    pub(crate) fn is_awaited(self) -> bool {
        self.found.is_none() && self.wait != Wait::Over
    }
}

impl Editor {
    pub(super) fn port(&self) -> Option<u16> {
        self.named_port().or_else(|| self.port_search?.found)
    }

    pub(super) fn named_port(&self) -> Option<u16> {
        let of_bridge = || self.profile()?.port.filter(|port| *port != 0);
        self.settings().and_then(|entry| entry.port).or_else(of_bridge)
    }

    pub(crate) fn needs_port_found(&self) -> bool {
        self.is_server() && self.named_port().is_none()
    }

    /// Begins a search with each game, and ends it with that.
    pub(super) fn advance_port_search(&mut self, now: Time) {
        let (runs, has_loaded) = match (self.play_state(), self.lifecycle()) {
            (Some(state), _) => (state == EditorState::Entering, state.is_in_play()),
            (None, _) if self.expects_a_bridge() => (false, false),
            (None, stage) => {
                (stage == Some(Lifecycle::Starting), stage == Some(Lifecycle::Running))
            }
        };
        if !self.needs_port_found() || !(runs || has_loaded) || self.condition().0.is_absent() {
            self.port_search = None;
            return;
        }
        let patience = match &self.bridge {
            _ if self.has_ready_log() => Duration::ZERO,
            Some(bridge) if !bridge.profile.headless => PATIENCE_WITH_WINDOW,
            _ => PATIENCE,
        };
        let is_up = has_loaded && self.following.readiness != ReadyCheck::Checking;
        if self.port_search.is_none() {
            self.outputs.push(SupervisorCommand::FindPort.into());
        }
        let fresh = PortSearch { began: now, found: None, wait: Wait::WhileItLoads };
        let search = self.port_search.get_or_insert(fresh);
        if is_up && search.wait == Wait::WhileItLoads {
            search.wait = Wait::Until(now + patience);
        }
    }

    /// Takes the result of a look that began at `looked`. Without a process to look at, nobody waits.
    pub(crate) fn note_port(&mut self, looked: Time, port: Option<u16>, is_traced: bool) {
        let Some(search) = self.port_search.as_mut().filter(|search| search.began <= looked) else {
            return;
        };
        search.found = port.or(search.found);
        if matches!(search.wait, Wait::Until(end) if looked >= end || !is_traced) {
            search.wait = Wait::Over;
        }
    }

    pub(super) fn is_port_awaited(&self) -> bool {
        self.port_search.is_some_and(PortSearch::is_awaited)
    }

    /// Whether it has shown itself ready by listening.
    pub(super) fn is_listening(&self) -> bool {
        match self.following.readiness {
            ReadyCheck::Ready => self.port().is_some(),
            ReadyCheck::Checking => false,
            ReadyCheck::Unchecked => self.port_search.is_some_and(|search| search.found.is_some()),
        }
    }

    fn has_ready_log(&self) -> bool {
        self.settings().is_some_and(|entry| entry.ready.log.is_some())
    }
}

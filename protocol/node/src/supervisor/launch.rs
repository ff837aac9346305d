//! One start of a program, and what it has yet to do before it is ready.

use std::time::Duration;

use super::process::{LaunchId, LaunchState};
use super::project::Ready;
use super::saved::Notes;
use super::system::Start;
use crate::Time;

/// How long a bridge that has given an error gets to attach all the same.
const SECOND_CHANCE: Duration = Duration::from_secs(3);

/// One start of a slot's program.
#[derive(Debug)]
pub(super) struct Launch {
    pub id: LaunchId,
    pub notes: Notes,
    /// Until the driver has been given it.
    pub start: Option<Box<Start>>,
    /// Once the driver has started it, at `started`.
    pub state: Option<LaunchState>,
    pub started: Time,
    /// Whether an earlier node launched it.
    pub is_inherited: bool,
}

/// What a launched program has yet to do.
#[derive(Debug)]
pub(super) enum Readiness {
    /// With the first error that the bridge's own code has given, and when.
    Bridge(Option<(String, Time)>),
    Checks(ReadyChecks),
    Settling(Duration),
}

/// The `ready` checks that have yet to pass.
#[derive(Debug, Default)]
pub(super) struct ReadyChecks {
    pub port: Option<u16>,
    pub log: Option<String>,
}

impl Launch {
    pub(super) fn is_over(&self) -> bool {
        self.state.is_some_and(|state| state.is_over)
    }
}

impl ReadyChecks {
    pub(super) fn new(ready: &Ready) -> Self {
        Self { port: ready.port, log: ready.log.clone() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.port.is_none() && self.log.is_none()
    }
}

impl Readiness {
    pub(super) fn new(ready: &Ready, awaits_bridge: bool, settling: Duration) -> Self {
        match ReadyChecks::new(ready) {
            _ if awaits_bridge => Self::Bridge(None),
            checks if checks.is_empty() => Self::Settling(settling),
            checks => Self::Checks(checks),
        }
    }

    /// Why the bridge will never attach, once that is certain.
    pub(super) fn fault(&self, now: Time) -> Option<&str> {
        let Self::Bridge(Some((text, since))) = self else { return None };
        (now >= *since + SECOND_CHANCE).then_some(text)
    }
}

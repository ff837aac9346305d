//! The session state machine.

mod editor_id;
mod process;

/// One connection to the local API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Connection(pub u64);

pub use editor_id::EditorId;
pub use process::{Bridge, Duty, Phase, Presence, Process};

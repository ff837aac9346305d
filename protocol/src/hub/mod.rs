//! The session state machine.

mod editor_id;
mod process;

pub use editor_id::EditorId;
pub use process::{Bridge, Duty, Phase, Presence, Process};

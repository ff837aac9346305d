//! The JSON types of playsync's local API and status document.
//!
//! This is all that a bridge or a script depends on, and it is stable: later releases only add to it.

pub mod api;
pub mod drive;
pub mod errors;
pub mod event;
pub mod findings;
pub mod joins;
pub mod limits;
pub mod network;
pub mod report;
pub mod status;
pub mod text;
pub mod values;

mod node_id;
mod play_state;
mod words;

pub use node_id::{InvalidNodeId, NodeId};
pub use play_state::{Action, EditorState, SessionState};

//! Messages, codecs and state machines of playsync, without I/O.
//!
//! [`api`], [`status`], [`event`], [`findings`], [`errors`], [`report`], [`values`] and
//! [`network`] describe the local API and are stable. The `internals` feature adds what only a node needs.

pub mod api;
pub mod errors;
pub mod event;
pub mod findings;
pub mod limits;
pub mod network;
pub mod report;
pub mod status;
pub mod text;
pub mod values;

#[cfg(feature = "internals")]
pub mod files;
#[cfg(feature = "internals")]
pub mod logs;
#[cfg(feature = "internals")]
pub mod membership;
#[cfg(feature = "internals")]
pub mod node;
#[cfg(feature = "internals")]
pub mod readings;
#[cfg(feature = "internals")]
pub mod rejections;
#[cfg(feature = "internals")]
pub mod relays;
#[cfg(feature = "internals")]
pub mod session;
#[cfg(feature = "internals")]
pub mod supervisor;
#[cfg(feature = "internals")]
pub mod wire;

#[cfg(feature = "internals")]
mod access;
#[cfg(feature = "internals")]
mod callers;
#[cfg(feature = "internals")]
mod control;
#[cfg(feature = "internals")]
mod legacy;
#[cfg(feature = "internals")]
mod model;
#[cfg(feature = "internals")]
mod play;
#[cfg(feature = "internals")]
mod replication;
#[cfg(feature = "internals")]
mod timer;

mod node_id;
mod play_state;
#[cfg(feature = "internals")]
mod time;
mod words;

pub use node_id::{InvalidNodeId, NodeId};
pub use play_state::{Action, EditorState, SessionState};
#[cfg(feature = "internals")]
pub use time::Time;

//! The playsync bridge and play controller for Rust editors.

mod bridge;
mod home;

pub use bridge::{Bridge, BridgeEvent, Call, Options, StartError};
pub use home::default_home;
pub use playsync_protocol as protocol;

//! Makes a Rust editor play, pause, step and stop with the others on its network.
//!
//! - An editor that has a play mode of its own polls a [`Bridge`] from its frame loop.
//! - A [`PlayController`] is a play mode for any [`Engine`]. It puts the world back
//!   afterwards, says what leaked and what was refused, and joins a node with
//!   [`PlayController::attach`]. The `playsync-bevy` crate has the engine for Bevy.
//! - With either, a game reports its errors, values and verdict through a [`Reporter`].
//! - With either, playsync's commands give input to a game that is [`Driven`].
//!
//! Neither needs an async runtime, and both work without a node.

mod bridge;
mod controller;
mod drive;
mod home;
mod panics;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bridge::{Bridge, BridgeEvent, Call, DriveCall, Options, Reporter, StartError};
pub use controller::{
    Contribution, ContributionResult, Engine, EntityTable, Fault, Frame, LeakGuard, LeakTracker,
    PlayController, PlayEvent, PlayState, Session, Setup, Stopped, Store,
};
pub use drive::{Driven, Driver, Gesture, Target};
pub use home::{default_home, read_node_file};
pub use playsync_protocol as protocol;

/// A game's thread that panicked must not take the bridge with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

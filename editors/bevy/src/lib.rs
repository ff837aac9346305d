//! Playsync for Bevy.
//!
//! A game that is an `App` adds `PlaysyncPlugin`, which needs the feature `app`.
//!
//! An editor gets a play mode for its world. Tell a [`Bevy`] which types make up the scene, and hand it to a [`PlayController`]
//! with the world:
//!
//! ```no_run
#![doc = include_str!("../examples/editor.rs")]
//! ```

mod additive;
mod engine;
mod playsync;
#[cfg(feature = "app")]
mod plugin;
#[cfg(feature = "sample")]
#[doc(hidden)]
pub mod sample;
mod schedule;
mod snapshot;

pub use additive::AdditiveScene;
pub use engine::Bevy;
pub use playsync::Playsync;
pub use playsync_editor::{self as editor, Contribution, Options, PlayEvent, PlayState, Target};
#[cfg(feature = "app")]
pub use plugin::PlaysyncPlugin;
pub use schedule::{AddSystems, PlaySchedule, PlayTime};
pub use snapshot::{Overwrite, Snapshot};

/// A play mode for a Bevy world.
pub type PlayController = playsync_editor::PlayController<Bevy>;

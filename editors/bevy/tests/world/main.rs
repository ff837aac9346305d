//! The controller on a real Bevy world.

mod memory;
mod random_plays;
mod restoring;
mod systems;
mod types;

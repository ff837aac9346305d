//! The playsync node as a state machine, without I/O. Begin with [`node::Node`].
//!
//! This crate serves the `playsync` program, and changes with it. What stays stable are the types in
//! `playsync-protocol`, and the files that a node stores.

pub mod drive;
pub mod files;
pub mod joins;
pub mod logs;
pub mod membership;
pub mod node;
pub mod readings;
pub mod recording;
pub mod rejections;
pub mod relays;
pub mod session;
pub mod setup;
pub mod supervisor;
pub mod team;
pub mod wire;

mod access;
mod build;
mod callers;
mod legacy;
mod model;
mod play;
mod replication;
mod requests;
mod time;
mod timer;

pub use time::Time;

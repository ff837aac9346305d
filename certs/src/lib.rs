//! Identity, team trust, pairing and TLS configurations for playsync.
//!
//! This crate serves the playsync node, and changes with it. What stays stable
//! are the files and messages that it reads and writes.

pub mod pairing;
pub mod stored;
pub mod team;
pub mod tls;

mod identity;
mod key;

pub use identity::Identity;
pub use key::{PublicKey, Signature};

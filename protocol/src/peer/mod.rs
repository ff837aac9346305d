//! What travels between nodes.

mod envelope;

pub use envelope::{Envelope, Kind, Malformed, Payload};

//! What travels between nodes.

mod close;
mod envelope;
mod framing;
mod link;
mod preface;

pub use close::{Close, Refusal};
pub use envelope::{Envelope, Kind, Malformed, Payload};
pub use framing::frame_length;
pub use link::{Echo, Heartbeat, Hello, Summary};
pub use preface::{Preface, Purpose};

//! The node's team: who is in it, how members keep that the same, and the rules of pairing.
//!
//! Keys, signed records and the pairing handshake are in `playsync-certs`.

pub mod api;
mod call;
mod io;
mod offer;
mod pacer;
mod replica;
mod search;
mod state;

use playsync_protocol::NodeId;

pub use self::call::{PairingNews, TeamAnswer, TeamCall, TeamChange, TeamMethod, TeamRequest};
pub use self::io::{TeamInput, TeamOutput, Teamwork};
pub use self::offer::{REPLACED, why_withdrawn};
pub use self::replica::Replica;
pub use self::search::{Candidates, Search, Unproven};
pub use self::state::TeamState;

/// A machine as messages name it: `studio (1a2b3c4d)`.
pub fn describe(id: NodeId, name: &str) -> String {
    if name.is_empty() { id.short() } else { format!("{name} ({})", id.short()) }
}

//! Who is linked: whom to dial and let in, which connection to keep, whether a peer still answers,
//! and what its clock reads.

mod admission;
mod clock;
mod dials;
mod pulse;
mod succession;

use serde::{Deserialize, Serialize};

pub use self::admission::{Admission, Admit};
pub use self::clock::Timing;
pub use self::dials::{Dials, Setback};
pub use self::pulse::Pulse;
pub use self::succession::{Succession, Verdict};
use crate::NodeId;

/// A random number that a node draws each time it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Boot(pub u64);

/// One process of a node, from its start to its exit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    /// The node.
    pub id: NodeId,
    /// Which of its starts.
    pub boot: Boot,
}

use std::path::Path;

use derive_more::{Display, From};
use playsync_protocol::NodeId;
use serde::{Deserialize, Serialize};

/// Names one editor on the whole network: its node's short id, a dash and a digest.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, From,
)]
pub struct EditorId(String);

impl EditorId {
    /// The id of the editor that `node` knows by `key`, the same after either restarts.
    pub(crate) fn new(node: NodeId, key: &str) -> Self {
        Self(format!("{}-{:08x}", node.short(), digest(key) as u32))
    }

    /// The id of the editor that an entry of `node`'s `playsync.toml` stands for, running or not.
    pub fn of_slot(node: NodeId, file: &Path, name: &str) -> Self {
        Self::new(node, &format!("slot {}\n{name}", file.display()))
    }

    /// The id as the status document has it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `node` could have made this id.
    pub fn belongs_to(&self, node: NodeId) -> bool {
        self.0.len() <= 64 && self.0.starts_with(&node.short())
    }
}

/// Whether `name` is `wanted`, or that of one of its numbered instances.
pub fn is_instance(name: &str, wanted: &str) -> bool {
    name == wanted
        || name.rsplit_once('-').is_some_and(|(base, n)| base == wanted && n.parse::<u8>().is_ok())
}

/// FNV-1a. Digests are stored and compared between releases, which rules out `std`'s hasher.
pub(crate) fn digest(text: &str) -> u64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, mix)
}

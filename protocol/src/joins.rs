//! Machines that run another's players, on files that it sends them.

use serde::{Deserialize, Serialize};

use crate::NodeId;
use crate::words::words;

/// The other machine of an invitation, and how far the game's files have come.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct JoinStatus {
    /// The other machine.
    pub node: NodeId,
    /// Its label.
    pub name: String,
    /// On the inviting machine: the project file that the invitation is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The entry whose players the joined machine runs.
    pub entry: Option<String>,
    /// Their names.
    pub players: Vec<String>,
    /// Where the files are.
    pub state: JoinState,
    /// The number of files in the game.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// While they are being sent: how much of what has changed has arrived, from 0 to 100.
    pub percent: Option<u8>,
    /// What is wrong, with its fix. Unless the state is `failed`, the players run all the same.
    pub problem: Option<String>,
    /// All of that but the problem, in one line for people to read.
    pub message: String,
}

words! {
    /// Where the files of a joined machine are.
    #[derive(Default)]
    JoinState or Unknown {
        /// The other machine is not linked, or has another project open.
        #[default]
        Away = "away",
        /// The inviting machine is importing or reading them.
        Listing = "listing",
        /// They are on their way.
        Sending = "sending",
        /// The joined machine has them, or has the latest change within a moment.
        Ready = "ready",
        /// The players cannot run.
        Failed = "failed",
    }
}

/// A number of files and their size, as in `120 files, 3.4 MB`.
pub fn describe_files(files: u64, bytes: u64) -> String {
    let noun = if files == 1 { "file" } else { "files" };
    format!("{files} {noun}, {}", describe_bytes(bytes))
}

/// A size in the largest decimal unit that it fills.
pub fn describe_bytes(bytes: u64) -> String {
    match bytes as f64 {
        size @ ..1e6 => format!("{:.0} kB", (size / 1e3).ceil()),
        size @ ..1e9 => format!("{:.1} MB", size / 1e6),
        size => format!("{:.1} GB", size / 1e9),
    }
}

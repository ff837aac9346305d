//! `processes.json`: what the next node needs in order to take over.

use std::path::PathBuf;

use playsync_protocol::status::StopMethod;
use serde::{Deserialize, Serialize};

use super::process::{LaunchId, LaunchState, ProcessId};
use super::project::Instance;

/// The whole file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    /// The project file that was handed over last.
    pub file: Option<PathBuf>,
    /// The slots that have been launched or armed.
    pub editors: Vec<SavedSlot>,
}

/// One entry of a project file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedSlot {
    /// That file.
    pub file: Option<PathBuf>,
    /// The instance's name.
    pub name: String,
    pub(super) armed: bool,
    /// Its latest launch.
    pub launch: Option<LaunchId>,
    pub(super) notes: Notes,
    pub(super) last_stop: Option<(StopMethod, String)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) owner: Option<ProcessId>,
}

/// What the next node must know about a launch, beside what its keeper says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    pub had_bridge: bool,
    /// Whether it is Unity or Godot.
    pub is_engine: bool,
    /// Whether its `ready` checks are for each play, and its launch waits for its bridge.
    pub awaits_bridge: bool,
    pub was_ready: bool,
    pub unsaved: bool,
    /// Whether somebody asked for it to end.
    pub asked: bool,
    /// Whether it is a `during_play` program, which Stop ends whatever becomes of its entry.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub during_play: bool,
}

/// A saved slot, and what has become of it.
#[derive(Debug)]
pub struct Inherited {
    /// What the last node knew.
    pub saved: SavedSlot,
    /// What its file says now.
    pub instance: Option<Instance>,
    /// What its keeper wrote.
    pub state: Option<LaunchState>,
    /// Those of its keeper and its program that still run.
    pub running: Vec<ProcessId>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_version_keeps_its_shape() {
        let golden = serde_json::json!({
            "file": "/game/playsync.toml",
            "editors": [{
                "file": "/game/playsync.toml", "name": "server", "armed": true, "launch": 7,
                "last_stop": ["ForceKill", "its bridge is unreachable"],
                "notes": {"had_bridge": true, "is_engine": true, "awaits_bridge": true,
                          "was_ready": true, "unsaved": true, "asked": true},
            }],
        });
        let record: Saved = serde_json::from_value(golden.clone()).unwrap();
        assert_eq!(serde_json::to_value(record).unwrap(), golden);
    }
}

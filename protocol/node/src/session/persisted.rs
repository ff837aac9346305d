//! What a node keeps across its own restart: counters, members, consents, ports and joins, never an intent.

use std::collections::BTreeMap;
use std::path::Path;

use playsync_protocol::status::Outcome;
use serde::{Deserialize, Serialize};

use super::consent::Decision;
use super::editor::steps::Steps;
use crate::joins::{Invitation, Join};
use crate::model::{CommandId, EditorId};

/// What a node passes on to the next on the same home.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PersistedState {
    pub(super) counters: BTreeMap<String, u64>,
    pub(super) members: BTreeMap<EditorId, Member>,
    /// By a node's id, or a legacy editor's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) consents: BTreeMap<String, Decision>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) relay_ports: BTreeMap<EditorId, u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) invited: Vec<Invitation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) joined: Option<Join>,
}

impl PersistedState {
    /// Whether another machine runs players of this project file.
    pub fn has_joined_machines(&self, project: &Path) -> bool {
        self.invited.iter().any(|invitation| invitation.is_taken_up_for(project))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    pub session: String,
    pub instance: String,
    #[serde(flatten)]
    pub checkpoint: Checkpoint,
}

/// The commands that a member is done with, so that it is not given them twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub round: Option<(CommandId, Outcome)>,
    pub command: Option<(CommandId, Outcome)>,
    pub steps: Option<Steps>,
}

//! What a node keeps across its own restart: counters, members, consents and ports, never an intent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::consent::Decision;
use super::{EditorId, Sessions};
use crate::limits;
use crate::model::CommandId;
use crate::status::Outcome;

/// What a [`Sessions`] passes on to the next on the same home.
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
    pub steps: Option<StepsCheckpoint>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StepsCheckpoint {
    pub pause: CommandId,
    pub paused_at: Option<u64>,
    pub catch_up: u64,
    pub taken: u64,
    pub expected: Option<u64>,
}

impl Sessions {
    /// What the next run should be given.
    pub fn persisted(&self) -> PersistedState {
        let counters = self.sessions.iter().filter_map(|(name, it)| Some((name, it.counter()?)));
        let counters = counters.chain(self.persisted.counters.iter().map(|(name, n)| (name, *n)));
        let members = self.editors.iter().filter_map(|(id, it)| Some((id, it.membership()?)));
        let awaited = self.persisted.members.iter().map(|(id, it)| (id, it.clone()));
        let members = awaited.take(limits::EDITORS).chain(members);
        PersistedState {
            counters: counters.take(limits::SESSIONS).map(|(name, n)| (name.clone(), n)).collect(),
            members: members.map(|(id, it)| (id.clone(), it)).collect(),
            consents: self.persisted.consents.clone(),
            relay_ports: self.relay_ports(),
        }
    }

    /// Makes an editor the member that it was before this node restarted.
    pub(super) fn restore_member(&mut self, id: &EditorId) {
        if let Some((editor, member)) = self.editors.get_mut(id).zip(self.persisted.members.get(id))
            && editor.restore(member)
        {
            self.persisted.members.remove(id);
        }
    }
}

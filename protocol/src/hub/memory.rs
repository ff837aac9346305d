//! What a node keeps across its own restart: counters and members, never an intent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::session::CommandId;
use super::{EditorId, Hub};
use crate::limits;
use crate::status::Outcome;

/// What a [`Hub`] passes on to the next on the same home.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub(super) counters: BTreeMap<String, u64>,
    pub(super) members: BTreeMap<EditorId, Member>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    pub session: String,
    pub instance: String,
    #[serde(flatten)]
    pub bookmark: Bookmark,
}

/// The commands that a member is done with, so that it is not given them twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Bookmark {
    pub round: Option<(CommandId, Outcome)>,
    pub command: Option<(CommandId, Outcome)>,
    pub steps: Option<StepsBookmark>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StepsBookmark {
    pub pause: CommandId,
    pub paused_at: Option<u64>,
    pub catch_up: u64,
    pub taken: u64,
    pub expected: Option<u64>,
}

impl Hub {
    /// What the next run should be given.
    pub fn memory(&self) -> Memory {
        let counters = self.sessions.iter().filter_map(|(name, it)| Some((name, it.counter()?)));
        let counters = counters.chain(self.memory.counters.iter().map(|(name, n)| (name, *n)));
        let members = self.editors.iter().filter_map(|(id, it)| Some((id, it.membership()?)));
        let awaited = self.memory.members.iter().map(|(id, it)| (id, it.clone()));
        let members = awaited.take(limits::EDITORS).chain(members);
        Memory {
            counters: counters.take(limits::SESSIONS).map(|(name, n)| (name.clone(), n)).collect(),
            members: members.map(|(id, it)| (id.clone(), it)).collect(),
        }
    }

    /// Makes an editor the member that it was before this node restarted.
    pub(super) fn recall(&mut self, id: &EditorId) {
        if let Some((editor, member)) = self.editors.get_mut(id).zip(self.memory.members.get(id))
            && editor.restore(member)
        {
            self.memory.members.remove(id);
        }
    }
}

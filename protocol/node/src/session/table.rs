//! The sessions that a node knows, by name.

use std::collections::BTreeMap;

use derive_more::{Deref, DerefMut};
use playsync_protocol::limits;

use super::state::Session;
use crate::model::Intent;

/// Every session that has had a command.
#[derive(Debug, Deref, DerefMut, derive_new::new)]
pub(super) struct SessionTable {
    #[deref]
    #[deref_mut]
    #[new(default)]
    sessions: BTreeMap<String, Session>,
    /// The last run's counters, for sessions that have not come back yet.
    awaited: BTreeMap<String, u64>,
}

impl SessionTable {
    /// The session `name`, which is made if need be.
    pub(super) fn open(&mut self, name: &str) -> &mut Session {
        let counter = self.awaited.remove(name);
        self.sessions.entry(name.to_owned()).or_insert_with(|| Session::new(counter))
    }

    pub(super) fn has_room_for(&self, name: &str) -> bool {
        self.sessions.contains_key(name) || self.sessions.len() < limits::SESSIONS
    }

    /// Drops the session that has been idle longest of those that are not kept, and names it.
    pub(super) fn evict(&mut self, is_kept: impl Fn(&str) -> bool) -> Option<String> {
        let spare = self.sessions.iter().filter(|(name, _)| !is_kept(name));
        let idlest = spare.min_by_key(|(_, session)| Some(session.intent()?.command.issued));
        let name = idlest?.0.clone();
        self.sessions.remove(&name);
        Some(name)
    }

    /// The present intent of `session`.
    pub(super) fn intent(&self, session: &str) -> Option<&Intent> {
        self.get(session)?.intent()
    }

    /// The intent that this machine is playing by in `session`, or else the present one.
    pub(super) fn shown_intent(&self, session: &str) -> Option<&Intent> {
        Some(self.get(session)?.shown_course()?.intent)
    }

    /// The counters that the next run must count on from.
    pub(super) fn counters(&self) -> BTreeMap<String, u64> {
        let known =
            self.iter().filter_map(|(name, session)| Some((name.clone(), session.counter()?)));
        known.chain(self.awaited.clone()).take(limits::SESSIONS).collect()
    }
}

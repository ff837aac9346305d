//! What readings, checks and the comparison of files need to know of the sessions.

use super::{EditorId, Output, Sessions};
use crate::access::Right;
use crate::api::Capability;
use crate::model::{CommandId, Record};
use crate::play::Play;
use crate::status::Outcome;
use crate::{EditorState, NodeId, text};

impl Sessions {
    /// The records of all editors, here and elsewhere.
    pub(crate) fn records(&self) -> impl Iterator<Item = &Record> {
        let local = self.editors.keys().filter_map(|id| self.replication.local_record(id));
        local.chain(self.replication.remote_records())
    }

    /// The latest play of `session`, over or not.
    pub(crate) fn play(&self, session: &str) -> Option<&Play> {
        self.sessions.get(session).map(|session| &session.play)
    }

    /// The id of that play. Before the session's first, that is the default id.
    pub(crate) fn latest_play(&self, session: &str) -> Option<CommandId> {
        let known = self.play(session).map(|play| play.id);
        known.or_else(|| self.has_editor_in(session).then(CommandId::default))
    }

    /// The local editor `id`, and its session's latest play if its game is or was part of that.
    pub(crate) fn play_of(&self, id: &EditorId) -> Option<(&Record, CommandId)> {
        let editor = self.editors.get(id)?;
        let play =
            self.latest_play(&editor.session).filter(|play| editor.games.play == Some(*play))?;
        Some((self.replication.local_record(id)?, play))
    }

    /// Whether a game on this machine has yet to follow the stop of `session`.
    pub(crate) fn is_stopping(&self, session: &str) -> bool {
        let local = self.editors.keys().filter_map(|id| self.replication.local_record(id));
        local.filter(|record| record.about.session == session).any(|record| {
            record.has_a_game() && matches!(record.activity.command, Some((_, Outcome::Pending)))
        })
    }

    /// The session of the local editor `id`.
    pub(crate) fn session_of(&self, id: &EditorId) -> Option<&str> {
        self.editors.get(id).map(|editor| editor.session.as_str())
    }

    pub(crate) fn state_of(&self, id: &EditorId) -> Option<EditorState> {
        self.replication.local_record(id).map(|record| record.activity.state)
    }

    /// The local editors and programs whose game runs.
    pub(crate) fn running_games(&self) -> impl Iterator<Item = &EditorId> {
        self.editors.values().filter(|editor| editor.runs_a_game()).map(|editor| &editor.id)
    }

    pub(crate) fn has_editor_in(&self, session: &str) -> bool {
        self.editors.values().any(|editor| editor.session == session)
    }

    /// The ids and names of the local editors with this id or name, or of this entry.
    pub(crate) fn named(&self, name: &str) -> Vec<(&EditorId, &str)> {
        let is_of_entry = |own: &str| {
            let number = own.strip_prefix(name).and_then(|rest| rest.strip_prefix('-'));
            number.is_some_and(|number| number.parse::<u8>().is_ok())
        };
        let all = self.editors.values().map(|editor| (&editor.id, editor.name()));
        all.filter(|(id, own)| id.as_str() == name || *own == name || is_of_entry(own)).collect()
    }

    pub(crate) fn linked(&self) -> impl Iterator<Item = NodeId> {
        self.replication.linked()
    }

    pub(crate) fn is_linked(&self, peer: NodeId) -> bool {
        self.replication.is_linked(peer)
    }

    /// Whether `peer` may have the text and data of the games in `session`.
    pub(crate) fn shares_with(&self, peer: NodeId, session: &str) -> bool {
        self.access.allows(peer, Right::GameData(session))
    }

    /// The linked peers that have an editor in `session`, and may have its games' data.
    pub(crate) fn partners_in(&self, session: &str) -> impl Iterator<Item = NodeId> {
        self.linked().filter(move |peer| {
            self.shares_with(*peer, session) && self.replication.has_editor_in(*peer, session)
        })
    }

    /// Writes a line in the console of each local editor of `session`.
    pub(crate) fn tell_editors(&mut self, session: &str, line: &str) {
        let editors = self.editors.values().filter(|editor| editor.session == session);
        let bridges = editors.filter_map(|editor| editor.bridge.as_ref());
        let able = bridges.filter(|bridge| bridge.profile.can.contains(&Capability::Notice));
        let notice = |connection| Output::Notice(connection, text::printable(line).into_owned());
        self.outputs.extend(able.filter_map(|bridge| bridge.connection).map(notice));
    }
}

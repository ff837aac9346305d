//! What readings, checks and the comparison of files need to know of the sessions.

use super::{EditorId, Output, Sessions};
use crate::api::Capability;
use crate::model::{CommandId, Record};
use crate::{EditorState, NodeId, text};

impl Sessions {
    /// The records of all editors, here and elsewhere.
    pub(crate) fn records(&self) -> impl Iterator<Item = &Record> {
        let local = self.editors.keys().filter_map(|id| self.replication.local_record(id));
        local.chain(self.replication.remote_records())
    }

    /// The latest play of `session`, over or not. Before its first, that is the default id.
    pub(crate) fn latest_play(&self, session: &str) -> Option<CommandId> {
        let known = self.sessions.get(session).map(|session| session.latest_play);
        known.or_else(|| self.has_editor_in(session).then(CommandId::default))
    }

    /// The local editor `id`, and its session's latest play if its game is or was part of that.
    pub(crate) fn play_of(&self, id: &EditorId) -> Option<(&Record, CommandId)> {
        let editor = self.editors.get(id)?;
        let play = self.latest_play(&editor.session).filter(|play| editor.play == Some(*play))?;
        Some((self.replication.local_record(id)?, play))
    }

    /// Whether the last game of the local editor `id` is over, and its session has played since.
    pub(crate) fn has_sat_out(&self, id: &EditorId) -> bool {
        let has_played =
            self.editors.get(id).is_some_and(|it| it.play.is_some() && !it.runs_a_game());
        has_played && self.play_of(id).is_none()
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

    /// The linked peers that take readings, checks and listings.
    pub(crate) fn readers(&self) -> impl Iterator<Item = NodeId> {
        self.machines.keys().copied().filter(|peer| self.is_reader(*peer))
    }

    /// Those of them with an editor in `session`.
    pub(crate) fn readers_in(&self, session: &str) -> impl Iterator<Item = NodeId> {
        self.readers().filter(move |peer| self.replication.has_editor_in(*peer, session))
    }

    pub(crate) fn is_reader(&self, peer: NodeId) -> bool {
        self.replication.is_linked(peer)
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

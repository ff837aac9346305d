//! Each session's latest play, and what the editors are doing in it.

use playsync_protocol::EditorState;
use playsync_protocol::status::Outcome;

use super::audience::Audience;
use super::local::LocalEditors;
use super::state::Session;
use super::table::SessionTable;
use crate::model::{CommandId, EditorId, Record};
use crate::play::Play;
use crate::replication::Replication;

/// What readings, checks, relays and the comparison of files read of the sessions.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plays<'a> {
    pub local: &'a LocalEditors,
    pub audience: Audience<'a>,
    pub(super) table: &'a SessionTable,
    pub(super) replication: &'a Replication,
}

impl<'a> Plays<'a> {
    /// The records of all editors, here and elsewhere.
    pub(crate) fn records(self) -> impl Iterator<Item = &'a Record> {
        self.local_records().chain(self.replication.remote_records())
    }

    /// The latest play of `session`, over or not.
    pub(crate) fn latest(self, session: &str) -> Option<&'a Play> {
        self.table.get(session).map(|session| &session.play)
    }

    /// Each session, and its latest play.
    pub(crate) fn all(self) -> impl Iterator<Item = (&'a str, &'a Play)> {
        self.table.iter().map(|(name, session)| (name.as_str(), &session.play))
    }

    /// The id of the latest play of `session`. Before the session's first, that is the default id.
    pub(crate) fn latest_id(self, session: &str) -> Option<CommandId> {
        let known = self.latest(session).map(|play| play.id);
        known.or_else(|| self.local.has_editor_in(session).then(CommandId::default))
    }

    /// The local editor `id`, and its session's latest play if its game is or was part of that.
    pub(crate) fn play_of(self, id: &EditorId) -> Option<(&'a Record, CommandId)> {
        let editor = self.local.get(id)?;
        let play =
            self.latest_id(&editor.session).filter(|play| editor.games.play == Some(*play))?;
        Some((self.replication.local_record(id)?, play))
    }

    /// Whether a game on this machine has yet to follow the stop of `session`.
    pub(crate) fn is_stopping(self, session: &str) -> bool {
        self.local_records().filter(|record| record.about.session == session).any(|record| {
            record.has_a_game() && matches!(record.activity.command, Some((_, Outcome::Pending)))
        })
    }

    pub(crate) fn state_of(self, id: &EditorId) -> Option<EditorState> {
        self.replication.local_record(id).map(|record| record.activity.state)
    }

    /// Whether the clients in the session of the editor `id` still wait for their server.
    pub(crate) fn awaits_server(self, id: &EditorId) -> bool {
        let session = self.local.session_of(id).and_then(|session| self.table.get(session));
        let course = session.and_then(Session::shown_course);
        course.is_some_and(|course| course.intent.is_in_play() && !course.start.is_open)
    }

    pub(crate) fn local_records(self) -> impl Iterator<Item = &'a Record> {
        self.local.iter().filter_map(move |editor| self.replication.local_record(&editor.id))
    }
}

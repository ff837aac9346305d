//! The sessions' part of the status document.

use std::collections::BTreeSet;

use playsync_protocol::status::{EditorStatus, SCHEMA, SessionStatus, Status};
use playsync_protocol::{EditorState, SessionState};

use super::Sessions;
use super::local::DEFAULT_SESSION;
use super::state::{Course, Session};
use crate::Time;
use crate::build::build;
use crate::model::{is_server, listing_order};

impl Sessions {
    /// The document, without what only the node knows: peers, rejections and warnings. Of the
    /// current session it has only the name.
    pub(crate) fn status(&self, now: Time) -> Status {
        let current = self.current_session();
        let local = self.local.iter().filter_map(|editor| {
            let heard = editor.live_bridge().map_or(now, |bridge| bridge.heard);
            let record = self.replication.local_record(&editor.id)?;
            Some((record, record.to_status(now, heard, &editor.reports.report)))
        });
        let rows = local.chain(self.replication.remote_rows(now));
        let rows = rows.map(|(record, row)| self.lineup().finish_row(record, row));
        let session = self.table.get(&current);
        let told = session.and_then(|session| Some((session.intent()?, session.start.is_told)));
        let legacy = self.legacy.rows(now, &current, told);
        let mut editors: Vec<_> = rows.chain(legacy).collect();
        editors.sort_by_cached_key(|row| listing_order(self.config.id, row.node, &row.name));

        let names: BTreeSet<_> =
            editors.iter().map(|editor| &editor.session).chain([&current]).collect();
        let sessions =
            names.into_iter().map(|name| self.session_status(now, name, &editors)).collect();
        let session = build!(SessionStatus { name: current });
        let mut status = build!(Status { schema: SCHEMA, session, sessions, editors });
        status.node.id = self.config.id;
        status.node.mode = self.config.mode;
        status.node.name.clone_from(&self.config.name);
        status
    }

    /// The session of commands, the dashboard and legacy editors.
    pub(crate) fn current_session(&self) -> String {
        let only_one = || {
            let records = self.replication.remote_records();
            let present = records
                .filter(|record| !record.activity.state.is_absent() && !record.about.during_play);
            let mut sessions = present.map(|record| &record.about.session);
            sessions.next().filter(|first| sessions.all(|other| other == *first))
        };
        let name = self.config.session.as_ref().or_else(|| self.local.session()).or_else(only_one);
        name.map_or(DEFAULT_SESSION, String::as_str).to_owned()
    }

    fn session_status(&self, now: Time, name: &str, editors: &[EditorStatus]) -> SessionStatus {
        let problems = self.lineup().problems(now, name);
        let mut status = build!(SessionStatus { name: name.to_owned(), problems });
        self.lineup().add_play(&mut status, editors);
        let editors = editors.iter().filter(|editor| editor.session == name);
        let course = self.table.get(name).and_then(Session::shown_course);
        let Some(Course { intent, start, .. }) = course else {
            // Every node has restarted since the last command, so the state is inferred from the
            // members.
            let has = |state| editors.clone().any(|editor| editor.member && editor.state == state);
            status.state = match (has(EditorState::Playing), has(EditorState::Paused)) {
                (true, _) => SessionState::Playing,
                (false, true) => SessionState::Paused,
                (false, false) => SessionState::Editing,
            };
            return status;
        };
        // Servers start first, so their frames are left out of the spread.
        let clients = editors.filter(|editor| editor.member && !is_server(editor.role.as_deref()));
        let paused = clients.filter(|editor| editor.state == EditorState::Paused);
        let frames = paused.filter_map(|editor| editor.frame);
        let frame_spread = frames.clone().max().zip(frames.min()).map(|(max, min)| max - min);
        let is_aligned = intent.round.together && intent.state == SessionState::Paused;
        build!(SessionStatus {
            state: intent.state,
            by: Some(intent.command.by),
            command: Some(intent.command.id.to_string()),
            together: intent.round.together,
            waiting_for: start.waiting_for.clone(),
            start_spread_ms: start.spread_ms,
            frame_spread: frame_spread.filter(|_| is_aligned),
            paused_by: self.lineup().paused_by(name),
            ..status
        })
    }
}

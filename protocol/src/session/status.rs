//! The sessions' part of the status document.

use std::collections::BTreeSet;

use super::Sessions;
use super::state::{Course, Session};
use crate::api::RpcError;
use crate::model::is_server;
use crate::status::{EditorStatus, SCHEMA, SessionStatus, Status};
use crate::{EditorState, SessionState, Time};

pub(super) const DEFAULT_SESSION: &str = "default";

impl Sessions {
    /// The document, without what only the node knows: peers, rejections and warnings. Of the
    /// current session it has only the name.
    pub fn status(&self, now: Time) -> Status {
        let current = self.current_session();
        let local = self.editors.values().filter_map(|editor| {
            let heard = editor.bridge.as_ref().filter(|it| it.is_live()).map_or(now, |it| it.heard);
            let record = self.replication.local_record(&editor.id)?;
            Some((record, record.to_status(now, heard, &editor.reports.report)))
        });
        let rows = local.chain(self.replication.remote_rows(now));
        let rows = rows.map(|(record, row)| self.finish_row(record, row));
        let told =
            self.sessions.get(&current).and_then(|it| Some((it.intent()?, it.start.is_told)));
        let legacy = self.legacy.rows(now, &current, told);
        let editors: Vec<_> = rows.chain(legacy).collect();

        let names: BTreeSet<_> =
            editors.iter().map(|editor| &editor.session).chain([&current]).collect();
        let sessions =
            names.into_iter().map(|name| self.session_status(now, name, &editors)).collect();
        let mut status = Status {
            schema: SCHEMA,
            session: SessionStatus { name: current, ..SessionStatus::default() },
            sessions,
            editors,
            ..Status::default()
        };
        status.node.id = self.config.id;
        status.node.mode = self.config.mode;
        status.node.name.clone_from(&self.config.name);
        status
    }

    /// The session of commands, the dashboard and legacy editors.
    pub(super) fn current_session(&self) -> String {
        let only_one = || {
            let records = self.replication.remote_records();
            let present =
                records.filter(|it| !it.activity.state.is_absent() && !it.about.during_play);
            let mut sessions = present.map(|record| &record.about.session);
            sessions.next().filter(|first| sessions.all(|other| other == *first))
        };
        let name = self.config.session.as_ref().or_else(|| self.latest_session());
        let of_players =
            || self.editors.values().find_map(|it| it.process.as_ref()?.session.as_ref());
        let name = name.or_else(of_players).or_else(only_one);
        name.map_or(DEFAULT_SESSION, String::as_str).to_owned()
    }

    /// That of the editor that attached last, among those that are still shown.
    fn latest_session(&self) -> Option<&String> {
        let editors = self.editors.values().filter(|editor| !editor.starts_on_play());
        let attached = editors.filter(|editor| editor.bridge.is_some());
        let latest = attached.max_by_key(|editor| (editor.absent_since.is_none(), editor.joined()));
        latest.map(|editor| &editor.session)
    }

    fn session_status(&self, now: Time, name: &str, editors: &[EditorStatus]) -> SessionStatus {
        let mut status = SessionStatus {
            name: name.to_owned(),
            problems: self
                .problems(now, name)
                .into_iter()
                .chain(self.relay_problems(name))
                .collect(),
            ..SessionStatus::default()
        };
        self.add_play(&mut status, editors);
        let editors = editors.iter().filter(|editor| editor.session == name);
        let Some(Course { intent, start, .. }) =
            self.sessions.get(name).and_then(Session::shown_course)
        else {
            // Every node has restarted since the last command, so the members are all that is left.
            let has = |state| editors.clone().any(|it| it.member && it.state == state);
            status.state = match (has(EditorState::Playing), has(EditorState::Paused)) {
                (true, _) => SessionState::Playing,
                (false, true) => SessionState::Paused,
                (false, false) => SessionState::Editing,
            };
            return status;
        };
        // Servers start first, so theirs is no frame to compare.
        let clients = editors.filter(|editor| editor.member && !is_server(editor.role.as_deref()));
        let paused = clients.filter(|editor| editor.state == EditorState::Paused);
        let frames = paused.filter_map(|editor| editor.frame);
        let frame_spread = frames.clone().max().zip(frames.min()).map(|(max, min)| max - min);
        let is_aligned = intent.round.together && intent.state == SessionState::Paused;
        SessionStatus {
            state: intent.state,
            by: Some(intent.command.by),
            command: Some(intent.command.id.to_string()),
            together: intent.round.together,
            waiting_for: start.waiting_for.clone(),
            start_spread_ms: start.spread_ms,
            frame_spread: frame_spread.filter(|_| is_aligned),
            paused_by: self.paused_by(name),
            ..status
        }
    }
}

/// The one editor that `name` means: an id, a name, or `NAME@NODE`.
pub fn find_editor<'a>(status: &'a Status, name: &str) -> Result<&'a EditorStatus, RpcError> {
    let is_on = |editor: &EditorStatus, node: &str| {
        editor.address.as_deref() == Some(node)
            || editor.node.is_some_and(|id| {
                status.node_name(id) == Some(node)
                    || node.len() >= 8 && id.to_string().starts_with(node)
            })
    };
    let is_meant = |editor: &&EditorStatus| {
        let node = name.strip_prefix(&editor.name).and_then(|rest| rest.strip_prefix('@'));
        editor.id == name || editor.name == name || node.is_some_and(|node| is_on(editor, node))
    };
    let mut found: Vec<_> = status.editors.iter().filter(is_meant).collect();
    // What is left of an editor that has gone does not make a living one ambiguous.
    let matters = |editor: &&EditorStatus| editor.managed || !editor.state.is_absent();
    if found.iter().any(matters) {
        found.retain(matters);
    }
    let list = |editors: &mut dyn Iterator<Item = &EditorStatus>| {
        editors.take(8).map(|editor| status.label(editor)).collect::<Vec<_>>().join(", ")
    };
    let problem = match found[..] {
        [editor] => return Ok(editor),
        [] if status.editors.is_empty() => "names no editor; none is attached".to_owned(),
        [] => format!("names no editor; there are {}", list(&mut status.editors.iter())),
        _ => format!("is ambiguous; give NAME@NODE or an id: {}", list(&mut found.into_iter())),
    };
    Err(RpcError::invalid(format!("{name:.200} {problem}")))
}

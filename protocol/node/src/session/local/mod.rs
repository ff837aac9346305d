//! The editors, players and programs of this machine, one row each.

mod bridges;
mod errors;
mod processes;
mod relays;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Index;

use playsync_protocol::api::RpcError;
use playsync_protocol::status::Mode;
use playsync_protocol::{NodeId, limits};

pub(super) use self::bridges::check_state;
use super::editor::Editor;
use super::io::{Config, Connection, Output};
use super::persisted::Member;
use super::process::SupervisorCommand;
use crate::Time;
use crate::model::{EditorId, Ignores, LINGER, is_instance};
use crate::timer::{Timer, Timers};

/// The session of editors that name none, on a node that was given none.
pub(super) const DEFAULT_SESSION: &str = "default";

/// What bridges and the supervisor have said of this machine's editors, and what they are to be told.
#[derive(Debug, Default)]
pub(crate) struct LocalEditors {
    node: NodeId,
    mode: Mode,
    editors: BTreeMap<EditorId, Editor>,
    /// The session of bridges that name none.
    default_session: String,
    /// The session of processes, which never name one.
    programs_session: String,
    /// The project's `ignore_errors` and `ignore_leaks`.
    pub ignores: Ignores,
    /// The project's `pause_on_desync`.
    pub pauses_on_desync: bool,
    awaited: Awaited,
    /// The rows that have gone since the peers were last told.
    pub(super) removed: Vec<EditorId>,
    pub(super) outputs: VecDeque<Output>,
    /// Whether the status document has changed in a way that no record shows.
    pub(super) has_changed: bool,
}

/// What the last run knew of editors that have not come back yet.
#[derive(Debug, Default)]
struct Awaited {
    members: BTreeMap<EditorId, Member>,
    relay_ports: BTreeMap<EditorId, u16>,
    until: Time,
}

impl LocalEditors {
    pub(super) fn new(
        now: Time,
        config: &Config,
        members: BTreeMap<EditorId, Member>,
        relay_ports: BTreeMap<EditorId, u16>,
    ) -> Self {
        let default_session = config.session.as_deref().unwrap_or(DEFAULT_SESSION);
        Self {
            node: config.id,
            mode: config.mode,
            default_session: default_session.to_owned(),
            programs_session: default_session.to_owned(),
            awaited: Awaited { members, relay_ports, until: now + LINGER },
            ..Self::default()
        }
    }

    pub(super) fn get(&self, id: &EditorId) -> Option<&Editor> {
        self.editors.get(id)
    }

    pub(crate) fn get_mut(&mut self, id: &EditorId) -> Option<&mut Editor> {
        self.editors.get_mut(id)
    }

    /// The editor whose bridge has `connection`.
    pub(super) fn on(&self, connection: Connection) -> Option<&Editor> {
        self.iter().find(|editor| editor.connection() == Some(connection))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Editor> + Clone {
        self.editors.values()
    }

    pub(super) fn in_session(&self, session: &str) -> impl Iterator<Item = &Editor> {
        self.iter().filter(move |editor| editor.session == session)
    }

    /// Lets `change` act on each editor, and collects what that has to say.
    pub(super) fn update(&mut self, mut change: impl FnMut(&mut Editor)) {
        for editor in self.editors.values_mut() {
            change(editor);
            self.outputs.extend(editor.outputs.drain(..));
        }
    }

    pub(crate) fn name_of(&self, id: &EditorId) -> Option<&str> {
        self.get(id).map(Editor::name)
    }

    pub(crate) fn session_of(&self, id: &EditorId) -> Option<&str> {
        self.get(id).map(|editor| editor.session.as_str())
    }

    pub(crate) fn has_editor_in(&self, session: &str) -> bool {
        self.in_session(session).next().is_some()
    }

    /// The sessions of the editors that are attached.
    pub(crate) fn attached_sessions(&self) -> BTreeSet<&str> {
        let attached = self.iter().filter(|editor| editor.is_attached());
        attached.map(|editor| editor.session.as_str()).collect()
    }

    pub(crate) fn runs_a_game(&self, id: &EditorId) -> bool {
        self.get(id).is_some_and(Editor::runs_a_game)
    }

    /// The editors and programs whose game runs.
    pub(crate) fn running_games(&self) -> impl Iterator<Item = &EditorId> {
        self.iter().filter(|editor| editor.runs_a_game()).map(|editor| &editor.id)
    }

    /// The ids and names of the editors with this id or name, or of this entry.
    pub(crate) fn named(&self, name: &str) -> Vec<(&EditorId, &str)> {
        let all = self.iter().map(|editor| (&editor.id, editor.name()));
        all.filter(|(id, own)| id.as_str() == name || is_instance(own, name)).collect()
    }

    /// Whether the project's own editor asks, and so speaks for the project's programs too.
    pub(super) fn project_asks(&self) -> bool {
        self.iter().any(|editor| editor.asks() && editor.entry().is_some())
    }

    /// The session that this machine's editors point to: that of the last to attach, or else that of
    /// the project's players, or else that of an inviter's.
    pub(super) fn session(&self) -> Option<&String> {
        let attached =
            self.iter().filter(|editor| !editor.starts_on_play() && editor.bridge.is_some());
        let latest = attached.max_by_key(|editor| (editor.absent_since.is_none(), editor.joined()));
        let of_players = || self.iter().find_map(|editor| editor.entry()?.session.as_ref());
        let of_inviter = || self.iter().find_map(Editor::inviters_session);
        latest.map(|editor| &editor.session).or_else(of_players).or_else(of_inviter)
    }

    /// The members that the next run should know.
    pub(super) fn members(&self) -> BTreeMap<EditorId, Member> {
        let members =
            self.iter().filter_map(|editor| Some((editor.id.clone(), editor.membership()?)));
        self.awaited.members.clone().into_iter().take(limits::EDITORS).chain(members).collect()
    }

    /// Drops the rows of editors that left long ago, and what was kept for those that never came back.
    pub(super) fn forget_absent(&mut self, timers: &mut Timers) {
        let mut has_passed = |time: Time| timers.is_due(Timer::Linger, time);
        let is_due = |editor: &&Editor| {
            !editor.is_managed() && editor.absent_since.is_some_and(|at| has_passed(at + LINGER))
        };
        let due: Vec<_> = self.iter().filter(is_due).map(|editor| editor.id.clone()).collect();
        for id in &due {
            self.remove(id);
        }
        let Awaited { members, relay_ports, until } = &mut self.awaited;
        if !(members.is_empty() && relay_ports.is_empty()) && has_passed(*until) {
            members.clear();
            relay_ports.clear();
        }
    }

    /// The row `id`, which is made if need be. In a full node, a row that runs nothing gives up
    /// its place: first an editor that left, then an entry of the project, last one that a play starts.
    fn open_row(&mut self, now: Time, id: &EditorId, session: &str) -> Result<(), RpcError> {
        if self.editors.contains_key(id) {
            return Ok(());
        }
        if self.editors.len() >= limits::EDITORS {
            let is_idle = |editor: &&Editor| {
                let has_no_process =
                    editor.process.as_ref().is_none_or(|process| process.pid.is_none());
                editor.absent_since.is_some() && (has_no_process || !editor.is_managed())
            };
            let worth = |editor: &&Editor| {
                (editor.program().is_some(), editor.is_managed(), editor.absent_since)
            };
            let Some(spare) = self.iter().filter(is_idle).min_by_key(worth) else {
                let fix = "close one, or use another --home";
                let why = format!("this node has {} editors already; {fix}", limits::EDITORS);
                return Err(RpcError::failed(why));
            };
            self.remove(&spare.id.clone());
        }
        self.editors.insert(id.clone(), Editor::new(now, id.clone(), session.to_owned()));
        Ok(())
    }

    fn remove(&mut self, id: &EditorId) {
        if self.editors.remove(id).is_some() {
            self.outputs.push_back(SupervisorCommand::Forgotten(id.clone()).into());
            self.removed.push(id.clone());
        }
    }

    /// Makes an editor the member that it was before this node restarted.
    fn restore_member(&mut self, id: &EditorId) {
        if let Some(editor) = self.editors.get_mut(id)
            && let Some(member) = self.awaited.members.get(id)
            && editor.restore(member)
        {
            self.awaited.members.remove(id);
        }
    }
}

impl Index<&EditorId> for LocalEditors {
    type Output = Editor;

    fn index(&self, id: &EditorId) -> &Editor {
        &self.editors[id]
    }
}

//! What bridges say over the local API.

use super::editor::Editor;
use super::{Connection, EditorId, Ignores, Output, Sessions, SupervisorCommand};
use crate::api::{self, Answer, ByeReason, Hello, RpcError, StateReport, Welcome};
use crate::report::Report;
use crate::status::Mode;
use crate::{Time, limits, text};

const STATES: &str = "must be editing, entering, held, playing, paused or exiting";
const OBEYS_ANYONE: &str = "its project has the legacy script, which obeys anyone on the \
     network; remove that script to lead in secure mode";

impl Sessions {
    /// Registers an editor. `slot` is the entry of `playsync.toml` that its process runs for.
    pub fn handle_hello(
        &mut self,
        now: Time,
        connection: Connection,
        hello: Hello,
        slot: Option<EditorId>,
    ) -> Result<Welcome, RpcError> {
        let Hello { mut profile, state, .. } = hello;
        // Bridges send a preference that is not set as an empty string.
        profile.session.take_if(|session| session.trim().is_empty());
        profile.role.take_if(|role| role.trim().is_empty());
        // A game's title may have a line break, and is its session's name.
        let optional = profile.session.iter_mut().chain(&mut profile.role);
        for name in optional.chain(&mut profile.tags).chain([&mut profile.name]) {
            text::join_lines(name);
        }
        check_profile(&profile)?;
        check_state(&state)?;
        if profile.player && slot.is_none() {
            return Err(RpcError::invalid("only what playsync has launched can be a player"));
        }
        let id = self.row_for(&profile.instance, slot);
        if let Some(other) = self.editor_on(connection).filter(|other| other.id != id) {
            let name = other.name();
            return Err(RpcError::invalid(format!("this connection belongs to {name} already")));
        }
        let session = profile.session.clone().or_else(|| self.config.session.clone());
        let session = session.unwrap_or_else(|| super::status::DEFAULT_SESSION.to_owned());
        self.remove_predecessor(now, &id, &profile);
        let ignores = self.replication.ignores.clone();
        let editor = self.row(now, &id, &session)?;
        let replaced = editor.attach(now, connection, session, (profile, state), &ignores);
        self.restore_member(&id);
        self.outputs.extend(replaced.map(Output::Close));
        self.outputs
            .push_back(Output::SupervisorCommand(SupervisorCommand::BridgeChanged(id.clone())));
        let never_leads = self.never_leads(&self.editors[&id]).map(str::to_owned);
        Ok(Welcome { api: api::VERSION, id: id.to_string(), mode: self.config.mode, never_leads })
    }

    /// Takes an editor's `state`, which leads if its user caused it.
    pub fn handle_state(
        &mut self,
        now: Time,
        connection: Connection,
        report: StateReport,
    ) -> Result<(), RpcError> {
        check_state(&report)?;
        let pressed = self.with_bridge(connection, |editor, ignores| {
            (editor.id.clone(), editor.handle_state(now, report, ignores))
        });
        if let Some((id, actions)) = pressed {
            actions.iter().for_each(|&action| self.lead_by_state(now, &id, action));
        }
        Ok(())
    }

    /// Takes an editor's `report`.
    pub fn handle_report(&mut self, connection: Connection, report: Report) {
        self.with_bridge(connection, |editor, ignores| editor.handle_report(report, ignores));
    }

    /// Takes an editor's `bye`.
    pub fn handle_bye(&mut self, now: Time, connection: Connection, reason: ByeReason) {
        self.with_bridge(connection, |editor, _| editor.handle_bye(now, reason));
    }

    /// Takes an editor's answer to the request `id`.
    pub fn handle_answer(&mut self, now: Time, connection: Connection, id: &str, answer: Answer) {
        let command =
            self.with_bridge(connection, |editor, _| editor.handle_answer(now, id, answer));
        self.outputs.extend(command.flatten().map(Output::SupervisorCommand));
    }

    /// Notes that a connection has ended.
    pub fn handle_close(&mut self, connection: Connection) {
        self.with_bridge(connection, |editor, _| editor.disconnect());
    }

    /// The id and the name of the editor on `connection`.
    pub fn editor_at(&self, connection: Connection) -> Option<(&EditorId, &str)> {
        self.editor_on(connection).map(|editor| (&editor.id, editor.name()))
    }

    pub(super) fn editor_on(&self, connection: Connection) -> Option<&Editor> {
        let is_on =
            |it: &&Editor| it.bridge.as_ref().is_some_and(|it| it.connection == Some(connection));
        self.editors.values().find(is_on)
    }

    /// Why `editor` may not lead, if that is not its own choice.
    pub(super) fn never_leads(&self, editor: &Editor) -> Option<&'static str> {
        let has_script = editor.bridge.as_ref().is_some_and(|it| it.profile.legacy_script);
        (has_script && self.config.mode == Mode::Secure).then_some(OBEYS_ANYONE)
    }

    /// The row `id`, which is made if need be. In a full node, a row that runs nothing gives up
    /// its place: first an editor that left, then an entry of the project, last one that a play starts.
    pub(super) fn row(
        &mut self,
        now: Time,
        id: &EditorId,
        session: &str,
    ) -> Result<&mut Editor, RpcError> {
        if !self.editors.contains_key(id) && self.editors.len() >= limits::EDITORS {
            let is_idle = |editor: &&Editor| {
                let has_no_process = editor.process.as_ref().is_none_or(|it| it.pid.is_none());
                editor.absent_since.is_some() && (has_no_process || !editor.is_managed())
            };
            let worth = |it: &&Editor| (it.program().is_some(), it.is_managed(), it.absent_since);
            let spare = self.editors.values().filter(is_idle).min_by_key(worth);
            let spare = spare.map(|editor| editor.id.clone());
            let limit = limits::EDITORS;
            let full = || {
                format!("this node has {limit} editors already; close one, or use another --home")
            };
            self.remove_editor(now, &spare.ok_or_else(|| RpcError::failed(full()))?);
        }
        let new = || Editor::new(now, id.clone(), session.to_owned());
        Ok(self.editors.entry(id.clone()).or_insert_with(new))
    }

    fn row_for(&self, instance: &str, slot: Option<EditorId>) -> EditorId {
        let bridge_of = |id: &EditorId| self.editors.get(id)?.bridge.as_ref();
        let is_same =
            |id: &&EditorId| bridge_of(id).is_some_and(|it| it.profile.instance == instance);
        let free_slot = slot.filter(|id| bridge_of(id).is_none_or(|it| it.connection.is_none()));
        let known = self.editors.keys().find(is_same).cloned();
        let own = || EditorId::new(self.config.id, &format!("instance {instance}"));
        known.or(free_slot).unwrap_or_else(own)
    }

    /// An editor that is opened again takes the place of its last process.
    fn remove_predecessor(&mut self, now: Time, id: &EditorId, new: &api::EditorProfile) {
        let is_predecessor = |editor: &&Editor| {
            let old = editor.bridge.as_ref().map(|bridge| &bridge.profile);
            editor.id != *id
                && editor.absent_since.is_some()
                && !editor.is_managed()
                && old.is_some_and(|old| (&old.name, &old.project) == (&new.name, &new.project))
        };
        let predecessor = self.editors.values().find(is_predecessor).map(|it| it.id.clone());
        if let Some(predecessor) = predecessor.filter(|_| !self.editors.contains_key(id)) {
            self.remove_editor(now, &predecessor);
        }
    }

    /// Changes the editor on `connection`, and tells the supervisor if that concerns it.
    fn with_bridge<T>(
        &mut self,
        connection: Connection,
        change: impl FnOnce(&mut Editor, &Ignores) -> T,
    ) -> Option<T> {
        let id = self.editor_on(connection)?.id.clone();
        let editor = self.editors.get_mut(&id)?;
        let facts = |editor: &Editor| editor.as_bridge().map(|it| (it.presence, it.unsaved));
        let before = facts(editor);
        let result = change(editor, &self.replication.ignores);
        if facts(editor) != before {
            self.outputs.push_back(Output::SupervisorCommand(SupervisorCommand::BridgeChanged(id)));
        }
        Some(result)
    }
}

fn check_profile(profile: &api::EditorProfile) -> Result<(), RpcError> {
    if profile.tags.len() > limits::TAGS {
        return Err(RpcError::invalid(format!("tags has more than {} entries", limits::TAGS)));
    }
    let names = [("name", &profile.name), ("instance", &profile.instance)].into_iter();
    let names = names.chain(profile.session.iter().map(|session| ("session", session)));
    let names = names.chain(profile.role.iter().map(|role| ("role", role)));
    let tags = profile.tags.iter().filter(|tag| !tag.trim().is_empty());
    names.chain(tags.map(|tag| ("a tag", tag))).try_for_each(|(key, name)| {
        text::check_name(name).map_err(|why| RpcError::invalid(format!("{key} {why}")))
    })
}

fn check_state(report: &StateReport) -> Result<(), RpcError> {
    let is_valid = report.state.is_reported();
    is_valid.then_some(()).ok_or_else(|| RpcError::invalid(format!("state {STATES}")))
}

//! What bridges say over the local API, and what they are told beside requests.

use playsync_protocol::api::{
    self, Answer, ByeReason, Capability, Hello, Message, RpcError, StateReport, Welcome,
};
use playsync_protocol::report::Report;
use playsync_protocol::status::Mode;
use playsync_protocol::{limits, text};

use super::LocalEditors;
use crate::Time;
use crate::build::build;
use crate::model::{EditorId, Ignores};
use crate::session::editor::{AttachedBridge, Editor};
use crate::session::io::{Connection, Output, Survey, Surveyed};
use crate::session::process::SupervisorCommand;
use crate::setup::Setup;

const STATES: &str = "must be editing, entering, held, playing, paused or exiting";
const OBEYS_ANYONE: &str = "its project has the legacy script, which obeys anyone on the \
     network; remove that script to lead in secure mode";

impl LocalEditors {
    /// Registers an editor. `slot` is the entry of `playsync.toml` that its process runs for.
    pub(crate) fn handle_hello(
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
        if let Some(other) = self.on(connection).filter(|other| other.id != id) {
            let name = other.name();
            return Err(RpcError::invalid(format!("this connection belongs to {name} already")));
        }
        let session = profile.session.clone().unwrap_or_else(|| self.default_session.clone());
        self.remove_predecessor(&id, &profile);
        self.open_row(now, &id, &session)?;
        let editor = self.editors.get_mut(&id).expect("its row was just opened");
        let replaced = editor.attach(now, connection, session, (profile, state), &self.ignores);
        self.restore_member(&id);
        self.outputs.extend(replaced.map(Output::Close));
        self.outputs.push_back(SupervisorCommand::BridgeChanged(id.clone()).into());
        let never_leads = self.never_leads(&self.editors[&id]).map(str::to_owned);
        Ok(build!(Welcome { api: api::VERSION, id: id.to_string(), mode: self.mode, never_leads }))
    }

    /// Takes an editor's `report`.
    pub(crate) fn handle_report(&mut self, connection: Connection, report: Report) {
        self.with_bridge(connection, |editor, ignores| editor.handle_report(report, ignores));
    }

    /// Takes an editor's `bye`.
    pub(crate) fn handle_bye(&mut self, now: Time, connection: Connection, reason: ByeReason) {
        self.with_bridge(connection, |editor, _| {
            editor.bridge.as_mut().map(|bridge| bridge.handle_bye(now, reason))
        });
    }

    /// Takes an editor's answer to the request `id`.
    pub(crate) fn handle_answer(&mut self, now: Time, from: Connection, id: &str, answer: Answer) {
        self.with_bridge(from, |editor, _| editor.handle_answer(now, id, answer));
    }

    /// Notes that a connection has ended.
    pub(crate) fn handle_close(&mut self, connection: Connection) {
        self.with_bridge(connection, |editor, _| {
            editor.bridge.as_mut().map(AttachedBridge::disconnect)
        });
    }

    /// The id and the name of the editor on `connection`.
    pub(crate) fn editor_at(&self, connection: Connection) -> Option<(&EditorId, &str)> {
        self.on(connection).map(|editor| (&editor.id, editor.name()))
    }

    /// The connection of the editor `id`, if its bridge has the `needed` capability.
    pub(crate) fn connection_for(&self, id: &EditorId, needed: Capability) -> Option<Connection> {
        self.get(id)?.connection_for(needed)
    }

    /// The survey of an editor's project, if it has one.
    pub(crate) fn survey_of(&self, id: &EditorId) -> Option<Survey> {
        let editor = self.editors.get(id).filter(|editor| editor.inviter().is_none())?;
        let engine = editor.engine().map(str::to_owned);
        Some(Survey { id: id.clone(), folder: editor.project()?.into(), engine })
    }

    pub(crate) fn handle_survey(&mut self, id: &EditorId, found: Surveyed) {
        let Some(editor) = self.editors.get_mut(id) else { return };
        if found.outdated != editor.surveyed.outdated {
            self.outputs.extend(found.outdated.as_ref().and_then(|advice| editor.notice(advice)));
        }
        editor.surveyed = found;
    }

    /// Writes a line in the console of each editor of `session`.
    pub(crate) fn tell(&mut self, session: &str, line: &str) {
        let editors = self.editors.values().filter(|editor| editor.session == session);
        self.outputs.extend(editors.filter_map(|editor| editor.notice(line)));
    }

    /// Sends each of these editors its `setup`.
    pub(in crate::session) fn send_setups(&mut self, setups: Vec<(EditorId, Connection, Setup)>) {
        for (id, connection, setup) in setups {
            let Some(editor) = self.editors.get_mut(&id) else { continue };
            // A game must know its servers before a `play` lets it begin.
            let is_request = |output: &Output| matches!(output, Output::Request(..));
            let place = self.outputs.iter().position(is_request).unwrap_or(self.outputs.len());
            self.outputs
                .insert(place, Output::Notify(connection, Message::notification("setup", &setup)));
            editor.told_setup = Some((connection, setup));
        }
    }

    /// Why `editor` may not lead, if that is not its own choice.
    pub(in crate::session) fn never_leads(&self, editor: &Editor) -> Option<&'static str> {
        let has_script = editor.profile().is_some_and(|profile| profile.legacy_script);
        (has_script && self.mode == Mode::Secure).then_some(OBEYS_ANYONE)
    }

    fn row_for(&self, instance: &str, slot: Option<EditorId>) -> EditorId {
        let bridge_of = |id: &EditorId| self.editors.get(id)?.bridge.as_ref();
        let is_same = |id: &&EditorId| {
            bridge_of(id).is_some_and(|bridge| bridge.profile.instance == instance)
        };
        let known = self.editors.keys().find(is_same).cloned();
        let own = || EditorId::new(self.node, &format!("instance {instance}"));
        // A slot's last process has ended, but its connection may not have been read to the end.
        known.or(slot).unwrap_or_else(own)
    }

    /// An editor that is opened again takes the place of its last process.
    fn remove_predecessor(&mut self, id: &EditorId, new: &api::EditorProfile) {
        let is_predecessor = |editor: &&Editor| {
            let old = editor.profile();
            editor.id != *id
                && editor.absent_since.is_some()
                && !editor.is_managed()
                && old.is_some_and(|old| (&old.name, &old.project) == (&new.name, &new.project))
        };
        let predecessor =
            self.editors.values().find(is_predecessor).map(|editor| editor.id.clone());
        if let Some(predecessor) = predecessor.filter(|_| !self.editors.contains_key(id)) {
            self.remove(&predecessor);
        }
    }

    /// Changes the editor on `connection`, and tells the supervisor if that concerns it.
    pub(in crate::session) fn with_bridge<T>(
        &mut self,
        connection: Connection,
        change: impl FnOnce(&mut Editor, &Ignores) -> T,
    ) -> Option<T> {
        let id = self.on(connection)?.id.clone();
        let editor = self.editors.get_mut(&id)?;
        let facts = |editor: &Editor| {
            editor.bridge.as_ref().map(|bridge| (bridge.presence, bridge.is_unsaved()))
        };
        let before = facts(editor);
        let result = change(editor, &self.ignores);
        if facts(editor) != before {
            self.outputs.push_back(SupervisorCommand::BridgeChanged(id).into());
        }
        self.outputs.extend(editor.outputs.drain(..));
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

pub(in crate::session) fn check_state(report: &StateReport) -> Result<(), RpcError> {
    let is_valid = report.state.is_reported();
    is_valid.then_some(()).ok_or_else(|| RpcError::invalid(format!("state {STATES}")))
}

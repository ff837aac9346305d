//! What the supervisor says of this machine's processes, and what it asks about their bridges.

use playsync_protocol::api::RpcError;

use super::LocalEditors;
use crate::Time;
use crate::model::{CommandId, EditorId};
use crate::session::editor::{AttachedBridge, Editor, PortSearch};
use crate::session::process::{Presence, Process, Schedule, SupervisorCommand};
use crate::supervisor::project::InstanceKind;

impl LocalEditors {
    /// The fresh saves that a game of the editor `id` is to begin with.
    pub(crate) fn fresh_saves_of(&self, id: &EditorId) -> Option<u32> {
        self.get(id)?.saves.due
    }

    /// Takes what is known of an editor's process, and makes its row if need be.
    pub(crate) fn set_process(
        &mut self,
        now: Time,
        id: &EditorId,
        process: Process,
    ) -> Result<(), RpcError> {
        let joined = process.instance.as_ref().filter(|instance| instance.entry.inviter.is_some());
        let session = joined.and_then(|instance| instance.session.clone());
        self.open_row(now, id, &session.unwrap_or_else(|| self.programs_session.clone()))?;
        if let Some(editor) = self.editors.get_mut(id) {
            let earlier = editor.process.as_ref().and_then(|old| old.ended.as_ref());
            let ended =
                process.ended.clone().filter(|_| earlier.is_none() && editor.is_during_play());
            editor.handle_process(now, process);
            if let Some((ended, reason)) = ended {
                editor.note_end(ended, Some(&reason), &self.ignores);
            }
        }
        self.restore_member(id);
        Ok(())
    }

    /// Forgets an editor's process. Its row stays only for a bridge's sake, and not for an entry's
    /// that has left.
    pub(crate) fn forget_process(&mut self, id: &EditorId) {
        let stays = |editor: &Editor| match editor.presence() {
            Some(Presence::Quit | Presence::Lost) => !editor.is_managed(),
            presence => presence.is_some(),
        };
        match self.editors.get_mut(id) {
            Some(editor) if stays(editor) => editor.process = None,
            _ => self.remove(id),
        }
    }

    /// The bridge of an editor on this node, if it ever had one.
    pub(crate) fn bridge(&self, id: &EditorId) -> Option<&AttachedBridge> {
        self.editors.get(id)?.bridge.as_ref()
    }

    /// Sends an editor `quit`, if it has a connection to send it on.
    pub(crate) fn ask_to_quit(&mut self, id: &EditorId, save: bool) {
        let Some(editor) = self.editors.get_mut(id) else { return };
        editor.ask_to_quit(save);
        self.outputs.extend(editor.outputs.drain(..));
    }

    /// The servers that name no port, each with its search while its game runs.
    pub(crate) fn port_searches(&self) -> impl Iterator<Item = (&EditorId, Option<PortSearch>)> {
        let servers = self.iter().filter(|editor| editor.needs_port_found());
        servers.map(|editor| (&editor.id, editor.port_search))
    }

    /// Takes the result of a [`SupervisorCommand::Prepare`].
    pub(crate) fn set_prepared(
        &mut self,
        id: &EditorId,
        play: CommandId,
        result: Result<(), String>,
    ) {
        let Some(editor) = self.editors.get_mut(id) else { return };
        editor.reconciler().set_prepared(play, result);
    }

    /// Says why the game that the editor `id` runs now, if it runs one, has files that are out of date.
    pub(crate) fn set_old_files(&mut self, id: &EditorId, reason: String) {
        let Some(editor) = self.editors.get_mut(id).filter(|editor| editor.has_loaded_files())
        else {
            return;
        };
        let line = format!("{} runs old files: {reason}", editor.name());
        let session = editor.session.clone();
        editor.old_files = Some(reason);
        self.tell(&session, &line);
    }

    /// The user of the editor `id` presses Play. If the project names it, its programs start too.
    /// Returns those.
    pub(in crate::session) fn arm_project(&mut self, now: Time, id: &EditorId) -> Vec<EditorId> {
        let mut armed = Vec::new();
        let Some(editor) = self.get(id).filter(|editor| editor.entry().is_some()) else {
            return armed;
        };
        let session = editor.session.clone();
        for program in self.editors.values_mut().filter(|editor| editor.session == session) {
            // Make it a member from this command on, without waiting for the supervisor's report.
            if let Some(process) = program.process.clone()
                && process.schedule == Schedule::Unarmed
            {
                program.handle_process(now, Process { schedule: Schedule::DuringPlay, ..process });
                armed.push(program.id.clone());
            }
        }
        self.outputs.push_back(SupervisorCommand::Arm(id.clone()).into());
        armed
    }

    /// Processes name no session, so they belong to their project's editor's or to the `current` one.
    /// An inviter's players belong to its.
    pub(in crate::session) fn assign_programs(&mut self, now: Time, current: String) {
        let session = self.project_editor().map_or(current, |editor| editor.session.clone());
        let mut moved = Vec::new();
        for editor in self.editors.values_mut() {
            let session = editor.inviters_session().unwrap_or(&session);
            if (editor.bridge.is_none() || editor.starts_on_play()) && editor.session != *session {
                editor.join(now, session.clone());
                moved.push(editor.id.clone());
            }
        }
        for id in &moved {
            self.restore_member(id);
        }
        self.programs_session = session;
    }

    /// The editor that a project with players has open.
    fn project_editor(&self) -> Option<&Editor> {
        let mut project = self.iter().filter(|editor| editor.entry().is_some());
        project.clone().find(|editor| editor.kind() == Some(InstanceKind::Player))?;
        project.find(|editor| editor.is_attached() && !editor.starts_on_play())
    }
}

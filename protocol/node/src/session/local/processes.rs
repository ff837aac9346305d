//! What the supervisor says of this machine's processes, and what it asks about their bridges.

use playsync_protocol::api::RpcError;

use super::LocalEditors;
use crate::Time;
use crate::model::{CommandId, EditorId};
use crate::session::editor::Editor;
use crate::session::process::{
    Bridge, InstanceKind, Presence, Process, Schedule, SupervisorCommand,
};
use crate::supervisor::system::Taken;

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
        self.open_row(now, id, &self.programs_session.clone())?;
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

    /// Announces, here and on every peer, the [`Process::last_stop`] that was just set.
    pub(crate) fn note_stopped(&mut self, id: &EditorId) {
        if let Some(editor) = self.editors.get_mut(id) {
            editor.stops += 1;
        }
    }

    /// Forgets an editor's process. Its row stays only for a bridge's sake, and not for an entry's
    /// that has left.
    pub(crate) fn forget_process(&mut self, id: &EditorId) {
        let has_left =
            |bridge: Bridge<'_>| matches!(bridge.presence, Presence::Quit | Presence::Lost);
        let stays = |editor: &Editor| {
            editor.as_bridge().is_some_and(|bridge| !editor.is_managed() || !has_left(bridge))
        };
        match self.editors.get_mut(id) {
            Some(editor) if stays(editor) => editor.process = None,
            _ => self.remove(id),
        }
    }

    /// The bridge of an editor on this node, if it ever had one.
    pub(crate) fn bridge(&self, id: &EditorId) -> Option<Bridge<'_>> {
        self.editors.get(id)?.as_bridge()
    }

    /// Sends an editor `quit`, if it has a connection to send it on.
    pub(crate) fn ask_to_quit(&mut self, id: &EditorId, save: bool) {
        self.outputs.extend(self.editors.get_mut(id).and_then(|editor| editor.ask_to_quit(save)));
    }

    /// Notes that the check asked for by [`SupervisorCommand::CheckReady`] has passed.
    pub(crate) fn set_ready(&mut self, id: &EditorId) {
        if let Some(editor) = self.editors.get_mut(id) {
            editor.set_ready();
        }
    }

    /// Notes whether that check has found the server's port bound by another process.
    pub(crate) fn set_port_taken(&mut self, id: &EditorId, taken: Option<Taken>) {
        if let Some(editor) = self.editors.get_mut(id) {
            editor.taken_port = taken;
        }
    }

    /// Takes the result of a [`SupervisorCommand::Prepare`].
    pub(crate) fn set_prepared(
        &mut self,
        id: &EditorId,
        play: CommandId,
        result: Result<(), String>,
    ) {
        self.editors.entry(id.clone()).and_modify(|editor| editor.set_prepared(play, result));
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

    /// Shows how many of an editor's log lines have been dropped in all.
    pub(crate) fn set_dropped_logs(&mut self, id: &EditorId, count: u64) {
        if let Some(editor) = self.editors.get_mut(id) {
            editor.reports.count_dropped("logs", count);
        }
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
        self.tell_supervisor(SupervisorCommand::Arm(id.clone()));
        armed
    }

    /// Processes name no session, so they belong to their project's editor's or to the `current` one.
    pub(in crate::session) fn assign_programs(&mut self, now: Time, current: String) {
        let session = self.project_editor().map_or(current, |editor| editor.session.clone());
        let mut moved = Vec::new();
        for editor in self.editors.values_mut() {
            if (editor.bridge.is_none() || editor.starts_on_play()) && editor.session != session {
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

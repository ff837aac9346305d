//! The session logic's side of its dealings with the supervisor of processes.

use std::collections::BTreeSet;

use super::editor::Editor;
use super::{Bridge, CommandId, EditorId, Presence, Process, Sessions};
use crate::Time;
use crate::api::RpcError;

impl Sessions {
    /// Takes what is known of an editor's process, and makes its row if need be.
    pub fn set_process(
        &mut self,
        now: Time,
        id: &EditorId,
        process: Process,
    ) -> Result<(), RpcError> {
        let session = self.current_session();
        self.row(now, id, &session)?;
        if let Some(editor) = self.editors.get_mut(id) {
            let earlier = editor.process.as_ref().and_then(|old| old.ended.as_ref());
            let ended =
                process.ended.clone().filter(|_| earlier.is_none() && editor.is_during_play());
            editor.handle_process(now, process);
            if let Some((ended, reason)) = ended {
                editor.note_end(ended, Some(&reason), &self.replication.ignores);
            }
        }
        self.restore_member(id);
        Ok(())
    }

    /// Announces, here and on every peer, the [`Process::last_stop`] that was just set.
    pub fn note_stopped(&mut self, id: &EditorId) {
        self.editors.get_mut(id).into_iter().for_each(|editor| editor.stops += 1);
    }

    /// The sessions of the editors that are attached to this node.
    pub fn local_sessions(&self) -> BTreeSet<&str> {
        let attached =
            self.editors.values().filter(|it| it.bridge.is_some() && it.absent_since.is_none());
        attached.map(|editor| editor.session.as_str()).collect()
    }

    /// Forgets an editor's process. Its row stays only for a bridge's sake, and not for an entry's
    /// that has left.
    pub fn forget_process(&mut self, now: Time, id: &EditorId) {
        let has_left = |it: Bridge<'_>| matches!(it.presence, Presence::Quit | Presence::Lost);
        let stays = |editor: &Editor| {
            editor.as_bridge().is_some_and(|it| !editor.is_managed() || !has_left(it))
        };
        match self.editors.get_mut(id) {
            Some(editor) if stays(editor) => editor.process = None,
            _ => self.remove_editor(now, id),
        }
    }

    /// The bridge of an editor on this node, if it ever had one.
    pub fn bridge(&self, id: &EditorId) -> Option<Bridge<'_>> {
        self.editors.get(id)?.as_bridge()
    }

    /// The name of an editor on this node.
    pub fn name_of(&self, id: &EditorId) -> Option<&str> {
        self.editors.get(id).map(Editor::name)
    }

    /// The bridges of all editors on this node.
    pub fn bridges(&self) -> impl Iterator<Item = Bridge<'_>> {
        self.editors.values().filter_map(Editor::as_bridge)
    }

    /// Sends an editor `quit`, and says whether it had a connection to send it on.
    pub fn ask_to_quit(&mut self, id: &EditorId, save: bool) -> bool {
        let request = self.editors.get_mut(id).and_then(|editor| editor.ask_to_quit(save));
        let is_sent = request.is_some();
        self.outputs.extend(request);
        is_sent
    }

    /// Notes that the check asked for by [`SupervisorCommand::CheckReady`](super::SupervisorCommand::CheckReady) has passed.
    pub fn set_ready(&mut self, id: &EditorId) {
        self.editors.get_mut(id).into_iter().for_each(Editor::set_ready);
    }

    /// Takes the result of a [`SupervisorCommand::Prepare`](super::SupervisorCommand::Prepare).
    pub fn set_prepared(&mut self, id: &EditorId, play: CommandId, result: Result<(), String>) {
        self.editors.entry(id.clone()).and_modify(|editor| editor.set_prepared(play, result));
    }

    /// Says why the game that the editor `id` runs now, if it runs one, has files that are out of date.
    pub fn set_old_files(&mut self, id: &EditorId, reason: String) {
        let Some(editor) = self.editors.get_mut(id).filter(|editor| editor.has_loaded_files())
        else {
            return;
        };
        let line = format!("{} runs old files: {reason}", editor.name());
        let session = editor.session.clone();
        editor.old_files = Some(reason);
        self.tell_editors(&session, &line);
    }

    /// Shows how many of an editor's log lines have been dropped in all.
    pub fn set_dropped_logs(&mut self, id: &EditorId, count: u64) {
        if let Some(editor) = self.editors.get_mut(id) {
            editor.reports.count_dropped("logs", count);
        }
    }

    /// Processes name no session, so they belong to their project's or to the current one.
    pub(super) fn assign_programs(&mut self, now: Time) {
        let is_unassigned = |editor: &Editor| editor.bridge.is_none() || editor.starts_on_play();
        if !self.editors.values().any(is_unassigned) {
            return;
        }
        let of_project = self.project_editor().map(|editor| editor.session.clone());
        let session = of_project.unwrap_or_else(|| self.current_session());
        let moved =
            self.editors.values_mut().filter(|it| is_unassigned(it) && it.session != session);
        let join = |editor: &mut Editor| {
            editor.join(now, session.clone());
            editor.id.clone()
        };
        moved.map(join).collect::<Vec<_>>().iter().for_each(|id| self.restore_member(id));
    }
}

//! The slots of the players that this machine runs for its inviter, beside its own project's.

use std::path::{Path, PathBuf};

use super::Supervisor;
use super::api::{Terms, Verb};
use super::project::{Environment, Instance};
use super::supervised::{Slot, Supervised};
use crate::Time;
use crate::joins::{Change, Usage};
use crate::model::CommandId;
use crate::session::{EditorId, LocalEditors};

#[derive(Debug, Default)]
pub(crate) struct JoinedSlots {
    /// The folder of their files, which stands for a project file in each slot.
    pub folder: PathBuf,
    latest: Change,
}

impl JoinedSlots {
    pub(super) fn has(&self, slot: &Slot) -> bool {
        slot.file.as_ref() == Some(&self.folder)
    }

    pub(super) fn runs(&self, editor: &Supervised) -> bool {
        editor.slot.as_ref().is_some_and(|slot| self.has(slot))
    }

    /// Whether the players may start in `play`, once that is known.
    pub(super) fn verdict(&self, play: CommandId) -> Option<Result<(), String>> {
        self.latest.verdict.clone().filter(|_| self.latest.play == Some(play))
    }

    /// Whether `editor` is one of the players, and the files of the play have yet to arrive.
    pub(super) fn awaits_files(&self, editor: &Supervised) -> bool {
        self.runs(editor) && self.latest.play.is_some() && self.latest.verdict.is_none()
    }

    /// The variables for a launch, or why there can be none now.
    pub(super) fn shell(&self) -> Result<Environment, String> {
        let verdict = self.latest.verdict.clone().ok_or("it runs only in a play")?;
        verdict.map(|()| self.latest.shell.clone())
    }

    pub(super) fn terms(&self) -> Terms {
        self.latest.players.as_ref().map(|players| players.terms).unwrap_or_default()
    }
}

impl Supervisor {
    /// The instances of `file`, if that is the node's project.
    pub(crate) fn instances_of(&self, file: &Path) -> Option<Vec<(&EditorId, &Instance)>> {
        self.file.as_ref().filter(|own| *own == file)?;
        let editors = self.project_editors().into_iter();
        Some(editors.filter_map(|editor| Some((&editor.id, editor.instance()?))).collect())
    }

    pub(crate) fn joined_usage(&self) -> Usage {
        let usage = |editor: &Supervised| {
            let has_asked = self.preparations.waiting.contains_key(&editor.id);
            let stays = has_asked && !self.is_told_to_stop(&editor.id);
            if stays { Usage::TakenOver } else { Usage::Running }
        };
        let alive = self.alive().filter(|editor| self.joined.runs(editor));
        alive.map(usage).max().unwrap_or(Usage::None)
    }

    /// Brings the slots in line with `change`. Returns whether `local` has been told anything.
    pub(crate) fn set_joined(
        &mut self,
        now: Time,
        change: Change,
        local: &mut LocalEditors,
    ) -> bool {
        let has_dropped = self.drop_joined(now, &change, local);
        if change == self.joined.latest {
            return has_dropped;
        }
        for instance in &change.instances {
            let slot = Slot::new(Some(self.joined.folder.clone()), instance.clone());
            let id = slot.id(self.node);
            let editor = self.editors.entry(id.clone()).or_insert_with(|| Supervised::new(id));
            let fresh = editor.slot.as_ref().and_then(|old| old.fresh);
            editor.slot = Some(Slot { order: instance.index, armed: true, fresh, ..slot });
        }
        if let Some(players) = change.players.as_ref().filter(|_| self.file.is_none()) {
            local.set_ignores(players.ignores.clone());
        }
        self.joined.latest = change;
        self.show_rows(now, local);
        self.prepare_waiting(local);
        true
    }

    /// Stops the players that are dismissed, and drops the slots that are neither offered nor in use.
    fn drop_joined(&mut self, now: Time, change: &Change, local: &mut LocalEditors) -> bool {
        let is_unwanted = |editor: &&Supervised| {
            let mut offered = change.instances.iter();
            self.joined.runs(editor) && !offered.any(|instance| instance.name == editor.name())
        };
        let unwanted = self.editors.values().filter(is_unwanted);
        let unwanted: Vec<_> =
            unwanted.map(|editor| (editor.id.clone(), editor.is_alive())).collect();
        let mut has_dropped = false;
        for (id, is_alive) in unwanted {
            if is_alive && change.is_dismissed && !self.is_told_to_stop(&id) {
                self.follow_play(now, &id, Verb::Quit);
                self.turns.due_by(now);
            } else if !is_alive && !self.jobs.iter().any(|job| job.concerns(&id)) {
                self.editors.remove(&id);
                self.preparations.waiting.remove(&id);
                local.forget_process(&id);
                self.turns.due_by(now);
                has_dropped = true;
            }
        }
        has_dropped
    }
}

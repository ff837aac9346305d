//! Keeps the slots in step with project files, and with editors that were opened by hand.

use std::path::PathBuf;

use playsync_protocol::api::Server;

use super::Supervisor;
use super::project::{Instance, InstanceKind, Project};
use super::supervised::{Slot, Supervised};
use super::system::OpenEditor;
use crate::Time;
use crate::session::{EditorId, Lifecycle, Listed, LocalEditors, Opening, Process, Schedule};

impl Supervisor {
    /// Names the node's project file, which has this mistake for now.
    pub(crate) fn set_faulty_project(&mut self, file: PathBuf, mistake: String) {
        self.file = Some(file);
        self.mistake = Some(mistake);
    }

    /// Makes `project` the node's. What runs from an earlier one stays until it ends.
    pub(crate) fn open_project(&mut self, now: Time, project: Project, local: &mut LocalEditors) {
        let Project { file, instances, ignores, pause_on_desync, .. } = project;
        let slots = instances.into_iter().enumerate().map(|(order, instance)| {
            let slot = Slot { order, ..Slot::new(Some(file.clone()), instance) };
            (slot.id(self.node), slot)
        });
        let slots: Vec<_> = slots.collect();
        let is_new = |id: &EditorId| slots.iter().any(|(new, _)| new == id);
        let is_busy = |id: &EditorId| self.jobs.iter().any(|job| job.concerns(id));
        self.editors.retain(|id, editor| {
            let is_replaced = |slot: &&mut Slot| !is_new(id) && !self.joined.has(slot);
            let Some(slot) = editor.slot.as_mut().filter(is_replaced) else { return true };
            slot.armed = false;
            slot.instance.take_if(|_| slot.file.as_ref() == Some(&file));
            let stays = slot.file.is_none() || editor.is_alive() || is_busy(id);
            if !stays && editor.shown.is_some() {
                local.forget_process(id);
            }
            stays
        });
        for (id, mut slot) in slots {
            let editor = self.editors.entry(id.clone()).or_insert_with(|| Supervised::new(id));
            if let Some(old) = &editor.slot {
                slot.armed = old.armed;
                slot.armed_by.clone_from(&old.armed_by);
                slot.owner = old.owner;
                slot.fresh = old.fresh;
            }
            editor.slot = Some(slot);
        }
        self.file = Some(file);
        self.mistake = None;
        local.set_ignores(ignores);
        local.pauses_on_desync = pause_on_desync;
        self.find_stand_ins();
        // When a node starts, programs that the last node launched need rows before their output is
        // read.
        self.show_rows(now, local);
    }

    /// The editors of the node's project, in the file's order.
    pub(super) fn project_editors(&self) -> Vec<&Supervised> {
        let mut editors: Vec<_> =
            self.editors.values().filter(|editor| self.is_in_project(editor)).collect();
        editors.sort_by_key(|editor| editor.slot.as_ref().map(|slot| slot.order));
        editors
    }

    fn is_in_project(&self, editor: &Supervised) -> bool {
        self.file.is_some() && editor.slot.as_ref().is_some_and(|slot| slot.file == self.file)
    }

    /// The project's one server, or the one of its servers that `connect` names.
    pub(super) fn project_server(&self, connect: Option<&str>) -> Option<Server> {
        let instances = self.project_editors().into_iter().filter_map(Supervised::instance);
        let mut servers = instances.filter(|instance| {
            instance.entry.is_server() && connect.is_none_or(|name| name == instance.name)
        });
        let server = servers.next()?;
        servers.next().is_none().then(|| Server::local(server.entry.port))
    }

    /// The user here is about to lead a play, which asks for the `during_play` programs and `prepare`.
    pub(crate) fn arm(&mut self, now: Time, local: &mut LocalEditors) {
        for slot in self.editors.values_mut().flat_map(|editor| &mut editor.slot) {
            slot.armed = slot.needs_arming() && (slot.file == self.file || self.joined.has(slot));
            slot.armed_by = None;
        }
        self.show_rows(now, local);
        if self.file.is_some() {
            self.turns.due_by(now);
        }
    }

    /// The user has pressed Play in the project's `editor`.
    pub(super) fn arm_for(&mut self, editor: EditorId) {
        for slot in self.editors.values_mut().flat_map(|editor| &mut editor.slot) {
            if slot.needs_arming() && slot.file == self.file && !slot.armed {
                slot.armed = true;
                slot.armed_by = Some(editor.clone());
            }
        }
    }

    /// Once an editor has closed, nobody else's play starts the programs that it asked for.
    pub(super) fn disarm_after_editors(&mut self) {
        let alive: Vec<_> = self.alive().map(|editor| editor.id.clone()).collect();
        for slot in self.editors.values_mut().flat_map(|editor| &mut editor.slot) {
            slot.armed &= slot.armed_by.take_if(|id| !alive.contains(id)).is_none();
        }
    }

    /// The session logic has dropped this editor's row.
    pub(super) fn forget(&mut self, id: &EditorId) {
        let Some(editor) = self.editors.get(id) else { return };
        let is_in_a_file = editor.slot.as_ref().is_some_and(|slot| slot.file.is_some());
        if !is_in_a_file && !self.jobs.iter().any(|job| job.concerns(id)) {
            self.editors.remove(id);
        }
    }

    /// The editor that is running for the slot `id`: one opened by hand, or else its own.
    pub(super) fn stand_in<'a>(&'a self, id: &'a EditorId) -> &'a EditorId {
        let stand_in = self.alive().find(|editor| editor.stands_for.as_ref() == Some(id));
        stand_in.map_or(id, |editor| &editor.id)
    }

    pub(super) fn alive(&self) -> impl Iterator<Item = &Supervised> {
        self.editors.values().filter(|editor| editor.is_alive())
    }

    pub(super) fn instance_of(&self, id: &EditorId) -> Option<&Instance> {
        let editor = self.editors.get(id)?;
        editor.stands_for.as_ref().and_then(|id| self.editors.get(id)).unwrap_or(editor).instance()
    }

    /// Pairs idle slots with attached editors that have their projects open.
    pub(super) fn find_stand_ins(&mut self) {
        for (slot, instance) in self.idle_engines() {
            let has_it_open = |editor: &&mut Supervised| {
                let open = editor.bridge.as_ref().and_then(|bridge| bridge.folder.as_ref());
                let is_its_project = open.is_some() && open == instance.folder.as_ref();
                editor.is_alive() && editor.is_unclaimed() && is_its_project
            };
            if let Some(editor) = self.editors.values_mut().find(has_it_open) {
                editor.stands_for = Some(slot);
            }
        }
    }

    /// Pairs idle slots with the processes that were found to have their projects open.
    pub(super) fn adopt(&mut self, open: &[OpenEditor]) {
        for (slot, instance) in self.idle_engines() {
            // Several instances may open one Godot project.
            let is_claimed = |open: &OpenEditor| {
                self.alive().filter(|editor| !editor.is_unclaimed()).any(|editor| {
                    editor.processes().contains(&open.process)
                        || open.launch.is_some() && open.launch == editor.launch_id()
                })
            };
            let found =
                open.iter().filter(|open| open.instance == instance.name && !is_claimed(open));
            // A launcher script has the same arguments as its editor, and is older.
            let Some(found) = found.map(|open| open.process).min_by_key(|id| id.started) else {
                continue;
            };
            let is_it = |editor: &&mut Supervised| editor.processes().contains(&found);
            let mut alive = self.editors.values_mut().filter(|editor| editor.is_alive());
            if let Some(editor) = alive.find(is_it) {
                editor.stands_for = Some(slot);
            } else if let Some(editor @ Supervised { stop: None, .. }) = self.editors.get_mut(&slot)
            {
                editor.clear();
                editor.opened = Some(found);
                editor.lifecycle = Lifecycle::Running;
            }
        }
    }

    /// Gives slots their own rows back once their stand-ins have ended.
    pub(super) fn release_stand_ins(&mut self) {
        let ended = self.editors.values_mut().filter(|editor| !editor.is_alive());
        let ended =
            ended.filter_map(|editor| Some((editor.stands_for.take()?, editor.last_stop.clone())));
        for (slot, last_stop) in ended.collect::<Vec<_>>() {
            self.editors.entry(slot).and_modify(|editor| editor.last_stop = last_stop);
        }
    }

    /// Tells `local` of each row that has changed.
    pub(super) fn show_rows(&mut self, now: Time, local: &mut LocalEditors) {
        let rows: Vec<_> = self.editors.values().map(|editor| self.row(editor)).collect();
        for (editor, row) in self.editors.values_mut().zip(rows) {
            match &row {
                _ if editor.shown == row => {}
                None => local.forget_process(&editor.id),
                Some(row) => {
                    if let Err(error) = local.set_process(now, &editor.id, row.clone()) {
                        tracing::warn!("cannot show {}: {error}", row.name.escape_debug());
                    }
                }
            }
            editor.shown = row;
        }
    }

    /// What the session logic should show for `editor` beside what its bridge says, if anything.
    fn row(&self, editor: &Supervised) -> Option<Process> {
        let instance = self.instance_of(&editor.id);
        let claimed = editor.bridge.as_ref().and_then(|bridge| bridge.profile.pid);
        let is_sandboxed = editor.pid().is_some() && editor.pid() != claimed;
        let is_joined = self.joined.runs(editor);
        let prepares = is_joined || self.is_prepared_for(editor);
        let is_unremarkable = matches!(editor.lifecycle, Lifecycle::Running)
            && editor.stop.is_none()
            && instance.is_none()
            && !prepares
            && !is_sandboxed;
        if is_unremarkable && editor.slot.is_none() || *self.stand_in(&editor.id) != editor.id {
            return None;
        }
        let entry = instance.map(|instance| &instance.entry);
        let slot = editor.slot.as_ref();
        let during_play = entry.is_some_and(|entry| entry.during_play);
        let own = editor.stands_for.as_ref().and_then(|id| self.editors.get(id)).unwrap_or(editor);
        let is_ours = self.is_in_project(own);
        let kill_at = editor.stopping().map(|stop| stop.ladder.kill_at());
        let lifecycle = kill_at.map_or(editor.lifecycle, |kill_at| Lifecycle::Stopping { kill_at });
        let listed = match slot.map_or(instance.is_some(), |slot| slot.file.is_some()) {
            false => Listed::Nowhere,
            true if is_ours => Listed::InThePresentProject,
            true => Listed::InAnotherProject,
        };
        let opening = match editor.launch {
            None => Opening::ByHand,
            Some(_) if editor.was_checked_at_launch() => Opening::LaunchedAndChecked,
            Some(_) => Opening::Launched,
        };
        let schedule = match slot.filter(|_| during_play).map(|slot| slot.armed) {
            _ if editor.is_alive() && editor.runs_for_play() => Schedule::DuringPlay,
            Some(_) if (is_ours || is_joined) && entry.is_some_and(|entry| entry.late) => {
                Schedule::Late
            }
            Some(true) => Schedule::DuringPlay,
            Some(false) if is_ours => Schedule::Unarmed,
            _ => Schedule::OnRequest,
        };
        Some(Process {
            name: editor.name().to_owned(),
            instance: instance.cloned(),
            listed,
            schedule,
            opening,
            pid: editor.pid(),
            prepares,
            lifecycle,
            reason: if editor.is_alive() { editor.doing() } else { editor.reason.clone() },
            ended: editor.ended.clone(),
            last_stop: editor.last_stop.clone(),
        })
    }

    fn idle_engines(&self) -> Vec<(EditorId, Instance)> {
        let idle = self.project_editors().into_iter();
        let idle =
            idle.filter(|editor| !editor.is_alive() && *self.stand_in(&editor.id) == editor.id);
        let idle = idle.filter_map(|editor| Some((editor.id.clone(), editor.instance()?)));
        let editors = idle.filter(|(_, instance)| instance.kind() == InstanceKind::Editor);
        editors.map(|(id, instance)| (id, instance.clone())).collect()
    }
}

//! Decides when the entries' `prepare` commands run.
//!
//! A command changes a folder, whichever entry names it. So it runs once for a play, alone in that
//! folder, and every game of the folder waits for it. One that was running already is told.

use std::path::{Path, PathBuf};

use playsync_protocol::limits;

use super::Supervisor;
use super::prepare::{Failure, Prepare, PrepareRun, Prepared};
use super::project::{Entry, Environment, Instance, Program};
use super::supervised::Supervised;
use super::system::Start;
use crate::files::Scan;
use crate::model::{CommandId, with_lines};
use crate::session::{EditorId, LocalEditors};

/// The results that are remembered: enough for every entry, in several plays at once.
const REMEMBERED: usize = 4 * limits::EDITORS;

impl Supervisor {
    /// Takes the result of the command of `entry`.
    pub(crate) fn handle_prepared(
        &mut self,
        entry: &str,
        prepared: Prepared,
        local: &mut LocalEditors,
    ) {
        let Some(run) = self.preparations.running.remove(entry) else { return };
        for editor in self.editors.values() {
            let Some(game) = self.game_of(editor).filter(|game| run.instance.affects(game)) else {
                continue;
            };
            let reason = match (&prepared.failure, prepared.changed.get(&game)) {
                (Some(failure), _) => self.describe_failure(&editor.id, &run, failure),
                (None, Some(file)) => {
                    format!("it began before `prepare` changed {file}; start it again")
                }
                (None, None) => continue,
            };
            local.set_old_files(&editor.id, reason);
        }
        self.preparations.finished.push_front((run, prepared.failure));
        self.preparations.finished.truncate(REMEMBERED);
        self.prepare_waiting(local);
    }

    /// Whether a command runs, and may yet change the project's files.
    pub(crate) fn is_preparing(&self) -> bool {
        !self.preparations.running.is_empty()
    }

    /// Why a command has failed to prepare the files of `entry` for `play`, if one has.
    pub(crate) fn failure_to_prepare(&self, entry: &Entry, play: CommandId) -> Option<String> {
        let game = entry.game();
        self.preparations.finished.iter().find_map(|(run, failure)| {
            let (how, _) =
                failure.as_ref().filter(|_| run.play == play && run.instance.affects(&game))?;
            Some(format!("the `prepare` of {} {how}", run.instance.entry.name))
        })
    }

    pub(super) fn prepare_waiting(&mut self, local: &mut LocalEditors) {
        for (id, play) in std::mem::take(&mut self.preparations.waiting) {
            self.prepare(&id, play, local);
        }
    }

    /// Answers the editor `id` if the commands of its folder have run for `play`, and otherwise
    /// sees that the next one does.
    pub(super) fn prepare(&mut self, id: &EditorId, play: CommandId, local: &mut LocalEditors) {
        self.preparations.waiting.remove(id);
        if self.editors.get(id).is_some_and(|editor| self.joined.runs(editor)) {
            return self.await_files(id, play, local);
        }
        let Some(game) = self.editors.get(id).and_then(|editor| self.game_of(editor)) else {
            return local.set_prepared(id, play, Ok(()));
        };
        let mut due = None;
        for (owner, instance) in self.preparers_of(&game) {
            // Another machine's play runs nothing that the user here has not asked for.
            if !owner.is_armed() {
                continue;
            }
            let mut finished = self.preparations.finished.iter();
            match finished.find(|(run, _)| run.play == play && run.is_that_of(instance)) {
                Some((run, Some(failure))) => {
                    let reason = self.describe_failure(id, run, failure);
                    return local.set_prepared(id, play, Err(reason));
                }
                Some((_, None)) => {}
                None => {
                    due = Some((self.stand_in(&owner.id).clone(), instance.clone()));
                    break;
                }
            }
        }
        let is_changing = self.preparations.running.values().any(|run| run.instance.affects(&game));
        match due {
            None if !is_changing => return local.set_prepared(id, play, Ok(())),
            None => {}
            Some((editor, instance)) => self.start_prepare(editor, PrepareRun { play, instance }),
        }
        self.preparations.waiting.insert(id.clone(), play);
    }

    /// Whether an entry's `prepare` may change the files of `editor`.
    pub(super) fn is_prepared_for(&self, editor: &Supervised) -> bool {
        self.game_of(editor).is_some_and(|game| !self.preparers_of(&game).is_empty())
    }

    /// An inviter's player is prepared by receiving its files.
    fn await_files(&mut self, id: &EditorId, play: CommandId, local: &mut LocalEditors) {
        let Some(verdict) = self.joined.verdict(play) else {
            self.preparations.waiting.insert(id.clone(), play);
            return;
        };
        if let Err(why) = &verdict {
            local.set_old_files(id, why.clone());
        }
        local.set_prepared(id, play, verdict);
    }

    /// Does nothing while another command runs in that folder.
    fn start_prepare(&mut self, editor: EditorId, run: PrepareRun) {
        let entry = run.instance.entry.name.clone();
        let is_in_the_way = |(name, other): (&String, &PrepareRun)| {
            *name == entry || overlap(&other.instance.work_tree, &run.instance.work_tree)
        };
        if self.preparations.running.iter().any(is_in_the_way) {
            return;
        }
        let Some(instance) = as_command(&run.instance) else { return };
        let mut games: Vec<_> =
            self.editors.values().filter_map(|editor| self.game_of(editor)).collect();
        games.retain(|game| run.instance.affects(game));
        games.sort();
        games.dedup();
        let shell = self.shell.clone();
        let start = Start { id: self.rng.u32(..), instance, shell, free_port: None, fresh: None };
        self.preparations.orders.push_back(Prepare { entry: entry.clone(), editor, start, games });
        self.preparations.running.insert(entry, run);
    }

    /// The project's instances whose `prepare` may change `game`, in the file's order.
    fn preparers_of(&self, game: &Scan) -> Vec<(&Supervised, &Instance)> {
        let editors = self.project_editors().into_iter();
        let instances = editors.filter_map(|editor| Some((editor, editor.instance()?)));
        instances.filter(|(_, instance)| instance.affects(game)).collect()
    }

    /// The files that `editor` runs: its project, or else its working directory.
    fn game_of(&self, editor: &Supervised) -> Option<Scan> {
        if self.joined.runs(editor) {
            return None;
        }
        let Some(Instance { entry, .. }) = self.instance_of(&editor.id) else {
            let bridge = editor.bridge.as_ref()?;
            let engine = bridge.profile.engine.clone().unwrap_or_default();
            return Some(Scan { folder: bridge.folder.clone()?, engine });
        };
        Some(entry.game())
    }

    fn describe_failure(&self, id: &EditorId, run: &PrepareRun, (how, lines): &Failure) -> String {
        let reason = if self.instance_of(id).is_some_and(|own| run.is_that_of(own)) {
            format!("its `prepare` {how}")
        } else {
            format!("the `prepare` of {} {how}", run.instance.entry.name)
        };
        with_lines(reason, ": ", lines.iter())
    }
}

impl PrepareRun {
    /// Whether `instance` has the same command, for the same folder.
    fn is_that_of(&self, instance: &Instance) -> bool {
        fn command(entry: &Entry) -> (&PathBuf, &[String], &Environment) {
            (&entry.cwd, &entry.prepare, &entry.env)
        }
        command(&self.instance.entry) == command(&instance.entry)
    }
}

impl Entry {
    fn game(&self) -> Scan {
        let folder = self.project().unwrap_or(&self.cwd).clone();
        Scan { folder, engine: self.engine().unwrap_or_default().to_owned() }
    }
}

impl Instance {
    /// Whether it has a `prepare` that may change the files of `game`.
    fn affects(&self, game: &Scan) -> bool {
        let is_its_own = self.entry.project() == Some(&game.folder);
        !self.entry.prepare.is_empty() && (is_its_own || overlap(&self.work_tree, &game.folder))
    }
}

fn overlap(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

/// `instance`, with its `prepare` in place of its program.
fn as_command(instance: &Instance) -> Option<Instance> {
    let Entry { name, prepare, role, count, env, cwd, tags, .. } = instance.entry.clone();
    let (program, args) = prepare.split_first()?;
    let program = Program::Command(program.clone());
    let args = args.to_vec();
    let entry = Entry { name, program, args, role, count, env, cwd, tags, ..Entry::default() };
    Some(Instance::new(entry, instance.index))
}

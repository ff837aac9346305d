//! The launches in the home: `processes.json`, and a folder for each that its keeper writes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use playsync_certs::stored::{self, Stored};
use playsync_node::Time;
use playsync_node::logs::Written;
use playsync_node::session::EditorId;
use playsync_node::supervisor::system::{LaunchId, LaunchState, Start};
use playsync_node::supervisor::{Inherited, Saved, SavedSlot};
use serde::{Deserialize, Serialize};

use super::game::Game;
use crate::engines;
use crate::engines::output::{self, Scanner};
use crate::node::clock;
use crate::node::store::Store;
use crate::process::keeper::{self, RunFile};
use crate::process::{self, Process, ProcessId, ProcessIdExt, Socket, Tail, Tree};
use crate::{Error, project};

const FILE: &str = "processes.json";
/// The process table is dearer to read than a file, and matters only if the keeper died.
const KEEPER_CHECK: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SavedFile(Saved);

impl Stored for SavedFile {
    const FIX: &'static str = "editors that were launched before must be closed by hand";
}

pub(super) struct Launches {
    store: Store,
    home: PathBuf,
    launches: BTreeMap<LaunchId, Launch>,
    /// What the file holds, and what it should hold instead but could not be written, and why.
    stored: Saved,
    unstored: Option<(Saved, String)>,
    /// What was wrong with the last node's file.
    damage: Option<String>,
}

struct Launch {
    folder: PathBuf,
    run: RunFile,
    run_bytes: u64,
    /// The editor that its output belongs to, and that one's name.
    editor: Option<(EditorId, String)>,
    tail: Tail,
    scanner: Scanner,
    next_keeper_check: Time,
    is_over: bool,
    /// For a program that runs for one play: the sockets that were on its port before it started.
    earlier_sockets: Option<BTreeSet<Socket>>,
    /// For a player: its game, until the copies that it left have been ended.
    game: Option<Game>,
}

/// Whether anything that a node of `home` launched is still running.
pub(crate) fn has_running_launches(home: &Path) -> bool {
    RunFile::all(home).any(|(_, run)| run.program.is_running())
}

impl Launches {
    /// What the last node left: its launches, its project file and its slots.
    pub(super) fn open(
        home: &Path,
        store: Store,
    ) -> Result<(Self, Option<PathBuf>, Vec<Inherited>), Error> {
        let launches = BTreeMap::new();
        let stored = Saved::default();
        let mut this =
            Self { store, home: home.into(), launches, stored, unstored: None, damage: None };
        let path = home.join(FILE);
        match stored::read(&path) {
            Ok(file) => this.stored = file.map(|SavedFile(saved)| saved).unwrap_or_default(),
            Err(error @ stored::Error::Damaged { .. }) => {
                stored::set_aside(&path).map_err(Error::stored)?;
                this.damage = Some(error.to_string());
                return Ok((this, None, Vec::new()));
            }
            Err(error) => return Err(Error::stored(error)),
        }
        let Saved { file, editors } = this.stored.clone();
        let inherited =
            editors.into_iter().map(|slot| this.inherit(slot)).collect::<Result<_, _>>()?;
        for (folder, run) in RunFile::all(home) {
            let is_known = this.launches.values().any(|launch| launch.folder == folder);
            if !is_known && !run.program.is_running() {
                let _ = fs::remove_dir_all(folder);
            }
        }
        Ok((this, file, inherited))
    }

    pub(super) fn warning(&self) -> Option<String> {
        self.unstored.as_ref().map(|(_, why)| why).or(self.damage.as_ref()).cloned()
    }

    /// Stores `saved`, or tries again to, and deletes the launches that it does not name.
    pub(super) fn save(&mut self, saved: Option<Saved>) {
        let unstored = self.unstored.take().map(|(saved, _)| saved);
        let Some(saved) = saved.or(unstored) else { return };
        let is_dropped =
            |id: &_, _: &mut _| saved.editors.iter().all(|editor| editor.launch != Some(*id));
        for (_, launch) in self.launches.extract_if(.., is_dropped) {
            // What Windows will not delete yet is swept up by the next node.
            let _ = fs::remove_dir_all(launch.folder);
        }
        if saved != self.stored {
            let path = self.home.join(FILE);
            let file = SavedFile(saved.clone());
            let write = move || stored::write(&path, &file).map_err(|error| error.to_string());
            let written = self.store.run(write).blocking_recv();
            match written.unwrap_or_else(|error| Err(error.to_string())) {
                Ok(()) => self.stored = saved,
                Err(error) => self.unstored = Some((saved, error)),
            }
        }
    }

    pub(super) fn start(&mut self, start: Start) -> Result<LaunchState> {
        let Start { id, instance, shell, free_port, fresh } = start;
        let mut command = project::plan(&instance, &self.home, &shell)?;
        project::do_without_display(&mut command, &instance.entry);
        engines::fresh::give(&mut command, &instance, &self.home, fresh)?;
        for engine in engines::ALL {
            engine.adapt(&mut command, &instance.entry, &self.home);
        }
        if let Some(port) = free_port {
            ensure!(!process::is_bound(port), "port {port} is in use; stop what has it open");
        }
        if let Some((_, why)) = &self.unstored {
            bail!("{why}");
        }
        let entry = &instance.entry;
        let port = entry.ready.port.filter(|_| entry.during_play);
        let earlier_sockets = port.map(|port| process::sockets_on(&BTreeSet::from([port])));
        let game = entry.player.then(|| Game::new(&command.program, entry));
        let folder = self.folder(id);
        let run = keeper::start(command, &self.home, &folder, instance.entry.ready.log)
            .inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
        let launch = Launch { earlier_sockets, game, ..Launch::new(folder, run) };
        Ok(self.launches.entry(id).or_insert(launch).state())
    }

    pub(super) fn sweep_fresh_saves(&self, kept: &BTreeSet<u32>) {
        engines::fresh::sweep(&self.home, kept);
    }

    /// Kills the copies of a player's game, once its launch and its `processes` have ended.
    pub(super) fn end_copies(&mut self, id: LaunchId, processes: &[ProcessId]) {
        let Some(launch) = self.launches.get_mut(&id).filter(|launch| launch.is_over) else {
            return;
        };
        let has_ended = |_: &mut Game| processes.iter().all(|process| !process.is_running());
        if let Some(game) = launch.game.take_if(has_ended) {
            game.end_copies(&Tree::new(vec![launch.run.program], Some(launch.run.clone())));
        }
    }

    pub(super) fn earlier_sockets(&self, id: LaunchId) -> Option<&BTreeSet<Socket>> {
        self.launches.get(&id)?.earlier_sockets.as_ref()
    }

    /// Says whose output each of these launches writes.
    pub(super) fn watch(&mut self, launches: Vec<(LaunchId, EditorId, String)>) {
        for (id, editor, name) in launches {
            self.launches.entry(id).and_modify(|launch| launch.editor = Some((editor, name)));
        }
    }

    /// Catches up with the keepers, and returns what is new.
    pub(super) fn read(&mut self) -> impl Iterator<Item = Written> {
        self.launches.values_mut().filter(|launch| !launch.is_over).filter_map(Launch::read)
    }

    pub(super) fn states(&self) -> BTreeMap<LaunchId, LaunchState> {
        self.launches.iter().map(|(id, launch)| (*id, launch.state())).collect()
    }

    pub(super) fn run(&self, id: LaunchId) -> Option<RunFile> {
        self.launches.get(&id).map(|launch| launch.run.clone())
    }

    /// The launch that `process` descends from.
    pub(super) fn of(&self, process: &Process) -> Option<LaunchId> {
        let mark = process.mark.as_ref()?;
        self.launches.iter().find(|(_, launch)| launch.run.mark == *mark).map(|(id, _)| *id)
    }

    fn folder(&self, id: LaunchId) -> PathBuf {
        self.home.join(keeper::FOLDER).join(id.to_string())
    }

    fn inherit(&mut self, saved: SavedSlot) -> Result<Inherited, Error> {
        let project = saved.file.as_deref().and_then(|file| project::load(file).ok());
        let instance = project.and_then(|project| {
            project.instances.into_iter().find(|instance| instance.name == saved.name)
        });
        let run = match saved.launch.map(|id| RunFile::read(&self.folder(id))) {
            Some(Err(error @ stored::Error::Newer { .. })) => return Err(Error::stored(error)),
            run => run.and_then(Result::ok).flatten(),
        };
        let processes = run.iter().flat_map(|run| [run.keeper, run.program]);
        let running = processes.filter(|process| process.is_running()).collect();
        let state = saved.launch.zip(run).map(|(id, run)| {
            let launch = Launch::new(self.folder(id), run);
            self.launches.entry(id).or_insert(launch).state()
        });
        Ok(Inherited { saved, instance, state, running })
    }
}

impl Launch {
    fn new(folder: PathBuf, run: RunFile) -> Self {
        Self {
            tail: Tail::new(&folder),
            folder,
            run,
            run_bytes: 0,
            editor: None,
            scanner: Scanner::default(),
            next_keeper_check: Time::default(),
            is_over: false,
            earlier_sockets: None,
            game: None,
        }
    }

    fn state(&self) -> LaunchState {
        let RunFile { keeper, program, heard, exit, .. } = self.run;
        LaunchState { keeper, program, has_said_ready: heard, exit, is_over: self.is_over }
    }

    fn read(&mut self) -> Option<Written> {
        let (id, name) = self.editor.clone()?;
        if clock::now() >= self.next_keeper_check {
            self.next_keeper_check = clock::now() + KEEPER_CHECK;
            self.is_over = !self.run.keeper.is_running() && !self.run.program.is_running();
        }
        self.run.refresh(&self.folder, &mut self.run_bytes);
        self.is_over |= self.run.exit.is_some();
        let (lines, lost) = self.tail.read();
        let (lines, mut errors) = self.scanner.scan(lines);
        if self.is_over {
            errors.extend(self.scanner.finish());
        }
        let has_news = !lines.is_empty() || !errors.is_empty() || lost > 0;
        let bridge_fault = output::bridge_fault(&lines, &errors);
        has_news.then_some(Written { id, name, lines, lost, errors, bridge_fault })
    }
}

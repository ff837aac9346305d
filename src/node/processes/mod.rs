//! The supervisor's driver: carries out its orders on a thread, since all of that blocks.

mod game;
mod launches;
mod prepare;
mod searches;
mod servers;
mod trees;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use playsync_node::node::{Input, Topic};
use playsync_node::session::EditorId;
use playsync_node::supervisor::prepare::Prepare;
use playsync_node::supervisor::project::{FILE_NAME, Project};
use playsync_node::supervisor::system::{
    CommandLine, Observation, OpenEditor, Orders, ProjectError,
};
use playsync_node::supervisor::{Inherited, Saved};

use self::launches::Launches;
#[cfg(feature = "fuzzing")]
pub(crate) use self::launches::SavedFile;
pub(crate) use self::launches::has_running_launches;
use self::prepare::Prepares;
use self::searches::Searches;
use self::servers::Servers;
use self::trees::Trees;
use super::inputs::Inputs;
use super::store::Store;
use crate::process::{self, Meter, Process, ProcessId, ProcessIdExt};
use crate::{Error, Settings, project};

/// The node's project, or that file's name and what is wrong with it.
type OpenedProject = Option<Result<Project, (PathBuf, String)>>;

pub(super) struct Processes {
    /// There is one turn's orders at a time, one request for each call of `logs`, and one a second.
    requests: mpsc::Sender<Request>,
    thread: JoinHandle<()>,
    prepares: Prepares,
}

enum Request {
    Orders(Box<Orders>),
    CollectOutput,
    Measure(Vec<(Vec<ProcessId>, EditorId)>),
}

struct Worker {
    launches: Launches,
    servers: Servers,
    searches: Searches,
    trees: Trees,
    meter: Meter,
    inputs: Inputs,
}

impl Processes {
    /// The driver, what the last node left running, and the project.
    pub(super) fn start(
        settings: &Settings,
        inputs: &Inputs,
        store: &Store,
    ) -> Result<(Self, Vec<Inherited>, OpenedProject), Error> {
        let (launches, last_file, inherited) = Launches::open(&settings.home, store.clone())?;
        let mut project = None;
        if let Some(file) = settings.file.clone().or(last_file) {
            let is_named = settings.file.is_some() && file != std::path::absolute(FILE_NAME)?;
            project = match load(&file) {
                Err(error) if is_named => return Err(Error::Settings(error.message)),
                Err(error) if error.is_absent => None,
                // A broken playsync.toml that nobody asked for must not keep editors from playing
                // together.
                loaded => Some(loaded.map_err(|error| (file, error.message))),
            };
        }
        let (requests, queue) = mpsc::channel();
        let worker = Worker {
            launches,
            servers: Servers::default(),
            searches: Searches::default(),
            trees: Default::default(),
            meter: Default::default(),
            inputs: inputs.clone(),
        };
        let thread = thread::Builder::new().name("processes".to_owned());
        let thread = thread.spawn(move || worker.run(&queue))?;
        let prepares = Prepares::new(settings.home.clone(), inputs.clone());
        Ok((Self { requests, thread, prepares }, inherited, project))
    }

    pub(super) fn order(&self, orders: Box<Orders>) {
        // The thread ends only when this is dropped.
        let _ = self.requests.send(Request::Orders(orders));
    }

    pub(super) fn collect_output(&self) {
        let _ = self.requests.send(Request::CollectOutput);
    }

    pub(super) fn measure(&self, games: Vec<(Vec<ProcessId>, EditorId)>) {
        let _ = self.requests.send(Request::Measure(games));
    }

    pub(super) fn prepare(&mut self, command: Prepare) {
        self.prepares.start(command);
    }

    /// Stores `saved` for the next node. Editors are left running.
    pub(super) fn finish(self, saved: Saved) {
        self.order(Box::new(Orders { save: Some(saved), ..Orders::default() }));
        drop(self.requests);
        self.prepares.finish();
        let _ = self.thread.join();
    }
}

impl Worker {
    fn run(mut self, queue: &mpsc::Receiver<Request>) {
        let mut warned = None;
        for request in queue {
            let answer = match request {
                Request::Orders(orders) => Input::Observation(Box::new(self.carry_out(*orders))),
                Request::CollectOutput => {
                    self.collect_output();
                    Input::OutputCollected
                }
                Request::Measure(games) => {
                    let usages =
                        self.meter.measure(&Vec::from_iter(games.iter().map(|game| &game.0)));
                    let measured = games.into_iter().zip(usages);
                    let known = measured.filter_map(|((_, id), usage)| Some((id, usage?)));
                    Input::Usage(known.collect())
                }
            };
            let warning = self.launches.warning();
            if std::mem::replace(&mut warned, warning.clone()) != warning {
                self.inputs.blocking(Input::Warning(Topic::ProcessesFile, warning));
            }
            self.inputs.blocking(answer);
        }
    }

    fn carry_out(&mut self, orders: Orders) -> Observation {
        self.launches.save(orders.save);
        if let Some(kept) = &orders.fresh_saves {
            self.launches.sweep_fresh_saves(kept);
        }
        let start = orders.start.map(|start| self.launches.start(start));
        let start = start.map(|started| started.map_err(|error| format!("{error:#}")));
        let project = orders.project.as_deref().map(load);

        let instances = project.iter().flatten().flat_map(|project| &project.instances);
        let engines: Vec<_> = instances.filter(|instance| instance.folder.is_some()).collect();
        let must_scan =
            orders.finds_open_editors && !engines.is_empty() || !orders.command_lines.is_empty();
        let table = if must_scan { process::scan() } else { Vec::new() };
        let open_editors = engines.into_iter().flat_map(|instance| {
            project::find_open(instance, &table).into_iter().map(|process| OpenEditor {
                instance: instance.name.clone(),
                process: process.id,
                launch: self.launches.of(process),
            })
        });
        let open_editors = open_editors.collect();
        let wanted = table.iter().filter(|process| orders.command_lines.contains(&process.id));
        let command_lines =
            wanted.filter_map(|process| Some((process.id, command_line(process)?))).collect();

        self.launches.watch(orders.launches);
        self.collect_output();
        let ended = orders.processes.into_iter().filter(|process| !process.is_running()).collect();
        for (launch, processes) in &orders.players {
            self.launches.end_copies(*launch, processes);
        }
        let sockets = if orders.ports.is_empty() {
            BTreeSet::new()
        } else {
            process::sockets_on(&orders.ports)
        };
        Observation {
            start,
            project,
            open_editors,
            command_lines,
            launches: self.launches.states(),
            ended,
            bound: sockets.iter().map(|socket| socket.port).collect(),
            taken: self.servers.find_taken(orders.servers, &sockets, &self.launches),
            searches: self.searches.carry_out(orders.searches, &self.launches),
            trees: self.trees.carry_out(orders.trees, &self.launches),
        }
    }

    fn collect_output(&mut self) {
        for written in self.launches.read() {
            self.inputs.blocking(Input::Written(written));
        }
    }
}

fn load(file: &Path) -> Result<Project, ProjectError> {
    project::load(file)
        .map_err(|error| ProjectError { message: error.to_string(), is_absent: !file.exists() })
}

fn command_line(process: &Process) -> Option<CommandLine> {
    Some(CommandLine {
        program: process.program.to_str().filter(|_| process.program.is_file())?.to_owned(),
        args: process.args.get(1..)?.to_vec(),
        cwd: Some(process.cwd.clone()).filter(|cwd| cwd.is_dir())?,
    })
}

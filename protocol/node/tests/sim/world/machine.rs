//! A node's operating system, in which programs misbehave.

use std::collections::{BTreeMap, BTreeSet};

use playsync_node::Time;
use playsync_node::node::{ApiInput, Input};
use playsync_node::relays::Route;
use playsync_node::session::Connection;
use playsync_node::supervisor::prepare::{Failure, Prepared};
use playsync_node::supervisor::project::Project;
use playsync_node::supervisor::system::{Exit, LaunchId, LaunchState, Observation, Orders, Origin};
use playsync_node::supervisor::system::{ProcessId, Signal, Start, TreeState};
use playsync_node::supervisor::{Inherited, Saved};
use playsync_protocol::EditorState;
use playsync_protocol::api::{Message, Request};
use serde_json::json;

use super::transfers::Files;
use super::{Happening, World, ms};

pub(super) const NODE: ProcessId = ProcessId { pid: 1, started: 0 };

/// A launched program. Its name says how it behaves: an `editor` has a bridge and quits when
/// asked, a `hung` one has a bridge and does not, a `deaf` one ignores SIGTERM, and others obey it.
/// A `player` is an [`Editor`](super::Editor) with a game.
#[derive(Debug)]
pub(crate) struct Program {
    pub name: String,
    pub id: ProcessId,
    pub exit: Option<Exit>,
    /// The received game that its machine had as it started.
    pub version: Option<u8>,
    attaches_at: Option<Time>,
    connection: Option<Connection>,
    quits_at: Option<Time>,
}

#[derive(Default)]
pub(crate) struct Machine {
    pub project: Option<Project>,
    pub files: Files,
    pub programs: BTreeMap<LaunchId, Program>,
    /// Processes beside the programs that have ended.
    pub ended: BTreeSet<ProcessId>,
    pub bound: BTreeSet<u16>,
    /// How many `prepare` commands have been started.
    pub prepares: usize,
    /// What its relays have been told, in order.
    pub routes: Vec<Route>,
    disk: Saved,
}

impl World {
    /// Ends the programs on `node` that have this name.
    pub(crate) fn end_program(&mut self, node: usize, name: &str, exit: Exit) {
        let programs = self.nodes[node].machine.programs.values_mut();
        for program in programs.filter(|program| program.name == name) {
            program.exit.get_or_insert(exit);
        }
        self.run_programs(node);
    }

    /// Ends the `prepare` of `entry` on `node`, and lets a second pass.
    pub(crate) fn end_prepare(&mut self, node: usize, entry: &str, result: Result<(), Failure>) {
        let prepared = Prepared { failure: result.err(), ..Prepared::default() };
        self.input(node, Input::Prepared(entry.to_owned(), prepared));
        self.run(ms(1000));
    }

    pub(super) fn carry_out_orders(&mut self, node: usize, orders: Orders) {
        // Sometimes a bridge is quicker than the driver's answer.
        let attaches_at = self.now + ms(self.rng.u64(..400));
        let seen_at = self.now + ms(self.rng.u64(..120));
        let seen = self.nodes[node].machine.carry_out(orders, attaches_at);
        if seen.start.is_some() {
            self.schedule(attaches_at, Happening::ProgramTimer(node));
        }
        self.input_at(seen_at, node, Input::Observation(Box::new(seen)));
        self.schedule(self.now, Happening::ProgramTimer(node));
    }

    pub(super) fn reattach_programs(&mut self, node: usize) {
        let at = self.now + ms(self.rng.u64(..2000));
        for program in self.nodes[node].machine.programs.values_mut() {
            if program.connection.take().is_some() || program.attaches_at.is_some() {
                program.attaches_at = Some(at);
            }
        }
        self.schedule(at, Happening::ProgramTimer(node));
    }

    pub(super) fn run_programs(&mut self, node: usize) {
        let now = self.now;
        let is_up = self.nodes[node].is_up();
        let mut inputs = Vec::new();
        let mut players = Vec::new();
        for program in self.nodes[node].machine.programs.values_mut() {
            if program.quits_at.is_some_and(|at| at <= now) {
                program.exit.get_or_insert(Exit::Code(0));
            }
            if program.exit.is_some() {
                inputs.extend(
                    program
                        .connection
                        .take()
                        .map(|connection| Input::Api(connection, ApiInput::Ended)),
                );
            } else if program.attaches_at.take_if(|at| *at <= now && is_up).is_some() {
                if program.name.starts_with("player") {
                    players.push((program.id, program.name.clone()));
                    continue;
                }
                self.connections += 1;
                let connection = *program.connection.insert(Connection(self.connections));
                // Its name is no help, and neither is the pid that it has in its sandbox.
                let hello = json!({
                    "name": "game", "instance": program.id.pid.to_string(), "pid": 2,
                    "state": "editing", "can": ["quit"], "follow": {"enter": false},
                });
                let origin = Origin {
                    lineage: vec![program.id, program.state().keeper, NODE],
                    folder: None,
                };
                let hello = ApiInput::Message(Message::request(0, "hello", hello));
                inputs.extend(
                    [ApiInput::Opened, ApiInput::Traced(origin), hello]
                        .map(|input| Input::Api(connection, input)),
                );
            }
        }
        for input in inputs {
            self.input(node, input);
        }
        for (process, name) in players {
            self.begin_opening(node, &name, |editor| {
                editor.process = Some(process);
                editor.profile.player = true;
                editor.add_game();
            });
        }
        for number in 0..self.editors.len() {
            if self.program_of(number, node).is_some_and(|program| program.exit.is_some()) {
                self.trace(format_args!("editor {number} has ended"));
                self.with_editor(number, |editor, now| {
                    editor.has_ended = true;
                    editor.state = EditorState::Editing;
                    editor.done_at = None;
                    editor.vanish(now);
                });
            }
        }
    }

    /// Ends the process of a player that has been asked to quit.
    pub(super) fn let_player_quit(&mut self, number: usize) {
        let at = self.now + ms(50);
        let editor = &self.editors[number];
        let node = editor.node;
        if matches!(editor.requests.last(), Some(Request::Quit { .. }))
            && let Some(program) = self.program_of(number, node)
            && program.quits_at.is_none()
        {
            program.quits_at = Some(at);
            self.schedule(at, Happening::ProgramTimer(node));
        }
    }

    /// The process of the editor `number`, if that is a living `player` on `node`.
    fn program_of(&mut self, number: usize, node: usize) -> Option<&mut Program> {
        let editor = Some(&self.editors[number]).filter(|editor| editor.node == node)?;
        let process = editor.process.filter(|_| editor.game.is_some() && !editor.has_ended)?;
        self.nodes[node].machine.programs.values_mut().find(|program| program.id == process)
    }

    pub(super) fn ask_program(
        &mut self,
        node: usize,
        connection: Connection,
        id: String,
        request: Request,
    ) {
        let mut programs = self.nodes[node].machine.programs.values_mut();
        let Some(program) = programs.find(|program| program.connection == Some(connection)) else {
            return;
        };
        if matches!(request, Request::Quit { .. }) {
            if program.name == "hung" {
                return;
            }
            let at = *program.quits_at.get_or_insert(self.now + ms(500));
            self.schedule(at, Happening::ProgramTimer(node));
        }
        let answer = ApiInput::Message(Message::response(id.into(), Ok(json!({}))));
        self.input_at(self.now, node, Input::Api(connection, answer));
    }
}

impl Machine {
    pub(crate) fn running(&self) -> impl Iterator<Item = &Program> {
        self.programs.values().filter(|program| program.exit.is_none())
    }

    /// What a node that starts now finds.
    pub(super) fn inherited(&self) -> Vec<Inherited> {
        let inherited = self.disk.editors.iter().map(|saved| {
            let program = saved.launch.and_then(|id| self.programs.get(&id));
            let running = program.filter(|program| program.exit.is_none()).map(Program::state);
            let mut instances = self.project.iter().flat_map(|project| &project.instances);
            Inherited {
                saved: saved.clone(),
                instance: instances.find(|instance| instance.name == saved.name).cloned(),
                state: program.map(|program| LaunchState { is_over: false, ..program.state() }),
                running: running
                    .iter()
                    .flat_map(|program| [program.keeper, program.program])
                    .collect(),
            }
        });
        inherited.collect()
    }

    fn carry_out(&mut self, orders: Orders, attaches_at: Time) -> Observation {
        self.disk = orders.save.unwrap_or(std::mem::take(&mut self.disk));
        let start = orders.start.map(|start| Ok(self.start(&start, attaches_at)));
        let mut trees = BTreeMap::new();
        for (attempt, order) in orders.trees {
            let mut state = TreeState::default();
            for program in
                self.programs.values_mut().filter(|program| order.roots.contains(&program.id))
            {
                match order.signal {
                    Some(Signal::Kill) => _ = program.exit.get_or_insert(Exit::Signal(9)),
                    Some(Signal::Terminate) if program.name != "deaf" => {
                        _ = program.exit.get_or_insert(Exit::Signal(15));
                    }
                    _ => {}
                }
                state.runs |= program.exit.is_none();
            }
            state.kill = (order.signal == Some(Signal::Kill)).then_some(Ok(()));
            trees.insert(attempt, state);
        }
        let exited = self
            .programs
            .values()
            .filter(|program| program.exit.is_some())
            .map(|program| program.id);
        let ended: BTreeSet<_> = exited.chain(self.ended.clone()).collect();
        Observation {
            start,
            project: orders.project.and(self.project.clone()).map(Ok),
            bound: &orders.ports & &self.bound,
            searches: Iterator::zip(orders.searches.into_keys(), self.bound.clone()).collect(),
            launches: orders
                .launches
                .iter()
                .map(|(id, ..)| (*id, self.programs[id].state()))
                .collect(),
            ended: &orders.processes & &ended,
            trees,
            ..Observation::default()
        }
    }

    fn start(&mut self, start: &Start, attaches_at: Time) -> LaunchState {
        let name = start.instance.name.clone();
        assert!(self.running().all(|program| program.name != name), "{name} was launched twice");
        let is_stored = self.disk.editors.iter().any(|slot| slot.launch == Some(start.id));
        assert!(is_stored, "{name} was launched before that was stored");
        let program = Program {
            id: ProcessId { pid: 11 + 2 * self.programs.len() as u32, started: 0 },
            exit: None,
            version: self.files.held,
            attaches_at: start.instance.has_bridge.then_some(attaches_at),
            connection: None,
            quits_at: None,
            name,
        };
        self.programs.entry(start.id).or_insert(program).state()
    }
}

impl Program {
    fn state(&self) -> LaunchState {
        LaunchState {
            keeper: ProcessId { pid: self.id.pid - 1, started: 0 },
            program: self.id,
            has_said_ready: false,
            exit: self.exit,
            is_over: self.exit.is_some(),
        }
    }
}

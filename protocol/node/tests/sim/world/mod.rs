//! The simulated world. It runs in order of time, and the same seed gives the same run.

mod bridge;
mod editor;
mod game;
mod impostor;
mod machine;
mod network;
mod node;
mod script;
mod transfers;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use playsync_node::Time;
use playsync_node::node::Input;
use playsync_node::session::{Config, Connection};
use playsync_protocol::api::{Answer, Lead, Led, Request, RpcError};
use playsync_protocol::drive::Order;
use playsync_protocol::status::{EditorStatus, Link, Status};
use playsync_protocol::{Action, EditorState};
use serde_json::{Value, json};

pub(crate) use self::bridge::Bridge;
pub(crate) use self::editor::Editor;
use self::network::{End, Network, Packet};
pub(crate) use self::node::{Adoption, Node, RELAY_PORT, node_id};
pub(crate) use self::script::Script;

/// No test needs this many steps; a run that does has a livelock.
const STEP_BOUND: u64 = 20_000_000;

pub(crate) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(crate) const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// The size that `PLAYSYNC_NODES` asks of the tests of large meshes.
pub(crate) fn chosen_nodes() -> Option<usize> {
    std::env::var("PLAYSYNC_NODES").ok().map(|nodes| nodes.parse().unwrap())
}

pub(crate) struct World {
    /// The true time. Each node's clock is hours away from it.
    pub now: Time,
    pub rng: fastrand::Rng,
    pub nodes: Vec<Node>,
    pub editors: Vec<Editor>,
    pub scripts: Vec<Script>,
    pub network: Network,
    /// Every command that any node took up, if a test has asked for them.
    pub adoptions: Option<Vec<Adoption>>,
    queue: BTreeMap<(Time, u64), Happening>,
    steps: u64,
    connections: u64,
}

enum Happening {
    Timeout(usize),
    Wake(usize),
    /// For this run of this node.
    Input(usize, u32, Box<Input>),
    /// From this run of a node.
    Packet(End, u32, Packet),
    ToEditor(usize, Connection, String, Request),
    ToGame(usize, Connection, Value, Order),
    ToScript(usize, String),
    EditorTimer(usize),
    ScriptTimer(usize),
    ProgramTimer(usize),
    /// For this run of this node.
    Transfer(usize, u32, Box<transfers::Done>),
}

impl World {
    /// `nodes` linked nodes on a clean network.
    pub(crate) fn new(nodes: usize) -> Self {
        Self::with(0, nodes, |_, _| {})
    }

    pub(crate) fn with(seed: u64, nodes: usize, configure: impl Fn(usize, &mut Config)) -> Self {
        Self::with_nodes(seed, nodes, |number, node| configure(number, &mut node.config))
    }

    pub(crate) fn with_nodes(
        seed: u64,
        nodes: usize,
        prepare: impl FnMut(usize, &mut Node),
    ) -> Self {
        Self::unstarted(seed, nodes, prepare).started()
    }

    pub(crate) fn unstarted(
        seed: u64,
        nodes: usize,
        mut prepare: impl FnMut(usize, &mut Node),
    ) -> Self {
        let mut world = Self {
            now: Time::default(),
            rng: fastrand::Rng::with_seed(seed),
            nodes: (0..nodes).map(Node::new).collect(),
            editors: Vec::new(),
            scripts: Vec::new(),
            network: Network::new(),
            adoptions: None,
            queue: BTreeMap::new(),
            steps: 0,
            connections: 0,
        };
        for (number, node) in world.nodes.iter_mut().enumerate() {
            prepare(number, node);
        }
        world
    }

    /// Starts every node, and lets them link.
    pub(crate) fn started(mut self) -> Self {
        for node in 0..self.nodes.len() {
            self.start(node);
        }
        self.run(secs(1));
        while !self.is_linked() {
            assert!(self.now < Time::default() + secs(20), "the nodes do not link");
            self.run(secs(1));
        }
        self
    }

    /// Has `node` always follow `other`, and so share its games' text and data with it.
    pub(crate) fn accept(&mut self, node: usize, other: usize) {
        self.call(node, "follow", json!({"node": node_id(other)}));
    }

    /// Makes colleagues of all nodes.
    pub(crate) fn accepting(mut self) -> Self {
        for node in 0..self.nodes.len() {
            for other in (0..self.nodes.len()).filter(|other| *other != node) {
                self.accept(node, other);
            }
        }
        self
    }

    /// Whether every node is connected with every other.
    pub(crate) fn is_linked(&self) -> bool {
        (0..self.nodes.len()).all(|node| {
            let peers = self.status(node).peers;
            peers.iter().filter(|peer| peer.link == Link::Connected).count() == self.nodes.len() - 1
        })
    }

    pub(crate) fn run(&mut self, duration: Duration) {
        let end = self.now + duration;
        while let Some(entry) = self.queue.first_entry().filter(|entry| entry.key().0 <= end) {
            let ((time, _), happening) = entry.remove_entry();
            self.now = time;
            self.carry_out(happening);
        }
        self.now = end;
    }

    /// Gives a command from a client of `node`.
    pub(crate) fn try_lead(&mut self, node: usize, lead: Lead) -> Result<Led, RpcError> {
        let call = self.call(node, "lead", json!(lead));
        match self.nodes[node].calls.remove(&call).flatten().expect("an answer at once") {
            Answer::Result(led) => Ok(serde_json::from_value(led).unwrap()),
            Answer::Error(error) => Err(error),
            other => panic!("{other:?}"),
        }
    }

    /// Whether `call` has been answered with a result.
    pub(crate) fn has_succeeded(&self, node: usize, call: u64) -> bool {
        matches!(self.nodes[node].calls[&call], Some(Answer::Result(_)))
    }

    /// Gives a command, and lets a second pass.
    #[track_caller]
    pub(crate) fn lead(&mut self, node: usize, lead: impl IntoLead) {
        self.try_lead(node, lead.into_lead()).unwrap();
        self.run(secs(1));
    }

    /// Gives the commands one after another, a second apart.
    #[track_caller]
    pub(crate) fn lead_each(&mut self, node: usize, actions: &[playsync_protocol::Action]) {
        for &action in actions {
            self.lead(node, action);
        }
    }

    pub(crate) fn status(&self, node: usize) -> Status {
        let node = &self.nodes[node];
        node.core.as_ref().expect("a running node").status(node.clock(self.now).time)
    }

    /// The findings of the play on `node`, as sentences.
    pub(crate) fn findings(&self, node: usize) -> Vec<String> {
        self.status(node).session.findings.iter().map(ToString::to_string).collect()
    }

    /// How much `node` has turned away.
    pub(crate) fn rejected(&self, node: usize) -> u64 {
        self.status(node).rejected.iter().map(|row| row.count).sum()
    }

    /// How `node` shows an editor.
    #[track_caller]
    pub(crate) fn row(&self, node: usize, editor: usize) -> EditorStatus {
        let id = self.editors[editor].id.as_deref().expect("an editor that has attached");
        self.status(node).editor(id).expect("a row").clone()
    }

    pub(crate) fn states(&self) -> Vec<EditorState> {
        self.editors.iter().map(|editor| editor.state).collect()
    }

    /// Tells what happens, when one schedule is being repeated.
    pub(crate) fn trace(&self, what: std::fmt::Arguments<'_>) {
        static IS_WANTED: LazyLock<bool> = LazyLock::new(|| std::env::var("PLAYSYNC_SEED").is_ok());
        if *IS_WANTED {
            println!("{:>10.4} {what}", self.now.as_micros() as f64 / 1e6);
        }
    }

    fn schedule(&mut self, at: Time, happening: Happening) {
        self.steps += 1;
        assert!(self.steps < STEP_BOUND, "the world never comes to rest");
        self.queue.insert((at.max(self.now), self.steps), happening);
    }

    fn carry_out(&mut self, happening: Happening) {
        match happening {
            Happening::Timeout(node) => self.time_out(node),
            Happening::Wake(node) => self.wake(node),
            Happening::Input(node, run, input) if self.nodes[node].runs == run => {
                self.input(node, *input)
            }
            Happening::Packet(from, run, packet) if self.nodes[from.0].runs == run => {
                self.arrive(from, packet)
            }
            Happening::Transfer(node, run, done)
                if self.nodes[node].runs == run && self.nodes[node].is_up() =>
            {
                self.end_transfer(node, *done)
            }
            Happening::Input(..) | Happening::Packet(..) | Happening::Transfer(..) => {}
            Happening::ToScript(script, text) => {
                self.with_script(script, |script, now| script.hear(now, &text))
            }
            Happening::ProgramTimer(node) => self.run_programs(node),
            Happening::ToEditor(editor, connection, id, request) => {
                self.with_editor(editor, |editor, now| {
                    editor.receive(now, connection, id, request)
                });
            }
            Happening::ToGame(editor, connection, id, order) => {
                self.with_editor(editor, |editor, _| {
                    let game = editor.game.as_mut().expect("only a game is driven");
                    if editor.connection == Some(connection) {
                        game.orders.push_back((id, order));
                    }
                });
            }
            Happening::EditorTimer(editor) => self.with_editor(editor, |_, _| {}),
            Happening::ScriptTimer(script) => self.with_script(script, |_, _| {}),
        }
    }
}

pub(crate) trait IntoLead {
    fn into_lead(self) -> Lead;
}

impl IntoLead for Action {
    fn into_lead(self) -> Lead {
        Lead::new(self)
    }
}

impl IntoLead for Lead {
    fn into_lead(self) -> Lead {
        self
    }
}

pub(crate) fn together() -> Lead {
    let mut lead = Lead::new(Action::Play);
    lead.together = Some(true);
    lead
}

pub(crate) fn step(frames: u64) -> Lead {
    let mut lead = Lead::new(Action::Step);
    lead.frames = Some(frames);
    lead
}

pub(crate) fn only(name: &str, action: Action) -> Lead {
    let mut lead = Lead::new(action);
    lead.only = Some(name.to_owned());
    lead
}

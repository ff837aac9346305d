//! A node, with its disk and its clients.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_certs::team::Team;
use playsync_node::Time;
use playsync_node::membership::{self, Heard, KnownPeers};
use playsync_node::node::{self, ApiInput, Config, Home, Input, Now, Output};
use playsync_node::recording::{self, Addition};
use playsync_node::relays::Order;
use playsync_node::session::{self, Connection, PersistedState};
use playsync_node::team::{Replica, TeamInput, TeamOutput, Teamwork};
use playsync_protocol::api::{Answer, Message, Request};
use playsync_protocol::event::EventKind;
use playsync_protocol::{Action, NodeId};
use serde_json::{Value, json};

use super::editor::Way;
use super::machine::{Machine, NODE};
use super::transfers::Transfers;
use super::{Happening, World, ms, secs};

const CLIENT: Connection = Connection(0);
pub(crate) const RELAY_PORT: u16 = 40_000;

pub(crate) struct Node {
    pub core: Option<node::Node>,
    pub config: session::Config,
    pub machine: Machine,
    /// What is on its disk.
    pub state: PersistedState,
    pub team: Team,
    /// How often it has had its team written.
    pub team_saves: usize,
    /// Whom it is paired with, in place of a `team`, whose keys are random and slow.
    pub paired: Vec<NodeId>,
    peers: KnownPeers,
    /// Whether it stores its last changes when it is killed.
    pub saves: bool,
    /// What it has recorded in all its runs, if it is to record.
    pub recorded: Option<Vec<Addition>>,
    pub events: Vec<EventKind>,
    pub broadcasts: Vec<String>,
    /// Its client's calls, and the answers to those that have one.
    pub calls: BTreeMap<u64, Option<Answer>>,
    /// How often it has been started.
    pub runs: u32,
    pub(super) transfers: Transfers,
    clock_offset: i64,
    /// While it stands still: since and until when, and what waits in its queues.
    sleep: Option<(Time, Time, Vec<Input>)>,
    /// When its last sleep began and ended.
    slept: Option<(Time, Time)>,
    timeout: Option<Time>,
}

/// A node has given a command, or heard of one, and goes by it now.
pub(crate) struct Adoption {
    pub node: usize,
    pub run: u32,
    pub command: String,
    pub action: Action,
    pub is_legacy: bool,
    pub at: Time,
    /// When the node fell asleep, if it has only just woken.
    pub asleep_since: Option<Time>,
}

/// A team that never changes, and has yet to name these members.
struct Paired(Vec<NodeId>);

impl Teamwork for Paired {
    fn handle(&mut self, _: Time, _: TeamInput<'_>) {}

    fn poll_output(&mut self, _: Time) -> Option<TeamOutput> {
        Some(TeamOutput::Standing(self.0.pop()?, String::new(), Ok(())))
    }

    fn poll_timeout(&self) -> Option<Time> {
        None
    }
}

pub(crate) fn node_id(node: usize) -> NodeId {
    NodeId::from_bytes([node as u8; 16])
}

impl Node {
    pub(super) fn new(number: usize) -> Self {
        Self {
            core: None,
            config: session::Config {
                id: node_id(number),
                name: format!("host{number}"),
                legacy: true,
                start_timeout: secs(60),
                ..session::Config::default()
            },
            machine: Machine::default(),
            state: PersistedState::default(),
            team: Team::new(node_id(number)),
            team_saves: 0,
            paired: Vec::new(),
            peers: KnownPeers::default(),
            saves: true,
            recorded: None,
            events: Vec::new(),
            broadcasts: Vec::new(),
            calls: BTreeMap::new(),
            runs: 0,
            transfers: Transfers::default(),
            clock_offset: 0,
            sleep: None,
            slept: None,
            timeout: None,
        }
    }

    pub(crate) fn is_up(&self) -> bool {
        self.core.is_some()
    }

    pub(crate) fn is_awake(&self) -> bool {
        self.is_up() && self.sleep.is_none()
    }

    pub(crate) fn clock(&self, now: Time) -> Now {
        let wall_ms = if self.recorded.is_some() { now.millis_since(Time::default()) } else { 0 };
        Now { time: Time::from_micros(now.as_micros() + self.clock_offset), wall_ms }
    }

    /// The commands that it has announced, as sentences.
    pub(crate) fn commands(&self) -> Vec<String> {
        let commands =
            self.events.iter().filter(|event| matches!(event, EventKind::Session { .. }));
        commands.map(ToString::to_string).collect()
    }

    pub(crate) fn has_said(&self, text: &str) -> bool {
        self.events.iter().any(|event| event.to_string().contains(text))
    }
}

impl World {
    pub(crate) fn start(&mut self, number: usize) {
        self.trace(format_args!("node {number} starts"));
        let node = &mut self.nodes[number];
        node.runs += 1;
        node.clock_offset = self.rng.i64(0..86_400_000_000);
        node.config.seed = self.rng.u64(..);
        let config = Config {
            sessions: node.config.clone(),
            process: Some(NODE),
            records: node.recorded.is_some(),
            joined_folder: "joined".into(),
            ..Config::default()
        };
        let summary = node.recorded.iter().flatten().rev().find_map(|added| added.summary.clone());
        let home = Home {
            state: node.state.clone(),
            peers: Some(node.peers.clone()),
            launches: node.machine.inherited(),
            project: node.machine.project.clone().map(Ok),
            interrupted: summary.into_iter().filter(|summary| summary.ended.is_none()).collect(),
        };
        let team: Box<dyn Teamwork> = match node.paired.is_empty() {
            true => Box::new(Replica::new(node.team.clone())),
            false => Box::new(Paired(node.paired.clone())),
        };
        node.core = Some(node::Node::new(node.clock(self.now), config, home, team));
        let hints = node.peers.addresses().map(|(id, at)| membership::Input::Hint(at, Some(id)));
        for input in hints.chain([membership::Input::Mdns(Heard::Started)]).collect::<Vec<_>>() {
            self.input(number, Input::Net(input));
        }
        self.input(number, Input::Api(CLIENT, ApiInput::Opened));
        self.call(number, "hello", json!({"client": true}));
        self.ask_who_is_there(number);
        self.reattach_programs(number);
        for editor in (0..self.editors.len())
            .filter(|&editor| self.editors[editor].node == number)
            .collect::<Vec<_>>()
        {
            self.schedule(self.now + ms(100), Happening::EditorTimer(editor));
        }
    }

    pub(crate) fn kill(&mut self, number: usize) {
        self.trace(format_args!("node {number} is killed"));
        let node = &mut self.nodes[number];
        if let Some(mut core) = node.core.take().filter(|_| node.saves) {
            core.finish();
            while let Some(output) = core.poll_output() {
                if let Output::SaveState(state) = output {
                    node.state = state;
                }
            }
        }
        node.timeout = None;
        node.calls.clear();
        node.transfers = Transfers::default();
        for editor in self.editors.iter_mut().filter(|editor| editor.node == number) {
            editor.connection = None;
            editor.run_game(self.now);
            editor.went_astray = (!editor.presses.is_empty()).then_some(self.now);
        }
        self.network.forget_node(number);
    }

    pub(crate) fn restart(&mut self, node: usize) {
        self.kill(node);
        self.start(node);
    }

    /// Stops a node's process for a while. Its editors and their users carry on.
    pub(crate) fn freeze(&mut self, number: usize, duration: Duration) {
        self.trace(format_args!("node {number} sleeps for {duration:?}"));
        self.nodes[number].sleep = Some((self.now, self.now + duration, Vec::new()));
        self.schedule(self.now + duration, Happening::Wake(number));
    }

    /// Stops a node and its editors for a while, as closing a laptop does.
    pub(crate) fn suspend(&mut self, number: usize, duration: Duration) {
        self.freeze(number, duration);
        for editor in self.editors.iter_mut().filter(|editor| editor.node == number) {
            editor.is_frozen = true;
        }
    }

    /// Calls a method from a client of `node`, and returns its key in [`Node::calls`].
    pub(crate) fn call(&mut self, node: usize, method: &str, params: Value) -> u64 {
        self.connections += 1;
        let id = self.connections;
        self.nodes[node].calls.insert(id, None);
        self.input(
            node,
            Input::Api(CLIENT, ApiInput::Message(Message::request(id, method, params))),
        );
        id
    }

    /// Tells a node something after a while, unless it has been restarted by then.
    pub(super) fn input_at(&mut self, at: Time, node: usize, input: Input) {
        self.schedule(at, Happening::Input(node, self.nodes[node].runs, Box::new(input)));
    }

    pub(super) fn input(&mut self, number: usize, input: Input) {
        let node = &mut self.nodes[number];
        let now = node.clock(self.now);
        match (&mut node.sleep, &mut node.core) {
            (Some((.., backlog)), _) => backlog.push(input),
            (None, Some(core)) => {
                core.handle(now, input);
                self.advance(number);
            }
            (None, None) => {}
        }
    }

    pub(super) fn time_out(&mut self, number: usize) {
        let node = &mut self.nodes[number];
        if node.sleep.is_none() && node.timeout.take_if(|at| *at <= self.now).is_some() {
            self.advance(number);
        }
    }

    pub(super) fn wake(&mut self, number: usize) {
        let now = self.now;
        let node = &mut self.nodes[number];
        let Some((since, _, backlog)) = node.sleep.take_if(|sleep| sleep.1 <= now) else { return };
        // What waited through one sleep may still be unread when the next begins.
        let unfinished = node.slept.filter(|(_, woke)| since <= *woke + secs(1));
        node.slept = Some((unfinished.map_or(since, |(began, _)| began), now));
        self.trace(format_args!("node {number} wakes"));
        // The real loop takes its timer and its sockets in any order.
        if self.rng.bool() {
            self.time_out(number);
        }
        for input in backlog {
            self.input(number, input);
        }
        self.time_out(number);
        for editor in 0..self.editors.len() {
            if self.editors[editor].node == number {
                self.with_editor(editor, |editor, _| editor.is_frozen = false);
            }
        }
    }

    fn advance(&mut self, number: usize) {
        let node = &mut self.nodes[number];
        let now = node.clock(self.now);
        let Some(core) = &mut node.core else { return };
        core.advance(now);
        let outputs: Vec<_> = std::iter::from_fn(|| core.poll_output()).collect();
        let timeout = core.poll_timeout().map(|at| self.now + at.since(now.time));
        assert!(timeout.is_none_or(|at| at > self.now), "a node asks to be woken in the past");
        if let Some(at) = timeout.filter(|&at| node.timeout.is_none_or(|set| at < set)) {
            node.timeout = Some(at);
            self.schedule(at, Happening::Timeout(number));
        }
        for output in outputs {
            self.perform(number, output);
        }
    }

    fn perform(&mut self, number: usize, output: Output) {
        let node = &mut self.nodes[number];
        match output {
            Output::Net(output) => self.perform_on_network(number, output),
            Output::Line(connection, line) => {
                self.deliver(number, connection, Message::parse(line.as_bytes()).unwrap());
            }
            Output::Broadcast(text) => {
                node.broadcasts.push(text.clone());
                self.broadcast(number as u8, &text);
            }
            Output::Orders(orders) => self.carry_out_orders(number, *orders),
            Output::Prepare(_) => node.machine.prepares += 1,
            Output::Relay(id, Order::Open(target, _)) => {
                self.input(number, Input::RelayOpened(id, target, Ok(RELAY_PORT)))
            }
            Output::Relay(_, Order::Set(None, route)) => node.machine.routes.push(route),
            Output::Transfer(order) => self.transfer(number, order),
            Output::SaveState(state) if node.saves => node.state = state,
            Output::Record(recording::Order::Write(added)) => {
                node.recorded.as_mut().unwrap().push(*added)
            }
            Output::SaveTeam => node.team_saves += 1,
            Output::SavePeers(peers) => node.peers = peers,
            Output::Log(event) => {
                self.trace(format_args!("node {number}: {event}"));
                if let EventKind::Session { action, source, .. } = &event {
                    self.note_adoption(number, *action, source.ends_with("(legacy)"));
                }
                self.nodes[number].events.push(event);
            }
            _ => {}
        }
    }

    fn deliver(&mut self, number: usize, connection: Connection, message: Message) {
        match message {
            Message::Response { id, answer } if connection == CLIENT => {
                let call = self.nodes[number].calls.get_mut(&id.as_u64().unwrap()).unwrap();
                assert!(call.replace(answer).is_none(), "call {id} was answered twice");
            }
            Message::Response { id, answer: Answer::Result(welcome) } if id.is_u64() && id != 0 => {
                self.editors[id.as_u64().unwrap() as usize - 1].id =
                    welcome["id"].as_str().map(str::to_owned);
            }
            Message::Request { id, method, params } if method == "drive" => {
                let editor =
                    self.editors.iter().position(|editor| editor.connection == Some(connection));
                if let Some(editor) = editor {
                    self.trace(format_args!("editor {editor} is sent {params}"));
                    let order = Message::params(params).unwrap();
                    let at = self.arrival(editor, Way::ToEditor);
                    self.schedule(at, Happening::ToGame(editor, connection, id, order));
                }
            }
            Message::Request { id, method, params } => {
                let request = Request::parse(&method, params).unwrap();
                let id = id.as_str().unwrap().to_owned();
                let editor =
                    self.editors.iter().position(|editor| editor.connection == Some(connection));
                let Some(editor) = editor else {
                    return self.ask_program(number, connection, id, request);
                };
                if !matches!(request, Request::Ping { .. }) {
                    self.trace(format_args!("editor {editor} is sent {request:?}"));
                }
                let at = self.arrival(editor, Way::ToEditor);
                self.schedule(at, Happening::ToEditor(editor, connection, id, request));
            }
            Message::Notification { method, params } if method == "setup" => {
                let editor =
                    self.editors.iter_mut().find(|editor| editor.connection == Some(connection));
                if let Some(editor) = editor {
                    editor.setup = params.clone();
                }
            }
            _ => {}
        }
    }

    fn note_adoption(&mut self, number: usize, action: Action, is_legacy: bool) {
        let Some(mut adoptions) = self.adoptions.take() else { return };
        let node = &self.nodes[number];
        let at = self.now;
        let command = self.status(number).session.command.unwrap();
        let asleep_since =
            node.slept.filter(|&(_, woke)| at <= woke + secs(1)).map(|slept| slept.0);
        let run = node.runs;
        adoptions.push(Adoption {
            node: number,
            run,
            command,
            action,
            is_legacy,
            at,
            asleep_since,
        });
        self.adoptions = Some(adoptions);
    }
}

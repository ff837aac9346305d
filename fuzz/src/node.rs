//! A node with what its drivers would add, and an honest peer that hears all that it says.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use playsync_node::Time;
use playsync_node::joins;
use playsync_node::membership::{self, Admit, LinkId};
use playsync_node::node::{self, ApiInput, Config, Home, Input, Now, Output};
use playsync_node::session::{self, Connection, PersistedState};
use playsync_node::supervisor::project::Project;
use playsync_node::team::{TeamInput, TeamOutput, Teamwork};
use playsync_node::wire::{Preface, Purpose};
use playsync_protocol::api::{LineBuffer, Message, Request};
use playsync_protocol::drive::Order;
use playsync_protocol::status::{Mode, Status};
use playsync_protocol::{Action, NodeId};

use crate::{Step, checks};

const ID: u8 = 0;
const WITNESS: u8 = 0xee;
pub(crate) const START_TIMEOUT: Duration = Duration::from_secs(5);
/// Later than a second would count as a sleep.
const LATEST_WAKE: Duration = Duration::from_millis(900);
/// Far below the node's limit, so that an input can pass it.
const LINE_BYTES: usize = 3000;

/// The node under test.
pub struct Node {
    pub(crate) core: node::Node,
    pub(crate) witness: node::Node,
    pub(crate) now: Time,
    /// Each one's name for its link with the other.
    links: [LinkId; 2],
    pub(crate) callers: BTreeMap<Connection, Caller>,
    /// Whether [`Node::finish`] tries the session out, which takes longer than most scripts.
    pub(crate) is_thorough: bool,
    /// Whether it has been frozen, after which it rightly distrusts what it reads.
    pub has_slept: bool,
    /// The links that may read its project's files.
    pub served: Vec<LinkId>,
}

/// An open connection to the local API.
pub(crate) struct Caller {
    lines: LineBuffer,
    /// The requests that it has yet to answer.
    pub asked: Vec<(String, Request)>,
    pub frame: u64,
}

/// A team of every id that the targets use.
struct Everybody(Vec<u8>);

impl Teamwork for Everybody {
    fn handle(&mut self, _: Time, _: TeamInput<'_>) {}

    fn poll_output(&mut self, _: Time) -> Option<TeamOutput> {
        Some(TeamOutput::Standing(NodeId::from_bytes([self.0.pop()?; 16]), String::new(), Ok(())))
    }

    fn poll_timeout(&self) -> Option<Time> {
        None
    }
}

impl Node {
    /// A node whose settings are the low bits of the first byte of `input`.
    pub fn new(input: &[u8], state: PersistedState) -> Self {
        Self::with_project(input, state, None)
    }

    /// The same, with a project.
    pub fn with_project(input: &[u8], state: PersistedState, project: Option<Project>) -> Self {
        let has = |bit: u8| input.first().is_some_and(|byte| byte >> bit & 1 == 1);
        let now = Now { time: Time::from_micros(1_000_000), wall_ms: 0 };
        let start = |id: u8, home| {
            let sessions = session::Config {
                id: NodeId::from_bytes([id; 16]),
                name: "desk".to_owned(),
                mode: if has(3) { Mode::Secure } else { Mode::Lan },
                session: has(2).then(|| "default".to_owned()),
                allow_control: true,
                legacy: !has(3) && id == ID,
                follow_delay: Duration::from_millis(if has(1) { 300 } else { 0 }),
                together: has(0),
                start_timeout: START_TIMEOUT,
                seed: id.into(),
            };
            let config = Config { sessions, records: true, ..Config::default() };
            let team = Box::new(Everybody(vec![ID, 1, 2, 3, 4, WITNESS]));
            node::Node::new(now, config, home, team)
        };
        let mut core = start(ID, Home { state, project: project.map(Ok), ..Home::default() });
        let mut witness = start(WITNESS, Home::default());
        let links = [(&mut core, WITNESS), (&mut witness, ID)].map(|(node, other)| {
            let link = accept(node, now, other).expect("the first handshake is admitted");
            let preface = Preface::new(node.status(now.time).node.mode, Purpose::Link);
            node.handle(now, Input::Net(membership::Input::Preface(link, preface.to_bytes())));
            link
        });
        let callers = BTreeMap::new();
        // By a hash, since a mutation often keeps the length, and the corpus favours thorough inputs.
        let is_thorough =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(input).is_multiple_of(4);
        let mut node = Self {
            core,
            witness,
            now: now.time,
            links,
            callers,
            is_thorough,
            has_slept: false,
            served: Vec::new(),
        };
        node.advance();
        node
    }

    /// Takes a step with one of the common verbs, and skips any other.
    pub fn take(&mut self, step: &Step) {
        use Action::{Pause, Play, Resume, Stop};
        let connection = Connection(step.source.into());
        let actions = [Play, Pause, Resume, Action::Step, Stop];
        match step.verb {
            b'+' => self.wait(Duration::from_millis(step.number::<u16>().into())),
            b'~' => self.freeze(Duration::from_secs(step.number::<u32>().into())),
            b'e' => self.attach(connection),
            b'o' => self.obey(connection),
            b'l' => self.lead(connection, actions[step.number::<usize>() % actions.len()]),
            b'x' => self.close(connection),
            _ => {}
        }
    }

    pub fn handle(&mut self, input: Input) {
        self.core.handle(self.clock(), input);
    }

    pub fn status(&self) -> Status {
        self.core.status(self.now)
    }

    /// Accepts a connection from the node whose id has `number` in every byte, up to its preface.
    pub fn accept(&mut self, number: u8) -> Option<LinkId> {
        let now = self.clock();
        accept(&mut self.core, now, number)
    }

    /// Takes bytes from `connection` of the local API, which is opened if need be.
    pub fn receive(&mut self, connection: Connection, bytes: &[u8]) {
        if !self.callers.contains_key(&connection) {
            self.handle(Input::Api(connection, ApiInput::Opened));
        }
        let new = || Caller { lines: LineBuffer::new(LINE_BYTES), asked: Vec::new(), frame: 0 };
        self.callers.entry(connection).or_insert_with(new).lines.push(bytes);
        while let Some(caller) = self.callers.get_mut(&connection) {
            match caller.lines.next_line().map(|line| line.map(Message::parse)) {
                Ok(Some(Ok(message))) => {
                    self.handle(Input::Api(connection, ApiInput::Message(message)))
                }
                Ok(Some(Err(error))) => checks::error(&error),
                Ok(None) => return,
                Err(_) => return self.close(connection),
            }
            self.advance();
        }
    }

    /// Lets both nodes act and answer each other, until neither has more to say.
    pub fn advance(&mut self) {
        for _ in 0..32 {
            let now = self.clock();
            let mut has_spoken = false;
            self.core.advance(now);
            while let Some(output) = self.core.poll_output() {
                checks::output(&output);
                match output {
                    Output::Net(net) => has_spoken |= pass(net, self.links, now, &mut self.witness),
                    Output::Line(connection, line) => self.read(connection, &line),
                    Output::Close(connection) => drop(self.callers.remove(&connection)),
                    Output::Transfer(joins::Order::Serve(links)) => {
                        self.served = links.into_keys().collect()
                    }
                    _ => {}
                }
            }
            self.witness.advance(now);
            while let Some(output) = self.witness.poll_output() {
                let Output::Net(output) = output else { continue };
                has_spoken |= pass(output, [self.links[1], self.links[0]], now, &mut self.core);
            }
            if !has_spoken {
                let is_ahead = self.next_timeout().is_none_or(|at| at > self.now);
                return assert!(is_ahead, "a node asks to be woken in the past");
            }
        }
        panic!("two nodes answer each other without end");
    }

    /// Lets time pass, and wakes the nodes when they ask. The longer nothing happens, the later it
    /// does that, as a busy machine would: a recording alone asks ten times a second.
    pub(crate) fn wait(&mut self, duration: Duration) {
        let began = self.now;
        let end = began + duration;
        let mut wakes = 0..1000 + duration.as_millis();
        while let Some(at) = self.next_timeout().filter(|&at| at < end) {
            assert!(wakes.next().is_some(), "a node spins");
            let lateness = self.now.since(began).min(LATEST_WAKE);
            self.now = self.now.max(at + lateness).min(end);
            self.advance();
        }
        self.now = end;
    }

    pub(crate) fn close(&mut self, connection: Connection) {
        self.handle(Input::Api(connection, ApiInput::Ended));
        self.advance();
        self.callers.remove(&connection);
    }

    fn freeze(&mut self, duration: Duration) {
        self.now = self.now + duration;
        self.has_slept |= !duration.is_zero();
    }

    fn clock(&self) -> Now {
        Now { time: self.now, wall_ms: 0 }
    }

    fn next_timeout(&self) -> Option<Time> {
        self.core.poll_timeout().into_iter().chain(self.witness.poll_timeout()).min()
    }

    fn read(&mut self, connection: Connection, line: &str) {
        let message = Message::parse(line.as_bytes()).expect("a client can read every line");
        checks::message(&message);
        if let Message::Request { id, method, params } = message
            && let Some(caller) = self.callers.get_mut(&connection)
        {
            if method == "drive" {
                return drop(
                    Message::params::<Order>(params).expect("a bridge can read every order"),
                );
            }
            let request = Request::parse(&method, params).expect("a bridge can read every request");
            checks::request(request);
            caller.asked.push((id.as_str().expect("the node's ids are text").to_owned(), request));
        }
    }
}

fn accept(node: &mut node::Node, now: Now, number: u8) -> Option<LinkId> {
    let Admit::Accept(link) = node.admit(now, ([10, 0, 0, number], 8053).into(), true) else {
        return None;
    };
    node.handle(
        now,
        Input::Net(membership::Input::Secured(link, NodeId::from_bytes([number; 16]))),
    );
    Some(link)
}

/// Passes on what one node sends on the link `from`, and says whether there was anything.
fn pass(
    output: membership::Output,
    [from, to]: [LinkId; 2],
    now: Now,
    other: &mut node::Node,
) -> bool {
    let input = match output {
        membership::Output::Write(link, bytes)
            if link == from && !bytes.starts_with(b"playsync") =>
        {
            membership::Input::Frame(to, bytes[4..].to_vec())
        }
        membership::Output::Datagram(link, bytes) if link == from => {
            membership::Input::Datagram(to, ([10, 0, 0, 0], 8053).into(), bytes.to_vec())
        }
        _ => return false,
    };
    other.handle(now, Input::Net(input));
    true
}

//! An editor, and its connection to its node.

use std::collections::VecDeque;
use std::time::Duration;

use playsync_node::Time;
use playsync_node::node::{ApiInput, Input};
use playsync_node::session::Connection;
use playsync_node::supervisor::system::{Origin, ProcessId};
use playsync_protocol::Action;
use playsync_protocol::EditorState::{self, Editing, Playing};
use playsync_protocol::api::StateReport;
use playsync_protocol::api::{
    ByeReason, Capability, EditorProfile, Hello, Message, Notice, Request,
};
use serde_json::{Value, json};

use super::game::Game;
use super::{Bridge, Happening, World, ms};

pub(crate) struct Editor {
    pub node: usize,
    pub bridge: Bridge,
    pub profile: EditorProfile,
    /// The launched program that it is.
    pub process: Option<ProcessId>,
    pub id: Option<String>,
    pub game: Option<Game>,
    /// Whether its process is over.
    pub has_ended: bool,
    pub state: EditorState,
    pub load_time: Duration,
    pub exit_time: Duration,
    pub frame_time: Duration,
    /// How long a message takes between it and its node.
    pub lag: Duration,
    /// Each message, either way, takes up to this much longer. They stay in order.
    pub jitter: Duration,
    /// How long after its answer it acts, where its bridge does not act at once.
    pub reaction: Duration,
    /// Like Unity, it drops its connection while it enters Play.
    pub reloads_to_play: bool,
    pub refusal: Option<&'static str>,
    /// It says yes to everything, and does nothing.
    pub is_idle: bool,
    pub is_frozen: bool,
    /// Every request but pings.
    pub requests: Vec<Request>,
    /// The latest `setup`.
    pub setup: Value,
    /// What its user did, leaving out the presses that had no effect.
    pub presses: Vec<Action>,
    /// When its user last acted while it had no connection, or may have lost a command with its node.
    pub went_astray: Option<Time>,
    /// How often it has entered Play, and when it last began to run.
    pub plays: u32,
    pub ran_at: Option<Time>,
    pub(super) connection: Option<Connection>,
    away_until: Option<Time>,
    pub(super) frame: u64,
    /// The state that it is entering Play for, and whether its user asked for that.
    pub(super) entry: (EditorState, bool),
    pub(super) done_at: Option<Time>,
    /// A request that it has accepted, and when it acts on it.
    pub(super) accepted: Option<(Time, Request)>,
    pub(super) inbox: VecDeque<(String, Request)>,
    /// When the last message to its node arrives, and the last from it.
    last_arrivals: [Time; 2],
    outbox: Vec<(Connection, ApiInput)>,
}

impl World {
    /// Opens an editor that can do everything, and lets it attach.
    pub(crate) fn open(&mut self, node: usize, name: &str) -> usize {
        self.open_with(node, name, |_| {})
    }

    pub(crate) fn open_with(
        &mut self,
        node: usize,
        name: &str,
        set: impl FnOnce(&mut Editor),
    ) -> usize {
        let number = self.begin_opening(node, name, set);
        self.run(ms(100));
        number
    }

    pub(crate) fn begin_opening(
        &mut self,
        node: usize,
        name: &str,
        set: impl FnOnce(&mut Editor),
    ) -> usize {
        let number = self.editors.len();
        let mut editor = Editor::new(node, name, number);
        set(&mut editor);
        self.editors.push(editor);
        self.with_editor(number, |_, _| {});
        number
    }

    /// One editor on each node.
    pub(crate) fn open_everywhere(&mut self) {
        for node in 0..self.nodes.len() {
            self.begin_opening(node, &format!("e{node}"), |_| {});
        }
        self.run(ms(100 * self.nodes.len().min(10) as u64));
    }

    pub(crate) fn press(&mut self, editor: usize, action: Action) {
        self.trace(format_args!("{action} is pressed in editor {editor}"));
        self.with_editor(editor, |editor, now| {
            if !editor.is_frozen && editor.away_until.is_none() {
                editor.press(now, action);
            }
        });
    }

    /// Has an editor send a notification.
    pub(crate) fn say(&mut self, editor: usize, method: &str, params: Value) {
        self.with_editor(editor, |editor, _| editor.notify(Notice::parse(method, params).unwrap()));
    }

    pub(crate) fn frames(&self) -> Vec<u64> {
        self.editors.iter().map(|editor| editor.frame(self.now)).collect()
    }

    /// Lets `work` at an editor, then lets it run and speak.
    pub(crate) fn with_editor(&mut self, number: usize, work: impl FnOnce(&mut Editor, Time)) {
        let now = self.now;
        let editor = &mut self.editors[number];
        let timers = editor.timers();
        let was = editor.state;
        work(editor, now);
        editor.run(now);
        editor.away_until.take_if(|until| *until <= now);
        let is_absent = editor.away_until.is_some() || editor.is_frozen || editor.has_ended;
        if editor.connection.is_none() && !is_absent && self.nodes[editor.node].is_up() {
            self.connections += 1;
            editor.connect(now, Connection(self.connections), number);
        }
        let new_timers = editor.timers();
        let state = editor.state;
        let outbox = std::mem::take(&mut editor.outbox);
        if state != was {
            self.trace(format_args!("editor {number} is {state}"));
        }
        for at in new_timers.into_iter().filter(|timer| !timers.contains(timer)).flatten() {
            self.schedule(at, Happening::EditorTimer(number));
        }
        for (connection, said) in outbox {
            let at = self.arrival(number, Way::ToNode);
            self.input_at(at, self.editors[number].node, Input::Api(connection, said));
        }
        self.let_player_quit(number);
    }

    /// When a message that is sent now between an editor and its node arrives.
    pub(super) fn arrival(&mut self, number: usize, way: Way) -> Time {
        let editor = &mut self.editors[number];
        let at = self.now + editor.lag + editor.jitter.mul_f64(self.rng.f64());
        let last = &mut editor.last_arrivals[way as usize];
        *last = at.max(*last);
        *last
    }
}

pub(super) enum Way {
    ToNode,
    ToEditor,
}

impl Editor {
    fn new(node: usize, name: &str, number: usize) -> Self {
        let mut profile = EditorProfile::default();
        (profile.name, profile.instance) = (name.to_owned(), number.to_string());
        profile.can = vec![Capability::Pause, Capability::Step, Capability::Hold, Capability::Quit];
        Self {
            node,
            bridge: Bridge::Plain,
            profile,
            process: None,
            id: None,
            game: None,
            has_ended: false,
            state: Editing,
            load_time: ms(50),
            exit_time: ms(10),
            frame_time: ms(16),
            lag: Duration::from_micros(100),
            jitter: Duration::ZERO,
            reaction: Duration::ZERO,
            reloads_to_play: false,
            refusal: None,
            is_idle: false,
            is_frozen: false,
            requests: Vec::new(),
            setup: Value::Null,
            presses: Vec::new(),
            went_astray: None,
            plays: 0,
            ran_at: None,
            connection: None,
            away_until: None,
            frame: 0,
            entry: (Playing, false),
            done_at: None,
            accepted: None,
            inbox: VecDeque::new(),
            last_arrivals: [Time::default(); 2],
            outbox: Vec::new(),
        }
    }

    /// The methods of its requests, such as `play pause stop`.
    pub(crate) fn methods(&self) -> String {
        let method = |request| json!(request)["method"].as_str().unwrap().to_owned();
        self.requests.iter().map(method).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn frame(&self, now: Time) -> u64 {
        let running = self.ran_at.filter(|_| self.state == Playing).map(|since| now.since(since));
        self.frame
            + running
                .map_or(0, |elapsed| (elapsed.as_micros() / self.frame_time.as_micros()) as u64)
    }

    pub(crate) fn notify(&mut self, notice: Notice) {
        self.say(notice.to_message());
    }

    /// Leaves for a script reload. What it has not yet acted on is lost.
    pub(crate) fn reload(&mut self, until: Time) {
        self.notify(Notice::Bye { reason: ByeReason::Reload });
        self.vanish(until);
    }

    /// Drops its connection without a word.
    pub(crate) fn vanish(&mut self, until: Time) {
        self.send(ApiInput::Ended);
        self.inbox.clear();
        (self.connection, self.away_until) = (None, Some(until));
    }

    pub(super) fn receive(
        &mut self,
        _: Time,
        connection: Connection,
        id: String,
        request: Request,
    ) {
        if self.connection == Some(connection) {
            self.inbox.push_back((id, request));
        }
    }

    fn timers(&self) -> [Option<Time>; 4] {
        let press = self.game.as_ref().and_then(|game| game.presses.keys().next().copied());
        [self.done_at, self.away_until, self.accepted.map(|(at, _)| at), press]
    }

    pub(super) fn report(&self, now: Time) -> StateReport {
        let mut report = StateReport::new(self.state);
        report.frame = Some(self.frame(now));
        report.play = self.game.as_ref().map(|_| self.plays.into()).filter(|plays| *plays > 0);
        report
    }

    fn connect(&mut self, now: Time, connection: Connection, number: usize) {
        let mut hello = Hello::default();
        (hello.profile, hello.state) = (self.profile.clone(), self.report(now));
        self.connection = Some(connection);
        self.send(ApiInput::Opened);
        if let Some(process) = self.process {
            self.send(ApiInput::Traced(Origin {
                lineage: vec![process],
                folder: self.profile.project.clone().map(Into::into),
            }));
        }
        self.say(Message::request(number + 1, "hello", hello));
        self.tell_errors();
    }

    pub(super) fn say(&mut self, message: Message) {
        self.send(ApiInput::Message(message));
    }

    fn send(&mut self, said: ApiInput) {
        self.outbox.extend(self.connection.map(|connection| (connection, said)));
    }
}

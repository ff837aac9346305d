//! An editor and its bridge, written from the description of the local API.

use std::collections::VecDeque;
use std::time::Duration;

use playsync_protocol::EditorState::{self, Editing, Entering, Exiting, Held, Paused, Playing};
use playsync_protocol::api::{Answer, By, ByeReason, Capability, EditorProfile, Hello, Notice};
use playsync_protocol::api::{Request, RpcError, StateReport};
use playsync_protocol::hub::Connection;
use playsync_protocol::{Action, Time};
use serde_json::json;

use super::{Happening, Said, World, ms, step};

pub(crate) struct Editor {
    pub node: usize,
    pub profile: EditorProfile,
    pub slot: Option<String>,
    pub id: Option<String>,
    pub state: EditorState,
    pub load_time: Duration,
    pub exit_time: Duration,
    pub frame_time: Duration,
    /// How long a message takes between it and its node.
    pub lag: Duration,
    /// Like Unity, it drops its connection while it enters Play.
    pub reloads_to_play: bool,
    pub refusal: Option<&'static str>,
    /// It says yes to everything, and does nothing.
    pub is_idle: bool,
    pub is_frozen: bool,
    /// Every request but pings.
    pub requests: Vec<Request>,
    /// How often it has entered Play, and when it last began to run.
    pub plays: u32,
    pub ran_at: Option<Time>,
    pub(super) connection: Option<Connection>,
    away_until: Option<Time>,
    frame: u64,
    holds: bool,
    done_at: Option<Time>,
    inbox: VecDeque<(String, Request)>,
    outbox: Vec<(Connection, Said)>,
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
        let number = self.editors.len();
        let mut editor = Editor::new(node, name, number);
        set(&mut editor);
        self.editors.push(editor);
        self.with_editor(number, |_, _| {});
        self.run(ms(100));
        number
    }

    /// One editor on each node.
    pub(crate) fn open_everywhere(&mut self) {
        (0..self.nodes.len()).for_each(|node| _ = self.open(node, &format!("e{node}")));
    }

    pub(crate) fn press(&mut self, editor: usize, action: Action) {
        self.trace(format_args!("{action} is pressed in editor {editor}"));
        self.with_editor(editor, |editor, now| editor.press(now, action));
    }

    pub(crate) fn frames(&self) -> Vec<u64> {
        self.editors.iter().map(|editor| editor.frame(self.now)).collect()
    }

    /// Lets `work` at an editor, then lets it run and speak.
    pub(crate) fn with_editor(&mut self, number: usize, work: impl FnOnce(&mut Editor, Time)) {
        let (now, editor) = (self.now, &mut self.editors[number]);
        let timers = [editor.done_at, editor.away_until];
        work(editor, now);
        editor.run(now);
        editor.away_until.take_if(|until| *until <= now);
        let is_absent = editor.away_until.is_some() || editor.is_frozen;
        if editor.connection.is_none() && !is_absent && self.nodes[editor.node].hub.is_some() {
            self.connections += 1;
            editor.connect(now, Connection(self.connections));
        }
        let (at, outbox) = (now + editor.lag, std::mem::take(&mut editor.outbox));
        for timer in [editor.done_at, editor.away_until] {
            if let Some(at) = timer.filter(|_| !timers.contains(&timer)) {
                self.schedule(at, Happening::EditorTimer(number));
            }
        }
        for (connection, said) in outbox {
            self.schedule(at, Happening::ToNode(number, connection, said));
        }
    }
}

impl Editor {
    fn new(node: usize, name: &str, number: usize) -> Self {
        let mut profile = EditorProfile::default();
        (profile.name, profile.instance) = (name.to_owned(), number.to_string());
        profile.can = vec![Capability::Pause, Capability::Step, Capability::Hold, Capability::Quit];
        Self {
            node,
            profile,
            slot: None,
            id: None,
            state: Editing,
            load_time: ms(50),
            exit_time: ms(10),
            frame_time: ms(16),
            lag: Duration::from_micros(100),
            reloads_to_play: false,
            refusal: None,
            is_idle: false,
            is_frozen: false,
            requests: Vec::new(),
            plays: 0,
            ran_at: None,
            connection: None,
            away_until: None,
            frame: 0,
            holds: false,
            done_at: None,
            inbox: VecDeque::new(),
            outbox: Vec::new(),
        }
    }

    /// The methods of its requests, such as `play pause stop`.
    pub(crate) fn methods(&self) -> String {
        let method = |request| json!(request)["method"].as_str().unwrap().to_owned();
        self.requests.iter().map(method).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn is_attached(&self) -> bool {
        self.connection.is_some() && !self.is_frozen
    }

    pub(crate) fn frame(&self, now: Time) -> u64 {
        let running = self.ran_at.filter(|_| self.state == Playing).map(|since| now.since(since));
        self.frame + running.map_or(0, |it| (it.as_micros() / self.frame_time.as_micros()) as u64)
    }

    pub(crate) fn notify(&mut self, notice: Notice) {
        self.say(Said::Notice(notice));
    }

    /// Leaves for a script reload. What it has not yet acted on is lost.
    pub(crate) fn reload(&mut self, until: Time) {
        self.notify(Notice::Bye { reason: ByeReason::Reload });
        self.vanish(until);
    }

    /// Drops its connection without a word.
    pub(crate) fn vanish(&mut self, until: Time) {
        self.say(Said::Closed);
        self.inbox.clear();
        (self.connection, self.away_until) = (None, Some(until));
    }

    /// Changes its state with no user behind it.
    pub(crate) fn change(&mut self, now: Time, state: EditorState) {
        self.change_by(now, state, None);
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

    fn press(&mut self, now: Time, action: Action) {
        let user = Some(By::User);
        match (action, self.state) {
            (Action::Play, Editing) => self.enter(now, false, user),
            (Action::Pause, Playing) => self.change_by(now, Paused, user),
            (Action::Resume, Paused) => self.change_by(now, Playing, user),
            (Action::Stop, Held | Playing | Paused) => self.exit(now, user),
            (Action::Step, Paused) => {
                let mut lead = step(1);
                (lead.stepped, self.frame) = (true, self.frame + 1);
                self.change(now, Paused);
                self.say(Said::Lead(lead));
            }
            _ => {}
        }
    }

    fn run(&mut self, now: Time) {
        if self.is_frozen {
            return;
        }
        if self.done_at.take_if(|at| *at <= now).is_some() {
            let running = if self.holds { Held } else { Playing };
            self.change(now, if self.state == Entering { running } else { Editing });
        }
        while let Some((id, request)) = self.inbox.pop_front() {
            let is_ping = matches!(request, Request::Ping { .. });
            let refusal =
                self.refusal.filter(|_| !is_ping).map(|it| Answer::Error(RpcError::failed(it)));
            let obeys = !is_ping && !self.is_idle && refusal.is_none();
            self.say(Said::Answer(id, refusal.unwrap_or(Answer::Result(json!({"ok": true})))));
            self.requests.extend(Some(request).filter(|_| !is_ping));
            if obeys {
                self.obey(now, request);
            }
        }
    }

    fn obey(&mut self, now: Time, request: Request) {
        let at = self.frame(now);
        match (request, self.state) {
            (Request::Play { hold, .. }, Editing) => self.enter(now, hold, None),
            (Request::Play { hold, .. }, Entering) => self.holds |= hold,
            (Request::Stop { .. }, Held | Playing | Paused) => self.exit(now, None),
            (Request::Resume { .. }, Held | Paused) => self.change(now, Playing),
            (Request::Pause { frame, .. }, Held | Playing) => {
                self.pause_on(now, frame.unwrap_or(at))
            }
            (Request::Step { frames, to, .. }, Held | Playing | Paused) => {
                self.pause_on(now, to.unwrap_or(at + frames));
            }
            (_, state) => self.change(now, state),
        }
    }

    fn pause_on(&mut self, now: Time, frame: u64) {
        (self.frame, self.state) = (self.frame(now).max(frame), Paused);
        self.change(now, Paused);
    }

    fn enter(&mut self, now: Time, hold: bool, by: Option<By>) {
        (self.frame, self.holds, self.plays) = (0, hold, self.plays + 1);
        self.done_at = Some(now + self.load_time);
        self.change_by(now, Entering, by);
        if self.reloads_to_play {
            self.reload(now + self.load_time / 2);
        }
    }

    fn exit(&mut self, now: Time, by: Option<By>) {
        self.done_at = Some(now + self.exit_time);
        self.change_by(now, Exiting, by);
    }

    fn change_by(&mut self, now: Time, state: EditorState, by: Option<By>) {
        if state != self.state {
            (self.frame, self.state) = (self.frame(now), state);
            self.ran_at = if state == Playing { Some(now) } else { self.ran_at };
        }
        let mut report = self.report(now);
        report.by = by;
        self.notify(Notice::State(report));
    }

    fn report(&self, now: Time) -> StateReport {
        let mut report = StateReport::new(self.state);
        report.frame = Some(self.frame(now));
        report
    }

    fn connect(&mut self, now: Time, connection: Connection) {
        let mut hello = Hello::default();
        (hello.profile, hello.state) = (self.profile.clone(), self.report(now));
        self.connection = Some(connection);
        self.say(Said::Hello(Box::new(hello)));
    }

    fn say(&mut self, said: Said) {
        self.outbox.extend(self.connection.map(|connection| (connection, said)));
    }
}

//! How a scripted [`Editor`](super::Editor) behaves. It shares no logic with the real bridges.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::isolation::log_path;
use super::{EditorState, Host, Value, json};

const TICK: Duration = Duration::from_millis(10);

pub(super) struct Script {
    pub(super) hello: Value,
    /// The id from the node's welcome, while attached.
    pub(super) id: Option<String>,
    pub(super) state: EditorState,
    pub(super) frame: u64,
    pub(super) load_time: Duration,
    /// Reasons by method.
    pub(super) refusals: HashMap<String, String>,
    /// Makes the result of a `drive` from its parameters.
    pub(super) drive: Box<dyn Fn(&Value) -> Value + Send>,
    pub(super) stalled: bool,
    /// Disconnected on purpose.
    pub(super) away: bool,
    /// Methods and parameters, pings left out.
    pub(super) requests: Vec<(String, Value)>,
    loaded_at: Instant,
    hold: bool,
    stream: Option<TcpStream>,
    transcript: File,
}

impl Script {
    pub(super) fn new(label: &str, hello: Value) -> Self {
        Self {
            id: None,
            state: serde_json::from_value(hello["state"].clone()).expect("a state"),
            frame: hello["frame"].as_u64().unwrap_or(0),
            hello,
            load_time: Duration::ZERO,
            refusals: HashMap::new(),
            drive: Box::new(|_| json!({})),
            stalled: false,
            away: false,
            requests: Vec::new(),
            loaded_at: Instant::now(),
            hold: false,
            stream: None,
            transcript: File::create(log_path(label)).unwrap(),
        }
    }

    /// The editor's main loop, which lasts as long as the test.
    pub(super) fn run(script: &Mutex<Self>, host: &Host) -> ! {
        host.enter();
        let mut input = None;
        let mut line = Vec::new();
        loop {
            let mut this = script.lock().unwrap();
            if this.stream.is_none() {
                input = if this.away || this.stalled { None } else { this.connect(host) };
                line.clear();
            }
            let stalled = this.stalled;
            if !stalled {
                if line.ends_with(b"\n") {
                    this.handle(serde_json::from_slice(&line).expect("JSON from the node"));
                    line.clear();
                }
                this.finish_loading();
            }
            drop(this);
            match input
                .as_mut()
                .filter(|_| !stalled)
                .map(|input| input.read_until(b'\n', &mut line))
            {
                None => sleep(TICK),
                Some(Ok(_)) if line.ends_with(b"\n") => {}
                Some(Err(error)) if error.kind() == std::io::ErrorKind::WouldBlock => {}
                Some(_) => {
                    script.lock().unwrap().disconnect();
                    sleep(TICK);
                }
            }
        }
    }

    pub(super) fn enter_play(&mut self, hold: bool, by_user: bool) {
        (self.frame, self.hold, self.loaded_at) = (0, hold, Instant::now() + self.load_time);
        self.change(EditorState::Entering, by_user);
        self.finish_loading();
    }

    pub(super) fn change(&mut self, state: EditorState, by_user: bool) {
        self.state = state;
        let mut params = json!({"state": state, "frame": self.frame});
        if by_user {
            params["by"] = json!("user");
        }
        self.send(json!({"method": "state", "params": params}));
    }

    /// What is said while there is no node is lost, as it is for any editor.
    pub(super) fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        if let Some(stream) = &mut self.stream {
            let line = format!("{message}\n");
            let _ = write!(self.transcript, "> {line}");
            let _ = stream.write_all(line.as_bytes());
        }
    }

    pub(super) fn disconnect(&mut self) {
        self.id = None;
        if let Some(stream) = self.stream.take() {
            let _ = writeln!(self.transcript, "disconnected");
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    fn connect(&mut self, host: &Host) -> Option<BufReader<TcpStream>> {
        let file = host.node_file()?;
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, file.port)).ok()?;
        stream.set_nodelay(true).ok()?;
        stream.set_read_timeout(Some(TICK)).ok()?;
        self.stream = stream.try_clone().ok();
        let mut params = self.hello.clone();
        params["token"] = json!(file.token);
        params["state"] = json!(self.state);
        params["frame"] = json!(self.frame);
        self.send(json!({"id": "hello", "method": "hello", "params": params}));
        Some(BufReader::new(stream))
    }

    fn finish_loading(&mut self) {
        if self.state == EditorState::Entering && Instant::now() >= self.loaded_at {
            self.change(if self.hold { EditorState::Held } else { EditorState::Playing }, false);
        }
    }

    fn handle(&mut self, message: Value) {
        let id = &message["id"];
        let params = &message["params"];
        if message["method"] == "ping" {
            let pong = json!({"jsonrpc": "2.0", "id": id, "result": {"ok": true}});
            // Written directly, to keep pings out of the transcript.
            let _ = self
                .stream
                .as_ref()
                .map(|mut stream| stream.write_all(format!("{pong}\n").as_bytes()));
            return;
        }
        let _ = writeln!(self.transcript, "< {message}");
        let Some(method) = message["method"].as_str() else {
            if id == "hello" {
                self.id = message["result"]["id"].as_str().map(str::to_owned);
            }
            return;
        };
        self.requests.push((method.to_owned(), params.clone()));
        if id.is_null() {
            return;
        }
        if let Some(reason) = self.refusals.get(method) {
            self.send(json!({"id": id, "error": {"code": -32000, "message": reason}}));
            return self.change(self.state, false);
        }
        if method == "drive" {
            return self.send(json!({"id": id, "result": (self.drive)(params)}));
        }
        self.send(json!({"id": id, "result": {"ok": true}}));
        self.obey(method, params);
    }

    fn obey(&mut self, method: &str, params: &Value) {
        let number = |key| params.get(key).and_then(Value::as_u64);
        let hold = params["hold"] == true;
        let in_play = self.state.is_in_play();
        match method {
            "play" if self.state == EditorState::Entering => self.hold |= hold,
            "play" if !in_play => self.enter_play(hold, false),
            "pause" if in_play => {
                self.frame = self.frame.max(number("frame").unwrap_or(0));
                self.change(EditorState::Paused, false);
            }
            "step" if in_play => {
                let to = number("to").unwrap_or(self.frame + number("frames").unwrap_or(1));
                self.frame = self.frame.max(to);
                self.change(EditorState::Paused, false);
            }
            "resume" if in_play => self.change(EditorState::Playing, false),
            "stop" => self.change(EditorState::Editing, false),
            "quit" => self.leave(Some("quit")),
            _ => self.change(self.state, false),
        }
    }

    /// Disconnects, with a `bye` if there is a reason, and stays away.
    pub(super) fn leave(&mut self, reason: Option<&str>) {
        if let Some(reason) = reason {
            self.send(json!({"method": "bye", "params": {"reason": reason}}));
        }
        self.away = true;
        self.disconnect();
    }
}

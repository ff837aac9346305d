//! The node's side of the local API, driven by a test.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use playsync_editor::Options;
use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(30);

/// A home, in which nodes come and go.
pub(crate) struct Home(TempDir);

/// One editor's connection, seen from the node.
pub(crate) struct Peer {
    lines: BufReader<TcpStream>,
    pub(crate) hello: Value,
}

impl Home {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::new("game");
        options.home = Some(self.0.path().to_owned());
        options
    }

    pub(crate) fn write_node_file(&self, contents: &Value) {
        let draft = self.0.path().join("draft");
        fs::write(&draft, contents.to_string()).unwrap();
        fs::rename(draft, self.0.path().join("node.json")).unwrap();
    }

    /// Starts a node on a new port, and waits for an editor's `hello`.
    pub(crate) fn listen(&self) -> Peer {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        self.write_node_file(&json!({"port": port, "token": format!("token {port}"), "pid": 1}));
        listener.set_nonblocking(true).unwrap();
        let (socket, _) = eventually(|| listener.accept().ok());
        // The port is about to be free for any other program, which the bridge must not dial.
        fs::remove_file(self.0.path().join("node.json")).unwrap();
        socket.set_nonblocking(false).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();

        let mut peer = Peer { lines: BufReader::new(socket), hello: Value::Null };
        peer.hello = peer.expect("hello");
        assert_eq!(peer.hello["token"], format!("token {port}"));
        peer
    }

    /// Starts a node that welcomes the editor.
    pub(crate) fn accept(&self) -> Peer {
        let mut peer = self.listen();
        peer.send(&json!({"id": "hello", "result": {"api": 1, "id": "e1"}}));
        peer
    }
}

impl Peer {
    pub(crate) fn send(&mut self, message: &Value) {
        self.lines.get_mut().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub(crate) fn hang_up(&mut self) {
        self.lines.get_ref().shutdown(Shutdown::Both).unwrap();
    }

    /// Sends a request whose id is its method.
    pub(crate) fn ask(&mut self, method: &str, params: Value) {
        self.send(&json!({"id": method, "method": method, "params": params}));
    }

    /// The next message but for a frame rate alone, which comes whenever a play has run a second.
    pub(crate) fn next(&mut self) -> Option<Value> {
        std::iter::from_fn(|| self.next_of_all()).find(|message| {
            message["params"]["fps"].is_null() || message["params"]["values"] != json!({})
        })
    }

    /// The next message, or `None` once the editor has hung up.
    pub(crate) fn next_of_all(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.lines.read_line(&mut line).unwrap();
        (!line.is_empty()).then(|| serde_json::from_str(&line).unwrap())
    }

    /// The parameters of the next message, which must call `method`.
    #[track_caller]
    pub(crate) fn expect(&mut self, method: &str) -> Value {
        let mut message = self.next().unwrap();
        assert_eq!(message["method"], method, "{message}");
        message["params"].take()
    }
}

#[track_caller]
pub(crate) fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

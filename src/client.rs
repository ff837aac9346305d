//! A blocking client of the local API, for commands and the dashboard.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use playsync_editor::read_node_file;
use playsync_protocol::api::{Answer, LineBuffer, Message, NodeFile, RpcError};
use playsync_protocol::status::Status;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::node::home::find_holder;

/// A node answers at once, unless it is frozen.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often a wait asks whether it is cancelled. On Windows, no other thread can end a read.
const CANCEL_CHECK: Duration = Duration::from_millis(50);
/// A status document holds every report on the network.
const LINE_BYTES: usize = 256 << 20;

/// A connection to the node of one home.
pub(crate) struct Client {
    stream: TcpStream,
    lines: LineBuffer,
    /// What arrived while an answer was awaited.
    backlog: VecDeque<Notification>,
    last_id: u64,
    is_cancelled: Option<Box<dyn Fn() -> bool + Send>>,
}

/// Something that the node sent unasked.
#[derive(Debug)]
pub(crate) struct Notification {
    pub method: String,
    pub params: Value,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(
        "no node is running in {}; start one with `playsync` (the dashboard) or `playsync node`",
        .0.display()
    )]
    NoNode(PathBuf),
    #[error(
        "the home {} is in use by a node {place}, which cannot be reached from here; \
         give each machine a home of its own with PLAYSYNC_HOME or --home",
        home.display()
    )]
    SharedHome { home: PathBuf, place: String },
    #[error("cannot read {}: {}; run this as the user who runs the node", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("the node closed the connection")]
    Closed,
    #[error(
        "the node does not answer; if its process is suspended or stuck, restart it: `playsync node --stop` ends it"
    )]
    Silent,
    #[error("the node's answer makes no sense ({0}); run the same release on both ends")]
    Garbled(String),
    #[error(transparent)]
    Refused(#[from] RpcError),
}

impl Client {
    pub(crate) fn connect(home: &Path) -> Result<Self, Error> {
        let file = read_node_file(home).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::InvalidData => Error::NoNode(home.to_owned()),
            io::ErrorKind::Unsupported => garbled(error),
            _ => Error::Unreadable(home.join(NodeFile::NAME), error),
        })?;
        match Self::greet(home, &file) {
            Err(Error::NoNode(home)) => Err(match find_holder(&home, &file) {
                Some(place) => Error::SharedHome { home, place },
                None => Error::NoNode(home),
            }),
            greeted => greeted,
        }
    }

    fn greet(home: &Path, file: &NodeFile) -> Result<Self, Error> {
        let no_node = || Error::NoNode(home.to_owned());
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, file.port));
        let stream = TcpStream::connect_timeout(&address, PATIENCE).map_err(|_| no_node())?;
        stream.set_nodelay(true).map_err(|_| no_node())?;
        let lines = LineBuffer::new(LINE_BYTES);
        let mut client =
            Self { stream, lines, backlog: VecDeque::new(), last_id: 0, is_cancelled: None };
        // A node that was killed leaves its file behind, and its port to any program.
        match client.call::<Value>("hello", json!({"token": file.token, "client": true})) {
            Ok(_) => Ok(client),
            Err(Error::Closed | Error::Garbled(_)) => Err(no_node()),
            Err(Error::Refused(error)) if error.code == RpcError::UNAUTHORIZED => Err(no_node()),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn status(&mut self) -> Result<Status, Error> {
        self.call("status", json!({}))
    }

    /// Calls a method that answers at once. Notifications are kept for [`Client::next`].
    pub(crate) fn call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
    ) -> Result<T, Error> {
        let mut backlog = std::mem::take(&mut self.backlog);
        let deadline = Some(Instant::now() + PATIENCE);
        let result = self.exchange(method, params, deadline, |note| backlog.push_back(note));
        self.backlog = backlog;
        result
    }

    /// Calls a method that takes as long as it takes, and sends `progress` meanwhile.
    pub(crate) fn call_with_progress<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
        progress: impl FnMut(Notification),
    ) -> Result<T, Error> {
        self.exchange(method, params, None, progress)
    }

    /// The next notification, unless `until` comes first.
    pub(crate) fn next(&mut self, until: Option<Instant>) -> Result<Option<Notification>, Error> {
        if let Some(notification) = self.backlog.pop_front() {
            return Ok(Some(notification));
        }
        while let Some(message) = self.receive(until)? {
            if let Message::Notification { method, params } = message {
                return Ok(Some(Notification { method, params }));
            }
        }
        Ok(None)
    }

    /// Forgets the notifications that came before the last answer.
    pub(crate) fn discard_backlog(&mut self) {
        self.backlog.clear();
    }

    /// Makes the connection count as closed once `is_cancelled` holds, also during a wait.
    pub(crate) fn cancelled_when(self, is_cancelled: impl Fn() -> bool + Send + 'static) -> Self {
        Self { is_cancelled: Some(Box::new(is_cancelled)), ..self }
    }

    fn close_if_cancelled(&self) -> Result<(), Error> {
        if self.is_cancelled.as_ref().is_some_and(|is_cancelled| is_cancelled()) {
            // It fails only if the connection has ended by itself.
            let _ = self.stream.shutdown(Shutdown::Both);
            return Err(Error::Closed);
        }
        Ok(())
    }

    fn exchange<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
        deadline: Option<Instant>,
        mut notified: impl FnMut(Notification),
    ) -> Result<T, Error> {
        self.close_if_cancelled()?;
        self.last_id += 1;
        let line = Message::request(self.last_id, method, params).to_line();
        self.stream.write_all(line.as_bytes()).map_err(|_| Error::Closed)?;
        loop {
            match self.receive(deadline)?.ok_or(Error::Silent)? {
                Message::Notification { method, params } => {
                    notified(Notification { method, params });
                }
                Message::Response { id, answer } if id == self.last_id || id.is_null() => {
                    return match answer {
                        Answer::Result(result) => read(result),
                        Answer::Error(error) => Err(error.into()),
                        Answer::Empty => read(Value::Null),
                    };
                }
                Message::Response { .. } | Message::Request { .. } => {}
            }
        }
    }

    fn receive(&mut self, deadline: Option<Instant>) -> Result<Option<Message>, Error> {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        let mut chunk = [0; 16 << 10];
        loop {
            if let Some(line) = self.lines.next_line().map_err(garbled)? {
                return Message::parse(line).map(Some).map_err(garbled);
            }
            let left = deadline.map(|at| at.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return Ok(None);
            }
            self.close_if_cancelled()?;
            let check = self.is_cancelled.as_ref().map(|_| CANCEL_CHECK);
            let timeout = left.into_iter().chain(check).min();
            self.stream.set_read_timeout(timeout).map_err(|_| Error::Closed)?;
            match self.stream.read(&mut chunk) {
                Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {}
                Ok(0) | Err(_) => return Err(Error::Closed),
                Ok(length) => self.lines.push(&chunk[..length]),
            }
        }
    }
}

impl Notification {
    /// Its parameters as `T`.
    pub(crate) fn read<T: DeserializeOwned>(self) -> Result<T, Error> {
        read(self.params)
    }
}

fn read<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    serde_json::from_value(value).map_err(garbled)
}

fn garbled(error: impl ToString) -> Error {
    Error::Garbled(error.to_string())
}

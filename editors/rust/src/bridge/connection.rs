//! The bridge's threads, which do everything that can block.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use playsync_protocol::api::{
    Answer, ByeReason, LineBuffer, LineTooLong, Message, NodeFile, Notice, Request, RpcError,
    VERSION, Welcome,
};
use playsync_protocol::limits::MESSAGE_BYTES;
use playsync_protocol::report::Report;
use playsync_protocol::text::printable;

use super::shared::{Closing, Shared};
use super::{BridgeEvent, Call, DriveCall};
use crate::read_node_file;

const HELLO_ID: &str = "hello";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// A stale `node.json` can name a port that some silent program has taken since.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(200);
const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(2);

/// Why there is no connection.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("no node is running; start one with `playsync node`")]
    NoNode,
    #[error("cannot read {0}: {1}")]
    NodeFile(PathBuf, io::Error),
    #[error("the node is newer than this bridge; update playsync-editor")]
    Newer,
    #[error("the node refused this editor: {0}")]
    Refused(RpcError),
    #[error("the node sent something unreadable: {0}")]
    Garbled(String),
    #[error("the node closed the connection")]
    Closed,
    #[error("the connection to the node failed: {0}")]
    Io(#[from] io::Error),
}

/// Keeps the editor attached to the node in `home` until the bridge is dropped.
pub(super) fn keep_attached(shared: &Arc<Shared>, home: &Path) {
    let mut told = None;
    loop {
        let failure = match dial(home) {
            Ok((socket, token)) => converse(shared, Arc::new(socket), token, &mut told),
            Err(failure) => failure,
        };
        let reason = failure.to_string();
        if told.as_ref() != Some(&reason) {
            shared.deliver(BridgeEvent::Detached(told.insert(reason).clone()));
        }
        let pause = match failure {
            Failure::Newer | Failure::Refused(_) | Failure::Garbled(_) => RETRY_AFTER_REFUSAL,
            _ => RETRY,
        };
        if shared.wait_for(pause, |state| state.closing.is_some()) {
            return;
        }
    }
}

fn dial(home: &Path) -> Result<(TcpStream, String), Failure> {
    let node = read_node_file(home).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Failure::NoNode,
        io::ErrorKind::Unsupported => Failure::Newer,
        _ => Failure::NodeFile(home.join(NodeFile::NAME), error),
    })?;
    let address = (Ipv4Addr::LOCALHOST, node.port).into();
    let socket = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).or(Err(Failure::NoNode))?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(WELCOME_TIMEOUT))?;
    Ok((socket, node.token))
}

/// Runs one connection to its end. `told` is the last failure that the editor heard of.
fn converse(
    shared: &Arc<Shared>,
    socket: Arc<TcpStream>,
    token: String,
    told: &mut Option<String>,
) -> Failure {
    let connection = shared.update(|state| {
        if state.closing.is_none() {
            state.socket = Some(Arc::clone(&socket));
            state.connection += 1;
            state.hello.token = token;
            state.send(&Message::request(HELLO_ID, "hello", &state.hello));
            if state.report != Report::default() {
                state.send(&Notice::Report(state.report.clone()).to_message());
            }
            let play = state.play.replay();
            state.send_all(play);
            state.watches.replay();
        }
        state.socket.is_some().then_some(state.connection)
    });
    let Some(connection) = connection else { return Failure::Closed };
    thread::scope(|scope| {
        let writer = thread::Builder::new().name("playsync writer".to_owned());
        let Err(failure) = match writer.spawn_scoped(scope, || write(shared, &socket)) {
            Ok(_) => read(shared, &socket, connection, told),
            Err(error) => Err(error.into()),
        };
        shared.update(|state| state.hang_up());
        failure
    })
}

fn write(shared: &Shared, mut socket: &TcpStream) {
    loop {
        match shared.next_batch() {
            Some(batch) if socket.write_all(batch.as_bytes()).is_ok() => continue,
            None if shared.lock().closing == Some(Closing::Goodbye) => {
                let bye = Notice::Bye { reason: ByeReason::Quit }.to_message().to_line();
                let _ = socket.write_all(bye.as_bytes());
            }
            _ => {}
        }
        // Half only: a full close with unread input resets, and the last lines could be lost.
        let _ = socket.shutdown(Shutdown::Write);
        return;
    }
}

fn read(
    shared: &Arc<Shared>,
    mut socket: &TcpStream,
    connection: u64,
    told: &mut Option<String>,
) -> Result<std::convert::Infallible, Failure> {
    let mut lines = LineBuffer::new(MESSAGE_BYTES);
    let mut chunk = [0; 8 << 10];
    let too_long = |error: LineTooLong| Failure::Garbled(error.to_string());
    loop {
        match socket.read(&mut chunk) {
            Ok(0) => return Err(Failure::Closed),
            Ok(length) => lines.push(&chunk[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
        while let Some(line) = lines.next_line().map_err(too_long)? {
            match Message::parse(line).map_err(|error| Failure::Garbled(error.message))? {
                Message::Response { id, answer } if id == HELLO_ID => {
                    let welcome = welcome(answer)?;
                    socket.set_read_timeout(None)?;
                    shared.lock().welcome = Some(welcome.clone());
                    shared.deliver(BridgeEvent::Attached(welcome));
                    *told = None;
                }
                Message::Response { answer: Answer::Error(error), .. } => {
                    shared.deliver(BridgeEvent::Refused(error.message));
                }
                Message::Request { id, method, params } if method == "drive" => {
                    match Message::params(params) {
                        Ok(order) => {
                            let call = DriveCall::new(order, id, shared, connection);
                            shared.deliver(BridgeEvent::Drive(call));
                        }
                        Err(error) => {
                            shared.update(|state| state.send(&Message::response(id, Err(error))))
                        }
                    }
                }
                Message::Request { id, method, params } => match Request::parse(&method, params) {
                    Ok(request) => {
                        if let Request::Play { playtest, .. } = request
                            && playtest.players.is_some()
                        {
                            shared.update(|state| {
                                (state.playtest, state.next_playtest) = (playtest, playtest)
                            });
                        }
                        shared.deliver(BridgeEvent::Call(Call { request, id, connection }));
                    }
                    Err(error) => {
                        shared.update(|state| state.send(&Message::response(id, Err(error))))
                    }
                },
                Message::Notification { method, params } if method == "notice" => {
                    if let Some(text) = params["text"].as_str() {
                        shared.deliver(BridgeEvent::Notice(printable(text).into_owned()));
                    }
                }
                Message::Notification { method, params } if method == "setup" => {
                    let mut state = shared.lock();
                    state.servers =
                        serde_json::from_value(params["servers"].clone()).unwrap_or_default();
                    state.next_playtest = Message::params(params).unwrap_or_default();
                    // A game that runs keeps a server that has gone.
                    let server = state.next_playtest.server.filter(|server| server.port.is_some());
                    state.playtest.server = server.or(state.playtest.server);
                }
                Message::Response { .. } | Message::Notification { .. } => {}
            }
        }
    }
}

fn welcome(answer: Answer) -> Result<Welcome, Failure> {
    let welcome: Welcome = match answer {
        Answer::Result(result) => {
            Message::params(result).map_err(|error| Failure::Garbled(error.message))?
        }
        Answer::Error(error) => return Err(Failure::Refused(error)),
        Answer::Empty => return Err(Failure::Garbled("an empty answer to hello".to_owned())),
    };
    if welcome.api > VERSION { Err(Failure::Newer) } else { Ok(welcome) }
}

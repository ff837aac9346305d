//! One TCP connection: nothing is served before a valid token.

use std::sync::Arc;
use std::time::Duration;

use playsync_node::node::{ApiInput, Input};
use playsync_node::rejections::ApiRefusal;
use playsync_node::session::Connection;
use playsync_node::supervisor::system::Origin;
use playsync_protocol::api::{EditorProfile, LineBuffer, Message, RpcError};
use playsync_protocol::limits;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};

use crate::node::descriptors;
use crate::node::inputs::{Inputs, Unreported};
use crate::process::{self, ProcessIdExt};

/// Editors connect from their frame loop, which can stall for a while before `hello`.
const HELLO_TIMEOUT: Duration = Duration::from_secs(30);
/// Far more than a `hello` needs, and all that a stranger can make the node hold.
const HELLO_BYTES: usize = 128 << 10;
const LAST_WORDS: Duration = Duration::from_millis(500);

pub(super) struct Task {
    pub connection: Connection,
    pub token: String,
    pub inputs: Inputs,
}

struct Reader<'a> {
    socket: ReadHalf<'a>,
    lines: LineBuffer,
}

impl Task {
    /// Runs until the node has `closed` the connection, and its `lines` have had a brief try.
    pub(super) async fn serve(
        self,
        mut stream: TcpStream,
        lines: mpsc::UnboundedReceiver<Arc<str>>,
        closed: oneshot::Receiver<()>,
    ) {
        // Without this, an answer and the state that follows it are 40 ms apart.
        let _ = stream.set_nodelay(true);
        let (socket, write) = stream.split();
        let reading = async {
            self.read(&mut Reader { socket, lines: LineBuffer::new(HELLO_BYTES) }).await;
            self.tell(ApiInput::Ended).await;
            std::future::pending().await
        };
        let writing = async {
            // What a client wrote before it left is still read to the end.
            if self.write(BufWriter::new(write), lines).await.is_err() {
                std::future::pending::<()>().await;
            }
        };
        let closing = async {
            let _ = closed.await;
            sleep(LAST_WORDS).await;
        };
        tokio::select! {
            () = reading => {}
            () = writing => {}
            () = closing => {}
        }
    }

    async fn read(&self, reader: &mut Reader<'_>) {
        let no_token = |id| {
            let refusal = ApiRefusal::NoToken;
            ApiInput::Refused(refusal.clone(), id, RpcError::new(RpcError::UNAUTHORIZED, refusal))
        };
        let Ok(Some(first)) = timeout(HELLO_TIMEOUT, reader.next()).await else { return };
        match first {
            _ if let Some(hello) = first.hello().filter(|hello| self.has_token(hello)) => {
                reader.lines.set_limit(limits::MESSAGE_BYTES);
                if let Some(origin) = trace(hello, &reader.socket).await {
                    self.tell(ApiInput::Traced(origin)).await;
                }
                self.tell(first).await;
            }
            ApiInput::Message(Message::Request { id, .. }) => return self.tell(no_token(id)).await,
            ApiInput::Message(_) => return self.tell(no_token(Value::Null)).await,
            // This is also what ends a web page's request, at its first line.
            refused => return self.tell(refused).await,
        }
        while let Some(input) = reader.next().await {
            let is_last = matches!(input, ApiInput::Refused(ApiRefusal::TooLong, ..));
            self.tell(input).await;
            if is_last {
                return;
            }
        }
    }

    async fn write(
        &self,
        mut socket: BufWriter<WriteHalf<'_>>,
        mut lines: mpsc::UnboundedReceiver<Arc<str>>,
    ) -> std::io::Result<()> {
        let mut written = Unreported::default();
        while let Some(line) = lines.recv().await {
            socket.write_all(line.as_bytes()).await?;
            if lines.is_empty() {
                socket.flush().await?;
            }
            if let Some(bytes) = written.add(line.len()) {
                self.tell(ApiInput::Written(bytes)).await;
            }
        }
        Ok(())
    }

    fn has_token(&self, hello: &Value) -> bool {
        let given = hello["token"].as_str().unwrap_or_default().as_bytes();
        subtle::ConstantTimeEq::ct_eq(given, self.token.as_bytes()).into()
    }

    async fn tell(&self, input: ApiInput) {
        self.inputs.local(Input::Api(self.connection, input)).await;
    }
}

/// Tells a caller that the node cannot keep its connection, which took the last descriptor.
pub(super) async fn turn_away(mut stream: TcpStream) {
    let refusal = Message::response(Value::Null, Err(RpcError::failed(descriptors::SHORTAGE)));
    let answer = async {
        stream.write_all(refusal.to_line().as_bytes()).await?;
        // Closing with its `hello` unread would reset the connection, and could lose the answer.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = timeout(LAST_WORDS, answer).await;
}

/// Asks the system about the process and the project that `hello` names, off the loop.
async fn trace(hello: &Value, socket: &ReadHalf<'_>) -> Option<Origin> {
    let EditorProfile { pid, project, .. } = Message::params(hello.clone()).ok()?;
    let port = socket.peer_addr().ok().filter(|_| pid.is_some() || project.is_some())?.port();
    let trace = move || {
        let process = pid.and_then(|pid| process::confirm(pid, port));
        Origin {
            lineage: process.into_iter().flat_map(ProcessIdExt::lineage).collect(),
            folder: project.and_then(|project| std::fs::canonicalize(project).ok()),
        }
    };
    tokio::task::spawn_blocking(trace).await.ok()
}

impl Reader<'_> {
    /// The next line, until the stream ends.
    async fn next(&mut self) -> Option<ApiInput> {
        let refused = |refusal, error| ApiInput::Refused(refusal, Value::Null, error);
        let mut chunk = [0; 4096];
        loop {
            match self.lines.next_line() {
                Ok(Some(line)) => {
                    let malformed = |error| refused(ApiRefusal::Malformed, error);
                    return Some(Message::parse(line).map_or_else(malformed, ApiInput::Message));
                }
                Err(_) => {
                    let error = RpcError::new(RpcError::INVALID_REQUEST, ApiRefusal::TooLong);
                    return Some(refused(ApiRefusal::TooLong, error));
                }
                Ok(None) => {}
            }
            let length = self.socket.read(&mut chunk).await.ok().filter(|&length| length > 0)?;
            self.lines.push(&chunk[..length]);
        }
    }
}

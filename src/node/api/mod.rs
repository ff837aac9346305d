//! The local API's listener and its connections.

mod connection;

use std::collections::BTreeMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use playsync_node::node::{ApiInput, Input, Topic};
use playsync_node::session::Connection;
use playsync_protocol::api::NodeFile;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

use self::connection::{Task, turn_away};
use super::descriptors::{self, Spares};
use super::inputs::Inputs;

/// Dropping it closes every connection.
pub(super) struct Api {
    listener: TcpListener,
    file: NodeFile,
    inputs: Inputs,
    /// The node bounds what is queued. Dropping the second sender closes the connection.
    open: BTreeMap<Connection, (mpsc::UnboundedSender<Arc<str>>, oneshot::Sender<()>)>,
    accepted: u64,
    spares: Spares,
}

impl Api {
    pub(super) async fn bind(inputs: Inputs) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(|cause| {
            let advice = "check that the loopback interface is up";
            io::Error::new(cause.kind(), format!("cannot listen on 127.0.0.1: {cause}; {advice}"))
        })?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let port = listener.local_addr()?.port();
        let file = NodeFile::new(port, hex::encode(secret), std::process::id());
        let mut spares = Spares::default();
        spares.refill();
        Ok(Self { listener, file, inputs, open: BTreeMap::new(), accepted: 0, spares })
    }

    pub(super) fn file(&self) -> &NodeFile {
        &self.file
    }

    /// Returns the new connection, after the latest word on descriptors. Cancel-safe.
    pub(super) async fn accept(&mut self) -> [Input; 2] {
        let stream = loop {
            match self.listener.accept().await {
                Ok((stream, _)) => {
                    self.spares.refill();
                    if !self.spares.is_empty() {
                        break stream;
                    }
                    tokio::spawn(turn_away(stream));
                }
                // Most likely the node is out of descriptors.
                Err(_) if self.spares.give_one_up() => {}
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        };
        self.accepted += 1;
        let connection = Connection(self.accepted);
        let (sender, lines) = mpsc::unbounded_channel();
        let (closer, closed) = oneshot::channel();
        self.open.insert(connection, (sender, closer));
        let task = Task { connection, token: self.file.token.clone(), inputs: self.inputs.clone() };
        tokio::spawn(task.serve(stream, lines, closed));
        let warning = Input::Warning(Topic::Descriptors, descriptors::warning());
        [warning, Input::Api(connection, ApiInput::Opened)]
    }

    pub(super) fn write(&self, connection: Connection, line: Arc<str>) {
        // The task lives until its connection is closed here.
        self.open.get(&connection).map(|(lines, _)| lines.send(line));
    }

    pub(super) fn close(&mut self, connection: Connection) {
        self.open.remove(&connection);
    }
}

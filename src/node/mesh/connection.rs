//! One QUIC connection: a task that reports each step, and takes the next when the node says so.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use playsync_node::membership::{Input, LinkId};
use playsync_node::wire::{Close, Failure, Hello};
use playsync_protocol::limits;
use quinn::{Connection, Incoming, RecvStream, SendStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::channel::{self, Channel, close_of, failure_of, proven_id, read_frame};
use super::dialer::Dialer;
use super::endpoint::{RECEIVE_WINDOW, canonical};
use crate::node::inputs::{Inputs, Unreported};

const TLS_TIMEOUT: Duration = Duration::from_secs(8);

/// How a connection begins.
pub(super) enum Origin {
    Dial(Dialer, SocketAddr),
    Incoming(Box<Incoming>),
}

pub(super) enum Command {
    /// Go on: from the knock to the handshake, or from the preface to the frames.
    Proceed,
    Write(Arc<[u8]>),
    Pair(mpsc::Sender<Channel>),
}

pub(super) struct Handle {
    /// The node bounds the bytes that are queued.
    commands: mpsc::UnboundedSender<Command>,
    connection: Arc<OnceLock<Connection>>,
    task: AbortHandle,
}

pub(super) struct Task {
    id: LinkId,
    inputs: Inputs,
    connection: Arc<OnceLock<Connection>>,
}

type Commands = mpsc::UnboundedReceiver<Command>;

impl Handle {
    pub(super) fn command(&self, command: Command) {
        // If the task has ended, it has already reported that.
        let _ = self.commands.send(command);
    }

    pub(super) fn send_datagram(&self, bytes: Arc<[u8]>) {
        // A datagram that cannot be sent counts as lost, which its sender allows for.
        if let Some(connection) = self.connection.get() {
            let _ = connection.send_datagram(Bytes::from_owner(bytes));
        }
    }

    pub(super) fn connection(&self) -> Option<Connection> {
        self.connection.get().cloned()
    }

    pub(super) fn close(self, reason: Close) {
        self.connection.get().inspect(|connection| channel::close(connection, reason));
        self.task.abort();
    }

    /// Has the task say goodbye once the peer has every frame.
    pub(super) fn leave(self) -> Option<Connection> {
        self.connection()
    }
}

impl Task {
    pub(super) fn spawn(id: LinkId, origin: Origin, inputs: Inputs) -> Handle {
        let (sender, commands) = mpsc::unbounded_channel();
        let connection = Arc::<OnceLock<_>>::default();
        let task = Self { id, inputs, connection: connection.clone() };
        let task = tokio::spawn(async move {
            let failure = task.run(origin, commands).await.err();
            task.inputs.ordered(Input::Ended(id, failure)).await;
        });
        Handle { commands: sender, connection, task: task.abort_handle() }
    }

    /// Succeeds if the other side says goodbye.
    async fn run(&self, origin: Origin, mut commands: Commands) -> Result<(), Failure> {
        let mut channel = Box::pin(self.connect(origin, &mut commands)).await?;
        self.inputs.urgent(Input::Preface(self.id, channel.read_array().await?)).await;
        loop {
            let command = tokio::select! {
                Some(command) = commands.recv() => command,
                error = channel.connection.closed() => return Err(failure_of(error)),
            };
            match command {
                Command::Write(bytes) => channel.write(&bytes).await?,
                Command::Proceed => break,
                Command::Pair(guests) => {
                    let (guard, dropped) = oneshot::channel();
                    channel._guard = Some(guard);
                    drop(guests.try_send(channel));
                    return dropped.await.map_err(|_| Failure::Unreachable);
                }
            }
        }
        let hello = channel.read_frame(Hello::FRAME_BYTES).await?;
        self.inputs.urgent(Input::Frame(self.id, hello)).await;
        let Channel { connection, send, recv, .. } = channel;
        connection.set_receive_window(RECEIVE_WINDOW);
        let others = async {
            tokio::join!(self.read_datagrams(&connection), self.write(&connection, send, commands));
            std::future::pending().await
        };
        tokio::select! {
            ending = self.read_frames(&connection, recv) => ending,
            never = others => never,
        }
    }

    async fn connect(&self, origin: Origin, commands: &mut Commands) -> Result<Channel, Failure> {
        let is_dialled = matches!(origin, Origin::Dial(..));
        let connection = match origin {
            Origin::Dial(dialer, address) => {
                let round_trip = dialer.knock(address).await?;
                self.inputs.urgent(Input::Answered(self.id)).await;
                commands.recv().await.ok_or(Failure::Unreachable)?;
                dialer.connect(address, round_trip).await?
            }
            Origin::Incoming(incoming) => {
                let secured = timeout(TLS_TIMEOUT, *incoming).await;
                secured.map_err(|_| Failure::Unreachable)?.map_err(failure_of)?
            }
        };
        self.connection.get_or_init(|| connection.clone());
        self.inputs.urgent(Input::Secured(self.id, proven_id(&connection)?)).await;
        if !is_dialled {
            return Channel::accept(connection).await;
        }
        let Some(Command::Write(preface)) = commands.recv().await else {
            return Err(Failure::Unreachable);
        };
        let mut channel = Channel::open(connection).await?;
        channel.write(&preface).await.map(|()| channel)
    }

    async fn read_datagrams(&self, connection: &Connection) {
        while let Ok(bytes) = connection.read_datagram().await {
            let from = canonical(connection.remote_address());
            self.inputs.urgent(Input::Datagram(self.id, from, bytes.into())).await;
        }
    }

    async fn read_frames(&self, quic: &Connection, mut recv: RecvStream) -> Result<(), Failure> {
        while let Some(frame) = read_frame(&mut recv, limits::MESSAGE_BYTES).await? {
            self.inputs.ordered(Input::Frame(self.id, frame)).await;
        }
        match close_of(&quic.closed().await) {
            Some(Close::Goodbye) => Ok(()),
            Some(Close::Refused(refusal)) => Err(Failure::RefusedByPeer(refusal)),
            _ => Err(Failure::Unreachable),
        }
    }

    async fn write(&self, connection: &Connection, mut send: SendStream, mut commands: Commands) {
        let mut written = Unreported::default();
        while let Some(Command::Write(frame)) = commands.recv().await {
            if send.write_all(&frame).await.is_err() {
                return;
            }
            if let Some(bytes) = written.add(frame.len()) {
                self.inputs.ordered(Input::Written(self.id, bytes)).await;
            }
        }
        // Closing discards what has not been acknowledged.
        if send.finish().is_ok() {
            let _ = send.stopped().await;
        }
        channel::close(connection, Close::Goodbye);
    }
}

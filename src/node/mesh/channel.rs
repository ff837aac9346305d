use std::net::SocketAddr;

use playsync_certs::tls;
use playsync_node::wire::{Close, Failure, Refusal, frame_length};
use playsync_protocol::NodeId;
use quinn::rustls::pki_types::CertificateDer;
use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use tokio::io::AsyncReadExt;
use tokio::sync::oneshot;

use super::endpoint::canonical;

/// A connection and its one stream.
#[derive(Debug)]
pub(crate) struct Channel {
    pub(crate) connection: Connection,
    pub(super) send: SendStream,
    pub(super) recv: RecvStream,
    /// The key that the other side proved.
    pub(crate) peer: NodeId,
    /// Tells the node when a pairing that it has accepted is over.
    pub(super) _guard: Option<oneshot::Sender<()>>,
}

impl Channel {
    /// Opens the stream of a connection that we dialled.
    pub(super) async fn open(connection: Connection) -> Result<Self, Failure> {
        let peer = proven_id(&connection)?;
        let (send, recv) = connection.open_bi().await.map_err(failure_of)?;
        Ok(Self { connection, send, recv, peer, _guard: None })
    }

    /// Waits for the stream of a connection that we accepted.
    pub(super) async fn accept(connection: Connection) -> Result<Self, Failure> {
        let peer = proven_id(&connection)?;
        let (send, recv) = connection.accept_bi().await.map_err(failure_of)?;
        Ok(Self { connection, send, recv, peer, _guard: None })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        canonical(self.connection.remote_address())
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.send.write_all(bytes).await.map_err(|_| self.broken())
    }

    pub(crate) async fn read_array<const N: usize>(&mut self) -> Result<[u8; N], Failure> {
        let mut bytes = [0; N];
        self.recv.read_exact(&mut bytes).await.map(|()| bytes).map_err(|_| self.broken())
    }

    /// What follows the length of the next frame, which has at most `limit` bytes.
    pub(crate) async fn read_frame(&mut self, limit: usize) -> Result<Vec<u8>, Failure> {
        read_frame(&mut self.recv, limit).await?.ok_or_else(|| self.broken())
    }

    /// Why the stream ended early. No node ends it while the connection lasts.
    fn broken(&self) -> Failure {
        self.connection.close_reason().map_or(Refusal::Malformed.into(), failure_of)
    }
}

pub(super) fn failure_of(error: ConnectionError) -> Failure {
    // RFC 9001, section 4.8: these codes carry a TLS alert.
    let is_tls = |code: quinn::TransportErrorCode| (0x100..0x200).contains(&u64::from(code));
    match (&error, close_of(&error)) {
        (_, Some(Close::Refused(refusal))) => Failure::RefusedByPeer(refusal),
        (ConnectionError::TransportError(error), _) if is_tls(error.code) => {
            Failure::Refused(Refusal::Handshake)
        }
        (ConnectionError::ConnectionClosed(close), _) if is_tls(close.error_code) => {
            Failure::RefusedByPeer(Refusal::Handshake)
        }
        _ => Failure::Unreachable,
    }
}

/// What follows the length of the next frame, or nothing if the stream has ended.
pub(super) async fn read_frame(
    recv: &mut RecvStream,
    limit: usize,
) -> Result<Option<Vec<u8>>, Refusal> {
    let mut header = [0; 4];
    if recv.read_exact(&mut header).await.is_err() {
        return Ok(None);
    }
    let length = frame_length(header, limit)?;
    // The buffer grows with what arrives, not with what is claimed.
    let mut frame = Vec::with_capacity(length.min(4096));
    let read = AsyncReadExt::read_to_end(&mut recv.take(length as u64), &mut frame).await;
    Ok(read.is_ok_and(|read| read == length).then_some(frame))
}

pub(super) fn close(connection: &Connection, reason: Close) {
    connection.close(reason.code().into(), b"");
}

/// The reason that the other side gave, if it closed the connection.
pub(super) fn close_of(error: &ConnectionError) -> Option<Close> {
    let ConnectionError::ApplicationClosed(close) = error else { return None };
    Some(Close::from_code(close.error_code.into()))
}

pub(super) fn proven_id(connection: &Connection) -> Result<NodeId, Refusal> {
    let chain = connection.peer_identity().and_then(|any| any.downcast().ok());
    let chain: Box<Vec<CertificateDer>> = chain.ok_or(Refusal::Handshake)?;
    chain.first().and_then(|first| tls::peer_id(first).ok()).ok_or(Refusal::Handshake)
}

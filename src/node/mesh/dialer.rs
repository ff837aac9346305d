//! Outgoing connections.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use playsync_certs::{Identity, tls};
use playsync_node::wire::{Envelope, Failure, Preface, Purpose, Refusal, Summary};
use playsync_protocol::NodeId;
use playsync_protocol::status::Mode;
use quinn::crypto::rustls::QuicClientConfig;
use quinn::{ClientConfig, Connection, Endpoint};
use tokio::time::timeout;

use super::channel::{Channel, failure_of};
use super::endpoint;
use super::knock::knock;
use super::scope::Scope;

/// How long a node may take to answer a probe or a pairing.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(8);
/// Long enough for six tries of the first packet.
const TLS_TIMEOUT: Duration = Duration::from_secs(3);

type Dialled<T> = Result<T, Failure>;

/// Connects to single addresses.
#[derive(Debug, Clone)]
pub(crate) struct Dialer {
    pub(super) endpoint: Endpoint,
    config: ClientConfig,
    mode: Mode,
}

/// What a probe found.
#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) address: SocketAddr,
    pub(crate) id: NodeId,
    pub(crate) mode: Mode,
    pub(crate) summary: Summary,
}

impl Dialer {
    /// A dialer with a socket of its own, for a command that runs without a node.
    pub(crate) fn alone(identity: &Identity, scope: &Scope, mode: Mode) -> anyhow::Result<Self> {
        Self::new(endpoint::client(scope)?, identity, mode)
    }

    pub(super) fn new(endpoint: Endpoint, identity: &Identity, mode: Mode) -> anyhow::Result<Self> {
        let crypto = QuicClientConfig::try_from(tls::client_config(identity)?)?;
        Ok(Self { endpoint, config: ClientConfig::new(Arc::new(crypto)), mode })
    }

    /// Connects to a node that offers a pairing code.
    pub(crate) async fn pair(&self, address: SocketAddr) -> Dialled<Channel> {
        Ok(self.ask(address, Purpose::Pair).await?.0)
    }

    /// Asks the node at `address` about itself, without linking.
    pub(crate) async fn probe(&self, address: SocketAddr) -> Dialled<Answer> {
        let (mut channel, Preface { mode, .. }) = self.ask(address, Purpose::Probe).await?;
        let frame = timeout(ANSWER_TIMEOUT, channel.read_frame(Summary::FRAME_BYTES)).await;
        let envelope = Envelope::from_bytes(&frame.or(Err(Failure::Unreachable))??);
        let summary = envelope.and_then(|envelope| envelope.open()).or(Err(Refusal::Malformed))?;
        Ok(Answer { address, id: channel.peer, mode, summary })
    }

    /// Waits briefly until the other sides have been told of the connections that were dropped.
    pub(crate) async fn finish(self) {
        let _ = timeout(super::FAREWELL, self.endpoint.wait_idle()).await;
    }

    async fn ask(&self, address: SocketAddr, purpose: Purpose) -> Dialled<(Channel, Preface)> {
        let connection = self.connect(address, self.knock(address).await?).await?;
        let mut channel = Channel::open(connection).await?;
        channel.write(&Preface::new(self.mode, purpose).to_bytes()).await?;
        let preface = timeout(ANSWER_TIMEOUT, channel.read_array()).await;
        Ok((channel, Preface::from_bytes(&preface.map_err(|_| Failure::Unreachable)??)?))
    }

    pub(super) async fn knock(&self, address: SocketAddr) -> Dialled<Duration> {
        let local = self.endpoint.local_addr().map_err(|_| Failure::Unreachable)?;
        // Not every system stops a socket on loopback from sending elsewhere.
        if local.ip().is_loopback() && !address.ip().is_loopback() {
            return Err(Failure::Unreachable);
        }
        knock(address).await.map_err(|_| Failure::Unreachable)
    }

    /// Connects. A peer that was slow to answer the knock gets more time, and fewer
    /// retransmissions.
    pub(super) async fn connect(
        &self,
        address: SocketAddr,
        knock: Duration,
    ) -> Dialled<Connection> {
        let mut config = self.config.clone();
        config.transport_config(endpoint::transport(knock));
        let connecting = self.endpoint.connect_with(config, address, tls::SERVER_NAME);
        let secured =
            timeout(TLS_TIMEOUT + 8 * knock, connecting.map_err(|_| Failure::Unreachable)?).await;
        secured.map_err(|_| Failure::Unreachable)?.map_err(failure_of)
    }
}

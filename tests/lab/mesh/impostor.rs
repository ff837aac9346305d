//! A peer that speaks QUIC like a node, and then says whatever a test wants.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use playsync_certs::{Identity, tls};
use playsync_node::membership::Boot;
use playsync_node::wire::{Close, Envelope, Heartbeat, Hello, Preface, Purpose};
use playsync_protocol::status::Mode;
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{ClientConfig, Connection, ConnectionError, Endpoint, RecvStream, SendStream};

use crate::harness::{DEADLINE, Host};

pub(crate) struct Impostor {
    pub(crate) connection: Connection,
    send: SendStream,
    recv: RecvStream,
}

/// Runs `script` on the network of `host`.
pub(crate) fn play<T: Send>(host: &Host, script: impl AsyncFnOnce() -> T + Send) -> T {
    host.within(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let limited = async { tokio::time::timeout(2 * DEADLINE, script()).await };
        runtime.block_on(limited).expect("the impostor's script never ended")
    })
}

/// Where the node of `host` listens.
pub(crate) fn node_of(host: &Host) -> SocketAddr {
    (host.address(), 8053).into()
}

/// An endpoint at `address`, with a key of its own.
pub(crate) fn endpoint(address: &str) -> Endpoint {
    let crypto = QuicServerConfig::try_from(tls::server_config(&Identity::generate()).unwrap());
    let server = quinn::ServerConfig::with_crypto(Arc::new(crypto.unwrap()));
    Endpoint::server(server, address.parse().unwrap()).unwrap()
}

/// The first packet of `count` different handshakes.
pub(crate) async fn first_packets(count: usize) -> Vec<Vec<u8>> {
    let from = endpoint("127.0.0.1:0");
    let trap = UdpSocket::bind("127.0.0.1:0").unwrap();
    trap.set_nonblocking(true).unwrap();
    let trap = tokio::net::UdpSocket::from_std(trap).unwrap();
    let config = stranger();
    let mut packets = Vec::new();
    let mut packet = [0; 1500];
    while packets.len() < count {
        let to = trap.local_addr().unwrap();
        let _attempt = from.connect_with(config.clone(), to, tls::SERVER_NAME).unwrap();
        let length = trap.recv(&mut packet).await.unwrap();
        packets.push(packet[..length].to_vec());
    }
    packets
}

/// A client configuration with a new key.
pub(crate) fn stranger() -> ClientConfig {
    let crypto = QuicClientConfig::try_from(tls::client_config(&Identity::generate()).unwrap());
    let mut transport = quinn::TransportConfig::default();
    transport.initial_rtt(Duration::from_millis(30));
    let mut config = ClientConfig::new(Arc::new(crypto.unwrap()));
    config.transport_config(Arc::new(transport));
    config
}

impl Impostor {
    /// Finishes TLS under a new key, and says nothing yet.
    pub(crate) async fn connect(from: &Endpoint, node: SocketAddr) -> Self {
        let connecting = from.connect_with(stranger(), node, tls::SERVER_NAME).unwrap();
        let connection = connecting.await.unwrap();
        let (send, recv) = connection.open_bi().await.unwrap();
        Self { connection, send, recv }
    }

    /// Greets a node in LAN mode as `name`, and keeps the link alive.
    pub(crate) async fn link(from: &Endpoint, node: SocketAddr, name: &str) -> Self {
        let mut impostor = Self::connect(from, node).await;
        let hello = Hello { boot: Boot(1), serial: 0, name: name.into(), release: "9.9".into() };
        let hello = Envelope::seal(&hello);
        impostor.write(&Preface::new(Mode::Lan, Purpose::Link).to_bytes()).await;
        impostor.write(&hello.to_frame().unwrap()).await;
        let connection = impostor.connection.clone();
        let beat = Heartbeat { sent: 0, asks: false, watches: true, echo: None };
        let beat = Envelope::seal(&beat).to_datagram();
        tokio::spawn(async move {
            while connection.send_datagram(beat.clone().into()).is_ok() {
                tokio::time::sleep(Duration::from_millis(700)).await;
            }
        });
        impostor
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) {
        self.send.write_all(bytes).await.unwrap();
    }

    pub(crate) fn datagram(&self, bytes: &[u8]) {
        self.connection.send_datagram(bytes.to_vec().into()).unwrap();
    }

    /// Waits for the node to hang up. Returns why it did, and all that it had written.
    pub(crate) async fn closed(mut self) -> (Close, Vec<u8>) {
        let mut written = Vec::new();
        while let Ok(Some(chunk)) = self.recv.read_chunk(usize::MAX, true).await {
            written.extend(chunk.bytes);
        }
        match self.connection.closed().await {
            ConnectionError::ApplicationClosed(close) => {
                (Close::from_code(close.error_code.into()), written)
            }
            other => panic!("the node gave no reason: {other}"),
        }
    }
}

/// Waits for the status of `host` without holding up the impostors' connections.
pub(crate) async fn wait_status(
    host: &Host,
    what: &'static str,
    condition: impl FnMut(&crate::harness::Status) -> bool + Send + 'static,
) -> crate::harness::Status {
    let host = host.clone();
    tokio::task::spawn_blocking(move || host.wait_status(what, condition)).await.unwrap()
}

//! The QUIC endpoint, and quinn's settings for a LAN.

use std::any::Any;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use playsync_certs::{Identity, tls};
use quinn::congestion::{Controller, ControllerFactory};
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, ServerConfig, TransportConfig, VarInt};

use super::scope::Scope;
use super::socket::Socket;
use crate::address::DEFAULT_PORT;

/// What a welcome peer may send ahead of our reading. A stranger gets [`GREETING_WINDOW`].
pub(super) const RECEIVE_WINDOW: VarInt = VarInt::from_u32(256 << 10);
const GREETING_WINDOW: VarInt = VarInt::from_u32(8 << 10);
/// What a stream of files may have on its way.
const FILES_WINDOW: u32 = 768 << 10;
/// Stream bytes in flight. It is far below [`FixedWindow`], so a datagram always has room.
const SEND_WINDOW: u64 = 64 << 10;
/// Heartbeats end a link long before this. It is for connections that have none.
const IDLE_TIMEOUT_MS: VarInt = VarInt::from_u32(15_000);
/// Assumed until one is measured. The default of 333 ms makes one lost packet cost a second.
const FIRST_ROUND_TRIP: Duration = Duration::from_millis(20);

/// An endpoint that accepts and dials, on `port`, or else the usual one, or else any.
pub(super) fn listen(identity: &Identity, scope: &Scope, port: Option<u16>) -> Result<Endpoint> {
    let socket = match port {
        Some(port) => bind(scope, port).with_context(|| {
            format!("cannot open UDP port {port}; choose another --port, or leave it out")
        }),
        None => (bind(scope, DEFAULT_PORT).or_else(|_| bind(scope, 0)))
            .context("cannot open any UDP port"),
    }?;
    let crypto = QuicServerConfig::try_from(tls::server_config(identity)?)?;
    let mut server = ServerConfig::with_crypto(Arc::new(crypto));
    server
        .transport_config(transport(FIRST_ROUND_TRIP))
        .max_incoming(512)
        .incoming_buffer_size(8 << 10)
        .incoming_buffer_size_total(1 << 20);
    open(socket, Some(server))
}

/// An endpoint that only dials.
pub(super) fn client(scope: &Scope) -> Result<Endpoint> {
    open(bind(scope, 0).context("cannot open any UDP port")?, None)
}

/// `address` as people write it: a dual-stack socket reports IPv4 peers in an IPv6 form.
pub(super) fn canonical(address: SocketAddr) -> SocketAddr {
    let IpAddr::V4(ip) = address.ip().to_canonical() else { return address };
    (ip, address.port()).into()
}

fn open(socket: Socket, server: Option<ServerConfig>) -> Result<Endpoint> {
    let socket = Arc::new(socket);
    let runtime = Arc::new(quinn::TokioRuntime);
    Ok(Endpoint::new_with_abstract_socket(EndpointConfig::default(), server, socket, runtime)?)
}

fn bind(scope: &Scope, port: u16) -> io::Result<Socket> {
    if let Scope::Loopback(ip) = scope {
        return Socket::bind((*ip, port).into());
    }
    Socket::bind((Ipv6Addr::UNSPECIFIED, port).into()).or_else(|error| match error.kind() {
        io::ErrorKind::AddrInUse => Err(error),
        // IPv6 is switched off.
        _ => Socket::bind((Ipv4Addr::UNSPECIFIED, port).into()),
    })
}

/// The settings of a connection whose `round_trip` is expected to be about this.
pub(super) fn transport(round_trip: Duration) -> Arc<TransportConfig> {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .receive_window(GREETING_WINDOW)
        .stream_receive_window(FILES_WINDOW.into())
        .send_window(SEND_WINDOW)
        .datagram_receive_buffer_size(Some(32 << 10))
        .datagram_send_buffer_size(32 << 10)
        .max_idle_timeout(Some(IDLE_TIMEOUT_MS.into()))
        .initial_rtt(round_trip.max(FIRST_ROUND_TRIP))
        .mtu_discovery_config(None)
        .congestion_controller_factory(Arc::new(FixedWindow));
    Arc::new(transport)
}

/// Makes room for a stream of files, which has its own window and so leaves the link's as they were.
pub(crate) fn widen_for_files(connection: &quinn::Connection) {
    connection.set_max_concurrent_bi_streams(2u8.into());
    connection.set_send_window(SEND_WINDOW + u64::from(FILES_WINDOW));
    connection.set_receive_window((2 * FILES_WINDOW).into());
}

/// A congestion window that loss does not shrink. On Wi-Fi loss is noise, not congestion, and a
/// collapsed window would hold an intent back. [`SEND_WINDOW`] is what limits the traffic.
#[derive(Clone, Copy)]
struct FixedWindow;

impl Controller for FixedWindow {
    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        16 * SEND_WINDOW
    }

    fn initial_window(&self) -> u64 {
        self.window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(*self)
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for FixedWindow {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        self.clone_box()
    }
}

//! Asks whether any QUIC server is at an address, before a handshake is spent on it.
//!
//! Linux keeps packets for a host that does not answer ARP, and charges them to the socket that
//! sent them. A dozen handshakes with machines that are switched off would fill the endpoint's
//! send buffer and silence every live link. A knock has a socket of its own, and needs no key.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use tokio::net::UdpSocket;
use tokio::time::{Instant, timeout};

/// How long each try waits for an answer, to it or to an earlier one.
const WAITS_MS: [u64; 6] = [50, 100, 200, 350, 600, 700];
/// A long header with a version that RFC 9000, section 15, reserves for making a server list its
/// own, and two empty connection ids.
const HEADER: [u8; 7] = [0xc0, 0x1a, 0x2a, 0x3a, 0x4a, 0, 0];
/// A server ignores anything shorter.
const BYTES: usize = 1200;

/// How long `address` took to answer, if less than 2 s. A closed port or a missing route fails at once.
pub(super) async fn knock(address: SocketAddr) -> io::Result<Duration> {
    let from: IpAddr = match (address, address.ip().is_loopback()) {
        (SocketAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (SocketAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (SocketAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (SocketAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind((from, 0)).await?;
    socket.connect(address).await?;
    let mut packet = [0; BYTES];
    let mut answer = [0; BYTES];
    packet[..HEADER.len()].copy_from_slice(&HEADER);
    let began = Instant::now();
    for wait in WAITS_MS.map(Duration::from_millis) {
        socket.send(&packet).await?;
        if let Ok(received) = timeout(wait, socket.recv(&mut answer)).await {
            return received.map(|_| began.elapsed());
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

//! Which ports are bound, and by whom, read from the system's tables.
//!
//! Binding one as a test could make the server's own bind fail, and connecting
//! would look like a player, and says nothing about UDP.

#[cfg(target_os = "linux")]
mod diag;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

use std::collections::BTreeSet;

#[cfg(target_os = "linux")]
pub(crate) use self::linux::{Socket, dynamic_ports, has_tcp_listener, sockets};
#[cfg(not(target_os = "linux"))]
pub(crate) use self::portable::{Socket, dynamic_ports, has_tcp_listener, sockets};

pub(crate) fn sockets_on(ports: &BTreeSet<u16>) -> BTreeSet<Socket> {
    sockets().filter(|socket| ports.contains(&socket.port)).collect()
}

/// Whether something on this machine listens on TCP `port`, or has bound UDP `port`.
pub(crate) fn is_bound(port: u16) -> bool {
    !sockets_on(&BTreeSet::from([port])).is_empty()
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, UdpSocket};
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn tcp_and_udp_sockets_are_seen_with_their_holder() {
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let own = std::process::id();
        for address in [tcp.local_addr(), udp.local_addr()] {
            let ports = BTreeSet::from([address.unwrap().port()]);
            assert!(sockets_on(&ports).iter().any(|socket| socket.is_held_by(own)));
            assert_soon(|| {
                portable::sockets()
                    .any(|found| ports.contains(&found.port) && found.is_held_by(own))
            });
        }
        assert_soon(|| portable::has_tcp_listener(tcp.local_addr().unwrap().port()) == Some(true));
    }

    /// `listeners` names one holder a socket, and a child that another test has forked holds ours
    /// too until it executes.
    #[track_caller]
    fn assert_soon(is_seen: impl Fn() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(20);
        while !is_seen() {
            assert!(Instant::now() < deadline, "the socket was not seen");
        }
    }
}

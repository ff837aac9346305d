//! Notices when macOS keeps this node off the local network.
//!
//! Nothing tells a program so, but its sends fail with EHOSTUNREACH. The permission is that of the
//! app which started the node, so a command in a terminal cannot test it.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use playsync_node::node::{Input, Topic};
use socket2::{Domain, Socket, Type};

use super::scope::Scope;
use crate::node::inputs::Inputs;

const CHECK_PERIOD: Duration = Duration::from_secs(5);
/// The group of mDNS, and the port that discards.
const NOWHERE: ([u8; 4], u16) = ([224, 0, 0, 251], 9);
const DENIED: &str = "macOS keeps this node off the local network; in System Settings > Privacy & \
                      Security > Local Network, allow the editor or terminal that started it, or \
                      run `playsync node --stop` and then `playsync node` in Terminal";

pub(super) async fn watch(scope: Scope, inputs: Inputs) {
    loop {
        let mut interfaces = scope.interfaces();
        interfaces.retain(|one| !one.is_loopback() && !one.is_p2p());
        let sends = interfaces.iter().filter_map(|one| match one.ip() {
            IpAddr::V4(own) => Some(send_from(own)),
            IpAddr::V6(_) => None,
        });
        let warning = is_denied(sends).then(|| DENIED.to_owned());
        inputs.local(Input::Warning(Topic::LocalNetwork, warning)).await;
        tokio::time::sleep(CHECK_PERIOD).await;
    }
}

/// A host that is switched off gives the same error, which is why the sends go to a group.
fn is_denied(sends: impl IntoIterator<Item = io::Result<()>>) -> bool {
    let errors: Option<Vec<_>> = sends.into_iter().map(Result::err).collect();
    errors.is_some_and(|all| all.iter().any(|error| error.kind() == io::ErrorKind::HostUnreachable))
}

/// With no hops to live, the datagram passes the system's check and never leaves the machine.
fn send_from(own: Ipv4Addr) -> io::Result<()> {
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    socket.set_nonblocking(true)?;
    socket.set_multicast_if_v4(&own)?;
    socket.set_multicast_ttl_v4(0)?;
    socket.send_to(&[0], &SocketAddr::from(NOWHERE).into()).map(drop)
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::{HostUnreachable, NetworkDown};

    use super::*;

    #[test]
    fn the_permission_is_blamed_only_if_no_interface_can_send() {
        let failed = |kind: io::ErrorKind| Err(kind.into());
        assert!(is_denied([failed(HostUnreachable), failed(NetworkDown)]));
        assert!(!is_denied([failed(HostUnreachable), Ok(())]));
        assert!(!is_denied([failed(NetworkDown)]));
        assert!(!is_denied([]));
    }
}

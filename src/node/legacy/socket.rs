use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use if_addrs::{IfAddr, Interface};
use socket2::{Domain, Socket, Type};

/// Linux routes this to every socket on the machine, even with no network at all.
const LOOPBACK_BROADCAST: Ipv4Addr = Ipv4Addr::new(127, 255, 255, 255);

/// A socket that shares `address` with other programs, as legacy editors and mDNS responders do.
pub(crate) fn bind_shared(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    socket.set_reuse_address(true)?;
    #[cfg(unix)]
    socket.set_reuse_port(true)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    socket.bind(&address.into()).map(|()| socket)
}

/// Broadcasts on each network, since 255.255.255.255 leaves by one interface only.
///
/// It fails only if there are networks, and none took it.
pub(super) fn broadcast(text: &str, interfaces: &[Interface], port: u16) -> io::Result<()> {
    let networks = interfaces.iter().filter(|interface| !interface.is_loopback());
    let networks = networks.filter_map(|interface| match &interface.addr {
        IfAddr::V4(address) => Some((address.broadcast?, address.ip)),
        IfAddr::V6(_) => None,
    });
    let send = |(to, from): (Ipv4Addr, Ipv4Addr)| {
        let socket = UdpSocket::bind((from, 0))?;
        socket.set_broadcast(true)?;
        socket.set_nonblocking(true)?;
        socket.send_to(text.as_bytes(), (to, port)).map(drop)
    };
    let sent = BTreeMap::from_iter(networks).into_iter().map(send).reduce(Result::or);
    sent.unwrap_or_else(|| send((LOOPBACK_BROADCAST, Ipv4Addr::LOCALHOST)).or(Ok(())))
}

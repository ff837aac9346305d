use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use if_addrs::{IfAddr, Interface};
use socket2::{Domain, Protocol, Socket, Type};

/// Linux routes this to every socket on the machine, even with no network at all.
const LOOPBACK_BROADCAST: Ipv4Addr = Ipv4Addr::new(127, 255, 255, 255);

/// Binds `port` the way the legacy script does, so that both can have it.
pub(crate) fn bind_shared(port: u16) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, Some(Protocol::UDP))?;
    socket.set_reuse_address(true)?;
    #[cfg(unix)]
    socket.set_reuse_port(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)).into())?;
    Ok(socket.into())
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

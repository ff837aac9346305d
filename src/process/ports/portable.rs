//! Asks the tables of sockets that Windows and macOS keep.

use std::net::IpAddr;

use listeners::{Protocol, SocketState};

/// A TCP socket that listens, or a UDP socket that is bound.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Socket {
    pub port: u16,
    address: IpAddr,
    pub is_tcp: bool,
    pid: u32,
}

impl Socket {
    pub(crate) fn is_held_by(self, pid: u32) -> bool {
        self.pid == pid
    }
}

pub(crate) fn sockets() -> impl Iterator<Item = Socket> {
    all().into_iter().flatten()
}

/// The ports that the system gives to a socket which asks for none.
#[cfg(not(target_os = "linux"))]
pub(crate) fn dynamic_ports() -> std::ops::RangeInclusive<u16> {
    49152..=u16::MAX
}

/// Whether something on this machine listens on TCP `port`, if the system tells.
pub(crate) fn has_tcp_listener(port: u16) -> Option<bool> {
    Some(all()?.any(|socket| socket.port == port && socket.is_tcp))
}

fn all() -> Option<impl Iterator<Item = Socket>> {
    let all = listeners::get_all().ok()?.into_iter();
    let bound =
        all.filter(|found| found.protocol == Protocol::UDP || found.state == SocketState::Listen);
    Some(bound.map(|found| Socket {
        port: found.socket.port(),
        address: found.socket.ip(),
        is_tcp: found.protocol == Protocol::TCP,
        pid: found.process.pid,
    }))
}

//! Whether a port is bound, read from the system's tables.
//!
//! Binding it as a test could make the server's own bind fail, and connecting
//! would look like a player, and says nothing about UDP.

/// Whether something on this machine listens on TCP `port`, or has bound UDP `port`.
#[cfg(not(target_os = "linux"))]
pub(crate) fn is_bound(port: u16) -> bool {
    use listeners::{Protocol, SocketState};
    let mut sockets = listeners::get_all().unwrap_or_default().into_iter();
    sockets.any(|listener| {
        listener.socket.port() == port
            && (listener.protocol == Protocol::UDP || listener.state == SocketState::Listen)
    })
}

/// Whether something on this machine listens on TCP `port`, if the system tells.
#[cfg(not(target_os = "linux"))]
pub(crate) fn has_tcp_listener(port: u16) -> Option<bool> {
    use listeners::{Protocol, SocketState};
    let mut sockets = listeners::get_all().ok()?.into_iter();
    Some(sockets.any(|found| {
        found.socket.port() == port
            && found.protocol == Protocol::TCP
            && found.state == SocketState::Listen
    }))
}

#[cfg(target_os = "linux")]
pub(crate) fn has_tcp_listener(port: u16) -> Option<bool> {
    let read = |table| std::fs::read_to_string(format!("/proc/net/{table}"));
    // A machine without IPv6 has no table for it.
    Some(in_proc(&read("tcp").ok()?, port) || in_proc(&read("tcp6").unwrap_or_default(), port))
}

/// `listeners` would read every process's descriptors here, and miss other users' sockets.
#[cfg(target_os = "linux")]
pub(crate) fn is_bound(port: u16) -> bool {
    let read = |table| std::fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default();
    ["tcp", "tcp6", "udp", "udp6"].into_iter().any(|table| in_proc(&read(table), port))
}

#[cfg(target_os = "linux")]
fn in_proc(table: &str, port: u16) -> bool {
    let suffix = format!(":{port:04X}");
    table.lines().any(|row| {
        let mut addresses = row.split_whitespace().skip(1);
        addresses.next().is_some_and(|local| local.ends_with(&suffix))
            && addresses.next().is_some_and(|remote| remote.ends_with(":0000"))
    })
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, UdpSocket};

    use super::*;

    #[test]
    fn tcp_and_udp_sockets_are_seen() {
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        assert!(is_bound(tcp.local_addr().unwrap().port()));
        assert!(is_bound(udp.local_addr().unwrap().port()));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_closing_connection_is_not_a_listener() {
        assert!(!in_proc("0: 0100007F:1E61 0100007F:C350 06", 7777));
        assert!(in_proc("0: 0100007F:1E61 00000000:0000 0A", 7777));
    }
}

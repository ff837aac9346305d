//! Asks the tables of sockets that Windows and macOS keep.

use std::net::{Ipv4Addr, SocketAddr};

use listeners::Protocol;

use crate::process::{ProcessId, ProcessIdExt};

/// The process `pid`, if it is behind the connection from `port` of 127.0.0.1.
pub(crate) fn confirm(pid: u32, port: u16) -> Option<ProcessId> {
    let claimed = ProcessId::of(pid)?;
    let from = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let sockets = listeners::get_all().ok()?.into_iter();
    let sockets =
        sockets.filter(|socket| socket.protocol == Protocol::TCP && socket.socket == from);
    let mut holders = sockets.filter_map(|socket| ProcessId::of(socket.process.pid));
    holders.any(|holder| super::speaks_for(holder, claimed)).then_some(claimed)
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_process_is_confirmed_only_for_a_connection_that_it_holds() {
        let node = TcpListener::bind("127.0.0.1:0").unwrap();
        let editor = TcpStream::connect(node.local_addr().unwrap()).unwrap();
        let pid = std::process::id();
        let port = editor.local_addr().unwrap().port();
        assert_eq!(confirm(pid, port), ProcessId::of(pid));
        assert_eq!(confirm(pid, 1), None);
    }
}

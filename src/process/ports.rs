//! Whether a port is bound, read from the system's tables.
//!
//! Binding it as a test could make the server's own bind fail, and connecting
//! would look like a player, and says nothing about UDP.

use std::fs;
use std::process::Command;

use super::platform;

/// Whether something on this machine listens on TCP `port`, or has bound UDP `port`.
pub(crate) fn is_bound(port: u16) -> bool {
    if cfg!(target_os = "linux") {
        let read = |table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default();
        return ["tcp", "tcp6", "udp", "udp6"].into_iter().any(|t| in_proc(&read(t), port));
    }
    let program = if cfg!(target_os = "macos") { "/usr/sbin/netstat" } else { "netstat" };
    let listing = platform::run_tool(Command::new(program).arg("-an"));
    listing.is_ok_and(|listing| in_netstat(&String::from_utf8_lossy(&listing.stdout), port))
}

fn in_proc(table: &str, port: u16) -> bool {
    let suffix = format!(":{port:04X}");
    table.lines().any(|row| {
        let mut addresses = row.split_whitespace().skip(1);
        addresses.next().is_some_and(|local| local.ends_with(&suffix))
            && addresses.next().is_some_and(|remote| remote.ends_with(":0000"))
    })
}

/// Windows translates the word LISTENING, so a listener is known by having no remote end.
fn in_netstat(listing: &str, port: u16) -> bool {
    let port = port.to_string();
    listing.lines().any(|row| {
        let mut ports = row.split_whitespace().filter_map(|word| word.rsplit_once([':', '.']));
        ports.next().is_some_and(|(_, local)| local == port)
            && ports.next().is_some_and(|(_, remote)| matches!(remote, "*" | "0"))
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
    fn a_closing_connection_is_not_a_listener() {
        assert!(!in_proc("0: 0100007F:1E61 0100007F:C350 06", 7777));
        assert!(in_proc("0: 0100007F:1E61 00000000:0000 0A", 7777));
    }

    #[test]
    fn netstat_is_understood_on_macos_and_on_windows_in_any_language() {
        let listing = "\
            tcp46  0  0  *.7001          *.*             LISTEN
            udp4   0  0  127.0.0.1.7002  *.*
            TCP    [::]:7003       [::]:0          ABHÖREN
            UDP    0.0.0.0:7004    *:*
            tcp4   0  0  127.0.0.1.7005  127.0.0.1.7006  TIME_WAIT
            TCP    127.0.0.1:7007  127.0.0.1:7008  WARTEND
            TCP    0.0.0.0:17009   0.0.0.0:0       LISTENING";
        let bound: Vec<_> = (7000..7010).filter(|port| in_netstat(listing, *port)).collect();
        assert_eq!(bound, [7001, 7002, 7003, 7004]);
    }
}

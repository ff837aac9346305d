//! Reads `/proc`. `listeners` would read every process's descriptors, and miss other users' sockets.

use std::fs;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// The state of a TCP socket that listens. No UDP socket has it.
const LISTENING: &str = "0A";

/// A TCP socket that listens, or a UDP socket that is bound.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Socket {
    pub port: u16,
    pub is_tcp: bool,
    inode: u64,
}

impl Socket {
    /// False for another user's process, whose descriptors cannot be read.
    pub(crate) fn is_held_by(self, pid: u32) -> bool {
        let name = PathBuf::from(format!("socket:[{}]", self.inode));
        let mut descriptors =
            fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        descriptors.any(|entry| fs::read_link(entry.path()).is_ok_and(|link| link == name))
    }

    fn parse(row: &str) -> Option<Self> {
        let fields: Vec<_> = row.split_whitespace().collect();
        let [_, local, remote, state, _, _, _, _, _, inode, ..] = fields[..] else { return None };
        let port = u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()?;
        let is_tcp = state == LISTENING;
        remote.ends_with(":0000").then_some(Self { port, is_tcp, inode: inode.parse().ok()? })
    }
}

pub(crate) fn sockets() -> impl Iterator<Item = Socket> {
    ["tcp", "tcp6", "udp", "udp6"].into_iter().filter_map(read).flatten()
}

/// The ports that the system gives to a socket which asks for none.
pub(crate) fn dynamic_ports() -> RangeInclusive<u16> {
    let text = fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
    let mut ends = text.split_whitespace().filter_map(|end| end.parse().ok());
    ends.next().unwrap_or(32768)..=ends.next().unwrap_or(60999)
}

/// Whether something on this machine listens on TCP `port`, if the system tells.
pub(crate) fn has_tcp_listener(port: u16) -> Option<bool> {
    // A machine without IPv6 has no table for it.
    let mut sockets = read("tcp")?.into_iter().chain(read("tcp6").unwrap_or_default());
    Some(sockets.any(|socket| socket.port == port))
}

fn read(table: &str) -> Option<Vec<Socket>> {
    let listeners = match table {
        "tcp" => super::diag::tcp_listeners(super::diag::IPV4),
        "tcp6" => super::diag::tcp_listeners(super::diag::IPV6),
        _ => None,
    };
    if let Some(listeners) = listeners {
        return Some(
            listeners
                .into_iter()
                .map(|(port, inode)| Socket { port, is_tcp: true, inode })
                .collect(),
        );
    }
    let text = fs::read_to_string(format!("/proc/net/{table}")).ok()?;
    Some(text.lines().filter_map(Socket::parse).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closing_connection_is_not_a_listener() {
        let parse = |start| Socket::parse(&format!("0: {start} 0:0 00:0 0 1000 0 42 1"));
        assert_eq!(parse("0100007F:1E61 0100007F:C350 06"), None);
        assert_eq!(
            parse("0100007F:1E61 00000000:0000 0A"),
            Some(Socket { port: 7777, is_tcp: true, inode: 42 })
        );
    }
}

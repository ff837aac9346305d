//! Whether mDNS can work: on this machine, and across the network.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, UdpSocket};
use std::time::{Duration, Instant};

use if_addrs::Interface;

use super::finding::{Check, Finding};
use super::firewall;
use super::setup::Setup;
use super::survey::Survey;
use crate::node::legacy::bind_shared;

const PORT: u16 = 5353;
const GROUP_V4: Ipv4Addr = Ipv4Addr::new(224, 0, 0, 251);
const GROUP_V6: Ipv6Addr = Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 0, 0xfb);
const TRIES: u32 = 3;
const PATIENCE: Duration = Duration::from_millis(150);

/// Sends a query on each interface and listens for the copy that the system loops back, which
/// passes through this machine's firewall.
pub(super) fn check(setup: &Setup) -> Vec<Finding> {
    if !setup.discovers() {
        return vec![Check::Multicast.ok("not used: nodes are found by --peer and from memory")];
    }
    let mut interfaces = setup.scope.interfaces();
    interfaces.retain(|one| !one.is_loopback() && !one.is_p2p());
    // IPv4 comes last, and so is what is tried wherever an interface has it.
    interfaces.sort_by_key(|one| one.ip().is_ipv4());
    let by_name: BTreeMap<_, _> = interfaces.iter().map(|one| (&one.name, one)).collect();
    let results: Vec<_> = by_name.into_iter().map(|(name, one)| (name, echo(one))).collect();

    // Bridges of containers and VPNs often carry no multicast, and need none.
    let any_works = results.iter().any(|(_, result)| result.is_ok());
    let complain = if any_works { Check::warning } else { Check::problem };
    let allow = firewall::allow(std::env::consts::OS, PORT);
    let finding = |(name, result): (_, io::Result<()>)| match result {
        Ok(()) => Check::Multicast.ok(format!("this machine sends and receives mDNS on {name}")),
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => complain(
            Check::Multicast,
            format!("mDNS cannot be used on {name}: another program keeps UDP {PORT} to itself"),
            format!("find it with `{}`, or use --peer", firewall::find_holder(PORT)),
        ),
        Err(error) => complain(
            Check::Multicast,
            format!("mDNS is blocked on {name}: {error}"),
            format!("{allow}; or name other nodes with --peer"),
        ),
    };
    results.into_iter().map(finding).collect()
}

/// A node that answers and was not announced shows that the network in between drops multicast.
pub(super) fn compare(setup: &Setup, survey: &Survey) -> Option<Finding> {
    let announced = |id| survey.nodes.iter().any(|node| node.announced_id() == Some(id));
    let unheard = survey.answers().filter(|answer| !announced(answer.id));
    let hosts: Vec<_> = unheard.map(|answer| answer.address.ip().to_string()).collect();
    (setup.discovers() && !hosts.is_empty()).then(|| {
        Check::Multicast.warning(
            format!("mDNS does not arrive from {}, where a node answers", hosts.join(", ")),
            format!(
                "keep naming it with --peer, or check that it has discovery on, that both machines \
                 let UDP {PORT} in, and that no router or Wi-Fi setting between them drops multicast"
            ),
        )
    })
}

fn echo(interface: &Interface) -> io::Result<()> {
    let (socket, group) = join(interface)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    // A well-formed query, for the address of a name that nobody has.
    let name = format!("\x19playsync-{:016x}\x05local\0", fastrand::u64(..));
    let query = [b"\0\0\0\0\0\x01\0\0\0\0\0\0", name.as_bytes(), b"\0\x01\0\x01"].concat();
    let mut packet = [0; 9000];
    for _ in 0..TRIES {
        socket.send_to(&query, group)?;
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            if socket.recv(&mut packet).is_ok_and(|length| packet[..length] == query) {
                return Ok(());
            }
        }
    }
    Err(io::Error::other("a query to the group does not come back"))
}

fn join(interface: &Interface) -> io::Result<(UdpSocket, SocketAddr)> {
    match interface.ip() {
        IpAddr::V4(own) => {
            let socket = bind_shared((Ipv4Addr::UNSPECIFIED, PORT).into())?;
            socket.join_multicast_v4(&GROUP_V4, &own)?;
            socket.set_multicast_if_v4(&own)?;
            Ok((socket.into(), (GROUP_V4, PORT).into()))
        }
        IpAddr::V6(_) => {
            let index = interface.index.unwrap_or(0);
            let socket = bind_shared((Ipv6Addr::UNSPECIFIED, PORT).into())?;
            socket.join_multicast_v6(&GROUP_V6, index)?;
            socket.set_multicast_if_v6(index)?;
            Ok((socket.into(), SocketAddrV6::new(GROUP_V6, PORT, 0, index).into()))
        }
    }
}

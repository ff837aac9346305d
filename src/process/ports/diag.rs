//! Asks Linux for its listening TCP sockets; see sock_diag(7).
//!
//! Reading `/proc/net/tcp` walks the table of all connections too, which takes milliseconds even
//! when it is empty.

use std::io::Read;

use socket2::{Domain, Protocol, Socket, Type};

pub(super) const IPV4: u8 = 2;
pub(super) const IPV6: u8 = 10;

const AF_NETLINK: i32 = 16;
const NETLINK_SOCK_DIAG: i32 = 4;
const NLMSG_DONE: u16 = 3;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST_DUMP: u16 = 0x301;
const IPPROTO_TCP: u8 = 6;
const TCP_LISTEN: u32 = 10;
/// The most that the kernel puts in one datagram.
const DATAGRAM_BYTES: usize = 32 << 10;

/// The port and the inode of each. `None` if this kernel does not tell.
pub(super) fn tcp_listeners(family: u8) -> Option<Vec<(u16, u64)>> {
    let protocol = Protocol::from(NETLINK_SOCK_DIAG);
    let mut kernel = Socket::new(Domain::from(AF_NETLINK), Type::DGRAM, Some(protocol)).ok()?;
    // Each part of the answer is queued before the call that leads to it returns.
    kernel.set_nonblocking(true).ok()?;
    kernel.send(&request(family)).ok()?;
    let mut listeners = Vec::new();
    let mut datagram = vec![0; DATAGRAM_BYTES];
    loop {
        let length = kernel.read(&mut datagram).ok().filter(|length| *length > 0)?;
        let mut rest = &datagram[..length];
        while !rest.is_empty() {
            // An `nlmsghdr`, and then a status or an `inet_diag_msg`.
            match u16::from_ne_bytes(field(rest, 4)?) {
                NLMSG_DONE => return (field(rest, 16)? == [0; 4]).then_some(listeners),
                SOCK_DIAG_BY_FAMILY => {
                    let port = u16::from_be_bytes(field(rest, 20)?);
                    listeners.push((port, u32::from_ne_bytes(field(rest, 84)?).into()));
                }
                _ => return None,
            }
            let length = u32::from_ne_bytes(field(rest, 0)?) as usize;
            rest = rest.get(length.max(16).next_multiple_of(4)..)?;
        }
    }
}

/// An `nlmsghdr` and an `inet_diag_req_v2`.
fn request(family: u8) -> [u8; 72] {
    let mut request = [0; 72];
    request[0..4].copy_from_slice(&72_u32.to_ne_bytes());
    request[4..6].copy_from_slice(&SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    request[6..8].copy_from_slice(&NLM_F_REQUEST_DUMP.to_ne_bytes());
    request[16..18].copy_from_slice(&[family, IPPROTO_TCP]);
    request[20..24].copy_from_slice(&(1_u32 << TCP_LISTEN).to_ne_bytes());
    request
}

fn field<const N: usize>(message: &[u8], offset: usize) -> Option<[u8; N]> {
    message.get(offset..)?.first_chunk().copied()
}

//! What membership is told by the network's drivers, and what it asks of them.

use std::hash::Hash;
use std::net::SocketAddr;
use std::sync::Arc;

use playsync_protocol::NodeId;
use playsync_protocol::status::PeerStatus;

use super::clock::Timing;
use crate::rejections::Rejection;
use crate::wire::{Boot, Close, Envelope, Failure, Preface};

/// One process of a node, from its start to its exit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Run {
    /// The node.
    pub id: NodeId,
    /// Which of its starts.
    pub boot: Boot,
}

/// One connection with another node, from the first attempt on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(pub u64);

/// News from the network.
#[derive(Debug)]
pub enum Input {
    /// A QUIC server has answered [`Output::Knock`].
    Answered(LinkId),
    /// TLS is done, and the other side has proved this key.
    Secured(LinkId, NodeId),
    /// The first bytes of its stream.
    Preface(LinkId, [u8; Preface::BYTES]),
    /// A frame, without its length.
    Frame(LinkId, Vec<u8>),
    /// A datagram, and where the other side is now.
    Datagram(LinkId, SocketAddr, Vec<u8>),
    /// This many more bytes have left the queue. A few KiB may go unreported.
    Written(LinkId, usize),
    /// The connection has failed, or without a failure said goodbye.
    Ended(LinkId, Option<Failure>),
    /// What mDNS says.
    Mdns(Heard),
    /// The answer to [`Output::LookUp`].
    Resolved(String, Result<Vec<SocketAddr>, String>),
    /// A node, perhaps this one, has been reached at this address.
    Hint(SocketAddr, Option<NodeId>),
}

/// Work for the network's drivers.
#[derive(Debug, Clone)]
pub enum Output {
    /// Find out whether a QUIC server is at this address.
    Knock(LinkId, SocketAddr),
    /// Shake hands with the one that answered.
    Handshake(LinkId),
    /// Write to the stream.
    Write(LinkId, Arc<[u8]>),
    /// Send a datagram, ahead of the stream.
    Datagram(LinkId, Arc<[u8]>),
    /// The other side is welcome: read its hello, and then all that it sends.
    Read(LinkId),
    /// Hand the connection to the pairing that is on offer.
    Pair(LinkId),
    /// End the connection, or the attempt.
    Close(LinkId, Close),
    /// Speak mDNS.
    Mdns(MdnsCommand),
    /// Find the addresses of a name in `--peer`.
    LookUp(String),
}

/// What membership tells the rest of the node.
#[derive(Debug)]
pub(crate) enum Event {
    /// A new connection is the link to the peer with this name. What was sent before may have been lost.
    Linked(NodeId, String, SocketAddr),
    /// A peer has become connected, suspect or gone.
    Health(PeerStatus),
    Heartbeat {
        peer: NodeId,
        timing: Timing,
        /// Whether its link beats every second.
        is_steady: bool,
    },
    Message(NodeId, Envelope),
    /// A peer's stream has room again.
    Room,
    /// A peer that was gone is no longer listed.
    Forgotten(NodeId),
    Rejected(Rejection),
}

/// What mDNS has to say. Anybody on the network can make it say anything.
#[derive(Debug)]
pub enum Heard {
    /// Its responder has started, or started over. It bounds the number of nodes that it tells of.
    Started,
    /// A node is announced.
    Node(Sighting),
    /// The instance with this name was withdrawn, or has expired.
    Withdrawn(String),
    /// This machine has a new address.
    NetworkChanged,
}

/// An announcement.
#[derive(Debug, Clone)]
pub struct Sighting {
    /// Its name in mDNS.
    pub instance: String,
    /// Whose it says it is.
    pub run: Run,
    /// The likeliest to work first.
    pub addresses: Vec<SocketAddr>,
    /// Whether that node offers a pairing code.
    pub pairing: bool,
    /// Its operating system, so that the doctor can name the right firewall command.
    pub os: String,
}

/// What to say over mDNS.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MdnsCommand {
    /// Announce this node, and whether it offers a pairing code.
    Announce(bool),
    /// Start the series of queries over.
    Ask,
    /// End it. Announcements, and answers to others, are still heard.
    Listen,
}

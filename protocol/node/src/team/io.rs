//! What a team is told by its node, and what it asks for.

use playsync_protocol::NodeId;

use crate::Time;
use crate::rejections::Reason;
use crate::wire::Refusal;

/// A team that keeps itself the same on linked members, without I/O.
pub trait Teamwork {
    /// Takes note of `input`.
    fn handle(&mut self, now: Time, input: TeamInput<'_>);
    /// The next thing to do. It begins with the standing of every key that it knows.
    fn poll_output(&mut self, now: Time) -> Option<TeamOutput>;
    /// When it has an output, if nothing happens first.
    fn poll_timeout(&self) -> Option<Time>;
}

/// What a team is told.
#[derive(Debug, Clone, Copy)]
pub enum TeamInput<'a> {
    /// A link to a node with this name has come up, or replaced another.
    Linked(NodeId, &'a str),
    /// The link has ended.
    Gone(NodeId),
    /// The node has sent this.
    Gossip(NodeId, &'a [u8]),
}

/// What a team asks for.
#[derive(Debug)]
pub enum TeamOutput {
    /// Send a member this, in order.
    Gossip(NodeId, Vec<u8>),
    /// The key with this name may link from now on, or may not.
    Standing(NodeId, String, Result<(), Refusal>),
    /// Members have said something that is not stored yet.
    Unsaved,
    /// What this node sent was turned away.
    Rejected(NodeId, Reason),
}

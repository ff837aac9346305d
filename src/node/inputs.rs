//! The queues from the drivers to the node's loop. A full one slows its senders down.

use playsync_node::membership;
use playsync_node::node::Input;
use tokio::sync::mpsc::{Receiver, Sender, channel};

/// The drivers' end.
#[derive(Debug, Clone)]
pub(crate) struct Inputs {
    urgent: Sender<membership::Input>,
    ordered: Sender<membership::Input>,
    local: Sender<Input>,
}

/// The loop's end.
pub(super) struct Inbox {
    /// Datagrams and greetings.
    pub urgent: Receiver<membership::Input>,
    /// Frames, and whatever must not overtake them or can wait.
    pub ordered: Receiver<membership::Input>,
    /// All that happens on this machine.
    pub local: Receiver<Input>,
}

// Sending fails only while the node is stopping, so these methods ignore that.
impl Inputs {
    pub(super) fn new() -> (Self, Inbox) {
        // A frame or a line can be as long as the limit.
        let urgent = channel(256);
        let ordered = channel(16);
        let local = channel(16);
        let inbox = Inbox { urgent: urgent.1, ordered: ordered.1, local: local.1 };
        (Self { urgent: urgent.0, ordered: ordered.0, local: local.0 }, inbox)
    }

    pub(super) async fn urgent(&self, input: membership::Input) {
        let _ = self.urgent.send(input).await;
    }

    pub(super) async fn ordered(&self, input: membership::Input) {
        let _ = self.ordered.send(input).await;
    }

    pub(super) async fn local(&self, input: Input) {
        let _ = self.local.send(input).await;
    }

    /// [`Inputs::local`], from a thread of its own.
    pub(super) fn blocking(&self, input: Input) {
        let _ = self.local.blocking_send(input);
    }
}

/// Counts written bytes, so that the loop is woken for many writes at once.
#[derive(Default)]
pub(super) struct Unreported(usize);

impl Unreported {
    pub(super) fn add(&mut self, bytes: usize) -> Option<usize> {
        self.0 += bytes;
        (self.0 >= 16 << 10).then(|| std::mem::take(&mut self.0))
    }
}

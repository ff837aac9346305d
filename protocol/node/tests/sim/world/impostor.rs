//! A peer that says whatever a test wants.

use playsync_node::membership::{Admit, Boot, Input, LinkId};
use playsync_node::node;
use playsync_node::wire::{Envelope, Hello, Preface, Purpose};
use playsync_protocol::status::Mode;

use super::network::address;
use super::{World, node_id};

impl World {
    /// Links `node` with a peer that claims to be the node `number`.
    pub(crate) fn link_impostor(&mut self, node: usize, number: usize) -> LinkId {
        let now = self.nodes[node].clock(self.now);
        let core = self.nodes[node].core.as_mut().unwrap();
        let Admit::Accept(id) = core.admit(now, address(number), true) else {
            panic!("not admitted")
        };
        let hello =
            Hello { boot: Boot(1), serial: id.0, name: "liar".into(), release: String::new() };
        for input in [
            Input::Secured(id, node_id(number)),
            Input::Preface(id, Preface::new(Mode::Lan, Purpose::Link).to_bytes()),
            Input::Frame(id, Envelope::seal(&hello).to_datagram()),
        ] {
            self.input(node, node::Input::Net(input));
        }
        id
    }

    /// Sends `node` a message on `link`, and says whether it was taken.
    pub(crate) fn send_on(&mut self, node: usize, link: LinkId, envelope: &Envelope) -> bool {
        let before = self.rejected(node);
        self.input(
            node,
            node::Input::Net(Input::Datagram(link, address(99), envelope.to_datagram())),
        );
        self.rejected(node) == before
    }

    /// Has the impostor on `link` say goodbye.
    pub(crate) fn unlink_impostor(&mut self, node: usize, link: LinkId) {
        self.input(node, node::Input::Net(Input::Ended(link, None)));
    }
}

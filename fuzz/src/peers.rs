//! Links with peers that the input speaks for.

use playsync_node::membership::{Boot, Input, LinkId};
use playsync_node::node;
use playsync_node::wire::{Envelope, Hello, Preface, Purpose};

use crate::Node;

impl Node {
    /// Links with the node whose id has `number` in every byte.
    pub fn link(&mut self, number: u8) -> Option<LinkId> {
        let link = self.accept(number)?;
        let hello = Hello { boot: Boot(1), serial: 0, name: "peer".into(), release: String::new() };
        self.hear(Input::Preface(
            link,
            Preface::new(self.status().node.mode, Purpose::Link).to_bytes(),
        ));
        self.hear(Input::Frame(link, Envelope::seal(&hello).to_datagram()));
        Some(link)
    }

    pub fn unlink(&mut self, link: Option<LinkId>) {
        if let Some(link) = link {
            self.hear(Input::Ended(link, None));
        }
    }

    /// Takes a message's kind and body.
    pub fn send(&mut self, link: LinkId, bytes: Vec<u8>) {
        self.hear(Input::Datagram(link, ([10, 0, 0, 1], 8053).into(), bytes));
    }

    pub fn hear(&mut self, input: Input) {
        self.handle(node::Input::Net(input));
    }
}

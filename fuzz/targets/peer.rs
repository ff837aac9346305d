//! Peers that say anything. A source's id is its number in every byte; source 0 is taken as 4.
//!
//! | Verb | Meaning |
//! |---|---|
//! | `=` | the peer links |
//! | `!` | it says goodbye |
//! | `:` | it connects, and sends a preface and then frames |
//! | `;` | it sends a datagram |
//! | `u` | it sends an editor's record, which is given as JSON |

#![no_main]

use playsync_fuzz::{Node, steps};
use playsync_node::membership::{Input, LinkId};
use playsync_node::session::PersistedState;
use playsync_node::wire::frame_length;
use playsync_protocol::limits;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut node = Node::new(input, PersistedState::default());
    let mut links = [None; 4];
    for step in steps(input) {
        let (number, link) =
            ([4, 1, 2, 3][usize::from(step.source)], &mut links[usize::from(step.source)]);
        match (step.verb, *link) {
            (b'=' | b':', _) => {
                node.unlink(link.take());
                *link = if step.verb == b'=' { node.link(number) } else { node.accept(number) };
                link.filter(|_| step.verb == b':')
                    .and_then(|link| stream(&mut node, link, &step.bytes));
            }
            (b'!', _) => node.unlink(link.take()),
            (b';', Some(link)) => node.send(link, step.bytes.clone()),
            (b'u', Some(link)) => node.send(link, record(&step.bytes)),
            _ => node.take(&step),
        }
        node.advance();
    }
    for link in links {
        node.unlink(link);
    }
    node.finish();
});

fn stream(node: &mut Node, link: LinkId, bytes: &[u8]) -> Option<()> {
    let (preface, mut rest) = bytes.split_first_chunk()?;
    node.hear(Input::Preface(link, *preface));
    loop {
        let (header, tail) = rest.split_first_chunk()?;
        let frame;
        (frame, rest) =
            tail.split_at_checked(frame_length(*header, limits::MESSAGE_BYTES).ok()?)?;
        node.hear(Input::Frame(link, frame.to_vec()));
    }
}

/// Mutation alone would seldom get the lengths in MessagePack right.
fn record(json: &[u8]) -> Vec<u8> {
    let record: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    [vec![37, 0], rmp_serde::to_vec(&record).unwrap()].concat()
}

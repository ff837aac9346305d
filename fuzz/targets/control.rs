//! The messages between nodes for logs, launching and driving: a kind's low byte, and then its body.

#![no_main]

use playsync_fuzz::Node;
use playsync_node::session::{Connection, PersistedState};

const SECURE: u8 = 8;
/// A client whose calls wait for the peer's answers.
const CALLS: &[u8] = br#"{"id":1,"method":"hello","params":{"client":true}}
{"id":2,"method":"subscribe","params":{"logs":true}}
{"id":3,"method":"launch","params":{"name":"a@peer"}}
"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&kind, body)) = input.split_first() else { return };
    let mut node = Node::new(&[SECURE], PersistedState::default());
    let link = node.link(1).expect("a member can link");
    node.receive(Connection(0), CALLS);
    node.send(link, [&[kind, 0], body].concat());
    node.finish();
});

//! The local API. The verb `>` sends its bytes as a line, and `.` sends them without an end.

#![no_main]

use playsync_fuzz::{Node, steps};
use playsync_node::session::{Connection, PersistedState};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut node = Node::new(input, PersistedState::default());
    for step in steps(input) {
        let connection = Connection(step.source.into());
        match step.verb {
            b'>' => node.receive(connection, &[&step.bytes[..], b"\n"].concat()),
            b'.' => node.receive(connection, &step.bytes),
            _ => node.take(&step),
        }
        node.advance();
    }
    node.finish();
});

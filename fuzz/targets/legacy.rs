//! Datagrams on the legacy port. The verb `<` delivers its bytes from the source's address.

#![no_main]

use playsync_fuzz::{Node, steps};
use playsync_node::node::Input;
use playsync_node::session::PersistedState;
use playsync_protocol::status::{EditorStatus, Mode, SessionStatus, Status, Transport};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut node = Node::new(input, PersistedState::default());
    for step in steps(input) {
        match step.verb {
            b'<' => deliver(&mut node, step.source, &step.bytes),
            _ => node.take(&step),
        }
        node.advance();
    }
    node.finish();
});

fn deliver(node: &mut Node, host: u8, datagram: &[u8]) {
    let before = node.status();
    node.handle(Input::Legacy([10, 0, 0, host].into(), datagram.to_vec()));
    let after = node.status();
    let is_refused = after.rejected != before.rejected;
    assert!(is_refused || before.node.mode != Mode::Secure, "secure mode took a legacy datagram");
    if is_refused {
        let effects = |status| effects(status, node.has_slept);
        assert_eq!(effects(after), effects(before), "a refused datagram had an effect");
    }
}

/// A datagram that has waited through a sleep is not obeyed, but its editor's row does follow it.
/// So does the state that is shown for a session without a command, which is that of its rows.
fn effects(mut status: Status, has_slept: bool) -> (Vec<SessionStatus>, Vec<EditorStatus>) {
    if has_slept && status.node.mode != Mode::Secure {
        status.editors.retain(|row| row.transport != Transport::Legacy);
        status.sessions.retain(|session| session.command.is_some());
    }
    (status.sessions, status.editors)
}

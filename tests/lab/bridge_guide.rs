//! The guide to writing a bridge, run as written.

use crate::harness::*;

const GUIDE: &str = include_str!("../../docs/guides/writing-a-bridge.md");

fn example() -> &'static str {
    let (_, rest) = GUIDE.split_once("```python\n").expect("an example");
    rest.split_once("```").expect("the end of the example").0
}

#[test]
#[ignore = "needs Python"]
fn the_example_bridge_waits_for_a_node_follows_leads_and_reconnects() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = host.write("bridge.py", example());
        let bridge = Process::start("bridge.py", host.command("python3").arg(script));
        bridge.send("play");
        bridge.wait_line("playing");

        let mut node = host.node(&[]);
        let id = host.wait_editor("tiny", EditorState::Playing).id;
        assert_eq!(host.status().session.state, SessionState::Editing, "attaching never leads");
        let other = host.editor("other");
        bridge.send("stop");
        host.wait_editor("tiny", EditorState::Editing);
        bridge.send("play");
        other.wait_for(EditorState::Playing);
        host.ok(&["stop", "--wait"]);
        host.wait_editor("tiny", EditorState::Editing);

        node.restart();
        assert_eq!(host.wait_editor("tiny", EditorState::Editing).id, id);
    });
}

//! How traffic grows with the mesh. `--nocapture` prints the figures.

use playsync_protocol::Action::{Play, Stop};
use playsync_protocol::EditorState::{Editing, Playing};

use crate::world::{IntoLead, World, ms, secs};

/// The messages and bytes of a play, whose editors take long enough to be seen entering.
fn cost_of_a_play(nodes: usize) -> (u64, u64) {
    let mut world = World::new(nodes);
    world.open_everywhere();
    for editor in &mut world.editors {
        editor.load_time = ms(1500);
    }
    world.run(secs(5));
    world.network.packets = 0;
    world.network.bytes = 0;
    world.lead(0, Play);
    world.run(secs(3));

    assert_eq!(world.states(), vec![Playing; nodes]);
    for node in 0..nodes {
        assert!(world.status(node).editors.iter().all(|editor| editor.state == Playing));
    }
    let messages = world.network.packets;
    let bytes = world.network.bytes;
    println!("{nodes} nodes: {messages} messages and {} KiB", bytes >> 10);
    (messages, bytes)
}

#[test]
fn a_play_costs_a_few_messages_a_node() {
    for nodes in [8, 32] {
        let (messages, _) = cost_of_a_play(nodes);
        assert!(messages <= 7 * nodes as u64, "{messages} messages among {nodes} nodes");
    }
}

#[test]
#[ignore = "takes a minute"]
fn a_play_among_the_most_nodes_costs_under_4_mib() {
    let (_, bytes) = cost_of_a_play(playsync_protocol::limits::NODES);
    assert!(bytes < 4 << 20, "{bytes} bytes");
}

#[test]
fn a_burst_of_commands_costs_no_more_and_every_node_sees_its_end() {
    const NODES: usize = 32;
    let mut world = World::new(NODES);
    world.open_everywhere();
    world.run(secs(3));
    world.network.packets = 0;
    for (action, state) in [(Play, Playing), (Stop, Editing)].repeat(4) {
        world.try_lead(0, action.into_lead()).unwrap();
        world.run(ms(250));
        assert!(world.status(0).editors.iter().all(|editor| editor.state == state));
    }
    world.run(secs(1));

    assert!(world.status(NODES - 1).editors.iter().all(|editor| editor.state == Editing));
    let each = world.network.packets / (8 * NODES) as u64;
    assert!(each <= 7, "{each} messages a node and command");
}

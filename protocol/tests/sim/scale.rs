//! How traffic grows with the mesh. `PLAYSYNC_NODES=256` with `--nocapture` prints a row.

use playsync_protocol::Action::Play;
use playsync_protocol::EditorState::Playing;

use crate::world::{World, secs};

#[test]
fn a_play_reaches_every_node_and_costs_a_few_messages_a_pair() {
    let nodes = std::env::var("PLAYSYNC_NODES").map_or(32, |nodes| nodes.parse().unwrap());
    let mut world = World::new(nodes);
    world.open_everywhere();
    world.run(secs(2));
    (world.network.packets, world.network.bytes) = (0, 0);
    world.lead(0, Play);
    world.run(secs(2));

    assert_eq!(world.states(), vec![Playing; nodes]);
    assert!(world.status(nodes - 1).editors.iter().all(|editor| editor.state == Playing));
    let (messages, kib) = (world.network.packets, world.network.bytes / 1024);
    println!("{nodes} nodes: {messages} messages and {kib} KiB for one play");
    assert!(messages <= 4 * (nodes * (nodes - 1)) as u64);
}

//! How traffic grows with the mesh. `PLAYSYNC_NODES=256` with `--nocapture` prints a row.

use playsync_protocol::Action::{Play, Stop};
use playsync_protocol::EditorState::{Editing, Playing};

use crate::world::{IntoLead, World, ms, secs};

#[test]
fn a_play_reaches_every_node_and_costs_a_few_messages_a_pair() {
    let nodes = std::env::var("PLAYSYNC_NODES").map_or(32, |nodes| nodes.parse().unwrap());
    let mut world = World::new(nodes);
    world.open_everywhere();
    world.run(secs(5));
    (world.network.packets, world.network.bytes) = (0, 0);
    world.lead(0, Play);
    world.run(secs(2));

    assert_eq!(world.states(), vec![Playing; nodes]);
    assert!(world.status(nodes - 1).editors.iter().all(|editor| editor.state == Playing));
    let (messages, kib) = (world.network.packets, world.network.bytes / 1024);
    println!("{nodes} nodes: {messages} messages and {kib} KiB for one play");
    assert!(messages <= 4 * (nodes * (nodes - 1)) as u64);
}

#[test]
fn in_a_large_mesh_a_burst_of_commands_is_merged_for_all_but_its_leader() {
    const NODES: usize = 48;
    let mut world = World::new(NODES);
    world.open_everywhere();
    world.run(secs(3));
    world.network.packets = 0;
    for (action, state) in [(Play, Playing), (Stop, Editing)].repeat(4) {
        world.try_lead(0, action.into_lead()).unwrap();
        world.run(ms(250));
        assert!(world.status(0).editors.iter().all(|editor| editor.state == state));
    }
    world.run(secs(2));

    assert!(world.status(NODES - 1).editors.iter().all(|editor| editor.state == Editing));
    // Unmerged, records and forwards would make 12 a pair.
    let a_pair = world.network.packets / (NODES * (NODES - 1)) as u64;
    assert!(a_pair <= 7, "{a_pair} messages a pair");
}

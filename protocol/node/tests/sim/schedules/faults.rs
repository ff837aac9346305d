//! Commands and presses among partitions, kills, sleeps, stalled streams and reloads.

use std::time::Duration;

use playsync_protocol::Action::Play;
use playsync_protocol::EditorState;
use playsync_protocol::api::{Lead, Notice};
use serde_json::json;

use super::history::History;
use super::{any_action, check_agreement, expected, up_to};
use crate::world::{World, ms, secs, together};

pub(super) fn run(world: &mut World, disturbances: usize) {
    // The stop that made everyone a member counts too.
    let mut leads = 1;
    for _ in 0..world.rng.usize(5..=disturbances) {
        disturb(world, &mut leads);
        let pause = up_to(&mut world.rng, &[0, 1, 20, 60, 300, 3000]);
        world.run(pause);
    }
    mend(world, secs(15));

    let history = History::new(world.adoptions.take().unwrap());
    let presses: usize = world.editors.iter().map(|editor| editor.presses.len()).sum();
    assert!(history.commands() <= leads + presses, "following has led");
    history.check_that_no_node_went_back();
    history.check_that_the_latest_won(world);
    // With the intent lost to restarts, nothing says where editors should be.
    let state = check_agreement(world).filter(|_| world.nodes.iter().any(|node| node.runs == 1));
    let last_round = history.last_round(world);
    for (number, editor) in world.editors.iter().enumerate() {
        // The next play or stop ends both excuses.
        let is_astray = editor.went_astray.is_some() && editor.went_astray >= last_round;
        let is_left_out =
            history.has_unled_play && last_round.is_none() && editor.state == EditorState::Editing;
        if let Some(state) = state.filter(|_| !is_astray && !is_left_out) {
            assert_eq!(editor.state, expected(state), "after faults, editor {number} is apart");
        }
    }
}

/// Does one thing at random, and counts the commands that clients give in `leads`.
fn disturb(world: &mut World, leads: &mut usize) {
    let nodes = world.nodes.len();
    let editors = world.editors.len();
    let node = world.rng.usize(..nodes);
    let editor = world.rng.usize(..editors);
    let other = (node + world.rng.usize(1..nodes)) % nodes;
    let action = any_action(world);
    let fault = world.rng.u8(..22);
    let is_up = world.nodes[node].is_up();
    let is_awake = world.nodes[node].is_awake();
    match fault {
        0..4 if is_awake => {
            let lead =
                if action == Play && world.rng.bool() { together() } else { Lead::new(action) };
            *leads += usize::from(world.try_lead(node, lead).is_ok());
        }
        4..12 => world.press(editor, action),
        12 => world.partition(&[node]),
        13 => world.cut(node, other),
        14 => world.heal(),
        15 if is_awake => world.kill(node),
        15..18 if !is_up => world.start(node),
        18 if !world.editors[editor].is_frozen => {
            let away = ms(world.rng.u64(1..2000));
            world.with_editor(editor, |editor, now| editor.reload(now + away));
        }
        19 | 20 if is_awake => {
            let sleep = if fault == 19 { World::freeze } else { World::suspend };
            let duration = up_to(&mut world.rng, &[3000, 12_000]);
            sleep(world, node, duration);
        }
        21 => {
            let node = world.editors[editor].node;
            let duration = up_to(&mut world.rng, &[500, 5000]);
            world.stall(node, other, duration);
            // A report this large leaves the stream no room.
            if world.rng.bool() {
                let lines = vec![world.rng.alphabetic().to_string().repeat(2000); 70];
                let report = Notice::parse("report", json!({"ordering": lines})).unwrap();
                world.with_editor(editor, |editor, _| editor.notify(report));
            }
        }
        _ => {}
    }
}

/// Ends every fault, and lets `rest` pass.
pub(super) fn mend(world: &mut World, rest: Duration) {
    let down: Vec<_> = (0..world.nodes.len()).filter(|&node| !world.nodes[node].is_up()).collect();
    for node in down {
        world.start(node);
    }
    world.heal();
    while !world.nodes.iter().all(|node| node.is_awake()) {
        world.run(secs(1));
    }
    world.run(rest);
    assert!(world.is_linked(), "the nodes have not all linked again");
}

//! Every node shows every editor as it is, whatever becomes of the leader that relays them.

use playsync_protocol::Action::{Play, Stop};
use playsync_protocol::EditorState::{self, Editing, Playing};
use playsync_protocol::api::Notice;
use serde_json::json;

use crate::world::{IntoLead, World, ms, secs, together};

fn four() -> World {
    let mut world = World::with(0, 4, |_, config| config.legacy = false);
    world.open_everywhere();
    world.lead(0, Stop);
    world
}

#[track_caller]
fn assert_all_show(world: &World, nodes: &[usize], state: EditorState) {
    for (node, editor) in
        nodes.iter().flat_map(|&node| nodes.iter().map(move |&editor| (node, editor)))
    {
        assert_eq!(world.row(node, editor).state, state, "node {node} shows editor {editor}");
    }
}

#[test]
fn a_node_that_the_leader_cannot_reach_is_told_directly() {
    let mut world = four();
    world.cut(0, 3);
    world.lead(0, Play);
    assert_all_show(&world, &[1, 2, 3], Playing);
}

#[test]
fn a_leader_that_dies_before_or_after_its_first_digest_is_done_without() {
    for lifetime in [ms(1), ms(200)] {
        let mut world = four();
        for editor in &mut world.editors {
            editor.load_time = ms(500);
        }
        world.try_lead(0, Play.into_lead()).unwrap();
        world.run(lifetime);
        world.kill(0);
        world.run(secs(3));
        assert_all_show(&world, &[1, 2, 3], Playing);
    }
}

#[test]
fn a_digest_that_overtakes_a_report_waits_for_it() {
    let mut world = four();
    world.lead(0, Play);
    world.stall(1, 2, secs(2));
    let leaks = Notice::parse("report", json!({"leaks": [{"category": "texture", "count": 3}]}));
    world.with_editor(1, |editor, _| editor.notify(leaks.unwrap()));
    world.run(ms(100));
    world.lead(0, Stop);
    assert_eq!(world.row(2, 1).state, Playing, "it looks stopped and clean");
    world.run(secs(2));
    assert_eq!((world.row(2, 1).state, world.row(2, 1).report.leaked()), (Editing, Some(3)));
}

#[test]
fn every_node_has_the_same_history_of_a_start_together() {
    let mut world = four();
    world.network.loss = 0.2;
    for editor in &mut world.editors {
        editor.load_time = ms(700);
    }
    world.lead(0, together());
    world.run(secs(3));
    for node in &world.nodes {
        assert!((0..4).all(|editor| node.has_said(&format!("e{editor} is entering"))));
        assert!((0..4).all(|editor| node.has_said(&format!("e{editor} is playing"))));
        assert!(node.has_said("started") && !node.has_said("without"), "{:?}", node.events);
    }
}

#[test]
fn every_clean_play_is_reported_on_every_node_and_costs_no_direct_message() {
    let mut world = four();
    let clean = Notice::parse("report", json!({"leaks": []})).unwrap();
    for play in 0..40 {
        world.network.packets = 0;
        world.with_editor(1, |editor, _| editor.notify(clean.clone()));
        world.run(ms(200));
        assert!(play == 0 || world.network.packets == 4, "{} messages", world.network.packets);
    }
    let is_report = |kind: &&_| matches!(kind, playsync_protocol::event::EventKind::Report { .. });
    assert_eq!(world.nodes[3].events.iter().filter(is_report).count(), 40);
}

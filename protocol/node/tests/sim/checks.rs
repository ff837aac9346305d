//! Watched values and checks, through loss and presses at the wrong moment.

use std::ops::Range;

use playsync_protocol::Action::{Pause, Play, Stop};
use playsync_protocol::api::Follow;
use serde_json::json;

use crate::world::*;

fn check(world: &mut World, editor: usize, ticks: Range<u64>, value: impl Fn(u64) -> u64) {
    let checks: Vec<_> = ticks.map(|tick| json!(["world", tick, {"hp": value(tick)}])).collect();
    world.say(editor, "checks", json!({"checks": checks}));
}

fn desync(world: &World, node: usize) -> Option<String> {
    world.status(node).session.desync.map(|desync| desync.to_string())
}

#[test]
fn every_node_names_the_planted_tick_and_no_other_at_a_fifth_of_loss() {
    for seed in 0..20 {
        let mut world = World::with(seed, 4, |_, config| config.legacy = false).accepting();
        for (node, name) in ["a", "b", "c"].into_iter().enumerate() {
            world.open(node, name);
        }
        world.network.loss = 0.2;
        for planted in [None, Some(world.rng.u64(..100))] {
            world.lead(0, Play);
            world.run(secs(3));
            let mut chunks: Vec<_> =
                (0..3).flat_map(|editor| (0..10).map(move |n| (editor, n))).collect();
            world.rng.shuffle(&mut chunks);
            for (editor, n) in chunks {
                let is_off = |tick| editor == 1 && planted.is_some_and(|first| tick >= first);
                check(&mut world, editor, 10 * n..10 * n + 10, |tick| is_off(tick).into());
                world.run(ms(30));
            }
            world.lead(2, Stop);
            world.run(secs(3));
            let sides = "b has 1, a and c have 0";
            let expected = planted.map(|tick| format!("world/hp differs on tick {tick}: {sides}"));
            for node in 0..4 {
                assert_eq!(desync(&world, node), expected, "seed {seed}, node {node}");
            }
            let counts = world.status(0).session.checks.unwrap();
            assert_eq!((counts.compared, counts.alone, counts.dropped), (200, 0, 0));
        }
        world.lead(1, Play);
        assert_eq!(desync(&world, 1), None, "the next play begins clean");
    }
}

#[test]
fn the_last_checks_of_one_play_are_not_held_against_the_next() {
    let mut world = World::new(2).accepting();
    world.open_with(0, "slow", |editor| editor.exit_time = secs(3));
    world.open(1, "quick");
    world.lead(1, Play);
    world.lead(1, Stop);
    world.lead(1, Play);
    check(&mut world, 0, 0..5, |_| 1);
    check(&mut world, 1, 0..5, |_| 2);
    world.run(secs(5));
    check(&mut world, 0, 0..5, |_| 2);
    world.run(secs(1));
    assert_eq!([0, 1].map(|node| desync(&world, node)), [None, None]);
    assert_eq!(world.status(1).session.checks.unwrap().compared, 5);
}

#[test]
fn a_game_that_plays_on_is_part_of_a_repeated_play_and_a_solo_one_of_none() {
    let mut world = World::new(2).accepting();
    world.open_everywhere();
    let solo = world.open_with(0, "solo", |editor| editor.profile.follow = Follow::SOLO);
    world.lead(0, Play);
    world.lead(1, Play);
    world.press(solo, Play);
    world.run(secs(1));
    for editor in 0..3 {
        check(&mut world, editor, 0..1, |_| editor as u64);
    }
    world.run(secs(3));
    assert_eq!(world.status(0).session.desync.unwrap().values.len(), 2);
}

#[test]
fn a_pause_shows_the_values_of_its_frame_everywhere_and_to_a_node_that_comes_later() {
    let mut world = World::new(3).accepting();
    world.open(0, "a");
    world.lead(1, Play);
    let packets = world.network.packets;
    for frame in 0..100 {
        world.say(0, "values", json!({"frame": frame, "values": {"hp": frame}, "fps": 60}));
        world.run(ms(10));
    }
    assert!(world.network.packets - packets < 50, "a running game's values are paced");
    world.try_lead(1, Pause.into_lead()).unwrap();
    world.run(ms(40));
    let shown = |world: &World, node| {
        let row = world.row(node, 0);
        (row.values_frame, json!(row.values), row.fps)
    };
    assert_eq!(shown(&world, 1), (Some(99), json!({"hp": 99}), Some(60.0)));
    world.restart(2);
    world.run(secs(3));
    assert_eq!(shown(&world, 2), shown(&world, 1));

    world.lead(1, Stop);
    assert_eq!(shown(&world, 2), (Some(99), json!({"hp": 99}), None));
    world.lead(1, Play);
    assert_eq!(shown(&world, 2), (None, json!({}), None));
}

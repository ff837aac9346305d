//! What a node finds in its timers and its sockets when it wakes.

use playsync_node::session::Config;
use playsync_protocol::Action::{Play, Stop};
use playsync_protocol::EditorState::{Editing, Playing};
use playsync_protocol::api::Lead;

use crate::world::{World, ms, only, secs};

fn trio(seed: u64, configure: impl Fn(usize, &mut Config)) -> World {
    let mut world = World::with(seed, 3, configure);
    world.open_everywhere();
    world.lead(0, Stop);
    world.run(secs(70));
    for node in &mut world.nodes {
        node.broadcasts.clear();
    }
    world
}

#[test]
fn promise_7_a_node_that_slept_just_after_it_led_broadcasts_nothing_when_it_wakes() {
    for (seed, asleep) in (0..4).flat_map(|seed| [(seed, ms(2200)), (seed, secs(12))]) {
        let mut world = trio(seed, |_, _| {});
        world.press(2, Play);
        world.run(ms(5));
        world.freeze(2, asleep);
        world.run(ms(500));
        world.press(0, Stop);
        world.run(secs(30));
        assert_eq!((world.states(), world.nodes[2].broadcasts.len()), (vec![Editing; 3], 0));
        assert_eq!(world.editors[1].methods(), "play stop");
    }
}

#[test]
fn legacy_editors_are_still_told_after_a_short_stall() {
    let mut world = trio(0, |_, _| {});
    world.open_script("Old");
    world.try_lead(0, Lead::new(Play)).unwrap();
    world.freeze(0, ms(1500));
    world.run(secs(5));
    assert!(world.scripts[0].is_playing);
}

#[test]
fn promise_7_a_broadcast_that_arrives_after_its_nodes_sleep_restarts_nobody() {
    let mut world = trio(0, |_, _| {});
    world.lead(2, Play);
    world.freeze(2, secs(12));
    world.press(0, Stop);
    world.run(secs(12));
    let late = world.nodes[2].broadcasts[0].clone();
    world.broadcast(2, &late);
    world.run(secs(30));
    assert_eq!(
        (world.states(), world.editors[1].methods()),
        (vec![Editing; 3], "play stop".into())
    );
}

#[test]
fn promise_7_a_legacy_press_that_waited_in_the_socket_is_shown_and_not_obeyed() {
    for seed in 0..4 {
        let mut world = World::with(seed, 1, |_, _| {});
        world.open(0, "Game");
        world.open_script("Old");
        world.freeze(0, secs(3));
        world.press_script(0, true);
        world.run(secs(10));
        assert_eq!((world.states(), world.rejected(0)), (vec![Editing], 1));
        assert_eq!(world.status(0).editors[1].state, Playing);
        world.press_script(0, false);
        world.run(secs(1));
        world.press_script(0, true);
        world.run(secs(1));
        assert_eq!(world.states(), [Playing]);
    }
}

#[test]
fn promise_7_commands_that_waited_in_the_socket_are_not_replayed() {
    for (seed, asleep) in (0..4).flat_map(|seed| [(seed, ms(2600)), (seed, secs(12))]) {
        let mut world = trio(seed, |_, _| {});
        world.suspend(2, asleep);
        world.lead(0, only("e2", Play));
        world.nodes[0].broadcasts.clear();
        world.run(secs(30));
        assert_eq!(world.editors[2].plays, u32::from(asleep < secs(3)), "only a fresh one counts");

        world.lead(0, Stop);
        world.editors[2].requests.clear();
        world.suspend(2, asleep);
        world.lead_each(0, &[Play, Stop]);
        world.run(secs(30));
        assert_eq!(world.editors[2].methods(), "");
    }
}

#[test]
fn promise_7_not_even_the_commands_of_a_sleeps_last_moments_are_replayed() {
    let mut world = trio(0, |_, _| {});
    world.freeze(2, ms(2600));
    world.run(ms(2300));
    for action in [Play, Stop, Play] {
        world.try_lead(0, Lead::new(action)).unwrap();
        world.run(ms(90));
    }
    world.run(secs(2));
    assert_eq!(world.editors[2].methods(), "play");
    assert_eq!(world.nodes[2].commands().len(), 2, "it took up more than the first and the last");
}

#[test]
fn promise_7_a_wait_that_ran_out_in_a_sleep_starts_nobody_unless_the_play_is_still_on() {
    for (is_stopped, methods) in [(true, ""), (false, "play")] {
        let mut world = trio(0, |_, config| config.follow_delay = secs(2));
        world.lead(0, Play);
        world.suspend(2, secs(20));
        world.run(secs(5));
        if is_stopped {
            world.lead(0, Stop);
        }
        world.run(secs(30));
        assert_eq!(world.editors[2].methods(), methods);
    }
}

#[test]
fn promise_5_a_press_during_a_sleep_leads_only_if_nobody_has_led_since() {
    for (seed, has_rival) in (0..4).flat_map(|seed| [(seed, false), (seed, true)]) {
        let mut world = trio(seed, |_, _| {});
        let neighbour = world.open(2, "neighbour");
        world.freeze(2, secs(12));
        world.press(2, Play);
        world.run(secs(5));
        if has_rival {
            world.lead(0, Stop);
        }
        world.run(secs(30));
        assert_eq!(world.states(), [if has_rival { Editing } else { Playing }; 4]);
        assert_eq!(
            [0, neighbour].map(|editor| world.editors[editor].plays),
            [u32::from(!has_rival); 2]
        );
        assert_eq!(world.nodes[2].broadcasts, [""; 0]);
    }
}

#[test]
fn promise_1_a_press_just_after_a_sleep_leads() {
    let mut world = trio(0, |_, _| {});
    world.suspend(2, secs(400));
    world.run(secs(390));
    world.lead(0, Stop);
    world.run(secs(9) + ms(10));
    world.press(2, Play);
    world.run(secs(2));
    assert_eq!(world.states(), [Playing; 3]);
}

#[test]
fn promise_11_an_editor_is_not_blamed_for_its_nodes_sleep() {
    for seed in 0..4 {
        let mut world = trio(seed, |_, _| {});
        world.try_lead(0, Lead::new(Play)).unwrap();
        world.suspend(0, secs(60));
        world.run(secs(70));
        assert!(world.states() == [Playing; 3] && !world.nodes[0].has_said("frozen"));
    }
}

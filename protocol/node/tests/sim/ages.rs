//! Which of two commands wins when their leaders could not hear each other.

use playsync_node::wire::Envelope;
use playsync_protocol::Action::{Pause, Play, Stop};
use playsync_protocol::EditorState::{Editing, Paused, Playing};
use playsync_protocol::api::Lead;

use crate::liars::{Intent, tell};
use crate::world::{World, ms, node_id, secs};

fn trio() -> World {
    let mut world = World::with(0, 3, |_, config| config.legacy = false);
    world.open_everywhere();
    world.lead(0, Stop);
    world
}

#[test]
fn promise_5_of_two_commands_over_a_second_apart_the_later_wins_whatever_the_counters() {
    for (gap, busy_side) in [ms(200), secs(30)].into_iter().flat_map(|gap| [(gap, 0), (gap, 2)]) {
        let mut world = trio();
        world.partition(&[2]);
        world.lead_each(busy_side, &[Play, Stop].repeat(3));
        world.lead(2, Stop);
        world.run(gap);
        world.lead(0, Play);
        world.editors[1].requests.clear();
        world.heal();
        world.run(secs(2));
        assert_eq!((world.states(), world.editors[1].methods()), (vec![Playing; 3], String::new()));
    }
}

#[test]
fn promise_5_counters_decide_between_closer_commands() {
    let mut world = trio();
    world.partition(&[2]);
    world.lead(2, Play);
    world.try_lead(2, Lead::new(Stop)).unwrap();
    world.run(ms(800));
    world.lead(0, Play);
    world.heal();
    world.run(secs(2));
    assert_eq!(world.states(), [Editing; 3]);
}

#[test]
fn promise_5_a_command_that_comes_back_under_a_new_counter_loses_to_its_leaders_next() {
    let mut world = trio();
    world.network.capture = Some(Vec::new());
    world.try_lead(0, Lead::new(Play)).unwrap();
    let mut play: Intent = world.network.capture.take().unwrap()[0].open().unwrap();
    world.run(ms(300));
    world.try_lead(0, Lead::new(Stop)).unwrap();
    (play.counter, play.stamper) = (50, node_id(1));
    assert!(tell(&mut world, 0, &Envelope::seal(&play)));
    world.run(secs(1));
    assert_eq!(world.states(), [Editing; 3]);
}

#[test]
fn promise_7_a_forward_that_a_stalled_stream_held_up_is_asked_for_again() {
    let mut world = trio();
    world.cut(0, 2);
    world.stall(1, 2, secs(6));
    world.lead_each(0, &[Play, Pause]);
    world.run(secs(5));
    assert_eq!(world.states(), [Paused; 3]);
    assert_eq!(world.frames()[2], 0, "it ran on the way");
}

#[test]
fn promise_5_nodes_that_disagree_on_which_command_is_later_come_to_rest() {
    let mut world = trio();
    world.network.capture = Some(Vec::new());
    world.try_lead(0, Lead::new(Play)).unwrap();
    let play = world.network.capture.take().unwrap().remove(0);
    world.lead(0, Pause);
    world.run(secs(5));
    // Node 1 hears the old play as if it were new. Its leader knows better.
    assert!(tell(&mut world, 1, &play));
    world.run(secs(2));
    world.network.packets = 0;
    world.run(secs(2));
    assert_eq!(world.network.packets, 0);
    assert!((1..3).all(|node| world.status(node).session == world.status(0).session));
}

#[test]
fn a_command_given_just_after_a_start_beats_one_of_a_moment_before_whatever_its_counter() {
    let mut world = World::with(0, 2, |_, config| config.legacy = false);
    world.open_everywhere();
    world.kill(1);
    world.lead_each(0, &[Play, Stop, Play]);
    world.try_lead(0, Lead::new(Stop)).unwrap();
    world.run(ms(300));
    world.partition(&[1]);
    world.start(1);
    world.try_lead(1, Lead::new(Play)).unwrap();
    world.heal();
    world.run(secs(5));
    assert_eq!(world.states()[0], Playing);
}

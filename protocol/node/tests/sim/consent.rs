//! Editors that ask before they follow another machine.

use playsync_node::setup::Choice;
use playsync_protocol::Action::{Pause, Play, Stop};
use playsync_protocol::EditorState::{Editing, Paused, Playing};
use playsync_protocol::api::{Answer, Capability, RpcError};
use playsync_protocol::status::Outcome;
use serde_json::json;

use crate::world::*;

const ASKER: usize = 1;

/// An editor on each of three nodes, of which the second asks.
fn studio() -> World {
    let mut world = World::new(3);
    for node in 0..3 {
        world.open_with(node, &format!("e{node}"), |editor| {
            editor.profile.ask = node == ASKER;
            editor.profile.can.push(Capability::Setup);
        });
    }
    world
}

fn answer(world: &mut World, node: &str, answer: Choice) -> Result<(), RpcError> {
    let call = world.call(ASKER, "follow", json!({"node": node, "answer": answer}));
    world.run(secs(1));
    match &world.nodes[ASKER].calls[&call] {
        Some(Answer::Error(error)) => Err(error.clone()),
        _ => Ok(()),
    }
}

/// The machine whose play is on offer.
fn offer(world: &World) -> Option<String> {
    world.editors[ASKER].setup["offer"]["node"].as_str().map(str::to_owned)
}

#[test]
fn a_strangers_play_is_offered_and_not_waited_for_and_the_leader_sees_why() {
    let mut world = studio();
    world.lead(0, together());
    assert_eq!(world.states(), [Playing, Editing, Playing]);
    assert_eq!(offer(&world), Some(node_id(0).to_string()));
    let row = world.row(0, ASKER);
    assert_eq!(row.progress.unwrap().outcome, Outcome::Exempt);
    assert!(row.reason.unwrap().contains("has not accepted plays from host0"));
    world.lead(0, only("e1", Play));
    world.lead(0, Stop);
    assert_eq!((offer(&world), world.editors[ASKER].plays), (None, 0));
    assert!(answer(&mut world, &node_id(0).to_string(), Choice::Once).is_err());
}

#[test]
fn this_time_lasts_until_that_machine_stops_and_always_outlasts_the_node() {
    let mut world = studio();
    world.lead(0, Play);
    let leader = offer(&world).unwrap();
    answer(&mut world, &leader, Choice::Once).unwrap();
    assert_eq!((world.states()[ASKER], offer(&world)), (Playing, None));
    for (action, state) in [(Pause, Paused), (Stop, Editing), (Play, Editing)] {
        world.lead(0, action);
        assert_eq!(world.states()[ASKER], state, "after {action}");
    }

    answer(&mut world, &leader, Choice::Always).unwrap();
    assert_eq!(world.states()[ASKER], Playing);
    world.lead(0, Stop);
    world.restart(ASKER);
    world.run(secs(5));
    world.lead(0, Play);
    assert_eq!(world.states()[ASKER], Playing);
}

#[test]
fn a_play_that_a_restarted_node_hears_of_before_its_editor_is_back_is_still_only_offered() {
    let mut world = studio();
    world.lead_each(ASKER, &[Play, Stop]);
    world.lead(0, Play);
    world.with_editor(ASKER, |editor, now| editor.vanish(now + secs(2)));
    world.restart(ASKER);
    world.run(secs(6));
    assert_eq!((world.editors[ASKER].plays, offer(&world)), (1, Some(node_id(0).to_string())));
}

#[test]
fn never_ends_the_offers_until_it_is_forgotten() {
    let mut world = studio();
    world.lead(0, Play);
    let leader = offer(&world).unwrap();
    answer(&mut world, &leader, Choice::Never).unwrap();
    world.lead(0, Stop);
    world.lead(0, Play);
    assert_eq!((world.states()[ASKER], offer(&world)), (Editing, None));
    answer(&mut world, "host0", Choice::Forget).unwrap();
    assert_eq!((world.states()[ASKER], offer(&world)), (Editing, Some(leader)));
    assert!(
        answer(&mut world, "nobody", Choice::Always).unwrap_err().message.contains("no machine")
    );
}

#[test]
fn a_stranger_neither_pauses_nor_stops_its_own_play() {
    let mut world = studio();
    world.press(ASKER, Play);
    world.run(secs(1));
    world.lead(2, Pause);
    assert_eq!(world.states(), [Paused, Playing, Paused]);
    world.lead(2, Stop);
    assert_eq!(world.states(), [Editing, Playing, Editing]);
    world.lead(ASKER, Stop);
    assert_eq!(world.states(), [Editing; 3]);
}

#[test]
fn paired_machines_are_followed_without_asking() {
    let mut world = crate::membership::team(2);
    world.open_with(ASKER, "asker", |editor| editor.profile.ask = true);
    world.lead(0, Play);
    assert_eq!(world.states(), [Playing]);
}

#[test]
fn a_legacy_editor_is_a_stranger_even_though_this_node_speaks_for_it() {
    let mut world = studio();
    let script = world.open_script("Kim");
    world.run(secs(10));
    world.press_script(script, true);
    world.run(secs(2));
    assert_eq!(world.states(), [Playing, Editing, Playing]);
    assert_eq!(offer(&world).unwrap(), "Kim (legacy)");
    answer(&mut world, "Kim", Choice::Always).unwrap();
    assert_eq!(world.states(), [Playing; 3]);
}

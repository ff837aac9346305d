//! Presses that cross the node's requests, with each kind of bridge.

use playsync_protocol::Action::{self, Pause, Play, Resume, Step, Stop};
use playsync_protocol::EditorState::{self, Editing, Held, Paused, Playing};
use playsync_protocol::api::Lead;
use playsync_protocol::status::Outcome;

use crate::world::{Bridge, World, ms, secs};

/// An editor that follows at once, and one whose messages take 50 ms each way.
fn near_and_far(bridge: Bridge) -> World {
    let mut world = World::new(1);
    world.open(0, "near");
    world.open_with(0, "far", |editor| {
        (editor.bridge, editor.lag, editor.reaction) = (bridge, ms(50), ms(20));
    });
    world
}

#[track_caller]
fn assert_all_reach(world: &mut World, state: EditorState, what: &str) {
    world.run(secs(2));
    for _ in 0..2 {
        assert_eq!(world.states(), [state; 2], "{what}");
        assert_eq!(world.row(0, 1).progress.unwrap().outcome, Outcome::Reached, "{what}");
        world.run(secs(20));
    }
}

#[test]
fn promise_1_a_step_in_a_stopped_editor_pauses_everyone_though_a_hold_comes_late() {
    for (together, lag) in
        [false, true].into_iter().flat_map(|together| [(together, 1), (together, 80)])
    {
        let mut world = World::with(0, 1, |_, config| config.together = together);
        world.open_with(0, "other", |editor| {
            editor.profile.role = (!together).then(|| "server".to_owned());
            editor.load_time = ms(300);
        });
        world.open_with(0, "me", |editor| (editor.bridge, editor.lag) = (Bridge::Rust, ms(lag)));
        world.press(1, Step);
        assert_all_reach(&mut world, Paused, &format!("together: {together}, lag: {lag} ms"));
        assert_eq!(world.frames()[1], 1);
    }
}

#[test]
fn promise_1_an_editor_that_a_late_hold_catches_in_play_runs_when_the_others_do() {
    let mut world = World::with(0, 1, |_, config| config.together = true);
    world.open_with(0, "slow", |editor| editor.load_time = secs(1));
    world.open_with(0, "me", |editor| (editor.bridge, editor.lag) = (Bridge::Rust, ms(40)));
    world.press(1, Play);
    world.run(ms(500));
    assert_eq!(world.states()[1], Held);
    world.run(ms(700));
    assert_eq!(world.states(), [Playing; 2]);
}

#[test]
fn promise_5_a_request_that_a_later_press_has_overtaken_never_wins() {
    let cases: [(&[Action], Action, &[Action], EditorState); 7] = [
        (&[Play], Stop, &[Stop, Play], Playing),
        (&[Play], Pause, &[Stop], Editing),
        (&[Play], Pause, &[Stop, Play], Playing),
        (&[Play], Pause, &[Pause, Resume], Playing),
        (&[Play, Pause], Resume, &[Step], Paused),
        (&[Play, Pause], Step, &[Stop, Play], Playing),
        (&[Stop], Play, &[Play, Stop], Editing),
    ];
    for bridge in Bridge::ALL {
        for (before, command, presses, state) in cases {
            let mut world = near_and_far(bridge);
            world.editors[1].load_time = ms(10);
            world.lead_each(0, before);
            world.try_lead(0, Lead::new(command)).unwrap();
            for &action in presses {
                world.press(1, action);
                world.run(ms(20));
            }
            assert_all_reach(&mut world, state, &format!("{bridge:?}: {command}, {presses:?}"));
        }
    }
}

#[test]
fn promise_5_a_press_leads_though_a_superseded_request_for_the_same_is_on_its_way() {
    let mut world = near_and_far(Bridge::Plain);
    for action in [Play, Stop] {
        world.try_lead(0, Lead::new(action)).unwrap();
    }
    world.run(ms(20));
    world.press(1, Play);
    assert_all_reach(&mut world, Playing, "the press came last");
}

#[test]
fn promise_4_a_press_for_what_is_being_asked_anyway_is_no_second_command() {
    let mut world = near_and_far(Bridge::Plain);
    world.try_lead(0, Lead::new(Play)).unwrap();
    world.press(1, Play);
    assert_all_reach(&mut world, Playing, "both want it");
    assert_eq!(world.nodes[0].commands().len(), 1);
}

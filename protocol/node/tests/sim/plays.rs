//! What belongs to a play outlives restarts, reconnections and Stop, and Stop is no race.

use playsync_protocol::Action::{Pause, Play, Stop};
use playsync_protocol::EditorState::{Editing, Exiting, Playing};
use playsync_protocol::api::Capability;
use serde_json::{Value, json};

use crate::world::*;

const NONE: [&str; 0] = [];

fn error(play: u64, total: u64) -> Value {
    json!({"kind": "script", "text": "planted", "play": play, "total": total})
}

fn pair() -> World {
    let mut world = World::with(0, 2, |_, config| config.legacy = false).accepting();
    world.open_everywhere();
    world
}

#[test]
fn a_running_count_is_never_doubled_and_an_earlier_plays_error_is_dropped() {
    let mut world = pair();
    world.lead(0, Play);
    for total in [1, 3, 3, 2] {
        world.say(1, "error", error(1, total));
    }
    world.with_editor(1, |editor, now| editor.vanish(now + ms(300)));
    world.run(secs(1));
    world.say(1, "error", error(1, 4));
    world.lead(0, Stop);
    assert_eq!(world.row(0, 1).errors[0].count, 4);
    assert_eq!(world.findings(0), ["script-error: e1: planted"]);

    world.lead(0, Play);
    world.say(1, "state", json!({"state": "playing", "play": 2}));
    world.say(1, "error", error(1, 5));
    world.run(secs(1));
    assert_eq!(world.findings(0), NONE);
}

#[test]
fn what_another_node_forgets_by_restarting_is_still_found_here() {
    let mut world = pair();
    world.lead(0, Play);
    world.say(1, "error", error(1, 1));
    world.run(secs(1));
    world.restart(1);
    world.run(secs(8));
    world.lead(0, Stop);
    assert_eq!(world.findings(0), ["script-error: e1: planted"]);
}

#[test]
fn a_game_that_is_out_of_reach_when_its_restarted_node_hears_of_the_play_keeps_its_errors_in_it() {
    let mut world = pair();
    world.lead(0, Play);
    world.cut(0, 1);
    world.restart(1);
    world.run(secs(1));
    world.say(1, "error", error(1, 1));
    world.with_editor(1, |editor, now| editor.vanish(now + secs(8)));
    world.run(secs(1));
    world.heal();
    world.run(secs(10));
    assert_eq!(world.findings(0), ["script-error: e1: planted"]);
}

#[test]
fn a_game_that_has_missed_a_stop_and_a_play_has_its_further_errors_in_that_play() {
    let mut world = pair();
    world.lead(0, Play);
    world.with_editor(1, |editor, now| editor.vanish(now + secs(4)));
    world.lead_each(0, &[Stop, Play]);
    world.run(secs(5));
    assert_eq!(world.states(), [Playing; 2]);
    world.say(1, "error", json!({"kind": "script", "text": "planted"}));
    world.run(secs(1));
    assert_eq!(world.findings(0), ["script-error: e1: planted"]);
}

#[test]
fn a_machine_that_leaves_during_a_play_fails_it_and_has_no_values_in_it_or_the_next() {
    let mut world = pair();
    world.lead(0, Play);
    world.say(1, "values", json!({"values": {"hp": 1}}));
    world.run(secs(1));
    assert_eq!(world.row(0, 1).values.len(), 1);
    world.kill(1);
    world.run(secs(5));
    assert_eq!(world.findings(0), ["error: e1: its machine left during the play"]);
    assert!(world.row(0, 1).values.is_empty());
    world.lead(0, Stop);
    world.lead(0, Play);
    assert_eq!(world.findings(0), NONE);
}

#[test]
fn an_error_on_the_way_out_belongs_to_the_play_that_is_left() {
    let mut world = pair();
    world.editors[1].exit_time = secs(3);
    world.lead(0, Play);
    world.lead(0, Stop);
    world.lead(0, Play);
    world.say(1, "error", json!({"kind": "script", "text": "in _exit_tree"}));
    world.run(secs(5));
    assert_eq!((world.states(), world.findings(0)), (vec![Playing; 2], vec![]));
}

#[test]
fn a_game_that_plays_by_itself_has_its_findings_in_its_row_and_not_in_the_sessions() {
    let mut world = pair();
    world.lead(0, Play);
    world.lead(0, Stop);
    world.lead(0, only("e1", Play));
    world.say(1, "error", error(1, 1));
    world.run(secs(1));
    assert_eq!((world.row(0, 1).findings.len(), world.findings(0)), (1, vec![]));
}

/// Editors that can halt, and are as slow to hear their nodes as `lags` say, and one that cannot.
fn halting(seed: u64, lags: [u64; 3]) -> World {
    let mut world = World::with(seed, 3, |_, config| config.legacy = false);
    for (node, lag) in lags.into_iter().enumerate() {
        world.open_with(node, &format!("e{node}"), |editor| {
            editor.profile.can.push(Capability::Halt)
        });
        world.editors[node].lag = ms(lag);
    }
    world.open(0, "plain");
    world.lead(0, Play);
    world.run(secs(2));
    world
}

#[test]
fn no_game_ends_while_another_that_can_halt_still_runs() {
    for seed in 0..30 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut world = halting(seed, [(); 3].map(|()| rng.u64(..400)));
        if rng.bool() {
            world.lead(1, Pause);
        }
        world.try_lead(rng.usize(..3), Stop.into_lead()).unwrap();
        for _ in 0..300 {
            world.run(ms(10));
            let states = world.states();
            let runs_on = states[..3].iter().any(|state| state.is_in_play());
            assert!(
                !runs_on || !states.contains(&Editing) && states[3] != Exiting,
                "seed {seed}: {states:?}"
            );
        }
        assert_eq!((world.states(), world.findings(0)), (vec![Editing; 4], vec![]));
    }
}

#[test]
fn a_game_that_will_not_halt_holds_the_others_for_two_seconds() {
    let mut world = halting(0, [1; 3]);
    world.editors[1].is_frozen = true;
    world.lead(0, Stop);
    assert_eq!(world.states(), [Exiting, Playing, Exiting, Playing]);
    world.run(ms(1200));
    assert_eq!(world.states(), [Editing, Playing, Editing, Editing]);
}

#[test]
fn a_play_that_overtakes_a_halt_ends_the_halted_games_and_starts_them_again() {
    let mut world = halting(0, [1; 3]);
    world.editors[1].is_frozen = true;
    world.lead(0, Stop);
    world.editors[1].is_frozen = false;
    world.lead(0, Play);
    world.run(secs(3));
    assert_eq!((world.states(), world.editors[0].plays), (vec![Playing; 4], 2));
}

//! The promises of `docs/reference/promises.md`, by number.

use playsync_protocol::Action::{Pause, Play, Resume, Step, Stop};
use playsync_protocol::EditorState::{Editing, Frozen, Paused, Playing, Reloading, Unreachable};
use playsync_protocol::SessionState;
use playsync_protocol::api::{Follow, Lead};
use playsync_protocol::status::{Mode, Outcome};

use crate::world::{World, ms, only, secs, step};

fn trio() -> World {
    let mut world = World::new(3);
    world.open_everywhere();
    world
}

fn outcome(world: &World, editor: usize) -> Outcome {
    world.row(0, editor).progress.unwrap().outcome
}

#[test]
fn promise_1_every_editor_follows_a_user_or_a_client() {
    for from_an_editor in [true, false] {
        let mut world = trio();
        let actions =
            [(Play, Playing), (Pause, Paused), (Step, Paused), (Resume, Playing), (Stop, Editing)];
        for (turn, (action, state)) in actions.into_iter().enumerate() {
            let before = world.frames();
            if from_an_editor {
                world.press(turn % 3, action)
            } else {
                world.lead(turn % 3, action)
            }
            world.run(secs(1));
            assert_eq!(world.states(), [state; 3], "after {action}");
            assert!((0..3).all(|editor| outcome(&world, editor) == Outcome::Reached));
            if action == Step {
                assert_eq!(
                    world.frames(),
                    before.iter().map(|frame| frame + 1).collect::<Vec<_>>()
                );
            }
        }
    }
}

#[test]
fn promise_1_an_editor_is_asked_only_for_what_it_can_do() {
    let mut world = World::new(1);
    let plain = world.open_with(0, "plain", |editor| editor.profile.can.clear());
    world.lead_each(0, &[Play, Pause, Step]);
    assert_eq!(outcome(&world, plain), Outcome::Exempt);
    world.lead_each(0, &[Resume, Stop]);
    assert_eq!(world.editors[plain].methods(), "play stop");
}

#[test]
fn promise_1_a_step_from_editing_starts_paused_and_a_pause_starts_nobody() {
    let mut world = trio();
    let refusal = world.try_lead(0, Lead::new(Pause)).unwrap_err();
    assert!(refusal.message.contains("not playing"), "{refusal}");
    world.lead(0, step(3));
    assert_eq!((world.states(), world.frames()), (vec![Paused; 3], vec![3; 3]));
}

#[test]
fn promise_1_sessions_do_not_move_each_other() {
    let mut world = World::new(2);
    for (node, session) in [(0, "a"), (1, "a"), (1, "b"), (0, "b")] {
        world.open_with(node, "Game", |editor| editor.profile.session = Some(session.to_owned()));
    }
    world.press(0, Play);
    world.run(secs(20));
    assert_eq!(world.states(), [Playing, Playing, Editing, Editing]);
    assert_eq!(
        (world.status(0).session.name, world.status(1).session.name),
        ("b".into(), "b".into())
    );
}

#[test]
fn promise_2_the_three_follow_switches_are_separate() {
    let mut world = World::new(1);
    world.open_with(0, "no enter", |editor| editor.profile.follow.enter = false);
    world.open_with(0, "no exit", |editor| editor.profile.follow.exit = false);
    world.open_with(0, "no pause", |editor| editor.profile.follow.pause = false);
    world.lead(0, Play);
    world.lead(0, Pause);
    assert_eq!(world.states(), [Editing, Paused, Playing]);
    world.lead(0, Stop);
    assert_eq!(world.states(), [Editing, Paused, Editing]);
}

#[test]
fn promise_2_a_solo_editor_neither_follows_nor_leads_and_is_shown() {
    let mut world = trio();
    let solo = world.open_with(1, "solo", |editor| editor.profile.follow = Follow::SOLO);
    world.press(solo, Play);
    world.run(secs(1));
    assert_eq!(world.states(), [Editing, Editing, Editing, Playing]);
    world.lead_each(0, &[Play, Pause, Stop]);
    assert_eq!((world.row(0, solo).state, world.editors[solo].methods()), (Playing, String::new()));
}

#[test]
fn promise_2_leaving_play_by_a_quit_a_crash_or_only_never_leads() {
    let mut world = trio();
    world.open(2, "last");
    world.lead(0, Play);
    world.call(0, "quit", serde_json::json!({"name": "e0"}));
    world.run(secs(1));
    world.press(0, Stop);
    world.with_editor(1, |editor, now| editor.vanish(now + secs(999)));
    world.lead(0, only("e2", Stop));
    assert_eq!(world.editors[0].methods(), "play quit");
    assert_eq!(world.states(), [Editing, Playing, Editing, Playing]);
    world.lead(0, Pause);
    assert_eq!(world.states(), [Editing, Playing, Editing, Paused], "none is pulled back in");
}

#[test]
fn promise_3_editors_of_one_name_work_together_and_can_be_told_apart() {
    let mut world = World::with(0, 2, |_, config| config.name = "pc".to_owned());
    for node in [0, 0, 1] {
        world.open(node, "Game");
    }
    world.press(0, Play);
    world.run(secs(1));
    assert_eq!(world.states(), [Playing; 3]);
    assert!(world.try_lead(0, only("Game", Stop)).unwrap_err().message.contains("ambiguous"));
    world.lead(0, only(&world.editors[2].id.clone().unwrap(), Stop));
    assert_eq!(world.states(), [Playing, Playing, Editing]);
}

#[test]
fn promise_4_nothing_echoes_and_nothing_is_acted_on_twice() {
    let mut world = trio();
    (world.network.duplication, world.network.jitter) = (1.0, ms(40));
    for action in [Play, Pause, Step, Resume, Stop] {
        world.press(0, action);
        world.run(secs(1));
    }
    assert_eq!(world.editors[0].methods(), "");
    assert_eq!(world.editors[1].methods(), "play pause step resume stop");
    assert!(world.nodes.iter().all(|node| node.commands().len() == 5));
}

#[test]
fn promise_5_commands_given_at_once_end_in_one_state_and_stop_wins() {
    for (stopper, rival) in (0..3).flat_map(|node| [(node, Pause), (node, Play)]) {
        let mut world = trio();
        world.lead(0, Play);
        for node in 0..3 {
            world.try_lead(node, Lead::new(if node == stopper { Stop } else { rival })).unwrap();
        }
        world.run(secs(1));
        assert_eq!(world.states(), [Editing; 3]);
    }
}

#[test]
fn promise_5_a_request_that_crosses_a_users_press_does_not_undo_it_for_good() {
    let mut world = trio();
    world.editors[1].lag = ms(50);
    world.lead_each(0, &[Play, Pause]);
    world.try_lead(0, step(1)).unwrap();
    world.run(ms(10));
    world.press(1, Resume);
    world.run(secs(1));
    assert_eq!(world.states(), [Playing; 3]);
}

#[test]
fn promise_5_the_report_of_a_resume_is_not_taken_for_that_of_the_stop_behind_it() {
    let mut world = World::new(1);
    world.open_with(0, "far", |editor| editor.lag = ms(10));
    world.lead_each(0, &[Play, Pause]);
    for action in [Resume, Stop] {
        world.try_lead(0, Lead::new(action)).unwrap();
    }
    world.run(ms(25));
    world.lead(0, Play);
    assert_eq!(world.states(), [Playing]);
}

#[test]
fn promise_5_a_healed_partition_ends_in_one_state() {
    let mut world = trio();
    world.network.carries_broadcasts = false;
    world.lead(0, Play);
    world.partition(&[0]);
    world.lead(0, Stop);
    world.lead_each(1, &[Pause, Resume, Pause]);
    world.heal();
    world.run(secs(2));
    assert_eq!(world.states(), [Paused; 3]);
}

#[test]
fn promise_6_a_newcomer_is_left_alone_until_the_next_play_or_stop() {
    let mut world = trio();
    world.lead(0, Play);
    let idle = world.open(1, "idle");
    let busy = world.open_with(1, "busy", |editor| editor.state = Playing);
    world.lead(0, Pause);
    assert_eq!(world.states()[3..], [Editing, Playing]);
    assert_eq!((outcome(&world, idle), outcome(&world, busy)), (Outcome::Exempt, Outcome::Exempt));
    world.lead(0, Stop);
    world.lead(0, Play);
    assert_eq!(
        (world.editors[idle].methods(), world.editors[busy].methods()),
        ("play".into(), "stop play".into())
    );
}

#[test]
fn promise_6_a_node_that_joins_a_play_starts_nobody_and_can_lead_at_once() {
    let mut world = World::new(2);
    world.network.carries_broadcasts = false;
    world.open(0, "old");
    world.kill(1);
    world.lead_each(0, &[Play, Stop, Play]);
    world.start(1);
    world.open(1, "new");
    world.run(secs(1));
    assert_eq!(world.states(), [Playing, Editing]);

    // It has heard nothing yet, and its counter is far behind.
    world.nodes[1].saves = false;
    world.restart(1);
    world.lead(1, Stop);
    assert_eq!(world.states(), [Editing, Editing]);
}

#[test]
fn promise_7_a_member_catches_up_and_never_through_superseded_states() {
    type Fault = fn(&mut World);
    let faults: [(Fault, Fault); 4] = [
        (|world| world.partition(&[1]), World::heal),
        (|world| world.kill(1), |world| world.start(1)),
        (|world| world.with_editor(1, |editor, now| editor.reload(now + secs(6))), |_| {}),
        (|world| world.with_editor(1, |editor, now| editor.vanish(now + secs(6))), |_| {}),
    ];
    for (begin, end) in faults {
        let mut world = trio();
        world.network.carries_broadcasts = false;
        world.lead(0, Stop);
        begin(&mut world);
        world.lead_each(0, &[Play, Stop, Play, Pause, Step]);
        end(&mut world);
        world.run(secs(3));
        assert_eq!(
            (world.editors[1].methods().as_str(), world.frames()[1]),
            ("play pause step", 1)
        );
    }
}

#[test]
fn promise_7_a_restarted_node_repeats_nothing() {
    let mut world = trio();
    world.lead(0, Play);
    world.lead(0, step(4));
    world.lead(0, only("e2", Stop));
    let frames = world.frames();
    for node in [1, 2] {
        world.restart(node);
    }
    world.run(secs(3));
    assert_eq!((world.states(), world.frames()), (vec![Paused, Paused, Editing], frames));
}

#[test]
fn promise_7_editors_can_be_paused_after_every_node_has_forgotten_the_play() {
    let mut world = trio();
    world.lead(0, Play);
    for node in 0..3 {
        world.kill(node);
    }
    for node in 0..3 {
        world.start(node);
    }
    world.run(secs(1));
    assert_eq!(world.status(0).session.state, SessionState::Playing);
    world.lead(0, Pause);
    assert_eq!(world.states(), [Paused; 3]);
}

#[test]
fn promise_7_two_nodes_that_cannot_reach_each_other_still_follow() {
    let mut world = trio();
    world.network.carries_broadcasts = false;
    world.cut(0, 2);
    world.lead(0, Play);
    assert_eq!(world.states(), [Playing; 3]);
}

#[test]
fn promise_7_a_laptop_back_from_home_moves_nobody_and_displaces_no_younger_command() {
    for office_plays in [false, true] {
        let mut world = trio();
        world.network.carries_broadcasts = false;
        world.lead(0, Stop);
        world.partition(&[2]);
        let at_home =
            if office_plays { [Play, Stop, Play, Stop] } else { [Stop, Play, Stop, Play] };
        for action in at_home {
            world.lead(2, action);
        }
        world.run(secs(301));
        if office_plays {
            world.lead(0, Play);
        }
        world.heal();
        world.run(secs(2));
        let expected = if office_plays { [Playing; 3] } else { [Editing, Editing, Playing] };
        assert_eq!(world.states(), expected);
        assert_eq!(world.status(0).session.command, world.status(2).session.command);
    }
}

#[test]
fn promise_8_trouble_is_shown_with_its_reason_and_holds_nobody_up() {
    let mut world = World::new(2).accepting();
    world.open(0, "sound");
    let refuses = world.open_with(1, "refuses", |editor| editor.refusal = Some("CS1002"));
    let frozen = world.open(1, "frozen");
    let crashed = world.open(1, "crashed");
    world.editors[frozen].is_frozen = true;
    world.with_editor(crashed, |editor, now| editor.vanish(now + secs(9999)));
    world.lead(0, Play);
    assert_eq!(world.states()[0], Playing);
    world.run(secs(10));
    for (editor, state, reason) in [
        (refuses, Editing, "CS1002"),
        (frozen, Frozen, "does not answer"),
        (crashed, Unreachable, "connection ended"),
    ] {
        let row = world.row(0, editor);
        assert_eq!((row.state, outcome(&world, editor)), (state, Outcome::Failed));
        assert!(row.reason.unwrap().contains(reason));
    }
    assert_eq!(world.editors[refuses].methods(), "play", "a refusal is final for that play");
    world.with_editor(frozen, |editor, _| editor.is_frozen = false);
    world.run(secs(1));
    assert_eq!((world.row(0, frozen).state, outcome(&world, frozen)), (Playing, Outcome::Reached));
}

#[test]
fn promise_8_an_editor_that_is_asked_nothing_is_still_found_frozen() {
    let mut world = World::new(1);
    world.open(0, "idle");
    world.editors[0].is_frozen = true;
    world.run(secs(9));
    assert_eq!(world.row(0, 0).state, Editing);
    world.run(secs(3));
    assert_eq!(world.row(0, 0).state, Frozen);
}

#[test]
fn promise_8_an_editor_that_acts_very_late_is_put_right() {
    let mut world = World::new(1);
    world.open_with(0, "slow", |editor| editor.is_idle = true);
    world.lead(0, Play);
    world.lead(0, Stop);
    world.run(secs(30));
    world.editors[0].is_idle = false;
    world.with_editor(0, |editor, now| editor.change(now, Playing));
    world.run(secs(1));
    assert_eq!(world.states(), [Editing]);
}

#[test]
fn promise_9_an_editor_works_without_a_node_and_attaches_when_one_appears() {
    let mut world = trio();
    world.kill(1);
    world.press(1, Play);
    world.run(secs(1));
    world.start(1);
    world.run(secs(1));
    assert_eq!((world.states(), world.row(0, 1).state), (vec![Editing, Playing, Editing], Playing));
}

#[test]
fn promise_10_in_secure_mode_neither_a_datagram_nor_its_relay_moves_an_editor() {
    let mut world =
        World::with(0, 1, |_, config| (config.mode, config.legacy) = (Mode::Secure, false));
    let relay = world.open_with(0, "has the script", |editor| editor.profile.legacy_script = true);
    world.open(0, "other");
    world.broadcast(9, "Anyone:EnteredPlayMode");
    world.press(relay, Play);
    world.run(secs(1));
    assert_eq!((world.states(), world.rejected(0)), (vec![Playing, Editing], 1));
    world.lead(0, Play);
    assert_eq!(world.nodes[0].broadcasts, [""; 0]);
}

#[test]
fn promise_11_what_is_shown_is_what_was_reported() {
    let mut world = trio();
    world.editors[1].is_idle = true;
    world.lead(0, Play);
    assert_eq!((world.row(0, 1).state, outcome(&world, 1)), (Editing, Outcome::Pending));
    world.run(secs(10));
    assert_eq!((world.row(0, 1).state, outcome(&world, 1)), (Editing, Outcome::Failed));
}

#[test]
fn promise_11_stale_facts_look_stale() {
    let mut world = trio();
    world.lead(0, Play);
    world.with_editor(1, |editor, now| editor.reload(now + secs(999)));
    world.kill(2);
    world.run(secs(30));
    for (editor, state) in [(1, Reloading), (2, Unreachable)] {
        let row = world.row(0, editor);
        assert!(row.state == state && row.age_ms >= 29_000, "{row:?}");
    }
    assert!(world.row(0, 0).age_ms <= 2000);
    world.run(secs(800));
    assert_eq!(world.status(0).editors.len(), 1, "what is long gone is forgotten");
}

#[test]
fn a_follow_delay_holds_back_entering_and_leaving_but_not_pausing() {
    let mut world = World::with(0, 2, |_, config| config.follow_delay = secs(1));
    world.open_everywhere();
    for (action, early, late) in
        [(Play, Editing, Playing), (Pause, Paused, Paused), (Stop, Paused, Editing)]
    {
        world.press(0, action);
        world.run(ms(990));
        assert_eq!(world.states()[1], early);
        world.run(ms(100));
        assert_eq!(world.states()[1], late);
    }
}

//! Beside editors that have only the legacy script.

use playsync_protocol::Action::{Pause, Play, Stop};
use playsync_protocol::EditorState::{Editing, Paused, Playing};
use playsync_protocol::api::Lead;
use playsync_protocol::limits;
use playsync_protocol::status::{Outcome, Transport};

use crate::world::{World, ms, only, secs};

/// Two nodes with an editor each, and legacy editors that they have heard from.
fn with_scripts(names: &[&str]) -> World {
    let mut world = World::new(2);
    world.open_everywhere();
    for name in names.iter() {
        world.open_script(name);
    }
    for action in [Play, Stop] {
        world.lead(0, action);
        world.run(secs(70));
    }
    for node in &mut world.nodes {
        (node.broadcasts, node.events) = Default::default();
    }
    for editor in &mut world.editors {
        editor.requests.clear();
    }
    world
}

fn broadcasts(world: &World) -> Vec<&str> {
    let sent = world.nodes.iter().flat_map(|node| &node.broadcasts);
    sent.map(|text| text.rsplit(':').next().unwrap()).collect()
}

#[test]
fn a_legacy_editor_leads_once_and_is_shown() {
    let mut world = with_scripts(&["Old", "Older"]);
    for (play, state) in [(true, Playing), (false, Editing)] {
        world.press_script(0, play);
        world.run(secs(20));
        assert_eq!((world.states(), world.scripts[1].is_playing), (vec![state; 2], play));
        let rows =
            world.status(1).editors.into_iter().filter(|row| row.transport == Transport::Legacy);
        assert_eq!(rows.map(|row| row.state).collect::<Vec<_>>(), [state; 2]);
    }
    assert!(world.editors.iter().all(|editor| editor.methods() == "play stop"));
    assert!(world.nodes.iter().all(|node| node.commands().len() == 2));
    assert_eq!(broadcasts(&world), [""; 0]);
}

#[test]
fn an_echo_is_an_acknowledgement_and_only_the_leader_sends() {
    let mut world = with_scripts(&["Old"]);
    world.lead(1, Play);
    let newcomer = world.open(0, "newcomer");
    world.run(secs(20));
    assert!(world.scripts[0].is_playing);
    assert_eq!((world.states()[newcomer], world.nodes[0].commands().len()), (Editing, 1));
    assert_eq!((world.nodes[0].broadcasts.len(), world.nodes[1].broadcasts.len()), (0, 1));
}

#[test]
fn a_late_echo_restarts_nobody_and_is_told_to_stop() {
    for (is_known, reload) in [(true, 0), (true, 20), (false, 0)] {
        let mut world = with_scripts(if is_known { &["Old"] } else { &[] });
        if !is_known {
            world.open_script("Old");
        }
        world.scripts[0].reload_time = secs(reload);
        let plays = world.scripts[0].plays;
        world.try_lead(0, Lead::new(Play)).unwrap();
        world.run(ms(300));
        world.lead(0, Stop);
        world.run(secs(90));
        assert!(world.editors.iter().all(|editor| editor.methods() == "play stop"));
        assert_eq!((world.scripts[0].plays, world.scripts[0].is_playing), (plays + 1, false));
        assert_eq!(broadcasts(&world), ["EnteredPlayMode", "ExitingPlayMode", "ExitingPlayMode"]);
    }
}

#[test]
fn a_quick_replay_stops_nobody_and_brings_the_legacy_editor_back() {
    let mut world = with_scripts(&["Old"]);
    world.lead(0, Play);
    world.run(secs(5));
    world.try_lead(0, Lead::new(Stop)).unwrap();
    world.run(ms(300));
    world.lead(1, Play);
    world.run(secs(30));
    assert_eq!((world.states(), world.scripts[0].is_playing), (vec![Playing; 2], true));
}

#[test]
fn an_editor_that_missed_the_datagram_is_told_again() {
    let mut world = with_scripts(&["Old"]);
    world.network.carries_broadcasts = false;
    world.lead(0, Play);
    world.network.carries_broadcasts = true;
    world.run(secs(30));
    assert_eq!((world.scripts[0].is_playing, broadcasts(&world).len()), (true, 2));
}

#[test]
fn one_that_never_follows_is_told_a_few_times_then_named_and_its_own_play_counts() {
    let mut world = with_scripts(&["Old"]);
    world.scripts[0].follows_enter = false;
    world.lead(0, Play);
    let outcome = |world: &World| world.status(1).editors.pop().unwrap().progress.unwrap().outcome;
    assert_eq!(outcome(&world), Outcome::Pending);
    world.run(secs(61));
    assert_eq!((broadcasts(&world).len(), outcome(&world)), (4, Outcome::Failed));

    // It owes nothing now, so this is no echo.
    world.lead_each(0, &[Stop, Play, Stop]);
    world.press_script(0, true);
    world.run(secs(5));
    assert_eq!(world.states(), [Playing; 2]);
}

#[test]
fn nobody_is_told_again_once_anyone_has_left_on_purpose() {
    let mut world = with_scripts(&["Old"]);
    world.scripts[0].follows_enter = false;
    world.lead(0, Play);
    world.lead(1, only("e1", Stop));
    world.run(secs(30));
    assert_eq!(broadcasts(&world), ["EnteredPlayMode"]);
}

#[test]
fn two_legacy_editors_of_one_name_are_mended() {
    let mut world = with_scripts(&["Game", "Game"]);
    for play in [true, false] {
        world.press_script(0, play);
        world.run(secs(20));
        assert_eq!(world.scripts[1].is_playing, play);
    }
    assert_eq!(broadcasts(&world), ["EnteredPlayMode", "ExitingPlayMode"]);
}

#[test]
fn a_new_name_is_obeyed_once_the_last_broadcast_is_ten_seconds_old() {
    let mut world = with_scripts(&[]);
    world.lead_each(0, &[Play, Stop]);
    world.run(secs(9));
    world.broadcast(9, "New:EnteredPlayMode");
    world.run(secs(1));
    assert_eq!(world.states(), [Playing; 2]);
}

#[test]
fn an_unlinked_node_is_obeyed_by_datagram_and_only_for_its_own_session() {
    let mut world = World::new(3);
    for (node, session) in [(0, "a"), (1, "a"), (2, "b")] {
        world.open_with(node, "Game", |editor| editor.profile.session = Some(session.to_owned()));
    }
    world.partition(&[0]);
    world.run(secs(10));
    world.lead(0, Play);
    world.heal();
    world.run(secs(5));
    assert_eq!(world.states(), [Playing, Playing, Editing]);
    assert_eq!(world.editors[1].methods(), "play");
}

#[test]
fn a_broadcast_that_waited_while_a_node_was_suspended_is_no_command() {
    let mut world = with_scripts(&[]);
    world.lead_each(0, &[Play, Stop]);
    let waiting = world.nodes[0].broadcasts[0].clone();
    world.cut(0, 1);
    world.run(secs(3));
    world.broadcast(0, &waiting);
    world.run(secs(1));
    assert_eq!(world.editors[1].methods(), "play stop");
}

#[test]
fn a_node_that_has_just_started_does_not_undo_a_pause_with_the_broadcast_of_its_play() {
    let mut world = with_scripts(&[]);
    world.kill(1);
    for action in [Play, Pause] {
        world.try_lead(0, Lead::new(action)).unwrap();
    }
    world.run(ms(10));
    world.start(1);
    world.run(secs(2));
    assert_eq!(world.states(), [Paused; 2]);
}

#[test]
fn names_past_the_limit_are_refused_until_old_ones_fall_silent() {
    let mut world = World::new(1);
    for n in 0..10 * limits::LEGACY_NAMES {
        world.broadcast(9, &format!("{n}:EnteredEditMode"));
    }
    world.run(secs(1));
    assert_eq!(world.status(0).editors.len(), limits::LEGACY_NAMES);
    assert_eq!(world.rejected(0) as usize, 9 * limits::LEGACY_NAMES);
    world.run(secs(600));
    world.broadcast(9, "Real:EnteredEditMode");
    world.run(secs(1));
    assert!(world.status(0).editors.iter().any(|editor| editor.name == "Real"));
}

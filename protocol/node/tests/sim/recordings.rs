//! What a node records of a play when it restarts, or its link to another is bad.

use playsync_certs::Identity;
use playsync_certs::team::{Act, Team};
use playsync_node::recording::format::{Entry, Summary, What};
use playsync_protocol::Action::{Play, Stop};
use playsync_protocol::limits::RECORDED_MACHINES;
use serde_json::json;

use crate::world::{World, ms, node_id, secs};

/// Nodes that record, each with an editor that plays. Each of `trusts` is a node and one that it trusts.
fn playing(nodes: usize, trusts: &[(usize, usize)]) -> World {
    let keys: Vec<_> = (0..nodes).map(|_| Identity::generate()).collect();
    let mut world = World::with_nodes(0, nodes, |number, node| {
        node.recorded = Some(Vec::new());
        node.config.id = keys[number].id();
        node.team = Team::new(node.config.id);
        for (_, other) in trusts.iter().filter(|(truster, _)| *truster == number) {
            node.team.declare(&keys[number], Act::Admit, keys[*other].id(), "").unwrap();
        }
    });
    world.open_everywhere();
    world.lead(0, Play);
    world.run(secs(3));
    world
}

fn pair() -> World {
    playing(2, &[(0, 1), (1, 0)])
}

fn log(world: &mut World, editor: usize, text: &str) {
    world.say(editor, "log", json!({"level": "info", "text": text}));
    world.run(ms(500));
}

/// Stops the play, and returns node 0's recording, which must be its only one.
fn stop(world: &mut World) -> (Summary, Vec<Entry>) {
    world.lead(0, Stop);
    world.run(secs(5));
    let additions = world.nodes[0].recorded.as_ref().unwrap();
    assert!(additions.iter().all(|added| added.play == additions[0].play));
    let summary = additions.iter().rev().find_map(|added| added.summary.clone()).unwrap();
    let lines =
        additions.iter().flat_map(|added| added.lines.values()).flat_map(|text| text.lines());
    (summary, lines.map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn time_of(entries: &[Entry], line: &str) -> Option<u64> {
    let is_it = |entry: &&Entry| matches!(&entry.what, What::Log { text, .. } if text == line);
    entries.iter().find(is_it).map(|entry| entry.t)
}

/// What the recording says of missing entries.
fn absences(entries: &[Entry]) -> Vec<&'static str> {
    let name = |entry: &Entry| match entry.what {
        What::Link { is_up: false, .. } => Some("silent"),
        What::Sharing { is_on: false, .. } => Some("not sharing"),
        What::CaughtUp { .. } => Some("caught up"),
        What::Gap { .. } => Some("gap"),
        _ => None,
    };
    let mut names: Vec<_> = entries.iter().filter_map(name).collect();
    names.dedup();
    names
}

#[test]
fn a_node_that_restarts_carries_on_with_its_recording_alone_or_not() {
    for mut world in [playing(1, &[]), pair()] {
        log(&mut world, 0, "before");
        world.kill(0);
        world.run(secs(4));
        world.start(0);
        world.run(secs(3));
        log(&mut world, 0, "after");
        let (summary, entries) = stop(&mut world);
        let between = time_of(&entries, "after").unwrap() - time_of(&entries, "before").unwrap();
        assert!((7400..7600).contains(&between), "{between}");
        assert!(summary.ended > time_of(&entries, "after"));
        assert_eq!(entries.iter().filter(|entry| entry.what == What::Opened).count(), 2);
    }
}

#[test]
fn a_cut_is_made_up_for_and_a_peers_restart_is_not() {
    for seconds in [2, 7] {
        let mut world = pair();
        world.partition(&[1]);
        log(&mut world, 1, "while cut off");
        world.run(secs(seconds));
        world.heal();
        world.run(secs(10));
        let (_, entries) = stop(&mut world);
        assert!(time_of(&entries, "while cut off").is_some());
        assert_eq!(absences(&entries), ["silent", "caught up"], "{seconds} s");
    }
    for (away, absence) in [(ms(100), "gap"), (secs(5), "silent")] {
        let mut world = pair();
        world.kill(1);
        world.run(away);
        world.start(1);
        world.run(secs(10));
        assert_eq!(absences(&stop(&mut world).1), [absence]);
    }
}

#[test]
fn a_peer_that_is_trusted_and_does_not_trust_is_known_to_keep_its_log() {
    let unpaired = |mut world: World| {
        let (summary, entries) = stop(&mut world);
        assert!(absences(&entries).is_empty());
        summary.editors.iter().filter(|editor| editor.is_unpaired).count()
    };
    assert_eq!([playing(2, &[(0, 1)]), playing(2, &[(1, 0)]), pair()].map(unpaired), [1, 1, 0]);
}

#[test]
fn real_loss_and_delay_are_recorded_and_a_clean_link_has_none() {
    for (loss, delay, missed) in [(0.0, 0, 0..1), (0.0, 40, 0..1), (0.15, 40, 11..60)] {
        let mut world = playing(2, &[]);
        world.network.loss = loss;
        world.network.delay = ms(delay);
        world.run(secs(40));
        let last = stop(&mut world).1.into_iter().rev().find_map(|entry| match entry.what {
            What::Quality(_, quality) => Some(quality),
            _ => None,
        });
        let quality = last.unwrap();
        assert!(missed.contains(&quality.missed.unwrap()), "{loss}: {quality:?}");
        assert!(quality.round_trip_ms.abs_diff(2 * delay) <= 2, "{quality:?}");
    }
}

#[test]
fn in_a_large_play_only_the_leader_gathers_the_logs_and_the_others_say_so() {
    for (nodes, is_large) in [(RECORDED_MACHINES + 1, false), (RECORDED_MACHINES + 2, true)] {
        for leader in [0, 1] {
            let mut world = World::with_nodes(0, nodes, |number, node| {
                node.recorded = Some(Vec::new());
                node.paired = (0..nodes).filter(|other| *other != number).map(node_id).collect();
            });
            world.open_everywhere();
            world.run(secs(1));
            world.lead(leader, Play);
            log(&mut world, 0, "its own");
            log(&mut world, 2, "another's");
            let (summary, entries) = stop(&mut world);
            let is_left = is_large && leader != 0;
            assert!(time_of(&entries, "its own").is_some());
            assert_eq!(time_of(&entries, "another's").is_none(), is_left);
            let leaders = summary.editors.iter().filter_map(|editor| editor.left_to.as_deref());
            assert_eq!(Vec::from_iter(leaders), vec!["host1"; if is_left { nodes - 1 } else { 0 }]);
            assert!(absences(&entries).is_empty());
        }
    }
}

#[test]
fn a_link_that_rests_in_a_large_mesh_has_missed_nothing() {
    let mut world = playing(12, &[]);
    world.run(secs(40));
    let missed = stop(&mut world).1.into_iter().filter_map(|entry| match entry.what {
        What::Quality(_, quality) => quality.missed,
        _ => None,
    });
    assert_eq!(missed.max(), Some(0));
}

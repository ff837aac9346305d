//! An entry's `prepare`, when plays come faster than it runs.

use playsync_node::supervisor::project::{Entry, Instance, Ready};
use playsync_protocol::Action::{Play, Stop};

use crate::processes::project;
use crate::world::*;

/// Node 0 has two programs of one entry with a `prepare`.
fn world() -> World {
    let entry = Entry {
        name: "bot".into(),
        count: 2,
        during_play: true,
        prepare: vec!["pull".into()],
        ..Entry::default()
    };
    let instances = [1, 2].map(|index| Instance::new(entry.clone(), index));
    World::with_nodes(0, 2, |number, node| {
        node.machine.project = project(instances.to_vec()).filter(|_| number == 0);
    })
}

/// How many commands have been started, and how many programs run.
fn counts(world: &World) -> (usize, usize) {
    let machine = &world.nodes[0].machine;
    (machine.prepares, machine.running().count())
}

#[test]
fn a_play_that_comes_while_it_runs_has_it_run_again_and_never_twice_at_once() {
    let mut world = world();
    world.lead_each(0, &[Play, Stop, Play]);
    assert_eq!(counts(&world), (1, 0));
    world.end_prepare(0, "bot", Ok(()));
    assert_eq!(counts(&world), (2, 0));
    world.end_prepare(0, "bot", Ok(()));
    assert_eq!(counts(&world), (2, 2));
}

#[test]
fn a_stop_while_it_runs_starts_nothing() {
    let mut world = world();
    world.lead_each(0, &[Play, Stop]);
    world.end_prepare(0, "bot", Ok(()));
    assert_eq!(counts(&world), (1, 0));
}

#[test]
fn another_machine_sees_why_it_failed_once_it_is_accepted() {
    let mut world = world();
    world.lead(0, Play);
    world.end_prepare(0, "bot", Err(("exited with status 1".into(), vec!["no remote".into()])));
    let reason = |world: &World, node| world.status(node).editors[0].reason.clone().unwrap();
    assert_eq!(reason(&world, 0), "its `prepare` exited with status 1: no remote");
    assert_eq!(reason(&world, 1), "withheld; to share it, run `playsync follow host1` on host0");
    world.accept(0, 1);
    world.run(secs(1));
    assert_eq!(reason(&world, 1), reason(&world, 0));
    assert_eq!(counts(&world), (1, 0));
}

#[test]
fn a_folder_runs_each_command_once_and_one_at_a_time_and_all_its_games_wait() {
    let entries = [
        ("red", "/game", "pull"),
        ("blue", "/game", "pull"),
        ("tool", "/game/tools", "make"),
        ("plain", "/game", ""),
        ("apart", "/other", "pull"),
    ];
    let instances = entries.map(|(name, cwd, command)| {
        let entry = Entry {
            name: name.into(),
            count: 1,
            cwd: cwd.into(),
            during_play: true,
            prepare: command.split_whitespace().map(String::from).collect(),
            ..Entry::default()
        };
        Instance::new(entry, 1)
    });
    let mut world =
        World::with_nodes(0, 1, |_, node| node.machine.project = project(instances.to_vec()));
    world.lead(0, Play);
    assert_eq!(counts(&world), (2, 0));
    world.end_prepare(0, "apart", Ok(()));
    assert_eq!(counts(&world), (2, 1));
    world.end_prepare(0, "red", Ok(()));
    assert_eq!(counts(&world), (3, 1));
    world.end_prepare(0, "tool", Ok(()));
    assert_eq!(counts(&world), (3, 5));
}

#[test]
fn a_client_still_waits_for_its_server_after_one_that_outlasts_the_start_timeout() {
    let client = Entry {
        name: "client".into(),
        count: 1,
        during_play: true,
        prepare: vec!["build".into()],
        ..Entry::default()
    };
    let server = Entry {
        name: "server".into(),
        role: Some("server".into()),
        ready: Ready { port: Some(7777), ..Ready::default() },
        prepare: Vec::new(),
        ..client.clone()
    };
    let instances = [server, client].map(|entry| Instance::new(entry, 1));
    let mut world =
        World::with_nodes(0, 1, |_, node| node.machine.project = project(instances.to_vec()));
    world.call(0, "up", serde_json::json!({}));
    world.run(secs(1));
    world.lead(0, Play);
    world.run(secs(115));
    world.end_prepare(0, "client", Ok(()));
    world.run(secs(30));
    assert_eq!(counts(&world), (1, 1));
    assert_eq!(world.status(0).session.findings, []);
    world.nodes[0].machine.bound.insert(7777);
    world.run(secs(1));
    assert_eq!(counts(&world), (1, 2));
}

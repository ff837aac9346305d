//! Launches, crashes, stops and restarts of the node.

use std::time::Duration;

use playsync_node::supervisor::project::{Entry, Instance, Project};
use playsync_node::supervisor::system::{Exit, ProcessId};
use playsync_protocol::api::{Answer, Lead};
use playsync_protocol::{Action, EditorState};
use serde_json::json;

use crate::world::World;

const NAMES: [&str; 5] = ["server", "editor", "hung", "deaf", "bot"];
/// Longer than a server's launch or stop after everybody else's.
const SETTLE: Duration = Duration::from_secs(20);

pub(crate) fn project(instances: Vec<Instance>) -> Option<Project> {
    Some(Project { file: "playsync.toml".into(), instances, ..Project::default() })
}

fn world(seed: u64) -> World {
    let instance = |name: &str| {
        let role = (name == "server").then(|| name.to_owned());
        let entry = Entry {
            name: name.into(),
            count: 1,
            role,
            during_play: name == "bot",
            ..Entry::default()
        };
        Instance { has_bridge: matches!(name, "editor" | "hung"), ..Instance::new(entry, 1) }
    };
    World::with_nodes(seed, 2, |_, node| node.machine.project = project(NAMES.map(instance).into()))
}

fn call(world: &mut World, method: &str, name: Option<&str>) -> u64 {
    world.call(0, method, json!({"name": name, "exit_timeout_ms": 2000}))
}

fn running(world: &World) -> Vec<&str> {
    let is_running =
        |name: &&str| world.nodes[0].machine.running().any(|program| program.name == *name);
    NAMES.into_iter().filter(is_running).collect()
}

#[test]
fn each_program_is_stopped_in_the_gentlest_way_that_works_and_the_server_last() {
    let mut world = world(0);
    call(&mut world, "up", None);
    world.run(SETTLE);
    assert_eq!(running(&world), NAMES[..4]);
    let down = call(&mut world, "down", None);
    world.run(Duration::from_secs(4));
    assert_eq!(running(&world), ["server", "hung"]);
    world.run(SETTLE);
    let Some(Answer::Result(outcomes)) = &world.nodes[0].calls[&down] else { panic!("no result") };
    let methods = outcomes["editors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|outcome| outcome["stop_method"].as_str());
    let quit = Some("Quit");
    let kill = Some("ForceKill");
    assert_eq!(methods.collect::<Vec<_>>(), [quit, quit, kill, kill, None]);
}

#[test]
fn what_a_dead_run_launched_is_taken_down_by_the_next_node_and_nothing_else_is() {
    let mut world = world(0);
    call(&mut world, "launch", Some("deaf"));
    world.run(SETTLE);
    let owner = ProcessId { pid: 9999, started: 0 };
    world.call(0, "up", json!({"owner": owner}));
    world.run(SETTLE);
    world.nodes[0].machine.ended.insert(owner);
    world.restart(0);
    world.run(SETTLE);
    assert_eq!(running(&world), ["deaf"]);
}

#[test]
fn random_calls_crashes_and_restarts_leave_the_rows_true_and_nothing_behind() {
    let schedules = std::env::var("PLAYSYNC_SCHEDULES").map_or(25, |count| count.parse().unwrap());
    for seed in 0..schedules {
        let outcome = std::panic::catch_unwind(|| check_schedule(seed));
        assert!(outcome.is_ok(), "the schedule with seed {seed} failed");
    }
}

fn check_schedule(seed: u64) {
    let mut world = world(seed);
    for _ in 0..25 {
        let name = NAMES[world.rng.usize(..NAMES.len())];
        match world.rng.u8(..10) {
            0 => _ = call(&mut world, "up", None),
            1 => _ = call(&mut world, "down", None),
            2 | 3 => _ = call(&mut world, "launch", Some(name)),
            4 => _ = call(&mut world, "quit", Some(name)),
            5 => _ = call(&mut world, "restart", Some(name)),
            6 => drop(world.try_lead(0, Lead::new(Action::Play))),
            7 => drop(world.try_lead(0, Lead::new(Action::Stop))),
            8 => world.end_program(0, name, Exit::Signal(11)),
            _ => world.restart(0),
        }
        let pause = Duration::from_millis(1 << world.rng.u8(..12));
        world.run(pause);
    }
    // A launch whose last process had a bridge is given half a minute.
    world.run(2 * SETTLE);
    assert!(world.nodes[0].calls.values().all(Option::is_some), "calls were never answered");

    // The other node must see the same.
    let mut rows = world.status(1).editors;
    rows.retain(|row| row.node == Some(crate::world::node_id(0)));
    let mut shown: Vec<_> =
        rows.iter().filter(|row| !row.state.is_absent()).map(|row| row.pid).collect();
    let mut real: Vec<_> =
        world.nodes[0].machine.running().map(|program| Some(program.id.pid)).collect();
    shown.sort();
    real.sort();
    assert_eq!((shown, rows.len()), (real, NAMES.len()), "{rows:#?}");
    assert!(
        rows.iter().all(|row| !matches!(row.state, EditorState::Starting | EditorState::Exiting))
    );

    drop(world.try_lead(0, Lead::new(Action::Stop)));
    world.run(SETTLE);
    assert!(!running(&world).contains(&"bot"), "the bot outlived Stop");
    call(&mut world, "down", None);
    world.run(SETTLE);
    assert_eq!(running(&world), [""; 0]);
}

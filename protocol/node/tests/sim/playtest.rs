//! Players, and what each game is told of the others.

use playsync_node::supervisor::project::{Entry, Instance, Program, Ready};
use playsync_node::supervisor::system::ProcessId;
use playsync_protocol::Action::{Pause, Play, Resume, Stop};
use playsync_protocol::EditorState::{Editing, Entering, Paused, Playing};
use playsync_protocol::api::{Capability, Follow, Playtest, Request, Server};
use playsync_protocol::network::Conditions;
use playsync_protocol::status::Outcome;
use serde_json::json;

use crate::processes::project;
use crate::world::*;

const BY_HAND: ProcessId = ProcessId { pid: 9000, started: 0 };

/// Two nodes, of which `node` has a project.
fn world_with(node: usize, instances: Vec<Instance>) -> World {
    World::with_nodes(0, 2, |number, host| {
        host.machine.project = project(instances.clone()).filter(|_| number == node);
    })
}

/// An entry of the file that `playsync init` writes. The test attaches its bridge.
fn entry(name: &str) -> Instance {
    let player = name != "host";
    let entry = Entry {
        name: name.into(),
        program: Program::Engine { name: "godot", project: "game".into() },
        role: Some(if player { "client" } else { "server" }.into()),
        port: (!player).then_some(7777),
        ready: Ready { bridge: Some(true), ..Ready::default() },
        during_play: player,
        tile: true,
        player,
        count: 1,
        ..Entry::default()
    };
    Instance { folder: Some("game".into()), ..Instance::new(entry, 1) }
}

fn running(world: &World, node: usize) -> usize {
    world.nodes[node].machine.running().count()
}

/// Has the bridge of the one player that has been launched on `node` send its hello.
fn begin_attaching_player(world: &mut World, node: usize) -> usize {
    let process = world.nodes[node].machine.running().next().expect("a launch").id;
    world.begin_opening(node, "guest", |editor| {
        editor.process = Some(process);
        editor.profile.player = true;
    })
}

fn attach_player(world: &mut World, node: usize) -> usize {
    let player = begin_attaching_player(world, node);
    world.run(ms(1100));
    player
}

fn open_server(world: &mut World, node: usize) -> usize {
    world.open_with(node, "host", |editor| {
        editor.profile.role = Some("server".to_owned());
        editor.profile.port = Some(7777);
    })
}

/// The file of `playsync init` on node 0, whose editor its user has opened.
fn opened_by_hand() -> World {
    let mut world = world_with(0, ["guest-a", "host", "guest-b"].map(entry).into());
    world.open_with(0, "Game", |editor| {
        editor.process = Some(BY_HAND);
        editor.profile.project = Some("game".to_owned());
        editor.profile.session = Some("Game".to_owned());
        editor.profile.can.push(Capability::Setup);
        editor.profile.ask = true;
    });
    world.run(secs(1));
    world
}

fn told(world: &World, editor: usize) -> Playtest {
    let mut plays = world.editors[editor].requests.iter().filter_map(|request| match request {
        Request::Play { playtest, .. } => Some(*playtest),
        _ => None,
    });
    plays.next_back().expect("a play")
}

#[test]
fn a_player_loads_beside_the_server_and_begins_when_its_port_is_bound() {
    let mut world = world_with(1, vec![entry("guest")]);
    let host = open_server(&mut world, 0);
    world.lead(1, Play);
    let guest = attach_player(&mut world, 1);
    world.run(secs(15));
    assert_eq!((world.row(0, guest).state, &*world.editors[guest].methods()), (Entering, ""));
    assert!(world.status(1).session.problems[0].contains("listen on port 7777"));

    world.nodes[0].machine.bound.insert(7777);
    world.run(secs(1));
    assert_eq!((world.states(), world.status(1).session.problems), (vec![Playing; 2], vec![]));
    let of_host = told(&world, host);
    let of_guest = told(&world, guest);
    assert_eq!((of_host.players, of_guest.players), (Some(2), Some(2)));
    assert_eq!(of_host.server, Some(Server::local(Some(7777))));
    assert_eq!(of_guest.server, Some(Server::new([10, 0, 0, 0].into(), Some(7777))));

    world.nodes[1].events.clear();
    world.lead(1, Play);
    assert!(!world.nodes[1].has_said("waiting for"), "the server is playing already");
}

#[test]
fn a_bound_port_lets_players_begin_before_the_servers_editor_says_that_it_plays() {
    let mut world = world_with(1, vec![entry("guest")]);
    let host = open_server(&mut world, 0);
    world.editors[host].load_time = secs(8);
    world.lead(1, Play);
    attach_player(&mut world, 1);
    world.nodes[0].machine.bound.insert(7777);
    world.run(secs(2));
    assert_eq!(world.states(), [Entering, Playing]);
}

#[test]
fn a_player_is_held_paused_and_stepped_through_its_bridge_and_stopped_as_a_process() {
    let mut world = world_with(0, vec![entry("guest")]);
    world.open(0, "editor");
    world.lead(0, together());
    assert!(world.nodes[0].has_said("waiting for guest"));
    let guest = attach_player(&mut world, 0);
    assert_eq!(world.editors[guest].ran_at, world.editors[0].ran_at);

    world.lead(0, Pause);
    let frame = world.frames()[0];
    world.lead(0, step(3));
    assert_eq!((world.states(), world.frames()), (vec![Paused; 2], vec![frame + 3; 2]));
    world.press(guest, Resume);
    world.run(secs(1));
    assert_eq!(world.states(), [Playing; 2]);

    world.restart(0);
    world.run(secs(5));
    world.lead(0, Pause);
    assert_eq!(world.states(), [Paused; 2]);

    // A request that it has yet to answer does not delay its end.
    world.editors[guest].is_frozen = true;
    world.lead(0, Resume);
    world.lead(0, Stop);
    world.run(secs(5));
    assert_eq!(running(&world, 0), 0);
}

#[test]
fn a_player_that_says_hello_as_it_is_stopped_has_followed() {
    for quarters in 0..20 {
        let mut world = world_with(0, vec![entry("guest")]);
        world.lead(0, Play);
        let guest = begin_attaching_player(&mut world, 0);
        world.run(ms(1) * quarters / 4);
        world.lead(0, Stop);
        world.run(secs(60));
        let row = &world.status(0).editors[guest];
        assert_eq!(row.progress.as_ref().unwrap().outcome, Outcome::Reached, "{:?}", row.reason);
    }
}

#[test]
fn a_player_that_leaves_the_file_takes_its_row_with_it() {
    let mut world = world_with(0, vec![entry("guest")]);
    world.lead(0, Play);
    let guest = attach_player(&mut world, 0);
    world.lead(0, Stop);
    let never = world.now + secs(3600);
    world.with_editor(guest, |editor, _| editor.vanish(never));
    world.run(secs(40));
    assert_eq!((running(&world, 0), world.status(1).editors.len()), (0, 1));

    world.nodes[0].machine.project = project(Vec::new());
    world.call(0, "project", json!({"file": "playsync.toml"}));
    world.run(secs(3));
    assert_eq!(world.status(1).editors, []);
}

#[test]
fn closing_a_player_stops_nobody_else() {
    let mut world = world_with(0, vec![entry("guest")]);
    world.open(0, "editor");
    world.lead(0, Play);
    let guest = attach_player(&mut world, 0);
    world.press(guest, Stop);
    world.run(secs(1));
    assert_eq!(world.states(), [Playing, Editing]);
}

#[test]
fn an_open_editor_takes_its_entry_and_knows_what_a_press_would_start() {
    let world = opened_by_hand();
    let row = world.row(1, 0);
    assert_eq!((&*row.name, row.role.as_deref()), ("host", Some("server")));
    assert_eq!(world.status(1).editors.len(), 3);
    let setup = json!({
        "entry": {"name": "host", "role": "server", "index": 1, "count": 1, "tags": []},
        "players": 3,
        "server": {"address": "127.0.0.1", "port": 7777},
        "tile": {"index": 1, "count": 3},
        "servers": {"host": {"address": "127.0.0.1", "port": 7777}},
    });
    assert_eq!(world.editors[0].setup, setup);
}

#[test]
fn a_press_in_that_editor_starts_the_players_and_a_colleagues_play_never_does() {
    let mut world = opened_by_hand();
    for (action, players) in [(Play, 2), (Stop, 0)] {
        world.press(0, action);
        world.run(secs(2));
        assert_eq!(running(&world, 0), players);
    }
    let mut play = Play.into_lead();
    play.session = Some("Game".to_owned());
    world.lead(1, play.clone());
    assert_eq!(running(&world, 0), 0, "they ask as their editor does");

    let never = world.now + secs(3600);
    world.with_editor(0, |editor, _| editor.vanish(never));
    world.nodes[0].machine.ended.insert(BY_HAND);
    world.run(secs(3));
    world.lead(1, play);
    assert_eq!(running(&world, 0), 0, "they are armed only while it is open");
}

#[test]
fn players_without_an_editor_are_in_the_session_of_their_game() {
    let mut world =
        world_with(0, vec![Instance { session: Some("Game".into()), ..entry("guest") }]);
    world.open_with(1, "other", |editor| editor.profile.session = Some("Other".to_owned()));
    world.run(secs(1));
    let status = world.status(0);
    assert_eq!(status.editors.iter().find(|row| row.player).unwrap().session, "Game");
}

#[test]
fn two_servers_are_a_named_problem_unless_one_would_not_follow() {
    let mut world = World::new(2);
    world.nodes[0].machine.bound.insert(7777);
    open_server(&mut world, 0);
    let client = world.open(0, "client");
    let colleague = world.open_with(1, "theirs", |editor| {
        editor.profile.role = Some("server".to_owned());
        editor.profile.ask = true;
    });
    world.lead(0, Play);
    assert_eq!((told(&world, client).players, world.states()[colleague]), (Some(2), Editing));
    assert!(told(&world, client).server.is_some() && world.status(0).session.problems.is_empty());

    world.lead(0, Stop);
    let second = open_server(&mut world, 0);
    world.lead(0, Play);
    assert_eq!(told(&world, second).server, Some(Server::local(Some(7777))), "its own port");
    assert_eq!(told(&world, client).server, None);
    let problem = world.status(0).session.problems.concat();
    assert!(problem.contains("2 servers") && problem.contains("host@host0"), "{problem}");
}

#[test]
fn every_game_is_counted_and_each_window_on_a_machine_has_its_own_tile() {
    let mut world = world_with(
        0,
        vec![Instance::new(Entry { name: "db".into(), count: 1, ..Entry::default() }, 1)],
    );
    let mut open = |node, name, games, headless| {
        world.open_with(node, name, |editor| {
            editor.profile.can.push(Capability::Setup);
            editor.profile.games = games;
            editor.profile.headless = headless;
        })
    };
    let editors = [
        open(0, "g-10", None, false),
        open(0, "g-9", Some(3), false),
        open(0, "bot", None, true),
        open(1, "far", None, false),
    ];
    world.open_with(0, "solo", |editor| editor.profile.follow = Follow::SOLO);
    world.call(0, "up", json!({}));
    world.run(secs(5));
    world.lead(0, Play);
    assert_eq!(editors.map(|editor| told(&world, editor).players), [Some(6); 4]);
    let tiles =
        editors.map(|editor| told(&world, editor).tile.map(|tile| (tile.index, tile.count)));
    assert_eq!(tiles, [Some((4, 4)), Some((1, 4)), None, None]);
}

#[test]
fn a_relay_leads_to_the_server_and_keeps_to_it_while_a_rival_claims_the_role() {
    let mut guest = entry("guest");
    guest.entry.network = Some(Conditions::default());
    let mut world = world_with(1, vec![guest]);
    open_server(&mut world, 0);
    world.nodes[0].machine.bound.insert(7777);
    world.lead(1, Play);
    let guest = attach_player(&mut world, 1);
    assert_eq!(told(&world, guest).server, Some(Server::local(Some(RELAY_PORT))));
    open_server(&mut world, 1);
    world.run(secs(1));
    let mut servers: Vec<_> =
        world.nodes[1].machine.routes.iter().map(|route| route.server).collect();
    servers.dedup();
    assert_eq!(servers, [Some(([10, 0, 0, 0], 7777).into())]);
}

//! Machines on one network that have not accepted each other.

use playsync_node::supervisor::project::{Entry, Instance};
use playsync_protocol::Action::{Pause, Play, Stop};
use playsync_protocol::EditorState::{Editing, Held, Paused, Playing};
use playsync_protocol::SessionState;
use playsync_protocol::network::Conditions;
use playsync_protocol::status::Outcome;
use serde_json::json;

use crate::processes::project;
use crate::world::*;

/// Two colleagues, each with a server that asks before it follows.
fn desks(programs: &[Instance]) -> World {
    let mut world = World::with_nodes(0, 2, |_, node| {
        node.config.legacy = false;
        node.machine.project = project(programs.to_vec());
    });
    for node in 0..2 {
        world.open_with(node, "host", |editor| {
            editor.profile.ask = true;
            editor.profile.role = Some("server".to_owned());
            editor.profile.port = Some(7777);
        });
    }
    world
}

fn check(world: &mut World, editor: usize, value: &str, game: u8) {
    world.say(
        editor,
        "check",
        json!({"key": "secret key", "tick": 5, "value": value, "game": game}),
    );
}

#[test]
fn a_play_that_was_not_followed_leaves_mine_with_its_relays_its_desync_and_its_commands() {
    let entry = Entry {
        name: "guest".into(),
        count: 1,
        during_play: true,
        network: Some(Conditions::default()),
        ..Entry::default()
    };
    let mut world = desks(&[Instance::new(entry, 1)]);
    world.nodes[0].machine.bound.insert(7777);
    world.lead(0, Play);
    let targets = |world: &World| {
        let routes = world.nodes[0].machine.routes.iter();
        let mut targets: Vec<_> = routes.map(|route| (route.server, route.conditions)).collect();
        targets.dedup();
        targets
    };
    let before = (world.status(0).session.play, targets(&world));
    assert_eq!(before.1.last().unwrap().0, Some(([127, 0, 0, 1], 7777).into()));

    for action in [Play, Stop] {
        world.press(1, action);
        world.run(secs(2));
        assert_eq!((world.status(0).session.play, targets(&world)), before);
        assert_eq!(world.status(0).session.state, SessionState::Playing);
        let theirs = world.status(1).session.command;
        let progress = world.row(1, 0).progress.unwrap();
        assert_eq!((Some(progress.command), progress.outcome), (theirs, Outcome::Exempt));
    }
    check(&mut world, 0, "a", 1);
    check(&mut world, 0, "b", 2);
    world.lead(0, Pause);
    assert_eq!(world.states(), [Paused, Editing]);
    world.lead(0, Stop);
    assert_eq!(world.status(0).session.desync.unwrap().tick, 5);
    assert_eq!(world.findings(1), [""; 0], "nor is it theirs");
}

#[test]
fn a_play_that_was_not_followed_does_not_release_a_client_that_waits_for_my_server() {
    let mut world = desks(&[]);
    let client = world.open_with(0, "client", |editor| editor.profile.ask = true);
    world.press(client, Play);
    world.run(secs(1));
    world.press(1, Play);
    world.run(secs(10));
    assert_eq!(world.states(), [Playing, Playing, Held]);
    world.nodes[0].machine.bound.insert(7777);
    world.run(secs(1));
    assert_eq!(world.states(), [Playing; 3]);
}

/// A play of two editors that follow anybody, in which the first says all that a game can.
fn busy_play(world: &mut World) {
    world.open_with(0, "ours", |editor| {
        editor.profile.engine = Some("godot".into());
        editor.profile.project = Some("/secret/project".into());
    });
    world.open(1, "theirs");
    world.lead(1, Play);
    let report = json!({
        "leaks": [{"category": "Texture", "count": 3, "detail": "secret.gd:7"}],
        "suspects": [{"category": "Mesh", "count": 1, "detail": "secret.gd:8"}],
        "refused": [{"name": "audio", "reason": "secret device"}],
        "unsupported": ["SecretSocket"], "ordering": ["secret order"],
        "declared": {"running": ["secret system"], "missing": [{"name": "secret", "needs": ["secret"]}]},
    });
    let error = json!({"kind": "script", "text": "secret text", "file": "secret.gd", "stack": ["secret caller"]});
    let paused = json!({"state": "paused", "by": "user", "reason": "secret reason", "scene": "secret.tscn", "revision": "secret"});
    for (method, params) in [
        ("values", json!({"values": {"secret key": "secret value"}})),
        ("error", error),
        ("log", json!({"level": "error", "text": "secret line"})),
        ("verdict", json!({"passed": false, "text": "secret verdict"})),
        ("report", report),
        ("state", paused),
    ] {
        world.say(0, method, params);
        world.run(ms(300));
    }
    check(world, 0, "secret one", 1);
    check(world, 0, "secret two", 2);
    world.run(secs(3));
    world.say(0, "state", json!({"state": "editing", "ended": "crashed", "reason": "secret end"}));
    world.lead(1, Stop);
}

#[test]
fn a_stranger_is_sent_none_of_a_games_text_and_still_learns_that_the_play_failed() {
    let mut world = World::new(2);
    world.network.capture = Some(Vec::new());
    busy_play(&mut world);
    let has_secret = |world: &World| {
        let mut sent = world.network.capture.iter().flatten();
        sent.any(|envelope| {
            envelope.body.to_ascii_lowercase().windows(6).any(|bytes| bytes == b"secret")
        })
    };
    assert!(!has_secret(&world));
    let how = "withheld; to share it, run `playsync follow host1` on host0";
    assert_eq!(
        world.findings(1),
        [
            format!("script-error: ours: {how}"),
            format!("crash: ours: {how}"),
            format!("verdict: ours: failed: {how}"),
            format!("desync: {how}"),
            "leak: ours: leaked 3 Texture".to_owned(),
            format!("refusal: ours: refused audio: {how}"),
            format!("logged-error: ours: {how}"),
            "suspect: ours: may leak 1 Mesh".to_owned(),
        ]
    );

    world.accept(0, 1);
    world.run(secs(1));
    assert!(has_secret(&world));
    assert_eq!(world.findings(1), world.findings(0));
    assert_eq!(world.row(1, 0).values, world.row(0, 0).values);

    world.call(0, "follow", json!({"node": "host1", "answer": "forget"}));
    world.run(secs(1));
    assert!(!format!("{:?}", world.status(1)).contains("secret"));
}

#[test]
fn checks_are_compared_if_either_machine_accepts_the_other_and_fail_as_unchecked_if_neither_does() {
    for (accepts, value, expected) in
        [(false, "a", "unchecked"), (true, "b", "desync"), (true, "a", "")]
    {
        let mut world = World::new(2);
        world.open_everywhere();
        if accepts {
            world.accept(1, 0);
        }
        world.lead(0, Play);
        check(&mut world, 0, "a", 1);
        check(&mut world, 1, value, 1);
        world.lead(0, Stop);
        for node in 0..2 {
            let session = world.status(node).session;
            let kinds: String = session.findings.iter().map(|found| found.kind.as_str()).collect();
            assert_eq!(
                (kinds.as_str(), session.play.unwrap().judging),
                (expected, false),
                "node {node}"
            );
        }
    }
}

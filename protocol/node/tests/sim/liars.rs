//! In LAN mode a peer may claim anything. Nothing that it says may wedge a session or outlast it.

use std::time::Duration;

use playsync_node::wire::{Encoding, Envelope, Kind, Payload};
use playsync_protocol::Action::{self, Pause, Play, Stop};
use playsync_protocol::EditorState::{Editing, Held, Paused, Playing};
use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::world::{World, node_id, secs, step};

pub(crate) const LIAR: usize = 99;

/// An intent as it is on the wire.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Intent {
    session: String,
    pub counter: u64,
    pub stamper: NodeId,
    command: (u64, Action, NodeId, String, i64),
    round: (u64, NodeId, i64, bool),
    together: bool,
    timeout: Duration,
    release: Option<i64>,
    pause: (u64, u64),
    fresh: Option<u32>,
    sent: i64,
    is_forwarded: bool,
}

/// An editor's record, by the names of its fields.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Update(serde_json::Value);

impl Payload for Intent {
    const KIND: Kind = Kind(32);
}

impl Payload for Update {
    const KIND: Kind = Kind(37);
    const ENCODING: Encoding = Encoding::MessagePack;
}

pub(crate) fn intent(counter: u64, action: Action) -> Intent {
    let id = counter ^ 0x5555;
    let liar = node_id(LIAR);
    Intent {
        session: "default".to_owned(),
        counter,
        stamper: liar,
        command: (id, action, liar, "liar".to_owned(), 0),
        round: (id, liar, 0, true),
        together: false,
        timeout: secs(1),
        release: None,
        pause: (id, 0),
        fresh: None,
        sent: 0,
        is_forwarded: false,
    }
}

/// Links with `node` for as long as it takes to say one thing, and returns whether that was taken.
pub(crate) fn tell(world: &mut World, node: usize, envelope: &Envelope) -> bool {
    tell_all(world, node, [envelope.clone()]) == 1
}

/// The same for many things. Returns how many were taken.
fn tell_all(world: &mut World, node: usize, all: impl IntoIterator<Item = Envelope>) -> usize {
    let link = world.link_impostor(node, LIAR);
    let taken = all.into_iter().filter(|envelope| world.send_on(node, link, envelope)).count();
    world.unlink_impostor(node, link);
    taken
}

fn trio(seed: u64) -> World {
    let mut world = World::with(seed, 3, |_, config| config.legacy = false);
    world.open_everywhere();
    world.lead(0, Stop);
    world
}

#[track_caller]
fn assert_still_led(world: &mut World) {
    world.run(secs(5));
    for (node, action, state) in [(0, Stop, Editing), (1, Play, Playing), (2, Pause, Paused)] {
        world.lead(node, action);
        assert_eq!(world.states(), [state; 3], "after {action}");
    }
    let frames: Vec<_> = world.frames().iter().map(|frame| frame + 2).collect();
    world.lead(0, step(2));
    assert_eq!(world.frames(), frames);
}

#[test]
fn no_counter_is_too_high_to_be_passed() {
    let mut world = trio(0);
    for counter in [u64::MAX, 1 << 62, 1 << 63, 3 << 62, u64::MAX, u64::MAX] {
        assert!(tell(&mut world, 0, &Envelope::seal(&intent(counter, Play))));
        assert_still_led(&mut world);
        world.restart(1);
        assert_still_led(&mut world);
    }
}

#[test]
fn counters_that_outrank_each_other_in_a_circle_come_to_rest() {
    for seed in 0..50 {
        let mut world = trio(seed);
        for node in 0..3 {
            for third in 1..=node as u64 + 1 {
                let counter = u64::MAX / 3 * third;
                assert!(tell(&mut world, node, &Envelope::seal(&intent(counter, Play))));
            }
        }
        assert_still_led(&mut world);
    }
}

#[test]
fn a_start_years_away_holds_nobody_for_long() {
    for (release, patience) in [(Some(i64::MAX), 2), (None, limits::LONGEST_WAIT.as_secs() + 1)] {
        let mut world = trio(0);
        let far = Intent { together: true, timeout: Duration::MAX, release, ..intent(7, Play) };
        assert!(tell(&mut world, 0, &Envelope::seal(&far)));
        world.run(secs(1) / 2);
        assert_eq!(world.states(), [Held; 3]);
        world.run(secs(patience));
        assert_eq!(world.states(), [Playing; 3]);
    }
}

#[test]
fn a_huge_step_is_bounded_and_later_ones_are_exact() {
    let mut world = trio(0);
    assert!(tell(
        &mut world,
        0,
        &Envelope::seal(&Intent { pause: (1, u64::MAX), ..intent(7, Action::Step) }),
    ));
    world.run(secs(1));
    let frames = world.frames();
    assert!(frames.iter().all(|&frame| frame <= 10 * limits::STEP_FRAMES));
    world.lead(1, step(3));
    assert_eq!(world.frames(), frames.iter().map(|frame| frame + 3).collect::<Vec<_>>());
}

#[test]
fn a_flood_of_sessions_displaces_none_that_is_in_use() {
    let mut world = trio(0);
    world.lead(0, Play);
    let command = world.status(0).session.command;
    let junk =
        |number: usize| Envelope::seal(&Intent { session: number.to_string(), ..intent(7, Play) });
    tell_all(&mut world, 0, (0..2 * limits::SESSIONS).map(junk));
    assert_eq!(world.status(0).session.command, command);
    assert_still_led(&mut world);
}

#[test]
fn a_peer_describes_only_its_own_editors_and_only_so_many() {
    let mut world = trio(0);
    let update = |id: &str| {
        let about = json!({"name": "x".repeat(9999), "role": "server", "session": "default"});
        Envelope::seal(&Update(json!({"record": {"id": id, "about": about}})))
    };
    let theirs = world.editors[1].id.clone().unwrap();
    assert!(!tell(&mut world, 0, &update(&theirs)));
    let own = |number| update(&format!("{}-{number}", node_id(LIAR).short()));
    let accepted = tell_all(&mut world, 0, (0..3 * limits::EDITORS).map(own));
    assert_eq!(accepted, limits::EDITORS);
    let rows = world.status(0).editors;
    let claimed: Vec<_> = rows.iter().filter(|row| row.node == Some(node_id(LIAR))).collect();
    assert!(claimed.len() == limits::EDITORS && claimed[0].name.len() <= limits::NAME_BYTES);
    assert_still_led(&mut world);
}

#[test]
fn a_session_that_honest_peers_would_refuse_never_becomes_the_current_one() {
    let mut world = World::new(1);
    let id = format!("{}-1", node_id(LIAR).short());
    let update = Update(json!({"record": {"id": id, "about": {"session": " "}}}));
    assert!(!tell(&mut world, 0, &Envelope::seal(&update)));
    assert_eq!(world.status(0).session.name, "default");
}

#[test]
fn mangled_messages_never_panic_or_wedge() {
    let mut world = trio(1);
    world.network.capture = Some(Vec::new());
    world.lead_each(0, &[Play, Pause, Stop]);
    let samples = world.network.capture.take().unwrap();
    let mangle = |_| {
        let mut envelope = samples[world.rng.usize(..samples.len())].clone();
        for _ in 0..world.rng.usize(1..4) {
            let at = world.rng.usize(..envelope.body.len());
            envelope.body[at] = world.rng.u8(..);
        }
        envelope
    };
    let mangled: Vec<_> = (0..1000).map(mangle).collect();
    tell_all(&mut world, 0, mangled);
    assert_still_led(&mut world);
}

//! Who links with whom, and how soon.

use playsync_certs::Identity;
use playsync_certs::team::{Act, Team};
use playsync_protocol::status::{Link, Mode};

use crate::world::{World, ms, secs};

/// Secure nodes, each of which trusts the first one and is trusted by it.
pub(crate) fn team(size: usize) -> World {
    team_of(&Vec::from_iter((0..size).map(|_| Identity::generate())))
}

fn team_of(keys: &[Identity]) -> World {
    World::with_nodes(0, keys.len(), |number, node| {
        let me = &keys[number];
        (node.config.id, node.config.mode, node.config.legacy) = (me.id(), Mode::Secure, false);
        node.team = Team::new(me.id());
        for other in if number == 0 { &keys[1..] } else { &keys[..1] } {
            node.team.declare(me, Act::Admit, other.id(), "").unwrap();
        }
    })
}

#[test]
fn a_team_that_forms_all_at_once_wastes_few_handshakes() {
    const NODES: u64 = 20;
    let handshakes = team(NODES as usize).network.handshakes;
    let links = NODES * (NODES - 1) / 2;
    assert!(handshakes <= links * 5 / 4, "{handshakes} handshakes for {links} links");
}

#[test]
fn a_removal_that_is_heard_is_saved_at_once_and_an_admission_soon() {
    for (act, news, wait) in [(Act::Remove, "was removed", 0), (Act::Admit, "is now in", 100)] {
        let keys = [(); 2].map(|()| Identity::generate());
        let mut world = team_of(&keys);
        world.kill(0);
        let subject = Identity::generate().id();
        world.nodes[0].team.declare(&keys[0], act, subject, "newcomer").unwrap();
        world.nodes[1].events.clear();
        world.nodes[1].team_saves = 0;
        world.start(0);
        let is_heard = (0..1000).any(|_| {
            world.run(ms(1));
            world.nodes[1].has_said(news)
        });
        world.run(ms(wait));
        assert!(is_heard && world.nodes[1].team_saves == 1, "{act:?}");
    }
}

#[test]
fn a_stranger_is_turned_away_on_both_sides_and_hears_no_name() {
    let mut world = team(3);
    world.kill(2);
    let id = Identity::generate().id();
    (world.nodes[2].config.id, world.nodes[2].team) = (id, Team::new(id));
    world.start(2);
    world.run(secs(10));
    let reasons = |node| format!("{:?}", world.status(node).rejected);
    assert!(reasons(0).contains("not paired") && reasons(2).contains("not paired"));
    assert_eq!(world.status(2).peers, []);
}

#[test]
fn a_dead_peer_is_suspect_then_gone_and_is_linked_again_as_soon_as_it_is_back() {
    let mut world = World::new(2);
    world.run(secs(3));
    world.kill(1);
    let mut seen = Vec::new();
    for _ in 0..30 {
        world.run(ms(100));
        seen.push(world.status(0).peers[0].link);
    }
    seen.dedup();
    assert_eq!(seen, [Link::Connected, Link::Suspect, Link::Gone]);
    world.start(1);
    world.run(ms(100));
    assert!(world.is_linked());
}

#[test]
fn nodes_that_dial_each_other_at_once_settle_on_one_link() {
    for seed in 0..50 {
        let mut world = World::with(seed, 2, |_, _| {});
        world.network.jitter = ms(20);
        for node in 0..2 {
            world.kill(node);
        }
        world.network.handshakes = 0;
        for node in 0..2 {
            world.start(node);
        }
        world.run(secs(10));
        let handshakes = world.network.handshakes;
        assert!(world.is_linked() && handshakes <= 2, "{handshakes} handshakes, with seed {seed}");
    }
}

#[test]
fn two_machines_with_one_key_are_both_warned() {
    let mut world = World::new(2);
    world.kill(1);
    world.nodes[1].config.id = world.nodes[0].config.id;
    world.start(1);
    world.run(secs(3));
    assert!((0..2).all(|node| world.status(node).warnings.concat().contains("cloned key")));
}

#[test]
fn a_stream_that_is_not_read_is_sent_no_more_than_fills_it() {
    let mut world = World::with_nodes(0, 2, |_, node| node.config.legacy = false);
    world.open(0, "chatty");
    world.stall(0, 1, secs(3600));
    let lines = |letter: &str| serde_json::json!({"ordering": vec![letter.repeat(2000); 70]});
    for letter in ["a", "b", "c"] {
        let report = playsync_protocol::api::Notice::parse("report", lines(letter)).unwrap();
        world.with_editor(0, |editor, _| editor.notify(report));
        world.run(secs(1));
    }
    // Only the first report was queued; the rest waits for room, and the link lives on.
    assert!(world.is_linked() && world.network.bytes < 200 << 10, "{}", world.network.bytes);
}

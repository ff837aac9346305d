//! What an idle mesh sends, and how soon it finds its dead. `--nocapture` prints the figures.
//!
//! `PLAYSYNC_NODES=64` tries that many nodes, and ten minutes of loss.

use std::time::Duration;

use playsync_protocol::Action::Play;
use playsync_protocol::event::EventKind;
use playsync_protocol::status::Link;

use crate::world::{IntoLead, World, chosen_nodes, ms, node_id, secs};

/// Half of what Ableton Link takes.
const DEAD_WITHIN: Duration = secs(3);

fn idle(nodes: usize) -> World {
    let mut world = World::with(0, nodes, |_, config| config.legacy = false);
    world.run(secs(13));
    world
}

/// How often `node` has shown `peer` as `shown`.
fn times_shown(world: &World, node: usize, peer: usize, shown: Link) -> usize {
    let events = world.nodes[node].events.iter();
    let is_it = |event: &&EventKind| matches!(event, EventKind::Peer { id, link, .. } if (*id, *link) == (node_id(peer), shown));
    events.filter(is_it).count()
}

/// Lets time pass until each of the `living` has shown all the `dead` as gone.
fn until_gone(world: &mut World, living: &[usize], dead: &[usize]) -> Duration {
    let began = world.now;
    for &node in living {
        for &peer in dead {
            while times_shown(world, node, peer, Link::Gone) == 0 {
                assert!(world.now < began + secs(20), "node {node} never misses node {peer}");
                world.run(ms(10));
            }
        }
    }
    world.now.since(began)
}

#[test]
fn a_large_mesh_sends_a_few_heartbeats_a_node_and_finds_its_dead_as_soon() {
    let (nodes, lossy_for) = chosen_nodes().map_or((24, secs(20)), |nodes| (nodes, secs(600)));
    let mut world = idle(nodes);
    world.network.heartbeats = 0;
    world.run(secs(24));
    let each_second = world.network.heartbeats / 24;
    println!("{nodes} nodes: {each_second} heartbeats a second");
    assert!(each_second <= 15 * nodes as u64 / 2);

    world.network.loss = 0.2;
    world.run(lossy_for);
    for node in 0..nodes {
        let suspicions = (0..nodes).map(|peer| times_shown(&world, node, peer, Link::Suspect));
        assert_eq!(suspicions.sum::<usize>(), 0, "node {node} suspects the living");
    }
    world.network.loss = 0.0;

    let mut living: Vec<_> = (0..nodes).collect();
    for turn in 0..4 {
        world.run(secs(3) + ms(250) * turn);
        let dead = living.remove(world.rng.usize(..living.len()));
        world.kill(dead);
        let took = until_gone(&mut world, &living, &[dead]);
        println!("all show a dead peer as gone after {took:?}");
        assert!(took <= DEAD_WITHIN);
    }

    let (near, far) = living.split_at(living.len() / 2);
    world.partition(near);
    let took = until_gone(&mut world, near, far) + until_gone(&mut world, far, near);
    println!("two halves show each other as gone after {took:?}");
    assert!(took <= secs(5));
}

#[test]
fn a_broken_link_that_nobody_watches_is_found_once_it_is_used() {
    let mut world = idle(24);
    for far in 5..20 {
        world.cut(0, far);
    }
    world.try_lead(0, Play.into_lead()).unwrap();
    assert!(until_gone(&mut world, &[0], &[5, 12, 19]) <= DEAD_WITHIN);
}

#[test]
fn a_node_that_all_others_link_through_misses_any_of_them_as_soon() {
    let mut world = World::with(0, 20, |_, config| config.legacy = false);
    for spoke in 1..20 {
        for other in spoke + 1..20 {
            world.cut(spoke, other);
        }
    }
    world.run(secs(12));
    for dead in [7, 11] {
        world.kill(dead);
        assert!(until_gone(&mut world, &[0], &[dead]) <= DEAD_WITHIN);
    }
}

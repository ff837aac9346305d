//! An inviter whose user saves and plays, while nodes, links and the transfers on them break.

use playsync_node::supervisor::project::{Entry, Instance};
use playsync_protocol::Action::{Play, Stop};
use playsync_protocol::EditorState;
use serde_json::json;

use super::{faults, up_to};
use crate::processes::project;
use crate::world::{IntoLead, World, ms, node_id, secs};

const INVITER: usize = 0;
/// It is paired, and says that it has joined, but was never invited.
const GATECRASHER: usize = 1;

struct Joins {
    world: World,
    invited: Vec<usize>,
}

pub(super) fn run(seed: u64) {
    let mut joins = Joins::new(seed);
    for _ in 0..joins.world.rng.usize(1..=2) {
        joins.play_among_faults();
    }
    joins.play_in_peace();
}

impl Joins {
    fn new(seed: u64) -> Self {
        let nodes = 3 + seed as usize % 2;
        let invited: Vec<_> = (GATECRASHER + 1..nodes).collect();
        let machine = |node| json!({"id": node_id(node), "name": format!("host{node}")});
        let mut world = World::with_nodes(seed, nodes, |number, node| {
            node.config.legacy = false;
            node.paired = (0..nodes).filter(|other| *other != number).map(node_id).collect();
            let state = if number == INVITER {
                let name = "player".to_owned();
                let entry =
                    Entry { name, count: 1, during_play: true, player: true, ..Entry::default() };
                let player = Instance { has_bridge: true, ..Instance::new(entry, 1) };
                node.machine.project = project(vec![player]);
                let invitation =
                    |&node| json!({"machine": machine(node), "project": "playsync.toml"});
                json!({"invited": invited.iter().map(invitation).collect::<Vec<_>>()})
            } else {
                json!({"joined": {"machine": machine(INVITER), "seats": {"players": 1}, "env": {}}})
            };
            node.state = serde_json::from_value(state).unwrap();
        });
        world.open_with(INVITER, "e", |_| {});
        world.network.loss = world.rng.f64() * 0.25;
        world.network.jitter = ms(world.rng.u64(..40));
        Self { world, invited }
    }

    /// No player starts on files that are older than its play.
    fn play_among_faults(&mut self) {
        self.disturb();
        if !self.world.nodes[INVITER].is_up() {
            self.world.start(INVITER);
        }
        while !self.world.nodes[INVITER].is_awake() {
            self.world.run(ms(100));
        }
        let launches = |world: &World, node: usize| world.nodes[node].machine.programs.len();
        let before: Vec<_> =
            (0..self.world.nodes.len()).map(|node| launches(&self.world, node)).collect();
        let saved = self.save();
        self.world.try_lead(INVITER, Play.into_lead()).unwrap();
        self.disturb();
        faults::mend(&mut self.world, secs(10));
        for (node, before) in before.into_iter().enumerate().skip(GATECRASHER) {
            let mut programs: Vec<_> = self.world.nodes[node].machine.programs.values().collect();
            programs.sort_by_key(|program| program.id);
            for version in programs[before..].iter().map(|program| program.version) {
                assert!(version >= Some(saved), "node {node} has run {version:?}, not {saved}");
            }
        }
        self.stop();
    }

    /// Whatever went before, each invited machine then plays the latest files.
    fn play_in_peace(&mut self) {
        let saved = self.save();
        self.world.lead(INVITER, Play);
        self.world.run(secs(12));
        for node in GATECRASHER..self.world.nodes.len() {
            let running = self.world.nodes[node].machine.running();
            let versions: Vec<_> = running.map(|program| program.version).collect();
            let wanted = self.invited.contains(&node).then_some(Some(saved));
            assert_eq!(versions, Vec::from_iter(wanted), "what node {node} runs");
        }
        let status = self.world.status(INVITER);
        let playing = status.editors.iter().filter(|row| row.state == EditorState::Playing);
        assert_eq!(playing.count(), 2 + self.invited.len(), "{:#?}", status.editors);
        self.stop();
    }

    /// After a stop, the invited machines have the latest files, and no other has any.
    fn stop(&mut self) {
        self.world.lead(INVITER, Stop);
        self.world.run(secs(20));
        let saved = self.world.nodes[INVITER].machine.files.saved;
        for node in GATECRASHER..self.world.nodes.len() {
            let machine = &self.world.nodes[node].machine;
            assert_eq!(machine.running().count(), 0, "a player of node {node} runs on");
            let wanted = self.invited.contains(&node).then_some(saved);
            assert_eq!(machine.files.held, wanted, "what node {node} holds");
        }
    }

    fn save(&mut self) -> u8 {
        let is_script = self.world.rng.bool();
        self.world.save(INVITER, is_script);
        self.world.nodes[INVITER].machine.files.saved
    }

    fn disturb(&mut self) {
        for _ in 0..self.world.rng.usize(..=12) {
            let world = &mut self.world;
            let node = world.rng.usize(..world.nodes.len());
            let duration = up_to(&mut world.rng, &[500, 5000]);
            let is_awake = world.nodes[node].is_awake();
            match world.rng.u8(..24) {
                0..8 => _ = self.save(),
                8..10 => world.partition(&[node]),
                10..14 => world.heal(),
                14..16 if is_awake => world.kill(node),
                14..20 if !world.nodes[node].is_up() => world.start(node),
                20 if is_awake => world.freeze(node, duration),
                21 => world.stall(INVITER, node, duration),
                22 => world.stall(node, INVITER, duration),
                23 if world.nodes[INVITER].is_awake() && self.invited.contains(&node) => {
                    world.trace(format_args!("node {node} is uninvited"));
                    world.call(INVITER, "invite.remove", json!({"node": format!("host{node}")}));
                    self.invited.retain(|invited| *invited != node);
                }
                _ => {}
            }
            assert_eq!(self.world.nodes[GATECRASHER].machine.files.held, None);
            let pause = up_to(&mut self.world.rng, &[0, 20, 300, 3000]);
            self.world.run(pause);
        }
    }
}

//! Recorded plays among paired machines, colleagues and strangers. Games fail, players restart, users
//! drive them and change their minds about one another, and nodes and links break meanwhile.

mod findings;
mod inputs;
mod secrets;

use playsync_node::supervisor::project::{Entry, Instance};
use playsync_node::supervisor::system::Exit;
use playsync_protocol::Action::{Pause, Play, Resume, Stop};
use playsync_protocol::EditorState;
use serde_json::json;

use self::findings::Truth;
use self::inputs::Drivers;
use self::secrets::Consents;
use super::{faults, up_to};
use crate::processes::project;
use crate::world::{Bridge, IntoLead, World, ms, node_id, secs};

/// It leads each play and is never killed, so that somebody always knows of that play.
const LEADER: usize = 0;

struct Playtest {
    world: World,
    consents: Consents,
    drivers: Drivers,
    truth: Truth,
}

pub(super) fn run(seed: u64) {
    let mut playtest = Playtest::new(seed);
    for round in 0..playtest.world.rng.usize(1..=2) {
        playtest.play(round);
    }
}

impl Playtest {
    fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(!seed);
        let nodes = rng.usize(2..=4);
        let team = 0..rng.usize(1..=nodes);
        let mut world = World::with_nodes(seed, nodes, |number, node| {
            node.config.legacy = false;
            node.config.allow_control = true;
            node.config.start_timeout = secs(5);
            node.recorded = Some(Vec::new());
            let others = team.clone().filter(|other| *other != number && team.contains(&number));
            node.paired = others.map(node_id).collect();
            if team.contains(&number) && rng.bool() {
                let name = "player".to_owned();
                let entry =
                    Entry { name, count: 1, during_play: true, player: true, ..Entry::default() };
                let player = Instance { has_bridge: true, ..Instance::new(entry, 1) };
                node.machine.project = project(vec![player]);
            }
        });
        world.network.tap = Some(Vec::new());
        for node in 0..nodes {
            world.open_with(node, &format!("e{node}"), |editor| {
                editor.add_game();
                editor.bridge = Bridge::ALL[rng.usize(..Bridge::ALL.len())];
                editor.profile.ask = rng.u8(..3) == 0;
                editor.load_time = ms(1) + up_to(&mut rng, &[20, 500]);
                editor.exit_time = up_to(&mut rng, &[5, 200]);
                editor.lag = up_to(&mut rng, &[1, 30]);
                editor.jitter = up_to(&mut rng, &[1, 40]);
            });
        }
        world.network.loss = rng.f64() * 0.25;
        world.network.duplication = rng.f64() * 0.3;
        world.network.jitter = ms(rng.u64(..40));
        let consents = Consents::default();
        Self { world, consents, drivers: Drivers::default(), truth: Truth::default() }
    }

    fn play(&mut self, round: usize) {
        self.world.lead(LEADER, Play);
        self.world.run(secs(2));
        self.truth = Truth::new(&self.world, round);
        for _ in 0..self.world.rng.usize(5..=30) {
            self.disturb();
            let pause = up_to(&mut self.world.rng, &[0, 1, 20, 60, 300, 300, 3000]);
            self.world.run(pause);
        }
        self.drivers.let_go(&mut self.world);
        faults::mend(&mut self.world, secs(8));
        self.drivers.check(&self.world);

        // Errors of the last moment cross the stop.
        self.world.try_lead(LEADER, Stop.into_lead()).unwrap();
        for _ in 0..self.world.rng.usize(..3) {
            let editor = self.world.rng.usize(..self.world.editors.len());
            self.truth.fail(&mut self.world, editor);
        }
        self.world.run(secs(6));
        self.truth.check(&self.world, &self.consents);
        self.consents.check(&mut self.world);

        // An editor whose user has withdrawn consent is not stopped by the leader.
        for node in 0..self.world.nodes.len() {
            if self.world.editors[node].state != EditorState::Editing {
                self.world.lead(node, Stop);
                self.world.run(secs(3));
            }
        }
    }

    fn disturb(&mut self) {
        let world = &mut self.world;
        let nodes = world.nodes.len();
        let node = world.rng.usize(..nodes);
        let other = (node + world.rng.usize(1..nodes)) % nodes;
        let living = (0..world.editors.len()).filter(|editor| !world.editors[*editor].has_ended);
        let living: Vec<_> = living.collect();
        let editor = living[world.rng.usize(..living.len())];
        let is_up = world.nodes[node].is_up();
        let is_awake = world.nodes[node].is_awake();
        match world.rng.u8(..34) {
            0..7 => self.truth.fail(world, editor),
            7..9 => secrets::tell(world, editor),
            9..11 => self.truth.log(world, editor),
            11..14 if is_awake => self.consents.decide(world, node, other),
            14..19 if is_awake => self.drivers.drive(world, node),
            19 => self.drivers.kill_one(world),
            20..22 => self.drivers.use_hands(world),
            22 if is_awake => _ = world.command(node, "restart", json!({"name": "player"})),
            23 if is_awake => world.end_program(node, "player", Exit::Signal(11)),
            24 if world.nodes[LEADER].is_awake() => {
                let action = if world.rng.bool() { Pause } else { Resume };
                world.try_lead(LEADER, action.into_lead()).unwrap();
            }
            25 => world.cut(node, other),
            26 => world.heal(),
            27 if is_awake && node != LEADER => world.kill(node),
            27..30 if !is_up => world.start(node),
            30 => {
                let away = ms(world.rng.u64(1..2000));
                world.trace(format_args!("editor {editor} loses its node for {away:?}"));
                world.with_editor(editor, |editor, now| editor.vanish(now + away));
            }
            31 if is_awake => {
                let duration = up_to(&mut world.rng, &[3000, 6000]);
                world.freeze(node, duration);
            }
            32 => {
                let duration = up_to(&mut world.rng, &[500, 5000]);
                world.stall(node, other, duration);
            }
            33 => world.partition(&[node]),
            _ => {}
        }
    }
}

fn are_paired(world: &World, node: usize, other: usize) -> bool {
    node == other || world.nodes[node].paired.contains(&node_id(other))
}

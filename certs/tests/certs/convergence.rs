//! Nodes admit and remove each other at random, over links that come and go,
//! and are compared with a plain model after every step.
//!
//! `PLAYSYNC_TEST_SEEDS` sets the number of runs.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use playsync_certs::Identity;
use playsync_certs::pairing::Introduction;
use playsync_certs::team::{Act, Gossip, Message, Record, Standing, Team};

use crate::key;

const NODES: usize = 6;
const STEPS: usize = 120;

/// Signer, act and subject.
type Fact = (usize, Act, usize);

#[test]
fn trust_converges_under_any_order_of_admissions_and_removals() {
    let seeds = std::env::var("PLAYSYNC_TEST_SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    let mut disagreements_mended = 0;
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut world = World::new();
        let mut rng = Rng::with_seed(seed);
        for _ in 0..STEPS {
            world.step(&mut rng);
            world.check();
        }
        disagreements_mended += world.disagreements().len();
        world.heal(&mut rng);
        assert_eq!(world.disagreements(), []);
    }
    assert!(disagreements_mended as u64 >= seeds, "the runs never disagreed, so showed nothing");
}

struct World {
    keys: [Identity; NODES],
    nodes: [Gossip; NODES],
    /// What is in flight on each direction of each link.
    wires: BTreeMap<(usize, usize), VecDeque<Message>>,
    facts: BTreeMap<Record, Fact>,
    /// What each node held at the last check.
    held: [BTreeSet<Fact>; NODES],
}

impl World {
    fn new() -> Self {
        let keys: [Identity; NODES] = std::array::from_fn(|node| key(node as u8));
        let nodes = keys.each_ref().map(|key| Gossip::new(Team::new(key.id())));
        Self {
            keys,
            nodes,
            wires: Default::default(),
            facts: Default::default(),
            held: Default::default(),
        }
    }

    fn step(&mut self, rng: &mut Rng) {
        let a = rng.usize(..NODES);
        let b = (a + rng.usize(1..NODES)) % NODES;
        match rng.u8(..100) {
            0..6 => self.pair(a, b),
            6..9 => self.declare(a, Act::Admit, b),
            9..12 => self.declare(a, Act::Remove, b),
            12..32 => self.link(a, b),
            32..42 => self.unlink(a, b),
            _ => drop(self.deliver(rng)),
        }
    }

    fn declare(&mut self, signer: usize, act: Act, subject: usize) {
        let mut team = self.nodes[signer].team().clone();
        if team.declare(&self.keys[signer], act, self.keys[subject].id(), "").is_ok() {
            self.adopt((signer, act, subject), &team);
        }
    }

    fn pair(&mut self, host: usize, guest: usize) {
        let accept = |(me, act, peer): Fact| {
            let introduction = Introduction::new("", self.nodes[peer].team());
            introduction.accept(self.nodes[me].team(), &self.keys[me], act, self.keys[peer].id())
        };
        let facts = [(host, Act::Admit, guest), (guest, Act::Join, host)];
        if let [Ok((hosts, _)), Ok((guests, _))] = facts.map(accept) {
            self.adopt(facts[0], &hosts);
            self.adopt(facts[1], &guests);
        }
    }

    fn adopt(&mut self, fact @ (signer, act, subject): Fact, team: &Team) {
        self.facts.insert(Record::sign(&self.keys[signer], act, self.keys[subject].id(), ""), fact);
        self.nodes[signer].handle_change(team).unwrap();
        self.flush(signer);
    }

    /// Any two may link, as in LAN mode, so the gossip must guard itself.
    fn link(&mut self, a: usize, b: usize) {
        for (from, to) in [(a, b), (b, a)] {
            self.wires.insert((from, to), VecDeque::new());
            self.nodes[from].handle_link(self.keys[to].id());
            self.flush(from);
        }
    }

    fn unlink(&mut self, a: usize, b: usize) {
        for (from, to) in [(a, b), (b, a)] {
            self.wires.remove(&(from, to));
            self.nodes[from].handle_unlink(self.keys[to].id());
        }
    }

    fn deliver(&mut self, rng: &mut Rng) -> bool {
        let busy: Vec<_> = self.wires.iter_mut().filter(|(_, wire)| !wire.is_empty()).collect();
        let Some((&(from, to), wire)) = rng.choice(busy) else { return false };
        let before = self.nodes[to].team().clone();
        self.nodes[to].handle_message(self.keys[from].id(), wire.pop_front().unwrap()).unwrap();
        if !before.is_member(self.keys[from].id()) {
            assert_eq!(self.nodes[to].team(), &before, "{to} listened to {from}");
        }
        self.flush(to);
        true
    }

    fn flush(&mut self, from: usize) {
        while let Some((id, message)) = self.nodes[from].poll_message() {
            assert!(self.nodes[from].team().is_member(id), "{from} told an outsider");
            let to = self.keys.iter().position(|key| key.id() == id).unwrap();
            if let Some(wire) = self.wires.get_mut(&(from, to)) {
                wire.push_back(message);
            }
        }
    }

    /// Brings up the links that are down, and waits for silence.
    fn heal(&mut self, rng: &mut Rng) {
        for (a, b) in pairs() {
            if !self.wires.contains_key(&(a, b)) {
                self.link(a, b);
            }
        }
        assert!((0..10_000).any(|_| !self.deliver(rng)), "the gossip never ends");
        self.check();
    }

    fn check(&mut self) {
        for (me, node) in self.nodes.iter().enumerate() {
            let held: BTreeSet<_> =
                node.team().records().map(|record| self.facts[record]).collect();
            assert!(held.is_superset(&self.held[me]), "{me} forgot something");
            let standings = self.keys.each_ref().map(|key| node.team().standing(key.id()));
            assert_eq!(standings, model(me, &held), "{me} with {held:?}");
            self.held[me] = held;
        }
    }

    /// Nodes that count each other as members, but hold different records.
    fn disagreements(&self) -> Vec<(usize, usize)> {
        let trusts = |a: usize, b: usize| self.nodes[a].team().is_member(self.keys[b].id());
        let differ = |a: usize, b: usize| self.held[a] != self.held[b];
        pairs().filter(|&(a, b)| trusts(a, b) && trusts(b, a) && differ(a, b)).collect()
    }
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..NODES).flat_map(|a| (0..a).map(move |b| (a, b)))
}

/// The rules, from nothing but a set of facts.
fn model(me: usize, facts: &BTreeSet<Fact>) -> [Standing; NODES] {
    let mut known = [false; NODES];
    let mut removed = [false; NODES];
    known[me] = true;
    for _ in 0..NODES {
        for &(signer, act, subject) in facts {
            match act {
                Act::Remove => removed[subject] |= known[signer],
                _ => known[subject] |= known[signer],
            }
        }
    }
    std::array::from_fn(|node| match (removed[node], known[node] && !removed[me]) {
        (true, _) => Standing::Removed,
        (false, true) => Standing::Member,
        (false, false) => Standing::Stranger,
    })
}

//! Which command each node went by, against the true times at which they were given.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_node::Time;
use playsync_protocol::Action::{Play, Stop};

use crate::world::{Adoption, World, ms, secs};

/// "About a second": of two commands that are further apart, the later must win.
const CLOSE: Duration = ms(1100);

pub(super) struct History {
    adoptions: Vec<Adoption>,
    given: BTreeMap<String, Given>,
    /// A restarted node has paused or resumed editors that it found playing, which starts nobody.
    pub has_unled_play: bool,
}

/// When a command counts as given. A node cannot know when in its sleep a user pressed.
#[derive(Clone, Copy)]
struct Given {
    earliest: Time,
    latest: Time,
    begins_a_round: bool,
    is_legacy: bool,
}

impl Given {
    fn is_well_after(self, other: Self) -> bool {
        self.earliest > other.latest + CLOSE
    }
}

impl History {
    pub(super) fn new(adoptions: Vec<Adoption>) -> Self {
        let mut given = BTreeMap::new();
        let mut runs = BTreeSet::new();
        let mut has_unled_play = false;
        for adoption in &adoptions {
            let begins_a_round = matches!(adoption.action, Play | Stop);
            let knew_nothing = runs.insert((adoption.node, adoption.run));
            given.entry(adoption.command.clone()).or_insert_with(|| {
                has_unled_play |= knew_nothing && !begins_a_round;
                let earliest = adoption.asleep_since.map_or(adoption.at, |since| since - secs(1));
                Given {
                    earliest,
                    latest: adoption.at,
                    begins_a_round,
                    is_legacy: adoption.is_legacy,
                }
            });
        }
        Self { adoptions, given, has_unled_play }
    }

    /// When the command that the nodes ended with was given, if it is a play or a stop.
    pub(super) fn last_round(&self, world: &World) -> Option<Time> {
        let given = self.given[&world.status(0).session.command?];
        given.begins_a_round.then_some(given.earliest)
    }

    /// How many commands there were, beside the broadcasts of nodes that were not linked.
    pub(super) fn commands(&self) -> usize {
        self.given.values().filter(|given| !given.is_legacy).count()
    }

    pub(super) fn check_that_no_node_went_back(&self) {
        let mut held = BTreeMap::new();
        for Adoption { node, run, command, at, .. } in &self.adoptions {
            let new = self.given[command];
            if let Some(old) = held.insert((node, run), new) {
                assert!(!old.is_well_after(new), "at {at:?} node {node} took an older command");
            }
        }
    }

    /// A command well after all others must have won, unless it died with the nodes that knew it.
    pub(super) fn check_that_the_latest_won(&self, world: &World) {
        let survives = |adoption: &&Adoption| world.nodes[adoption.node].runs == adoption.run;
        let known = self.adoptions.iter().filter(survives).map(|adoption| &adoption.command);
        let Some(latest) = known.max_by_key(|&command| self.given[command].latest) else { return };
        let mut others = self.given.iter().filter(|(command, _)| *command != latest);
        if others.all(|(_, &other)| self.given[latest].is_well_after(other)) {
            let winner = world.status(0).session.command;
            assert_eq!(winner.as_ref(), Some(latest), "the latest command has lost");
        }
    }
}

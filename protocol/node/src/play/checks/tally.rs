//! What a node tells the others of a play's checks, and what is made of all those tallies.

use std::collections::{BTreeMap, BTreeSet};

use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::{NodeId, limits, text};
use serde::{Deserialize, Serialize};

use super::judge::{Judge, Unchecked};
use super::mismatch::{Game, Mismatch};
use crate::build::build;
use crate::model::CommandId;
use crate::wire::Malformed;

/// Desyncs in one tally, and the sender's games in each. More would not fit in a message.
const MISMATCHES: usize = 16;
const OWN_SIDES: usize = 3;

/// From a node whose games check, to every other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    pub play: CommandId,
    pub progress: TallyProgress,
    /// The nodes whose checks it compares.
    pub heard: BTreeSet<NodeId>,
    pub has_desync: bool,
    /// The mismatches that involve this node's games, with only their values.
    pub mismatches: Vec<Mismatch>,
    pub unchecked: Option<Unchecked>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum TallyProgress {
    Playing,
    /// Its games have ended, and their checks have all been sent.
    Sent,
    Judged,
}

/// What this node and the others have found together.
#[derive(Debug, Default)]
pub(super) struct TrialResult {
    /// Each key's first desync, the earliest first.
    pub mismatches: Vec<Mismatch>,
    pub findings: Vec<Finding>,
}

impl Tally {
    /// What `judge` on the node `own` has found.
    pub(super) fn new(
        play: CommandId,
        progress: TallyProgress,
        heard: &BTreeSet<NodeId>,
        judge: &Judge,
        own: NodeId,
    ) -> Self {
        let own_part = |mismatch: &Mismatch| {
            let mut mismatch = mismatch.clone();
            mismatch.sides.retain(|(game, _)| game.editor.belongs_to(own));
            mismatch.keep_sides(OWN_SIDES);
            (!mismatch.sides.is_empty()).then_some(mismatch)
        };
        Self {
            play,
            progress,
            heard: heard.clone(),
            has_desync: !judge.mismatches.is_empty(),
            mismatches: judge.mismatches.iter().filter_map(own_part).take(MISMATCHES).collect(),
            unchecked: judge
                .unchecked()
                .filter(|unchecked| unchecked.fails && progress > TallyProgress::Playing),
        }
    }

    /// The same without keys or values, for a stranger.
    pub(super) fn withheld(&self) -> Self {
        let unchecked =
            self.unchecked.clone().map(|found| Unchecked { keys: String::new(), ..found });
        Self { mismatches: Vec::new(), unchecked, ..self.clone() }
    }

    /// Refuses or cuts what is past the limits, or speaks for the games of another than `sender`.
    pub(super) fn check(&mut self, sender: NodeId) -> Result<(), Malformed> {
        let fits = |mismatch: &Mismatch| {
            mismatch.key.len() <= limits::NAME_BYTES
                && (1..=OWN_SIDES).contains(&mismatch.sides.len())
                && mismatch
                    .sides
                    .iter()
                    .all(|(game, value)| game.is_of(sender) && value.len() <= limits::CHECK_BYTES)
        };
        if self.heard.len() > limits::NODES
            || self.mismatches.len() > MISMATCHES
            || !self.mismatches.iter().all(fits)
        {
            return Err(Malformed("its desyncs are another node's, or past the limits"));
        }
        if let Some(unchecked) = &mut self.unchecked {
            text::shorten(&mut unchecked.text, limits::ERROR_BYTES);
            text::shorten(&mut unchecked.keys, limits::ERROR_BYTES);
        }
        Ok(())
    }
}

impl Game {
    pub(super) fn is_of(&self, node: NodeId) -> bool {
        self.name.len() <= 2 * limits::NAME_BYTES && self.editor.belongs_to(node)
    }
}

impl TrialResult {
    /// `judge` has `heard` the checks of some nodes, and the other checking nodes have sent `tallies`.
    pub(super) fn new(
        judge: &Judge,
        heard: &BTreeSet<NodeId>,
        tallies: &BTreeMap<NodeId, &Tally>,
        how_to_share: impl Fn(NodeId) -> String,
    ) -> Self {
        let unheard = tallies.keys().copied().find(|node| !heard.contains(node));
        let mut mismatches = judge.mismatches.clone();
        for theirs in
            tallies.values().filter(|_| unheard.is_some()).flat_map(|tally| &tally.mismatches)
        {
            match mismatches.iter_mut().find(|known| known.key == theirs.key) {
                Some(known) => known.merge(theirs),
                None => mismatches.push(theirs.clone()),
            }
        }
        mismatches.sort_by(|a, b| (a.position(), &a.key).cmp(&(b.position(), &b.key)));
        let mut findings: Vec<_> = mismatches.iter().map(describe).collect();

        let finder = tallies.iter().find(|(_, tally)| tally.has_desync);
        if let Some((node, _)) = finder.filter(|_| unheard.is_some() && mismatches.is_empty()) {
            findings.push(Finding::new(FindingKind::Desync, how_to_share(*node)));
        }

        let has_heard_all =
            |tally: &&Tally| tallies.keys().chain(heard).all(|node| tally.heard.contains(node));
        let is_compared_elsewhere = tallies.values().any(has_heard_all);
        let own = judge.unchecked().filter(|own| own.fails || unheard.is_none());
        let theirs = tallies.values().find_map(|tally| tally.unchecked.clone());
        let unchecked = own.clone().filter(|own| own.fails).or(theirs).or(own);
        if let Some(node) = unheard.filter(|_| judge.is_final && !is_compared_elsewhere) {
            let text = format!(
                "the checks of two machines were not compared, since they are {}",
                how_to_share(node)
            );
            findings.push(Finding::new(FindingKind::Unchecked, text));
        } else if let Some(Unchecked { text, keys, fails }) = unchecked {
            findings.push(build!(Finding {
                fails,
                ..Finding::new(FindingKind::Unchecked, text + &keys)
            }));
        }
        Self { mismatches, findings }
    }
}

fn describe(mismatch: &Mismatch) -> Finding {
    let desync = mismatch.to_desync();
    let sequel = match desync.healed {
        Some(tick) => format!("healed on tick {tick}"),
        None => "not healed".to_owned(),
    };
    Finding::new(FindingKind::Desync, format!("{desync}; {sequel}"))
}

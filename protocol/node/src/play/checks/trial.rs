//! The checks of one session's latest play, from the first check to the last node's tally.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::values::Desync;
use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};

use super::judge::{Batch, Judge};
use super::mismatch::Game;
use super::tally::{Tally, TallyProgress, TrialResult};
use crate::Time;
use crate::membership::Links;
use crate::model::CommandId;
use crate::session::Plays;
use crate::timer::{Timer, Timers};
use crate::wire::{Envelope, Kind, Payload};

/// How long after the games here have ended the other nodes' last checks are waited for.
const LAST_CHECKS: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Trial {
    pub play: CommandId,
    pub judge: Judge,
    /// The nodes whose checks the judge has had, this one included.
    heard: BTreeSet<NodeId>,
    /// Each other node's latest, which may be of a play that has yet to be heard of here.
    tallies: BTreeMap<NodeId, Tally>,
    /// When the play was over, and the games on this machine had ended.
    ended: Option<Time>,
    pub is_concluded: bool,
    /// What the other nodes were last told.
    pub told: Option<Tally>,
    /// Whether there is anything new to tell them, or to announce.
    pub is_stale: bool,
    /// By key: where its desync was when it was last announced.
    announced: BTreeMap<String, (u32, u64)>,
}

/// A desync that is new, or has an earlier tick than was known.
pub(crate) struct News {
    pub session: String,
    pub desync: Desync,
    /// Whether it is the play's first.
    pub is_first: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Told {
    pub session: String,
    pub tally: Tally,
}

impl Payload for Told {
    const KIND: Kind = Kind(Kind::CHECKS.start + 1);
}

impl Trial {
    /// Moves on to the latest play of `session`. One that takes over running games keeps their checks.
    pub(super) fn follow(&mut self, session: &str, plays: Plays<'_>) {
        let Some(play) = plays.latest(session).filter(|play| play.id != self.play) else { return };
        if play.continues != Some(self.play) {
            *self = Self { tallies: std::mem::take(&mut self.tallies), ..Self::default() };
        }
        self.play = play.id;
        self.is_stale = true;
    }

    pub(super) fn add(&mut self, now: Time, node: NodeId, game: &Game, batch: &Batch) {
        self.is_stale |= self.heard.insert(node);
        self.judge.add(now, game, batch);
    }

    /// Stores a node's tally. If that node moves on to a play that this one does not follow, its
    /// tally of this play is kept.
    pub(super) fn take_tally(&mut self, node: NodeId, tally: Tally) {
        let known = self.tallies.get(&node);
        let has_findings = |known: &Tally| known.has_desync || known.unchecked.is_some();
        let is_kept = known.is_some_and(|known| {
            known.play == self.play && tally.play != self.play && has_findings(known)
        });
        if !is_kept && (known.is_some() || self.tallies.len() < limits::NODES) {
            self.tallies.insert(node, tally);
            self.is_stale = true;
        }
    }

    /// Tells the judge which games run, and says whether those on this machine have just ended.
    pub(super) fn watch_end(&mut self, timers: &Timers, session: &str, plays: Plays<'_>) -> bool {
        let Some(play) = plays.latest(session) else { return false };
        self.judge.set_still(timers.now, play.is_paused || play.is_over);
        for record in plays.records().filter(|record| play.has(record) && !play.is_over) {
            if let Some(frame) = record.activity.frame {
                self.judge.set_frame(timers.now, &record.id, frame);
            }
        }
        let has_ended = self.ended.is_none() && play.is_over && !plays.is_stopping(session);
        if has_ended {
            self.ended = Some(timers.now);
            self.is_stale = true;
        }
        has_ended
    }

    /// Lets the judge look at what is due, and finish once the last checks are in.
    pub(super) fn conclude(&mut self, timers: &mut Timers, plays: Plays<'_>) {
        if let Some(ended) = self.ended.filter(|_| !self.is_concluded) {
            let tallies = self.tallies();
            let linked = tallies.iter().filter(|(node, _)| plays.audience.is_linked(**node));
            let slowest =
                linked.map(|(_, tally)| tally.progress).min().unwrap_or(TallyProgress::Judged);
            let is_late = timers.is_due(Timer::Checks, ended + LAST_CHECKS);
            if is_late || slowest >= TallyProgress::Sent {
                self.judge.finish(timers.now);
            }
            self.is_concluded = is_late || slowest == TallyProgress::Judged;
            self.is_stale |= self.is_concluded;
        }
        self.is_stale |= self.judge.advance(timers);
    }

    /// Sends the other nodes its tally, if games here check and that has changed.
    pub(super) fn tell(&mut self, session: &str, plays: Plays<'_>, links: &mut Links) {
        let own = plays.audience.own();
        if !self.heard.contains(&own) {
            return;
        }
        let progress = match self.ended {
            None => TallyProgress::Playing,
            Some(_) if self.judge.is_final => TallyProgress::Judged,
            Some(_) => TallyProgress::Sent,
        };
        let tally = Tally::new(self.play, progress, &self.heard, &self.judge, own);
        if self.told.as_ref() == Some(&tally) {
            return;
        }
        let (accepted, strangers): (Vec<_>, Vec<_>) =
            plays.audience.linked().partition(|peer| plays.audience.shares_with(*peer, session));
        for (peers, tally) in [(strangers, tally.withheld()), (accepted, tally.clone())] {
            links.send(&peers, &Envelope::seal(&Told { session: session.to_owned(), tally }));
        }
        self.told = Some(tally);
    }

    pub(super) fn news(&mut self, session: &str, plays: Plays<'_>) -> Vec<News> {
        let mut news = Vec::new();
        for mismatch in self.outcome(plays).mismatches {
            let is_first = self.announced.is_empty();
            let known = self.announced.get(&mismatch.key);
            let has_room = known.is_some() || self.announced.len() < limits::CHECK_KEYS;
            // A mismatch from another node's tally has only that node's values at first.
            if has_room && known != Some(&mismatch.position()) && mismatch.sides.len() > 1 {
                self.announced.insert(mismatch.key.clone(), mismatch.position());
                news.push(News {
                    session: session.to_owned(),
                    desync: mismatch.to_desync(),
                    is_first,
                });
            }
        }
        news
    }

    pub(super) fn outcome(&self, plays: Plays<'_>) -> TrialResult {
        TrialResult::new(&self.judge, &self.heard, &self.tallies(), |node| {
            plays.audience.machines.how_to_share(node)
        })
    }

    fn tallies(&self) -> BTreeMap<NodeId, &Tally> {
        let of_play = self.tallies.iter().filter(|(_, tally)| tally.play == self.play);
        of_play.map(|(node, tally)| (*node, tally)).collect()
    }
}

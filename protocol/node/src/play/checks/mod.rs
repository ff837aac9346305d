//! Finds desyncs: values that should be equal in every game of a play, and are not.
//!
//! Each node sends its games' checks to the nodes that it accepts and that have an editor in the
//! session, and each of those compares all that it gets. A node whose games check also tells
//! everybody a [tally], which reaches those that only watch or are sent no checks.

mod judge;
mod key;
mod mismatch;
mod tally;
mod trial;
mod window;

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::status::SessionStatus;
use playsync_protocol::values::{self, CheckCounts};
use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};

use self::judge::Batch;
use self::mismatch::Game;
pub(crate) use self::mismatch::first_difference;
pub(crate) use self::trial::News;
use self::trial::{Told, Trial};
use crate::Time;
use crate::membership::Links;
use crate::model::{Canonical, CommandId, EditorId};
use crate::session::Plays;
use crate::timer::{Timer, Timers};
use crate::wire::{Envelope, Kind, Malformed, Payload};

/// How long checks wait for others to share their message.
const BATCHING: Duration = Duration::from_millis(20);
/// With this many bytes they leave at once.
const BATCH_BYTES: usize = 64 << 10;

/// Each game's value, on some ticks of one key.
pub(crate) type Ticks = Vec<(u64, Vec<values::CheckedValue>)>;

#[derive(Debug, Default)]
pub(crate) struct Trials {
    /// By session, once its latest play has had checks.
    trials: BTreeMap<String, Trial>,
    unsent: Vec<Sent>,
    unsent_bytes: usize,
    send_at: Option<Time>,
    /// Whether the status document has changed since this was last reset.
    pub has_changed: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Sent {
    session: String,
    play: CommandId,
    game: Game,
    batch: Batch,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Batches(Vec<Sent>);

impl Payload for Batches {
    const KIND: Kind = Kind(Kind::CHECKS.start);
}

impl Trials {
    /// Takes the checks of the local editor `id`, unless they are not of its session's latest play.
    pub(crate) fn handle_local(
        &mut self,
        now: Time,
        id: &EditorId,
        sent: values::Checks,
        plays: Plays<'_>,
        links: &mut Links,
    ) {
        let Some((record, play)) = plays.play_of(id) else { return };
        let name = match sent.game {
            Some(number @ 2..) => format!("{}#{number}", record.about.name),
            _ => record.about.name.clone(),
        };
        let session = &record.about.session;
        let game = Game { name, editor: id.clone() };
        let canonical =
            |(key, tick, value)| (key, tick, Canonical::new(value, limits::CHECK_BYTES));
        let batch = Batch {
            checks: sent.checks.into_iter().map(canonical).collect(),
            tolerances: sent.tolerances,
            dropped: sent.dropped,
        };
        self.trial(session, plays).add(now, plays.audience.own(), &game, &batch);

        if plays.audience.partners_in(session).next().is_none() {
            return;
        }
        self.send_at.get_or_insert(now + BATCHING);
        let dropped = &mut self.unsent(session, play, &game).dropped;
        *dropped = dropped.saturating_add(batch.dropped);
        for check in batch.checks.into_iter().filter(|(key, ..)| key.len() <= limits::NAME_BYTES) {
            self.unsent_bytes += check.0.len() + check.2.len() + size_of::<u64>();
            let unsent = self.unsent(session, play, &game);
            if let Some(tolerance) = batch.tolerances.get(&check.0) {
                unsent.tolerances.insert(check.0.clone(), *tolerance);
            }
            unsent.checks.push(check);
            if self.unsent_bytes >= BATCH_BYTES {
                self.send(plays, links);
            }
        }
    }

    pub(crate) fn handle_peer(
        &mut self,
        now: Time,
        peer: NodeId,
        envelope: &Envelope,
        plays: Plays<'_>,
    ) -> Result<(), Malformed> {
        match envelope.kind {
            Batches::KIND => {
                for Sent { session, play, game, batch } in envelope.open::<Batches>()?.0 {
                    if !game.is_of(peer) {
                        return Err(Malformed("its checks are another node's"));
                    }
                    if plays.latest_id(&session) == Some(play)
                        && plays.local.has_editor_in(&session)
                    {
                        self.trial(&session, plays).add(now, peer, &game, &batch);
                    }
                }
            }
            Told::KIND => {
                let Told { session, mut tally } = envelope.open()?;
                tally.check(peer)?;
                if plays.latest_id(&session).is_some() {
                    self.trial(&session, plays).take_tally(peer, tally);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Tells every node the tallies again, since one has linked or may now be told more.
    pub(crate) fn tell_again(&mut self) {
        for trial in self.trials.values_mut() {
            trial.told = None;
            trial.is_stale = true;
        }
    }

    /// Sends and judges what is due.
    pub(crate) fn advance(
        &mut self,
        timers: &mut Timers,
        plays: Plays<'_>,
        links: &mut Links,
    ) -> Vec<News> {
        self.trials.retain(|session, _| plays.latest_id(session).is_some());
        let mut has_ended = false;
        for (session, trial) in &mut self.trials {
            trial.follow(session, plays);
            has_ended |= trial.watch_end(timers, session, plays);
        }
        if self.send_at.is_some_and(|at| has_ended || timers.is_due(Timer::Checks, at)) {
            self.send_at = None;
            self.send(plays, links);
        }
        let mut news = Vec::new();
        for (session, trial) in &mut self.trials {
            trial.conclude(timers, plays);
            if std::mem::take(&mut trial.is_stale) {
                self.has_changed = true;
                trial.tell(session, plays, links);
                news.extend(trial.news(session, plays));
            }
        }
        news
    }

    /// Adds the desyncs of `session`, its counts, and what they leave unchecked.
    pub(crate) fn fill_in(&self, session: &mut SessionStatus, plays: Plays<'_>) {
        let trial = self.trials.get(&session.name);
        let is_latest = |trial: &&Trial| plays.latest_id(&session.name) == Some(trial.play);
        let Some(trial) = trial.filter(is_latest) else { return };
        let outcome = trial.outcome(plays);
        session.desync = outcome.mismatches.first().map(|first| first.to_desync());
        session.checks =
            Some(trial.judge.counts()).filter(|counts| *counts != CheckCounts::default());
        session.findings.extend(outcome.findings);
        if let Some(play) = &mut session.play {
            play.judging = play.over && !trial.is_concluded;
        }
    }

    /// Whether the last checks of the play of `session` have yet to be judged.
    pub(crate) fn is_judging(&self, session: &str) -> bool {
        self.trials.get(session).is_some_and(|trial| !trial.is_concluded)
    }

    /// When the tick of `desync` was played, and the ticks around it, if they were compared here.
    pub(crate) fn around(&self, session: &str, desync: &values::Desync) -> Option<(Time, Ticks)> {
        self.trials.get(session)?.judge.around(desync)
    }

    fn trial(&mut self, session: &str, plays: Plays<'_>) -> &mut Trial {
        let trial = self.trials.entry(session.to_owned()).or_default();
        trial.follow(session, plays);
        trial
    }

    fn unsent(&mut self, session: &str, play: CommandId, game: &Game) -> &mut Batch {
        let known = self.unsent.iter().position(|sent| sent.game == *game && sent.play == play);
        let index = known.unwrap_or_else(|| {
            let batch = Batch::default();
            self.unsent.push(Sent { session: session.to_owned(), play, game: game.clone(), batch });
            self.unsent.len() - 1
        });
        &mut self.unsent[index].batch
    }

    /// A peer whose link is backed up misses these checks, which are then counted as dropped.
    fn send(&mut self, plays: Plays<'_>, links: &mut Links) {
        self.unsent_bytes = 0;
        while let Some(session) = self.unsent.first().map(|sent| sent.session.clone()) {
            let batches =
                Batches(self.unsent.extract_if(.., |sent| sent.session == session).collect());
            let (ready, backed_up): (Vec<_>, Vec<_>) =
                plays.audience.partners_in(&session).partition(|peer| links.has_room(*peer));
            links.send(&ready, &Envelope::seal(&batches));
            if let Some(trial) = self.trials.get_mut(&session).filter(|_| !backed_up.is_empty()) {
                trial
                    .judge
                    .drop_checks(batches.0.iter().map(|sent| sent.batch.checks.len() as u64).sum());
            }
        }
    }
}

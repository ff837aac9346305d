//! The joined machine's side: when files are fetched, and when the inviter's players may start.
//!
//! In each play they start only on files that the inviter has read after that play began. While
//! they run, their folder changes only for a saved script, which brings its whole version.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;
use playsync_protocol::joins::JoinStatus;

use super::api::{JoinParams, Other};
use super::fitness::Fitness;
use super::io::{Layout, Order, Progress, Scope, Sync, SyncError, Synced, Version};
use super::messages::{self, Message, Offer, Receipt, Side, Wish};
use super::players::Players;
use super::stored::{Join, KEPT_VARIABLES, Seats};
use crate::Time;
use crate::membership::{LinkId, Links};
use crate::model::CommandId;
use crate::supervisor::project::{Environment, Instance};
use crate::timer::{Timer, Timers};
use crate::wire::Malformed;

/// The wait before a sync that has failed is tried again, and before one that was cut.
const RETRY: Duration = Duration::from_secs(5);
const RESUME: Duration = Duration::from_millis(250);
/// How often in a row a file may change on its way.
const STALE_TRIES: u8 = 5;
/// How long players run on without their inviter, who alone may be left to stop them.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(crate) struct Joined {
    pub stored: Option<Join>,
    /// Where the driver keeps the game.
    folder: PathBuf,
    /// The variables of the last `join`, of which only some are stored.
    shell: Option<Environment>,
    talk: Option<Talk>,
    away_since: Option<Time>,
    /// What was last offered, which outlasts a cut for as long as the play does.
    offer: Offer,
    ask: u64,
    play: Option<Play>,
    folder_holds: Contents,
    /// The latest version that has arrived, in the folder or beside it.
    fetched: Option<Version>,
    work: Work,
    engine: Option<Result<String, String>>,
    pub orders: VecDeque<Order>,
    pub has_changed: bool,
}

/// The link to the inviter, and what it was last told.
#[derive(Debug)]
struct Talk {
    link: LinkId,
    told: Option<Wish>,
    /// Offers that answer no ask since this one are out of date.
    first_ask: u64,
    is_answered: bool,
}

/// The play that is on.
#[derive(Debug)]
struct Play {
    id: CommandId,
    /// Whether its players may start, once that is known.
    verdict: Option<Result<(), String>>,
    /// From then on its players stay who they are, whatever is offered for the next.
    players: Option<(Players, Layout)>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
enum Contents {
    /// Whatever an earlier node has left.
    #[default]
    Unknown,
    Nothing,
    Whole(Version),
}

/// What the driver is doing.
#[derive(Debug, Default)]
enum Work {
    #[default]
    Idle,
    Syncing {
        scope: Scope,
        /// The `ask` that the inviter had answered when it began.
        answered: u64,
        progress: Option<Progress>,
        /// How often a file had changed on its way before.
        stale: u8,
        /// Why the last one failed.
        failure: Option<String>,
    },
    Resting {
        until: Time,
        stale: u8,
        failure: Option<String>,
    },
    Clearing,
}

/// Whether the inviter's players run here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    None,
    Running,
    /// One that runs goes on into a new play, since no stop came between.
    TakenOver,
}

/// What the supervisor is to know of the inviter's players.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Change {
    pub instances: Vec<Instance>,
    pub players: Option<Players>,
    pub shell: Environment,
    /// The play that is on.
    pub play: Option<CommandId>,
    /// Whether they may start in it, once that is known.
    pub verdict: Option<Result<(), String>>,
    /// Whether those that run are to be stopped.
    pub is_dismissed: bool,
}

impl Joined {
    pub(crate) fn new(stored: Option<Join>, folder: PathBuf) -> Self {
        Self { stored, folder, ask: 1, ..Self::default() }
    }

    pub(crate) fn inviter(&self) -> Option<&Other> {
        self.stored.as_ref().map(|join| &join.machine)
    }

    /// The session that the inviter's players are in.
    pub(crate) fn session(&self) -> Option<&str> {
        let of_play = self.play.as_ref().and_then(|play| Some(&play.players.as_ref()?.0));
        of_play.or(self.offer.players()).map(|players| players.session.as_str())
    }

    /// Whether there is nothing to do until somebody joins.
    pub(crate) fn is_idle(&self) -> bool {
        self.stored.is_none() && self.folder_holds == Contents::Nothing
    }

    /// The machine that a `join` without a code means: the inviter, or else one that is `paired`.
    pub(crate) fn find(&self, wanted: Option<&str>, paired: Vec<Other>) -> Result<Other, RpcError> {
        let how = "run `playsync invite` on the other machine, and `playsync join CODE` here";
        let Some(wanted) = wanted else {
            let none = || RpcError::failed(format!("this machine has joined none; {how}"));
            return self.inviter().cloned().ok_or_else(none);
        };
        let (known, what) = match self.inviter() {
            Some(inviter) => (vec![inviter.clone()], "the machine that this one has joined"),
            None => (paired, "a paired machine"),
        };
        let unknown =
            || RpcError::invalid(format!("{wanted:.128} is neither a code nor {what}; {how}"));
        known.into_iter().find(|machine| machine.answers_to(wanted)).ok_or_else(unknown)
    }

    /// Joins `machine`, or changes how. What `params` leave out stays as it was.
    pub(crate) fn join(&mut self, machine: Other, params: JoinParams, links: &mut Links) {
        if self.inviter().is_some_and(|inviter| inviter.id != machine.id) {
            self.leave(links);
        }
        let old = self.stored.take().map(|join| join.seats);
        let players = params.players.or(old.as_ref().map(|seats| seats.players)).unwrap_or(1);
        let entry = params.entry.or(old.and_then(|seats| seats.entry));
        let mut env = params.env.clone();
        env.retain(|name, _| KEPT_VARIABLES.iter().any(|kept| kept.eq_ignore_ascii_case(name)));
        self.stored = Some(Join { machine, seats: Seats { players, entry }, env });
        self.shell = Some(params.env);
        // All is looked at anew, since the user may have mended what was wrong.
        self.talk = None;
        self.fetched = None;
        self.engine = None;
        self.ask += 1;
        self.stop_resting();
    }

    /// Ends the join, and tells the inviter.
    pub(crate) fn leave(&mut self, links: &mut Links) -> Option<Other> {
        let inviter = self.forget()?;
        Message::NotJoined.send(inviter.id, links);
        Some(inviter)
    }

    /// Ends the join. The files are deleted once no player runs.
    pub(crate) fn forget(&mut self) -> Option<Other> {
        let join = self.stored.take()?;
        self.stop_resting();
        *self = Self {
            work: std::mem::take(&mut self.work),
            orders: std::mem::take(&mut self.orders),
            ask: self.ask + 1,
            has_changed: true,
            ..Self::new(None, self.folder.clone())
        };
        Some(join.machine)
    }

    pub(crate) fn handle_offer(&mut self, offer: Offer) -> Result<(), Malformed> {
        if offer.players().is_some_and(|players| !players.is_well_formed()) {
            return Err(Malformed("no project has such players"));
        }
        // The empty offer with which a link begins says nothing.
        if let Some(talk) = self.talk.as_mut().filter(|_| offer != Offer::default()) {
            talk.is_answered |= offer.answered >= talk.first_ask;
            self.offer = offer;
            self.has_changed = true;
        }
        Ok(())
    }

    pub(crate) fn handle_engine(&mut self, engine: Result<String, String>) {
        self.engine = Some(engine);
    }

    pub(crate) fn handle_progress(&mut self, news: Progress) {
        if let Work::Syncing { progress, failure, .. } = &mut self.work {
            *progress = Some(news);
            failure.take_if(|_| news.done > 0);
        }
    }

    pub(crate) fn handle_synced(&mut self, now: Time, result: Result<Synced, SyncError>) {
        let Work::Syncing { scope, answered, stale, .. } = std::mem::take(&mut self.work) else {
            return;
        };
        let verdict = match result {
            Ok(Synced { version, is_placed }) => {
                self.fetched = Some(version);
                if is_placed {
                    self.folder_holds = Contents::Whole(version);
                }
                self.fitness().obstacle().map_or(Ok(()), Err)
            }
            Err(SyncError::Cut) => {
                self.work = Work::Resting { until: now + RESUME, stale, failure: None };
                self.fetched = None;
                return;
            }
            Err(SyncError::Stale(_)) if stale < STALE_TRIES => {
                self.ask += 1;
                self.work = Work::Resting { until: now, stale: stale + 1, failure: None };
                return;
            }
            Err(error) => {
                let failure = Some(error.to_string());
                self.work = Work::Resting { until: now + RETRY, stale: 0, failure };
                self.fetched = None;
                Err(error.to_string())
            }
        };
        let is_for_play = scope == Scope::Checked && answered == self.ask;
        if let Some(play) = self.play.as_mut().filter(|_| is_for_play) {
            play.verdict.get_or_insert(verdict);
        }
    }

    pub(crate) fn handle_cleared(&mut self) {
        self.work = Work::Idle;
        self.folder_holds = Contents::Nothing;
    }

    /// Acts on the `play` that is on in the inviter's session, and on the players that run.
    pub(crate) fn advance(
        &mut self,
        timers: &mut Timers,
        play: Option<CommandId>,
        usage: Usage,
        links: &mut Links,
    ) -> Change {
        let Some(inviter) = self.inviter().map(|inviter| inviter.id) else {
            if usage == Usage::None && matches!(self.work, Work::Idle | Work::Resting { .. }) {
                self.work = Work::Clearing;
                self.orders.push_back(Order::Clear);
            }
            return Change { is_dismissed: true, ..Change::default() };
        };
        self.follow_link(timers.now, links.link_of(inviter));
        let is_given_up =
            timers.is_due(Timer::InviterAway, self.away_since.map(|at| at + PATIENCE));
        if is_given_up || self.talk.is_none() && play.is_none() {
            self.offer = Offer::default();
        }
        let play = play.filter(|_| !is_given_up);
        if play != self.play.as_ref().map(|play| play.id) {
            self.play = play.map(|id| Play { id, verdict: None, players: None });
            if play.is_some() {
                self.ask += 1;
                self.stop_resting();
            }
        }
        self.judge_play(usage);
        self.order_sync(timers, usage);
        self.tell(inviter, links);

        let layout = self.offer.files().map(|files| files.layout.clone()).unwrap_or_default();
        let mut offered = self.offer.players().map(|players| (players.clone(), layout));
        if let Some(play) = self.play.as_mut().filter(|play| play.verdict.is_some()) {
            play.players = play.players.take().or(offered);
            offered = play.players.clone();
        }
        let instances = offered
            .iter()
            .flat_map(|(players, layout)| players.instances(inviter, &self.folder, layout));
        Change {
            instances: instances.collect(),
            players: offered.map(|(players, _)| players),
            shell: self.shell().clone(),
            play,
            verdict: self.play.as_ref().and_then(|play| play.verdict.clone()),
            is_dismissed: is_given_up,
        }
    }

    pub(crate) fn status(&self) -> Option<JoinStatus> {
        let receipt = self.receipt();
        let unanswered = Offer { players: Some(Ok(Players::default())), ..Offer::default() };
        let said = self.talk.as_ref().map(|talk| match talk.is_answered {
            true => (&self.offer, receipt),
            false => (&unanswered, Receipt::default()),
        });
        let said = said.as_ref().map(|(offer, receipt)| (*offer, receipt));
        Some(messages::status(Side::Joined, self.inviter()?, said))
    }

    fn shell(&self) -> &Environment {
        static NONE: Environment = Environment::new();
        self.shell.as_ref().or(self.stored.as_ref().map(|join| &join.env)).unwrap_or(&NONE)
    }

    fn stop_resting(&mut self) {
        if let Work::Resting { .. } = self.work {
            self.work = Work::Idle;
        }
    }

    fn follow_link(&mut self, now: Time, link: Option<LinkId>) {
        if link != self.talk.as_ref().map(|talk| talk.link) {
            self.talk =
                link.map(|link| Talk { link, told: None, first_ask: self.ask, is_answered: false });
            self.has_changed = true;
        }
        self.away_since = self.away_since.or(Some(now)).filter(|_| link.is_none());
    }

    /// The inviter's offer, if it was made on this link and after the latest `ask`.
    fn answer(&self) -> Option<&Offer> {
        self.talk.as_ref().filter(|talk| talk.is_answered)?;
        Some(&self.offer).filter(|offer| offer.answered == self.ask)
    }

    /// Gives the play its verdict, where that takes no sync.
    fn judge_play(&mut self, usage: Usage) {
        let Some(offer) = self.answer() else { return };
        let fitness = self.fitness();
        let is_outdated = |held| offer.files().is_some_and(|files| files.version != held);
        let obstacle = fitness.obstacle().filter(|_| fitness.is_hopeless());
        let verdict = match (offer.failure().cloned().or(obstacle), usage) {
            (Some(failure), _) => Err(failure),
            (None, Usage::TakenOver) => match self.folder_holds {
                Contents::Whole(held) if is_outdated(held) => {
                    Err("the files have changed since it began; stop, and play again".to_owned())
                }
                _ => Ok(()),
            },
            (None, _) => return,
        };
        if let Some(play) = &mut self.play {
            play.verdict.get_or_insert(verdict);
        }
    }

    fn order_sync(&mut self, timers: &mut Timers, usage: Usage) {
        let (stale, failure) = match &self.work {
            Work::Idle => (0, None),
            Work::Resting { until, stale, failure } if timers.is_due(Timer::Transfer, *until) => {
                (*stale, failure.clone())
            }
            _ => return,
        };
        let Some(talk) = self.talk.as_ref().filter(|talk| talk.is_answered) else { return };
        let Some((players, files)) = self.offer.players().zip(self.offer.files()) else { return };
        let verdict = self.play.as_ref().map(|play| &play.verdict);
        let is_in_use = usage != Usage::None || verdict == Some(&Some(Ok(())));
        let is_missing = self.fetched != Some(files.version);
        let scope = match verdict {
            _ if self.fitness().is_hopeless() || stale > 0 && self.answer().is_none() => return,
            Some(None) if is_in_use || self.answer().is_none() => return,
            Some(None) => Scope::Checked,
            _ if is_in_use && is_missing => Scope::Scripts,
            _ if is_in_use => return,
            _ if is_missing || self.folder_holds != Contents::Whole(files.version) => Scope::Whole,
            _ => return,
        };
        let engine = players.engine.clone();
        let sync = Sync { link: talk.link, scope, engine, shell: self.shell().clone() };
        self.orders.push_back(Order::Sync(sync));
        let answered = self.offer.answered;
        self.work = Work::Syncing { scope, answered, progress: None, stale, failure };
    }

    fn tell(&mut self, inviter: NodeId, links: &mut Links) {
        let Some(join) = &self.stored else { return };
        let wish = Wish {
            seats: join.seats.clone(),
            ask: self.ask,
            play: self.play.as_ref().map(|play| play.id),
            receipt: self.receipt(),
        };
        if let Some(talk) = self.talk.as_mut().filter(|talk| talk.told.as_ref() != Some(&wish)) {
            Message::Wish(wish.clone()).send(inviter, links);
            talk.told = Some(wish);
            self.has_changed = true;
        }
    }

    fn receipt(&self) -> Receipt {
        let (progress, failure) = match &self.work {
            Work::Syncing { progress, failure, .. } => (*progress, failure.clone()),
            Work::Resting { failure, .. } => (None, failure.clone()),
            Work::Idle | Work::Clearing => (None, None),
        };
        let has_version = self.fetched.is_some();
        let is_held =
            self.fetched.is_some_and(|version| self.folder_holds != Contents::Whole(version));
        let fitness = self.fitness();
        let failure = failure.or_else(|| fitness.obstacle());
        Receipt { has_version, is_held, progress, failure, remark: fitness.remark() }
    }

    fn fitness(&self) -> Fitness {
        let inviter = self.inviter().map_or("", |inviter| &inviter.name);
        Fitness::of(&self.offer, inviter, self.engine.as_ref())
    }
}

//! One command under way. It waits for its games, and then asks them things in rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::api::RpcError;
use playsync_protocol::drive::{Act, Acted, Input, MissKind, Order};
use playsync_protocol::limits;

use super::bridges::UNANSWERED;
use super::command::{Driven, GameResult};
use super::games::{Game, Reach, Roster, Standing};
use super::io::{Errand, Outbox, Source, Trace};
use super::misses::by_game;
use super::work::{Next, Seat, Turn, Work};
use crate::Time;
use crate::requests::Question;
use crate::supervisor::Ticket;
use crate::timer::{Timer, Timers};

/// Games that are nearer than this to one another get an order at once.
const ONE_INSTANT: Duration = Duration::from_millis(2);

pub(super) struct Job {
    /// Whom it is for, until those are all in the play.
    wanted: Option<(String, Reach)>,
    /// Whom it lets load first, until they have or have failed to.
    loading: Option<(String, Reach)>,
    pub seats: Vec<Seat>,
    pub work: Work,
    within: Duration,
    /// When its games were ready, or until then when it was given.
    pub began: Time,
    /// After this, what is not there counts as missing.
    deadline: Time,
    /// When the latest round was or will be asked.
    asked_at: Time,
    unsent: Vec<(Time, usize, Question)>,
    /// What is awaited, and from which seat.
    awaited: BTreeMap<Ticket, Option<usize>>,
    /// What it must release if it ends early.
    held: Vec<(usize, Input)>,
    errand_result: Option<Acted>,
    failure: Option<String>,
}

/// What a job reads and writes beside its own state.
pub(super) struct Context<'a> {
    pub timers: &'a mut Timers,
    pub roster: Roster<'a>,
    pub outbox: &'a mut Outbox,
    /// The targets that have been found in this play.
    pub seen: &'a mut BTreeSet<String>,
    /// How long a message takes to a game.
    pub distance: &'a dyn Fn(&Game) -> Duration,
}

impl Job {
    /// `work` for the games that `who` means, or for none.
    pub(super) fn new(
        now: Time,
        who: Option<(String, Reach)>,
        work: Work,
        within: Duration,
    ) -> Self {
        Self {
            wanted: who,
            loading: None,
            seats: Vec::new(),
            work,
            within,
            began: now,
            deadline: now + within,
            asked_at: now,
            unsent: Vec::new(),
            awaited: BTreeMap::new(),
            held: Vec::new(),
            errand_result: None,
            failure: None,
        }
    }

    /// Has it begin only once none of `who` is loading, though it needs none of them.
    pub(super) fn after(self, who: &str, reach: Reach) -> Self {
        Self { loading: Some((who.to_owned(), reach)), ..self }
    }

    pub(super) fn awaits(&self, ticket: Ticket) -> bool {
        self.awaited.contains_key(&ticket)
    }

    pub(super) fn handle_answer(
        &mut self,
        now: Time,
        (ticket, by): (Ticket, Source),
        result: Result<Acted, RpcError>,
        outbox: &mut Outbox,
    ) {
        let Some(index) = self.awaited.remove(&ticket) else { return };
        let (index, acted) = match (index, result) {
            (Some(index), Ok(acted)) => (index, acted),
            (None, Ok(acted)) => return self.errand_result = Some(acted),
            (index, Err(RpcError { message, .. })) => {
                if let Some(index) = index {
                    self.seats[index].has_answered = !UNANSWERED.contains(&message.as_str());
                }
                let label = index.map(|index| format!("{}: ", self.seats[index].game.label));
                self.failure.get_or_insert(label.unwrap_or_default() + &message);
                return;
            }
        };
        let seat = &mut self.seats[index];
        let is_loading = acted.miss.as_ref().is_some_and(|miss| miss.why == MissKind::Loading);
        if is_loading && now < self.began + limits::LONGEST_WAIT {
            self.deadline = now + self.within.max(Duration::from_secs(1));
        }
        seat.has_answered = true;
        if let Some(act) = seat.input()
            && acted.miss.is_none()
        {
            if let Act::Press { input, .. } = act {
                self.held.retain(|held| *held != (index, input.clone()));
            }
            let trace = Trace::input(self.asked_at, &seat.game, acted.frame, act, acted.secret, by);
            outbox.trace(trace);
        }
        seat.answer = Some(acted);
    }

    /// Goes as far as it can. Once it is over, returns why it failed, if it did.
    pub(super) fn advance(&mut self, context: &mut Context) -> Option<Result<(), RpcError>> {
        if let Some((who, reach)) = &self.loading {
            let games = context.roster.find(who, *reach).unwrap_or_default();
            if games.iter().any(|game| context.roster.standing(game) == Standing::Coming) {
                return None;
            }
            self.loading = None;
        }
        match self.find_games(context) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(error) => return Some(Err(error)),
        }
        let now = context.timers.now;
        // What is expected of a host often takes a guest, however long that loads.
        if matches!(self.work, Work::Expect(_))
            && now < self.began + limits::LONGEST_WAIT
            && context.roster.is_starting()
        {
            self.deadline = now + self.within;
        }
        loop {
            if let Some(failure) = self.failure.take().or_else(|| self.absence(context.roster)) {
                let is_stopped =
                    self.seats.iter().all(|seat| !context.roster.is_playing(&seat.game));
                let ends_well = is_stopped && self.work.lasts_until_stop();
                return Some(if ends_well { Ok(()) } else { Err(RpcError::failed(failure)) });
            }
            self.send_due(context);
            if !self.awaited.is_empty()
                || !self.unsent.is_empty()
                || !context.timers.is_due(Timer::Drive, self.asked_at)
            {
                return None;
            }
            let next = self.work.next(&mut Turn {
                now,
                roster: context.roster,
                seats: &mut self.seats,
                seen: context.seen,
                is_late: self.asked_at >= self.deadline,
                errand_result: self.errand_result.take(),
            });
            match next {
                Next::Ask(after, questions) => self.begin_round(now + after, questions, context),
                Next::Run(errands) => self.run(errands, context.outbox),
                Next::Idle => return None,
                Next::Done => {
                    self.held.clear();
                    return Some(Ok(()));
                }
                Next::Failed(why) => return Some(Err(RpcError::failed(why))),
            }
        }
    }

    /// Traces the input that games were sent and never answered, since that may be what broke them,
    /// and says whether there was any. Nobody has said that its text is no secret.
    pub(super) fn trace_unanswered(&self, by: Source, outbox: &mut Outbox) -> bool {
        let mut is_any = false;
        for seat in self.seats.iter().filter(|seat| !seat.has_answered) {
            if let Some(act) = seat.input() {
                let is_secret = matches!(act, Act::Type { .. });
                outbox.trace(Trace::input(self.asked_at, &seat.game, None, act, is_secret, by));
                is_any = true;
            }
        }
        is_any
    }

    /// Releases what it still holds.
    pub(super) fn release(&mut self, outbox: &mut Outbox) {
        for (index, input) in self.held.drain(..) {
            outbox.order(&self.seats[index].game, Act::Release { input: Some(input) });
        }
    }

    pub(super) fn result(&self, error: Option<String>) -> Driven {
        let of_seat = |seat: &Seat| GameResult {
            name: seat.game.label.clone(),
            frame: seat.answer.as_ref().and_then(|acted| acted.frame),
            value: seat.value.clone(),
        };
        Driven { ok: error.is_none(), editors: self.seats.iter().map(of_seat).collect(), error }
    }

    /// Whether its games are all in the play.
    fn find_games(&mut self, context: &mut Context) -> Result<bool, RpcError> {
        let Some((who, reach)) = &self.wanted else { return Ok(true) };
        let now = context.timers.now;
        let games = context.roster.find(who, *reach)?;
        let standings: Vec<_> = games.iter().map(|game| context.roster.standing(game)).collect();
        let absent = games.iter().zip(&standings).filter_map(|(game, standing)| match standing {
            Standing::Out(why) => Some((game.label.as_str(), why.clone())),
            _ => None,
        });
        let trouble = match games.is_empty() {
            true => "no game is playing; press Run, or run `playsync play`".to_owned(),
            false => by_game(absent),
        };
        let is_ready = trouble.is_empty() && !standings.contains(&Standing::Coming);
        self.seats = games.into_iter().map(Seat::new).collect();
        if is_ready || trouble.is_empty() {
            self.deadline = now + self.within;
        } else if context.timers.is_due(Timer::Drive, self.deadline) {
            return Err(RpcError::failed(trouble));
        }
        if is_ready {
            self.wanted = None;
            self.began = now;
            self.asked_at = now;
        }
        Ok(is_ready)
    }

    /// Why a game that it still needs will not answer.
    fn absence(&self, roster: Roster) -> Option<String> {
        let needed = self.awaited.values().flatten().chain(self.unsent.iter().map(|(_, at, _)| at));
        let absent = needed.map(|index| &self.seats[*index].game).filter_map(|game| {
            let Standing::Out(why) = roster.standing(game) else { return None };
            Some((
                game.label.as_str(),
                if roster.is_playing(game) { why } else { "was stopped".into() },
            ))
        });
        Some(by_game(absent)).filter(|trouble| !trouble.is_empty())
    }

    /// Nearer games are asked later, so that all are asked at one instant.
    fn begin_round(&mut self, at: Time, questions: Vec<(usize, Question)>, context: &Context) {
        let distance = |index: usize| (context.distance)(&self.seats[index].game);
        let farthest = questions.iter().map(|(index, _)| distance(*index)).max();
        for (index, question) in questions {
            let lead = farthest.unwrap_or_default() - distance(index);
            self.unsent.push((if lead < ONE_INSTANT { at } else { at + lead }, index, question));
        }
        self.asked_at = at;
    }

    fn send_due(&mut self, Context { timers, outbox, .. }: &mut Context) {
        let is_due = |(at, ..): &mut (Time, _, _)| timers.is_due(Timer::Drive, *at);
        for (_, index, question) in self.unsent.extract_if(.., is_due) {
            match &question {
                Question::Order(Order { dry: true, .. }) | Question::Log(..) => {}
                Question::Order(Order { act, .. }) => match act {
                    Act::Hold { input } | Act::Press { input, .. } => {
                        let held = (index, input.clone());
                        self.held.retain(|known| *known != held);
                        self.held.push(held);
                    }
                    Act::Release { input } => self.held.retain(|(holder, held)| {
                        *holder != index || input.as_ref().is_some_and(|input| input != held)
                    }),
                    _ => {}
                },
            }
            let seat = &mut self.seats[index];
            seat.asked = Some(question.clone());
            seat.has_answered = false;
            self.awaited.insert(outbox.run(Errand::Ask(seat.game.clone(), question)), Some(index));
        }
    }

    fn run(&mut self, errands: Vec<Errand>, outbox: &mut Outbox) {
        self.awaited.extend(errands.into_iter().map(|errand| (outbox.run(errand), None)));
    }
}

//! Driving games: input, looking, expectations, scenarios, mirroring and the monkey.
//!
//! Each command is a [`Job`], on the node where it was given, that asks its games simple things.
//! [`Bridges`] puts those to the games of this machine, whichever node has asked.

mod bridges;
mod command;
mod games;
mod io;
mod job;
mod journal;
mod line;
mod mirror;
mod misses;
mod scenario;
mod secrets;
mod steps;
mod work;

use std::collections::BTreeSet;
use std::time::Duration;

use playsync_protocol::api::RpcError;
use playsync_protocol::drive::{Act, Acted};
use playsync_protocol::limits;
use playsync_protocol::status::Status;
use serde_json::Value;

pub(crate) use self::bridges::{Bridges, trimmed};
pub use self::command::{Command, Driven, GameResult, Test, Verb, Written};
use self::games::Reach;
pub(crate) use self::games::{Game, Roster};
use self::io::Outbox;
pub(crate) use self::io::{Errand, Output, Source, Trace};
use self::job::{Context, Job};
use self::journal::{Journal, Line, without_secret};
pub use self::line::value;
use self::mirror::Mirror;
use self::scenario::ScenarioRun;
pub use self::scenario::{Deed, Scenario, Step};
use self::secrets::Secrets;
use self::work::Work;
use crate::Time;
use crate::callers::Reply;
use crate::model::CommandId;
use crate::session::Connection;
use crate::supervisor::Ticket;
use crate::timer::Timers;

#[derive(Default)]
pub(crate) struct Drive {
    assignments: Vec<Assignment>,
    /// The latest play of the current session, which all that follows belongs to.
    play: Option<(String, CommandId)>,
    is_playing: bool,
    scenario: Option<ScenarioRun>,
    mirror: Option<Mirror>,
    journal: Journal,
    /// The targets that have been found.
    seen: BTreeSet<String>,
    secrets: Secrets,
    /// The scenario that the next play runs in place of `on_play`, and who has asked for that.
    next_scenario: Option<(Scenario, Connection)>,
    outbox: Outbox,
    /// Whether the status document has changed.
    pub has_changed: bool,
}

struct Assignment {
    job: Job,
    owner: Owner,
    /// What the journal gets.
    line: Option<Line>,
    /// Whether a game has said that it is about a secret field.
    is_secret: bool,
}

/// Who is told how a job has ended.
enum Owner {
    Caller(Reply),
    Scenario,
    Mirror,
}

impl Assignment {
    fn new(job: Job, owner: Owner, line: Option<Line>) -> Self {
        Self { job, owner, line, is_secret: false }
    }

    fn source(&self) -> Source {
        match self.owner {
            _ if matches!(self.job.work, Work::Monkey(_)) => Source::Monkey,
            Owner::Caller(_) => Source::Command,
            Owner::Scenario => Source::Scenario,
            Owner::Mirror => Source::Mirror,
        }
    }
}

impl Drive {
    /// Takes a `drive` call.
    pub(crate) fn handle_command(&mut self, now: Time, command: Command, reply: Reply) {
        let callers = self
            .assignments
            .iter()
            .filter(|assignment| matches!(assignment.owner, Owner::Caller(_)));
        let job = match callers.count() < limits::DRIVE_COMMANDS {
            true => job_for(now, &command, Reach::Everywhere),
            false => Err(RpcError::failed("too many commands are driving games; wait for them")),
        };
        match job {
            Ok(job) => {
                let line = Some(Line::Drive(command));
                self.assignments.push(Assignment::new(job, Owner::Caller(reply), line));
            }
            Err(error) => self.outbox.outputs.push_back(Output::Answer(reply, Err(error))),
        }
    }

    /// Takes the result of an [`Errand`].
    pub(crate) fn handle_answer(
        &mut self,
        now: Time,
        ticket: Ticket,
        mut result: Result<Acted, RpcError>,
    ) {
        if let Some(assignment) =
            self.assignments.iter_mut().find(|assignment| assignment.job.awaits(ticket))
        {
            let by = assignment.source();
            // A variable's text is a secret, whatever field takes it. A tab may lead on to a secret field.
            if let (Some(Line::Drive(command)), Ok(acted)) = (&assignment.line, &mut result) {
                acted.secret |= matches!(&command.verb, Verb::Type { variable, text, .. } if variable.is_some() || text.contains('\t'));
                if acted.secret {
                    assignment.is_secret = true;
                    self.secrets.learn(&command.verb);
                }
            }
            assignment.job.handle_answer(now, (ticket, by), result, &mut self.outbox);
        }
    }

    /// Ends what was being done for a caller that has left.
    pub(crate) fn handle_close(&mut self, now: Time, connection: Connection) {
        self.next_scenario.take_if(|(_, owner)| *owner == connection);
        if self.scenario.as_ref().is_some_and(|scenario| scenario.owner == Some(connection)) {
            self.cut_scenario_short(now);
        }
        self.cancel(
            now,
            |owner| matches!(owner, Owner::Caller(reply) if reply.connection == connection),
        );
    }

    /// Notices that a play has begun or ended.
    pub(crate) fn follow_play(&mut self, now: Time, roster: Roster) {
        let Some(play) = roster.plays.latest(roster.session) else { return };
        self.is_playing = play.is_on();
        let is_new = play.is_on() && self.play.as_ref().is_none_or(|(_, id)| *id != play.id);
        if is_new || play.is_over {
            self.cut_scenario_short(now);
            self.end_mirror(now);
        }
        if !is_new {
            return;
        }
        self.play = Some((roster.session.to_owned(), play.id));
        self.scenario = None;
        self.journal = Journal::default();
        self.seen.clear();
        self.secrets = Secrets::default();
        if let Some((scenario, owner)) = self.next_scenario.take() {
            self.begin_scenario(now, ScenarioRun::new(scenario, Some(owner), Reach::Everywhere));
        } else if !play.is_fresh && play.continues.is_none() {
            self.outbox.outputs.push_back(Output::ReadOnPlay);
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.assignments.is_empty() && self.outbox.outputs.is_empty()
    }

    /// `distance` says how long a message takes to a game.
    pub(crate) fn advance(
        &mut self,
        timers: &mut Timers,
        roster: Roster,
        distance: &dyn Fn(&Game) -> Duration,
    ) {
        self.watch_mirrored_game(roster);
        let mut at = 0;
        while let Some(assignment) = self.assignments.get_mut(at) {
            let outbox = &mut self.outbox;
            let seen = &mut self.seen;
            match assignment.job.advance(&mut Context { timers, roster, outbox, seen, distance }) {
                None => at += 1,
                Some(result) => {
                    let assignment = self.assignments.remove(at);
                    self.finish(timers.now, assignment, result, roster);
                    // A finished job may have ended others.
                    at = 0;
                }
            }
        }
    }

    pub(crate) fn poll_output(&mut self) -> Option<Output> {
        let mut output = self.outbox.outputs.pop_front()?;
        if let Output::Trace(Trace::Input { act: Act::Call { args, .. }, is_secret, .. }) =
            &mut output
        {
            *is_secret = !args.is_empty() && (*is_secret || self.secrets.are_in(args));
            args.retain(|_| !*is_secret);
        }
        Some(output)
    }

    /// Takes the secret texts out of what a headless game has on its screen.
    pub(crate) fn hide_secrets(&self, screen: &mut Value) {
        for text in screen.as_array_mut().into_iter().flatten() {
            if self.secrets.are_in(std::slice::from_ref(text)) {
                *text = secrets::HIDDEN.into();
            }
        }
    }

    /// The scenario that repeats the latest play.
    pub(crate) fn scenario(&self) -> Written {
        Written { lines: self.journal.lines() }
    }

    /// Its text, if `play` is that play and more was done in it than when `seen` was last set.
    pub(crate) fn scenario_of(&self, play: CommandId, seen: &mut u64) -> Option<String> {
        self.play.as_ref().filter(|(_, latest)| *latest == play)?;
        let changes = self.journal.changes;
        (std::mem::replace(seen, changes) != changes)
            .then(|| self.journal.lines().join("\n") + "\n")
    }

    /// Adds the scenario, its finding and the mirror.
    pub(crate) fn fill_in(&self, status: &mut Status) {
        status.mirror = self.mirror.as_ref().map(Mirror::status);
        let Some(((name, _), run)) = self.play.as_ref().zip(self.scenario.as_ref()) else { return };
        for session in status.sessions.iter_mut().filter(|session| session.name == *name) {
            session.scenario = Some(run.status());
            session.findings.extend(run.finding());
        }
    }

    fn finish(
        &mut self,
        now: Time,
        mut assignment: Assignment,
        mut result: Result<(), RpcError>,
        roster: Roster,
    ) {
        let is_unanswered = assignment.job.trace_unanswered(assignment.source(), &mut self.outbox);
        assignment.job.release(&mut self.outbox);
        if let Some(Line::Drive(Command { verb: Verb::Mirror { to }, .. })) = &assignment.line
            && result.is_ok()
        {
            result = self.set_mirror(now, &assignment.job, to.as_deref(), roster);
        }
        let hidden = self.veil(&mut assignment);
        if let Err(error) = &mut result {
            self.secrets.hide(&mut error.message, &hidden);
        }
        // A scenario's failed step, or input that broke a game, is kept, so that its failure can be repeated.
        if result.is_ok() || is_unanswered || matches!(assignment.owner, Owner::Scenario) {
            self.write_down(now, &mut assignment);
        }
        match assignment.owner {
            Owner::Caller(reply) => {
                let answer = match result {
                    Err(error) if error.code == RpcError::INVALID_PARAMS => Err(error),
                    result => Ok(assignment.job.result(result.err().map(|error| error.message))),
                };
                self.outbox.outputs.push_back(Output::Answer(reply, answer));
            }
            Owner::Scenario => self.end_step(now, result.err().map(|error| error.message)),
            Owner::Mirror => self.lose_follower(&assignment.job, result),
        }
    }

    fn cancel(&mut self, now: Time, is_meant: impl Fn(&Owner) -> bool) {
        let cancelled: Vec<_> =
            self.assignments.extract_if(.., |assignment| is_meant(&assignment.owner)).collect();
        for mut assignment in cancelled {
            assignment.job.trace_unanswered(assignment.source(), &mut self.outbox);
            assignment.job.release(&mut self.outbox);
            self.veil(&mut assignment);
            if assignment.job.seats.iter().any(|seat| seat.input().is_some()) {
                self.write_down(now, &mut assignment);
            }
        }
    }

    /// Takes a `call`'s or an `expect`'s values out of its lines if they are secret, and returns them.
    fn veil(&mut self, assignment: &mut Assignment) -> Vec<Value> {
        let Some(Line::Drive(command)) = &assignment.line else { return Vec::new() };
        let values = command.verb.values();
        if values.is_empty() || !(assignment.is_secret || self.secrets.are_in(&values)) {
            return Vec::new();
        }
        let text = command.veiled();
        assignment.line = Some(Line::Other(format!("# left out for its secret text: {text}")));
        if let (Owner::Scenario, Some(run)) = (&assignment.owner, &mut self.scenario)
            && let Some(step) = run.scenario.steps.get_mut(run.at)
        {
            step.text = text;
        }
        values
    }

    /// Puts in the journal what has changed the games, or was waited for.
    fn write_down(&mut self, now: Time, Assignment { job, line, .. }: &mut Assignment) {
        let Some(mut line) = line.take() else { return };
        if let Line::Drive(command) = &mut line {
            // A text that no game has taken may have been meant for a secret field.
            let answers = job.seats.iter().map(|seat| seat.answer.as_ref());
            let is_plain = |answer: Option<&Acted>| {
                answer.is_some_and(|acted| !acted.secret && acted.miss.is_none())
            };
            match &mut command.verb {
                Verb::Tree { .. } | Verb::Get { .. } | Verb::Shot { .. } | Verb::Mirror { .. } => {
                    return;
                }
                Verb::Monkey { for_ms, .. } => {
                    _ = for_ms.get_or_insert(now.millis_since(job.began))
                }
                // It may have been cut short.
                Verb::Press { for_ms: Some(length), .. } => {
                    *length = now.millis_since(job.began).min(*length)
                }
                Verb::Type { variable: None, .. }
                    if !job.seats.is_empty() && answers.clone().all(is_plain) => {}
                verb @ Verb::Type { .. } => *verb = without_secret(verb.clone()),
                _ => {}
            }
        }
        self.journal.add(job.began, now, line);
    }
}

impl Command {
    /// Finds what is wrong with it whatever the games are.
    pub fn check(&self) -> Result<(), RpcError> {
        job_for(Time::default(), self, Reach::Here).map(drop)
    }
}

fn job_for(now: Time, command: &Command, reach: Reach) -> Result<Job, RpcError> {
    let (who, work) = match (&command.verb, command.who.as_str()) {
        (Verb::Mirror { .. }, "") => (None, Work::Once(None)),
        (verb @ Verb::Wait { frames, .. }, _) => (frames.map(|_| "all"), Work::new(verb.clone())?),
        (_, "") => return Err(RpcError::invalid("who must name a game, an entry or `all`")),
        (verb, who) => (Some(who), Work::new(verb.clone())?),
    };
    Ok(Job::new(now, who.map(|who| (who.to_owned(), reach)), work, command.within()))
}

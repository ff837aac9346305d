//! Records every play that this machine leads or has an editor in.
//!
//! Nothing is done while a command is on its way to the editors: events are only noted, and a tick
//! a little later writes them down, with what the logs and the readings have gained meanwhile.

pub mod format;

mod beats;
mod camera;
mod driving;
mod lane;
mod share;
mod summary;
mod tape;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use playsync_protocol::NodeId;
use playsync_protocol::event::EventKind;
use playsync_protocol::findings::Finding;
use playsync_protocol::status::Status;
use serde::{Deserialize, Serialize};

use self::beats::Beats;
pub(crate) use self::camera::Requests;
use self::format::{Entry, Summary, Track, What};
use self::share::Peers;
use self::tape::Tape;
use crate::Time;
use crate::callers::{Callers, Reply};
use crate::drive::Drive;
use crate::logs::Logs;
use crate::membership::{Links, Timing};
use crate::model::{CommandId, Record};
use crate::node::Now;
use crate::play::checks::Trials;
use crate::readings::Readings;
use crate::session::{Connection, Plays};
use crate::timer::{Timer, Timers};
use crate::wire::{Envelope, Malformed};

/// The time between two ticks, which is the most that a killed node loses.
const TICK: Duration = Duration::from_millis(100);
/// From an event to its tick, by when the transition is over.
const AFTER_AN_EVENT: Duration = Duration::from_millis(30);
/// What each peer adds to both.
const AFTER_A_PEER: Duration = Duration::from_millis(10);
/// Without an event, findings are looked at on every so many ticks.
const TICKS_A_REVIEW: u32 = 10;
/// How long a `record` request waits for the last of a play that is over.
const LAST_ENTRIES: Duration = Duration::from_secs(2);
/// Events that wait for one tick, and `record` requests that wait for their answer.
const WAITING: usize = 16_384;
const CALLS: usize = 256;

/// What the driver is to do with the recordings.
#[derive(Debug)]
pub enum Order {
    /// Add to one.
    Write(Box<Addition>),
    /// Answer with this number when all that came before is written.
    Confirm(u64),
}

/// What is new in one play.
#[derive(Debug, Default)]
pub struct Addition {
    /// The play's id.
    pub play: String,
    /// How far the play has come.
    pub t: u64,
    /// Its summary, if that has changed. The first addition has one.
    pub summary: Option<Summary>,
    /// Whole lines, for each track.
    pub lines: BTreeMap<Track, String>,
}

/// The parameters of `record`, which is answered when all that has happened is on the disk.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// Keep a filmstrip of every play while this connection lasts.
    pub film: bool,
    /// A play's id, and what the caller makes of it. These findings go before the node's own.
    pub judged: Option<(String, Vec<Finding>)>,
}

/// The result of `record`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recorded {
    /// The ids of the plays that are still going on.
    pub running: Vec<String>,
    /// Whether this node records nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub off: bool,
}

/// What a tick reads.
pub(crate) struct Sources<'a> {
    pub now: Now,
    pub plays: Plays<'a>,
    pub readings: &'a Readings,
    pub checks: &'a Trials,
    pub drive: &'a Drive,
    pub logs: &'a mut Logs,
    /// The status document, when [`Recorder::wants_status`].
    pub status: Option<Status>,
}

#[derive(Debug, Default)]
pub(crate) struct Recorder {
    is_on: bool,
    /// When this node started.
    started: Time,
    /// Each session's latest.
    tapes: BTreeMap<String, Tape>,
    /// The recordings that the last run of this node left unfinished, until they are resumed.
    interrupted: Vec<Summary>,
    events: Vec<(Time, Happening)>,
    /// The step of a scenario that is under way.
    step: Option<What>,
    peers: Peers,
    tick_at: Option<Time>,
    ticks_to_review: u32,
    /// Those who have asked for a filmstrip.
    filming_for: Vec<Connection>,
    calls: Vec<Call>,
    last_call: u64,
    pub orders: VecDeque<Order>,
    pub requests: Requests,
}

/// What waits for the next tick.
#[derive(Debug)]
enum Happening {
    Event(EventKind),
    /// An entry for the play of this session. It gets its time then.
    Entry(String, Entry),
}

/// A `record` request.
#[derive(Debug)]
struct Call {
    reply: Reply,
    stage: CallStage,
}

#[derive(Debug, PartialEq)]
enum CallStage {
    /// It waits for a play's last entries, until then at the latest.
    Settling(Time),
    /// It waits for the driver to confirm this number.
    Writing(u64),
}

impl Recorder {
    pub(crate) fn new(now: Time, is_on: bool, interrupted: Vec<Summary>) -> Self {
        Self { is_on, started: now, interrupted, ..Self::default() }
    }

    /// Notes an event for the next tick.
    pub(crate) fn handle_event(&mut self, now: Time, event: &EventKind, peers: usize) {
        if !self.is_on || matches!(event, EventKind::Rejected(_)) {
            return;
        }
        self.note(now, Happening::Event(event.clone()));
        self.notice_trouble(now, event);
        self.review_by(now + AFTER_AN_EVENT + AFTER_A_PEER * peers as u32);
    }

    /// Takes a `record` request.
    pub(crate) fn handle_call(
        &mut self,
        now: Time,
        params: Params,
        reply: Reply,
        callers: &mut Callers,
    ) {
        self.calls.retain(|call| callers.is_open(call.reply.connection));
        if !self.is_on || self.calls.len() >= CALLS {
            return callers.answer(reply, Ok(self.recorded()));
        }
        if params.film && !self.filming_for.contains(&reply.connection) {
            self.filming_for.retain(|connection| callers.is_open(*connection));
            self.filming_for.push(reply.connection);
        }
        if let Some((play, findings)) = params.judged
            && let Some(tape) = self.tapes.values_mut().find(|tape| tape.play.to_string() == play)
        {
            tape.judged = findings;
        }
        self.calls.push(Call { reply, stage: CallStage::Settling(now + LAST_ENTRIES) });
        self.review_by(now);
    }

    /// Takes the answer to an [`Order::Confirm`].
    pub(crate) fn handle_confirmed(&mut self, number: u64, callers: &mut Callers) {
        let recorded = self.recorded();
        for call in self.calls.extract_if(.., |call| call.stage == CallStage::Writing(number)) {
            callers.answer(call.reply, Ok(&recorded));
        }
    }

    /// Takes a message from a paired peer.
    pub(crate) fn handle_peer(
        &mut self,
        now: Time,
        peer: NodeId,
        envelope: &Envelope,
    ) -> Result<(), Malformed> {
        if self.is_on {
            self.tick_at.get_or_insert(now + TICK);
            self.peers.handle(now, peer, envelope, &mut self.tapes)?;
        }
        Ok(())
    }

    pub(crate) fn handle_heartbeat(
        &mut self,
        now: Time,
        peer: NodeId,
        timing: Timing,
        is_steady: bool,
    ) {
        let beats = self.peers.beats.entry(peer).or_insert_with(|| Beats::new(now, timing));
        beats.hear(now, timing, is_steady);
    }

    /// Notes a new link to a peer. What was under way on the last one may be lost.
    pub(crate) fn handle_linked(&mut self, peer: NodeId) {
        self.peers.forget(peer);
        for tape in self.tapes.values_mut() {
            tape.exchange.ask_again(peer);
        }
    }

    pub(crate) fn forget_peer(&mut self, peer: NodeId) {
        self.peers.forget(peer);
    }

    pub(crate) fn is_due(&self, timers: &mut Timers) -> bool {
        timers.is_due(Timer::Recording, self.tick_at)
    }

    /// Whether the next tick looks at the findings.
    pub(crate) fn wants_status(&self, plays: Plays<'_>) -> bool {
        let is_recording = self.tapes.values().any(Tape::is_open) || !self.calls.is_empty();
        self.ticks_to_review == 0 && is_recording
            || self.new_plays(plays).next().is_some()
            || self.interrupted.iter().any(|summary| goes_on(summary, plays))
    }

    /// Writes down what has happened since the last tick.
    pub(crate) fn tick(&mut self, sources: &mut Sources<'_>, callers: &Callers, links: &mut Links) {
        let now = sources.now.time;
        let plays = sources.plays;
        let events = std::mem::take(&mut self.events);
        self.filming_for.retain(|connection| callers.is_open(*connection));

        for (session, tape) in &mut self.tapes {
            if plays.latest(session).is_some_and(|play| play.id == tape.id) {
                tape.recognise();
            }
            let next = plays.latest(session).filter(|play| play.id != tape.play);
            if tape.is_open() {
                let is_its_own = |at: &Time| next.is_none_or(|next| *at < next.began);
                let own = events.iter().filter(|(at, _)| is_its_own(at));
                tape.take_in(own, sources, &self.peers);
            }
        }
        let new =
            self.new_plays(plays).filter_map(|session| Tape::open(session, sources, self.started));
        let mut new: Vec<_> = new.collect();
        let resumed = self.interrupted.extract_if(.., |summary| goes_on(summary, plays));
        new.extend(resumed.filter_map(|summary| Tape::resume(summary, sources, self.started)));
        for mut tape in new {
            let began = tape.began;
            tape.take_in(events.iter().filter(|(at, _)| *at >= began), sources, &self.peers);
            if let Some(mut old) = self.tapes.insert(tape.summary.session.clone(), tape) {
                self.orders.extend(old.take_addition(now));
            }
        }
        let film = !self.filming_for.is_empty();
        for tape in self.tapes.values_mut() {
            if let Some(status) = &sources.status {
                tape.review(now, status, plays, sources.drive);
            }
            let is_filmed = tape.summary.ended.is_none() && (film || self.peers.want_film(tape.id));
            if is_filmed && tape.camera.poll_film(now) {
                tape.shoot_all(now, None, plays, &mut self.requests);
            }
            self.peers.share(now, tape, film, plays, links);
            self.orders.extend(tape.take_addition(now));
        }
        self.tapes.retain(|session, _| plays.latest_id(session).is_some());

        let is_settled = self.tapes.values().all(|tape| !tape.awaits_last_entries());
        for call in &mut self.calls {
            if matches!(call.stage, CallStage::Settling(until) if is_settled || until <= now) {
                self.last_call += 1;
                call.stage = CallStage::Writing(self.last_call);
                self.orders.push_back(Order::Confirm(self.last_call));
            }
        }
        let is_asked = self.calls.iter().any(|call| matches!(call.stage, CallStage::Settling(_)));
        self.ticks_to_review = match self.ticks_to_review.checked_sub(1) {
            _ if is_asked => 0,
            left => left.unwrap_or(TICKS_A_REVIEW),
        };
        let rest = TICK + AFTER_A_PEER * links.linked().len() as u32;
        self.tick_at = (is_asked || self.tapes.values().any(Tape::is_open)).then_some(now + rest);
    }

    /// Has a tick come by `at`, and look at the findings.
    pub(crate) fn review_by(&mut self, at: Time) {
        if self.is_on {
            self.tick_at = Some(self.tick_at.map_or(at, |set| set.min(at)));
            self.ticks_to_review = 0;
        }
    }

    /// The sessions whose latest play concerns this machine, and has no recording yet.
    fn new_plays<'a>(&self, plays: Plays<'a>) -> impl Iterator<Item = &'a str> {
        let new = plays.all().filter(move |(session, play)| {
            play.id != CommandId::default()
                && self.tapes.get(*session).is_none_or(|tape| tape.id != play.id)
                && (play.led_by == plays.audience.own()
                    || plays.local_records().any(|record| play.has(record)))
        });
        new.map(|(session, _)| session)
    }

    fn note(&mut self, at: Time, happening: Happening) {
        if self.events.len() < WAITING {
            self.events.push((at, happening));
        }
    }

    fn recorded(&self) -> Recorded {
        let running = self.tapes.values().filter(|tape| tape.summary.ended.is_none());
        Recorded { running: running.map(|tape| tape.id.to_string()).collect(), off: !self.is_on }
    }
}

/// Whether a process of an interrupted recording has been found in a game that nobody has led since.
fn goes_on(summary: &Summary, plays: Plays<'_>) -> bool {
    let unled = Some(CommandId::default());
    let took_part = |record: &Record| {
        summary
            .editors
            .iter()
            .any(|editor| editor.id == record.id && editor.pid == record.about.pid)
    };
    plays.latest_id(&summary.session) == unled
        && plays
            .local_records()
            .any(|record| record.activity.play == unled && record.has_a_game() && took_part(record))
}

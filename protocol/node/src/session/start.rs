//! Servers first, starting together and halting together: whom a play or a stop waits for.

use std::time::Duration;

use playsync_protocol::api::Capability;
use playsync_protocol::event::EventKind;

use crate::Time;
use crate::model::{Intent, Record, Round, Stage};
use crate::timer::{Timer, Timers};

/// How long after a release the digest that shows who was held may take.
const RELAYING: Duration = Duration::from_secs(2);
/// How long a server may play without passing its check before that is named.
pub(super) const BINDING: Duration = Duration::from_secs(3);
/// How long a stop waits for games to halt.
const HALTING: Duration = Duration::from_secs(2);

/// How far the present round's start has come, as this node sees it.
#[derive(Debug, Default)]
pub(crate) struct RoundStart {
    /// The servers are ready, or no longer waited for.
    pub is_open: bool,
    /// For a stop: the games that can halt have, or are no longer waited for.
    pub has_halted: bool,
    /// Since when that has been waited for.
    halting_since: Option<Time>,
    /// Held editors may run.
    pub is_released: bool,
    /// The ids of the editors that the others are waiting for.
    pub waiting_for: Vec<String>,
    pub spread_ms: Option<f64>,
    is_announced: bool,
    is_over: bool,
    /// Legacy editors have been told of this round, or never will be.
    pub is_told: bool,
    /// Whether a server here waits for a `prepare`, or for one that it comes `after`.
    pub is_preparing: bool,
    /// How long it has waited. The timeout leaves that out.
    pub prepared_for: Duration,
}

impl RoundStart {
    /// Takes in the `records` of the session's editors, and returns what there is to announce.
    pub(super) fn watch<'a>(
        &mut self,
        timers: &mut Timers,
        session: &str,
        round: &Round,
        is_leader: bool,
        records: impl Iterator<Item = &'a Record> + Clone,
    ) -> Option<EventKind> {
        if self.is_over {
            return None;
        }
        let is_late = timers.is_due(Timer::StartTimeout, round.deadline());
        let is_coming = |record: &&Record| {
            record.stage(round.id) == Stage::Coming || !is_leader && record.is_being_armed(round)
        };
        let coming = records.clone().filter(is_coming);
        let servers = coming.clone().filter(|record| record.is_server());
        self.is_open |= is_late || servers.clone().next().is_none();
        self.is_released =
            !round.together || is_late || timers.is_due(Timer::Release, round.release);

        let awaited: Vec<_> = match (self.is_open, self.is_released || round.release.is_some()) {
            (false, _) => servers.collect(),
            (true, false) => coming.filter(|record| record.can_be_held()).collect(),
            (true, true) => Vec::new(),
        };
        let session = session.to_owned();
        if !awaited.iter().map(|record| record.id.as_str()).eq(&self.waiting_for) {
            self.waiting_for = awaited.iter().map(|record| record.id.to_string()).collect();
            self.is_announced = false;
        }
        // An editor that took part in the last play is probably about to report on this one.
        let is_news = |record: &&Record| !matches!(record.activity.round, Some((_, Stage::There)) if record.activity.state.is_in_play());
        if !self.is_announced && awaited.iter().any(is_news) {
            self.is_announced = true;
            let editors = awaited.iter().map(|record| record.about.name.clone()).collect();
            return Some(EventKind::new_waiting(session, editors));
        }

        let release = round.release.filter(|_| round.together && !is_leader);
        let is_relayed = release.is_none_or(|at| timers.is_due(Timer::Digest, at + RELAYING));
        let is_held = |record: &Record| match record.stage(round.id) {
            Stage::Coming => record.can_be_held() && !is_relayed,
            stage => stage == Stage::Held,
        };
        self.is_over = self.is_open && self.is_released && !records.clone().any(is_held);
        let lateness = records.clone().filter_map(|record| record.lateness(round.id));
        let spread = lateness.clone().max().zip(lateness.min()).map(|(max, min)| max - min);
        self.spread_ms = spread.filter(|_| self.is_over).map(|micros| micros as f64 / 1000.0);
        let left_behind = records.filter(|record| record.was_left_behind(round));
        let left_behind: Vec<_> = left_behind.map(|record| record.about.name.clone()).collect();
        let is_news = round.together && (spread.is_some() || !left_behind.is_empty());
        match (self.is_over, is_news) {
            (true, true) => Some(EventKind::new_started(session, self.spread_ms, left_behind)),
            (true, false) if is_late && !left_behind.is_empty() => Some(EventKind::new_notice(
                format!("{session} started without {}", left_behind.join(", ")),
            )),
            _ => None,
        }
    }

    /// Carries on the start or the stop of `intent`, which the other machines have moved on from.
    pub(super) fn watch_alone<'a>(
        &mut self,
        timers: &mut Timers,
        intent: &mut Intent,
        records: impl Iterator<Item = &'a Record> + Clone,
    ) {
        let id = intent.round.id;
        let records =
            records.filter(|record| record.activity.round.is_some_and(|(of, _)| of == id));
        if !intent.is_in_play() {
            self.skip();
            return self.watch_halt(timers, &intent.round, records);
        }
        self.watch(timers, "", &intent.round, true, records);
        if self.is_ready_for_release() {
            intent.round.release.get_or_insert(timers.now);
            self.is_released = true;
        }
    }

    /// Takes in the `records` of the session's editors while it is being stopped in `round`.
    pub(super) fn watch_halt<'a>(
        &mut self,
        timers: &mut Timers,
        round: &Round,
        mut records: impl Iterator<Item = &'a Record>,
    ) {
        if self.has_halted {
            return;
        }
        let is_awaited = |record: &Record| {
            record.activity.state.is_in_play()
                && record.about.can.contains(&Capability::Halt)
                && record.about.follow.exit
                && record.stage(round.id) == Stage::Coming
        };
        let since = *self.halting_since.get_or_insert(timers.now);
        self.has_halted = !records.any(is_awaited) || timers.is_due(Timer::Halt, since + HALTING);
    }

    /// Whether nobody is waited for any longer, so that the leader can set the instant.
    pub(super) fn is_ready_for_release(&self) -> bool {
        self.is_open && !self.is_released && self.waiting_for.is_empty()
    }

    /// Ends a start that has nothing to wait for: a stop's, or one that is long past.
    pub(super) fn skip(&mut self) {
        self.is_open = true;
        self.is_released = true;
        self.is_over = true;
    }
}

//! One play while it is being recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::event::EventKind;
use playsync_protocol::findings::Finding;
use playsync_protocol::status::Link;
use playsync_protocol::{Action, EditorState, NodeId, limits};

use super::beats::Beats;
use super::camera::{Camera, Requests};
use super::format::{Entry, Occasion, Quality, Summary, Track, What};
use super::lane::Lane;
use super::share::{Exchange, Peers};
use super::{Addition, Happening, Order, Sources};
use crate::Time;
use crate::access::Right;
use crate::model::{CommandId, EditorId, Record};
use crate::session::Plays;

/// Editors in one recording.
const LANES: usize = 1024;
/// How long the recording goes on after the last game has ended, for what that wrote last.
const LINGER: Duration = Duration::from_secs(2);
/// How long after a stop it ends in any case.
const LONGEST_END: Duration = Duration::from_secs(60);
/// The JSON of the ticks around all desyncs. Each takes a quarter of what is left, at most.
const TICKS_BYTES: usize = 1 << 20;
/// What other machines may add between two ticks.
const UNWRITTEN_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub(super) struct Tape {
    pub id: CommandId,
    /// What this node knows the play as. After a restart that is the default id, until a peer tells it.
    pub play: CommandId,
    pub began: Time,
    pub summary: Summary,
    pub has_new_summary: bool,
    /// What a `run` has made of the play.
    pub judged: Vec<Finding>,
    pub lanes: BTreeMap<EditorId, Lane>,
    pub exchange: Exchange,
    /// The machine that led, if it is left to that one to ask paired machines for their entries.
    pub left_to: Option<String>,
    pub camera: Camera,
    pub stage: Stage,
    /// Entries before this may have been recorded by an earlier run of this node.
    pub since: u64,
    /// The journal's changes that its scenario has.
    pub journal_changes: u64,
    /// What was last written of the link to each machine.
    links: BTreeMap<NodeId, Quality>,
    room_for_ticks: usize,
    unwritten: BTreeMap<Track, String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Playing,
    /// The play is over, and games on this machine have yet to end.
    Ending,
    /// They have, and other machines have yet to send the last of theirs.
    Collecting,
    /// Everything is in, since then.
    Lingering(Time),
    Closed,
}

impl Tape {
    /// Begins to record the latest play of `session`, on a node that `started` then.
    pub(super) fn open(session: &str, sources: &Sources<'_>, started: Time) -> Option<Self> {
        let Sources { now, plays, .. } = *sources;
        let play = plays.latest(session)?;
        let machines = plays.audience.machines;
        let by = machines.name(play.led_by);
        let summary = Summary {
            id: play.id.to_string(),
            session: session.to_owned(),
            node: machines.name(machines.own),
            started_ms: now.wall_ms.saturating_sub(now.time.millis_since(play.began)),
            ..Summary::default()
        };
        let mut tape = Self::new(play.id, play.began, summary, sources, started);
        tape.left_to = leaves_it_to(play.led_by, session, plays).then(|| by.clone());
        tape.write(Entry::new(0, What::Session { action: Action::Play, by }));
        Some(tape)
    }

    /// Carries on with the recording of an earlier run of this node, whose games still run.
    pub(super) fn resume(summary: Summary, sources: &Sources<'_>, started: Time) -> Option<Self> {
        let id = CommandId(u64::from_str_radix(&summary.id, 16).ok()?);
        let age = Duration::from_millis(sources.now.wall_ms.saturating_sub(summary.started_ms));
        let left_to = summary.editors.iter().find_map(|editor| editor.left_to.clone());
        let tape = Self::new(id, sources.now.time - age, summary, sources, started);
        Some(Self { play: CommandId::default(), left_to, ..tape })
    }

    fn new(
        id: CommandId,
        began: Time,
        summary: Summary,
        sources: &Sources<'_>,
        started: Time,
    ) -> Self {
        let Sources { now, plays, .. } = *sources;
        let mut tape = Self {
            id,
            play: id,
            began,
            summary,
            has_new_summary: true,
            judged: Vec::new(),
            lanes: BTreeMap::new(),
            exchange: Exchange::new(now.time, plays.audience.access.paired().next().is_some()),
            left_to: None,
            camera: Camera::default(),
            stage: Stage::Playing,
            since: started.millis_since(began),
            journal_changes: 0,
            links: BTreeMap::new(),
            room_for_ticks: TICKS_BYTES,
            unwritten: BTreeMap::new(),
        };
        // A node that has restarted takes other machines' entries from its start on.
        let opened = if tape.since > 0 { tape.since } else { tape.t(now.time) };
        tape.write(Entry::new(opened, What::Opened));
        tape
    }

    /// Notes that the session's play is known to be this one. If that is news, the play may have
    /// gone on after its games here seemed to have ended.
    pub(super) fn recognise(&mut self) {
        if std::mem::replace(&mut self.play, self.id) != self.id {
            self.has_new_summary |= self.summary.ended.take().is_some();
            self.stage = Stage::Playing;
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.stage != Stage::Closed
    }

    pub(super) fn awaits_last_entries(&self) -> bool {
        matches!(self.stage, Stage::Ending | Stage::Collecting)
    }

    pub(super) fn t(&self, at: Time) -> u64 {
        at.millis_since(self.began)
    }

    /// Adds an entry that stays on this machine.
    pub(super) fn write(&mut self, entry: Entry) {
        self.add_line(entry.track(), &entry.to_line());
    }

    /// Adds an entry of this machine's own, which paired machines get too.
    pub(super) fn publish(&mut self, entry: Entry) {
        let line = entry.to_line();
        self.add_line(entry.track(), &line);
        self.exchange.offer(line);
    }

    /// Whether other machines may add more before the next tick.
    pub(super) fn has_room(&self) -> bool {
        self.unwritten.values().map(String::len).sum::<usize>() < UNWRITTEN_BYTES
    }

    /// Writes down `events`, and what the play's editors have logged and measured.
    pub(super) fn take_in<'a>(
        &mut self,
        events: impl Iterator<Item = &'a (Time, Happening)>,
        sources: &mut Sources<'_>,
        peers: &Peers,
    ) {
        let now = sources.now.time;
        let plays = sources.plays;
        let own = plays.audience.own();
        let id = self.play;
        let records = plays.records().filter(|record| record.activity.play == Some(id));
        // Games of all sessions have the default id.
        let is_known = id != CommandId::default();
        let records =
            records.filter(|record| is_known || record.about.session == self.summary.session);
        let records: Vec<_> = records.collect();
        for record in &records {
            if self.lanes.len() < LANES && !self.lanes.contains_key(&record.id) {
                self.lanes.insert(record.id.clone(), Lane::new(record));
            }
        }
        for (at, happening) in events {
            match happening {
                Happening::Event(event) => self.take_event(*at, event, sources, peers),
                Happening::Entry(session, entry) => {
                    let is_its_own = match &entry.editor {
                        Some(editor) => self.lanes.contains_key(editor),
                        None => *session == self.summary.session,
                    };
                    if is_its_own {
                        self.publish(Entry { t: self.t(*at), ..entry.clone() });
                    }
                }
            }
        }

        let t = self.t(now);
        for record in &records {
            let Some(lane) = self.lanes.get_mut(&record.id) else { continue };
            lane.is_shared = record.about.is_log_shared
                && plays.audience.access.allows(record.node, Right::Logs);
            let mut entries = Vec::from_iter(lane.catch_up(t, record));
            if !self.exchange.hears_from(record.node) {
                entries.extend(lane.sample(t, record, sources.readings));
            }
            if record.node == own {
                entries.extend(lane.read_log(self.began, &record.id, sources));
            }
            for entry in entries {
                self.add(record.node, own, entry);
            }
        }

        for record in &records {
            if let Some(quality) = peers.beats.get(&record.node).map(Beats::quality)
                && self.links.insert(record.node, quality) != Some(quality)
            {
                self.write(Entry::new(t, What::Quality(record.node, quality)));
            }
        }

        let play = plays.latest(&self.summary.session);
        let is_latest = play.map(|play| play.id).unwrap_or_default() == id;
        let has_games = records.iter().any(|record| record.node == own && record.has_a_game());
        // Nobody stops a play that nobody is known to have led, if its games end by themselves.
        let has_ended = |record: &&Record| match record.activity.state {
            // Its bridge may only be connecting again.
            EditorState::Unreachable => record.stale_since.is_none_or(|at| now >= at + LONGEST_END),
            state => state == EditorState::Editing || state.is_absent(),
        };
        let is_deserted = !is_known && records.iter().all(has_ended);
        if !is_latest || play.is_some_and(|play| play.is_over) || is_deserted {
            self.end(t);
        }
        self.stage = match (self.summary.ended, self.stage) {
            (None, _) => Stage::Playing,
            (Some(ended), _) if !is_latest || t > ended + LONGEST_END.as_millis() as u64 => {
                Stage::Closed
            }
            (_, Stage::Lingering(since)) if now >= since + LINGER => Stage::Closed,
            (_, Stage::Lingering(since)) => Stage::Lingering(since),
            _ if self.camera.is_waiting(now) => Stage::Ending,
            _ if has_games || sources.checks.is_judging(&self.summary.session) => Stage::Ending,
            _ if self.exchange.awaits_more(plays) => Stage::Collecting,
            _ => Stage::Lingering(now),
        };
    }

    /// Asks for a picture of each of its games on this machine.
    pub(super) fn shoot_all(
        &mut self,
        now: Time,
        why: Option<Occasion>,
        plays: Plays<'_>,
        requests: &mut Requests,
    ) {
        for record in plays.local_records().filter(|record| record.activity.play == Some(self.play))
        {
            self.camera.shoot(now, record, why, requests);
        }
    }

    /// What is new since the last call.
    pub(super) fn take_addition(&mut self, now: Time) -> Option<Order> {
        let summary = std::mem::take(&mut self.has_new_summary).then(|| self.summary.clone());
        let lines = std::mem::take(&mut self.unwritten);
        (summary.is_some() || !lines.is_empty()).then(|| {
            let play = self.summary.id.clone();
            Order::Write(Box::new(Addition { play, t: self.t(now), summary, lines }))
        })
    }

    fn take_event(&mut self, at: Time, event: &EventKind, sources: &Sources<'_>, peers: &Peers) {
        let t = self.t(at);
        let machines = sources.plays.audience.machines;
        let is_its_session = |session: &String| *session == self.summary.session;
        match event {
            EventKind::Session { session, action, by, .. } if is_its_session(session) => {
                // The play's own command is there already.
                if *action != Action::Play || t > self.since + 1000 {
                    let by = machines.name(*by);
                    self.write(Entry::new(t, What::Session { action: *action, by }));
                }
                if *action == Action::Stop {
                    self.end(t);
                }
            }
            EventKind::Desync { session, desync, .. } if is_its_session(session) => {
                let (since, ticks) = sources.checks.around(session, desync).unzip();
                let mut ticks = ticks.unwrap_or_default();
                // Those nearest the desync are the last to go.
                while let Some(json) = serde_json::to_vec(&ticks).ok().filter(|_| !ticks.is_empty())
                    && json.len() > self.room_for_ticks / 4
                {
                    let has_later = ticks.last().is_some_and(|(tick, _)| *tick > desync.tick);
                    ticks.remove(if has_later { ticks.len() - 1 } else { 0 });
                }
                let bytes = serde_json::to_vec(&ticks).map_or(0, |json| json.len());
                self.room_for_ticks = self.room_for_ticks.saturating_sub(bytes);
                let what = What::Desync { desync: desync.clone(), ticks };
                self.write(Entry::new(since.map_or(t, |since| self.t(since)), what));
            }
            EventKind::Differs { session, .. } | EventKind::Started { session, .. }
                if is_its_session(session) =>
            {
                self.write(Entry::new(t, What::Notice(event.to_string())));
            }
            EventKind::Peer { id, link, .. }
                if self.lanes.values().any(|lane| lane.node == *id) =>
            {
                let is_up = *link == Link::Connected;
                let last_heard = peers.beats.get(id).filter(|_| *link == Link::Suspect);
                let t = last_heard.map_or(t, |beats| self.t(beats.heard).min(t));
                self.exchange.note_link(*id, is_up, t);
                self.write(Entry::new(t, What::Link { node: *id, is_up }));
            }
            EventKind::Editor { id, .. }
            | EventKind::Error { id, .. }
            | EventKind::Verdict { id, .. }
            | EventKind::Stopped { id, .. } => {
                let id = EditorId::from(id.clone());
                let Some(lane) = self.lanes.get_mut(&id) else { return };
                let node = lane.node;
                if let Some(what) = lane.take_event(event) {
                    self.add(node, machines.own, Entry::new(t, what).about(&id, 1));
                }
            }
            _ => {}
        }
    }

    /// Adds an entry about an editor of `node`.
    fn add(&mut self, node: NodeId, own: NodeId, entry: Entry) {
        match node == own {
            true => self.publish(entry),
            false => self.write(Entry { heard: true, ..entry }),
        }
    }

    fn end(&mut self, t: u64) {
        self.has_new_summary |= self.summary.ended.is_none();
        self.summary.ended.get_or_insert(t);
    }

    fn add_line(&mut self, track: Track, line: &str) {
        let lines = self.unwritten.entry(track).or_default();
        lines.push_str(line);
        lines.push('\n');
    }
}

/// Whether `session` has so many paired machines that only its `leader` is to gather their entries.
fn leaves_it_to(leader: NodeId, session: &str, plays: Plays<'_>) -> bool {
    let is_paired = |node| plays.audience.access.allows(node, Right::Logs);
    let others = plays.records().filter(|record| {
        record.about.session == session && record.about.is_log_shared && is_paired(record.node)
    });
    let others: BTreeSet<_> = others.map(|record| record.node).collect();
    others.len() > limits::RECORDED_MACHINES && leader != plays.audience.own() && is_paired(leader)
}

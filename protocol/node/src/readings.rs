//! What is measured of each editor while it plays, and how that reaches the other nodes.
//!
//! Readings change all the time, and nothing is decided by them. So they travel apart from an
//! editor's record, whole, and no more often than the size of the mesh allows.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::network::Network;
use playsync_protocol::status::Status;
use playsync_protocol::values::Values;
use playsync_protocol::{EditorState, NodeId, limits, text};
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::membership::Links;
use crate::model::{Canonical, CommandId, EditorId};
use crate::session::Plays;
use crate::timer::{Timer, Timers};
use crate::wire::{Envelope, Kind, Malformed, Payload, payload};

/// The least time between two messages about one editor, and that for each peer in a large mesh.
const FOR_VALUES: (Duration, Duration) = (Duration::from_millis(200), Duration::from_millis(20));
const FOR_FIGURES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_millis(100));
/// Between two looks at the games' processes.
const SAMPLING: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(crate) struct Readings {
    local: BTreeMap<EditorId, Local>,
    remote: BTreeMap<NodeId, BTreeMap<EditorId, Reading>>,
    sample_at: Option<Time>,
    /// Whether the status document has changed since this was last reset.
    pub has_changed: bool,
}

/// The fields mean what they do in [`EditorStatus`](playsync_protocol::status::EditorStatus).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reading {
    pub values: BTreeMap<String, Canonical>,
    frame: Option<u64>,
    /// Values that found no room.
    dropped: u64,
    pub fps: Option<f64>,
    pub usage: Option<Usage>,
    pub network: Option<Network>,
    /// The play for which its project was last read, and the digest if that could be done.
    pub files: Option<(CommandId, Option<u64>)>,
}

/// What a game's processes use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Resident memory.
    pub memory_mb: f64,
    /// Percent of one core since the last look, if there was one.
    pub cpu: Option<f64>,
}

#[derive(Debug, Default)]
struct Local {
    reading: Reading,
    /// The most pressing change that has not been sent.
    change: Option<Change>,
    sent: Option<Time>,
    /// Peers that had no room for the last message.
    behind: BTreeSet<NodeId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Figures,
    Values,
    /// Somebody may be waiting for it.
    Urgent,
}

/// An editor's reading. An empty one says that there is none any more.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Message {
    editor: EditorId,
    reading: Reading,
}

payload!(Message, Kind::READINGS.start, MessagePack);

impl Readings {
    /// Takes an editor's `values`. Those of its further games go under `KEY#2`.
    pub(crate) fn handle_values(&mut self, id: &EditorId, sent: Values) {
        let further = sent.game.filter(|game| *game > 1);
        let change = if sent.values.is_empty() { Change::Figures } else { Change::Values };
        let local = self.local.entry(id.clone()).or_default();
        let reading = &mut local.reading;
        for (mut key, value) in sent.values {
            text::shorten(&mut key, limits::NAME_BYTES);
            key.extend(further.map(|game| format!("#{game}")));
            if reading.values.len() < limits::VALUES || reading.values.contains_key(&key) {
                reading.values.insert(key, Canonical::new(value, limits::VALUE_BYTES));
            } else {
                reading.dropped += 1;
            }
        }
        if further.is_none() {
            reading.fps = sent.fps.filter(|fps| *fps >= 0.0).or(reading.fps);
            if !reading.values.is_empty() && sent.frame.is_some() && sent.frame != reading.frame {
                reading.frame = sent.frame;
                local.change = local.change.max(Some(Change::Values));
            }
        }
        local.change = local.change.max(Some(change));
    }

    pub(crate) fn set_usage(&mut self, id: &EditorId, usage: Usage) {
        self.update(id, Change::Figures, |reading| reading.usage = Some(usage));
    }

    pub(crate) fn set_network(&mut self, id: &EditorId, network: Option<Network>) {
        let conditions = |network: Option<Network>| network.map(|network| network.conditions);
        let old = self.local.get(id).and_then(|local| local.reading.network);
        let is_news = conditions(old) != conditions(network);
        let change = if is_news { Change::Urgent } else { Change::Figures };
        self.update(id, change, |reading| reading.network = network);
    }

    pub(crate) fn set_files(&mut self, id: &EditorId, play: CommandId, digest: Option<u64>) {
        self.update(id, Change::Urgent, |reading| reading.files = Some((play, digest)));
    }

    /// Drops what belongs to the editor's last play.
    pub(crate) fn begin_play(&mut self, id: &EditorId) {
        self.update(id, Change::Urgent, |reading| {
            *reading =
                Reading { network: reading.network, files: reading.files, ..Reading::default() };
        });
    }

    pub(crate) fn forget(&mut self, id: &EditorId) {
        self.update(id, Change::Urgent, |reading| *reading = Reading::default());
    }

    pub(crate) fn handle_peer(&mut self, id: NodeId, envelope: &Envelope) -> Result<(), Malformed> {
        if envelope.kind != Message::KIND {
            return Ok(());
        }
        let Message { editor, reading } = envelope.open()?;
        if !editor.belongs_to(id) || !reading.is_within_limits() {
            return Err(Malformed("its readings are another node's, or past the limits"));
        }
        let readings = self.remote.entry(id).or_default();
        if reading == Reading::default() {
            readings.remove(&editor);
        } else if readings.len() < limits::EDITORS || readings.contains_key(&editor) {
            readings.insert(editor, reading);
        }
        self.has_changed = true;
        Ok(())
    }

    /// Notes a new link to a peer. Both begin afresh.
    pub(crate) fn handle_linked(&mut self, peer: NodeId) {
        self.forget_peer(peer);
        self.resend_to(peer);
    }

    pub(crate) fn resend_to(&mut self, peer: NodeId) {
        for local in self.local.values_mut() {
            local.behind.insert(peer);
        }
    }

    /// Drops the readings of a peer that has left, except those of its files, which stay true.
    pub(crate) fn handle_gone(&mut self, peer: NodeId) {
        for reading in self.remote.get_mut(&peer).into_iter().flat_map(BTreeMap::values_mut) {
            *reading = Reading { files: reading.files, ..Reading::default() };
        }
    }

    pub(crate) fn forget_peer(&mut self, peer: NodeId) {
        self.remote.remove(&peer);
    }

    pub(crate) fn get(&self, node: NodeId, id: &EditorId) -> Option<&Reading> {
        let remote = self.remote.get(&node).and_then(|readings| readings.get(id));
        remote.or_else(|| self.local.get(id).map(|local| &local.reading))
    }

    /// The editors whose processes are due to be measured.
    pub(crate) fn poll_sample(&mut self, timers: &mut Timers, plays: Plays<'_>) -> Vec<EditorId> {
        let mut running = plays.local.running_games().peekable();
        let at = running.peek().map(|_| self.sample_at.unwrap_or(timers.now + SAMPLING));
        let is_due = at.is_some_and(|at| at <= timers.now);
        self.sample_at = if is_due { Some(timers.now + SAMPLING) } else { at };
        timers.set(Timer::Usage, self.sample_at);
        running.take_while(|_| is_due).cloned().collect()
    }

    /// Sends what is due.
    pub(crate) fn advance(&mut self, timers: &mut Timers, plays: Plays<'_>, links: &mut Links) {
        let peers = links.linked().len() as u32;
        for (id, local) in &mut self.local {
            // A paused game's values must arrive no later than its paused state.
            let is_still = || plays.state_of(id) != Some(EditorState::Playing);
            let rest = local.change.map(|change| match change {
                Change::Figures => FOR_FIGURES.0.max(FOR_FIGURES.1 * peers),
                Change::Values if !is_still() => FOR_VALUES.0.max(FOR_VALUES.1 * peers),
                Change::Values | Change::Urgent => Duration::ZERO,
            });
            let due = rest.map(|rest| local.sent.map_or(timers.now, |sent| sent + rest));
            if timers.is_due_soon(Timer::Readings, due) {
                local.change = None;
                local.sent = Some(timers.now);
                local.behind = plays.audience.linked().collect();
                self.has_changed = true;
            }
            local.behind.retain(|peer| plays.audience.is_linked(*peer));
            let to: Vec<_> = local.behind.extract_if(.., |peer| links.has_room(*peer)).collect();
            let session = plays.local.session_of(id);
            let is_accepted =
                |peer: &NodeId| session.is_some_and(|name| plays.audience.shares_with(*peer, name));
            let (accepted, strangers): (Vec<_>, Vec<_>) = to.into_iter().partition(is_accepted);
            for (peers, is_whole) in [(accepted, true), (strangers, false)] {
                if !peers.is_empty() {
                    let reading =
                        if is_whole { local.reading.clone() } else { local.reading.withheld() };
                    links.send(&peers, &Envelope::seal(&Message { editor: id.clone(), reading }));
                }
            }
        }
        self.local.retain(|_, local| {
            local.change.is_some()
                || !local.behind.is_empty()
                || local.reading != Reading::default()
        });
    }

    /// Adds each editor's reading to its row.
    pub(crate) fn fill_in(&self, status: &mut Status) {
        for row in &mut status.editors {
            let reading = row.node.and_then(|node| self.get(node, &row.id.clone().into()));
            let Some(reading) = reading else { continue };
            let session = status.sessions.iter().find(|session| session.name == row.session);
            let play = session.and_then(|session| session.play.as_ref());
            // The values of an earlier play would pass for those of the latest.
            if row.state.is_in_play() || play.is_none_or(|play| play.editors.contains(&row.id)) {
                let values = reading.values.iter();
                row.values = values.map(|(key, value)| (key.clone(), value.to_value())).collect();
                row.values_frame = reading.frame;
            }
            row.network = reading.network;
            row.dropped
                .extend((reading.dropped > 0).then(|| ("values".to_owned(), reading.dropped)));
            let is_on = play.is_some_and(|play| !play.over);
            if row.state.is_in_play() || row.state == EditorState::Running && is_on {
                row.fps = reading.fps;
                row.memory_mb = reading.usage.map(|usage| usage.memory_mb);
                row.cpu = reading.usage.and_then(|usage| usage.cpu);
            }
        }
    }

    fn update(&mut self, id: &EditorId, change: Change, edit: impl FnOnce(&mut Reading)) {
        let old = self.local.get(id).map(|local| &local.reading);
        let mut new = old.cloned().unwrap_or_default();
        edit(&mut new);
        if new != *old.unwrap_or(&Reading::default()) {
            let local = self.local.entry(id.clone()).or_default();
            local.reading = new;
            local.change = local.change.max(Some(change));
        }
    }
}

impl Reading {
    /// The same without the game's values or its files' digest, for a stranger.
    fn withheld(&self) -> Self {
        Self { fps: self.fps, usage: self.usage, network: self.network, ..Self::default() }
    }

    fn is_within_limits(&self) -> bool {
        let fits = |(key, value): (&String, &Canonical)| {
            key.len() <= 2 * limits::NAME_BYTES && value.len() <= limits::VALUE_BYTES
        };
        let usage =
            self.usage.into_iter().flat_map(|usage| usage.cpu.into_iter().chain([usage.memory_mb]));
        self.values.len() <= limits::VALUES
            && self.values.iter().all(fits)
            && usage.chain(self.fps).all(f64::is_finite)
            && self.network.is_none_or(|network| network.conditions.check().is_ok())
    }
}

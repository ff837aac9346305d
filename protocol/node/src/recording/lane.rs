//! One editor in a recording: what was last written of it, so that only changes are.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::event::EventKind;
use playsync_protocol::network::Conditions;
use playsync_protocol::{EditorState, NodeId};

use super::Sources;
use super::format::{Entry, Gauges, What};
use crate::Time;
use crate::logs::PLAY;
use crate::model::{Canonical, EditorId, Record};
use crate::readings::Readings;

/// Between two entries of gauges, in milliseconds.
const GAUGES_MS: u64 = 1000;
/// Between two entries of all values, from which the end of a long play can be read.
const ALL_VALUES_MS: u64 = 10_000;
/// The latest log lines that one tick takes.
const LINES: usize = 1000;

#[derive(Debug)]
pub(super) struct Lane {
    pub node: NodeId,
    pub name: String,
    /// Whether it is on another machine, and each of the two is paired with the other.
    pub is_shared: bool,
    state: Option<EditorState>,
    values: BTreeMap<String, Canonical>,
    conditions: Option<Conditions>,
    next_gauges: u64,
    next_of_all_values: u64,
}

impl Lane {
    pub(super) fn new(record: &Record) -> Self {
        Self {
            node: record.node,
            name: record.about.name.clone(),
            is_shared: false,
            state: None,
            values: BTreeMap::new(),
            conditions: None,
            next_gauges: 0,
            next_of_all_values: 0,
        }
    }

    /// What to write for an event about its editor.
    pub(super) fn take_event(&mut self, event: &EventKind) -> Option<What> {
        Some(match event {
            EventKind::Editor { state, reason, frame, .. } => {
                self.state = Some(*state);
                What::State { state: *state, reason: reason.clone(), frame: *frame }
            }
            EventKind::Error { error, .. } => What::Error(error.clone()),
            EventKind::Verdict { verdict, .. } => What::Verdict(verdict.clone()),
            EventKind::Stopped { .. } => What::Notice(event.to_string()),
            _ => return None,
        })
    }

    /// Its state, if no event has told of that, as for an editor that was playing before.
    pub(super) fn catch_up(&mut self, t: u64, record: &Record) -> Option<Entry> {
        let state = record.activity.state;
        let frame = record.activity.frame;
        (self.state.replace(state) != Some(state)).then(|| {
            let reason = record.about.reason.clone();
            Entry::new(t, What::State { state, reason, frame }).about(&record.id, 1)
        })
    }

    /// What has changed in its reading.
    pub(super) fn sample(&mut self, t: u64, record: &Record, readings: &Readings) -> Vec<Entry> {
        let reading = readings.get(record.node, &record.id);
        let mut news = Vec::new();
        let is_running = record.has_a_game() || record.activity.state == EditorState::Running;
        if is_running && t >= self.next_gauges {
            self.next_gauges = t + GAUGES_MS;
            let usage = reading.and_then(|reading| reading.usage);
            news.push(What::Gauges(Gauges {
                frame: record.activity.frame,
                fps: reading.and_then(|reading| reading.fps),
                memory_mb: usage.map(|usage| usage.memory_mb),
                cpu: usage.and_then(|usage| usage.cpu),
                traffic: reading.and_then(|reading| Some(reading.network?.traffic)),
            }));
        }
        if let Some(reading) = reading {
            let conditions = reading.network.map(|network| network.conditions);
            if std::mem::replace(&mut self.conditions, conditions) != conditions {
                news.extend(conditions.map(What::Network));
            }
            if is_running && t >= self.next_of_all_values {
                self.next_of_all_values = t + ALL_VALUES_MS;
                self.values.clear();
            }
            let is_new =
                |(key, value): &(&String, &Canonical)| self.values.get(*key) != Some(value);
            let changed = reading.values.iter().filter(is_new);
            let changed: BTreeMap<_, _> =
                changed.map(|(key, value)| (key.clone(), value.to_value())).collect();
            if !changed.is_empty() {
                self.values.clone_from(&reading.values);
                news.push(What::Values(changed));
            }
        }
        news.into_iter().map(|what| Entry::new(t, what).about(&record.id, 1)).collect()
    }

    /// The lines that its editor has logged since the last tick, in a play that `began` then.
    pub(super) fn read_log(&self, began: Time, id: &EditorId, sources: &mut Sources) -> Vec<Entry> {
        let now = sources.now;
        let (lines, mut lost) = sources.logs.take_unrecorded(id, LINES);
        let mut entries = Vec::new();
        for line in lines {
            // Lines bear the wall clock, which is trusted only for the moment since.
            let age = Duration::from_millis(now.wall_ms.saturating_sub(line.time_ms));
            let is_earlier = now.time + Duration::from_millis(1) - age < began;
            let lost = std::mem::take(&mut lost);
            if is_earlier {
                continue;
            }
            let t = (now.time - age).millis_since(began);
            entries.extend((lost > 0).then(|| Entry::new(t, What::LostLines(lost)).about(id, 1)));
            let number = line.name.strip_prefix(&self.name).and_then(|end| end.strip_prefix('#'));
            let game = number.and_then(|number| number.parse().ok()).unwrap_or(1);
            if *line.level != *PLAY {
                let what = What::Log { level: line.level.to_string(), text: line.text.clone() };
                entries.push(Entry::new(t, what).about(id, game));
            }
        }
        entries
    }
}

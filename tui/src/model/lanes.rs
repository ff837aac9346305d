//! Each editor's states over time.

use std::collections::{HashMap, HashSet, VecDeque};

use playsync_protocol::status::EditorStatus;
use playsync_protocol::{EditorState, limits};

const MARKS_KEPT: usize = 512;
const LANES_KEPT: usize = limits::NODES * limits::EDITORS + limits::LEGACY_NAMES;
/// An editor may be missing from the status for a while, as when the node has just restarted.
const FORGET_AFTER_MS: u64 = 10 * 60 * 1000;

#[derive(Debug, Default)]
pub(crate) struct Lanes(HashMap<String, Lane>);

/// Changes of state, oldest first. `None` begins a time of which nothing is known.
#[derive(Debug, Default)]
pub(crate) struct Lane(VecDeque<(u64, Option<EditorState>)>);

impl Lanes {
    pub(crate) fn get(&self, id: &str) -> Option<&Lane> {
        self.0.get(id)
    }

    /// Notes an event, which also tells of states too short to appear in a status.
    pub(crate) fn mark(&mut self, id: &str, state: EditorState, time_ms: u64) {
        if self.0.len() < LANES_KEPT || self.0.contains_key(id) {
            self.0.entry(id.to_owned()).or_default().insert(time_ms, Some(state));
        }
    }

    /// Makes every lane end in the state that the status gives.
    pub(crate) fn observe(&mut self, editors: &[EditorStatus], now_ms: u64) {
        let present: HashSet<_> = editors.iter().map(|editor| editor.id.as_str()).collect();
        self.0.retain(|id, lane| {
            present.contains(id.as_str()) || {
                lane.continue_as(None, now_ms);
                lane.since_ms().is_some_and(|gone| now_ms.saturating_sub(gone) < FORGET_AFTER_MS)
            }
        });
        for editor in editors {
            match self.0.get_mut(&editor.id) {
                Some(lane) => lane.continue_as(Some(editor.state), now_ms),
                None => self.mark(&editor.id, editor.state, now_ms),
            }
        }
    }

    pub(crate) fn interrupt(&mut self, now_ms: u64) {
        for lane in self.0.values_mut() {
            lane.continue_as(None, now_ms);
        }
    }
}

impl Lane {
    /// When the present state began, as far as is known.
    pub(crate) fn since_ms(&self) -> Option<u64> {
        let (_, state) = self.0.back()?;
        self.0.iter().rev().take_while(|(_, other)| other == state).last().map(|(time, _)| *time)
    }

    /// The state to draw for a slice of time: the most telling one, so that none is too short.
    pub(crate) fn during(&self, start_ms: u64, end_ms: u64) -> Option<EditorState> {
        let earlier = self.0.partition_point(|(time, _)| *time < start_ms);
        let carries_over = self.0.get(earlier).is_none_or(|(time, _)| *time > start_ms);
        let first = earlier.saturating_sub(usize::from(carries_over));
        let marks = self.0.range(first..).take_while(|(time, _)| *time < end_ms);
        marks.filter_map(|(_, state)| *state).max_by_key(|state| match state {
            EditorState::Editing | EditorState::Stopped => 0,
            EditorState::Playing | EditorState::Running => 1,
            EditorState::Paused => 2,
            EditorState::Frozen | EditorState::Unreachable | EditorState::Crashed => 4,
            _ => 3,
        })
    }

    fn continue_as(&mut self, state: Option<EditorState>, now_ms: u64) {
        match self.0.back() {
            Some((_, last)) if *last == state => {}
            // The wall clock may have been set back.
            Some((time, _)) => self.insert(now_ms.max(*time), state),
            None => self.insert(now_ms, state),
        }
    }

    fn insert(&mut self, time_ms: u64, state: Option<EditorState>) {
        let index = self.0.partition_point(|(time, _)| *time <= time_ms);
        self.0.insert(index, (time_ms, state));
        if self.0.len() > MARKS_KEPT {
            self.0.pop_front();
        }
    }
}

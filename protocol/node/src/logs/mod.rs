//! Editors' output and their bridges' logs: kept, merged by time, and passed to readers.

mod call;
mod echo;
mod line;
mod readers;
mod store;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use playsync_protocol::errors::{PlayError, Verdict};
use playsync_protocol::event::Event;
use playsync_protocol::{NodeId, limits, text};

use self::call::Call;
pub use self::call::{Lines, Params};
use self::echo::Echoes;
use self::line::LogLine;
pub use self::line::{Line, Part, Scanned, Written};
use self::store::{Queue, Store};
use crate::Time;
use crate::callers::{Callers, Reply};
use crate::membership::Links;
use crate::model::EditorId;
use crate::timer::{Timer, Timers};

/// The level of a line that a process wrote, beside those that bridges use.
pub const OUTPUT: &str = "output";
/// The level of the line that marks the start of a play.
pub const PLAY: &str = "play";

/// Lines that a subscriber begins with, and gets of one burst.
const RECENT: usize = 1000;
const BUSY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Logs {
    store: Store,
    /// For each launched editor with a bridge: the name on its output, and its echoes.
    echoes: BTreeMap<EditorId, (String, Echoes)>,
    /// Calls that wait for the very last output to be collected, and those that are being served.
    waiting: VecDeque<(Params, Reply)>,
    calls: Vec<Call>,
    /// Peers that follow this node, and peers that it follows.
    readers: BTreeMap<NodeId, Queue>,
    followed: BTreeSet<NodeId>,
    /// Whether a subscriber reads logs, and the lines for it until the next advance.
    is_watched: bool,
    unpublished: Vec<LogLine>,
    /// The editors that have lost lines since this was last emptied, and how many each has in all.
    pub dropped: BTreeMap<EditorId, u64>,
    next_tick: Time,
    /// Whether something has happened that should not wait for that.
    is_stale: bool,
    last_call: u64,
    /// The peers whose logs can be read, and who may read ours.
    paired: BTreeSet<NodeId>,
}

impl Logs {
    pub(crate) fn new(last_call: u64) -> Self {
        Self { last_call, ..Self::default() }
    }

    pub(crate) fn advance(
        &mut self,
        timers: &mut Timers,
        callers: &mut Callers,
        links: &mut Links,
    ) {
        let is_watched = callers.want_logs();
        self.is_stale |= std::mem::replace(&mut self.is_watched, is_watched) != is_watched;
        if self.is_stale || self.is_busy() && self.next_tick <= timers.now {
            self.tick(timers.now, callers, links);
        }
        if self.is_busy() {
            timers.set(Timer::Logs, self.next_tick);
        }
        for line in self.unpublished.drain(..) {
            callers.publish(&line.to_event());
        }
    }

    /// Takes in what a launched process wrote.
    pub(crate) fn add_output(&mut self, now: Time, written: Written, has_bridge: bool) {
        let Written { id, name, mut lines, lost, .. } = written;
        if has_bridge {
            let (label, echoes) = self.echoes.entry(id.clone()).or_default();
            label.clone_from(&name);
            echoes.hold(now, lines);
            lines = echoes.release(Some(now));
        }
        self.store_output(&id, &name, lines, lost);
    }

    /// Notes that the editor `id` has both output and a bridge, which may say the same.
    pub(crate) fn expect_echoes(&mut self, id: &EditorId) {
        self.echoes.entry(id.clone()).or_default();
    }

    /// Takes in a bridge's `log`.
    pub(crate) fn add_bridge_line(
        &mut self,
        time_ms: u64,
        id: &EditorId,
        name: &str,
        mut level: String,
        text: String,
    ) {
        text::shorten(&mut level, 16);
        if self.is_news(id, &text, 1) {
            self.add_line(time_ms, id, name, if level.is_empty() { "info" } else { &level }, text);
        }
    }

    /// Makes the line for a bridge's `error`.
    pub(crate) fn add_error(&mut self, time_ms: u64, id: &EditorId, name: &str, error: &PlayError) {
        if self.is_news(id, &error.text, error.count) {
            let place = error.place().map(|place| format!("{place}: ")).unwrap_or_default();
            let times =
                if error.count > 1 { format!("({} times) ", error.count) } else { String::new() };
            self.add_line(time_ms, id, name, "error", format!("{times}{place}{}", error.text));
            for caller in error.stack.iter().take(limits::CALLERS) {
                self.add_line(time_ms, id, name, "error", format!("  at {caller}"));
            }
        }
    }

    /// Makes the line for a bridge's `verdict`.
    pub(crate) fn add_verdict(
        &mut self,
        time_ms: u64,
        id: &EditorId,
        name: &str,
        verdict: &Verdict,
    ) {
        let level = if verdict.passed { "info" } else { "error" };
        self.add_line(time_ms, id, name, level, format!("verdict: {verdict}"));
    }

    /// Marks the start of an editor's play.
    pub(crate) fn mark_play(&mut self, time_ms: u64, id: &EditorId, name: &str, number: u32) {
        if let Some((_, echoes)) = self.echoes.get_mut(id) {
            echoes.forget();
        }
        self.add_line(time_ms, id, name, PLAY, format!("play {number} begins"));
    }

    /// Whether this `game` of the editor `id` has logged `text` in its latest play.
    pub(crate) fn has_logged(&self, id: &EditorId, game: u8, text: &str) -> bool {
        let game_of = |name: &str| name.rsplit_once('#').and_then(|(_, game)| game.parse().ok());
        let lines = self.store.get(id).into_iter().flat_map(|log| &log.entries);
        let began = lines.clone().rfind(|line| &*line.level == PLAY).map_or(0, |mark| mark.time_ms);
        let since_mark = lines.rev().take_while(|line| &*line.level != PLAY);
        // Output of the play before can be collected after this one has begun.
        let mut lines = since_mark.filter(|line| line.time_ms >= began);
        lines.any(|line| line.text.contains(text) && game_of(&line.name).unwrap_or(1) == game)
    }

    /// The last `most` lines of `id` that the recorder has not had, and how many more there were.
    pub(crate) fn take_unrecorded(&mut self, id: &EditorId, most: usize) -> (Vec<&LogLine>, u64) {
        self.store.take_unrecorded(id, most)
    }

    pub(crate) fn history(&self) -> Vec<Event> {
        self.store.latest(|_| true, RECENT).entries.iter().map(LogLine::to_event).collect()
    }

    pub(crate) fn forget(&mut self, id: &EditorId) {
        self.store.remove(id);
        self.echoes.remove(id);
    }

    pub(crate) fn set_paired(&mut self, peer: NodeId, is_paired: bool) {
        if is_paired {
            self.paired.insert(peer);
            self.is_stale = true;
        } else if self.paired.remove(&peer) {
            self.handle_gone(peer);
        }
    }

    pub(crate) fn handle_gone(&mut self, peer: NodeId) {
        self.readers.remove(&peer);
        self.followed.remove(&peer);
        self.is_stale = true;
    }

    fn is_busy(&self) -> bool {
        !self.calls.is_empty()
            || self.readers.values().any(|queue| !queue.entries.is_empty())
            || self.echoes.values().any(|(_, echoes)| echoes.is_waiting())
    }

    fn tick(&mut self, now: Time, callers: &mut Callers, links: &mut Links) {
        self.next_tick = now + BUSY;
        self.is_stale = false;
        self.release_output(Some(now));
        self.calls.retain_mut(|call| call.advance(now, callers));
        self.update_following(links);
        for peer in self.readers.keys().copied().collect::<Vec<_>>() {
            self.send_batch(peer, links);
        }
    }

    /// Whether the editor's output has yet to show `text`, which its bridge has sent.
    fn is_news(&mut self, id: &EditorId, text: &str, times: u64) -> bool {
        self.echoes.get_mut(id).is_none_or(|(_, echoes)| echoes.hear_bridge(text, times))
    }

    /// Logs the output that has waited for its bridge until `now`, or all of it.
    fn release_output(&mut self, now: Option<Time>) {
        let waiting = self.echoes.iter_mut().filter(|(_, (_, echoes))| echoes.is_waiting());
        let due =
            waiting.map(|(id, (name, echoes))| (id.clone(), name.clone(), echoes.release(now)));
        for (id, name, lines) in due.collect::<Vec<_>>() {
            self.store_output(&id, &name, lines, 0);
        }
    }

    fn store_output(&mut self, id: &EditorId, name: &str, lines: Vec<Scanned>, lost: u64) {
        let [editor, name, output] = [id.as_str(), name, OUTPUT].map(Arc::<str>::from);
        let entry = |Scanned { line, level, .. }| {
            let level = level.map_or_else(|| output.clone(), Arc::from);
            LogLine::new([editor.clone(), name.clone(), level], line)
        };
        self.add(id, lines.into_iter().map(entry).collect(), lost);
    }

    fn add_line(&mut self, time_ms: u64, id: &EditorId, name: &str, level: &str, text: String) {
        let labels = [id.as_str(), name, level].map(Arc::from);
        self.add(id, vec![LogLine::new(labels, Line { time_ms, text })], 0);
    }

    fn add(&mut self, id: &EditorId, entries: Vec<LogLine>, lost: u64) {
        self.spread(None, &entries, lost);
        for queue in self.readers.values_mut() {
            queue.extend(&entries, lost);
        }
        if let dropped @ 1.. = self.store.add(id, entries, lost) {
            self.dropped.insert(id.clone(), dropped);
        }
    }

    /// Passes new lines of `peer`, or of this node, to the readers on this machine.
    fn spread(&mut self, peer: Option<NodeId>, entries: &[LogLine], lost: u64) {
        for call in &mut self.calls {
            call.hear(peer, entries, lost);
        }
        if self.is_watched {
            self.unpublished.extend_from_slice(&entries[entries.len().saturating_sub(RECENT)..]);
        }
    }
}

//! Events or log lines: the latest ones, in the order of their times.

use std::collections::VecDeque;

use playsync_protocol::EditorState;
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::status::{Link, StopMethod};
use playsync_protocol::{limits, text};

use super::Tone;

#[derive(Debug, Default)]
pub(crate) struct Journal {
    entries: VecDeque<(Position, Entry)>,
    capacity: usize,
    added: u64,
    pub(crate) dropped: u64,
    /// Entries that were added before this count may arrive a second time.
    replay_before: u64,
}

/// An entry's place, which stays valid while others come and go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    time_ms: u64,
    arrival: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) time_ms: u64,
    pub(crate) tone: Tone,
    pub(crate) text: String,
    /// The id of the editor that it concerns.
    pub(crate) editor: Option<String>,
    /// The session that it concerns, if it is about one as a whole.
    pub(crate) session: Option<String>,
    /// That editor's name, which goes before `text`.
    pub(crate) name: String,
    /// Set for a log line.
    pub(crate) level: Option<String>,
    /// Whether it is an error that is not ignored, a failed verdict or a desync.
    pub(crate) is_error: bool,
    /// Whether its editor begins a play here.
    pub(crate) begins_play: bool,
}

impl Journal {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { entries: VecDeque::new(), capacity, added: 0, dropped: 0, replay_before: 0 }
    }

    pub(crate) fn add(&mut self, entry: Entry) {
        let position = Position { time_ms: entry.time_ms, arrival: self.added };
        if self.is_replay(&entry) {
            return;
        }
        let index = self.entries.partition_point(|(other, _)| *other < position);
        self.entries.insert(index, (position, entry));
        self.added += 1;
        if self.entries.len() > self.capacity {
            self.entries.pop_front();
            self.dropped += 1;
        }
    }

    /// A new connection begins with the recent past, some of which is here already.
    pub(crate) fn expect_replay(&mut self) {
        self.replay_before = self.added;
    }

    /// Oldest first.
    pub(crate) fn entries(&self) -> impl DoubleEndedIterator<Item = &(Position, Entry)> {
        self.entries.iter()
    }

    fn is_replay(&self, entry: &Entry) -> bool {
        let first = self.entries.partition_point(|(at, _)| at.time_ms < entry.time_ms);
        let same_time =
            self.entries.range(first..).take_while(|(at, _)| at.time_ms == entry.time_ms);
        same_time.take_while(|(at, _)| at.arrival < self.replay_before).any(|(_, old)| old == entry)
    }
}

impl Entry {
    pub(crate) fn new(time_ms: u64, tone: Tone, text: &str) -> Self {
        let mut text = text::printable(text).into_owned();
        text::shorten(&mut text, 2 * limits::TEXT_BYTES);
        Self { time_ms, tone, text, ..Self::default() }
    }

    pub(crate) fn of(event: &Event) -> Self {
        let Event { time_ms, kind, .. } = event;
        let mut entry = match kind {
            EventKind::Log { level, text, .. } => {
                Self { level: Some(level.clone()), ..Self::new(*time_ms, tone(kind), text) }
            }
            _ => Self::new(*time_ms, tone(kind), &kind.to_string()),
        };
        use EventKind::{Desync, Error, Log, Verdict};
        let may_be_error =
            matches!(kind, Log { .. } | Error { .. } | Verdict { .. } | Desync { .. });
        entry.is_error = may_be_error && entry.tone == Tone::Bad;
        entry.begins_play = entry.level.as_deref() == Some("play")
            || matches!(kind, EventKind::Editor { state: EditorState::Entering, .. });
        match kind {
            EventKind::Log { id, name, .. } => {
                (entry.editor, entry.name) = (Some(id.clone()), name.clone());
            }
            EventKind::Editor { id, name, .. }
            | EventKind::Report { id, name, .. }
            | EventKind::Error { id, name, .. }
            | EventKind::Verdict { id, name, .. }
            | EventKind::Network { id, name, .. }
            | EventKind::Stopped { id, name, .. } => {
                entry.editor = Some(id.clone());
                if let Some(rest) = entry.text.strip_prefix(&*text::printable(name)) {
                    (entry.name, entry.text) = (name.clone(), rest.to_owned());
                }
            }
            EventKind::Session { session, .. }
            | EventKind::Desync { session, .. }
            | EventKind::Differs { session, .. }
            | EventKind::Waiting { session, .. }
            | EventKind::Started { session, .. } => entry.session = Some(session.clone()),
            _ => {}
        }
        entry
    }
}

fn tone(kind: &EventKind) -> Tone {
    match kind {
        EventKind::Session { .. } | EventKind::Network { .. } => Tone::Accent,
        EventKind::Editor { state, .. } => Tone::of_trouble(*state).unwrap_or(Tone::Plain),
        EventKind::Report { report, .. } => {
            let refused = report.refused.as_ref().is_some_and(|list| !list.is_empty());
            if refused || report.leaked().unwrap_or(0) > 0 { Tone::Bad } else { Tone::Quiet }
        }
        EventKind::Error { error, .. } if error.ignored => Tone::Quiet,
        EventKind::Error { .. } | EventKind::Desync { .. } => Tone::Bad,
        EventKind::Verdict { verdict, .. } => Tone::of_verdict(verdict.passed),
        EventKind::Stopped { stop_method: StopMethod::ForceKill, .. } => Tone::Bad,
        EventKind::Started { left_behind, .. } if left_behind.is_empty() => Tone::Good,
        EventKind::Peer { link: Link::Suspect | Link::Gone, .. }
        | EventKind::Started { .. }
        | EventKind::Differs { .. }
        | EventKind::Rejected(_) => Tone::Warning,
        EventKind::Log { level, .. } => match level.as_str() {
            "error" => Tone::Bad,
            "warning" => Tone::Warning,
            "play" => Tone::Accent,
            "debug" => Tone::Quiet,
            _ => Tone::Plain,
        },
        _ => Tone::Plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(journal: &mut Journal, entries: &[(u64, &str)]) -> Vec<String> {
        for (time_ms, text) in entries {
            journal.add(Entry::new(*time_ms, Tone::Plain, text));
        }
        journal.entries().map(|(_, entry)| entry.text.clone()).collect()
    }

    #[test]
    fn entries_are_merged_by_time_and_the_oldest_are_counted_out() {
        let mut journal = Journal::new(3);
        assert_eq!(add(&mut journal, &[(5, "b"), (9, "d"), (1, "a"), (5, "c")]), ["b", "c", "d"]);
        assert_eq!(journal.dropped, 1);
    }

    #[test]
    fn a_replayed_entry_is_shown_once_and_a_repeated_one_twice() {
        let mut journal = Journal::new(9);
        add(&mut journal, &[(1, "old")]);
        journal.expect_replay();
        assert_eq!(add(&mut journal, &[(1, "old"), (2, "new"), (2, "new")]), ["old", "new", "new"]);
    }
}

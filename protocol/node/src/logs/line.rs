//! Lines as a program writes them, and as they are kept.

use std::sync::Arc;

use playsync_protocol::errors::PlayError;
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::{limits, text};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::{EditorId, is_instance};

/// A line of output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// When it was written, on the wall clock.
    pub time_ms: u64,
    /// The line.
    pub text: String,
}

/// A line of output, and what it is.
#[derive(Debug, Clone, PartialEq)]
pub struct Scanned {
    /// The line.
    pub line: Line,
    /// What it is part of.
    pub part: Part,
    /// `error` or `warning`, where the line or its message says so.
    pub level: Option<&'static str>,
}

/// Whether a line begins a message, or continues one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    /// The text after this many bytes of the engine's own is what the game said.
    Message {
        /// The number of bytes.
        prefix: usize,
    },
    /// Part of the trace of the last message.
    Trace,
}

/// What a launched program has written since it was last looked at.
#[derive(Debug)]
pub struct Written {
    /// Its editor.
    pub id: EditorId,
    /// Its name in the project file.
    pub name: String,
    /// The lines.
    pub lines: Vec<Scanned>,
    /// The number of lines before these that went unread.
    pub lost: u64,
    /// The engine's errors among the lines.
    pub errors: Vec<PlayError>,
    /// The line or the error which says that its bridge failed to load.
    pub bridge_fault: Option<String>,
}

/// One line. A burst's lines share their labels.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LogLine {
    pub time_ms: u64,
    #[serde(with = "shared")]
    pub id: Arc<str>,
    #[serde(with = "shared")]
    pub name: Arc<str>,
    #[serde(with = "shared")]
    pub level: Arc<str>,
    pub text: String,
}

/// Some lines, in order.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Page {
    pub entries: Vec<LogLine>,
    /// The number of lines before these.
    pub dropped: u64,
}

impl Page {
    /// Drops all but the last `count` lines.
    pub(super) fn keep_last(&mut self, count: usize) {
        let cut = self.entries.drain(..self.entries.len().saturating_sub(count)).count();
        self.dropped = self.dropped.saturating_add(cut as u64);
    }
}

impl LogLine {
    pub(super) fn new([id, name, level]: [Arc<str>; 3], Line { time_ms, mut text }: Line) -> Self {
        text::shorten(&mut text, limits::TEXT_BYTES);
        Self { time_ms, id, name, level, text }
    }

    pub(super) fn is_of(&self, name: &str) -> bool {
        *self.id == *name || is_instance(&self.name, name)
    }

    pub(super) fn to_event(&self) -> Event {
        let [id, name, level] = [&self.id, &self.name, &self.level].map(ToString::to_string);
        Event::new(self.time_ms, EventKind::new_log(id, name, level, self.text.clone()))
    }
}

/// `Arc<str>` as a plain string.
mod shared {
    use super::{Arc, Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(text)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<str>, D::Error> {
        String::deserialize(from).map(Arc::from)
    }
}

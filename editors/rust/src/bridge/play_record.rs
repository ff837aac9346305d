use std::time::{Duration, Instant};

use playsync_protocol::api::Notice;
use playsync_protocol::errors::{PlayError, Verdict};
use playsync_protocol::{limits, text};

/// Different errors of one kind that are kept for a play.
const ERRORS_PER_KIND: usize = 100;
const REPEAT_INTERVAL: Duration = Duration::from_millis(500);
const STACK_FRAMES: usize = 16;
const FRAME_BYTES: usize = 256;

/// The errors and the verdict of the latest play. Each method returns what to tell the node.
#[derive(Debug, Default)]
pub(super) struct PlayRecord {
    /// Its number, unless there has been no play.
    pub(super) number: Option<u64>,
    errors: Vec<CountedError>,
    verdict: Option<Verdict>,
    /// When the repeats that have not been sent are due.
    repeats_due: Option<Instant>,
}

#[derive(Debug)]
struct CountedError {
    error: PlayError,
    total: u64,
    has_grown: bool,
}

impl PlayRecord {
    /// Forgets this play for the next.
    pub(super) fn begin_next(&mut self) {
        *self = Self { number: Some(self.number.unwrap_or(0) + 1), ..Self::default() };
    }

    /// Records an error, and returns it unless it is a repeat. One that the table has no room for
    /// is returned without a total if it `can_be_sent`, and is otherwise counted by its kind.
    pub(super) fn add_error(
        &mut self,
        mut error: PlayError,
        can_be_sent: bool,
        now: Instant,
    ) -> Option<Notice> {
        shorten(&mut error);
        let count = error.count.max(1);
        let of_kind = self.errors.iter().filter(|known| known.error.kind == error.kind);
        if of_kind.count() >= ERRORS_PER_KIND && self.find(&error).is_none() {
            if can_be_sent {
                error.play = self.number;
                error.total = None;
                return Some(Notice::Error(error));
            }
            error = PlayError::new(error.kind, "further errors");
        }
        if let Some(known) = self.find(&error) {
            known.total = known.total.saturating_add(count);
            known.has_grown = true;
            self.repeats_due.get_or_insert(now + REPEAT_INTERVAL);
            return None;
        }
        error.count = 1;
        error.play = self.number;
        let mut counted = CountedError { error, total: count, has_grown: true };
        let notice = counted.take_notice();
        self.errors.push(counted);
        notice
    }

    /// Records a verdict, and returns it if it is the first, or the first failure.
    pub(super) fn add_verdict(&mut self, mut verdict: Verdict) -> Option<Notice> {
        if self.verdict.as_ref().is_some_and(|known| !known.passed || verdict.passed) {
            return None;
        }
        if let Some(text) = &mut verdict.text {
            text::shorten(text, limits::TEXT_BYTES);
        }
        verdict.play = self.number;
        Some(Notice::Verdict(self.verdict.insert(verdict).clone()))
    }

    pub(super) fn has_repeats_due(&self, now: Instant) -> bool {
        self.repeats_due.is_some_and(|due| due <= now)
    }

    /// Each error that has recurred since it was last sent.
    pub(super) fn take_repeats(&mut self) -> Vec<Notice> {
        self.repeats_due = None;
        self.errors.iter_mut().filter_map(CountedError::take_notice).collect()
    }

    /// The whole record, for a new connection.
    pub(super) fn replay(&mut self) -> Vec<Notice> {
        for known in &mut self.errors {
            known.has_grown = true;
        }
        let mut notices = self.take_repeats();
        notices.extend(self.verdict.clone().map(Notice::Verdict));
        notices
    }

    fn find(&mut self, error: &PlayError) -> Option<&mut CountedError> {
        self.errors.iter_mut().find(|known| known.error.is_same(error))
    }
}

impl CountedError {
    fn take_notice(&mut self) -> Option<Notice> {
        self.error.total = Some(self.total);
        std::mem::take(&mut self.has_grown).then(|| Notice::Error(self.error.clone()))
    }
}

fn shorten(error: &mut PlayError) {
    for text in error.file.iter_mut().chain([&mut error.text]) {
        text::shorten(text, limits::TEXT_BYTES);
    }
    error.stack.truncate(STACK_FRAMES);
    for frame in &mut error.stack {
        text::shorten(frame, FRAME_BYTES);
    }
}

//! A game's checks, on their way to the node.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use playsync_protocol::limits::MESSAGE_BYTES;

use super::json;

/// The most JSON that is sent of one value. A longer one is sent as its hash.
pub(super) const VALUE_BYTES: usize = 16 << 10;
const QUEUE_BYTES: usize = MESSAGE_BYTES / 2;
/// With this much waiting, the queue is due at once.
const BATCH_BYTES: usize = 64 << 10;
/// Keys with a tolerance in one line. A node compares no more keys than this in a play.
const TOLERANCES: usize = 256;
const INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
pub(super) struct PendingChecks {
    /// Each `[key, tick, value]`, with a comma after it.
    json: Vec<u8>,
    tolerances: BTreeMap<String, f64>,
    dropped: u64,
    due: Option<Instant>,
    has_refused: bool,
}

impl PendingChecks {
    /// Queues a check, or counts it if there is no room.
    pub(super) fn push(&mut self, key: &str, tick: u64, value: &[u8], tolerance: f64) {
        let before = self.json.len();
        if before + key.len() + value.len() > QUEUE_BYTES {
            return self.count_dropped();
        }
        if tolerance > 0.0 {
            if self.tolerances.len() == TOLERANCES && !self.tolerances.contains_key(key) {
                return self.count_dropped();
            }
            self.tolerances.insert(key.to_owned(), tolerance);
        }
        self.json.push(b'[');
        json::push_string(&mut self.json, key);
        // Writing to memory cannot fail.
        let _ = write!(self.json, ",{tick},");
        self.json.extend_from_slice(value);
        self.json.extend_from_slice(b"],");
        if before < BATCH_BYTES && self.json.len() >= BATCH_BYTES {
            self.due = Some(Instant::now());
        }
        self.due.get_or_insert_with(|| Instant::now() + INTERVAL);
    }

    /// Counts a check that cannot be sent. Returns a warning if it is the play's first.
    pub(super) fn refuse(&mut self, key: &str, why: &dyn Display) -> Option<String> {
        self.count_dropped();
        let is_first = !std::mem::replace(&mut self.has_refused, true);
        is_first.then(|| format!("`{key:.128}` is not checked: {why}"))
    }

    fn count_dropped(&mut self) {
        self.dropped += 1;
        self.due.get_or_insert_with(|| Instant::now() + INTERVAL);
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.due
    }

    /// The line with all that waits, if anything does.
    pub(super) fn take_line(&mut self) -> Option<String> {
        self.due.take()?;
        self.json.pop();
        let checks = String::from_utf8_lossy(&self.json);
        let dropped = self.dropped;
        let tolerances = match std::mem::take(&mut self.tolerances) {
            none if none.is_empty() => String::new(),
            some => format!(r#","tolerances":{}"#, serde_json::json!(some)),
        };
        let params = format_args!(r#"{{"checks":[{checks}]{tolerances},"dropped":{dropped}}}"#);
        let line = format!("{{\"jsonrpc\":\"2.0\",\"method\":\"checks\",\"params\":{params}}}\n");
        self.json.clear();
        self.dropped = 0;
        Some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_finds_no_room_is_counted_and_the_line_stays_within_the_limit() {
        let mut checks = PendingChecks::default();
        let value = format!("\"{}\"", "x".repeat(1000));
        for tick in 0..2000 {
            checks.push("key", tick, value.as_bytes(), 0.0);
        }
        let line = checks.take_line().unwrap();
        assert!(line.len() < MESSAGE_BYTES);
        let params = &serde_json::from_str::<serde_json::Value>(&line).unwrap()["params"];
        let sent = params["checks"].as_array().unwrap().len() as u64;
        assert!(sent > 500 && params["dropped"] == 2000 - sent, "{sent} {}", params["dropped"]);
        assert_eq!(checks.take_line(), None);
    }
}

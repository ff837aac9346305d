//! What a game watches, and its frame rate.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use playsync_protocol::drive::MissKind;
use playsync_protocol::limits;
use serde_json::Value;

use super::json;
use crate::drive::Failure;

/// More than the node shows, since the node writes floats shorter.
pub(super) const VALUE_BYTES: usize = 2 * limits::VALUE_BYTES;
/// Begins the text that stands for a value without JSON.
pub(super) const EXCUSE: &str = "not shown: ";
const KEYS: usize = limits::VALUES;
const INTERVAL: Duration = Duration::from_millis(100);
const FPS_INTERVAL: Duration = Duration::from_secs(1);

/// The latest value of each key in this play.
#[derive(Debug, Default)]
pub(super) struct Watches {
    values: BTreeMap<String, Watched>,
    /// When the changes that have not been sent are due.
    due: Option<Instant>,
    /// The frame of the last notification.
    sent_frame: Option<u64>,
    /// The frames that were drawn since this instant.
    drawn: Option<(Instant, u32)>,
    unsent_fps: Option<f64>,
    has_refused: bool,
}

#[derive(Debug)]
struct Watched {
    json: Vec<u8>,
    is_sent: bool,
}

impl Watches {
    /// Returns a warning for the play's first key that there is no room for.
    pub(super) fn set(&mut self, key: &str, json: Vec<u8>) -> Option<String> {
        let key = &key[..key.floor_char_boundary(limits::NAME_BYTES)];
        let is_full = self.values.len() == KEYS;
        match self.values.get_mut(key) {
            Some(known) if known.json == json => return None,
            Some(known) => *known = Watched { json, is_sent: false },
            None if is_full => {
                let is_first = !std::mem::replace(&mut self.has_refused, true);
                return is_first.then(|| {
                    format!("`{key}` and later new keys are not watched: a play has {KEYS} at most")
                });
            }
            None => _ = self.values.insert(key.to_owned(), Watched { json, is_sent: false }),
        }
        self.due.get_or_insert_with(|| Instant::now() + INTERVAL);
        None
    }

    /// The latest value, for `get`.
    pub(super) fn get(&self, key: &str) -> Result<Value, Failure> {
        let Some(watched) = self.values.get(&key[..key.floor_char_boundary(limits::NAME_BYTES)])
        else {
            return Err(match key.contains(':') {
                true => {
                    format!("is a Rust game, with no properties to read; `watch` {key:?}").into()
                }
                false => {
                    let keys = self.values.keys().cloned();
                    Failure::miss(MissKind::Missing, keys, Some("key".to_owned()))
                }
            });
        };
        match serde_json::from_slice(&watched.json) {
            // Two such values would compare as equal.
            Ok(Value::String(text)) if text.starts_with(EXCUSE) => {
                Err(format!("{key:?} is {text}").into())
            }
            read => read.map_err(|error| format!("{key:?} is unreadable: {error}").into()),
        }
    }

    /// Counts a drawn frame. Returns whether that completes a measurement, which is due at once.
    pub(super) fn count_frame(&mut self, now: Instant) -> bool {
        let Some((since, frames)) = &mut self.drawn else {
            self.drawn = Some((now, 0));
            return false;
        };
        *frames = frames.saturating_add(1);
        let elapsed = now.duration_since(*since);
        if elapsed < FPS_INTERVAL {
            return false;
        }
        self.unsent_fps = Some((f64::from(*frames) / elapsed.as_secs_f64() * 10.0).round() / 10.0);
        self.drawn = Some((now, 0));
        self.due.get_or_insert(now);
        true
    }

    /// Keeps a pause out of the frame rate.
    pub(super) fn stop_counting(&mut self) {
        self.drawn = None;
    }

    /// Makes every value due, for a new connection.
    pub(super) fn replay(&mut self) {
        for value in self.values.values_mut() {
            value.is_sent = false;
        }
        self.due = (!self.values.is_empty()).then(Instant::now);
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.due
    }

    /// The line that brings the node up to `frame`, unless it is there.
    pub(super) fn take_line(&mut self, frame: Option<u64>) -> Option<String> {
        if self.due.take().is_none() && (self.values.is_empty() || self.sent_frame == frame) {
            return None;
        }
        self.sent_frame = frame;
        let mut line = br#"{"jsonrpc":"2.0","method":"values","params":{"#.to_vec();
        line.extend(frame.map_or(String::new(), |frame| format!(r#""frame":{frame},"#)).bytes());
        let fps = self.unsent_fps.take();
        line.extend(fps.map_or(String::new(), |fps| format!(r#""fps":{fps},"#)).bytes());
        line.extend_from_slice(br#""values":{"#);
        for (key, value) in self.values.iter_mut().filter(|(_, value)| !value.is_sent) {
            json::push_string(&mut line, key);
            line.push(b':');
            line.extend_from_slice(&value.json);
            line.push(b',');
            value.is_sent = true;
        }
        line.pop_if(|last| *last == b',');
        line.extend_from_slice(b"}}}\n");
        String::from_utf8(line).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_frame_rate_is_that_of_the_last_second_and_leaves_out_a_pause() {
        let mut watches = Watches::default();
        let start = Instant::now();
        let at = |ms| start + Duration::from_millis(ms);
        assert!(!(0..30).any(|frame| watches.count_frame(at(frame * 10))));
        watches.stop_counting();
        let completed = (0..=50).position(|frame| watches.count_frame(at(9000 + frame * 20)));
        assert_eq!(completed, Some(50));
        assert!(watches.take_line(None).unwrap().contains(r#""fps":50,"#));
        assert_eq!(watches.take_line(None), None);
    }
}

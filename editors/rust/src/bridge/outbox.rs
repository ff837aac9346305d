use std::collections::VecDeque;

use playsync_protocol::api::Notice;
use playsync_protocol::limits::MESSAGE_BYTES;

/// Unsent states, errors, reports and answers past this mean that the node has stopped reading.
const URGENT_BYTES: usize = 4 * MESSAGE_BYTES;
const LOG_BYTES: usize = MESSAGE_BYTES;
/// The most log text that is ever written ahead of a state.
const BATCH_BYTES: usize = 16 << 10;

/// Lines on their way to the node. Logs wait for everything else.
#[derive(Debug, Default)]
pub(super) struct Outbox {
    urgent: String,
    logs: VecDeque<String>,
    log_bytes: usize,
    dropped_logs: u64,
}

/// The outbox cannot take a line that must not be lost.
#[derive(Debug)]
pub(super) struct Full;

impl Outbox {
    pub(super) fn push(&mut self, line: &str) -> Result<(), Full> {
        if self.urgent.len() > URGENT_BYTES {
            return Err(Full);
        }
        self.urgent.push_str(line);
        Ok(())
    }

    /// Whether the node keeps up well enough for a line that could be counted instead.
    pub(super) fn has_room(&self) -> bool {
        self.urgent.len() < URGENT_BYTES / 4
    }

    pub(super) fn has_urgent(&self) -> bool {
        !self.urgent.is_empty()
    }

    /// Makes room by dropping the oldest lines: the last ones explain a crash.
    pub(super) fn push_log(&mut self, line: String) {
        self.log_bytes += line.len();
        self.logs.push_back(line);
        while self.log_bytes > LOG_BYTES && self.pop_log().is_some() {
            self.dropped_logs += 1;
        }
    }

    /// Forgets what was meant for a connection that has ended. Logs suit the next one too.
    pub(super) fn clear_urgent(&mut self) {
        self.urgent = String::new();
    }

    pub(super) fn next_batch(&mut self) -> Option<String> {
        let mut batch = std::mem::take(&mut self.urgent);
        if self.dropped_logs > 0 {
            let count = std::mem::take(&mut self.dropped_logs);
            let text = format!("{count} log lines were dropped before the node could take them");
            batch += &Notice::Log { level: "warning".to_owned(), text }.to_message().to_line();
        }
        while batch.len() < BATCH_BYTES
            && let Some(line) = self.pop_log()
        {
            batch += &line;
        }
        (!batch.is_empty()).then_some(batch)
    }

    fn pop_log(&mut self) -> Option<String> {
        self.logs.pop_front().inspect(|line| self.log_bytes -= line.len())
    }
}

#[cfg(test)]
mod tests {
    use playsync_protocol::api::Message;

    use super::*;

    #[test]
    fn a_flood_of_logs_is_counted_and_does_not_delay_a_state() {
        let mut outbox = Outbox::default();
        for _ in 0..1030 {
            outbox.push_log("x".repeat(1023) + "\n");
        }
        outbox.push(&Message::notification("state", ()).to_line()).unwrap();

        let batch = outbox.next_batch().unwrap();
        let mut lines = batch.lines();
        assert!(lines.next().unwrap().contains("state"));
        assert!(lines.next().unwrap().contains("6 log lines were dropped"));
        assert!(batch.len() < 2 * BATCH_BYTES);
    }

    #[test]
    fn what_must_not_be_lost_is_refused_past_the_bound() {
        let mut outbox = Outbox::default();
        let large = "x".repeat(MESSAGE_BYTES) + "\n";
        let taken = (0..9).take_while(|_| outbox.push(&large).is_ok());
        assert_eq!(taken.count(), 4);
    }
}

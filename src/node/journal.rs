use std::time::Duration;

use playsync_node::Time;
use playsync_protocol::event::EventKind;

/// Enough for a play and a stop of a hundred editors.
const LINES: u32 = 400;
const WINDOW: Duration = Duration::from_secs(10);

/// Writes events to the node's own log, and keeps a flood out of it.
#[derive(Debug, Default)]
pub(super) struct Journal {
    window_ends: Time,
    lines: u32,
}

impl Journal {
    pub(super) fn write(&mut self, now: Time, event: &EventKind) {
        if now >= self.window_ends {
            *self = Self { window_ends: now + WINDOW, lines: 0 };
        }
        self.lines = self.lines.saturating_add(1);
        match event {
            _ if self.lines > LINES => {}
            _ if self.lines == LINES => {
                tracing::warn!("too many events to log for now; `playsync watch` shows them all");
            }
            EventKind::Rejected(_) => tracing::warn!("{event}"),
            _ => tracing::info!("{event}"),
        }
    }
}

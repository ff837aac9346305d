//! A node's log, on standard error.

use std::env;
use std::io::{self, Write};
use std::sync::Mutex;

use playsync_protocol::text::{printable, shorten};
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const QUEUED_LINES: usize = 1024;
const LINE_BYTES: usize = 16 << 10;

/// Writes from a thread of its own and drops what does not fit, because a terminal with text
/// selected, or a pipe that nobody reads, would otherwise stop the node.
pub(super) struct NodeLog(#[expect(dead_code, reason = "dropping it flushes the log")] WorkerGuard);

/// Makes each event one line of plain text, whatever a peer has put in it.
struct Lines {
    queue: NonBlocking,
    /// How many dropped lines the log has told of.
    reported: usize,
}

impl NodeLog {
    /// Logs events, with `verbose` the reasons for them, and whatever `RUST_LOG` asks for.
    pub(super) fn start(verbose: bool) -> Self {
        let builder = NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES);
        let (queue, guard) = builder.finish(io::stderr());
        let lines = Mutex::new(Lines { queue, reported: 0 });
        let defaults = if verbose { "info,playsync=debug" } else { "info" };
        let mut filter: Targets = defaults.parse().expect("valid directives");
        let mut ignored = Vec::new();
        let wanted = env::var("RUST_LOG").unwrap_or_default();
        for directive in wanted.split(',').map(str::trim).filter(|directive| !directive.is_empty())
        {
            match format!("{filter},{directive}").parse() {
                Ok(extended) => filter = extended,
                Err(_) => ignored.push(directive),
            }
        }
        let format = tracing_subscriber::fmt::layer().with_writer(lines).with_target(false);
        tracing_subscriber::registry().with(filter).with(format).init();
        for directive in ignored {
            tracing::warn!("`{directive}` in RUST_LOG is ignored; write it as `playsync=debug`");
        }
        Self(guard)
    }
}

impl Write for Lines {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let mut line = printable(String::from_utf8_lossy(event).trim_end()).into_owned();
        shorten(&mut line, LINE_BYTES);
        let counter = self.queue.error_counter();
        let before = counter.dropped_lines();
        if let dropped @ 1.. = before - self.reported {
            line += &format!("\n{dropped} lines were dropped: this log is read too slowly");
        }
        self.queue.write_all((line + "\n").as_bytes())?;
        if counter.dropped_lines() == before {
            self.reported = before;
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

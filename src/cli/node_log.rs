//! The log of `playsync node`, on standard error.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

const QUEUED_LINES: usize = 1024;
const LAST_LINES: Duration = Duration::from_millis(500);

/// Writes from a thread of its own and drops what does not fit, because a terminal with text
/// selected, or a pipe that nobody reads, would otherwise stop the node.
pub(super) struct NodeLog {
    queue: Arc<Queue>,
    ended: Receiver<()>,
}

/// An empty line ends the log.
struct Queue(SyncSender<Vec<u8>>);

impl NodeLog {
    pub(super) fn start() -> Self {
        let (sender, lines) = mpsc::sync_channel::<Vec<u8>>(QUEUED_LINES);
        let (is_running, ended) = mpsc::channel();
        thread::spawn(move || {
            let _is_running = is_running;
            for line in lines.iter().take_while(|line| !line.is_empty()) {
                // A bridge may have started this node with a pipe, and exited since.
                let _ = io::stderr().write_all(&line);
            }
        });
        let queue = Arc::new(Queue(sender));
        tracing_subscriber::fmt().with_writer(queue.clone()).with_target(false).init();
        Self { queue, ended }
    }
}

impl Drop for NodeLog {
    fn drop(&mut self) {
        let _ = self.queue.0.try_send(Vec::new());
        let _ = self.ended.recv_timeout(LAST_LINES);
    }
}

impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if !line.is_empty() {
            let _ = self.0.try_send(line.to_vec());
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

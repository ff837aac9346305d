//! The node's drivers, one for each outside thing. All decisions are in `playsync_node::node`.

mod alarm;
mod api;
pub(crate) mod build;
pub(crate) mod clock;
mod descriptors;
mod errands;
mod event_loop;
pub(crate) mod home;
mod inputs;
mod journal;
pub(crate) mod legacy;
pub(crate) mod mesh;
pub(crate) mod processes;
mod recorder;
mod relay;
mod scanner;
mod signals;
mod store;
mod surveyor;
pub(crate) mod team;
mod transfers;

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::runtime;
use tokio::sync::Notify;

use self::event_loop::{Ending, EventLoop};
use self::home::HomeLock;
use crate::{Error, Settings};

/// Threads for writing files and looking up names are seldom needed, and are not kept waiting.
const WORKER_LINGER: Duration = Duration::from_millis(200);

/// A node that runs on a thread of its own. Dropping it stops it.
#[derive(Debug)]
pub struct Node {
    stop: Arc<Notify>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl Node {
    /// Starts a node, and returns once it serves the local API.
    pub fn start(settings: Settings) -> Result<Self, Error> {
        Self::spawn(settings, false)
    }

    /// Says goodbye to its peers, and stops. Editors carry on.
    pub fn stop(self) {}

    /// Starts a node that stops when the process is told to end.
    pub(crate) fn start_in_foreground(settings: Settings) -> Result<Self, Error> {
        Self::spawn(settings, true)
    }

    /// Waits until the node has stopped by itself.
    pub(crate) fn wait(mut self) -> Result<(), Error> {
        let ended = self.thread.take().map_or(Ok(Ok(())), JoinHandle::join);
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn spawn(settings: Settings, heeds_signals: bool) -> Result<Self, Error> {
        settings.check()?;
        let lock = HomeLock::take(&settings.home)?;
        let stop = Arc::new(Notify::new());
        let (started, has_started) = mpsc::channel();
        let told_to_stop = stop.clone();
        let thread = thread::Builder::new().name("node".to_owned()).spawn(move || {
            let _lock = lock;
            serve(settings, heeds_signals, &told_to_stop, started)
        })?;
        let node = Self { stop, thread: Some(thread) };
        match has_started.recv() {
            Ok(()) => Ok(node),
            Err(mpsc::RecvError) => Err(node.wait().expect_err("only an error ends a start")),
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.stop.notify_one();
        // A panic on that thread has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Runs the node until it stops, and starts it again whenever it asks for that.
fn serve(
    mut settings: Settings,
    heeds_signals: bool,
    stop: &Arc<Notify>,
    started: mpsc::Sender<()>,
) -> Result<(), Error> {
    loop {
        // Each start has its own runtime, since quinn's tasks keep the port for as long as they last.
        let mut builder = runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().thread_keep_alive(WORKER_LINGER).build()?;
        let ending = runtime.block_on(async {
            if heeds_signals {
                signals::forward_to(stop.clone())?;
            }
            let event_loop = EventLoop::open(settings.clone()).await?;
            // Peers and firewalls know this port, however it was chosen.
            settings.port = Some(event_loop.port());
            // The flags are recorded already. Recording them again could name a program that an
            // upgrade has moved.
            settings.flags = None;
            let _ = started.send(());
            Ok::<_, Error>(event_loop.run(stop).await)
        });
        // A name that is still being looked up must not hold up the exit.
        runtime.shutdown_background();
        if ending? == Ending::Stop {
            return Ok(());
        }
    }
}

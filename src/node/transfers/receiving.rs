//! The thread that fetches the inviter's files, and alone changes their folder.

use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use playsync_node::joins::{self, Sync, SyncError, Synced};
use playsync_node::membership::LinkId;
use playsync_node::node::Input;
use quinn::Connection;
use tokio::sync::watch;

use super::stream::{Reader, Waiter, Writer};
use crate::engines::godot::sending as godot;
use crate::node::inputs::Inputs;
use crate::transfer::{Folder, Receiver};

const REPORT_EVERY: Duration = Duration::from_millis(200);

/// Dropping it ends its thread.
pub(super) struct Receiving {
    /// The node orders one at a time.
    jobs: mpsc::Sender<Job>,
    _wanted: watch::Sender<()>,
}

pub(super) enum Job {
    /// With the connection of its link, unless that has just ended.
    Sync(Sync, Option<Connection>),
    Clear,
}

type Stream = Receiver<BufReader<Reader>, BufWriter<Writer>>;

struct Worker {
    folder: Folder,
    game: PathBuf,
    waiter: Waiter,
    inputs: Inputs,
    stream: Option<(LinkId, Stream)>,
    godot: godot::Probe,
}

impl Receiving {
    pub(super) fn start(home: &Path, inputs: Inputs) -> Self {
        let (jobs, queue) = mpsc::channel();
        let (_wanted, waiter) = Waiter::new();
        let worker = Worker {
            folder: Folder::new(home),
            game: Folder::game_in(home),
            waiter,
            inputs,
            stream: None,
            godot: godot::Probe::default(),
        };
        thread::spawn(move || worker.run(&queue));
        Self { jobs, _wanted }
    }

    pub(super) fn order(&self, job: Job) {
        // The thread ends only when this is dropped.
        let _ = self.jobs.send(job);
    }
}

impl Worker {
    fn run(mut self, queue: &mpsc::Receiver<Job>) {
        // If that fails, the first sync finds what is missing.
        let _ = self.folder.finish_moves();
        for job in queue {
            let answer = match job {
                Job::Sync(sync, connection) => {
                    self.find_engine(&sync);
                    joins::Input::Synced(self.sync(&sync, connection))
                }
                Job::Clear => {
                    self.stream = None;
                    joins::Input::Cleared(self.folder.clear().map_err(|error| format!("{error:#}")))
                }
            };
            self.inputs.blocking(Input::Transfer(answer));
        }
    }

    fn find_engine(&mut self, sync: &Sync) {
        if sync.engine.is_some() {
            let found = self.godot.of_received(&self.game, &sync.shell);
            let explain =
                |error| format!("on the joined machine, {error:#}, and run `playsync join` again");
            self.inputs.blocking(Input::Transfer(joins::Input::Engine(found.map_err(explain))));
        }
    }

    fn sync(&mut self, sync: &Sync, connection: Option<Connection>) -> Result<Synced, SyncError> {
        let mut stream = match self.stream.take().filter(|(link, _)| *link == sync.link) {
            Some((_, stream)) => stream,
            None => {
                let opened = connection.and_then(|connection| self.waiter.open(&connection).ok());
                let (replies, requests) = opened.ok_or(SyncError::Cut)?;
                Receiver::new(replies, requests)
            }
        };
        let mut reported = Instant::now();
        let result = stream.sync(&mut self.folder, sync.scope, |progress| {
            if reported.elapsed() >= REPORT_EVERY {
                reported = Instant::now();
                self.inputs.blocking(Input::Transfer(joins::Input::Progress(progress)));
            }
        });
        if let Ok(_) | Err(SyncError::Stale(_)) = result {
            self.stream = Some((sync.link, stream));
        }
        result
    }
}

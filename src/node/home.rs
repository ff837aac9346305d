//! The files that a running node keeps in its home.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use playsync_certs::stored::{self, Stored};
use playsync_protocol::api::NodeFile;
use playsync_protocol::hub::Memory;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::Error;

const STATE_FILE: &str = "state.json";
const RETRY: Duration = Duration::from_secs(5);

/// Makes a node the only one in its home. The system releases it, however the node ends.
#[derive(Debug)]
pub(super) struct HomeLock(#[expect(dead_code, reason = "it is held, not read")] File);

/// `node.json`, which is there for as long as this is.
pub(super) struct Doorplate {
    path: PathBuf,
    file: Plate,
}

/// Writes the hub's memory off the loop, and tries again while the disk refuses it.
pub(super) struct Saver {
    latest: watch::Sender<Memory>,
    failure: watch::Receiver<Option<String>>,
    task: JoinHandle<()>,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Plate(NodeFile);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct State(Memory);

impl Stored for Plate {
    const VERSION: u32 = 1;
    const FIX: &'static str = "restart the node";
}

impl Stored for State {
    const VERSION: u32 = 1;
    const FIX: &'static str = "editors join again at the next play or stop";
}

impl HomeLock {
    pub(super) fn take(home: &Path) -> Result<Self, Error> {
        stored::create_folder(home).map_err(Error::stored)?;
        let path = home.join("node.lock");
        let failed = |cause| Error::stored(stored::Error::Write { path: path.clone(), cause });
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).truncate(false).write(true).open(&path).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Error::AlreadyRunning(home.to_owned())),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }
}

impl Doorplate {
    pub(super) fn put_up(home: &Path, file: NodeFile) -> Result<Self, Error> {
        let (path, file) = (home.join(NodeFile::NAME), Plate(file));
        stored::write(&path, &file).map_err(Error::stored)?;
        Ok(Self { path, file })
    }

    /// Writes it again if it was deleted, since nothing could reach the node otherwise.
    pub(super) fn check(&self) {
        if !self.path.exists() && self.path.parent().is_some_and(Path::exists) {
            // A disk that refuses this is tried again at the next check.
            let _ = stored::write(&self.path, &self.file);
        }
    }
}

impl Drop for Doorplate {
    fn drop(&mut self) {
        // One that stays behind is harmless: its token opens nothing.
        let _ = fs::remove_file(&self.path);
    }
}

/// What the last node left, and a notice if that was damaged and has been set aside.
pub(crate) fn recall(home: &Path) -> Result<(Memory, Option<String>), Error> {
    let path = home.join(STATE_FILE);
    match stored::read::<State>(&path) {
        Ok(state) => Ok((state.map(|state| state.0).unwrap_or_default(), None)),
        Err(stored::Error::Damaged { cause, fix, .. }) => {
            let aside = stored::set_aside(&path).map_err(Error::stored)?.unwrap_or(path);
            let notice = format!(
                "{STATE_FILE} was damaged ({cause}), and is kept as {}; {fix}",
                aside.display()
            );
            Ok((Memory::default(), Some(notice)))
        }
        Err(error) => Err(Error::stored(error)),
    }
}

impl Saver {
    pub(super) fn start(home: &Path, saved: Memory) -> Self {
        let ((latest, wanted), (failed, failure)) = (watch::channel(saved), watch::channel(None));
        let task = tokio::spawn(keep_saved(home.join(STATE_FILE), wanted, failed));
        Self { latest, failure, task }
    }

    pub(super) fn save(&self, memory: Memory) {
        if *self.latest.borrow() != memory {
            self.latest.send_replace(memory);
        }
    }

    pub(super) fn warning(&self) -> Option<String> {
        self.failure.borrow().clone()
    }

    /// Waits for the last write.
    pub(super) async fn finish(self) {
        drop(self.latest);
        let _ = self.task.await;
    }
}

async fn keep_saved(
    path: PathBuf,
    mut wanted: watch::Receiver<Memory>,
    failure: watch::Sender<Option<String>>,
) {
    loop {
        let has_failed = failure.borrow().is_some();
        tokio::select! {
            changed = wanted.changed() => if changed.is_err() { return },
            () = tokio::time::sleep(RETRY), if has_failed => {}
        }
        let (path, state) = (path.clone(), State(wanted.borrow_and_update().clone()));
        if let Ok(written) = spawn_blocking(move || stored::write(&path, &state)).await {
            failure.send_replace(written.err().map(|error| error.to_string()));
        }
    }
}

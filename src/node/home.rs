//! The files that a running node keeps in its home.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use playsync_certs::stored::{self, Stored};
use playsync_editor::read_node_file;
use playsync_node::membership::KnownPeers;
use playsync_node::session::PersistedState;
use playsync_protocol::api::NodeFile;
use serde::{Deserialize, Serialize};

use super::build::Build;
use super::store::WriteResult;
use crate::Error;
use crate::sync::lock;

const STATE_FILE: &str = "state.json";
pub(crate) const PEERS_FILE: &str = "peers.json";
const LOCK_FILE: &str = "node.lock";
/// A process that holds the lock only in passing, or is exiting, has let go after this long.
const IN_PASSING: Duration = Duration::from_millis(200);

/// Makes a node the only one in its home. The system releases it, however the node ends.
#[derive(Debug)]
pub(crate) struct HomeLock(#[expect(dead_code, reason = "it is held, not read")] File);

/// Keeps `node.json` in the home, and removes it when dropped.
pub(super) struct NodeFileGuard {
    path: PathBuf,
    /// Empty until the file is created. Emptied when the file is removed, so that no check under way puts it back.
    file: Arc<Mutex<Option<StoredNodeFile>>>,
}

#[derive(Serialize, Deserialize)]
struct StoredNodeFile {
    #[serde(flatten)]
    file: NodeFile,
    build: Build,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct State(PersistedState);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Peers(KnownPeers);

impl Stored for Peers {
    const FIX: &'static str = "delete it: peers are found again by mDNS and --peer";
}

impl Stored for StoredNodeFile {
    const FIX: &'static str = "restart the node";
}

impl Stored for State {
    const FIX: &'static str = "editors join again at the next play or stop";
}

impl HomeLock {
    pub(crate) fn take(home: &Path) -> Result<Self, Error> {
        stored::create_folder(home).map_err(Error::stored)?;
        let path = home.join(LOCK_FILE);
        let failed = |cause| Error::stored(stored::Error::Write { path: path.clone(), cause });
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).truncate(false).write(true).open(&path).map_err(failed)?;
        let locked = file.try_lock().or_else(|_| {
            thread::sleep(IN_PASSING);
            file.try_lock()
        });
        match locked {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::AlreadyRunning(home.to_owned())),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        // A killed node's file would look like ours while we hold the lock.
        let _ = fs::remove_file(home.join(NodeFile::NAME));
        Ok(Self(file))
    }
}

/// Whether a node holds `home`.
pub(crate) fn is_locked(home: &Path) -> bool {
    File::open(home.join(LOCK_FILE))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Where the node of `file` runs, if it still holds `home`. Ask this of a node that does not answer.
pub(crate) fn find_holder(home: &Path, file: &NodeFile) -> Option<String> {
    let is_held = || is_locked(home) && read_node_file(home).is_ok_and(|current| current == *file);
    is_held().then_some(())?;
    // A node on this machine may have been just starting or stopping.
    thread::sleep(IN_PASSING);
    is_held().then_some(())?;
    let this_host = sysinfo::System::host_name().ok();
    let other = file.host.as_ref().filter(|host| Some(*host) != this_host.as_ref());
    Some(other.map_or("on another machine or in a container".into(), |host| format!("on {host}")))
}

impl NodeFileGuard {
    pub(super) fn new(home: &Path) -> Self {
        Self { path: home.join(NodeFile::NAME), file: Arc::default() }
    }

    pub(super) fn create(&self, mut file: NodeFile) -> Result<(), Error> {
        file.host = sysinfo::System::host_name().ok();
        let file = StoredNodeFile { file, build: Build::own() };
        stored::write(&self.path, lock(&self.file).insert(file)).map_err(Error::stored)
    }

    /// A function that writes the file again if it has been deleted, since clients need it to reach
    /// the node.
    pub(super) fn restorer(&self) -> impl Fn() + use<> {
        let path = self.path.clone();
        let file = self.file.clone();
        move || {
            if let Some(file) = &*lock(&file)
                && !path.exists()
                && path.parent().is_some_and(Path::exists)
            {
                // A disk that refuses this is tried again at the next check.
                let _ = stored::write(&path, file);
            }
        }
    }
}

impl Drop for NodeFileGuard {
    fn drop(&mut self) {
        lock(&self.file).take();
        // One that stays behind is harmless: its token opens nothing.
        let _ = fs::remove_file(&self.path);
    }
}

/// What the last node left, and a notice if that was damaged and has been set aside.
pub(crate) fn read_state(home: &Path) -> Result<(PersistedState, Option<String>), Error> {
    let path = home.join(STATE_FILE);
    match stored::read::<State>(&path) {
        Ok(state) => Ok((state.map(|state| state.0).unwrap_or_default(), None)),
        Err(stored::Error::Damaged { cause, fix, .. }) => {
            let aside = stored::set_aside(&path).map_err(Error::stored)?.unwrap_or(path);
            let aside = aside.display();
            let notice =
                format!("{STATE_FILE} was damaged ({cause}), and is kept as {aside}; {fix}");
            Ok((PersistedState::default(), Some(notice)))
        }
        Err(error) => Err(Error::stored(error)),
    }
}

/// Whether another machine runs players of this `project` file.
pub(crate) fn has_joined_machines(home: &Path, project: &Path) -> bool {
    let state = stored::read::<State>(&home.join(STATE_FILE)).ok().flatten();
    state.is_some_and(|State(state)| state.has_joined_machines(project))
}

pub(crate) fn read_peers(home: &Path) -> Result<KnownPeers, stored::Error> {
    Ok(stored::read(&home.join(PEERS_FILE))?.map(|Peers(peers)| peers).unwrap_or_default())
}

pub(super) fn state_writer(home: &Path, state: PersistedState) -> impl Fn() -> WriteResult + use<> {
    let path = home.join(STATE_FILE);
    let state = State(state);
    move || stored::write(&path, &state).map_err(|error| error.to_string())
}

pub(super) fn peers_writer(home: &Path, peers: KnownPeers) -> impl Fn() -> WriteResult + use<> {
    let path = home.join(PEERS_FILE);
    let peers = Peers(peers);
    move || {
        stored::write(&path, &peers).map_err(|error| format!("peers are not remembered: {error}"))
    }
}

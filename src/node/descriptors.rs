//! Keeps the node answering when it runs out of file descriptors.
//!
//! Relays leave it the last few for its own files, and the local API holds some in reserve.

use std::io;

use socket2::{Domain, Socket, Type};

/// How many the local API holds in reserve.
const SPARES: usize = 4;
/// Room for the descriptors of the asking command, so that they do not trigger the warning.
const MARGIN: u64 = 8;

pub(super) const SHORTAGE: &str = "the node is out of file descriptors, so it refuses new \
    connections; close some editors, or raise `ulimit -n` and restart the node";

/// Descriptors that are held only to be given up.
#[derive(Default)]
pub(super) struct Spares(Vec<Socket>);

impl Spares {
    /// Takes back as many as it can get.
    pub(super) fn refill(&mut self) {
        let missing = SPARES - self.0.len();
        self.0.extend(std::iter::from_fn(|| open().ok()).take(missing));
    }

    /// Frees one, and says whether there was one.
    pub(super) fn give_one_up(&mut self) -> bool {
        self.0.pop().is_some()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Fails if a relay should open no further socket.
pub(super) fn check_room() -> io::Result<()> {
    if has_room(0) { Ok(()) } else { Err(io::Error::other("too many files are open")) }
}

/// What to tell the user now, if anything.
pub(super) fn warning() -> Option<String> {
    (!has_room(MARGIN)).then(|| SHORTAGE.to_owned())
}

fn open() -> io::Result<Socket> {
    Socket::new(Domain::IPV4, Type::DGRAM, None)
}

/// A new descriptor gets the lowest free number, so all below it are in use.
#[cfg(unix)]
fn has_room(margin: u64) -> bool {
    use std::os::fd::AsRawFd;

    use rustix::process::{Resource, getrlimit};
    /// The last ones are not for relays: this many, or a quarter of a small limit.
    const KEPT_FROM_RELAYS: u64 = 32;
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let kept = KEPT_FROM_RELAYS.min(limit / 4);
    open().is_ok_and(|probe| probe.as_raw_fd() as u64 + kept + margin < limit)
}

/// Windows has no limit that a node comes near.
#[cfg(not(unix))]
fn has_room(_margin: u64) -> bool {
    true
}

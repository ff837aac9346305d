//! The crate's behaviour, seen from outside.

mod convergence;
mod formats;
mod identity;
mod pairing;
mod stored;
mod team;
mod tls;

use playsync_certs::Identity;

/// A key that is the same in every run, and no secret.
fn key(number: u8) -> Identity {
    Identity::from_seed([number; 32])
}

//! How long a code stays on show.

use std::time::Duration;

use playsync_certs::pairing::GUESSES;
use playsync_protocol::api::RpcError;

use super::api;
use crate::Time;

const DEFAULT_LIFETIME: Duration = Duration::from_secs(5 * 60);
const LONGEST_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Why a code is withdrawn when another is asked for.
pub const REPLACED: &str = "a newer code replaced this one";

/// How long the code that `offer` asks for is to last.
pub(super) fn lifetime(offer: &api::Offer) -> Result<Duration, RpcError> {
    Some(offer.expires_s.map_or(DEFAULT_LIFETIME, Duration::from_secs))
        .filter(|lifetime| !lifetime.is_zero() && *lifetime <= LONGEST_LIFETIME)
        .ok_or_else(|| RpcError::invalid("a code can last from one second to one hour"))
}

/// Why a code is no longer on show, if it is not. A last guess that `is_being_tested` may still be right.
pub fn why_withdrawn(
    now: Time,
    expiry: Time,
    guesses_left: u8,
    is_being_tested: bool,
) -> Option<String> {
    if now >= expiry {
        return Some("the code has expired".to_owned());
    }
    (guesses_left == 0 && !is_being_tested)
        .then(|| format!("the code was withdrawn after {GUESSES} wrong tries"))
}

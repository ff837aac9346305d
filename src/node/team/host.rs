//! Showing a code, until somebody uses it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use playsync_certs::pairing::{Code, GUESSES, Offer};
use playsync_node::node::Input;
use playsync_node::supervisor::Ticket;
use playsync_protocol::api::RpcError;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Shared;
use super::api::{self, Paired, Shown, WrongGuess};
use super::exchange::{self, Unproven};
use crate::node::clock;
use crate::node::mesh::Channel;
use crate::sync::lock;

const DEFAULT_LIFETIME: Duration = Duration::from_secs(5 * 60);
const LONGEST_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// How long the code that `offer` asks for is to last.
pub(super) fn lifetime(offer: &api::Offer) -> Result<Duration, RpcError> {
    Some(offer.expires_s.map_or(DEFAULT_LIFETIME, Duration::from_secs))
        .filter(|lifetime| !lifetime.is_zero() && *lifetime <= LONGEST_LIFETIME)
        .ok_or_else(|| RpcError::invalid("a code can last from one second to one hour"))
}

/// Shows the caller a new code, and pairs with the first of `guests` who has it.
pub(super) async fn run(
    shared: &Shared,
    guests: mpsc::Receiver<Channel>,
    lifetime: Duration,
    port: u16,
    caller: Ticket,
) -> Result<Paired, RpcError> {
    let code = Code::generate();
    let shown = Shown { code: code.to_string(), expires_s: lifetime.as_secs(), port };
    shared.inputs.local(Input::TeamProgress(caller, api::CODE, json!(shown))).await;
    let guest = wait_for_guest(shared, guests, Offer::new(code), lifetime, caller).await?;
    exchange::admit(guest, shared).await
}

/// The offer ends with this function, however it returns: that is what makes a code single-use.
async fn wait_for_guest(
    shared: &Shared,
    mut guests: mpsc::Receiver<Channel>,
    offer: Offer,
    lifetime: Duration,
    caller: Ticket,
) -> Result<Channel, RpcError> {
    let over =
        |why: &str| Err(RpcError::failed(format!("{why}; run `playsync pair` for a new one")));
    let (offer, me) = (Arc::new(Mutex::new(offer)), shared.state().team().me());
    let expiry = clock::now() + lifetime;
    // Guests are challenged side by side, so that one who stalls holds up no other. The mesh
    // lets in only a few at a time.
    let mut challenges = JoinSet::new();
    // The clock is read here too, because a timer stands still while the machine sleeps.
    while clock::now() < expiry {
        let guesses_left = lock(&offer).guesses_left();
        if guesses_left == 0 && challenges.is_empty() {
            return over(&format!("the code was withdrawn after {GUESSES} wrong tries"));
        }
        tokio::select! {
            guest = guests.recv(), if guesses_left > 0 => {
                let Some(mut guest) = guest else { return over("a newer code replaced this one") };
                let offer = offer.clone();
                challenges.spawn(async move {
                    (exchange::challenge(&mut guest, me, &offer).await, guest)
                });
            }
            Some(Ok((outcome, guest))) = challenges.join_next() => match outcome {
                Ok(()) => return Ok(guest),
                Err(Unproven::Broken) => {}
                Err(Unproven::Wrong) => {
                    let source = shared.reject_code(&guest).await.to_string();
                    let wrong = WrongGuess { source, guesses_left: lock(&offer).guesses_left() };
                    shared.inputs.local(Input::TeamProgress(caller, api::WRONG, json!(wrong))).await;
                }
            },
            () = clock::sleep_until(Some(expiry)) => {}
        }
    }
    over("the code has expired")
}

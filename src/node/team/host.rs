//! Showing a code, until somebody uses it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use playsync_certs::pairing::{Code, Offer};
use playsync_node::node::Input;
use playsync_node::supervisor::Ticket;
use playsync_node::team::api::{Paired, Shown, WrongGuess};
use playsync_node::team::{PairingNews, REPLACED, Unproven, why_withdrawn};
use playsync_protocol::api::RpcError;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{Shared, exchange};
use crate::node::clock;
use crate::node::mesh::Channel;
use crate::sync::lock;

/// Shows the caller a new code, and pairs with the first of `guests` who has it.
pub(super) async fn run(
    shared: &Shared,
    guests: mpsc::Receiver<Channel>,
    lifetime: Duration,
    caller: Ticket,
) -> Result<Paired, RpcError> {
    let code = Code::generate();
    let shown = Shown { code: code.to_string(), expires_s: lifetime.as_secs(), port: shared.port };
    shared.inputs.local(Input::TeamProgress(caller, PairingNews::Shown(shown))).await;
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
    let offer = Arc::new(Mutex::new(offer));
    let me = shared.state().team().me();
    let expiry = clock::now() + lifetime;
    // Guests are challenged side by side, so that one who stalls holds up no other. The mesh
    // lets in only a few at a time.
    let mut challenges = JoinSet::new();
    loop {
        let guesses_left = lock(&offer).guesses_left();
        if let Some(why) = why_withdrawn(clock::now(), expiry, guesses_left, !challenges.is_empty())
        {
            return over(&why);
        }
        tokio::select! {
            guest = guests.recv(), if guesses_left > 0 => {
                let Some(mut guest) = guest else { return over(REPLACED) };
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
                    shared.inputs.local(Input::TeamProgress(caller, PairingNews::WrongGuess(wrong))).await;
                }
            },
            () = clock::sleep_until(Some(expiry)) => {}
        }
    }
}

//! Dials whom a [`Search`] names, and tries the code on them.

use std::time::Duration;

use playsync_certs::pairing::Code;
use playsync_node::team::api::Paired;
use playsync_node::team::{Search, Unproven};
use playsync_protocol::api::RpcError;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval};

use super::{Shared, exchange};
use crate::node::clock::now;
use crate::node::mesh;

const LOOK_PERIOD: Duration = Duration::from_millis(100);

/// Pairs with the node that shows `code`, which is at `peer` if the user has said.
pub(super) async fn run(
    shared: &Shared,
    code: Code,
    peer: Option<String>,
) -> Result<Paired, RpcError> {
    let named = match &peer {
        Some(peer) => Some(mesh::resolve(peer, &shared.scope).await.map_err(|error| {
            RpcError::failed(format!("cannot find {peer:.256}: {error}; check --peer"))
        })?),
        None => None,
    };
    let me = shared.state().team().me();
    let mut search = Search::new(now(), me, named);
    let mut dials = JoinSet::new();
    let mut look = interval(LOOK_PERIOD);
    look.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let host = loop {
        if let Some(complaint) = search.failure(now()) {
            return Err(RpcError::failed(complaint));
        }
        let dialled: Result<mesh::Channel, _> = tokio::select! {
            Some(Ok(dialled)) = dials.join_next() => dialled,
            _ = look.tick() => {
                for address in search.poll_dials(now(), shared.candidates().await) {
                    let dialer = shared.dialer.clone();
                    dials.spawn(async move { dialer.pair(address).await });
                }
                continue;
            }
        };
        if search.handle_dialled(now(), dialled.as_ref().map(|host| host.peer))
            && let Ok(mut host) = dialled
        {
            let Err(unproven) = exchange::prove(&mut host, me, &code).await else { break host };
            if unproven == Unproven::Wrong {
                shared.reject_code(&host).await;
            }
            search.handle_unproven(now(), unproven);
        }
    };
    drop(dials);
    exchange::join(host, shared).await
}

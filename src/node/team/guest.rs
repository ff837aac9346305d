//! Finding whoever shows a code.
//!
//! Nothing on the network says which code a node shows, so each that shows one is tried. Every try
//! lets the other end test a guess, so there are no more tries than a host would allow.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::time::Duration;

use playsync_certs::pairing::{Code, GUESSES};
use playsync_node::wire::{Failure, Refusal};
use playsync_protocol::api::RpcError;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval};

use super::Shared;
use super::api::Paired;
use super::exchange::{self, Unproven};
use crate::node::mesh::{self, Channel, Dialer, Scope};

/// Longer than mDNS leaves between its questions.
const SEARCH: Duration = Duration::from_secs(10);
/// After this, nodes that announce no code are asked too: the announcement may have been lost.
const ANNOUNCED_ONLY: Duration = Duration::from_secs(1);
/// After a wrong code, how much longer another host is looked for.
const SECOND_CHANCE: Duration = Duration::from_secs(2);
const LOOK_PERIOD: Duration = Duration::from_millis(100);
const REDIAL_PERIOD: Duration = Duration::from_secs(2);
const DIALS_AT_ONCE: usize = 64;

const NOBODY: &str = "found no machine that shows a code (a code works once, and expires); run \
                      `playsync pair` there, and if it is running, add --peer with its address";
const NO_CODE: &str = "that machine shows no code (a code works once, and expires); run \
                       `playsync pair` there";
const WRONG: &str = "wrong code, or another machine is in the way; check the code and try again";

/// Where to look for the host.
pub(super) struct Search {
    pub dialer: Dialer,
    pub scope: Scope,
    /// The one place, if the user named it.
    pub peer: Option<String>,
}

/// Pairs with the node that shows `code`.
pub(super) async fn run(shared: &Shared, search: Search, code: Code) -> Result<Paired, RpcError> {
    let named = match &search.peer {
        Some(peer) => Some(mesh::resolve(peer, &search.scope).await.map_err(|error| {
            RpcError::failed(format!("cannot find {peer:.256}: {error}; check --peer"))
        })?),
        None => None,
    };
    let host = find_host(shared, Dials::new(search.dialer), named, &code).await;
    exchange::join(host.map_err(RpcError::failed)?, shared).await
}

async fn find_host(
    shared: &Shared,
    mut dials: Dials,
    named: Option<Vec<SocketAddr>>,
    code: &Code,
) -> Result<Channel, String> {
    let (me, start) = (shared.state().team().me(), Instant::now());
    let (mut deadline, mut tried) = (start + SEARCH, BTreeSet::new());
    let mut complaint = match named {
        Some(_) => "no answer from that address; check --peer, and that machine's firewall",
        None => NOBODY,
    }
    .to_owned();
    let mut look = interval(LOOK_PERIOD);
    look.set_missed_tick_behavior(MissedTickBehavior::Delay);
    while Instant::now() < deadline && tried.len() < GUESSES.into() {
        let dialled = tokio::select! {
            Some(Ok(dialled)) = dials.pending.join_next() => dialled,
            _ = look.tick() => {
                let candidates = match &named {
                    Some(addresses) => vec![(addresses.clone(), true)],
                    None => shared.candidates().await,
                };
                dials.start(candidates, start.elapsed() > ANNOUNCED_ONLY);
                continue;
            }
        };
        complaint = match dialled {
            Ok(host) if host.peer == me => format!(
                "the code on show is this node's own; type it on the other machine, \
                 and if this is the other machine: {}",
                Refusal::Cloned
            ),
            // One host at several addresses must not be charged for several guesses.
            Ok(host) if !tried.insert(host.peer) => continue,
            Ok(mut host) => match exchange::prove(&mut host, me, code).await {
                Ok(()) => return Ok(host),
                Err(Unproven::Broken) => "the other machine hung up; try again".to_owned(),
                Err(Unproven::Wrong) => {
                    shared.reject_code(&host).await;
                    deadline = Instant::now() + SECOND_CHANCE;
                    WRONG.to_owned()
                }
            },
            Err(Failure::Unreachable) => continue,
            // Among all the nodes of a network, a refusal says nothing about the one that is meant.
            Err(_) if named.is_none() => continue,
            Err(Failure::RefusedByPeer(Refusal::NotPairing)) => NO_CODE.to_owned(),
            Err(failure) => failure.to_string(),
        };
        if named.is_some() {
            break;
        }
    }
    Err(complaint)
}

struct Dials {
    dialer: Dialer,
    pending: JoinSet<Result<Channel, Failure>>,
    latest: HashMap<SocketAddr, Instant>,
}

impl Dials {
    fn new(dialer: Dialer) -> Self {
        Self { dialer, pending: JoinSet::new(), latest: HashMap::new() }
    }

    /// Dials those who announce a code again and again, and with `everyone` the others once.
    fn start(&mut self, mut candidates: Vec<(Vec<SocketAddr>, bool)>, everyone: bool) {
        candidates.sort_by_key(|(_, announces)| !announces);
        for (addresses, announces) in candidates {
            let is_due = |address: &SocketAddr| match self.latest.get(address) {
                Some(latest) => announces && latest.elapsed() > REDIAL_PERIOD,
                None => announces || everyone,
            };
            // One address a look, so that one guest does not take all of a host's few places.
            let address = addresses.into_iter().filter(is_due).min_by_key(|a| self.latest.get(a));
            if let Some(address) = address.filter(|_| self.pending.len() < DIALS_AT_ONCE) {
                self.latest.insert(address, Instant::now());
                let dialer = self.dialer.clone();
                self.pending.spawn(async move { dialer.pair(address).await });
            }
        }
    }
}

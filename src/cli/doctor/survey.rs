//! Finds every node that this one could know of, and asks each about itself.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use playsync_certs::Identity;
use playsync_node::membership::{Heard, Sighting};
use playsync_node::wire::Failure;
use playsync_protocol::{NodeId, limits};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::setup::Setup;
use crate::node::home::read_peers;
use crate::node::mesh::{Answer, Dialer, Mdns, resolve};

/// A responder that has just answered somebody else keeps quiet for a second, so this spans the
/// second query.
const LISTEN: Duration = Duration::from_millis(1500);
/// The head start of each of a node's addresses over the next.
const STAGGER: Duration = Duration::from_millis(100);
/// Each probe opens a socket, and macOS allows a process 256.
const BETWEEN_NODES: Duration = Duration::from_millis(15);
const ADDRESSES_A_NODE: usize = 8;

/// The other nodes, each once.
pub(super) struct Survey {
    pub(super) nodes: Vec<Probed>,
    /// The names in `--peer` that lead nowhere.
    pub(super) unknown: Vec<(String, io::Error)>,
}

pub(super) struct Probed {
    pub(super) source: Source,
    pub(super) addresses: Vec<SocketAddr>,
    pub(super) outcome: Result<Answer, Failure>,
}

/// Why a node was expected.
pub(super) enum Source {
    Announced(Sighting),
    Named(String),
    Remembered(NodeId),
}

impl Survey {
    pub(super) async fn take(setup: &Setup) -> anyhow::Result<Self> {
        let mut expected = Vec::new();
        let mut unknown = Vec::new();
        for sighting in listen(setup).await {
            expected.push((sighting.addresses.clone(), Source::Announced(sighting)));
        }
        for name in &setup.settings.peers {
            match resolve(name, &setup.scope).await {
                Ok(addresses) => expected.push((addresses, Source::Named(name.clone()))),
                Err(error) => unknown.push((name.clone(), error)),
            }
        }
        let known = read_peers(&setup.settings.home).unwrap_or_default();
        for (id, address) in known.addresses().filter(|(_, address)| setup.scope.covers(*address)) {
            expected.push((vec![address], Source::Remembered(id)));
        }
        let mut tried = BTreeSet::new();
        expected.retain(|(addresses, _)| {
            let is_new = addresses.iter().all(|address| !tried.contains(address));
            tried.extend(addresses.iter().copied());
            is_new && !addresses.is_empty()
        });

        // With the home's own key, a secure node gives the verdict that it would give a link.
        let identity = setup.identity.clone().unwrap_or_else(Identity::generate);
        let dialer = Dialer::alone(&identity, &setup.scope, setup.settings.mode())?;
        let probes = expected.into_iter().zip(0..).map(|((addresses, source), turn)| {
            let dialer = dialer.clone();
            async move {
                sleep(BETWEEN_NODES * turn).await;
                Probed { outcome: probe(dialer, &addresses).await, source, addresses }
            }
        });
        let mut nodes = probes.collect::<JoinSet<_>>().join_all().await;
        dialer.finish().await;

        nodes.retain(|node| !is_own(setup, node));
        let found = nodes.iter().filter(|node| !matches!(node.source, Source::Remembered(_)));
        let heard =
            BTreeSet::from_iter(found.filter_map(|node| Some(node.outcome.as_ref().ok()?.id)));
        nodes.retain(|node| !matches!(node.source, Source::Remembered(id) if heard.contains(&id)));
        nodes.sort_by_key(|node| node.addresses.first().copied());
        Ok(Self { nodes, unknown })
    }

    pub(super) fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.nodes.iter().filter_map(|node| node.outcome.as_ref().ok())
    }
}

impl Probed {
    pub(super) fn announced_id(&self) -> Option<NodeId> {
        let Source::Announced(sighting) = &self.source else { return None };
        Some(sighting.run.id)
    }
}

/// If mDNS cannot start, the multicast check says why.
async fn listen(setup: &Setup) -> Vec<Sighting> {
    if !setup.discovers() {
        return Vec::new();
    }
    let Ok(mut mdns) = Mdns::start(&setup.scope).await else { return Vec::new() };
    let mut sightings = BTreeMap::new();
    let collect = async {
        while let Some(heard) = mdns.next().await.filter(|_| sightings.len() < limits::NODES) {
            if let Heard::Node(sighting) = heard {
                sightings.insert(sighting.instance.clone(), sighting);
            }
        }
    };
    let _ = timeout(LISTEN, collect).await;
    sightings.into_values().collect()
}

/// The first outcome at any of `addresses` that is not silence.
async fn probe(dialer: Dialer, addresses: &[SocketAddr]) -> Result<Answer, Failure> {
    let mut probes = JoinSet::new();
    for (&address, turn) in addresses.iter().take(ADDRESSES_A_NODE).zip(0..) {
        let dialer = dialer.clone();
        probes.spawn(async move {
            sleep(STAGGER * turn).await;
            dialer.probe(address).await
        });
    }
    while let Some(Ok(outcome)) = probes.join_next().await {
        if !matches!(outcome, Err(Failure::Unreachable)) {
            return outcome;
        }
    }
    Err(Failure::Unreachable)
}

fn is_own(setup: &Setup, node: &Probed) -> bool {
    let Some(own) = setup.status.as_ref().map(|status| &status.node) else { return false };
    let interfaces = crate::node::mesh::Scope::All.interfaces();
    let is_here = |address: &SocketAddr| {
        address.port() == own.port && interfaces.iter().any(|one| one.ip() == address.ip())
    };
    let id = node.outcome.as_ref().map_or(node.announced_id(), |answer| Some(answer.id));
    id == Some(own.id) && node.addresses.iter().all(is_here)
}

//! mDNS on every interface, however many there are.
//!
//! Linux lets a socket join an IPv4 group on only so many interfaces, and container networks use
//! them up. So the interfaces are shared out among as many [`Daemon`]s as it takes.

mod daemon;

use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::net::SocketAddr;
use std::task::Poll;

use playsync_node::membership::{Heard, Run, Sighting};
use playsync_protocol::status::Mode;
use tokio::task::JoinSet;

use self::daemon::{Daemon, Membership};
use super::scope::Scope;

const SERVICE: &str = "_playsync._udp.local.";
/// The default of Linux's `net.ipv4.igmp_max_memberships`.
const INTERFACES_A_DAEMON: usize = 20;
const DAEMONS: u32 = 8;

/// Advertises this node, and browses for others.
pub(crate) struct Mdns {
    scope: Scope,
    daemons: Vec<Daemon>,
    /// What each daemon has last heard of each instance.
    heard: HashMap<String, BTreeMap<usize, Sighting>>,
}

/// Whether mDNS is heard on every interface.
pub(super) enum Coverage {
    Whole,
    /// The interfaces need more daemons than are running, so the caller makes a new [`Mdns`].
    Outgrown,
    /// The system refuses these interfaces, and more daemons would not help.
    Without(Vec<String>),
}

/// What a node says about itself.
pub(super) struct Advert {
    pub(super) run: Run,
    pub(super) mode: Mode,
    pub(super) name: String,
    pub(super) port: u16,
}

impl Mdns {
    /// Starts browsing. A daemon opens every interface, so this is not for [`Scope::Loopback`].
    pub(crate) async fn start(scope: &Scope) -> anyhow::Result<Self> {
        let start = |count| -> anyhow::Result<_> {
            let daemons = (0..count).map(|number| Daemon::start(scope, number, count));
            let daemons = daemons.collect::<anyhow::Result<_>>()?;
            Ok(Self { scope: scope.clone(), daemons, heard: HashMap::new() })
        };
        let first = start(1)?;
        match first.daemons_needed(&first.memberships().await?) {
            1 => Ok(first),
            count => start(count),
        }
    }

    /// Announces this node, in place of any earlier advert.
    pub(super) fn advertise(&self, advert: &Advert, is_pairing: bool) -> anyhow::Result<()> {
        self.daemons.iter().try_for_each(|daemon| daemon.advertise(advert, is_pairing))
    }

    /// Starts the series of queries over (now, and after 1, 3 and 7 seconds and so on), or ends it.
    /// Announcements, and answers to others, are heard either way.
    pub(super) fn set_asking(&mut self, asks: bool) -> anyhow::Result<()> {
        self.daemons.iter_mut().try_for_each(|daemon| daemon.set_asking(asks))
    }

    /// How many nodes are announced.
    pub(super) fn instances(&self) -> usize {
        self.heard.len()
    }

    /// How many records, and timers for them, the daemons hold. They set no bound on either.
    pub(super) async fn load(&self) -> anyhow::Result<i64> {
        let mut load = 0;
        for daemon in &self.daemons {
            load += daemon.load().await?;
        }
        Ok(load)
    }

    pub(super) async fn coverage(&self) -> anyhow::Result<Coverage> {
        let memberships = self.memberships().await?;
        if self.daemons_needed(&memberships) as usize > self.daemons.len() {
            return Ok(Coverage::Outgrown);
        }
        let refused = memberships.into_iter().filter(|one| !one.is_joined);
        let refused = Vec::from_iter(refused.map(|one| one.name));
        Ok(if refused.is_empty() { Coverage::Whole } else { Coverage::Without(refused) })
    }

    /// Cancel-safe. Nothing means that a daemon has stopped, or dropped us for reading too slowly.
    pub(crate) async fn next(&mut self) -> Option<Heard> {
        let mut waits = Vec::from_iter(self.daemons.iter().map(|daemon| Box::pin(daemon.next())));
        let (daemon, heard) = poll_fn(|context| {
            for (daemon, wait) in waits.iter_mut().enumerate() {
                if let Poll::Ready(heard) = wait.as_mut().poll(context) {
                    return Poll::Ready((daemon, heard));
                }
            }
            Poll::Pending
        })
        .await;
        drop(waits);
        Some(self.merge(daemon, heard?))
    }

    /// Withdraws the advert, and waits briefly until that has been sent.
    pub(super) async fn stop(self) {
        JoinSet::from_iter(self.daemons.into_iter().map(Daemon::stop)).join_all().await;
    }

    /// What all daemons together know, now that `daemon` has `heard` this.
    fn merge(&mut self, daemon: usize, heard: Heard) -> Heard {
        let (instance, sighting) = match heard {
            Heard::Node(sighting) => (sighting.instance.clone(), Some(sighting)),
            Heard::Withdrawn(instance) => (instance, None),
            Heard::Started | Heard::NetworkChanged => return heard,
        };
        let mut known = self.heard.remove(&instance).unwrap_or_default();
        known.remove(&daemon);
        known.extend(sighting.map(|sighting| (daemon, sighting)));
        let Some(latest) = known.get(&daemon).or(known.values().next()).cloned() else {
            return Heard::Withdrawn(instance);
        };
        let addresses = known.values().flat_map(|one| one.addresses.iter().copied()).collect();
        self.heard.insert(instance, known);
        Heard::Node(Sighting { addresses: in_order(addresses), ..latest })
    }

    async fn memberships(&self) -> anyhow::Result<Vec<Membership>> {
        let mut all = Vec::new();
        for daemon in &self.daemons {
            all.extend(daemon.memberships().await?);
        }
        Ok(all)
    }

    /// The fewest daemons that leave none with too many interfaces, if the system has refused one.
    fn daemons_needed(&self, memberships: &[Membership]) -> u32 {
        if self.scope != Scope::All || memberships.iter().all(|one| one.is_joined) {
            return 1;
        }
        let share =
            |number, count| memberships.iter().filter(|one| one.index % count == number).count();
        let fits =
            |&count: &u32| (0..count).all(|number| share(number, count) <= INTERFACES_A_DAEMON);
        (1..DAEMONS).find(fits).unwrap_or(DAEMONS)
    }
}

/// The name of a sighting's instance, without the service's.
pub(crate) fn label(Sighting { instance, .. }: &Sighting) -> &str {
    instance.strip_suffix(SERVICE).unwrap_or(instance).trim_end_matches('.')
}

impl Advert {
    /// New at each start, so that no cached record of an earlier run conflicts with it.
    fn instance(&self) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let label = match self.mode {
            Mode::Lan => self.name.chars().map(plain).take(40).collect(),
            _ => self.run.id.short(),
        };
        format!("{label}-{:08x}", self.run.boot.0 as u32)
    }
}

/// Each address once, the likeliest to work first.
fn in_order(mut addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
    // Loopback is heard only from this machine, and outlasts every change of network.
    addresses.sort_by_key(|address| (address.is_ipv6(), !address.ip().is_loopback(), *address));
    addresses.dedup();
    addresses
}

#[cfg(test)]
mod tests {
    use playsync_node::membership::Boot;
    use playsync_protocol::NodeId;

    use super::*;

    #[test]
    fn a_node_that_two_daemons_hear_has_the_addresses_of_both_until_both_have_lost_it() {
        let mut mdns = Mdns { scope: Scope::All, daemons: Vec::new(), heard: HashMap::new() };
        let mut hear = |daemon, host: Option<u8>| {
            let heard = host.map_or(Heard::Withdrawn("pc".into()), |host| {
                Heard::Node(Sighting {
                    instance: "pc".into(),
                    run: Run { id: NodeId::default(), boot: Boot(1) },
                    addresses: vec![([10, 0, 0, host], 1).into()],
                    pairing: false,
                    os: String::new(),
                })
            });
            match mdns.merge(daemon, heard) {
                Heard::Node(sighting) => format!("{:?}", sighting.addresses),
                _ => "withdrawn".to_owned(),
            }
        };
        assert_eq!(hear(0, Some(7)), "[10.0.0.7:1]");
        assert_eq!(hear(1, Some(2)), "[10.0.0.2:1, 10.0.0.7:1]");
        assert_eq!(hear(0, None), "[10.0.0.2:1]");
        assert_eq!(hear(1, None), "withdrawn");
        assert!(mdns.heard.is_empty());
    }
}

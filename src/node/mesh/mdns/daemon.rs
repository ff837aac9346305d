//! The only file that calls mdns-sd, whose interface changes often.

use std::net::{IpAddr, SocketAddr, SocketAddrV6};
use std::time::Duration;

use mdns_sd::{DaemonEvent, DaemonStatus, EnabledIntf, IfKind, IfPredicate, Receiver};
use mdns_sd::{ResolvedService, ScopedIp, ServiceDaemon, ServiceEvent, ServiceInfo};
use playsync_node::membership::{Boot, Run};

use super::{Advert, Heard, SERVICE, Sighting, in_order};
use crate::node::mesh::Scope;

/// How often the daemon looks for new interfaces and addresses, in seconds.
const INTERFACE_CHECK: u32 = 2;
/// The default of 75 minutes would keep the record of a node that was killed for that long. And
/// with the lifetime of the address records, one answer to a browse renews them all, before every
/// node asks for each by itself.
const RECORD_SECONDS: u32 = 120;

/// One running mDNS responder that browses for nodes.
pub(super) struct Daemon {
    daemon: ServiceDaemon,
    services: Receiver<ServiceEvent>,
    changes: Receiver<DaemonEvent>,
}

/// An interface on which a daemon wants to hear IPv4 multicast.
pub(super) struct Membership {
    pub(super) index: u32,
    pub(super) name: String,
    pub(super) is_joined: bool,
}

impl Daemon {
    /// Starts browsing, on the interfaces whose index is `number` modulo `count`.
    pub(super) fn start(scope: &Scope, number: u32, count: u32) -> anyhow::Result<Self> {
        let daemon = ServiceDaemon::new()?;
        let subscribe = || -> mdns_sd::Result<_> {
            daemon.set_ip_check_interval(INTERFACE_CHECK)?;
            if let Scope::Only(choices) = scope {
                let kind = |one: &String| one.parse::<IpAddr>().map_or(one.into(), IfKind::from);
                daemon.disable_interface(IfKind::All)?;
                daemon.enable_interface(choices.iter().map(kind).collect::<Vec<IfKind>>())?;
            } else if count > 1 {
                let ours = IfPredicate::new(move |one| one.index.unwrap_or(0) % count == number);
                daemon.disable_interface(IfKind::All)?;
                daemon.enable_interface(IfKind::Predicate(ours))?;
            }
            Ok((daemon.browse(SERVICE)?, daemon.monitor()?))
        };
        let (services, changes) = subscribe().inspect_err(|_| drop(daemon.shutdown()))?;
        Ok(Self { daemon, services, changes })
    }

    pub(super) fn advertise(&self, advert: &Advert, is_pairing: bool) -> anyhow::Result<()> {
        let boot = format!("{:016x}", advert.run.boot.0);
        let mut text = vec![
            ("id", advert.run.id.to_string()),
            ("boot", boot.clone()),
            ("mode", advert.mode.to_string()),
            ("os", std::env::consts::OS.to_owned()),
        ];
        text.extend(is_pairing.then(|| ("pair", "1".to_owned())));
        // The machine's own host name is Avahi's or Bonjour's to defend, and may name its user.
        let instance = advert.instance();
        let host = format!("playsync-{boot}.local.");
        let mut service = ServiceInfo::new(SERVICE, &instance, &host, (), advert.port, &text[..])?
            .enable_addr_auto();
        // Both names are random, and probing for a conflict would take most of a second.
        service.set_requires_probe(false);
        service.set_other_ttl(RECORD_SECONDS)?;
        Ok(self.daemon.register(service)?)
    }

    pub(super) fn set_asking(&mut self, asks: bool) -> anyhow::Result<()> {
        let browse = if asks { ServiceDaemon::browse } else { ServiceDaemon::browse_cache };
        self.services = browse(&self.daemon, SERVICE)?;
        Ok(())
    }

    pub(super) async fn load(&self) -> anyhow::Result<i64> {
        let metrics = self.daemon.get_metrics()?.recv_async().await?;
        let held =
            metrics.iter().filter(|(name, _)| name.starts_with("cached-") || *name == "timer");
        Ok(held.map(|(_, count)| count).sum())
    }

    pub(super) async fn memberships(&self) -> anyhow::Result<Vec<Membership>> {
        let DaemonStatus::Running(state) = self.daemon.status()?.recv_async().await? else {
            anyhow::bail!("its responder stopped");
        };
        let membership = |one: &EnabledIntf| {
            let is_joined = one.ipv4()?.is_joined();
            Some(Membership { index: one.index(), name: one.name().to_owned(), is_joined })
        };
        Ok(state.enabled_intfs().iter().filter_map(membership).collect())
    }

    /// Cancel-safe. Nothing means that the daemon has stopped, or dropped us for reading too slowly.
    pub(super) async fn next(&self) -> Option<Heard> {
        loop {
            let heard = tokio::select! {
                event = self.services.recv_async() => match event.ok()? {
                    ServiceEvent::ServiceResolved(service) => sighting(&service).map(Heard::Node),
                    ServiceEvent::ServiceRemoved(_, instance) => Some(Heard::Withdrawn(instance)),
                    _ => None,
                },
                event = self.changes.recv_async() => {
                    matches!(event.ok()?, DaemonEvent::IpAdd(_)).then_some(Heard::NetworkChanged)
                }
            };
            if heard.is_some() {
                return heard;
            }
        }
    }

    pub(super) async fn stop(self) {
        if let Ok(stopped) = self.daemon.shutdown() {
            let _ = tokio::time::timeout(Duration::from_millis(300), stopped.recv_async()).await;
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Its thread would outlive the handle. A second request fails, harmlessly.
        let _ = self.daemon.shutdown();
    }
}

fn sighting(service: &ResolvedService) -> Option<Sighting> {
    let id = service.get_property_val_str("id")?.parse().ok()?;
    let boot = Boot(u64::from_str_radix(service.get_property_val_str("boot")?, 16).ok()?);
    let address = |ip: &ScopedIp| match ip {
        ScopedIp::V6(ip) if ip.addr().is_unicast_link_local() => {
            SocketAddrV6::new(*ip.addr(), service.port, 0, ip.scope_id().index).into()
        }
        _ => SocketAddr::new(ip.to_ip_addr(), service.port),
    };
    let mut addresses: Vec<_> = service.addresses.iter().map(address).collect();
    addresses.retain(|address| !address.ip().is_multicast() && !address.ip().is_unspecified());
    let addresses = in_order(addresses);
    let pairing = service.get_property("pair").is_some();
    let os = service.get_property_val_str("os").unwrap_or_default().to_owned();
    let instance = service.fullname.clone();
    Some(Sighting { instance, run: Run { id, boot }, addresses, pairing, os })
}

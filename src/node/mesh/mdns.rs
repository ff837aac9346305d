//! The only file that calls mdns-sd, whose interface changes often.

use std::net::{IpAddr, SocketAddr, SocketAddrV6};
use std::time::Duration;

use mdns_sd::{
    DaemonEvent, IfKind, Receiver, ResolvedService, ScopedIp, ServiceDaemon, ServiceEvent,
    ServiceInfo,
};
use playsync_protocol::membership::{Boot, Run};
use playsync_protocol::status::Mode;

use super::scope::Scope;

const SERVICE: &str = "_playsync._udp.local.";
/// How often the daemon looks for new interfaces and addresses, in seconds.
const INTERFACE_CHECK: u32 = 2;
/// The default of 75 minutes would keep the record of a node that was killed for that long. And
/// with the lifetime of the address records, one answer to a browse renews them all, before every
/// node asks for each by itself.
const RECORD_SECONDS: u32 = 120;

/// A running mDNS responder that browses for nodes.
pub(crate) struct Mdns {
    daemon: ServiceDaemon,
    services: Receiver<ServiceEvent>,
    changes: Receiver<DaemonEvent>,
}

/// What a node says about itself.
pub(super) struct Advert<'a> {
    pub(super) run: Run,
    pub(super) mode: Mode,
    pub(super) name: &'a str,
    pub(super) port: u16,
    pub(super) pairing: bool,
}

/// What mDNS has to say. Anybody on the network can make it say anything.
pub(crate) enum Heard {
    Node(Sighting),
    /// The instance with this name was withdrawn, or has expired.
    Withdrawn(String),
    /// This machine has a new address.
    NetworkChanged,
}

/// An announcement.
#[derive(Debug, Clone)]
pub(crate) struct Sighting {
    pub(crate) instance: String,
    pub(crate) run: Run,
    /// The likeliest to work first.
    pub(crate) addresses: Vec<SocketAddr>,
    pub(crate) pairing: bool,
    /// Its operating system, so that the doctor can name the right firewall command.
    pub(crate) os: String,
}

impl Mdns {
    /// Starts browsing. The daemon opens every interface, so this is not for [`Scope::Loopback`].
    pub(crate) fn start(scope: &Scope) -> anyhow::Result<Self> {
        let daemon = ServiceDaemon::new()?;
        let subscribe = || -> mdns_sd::Result<_> {
            daemon.set_ip_check_interval(INTERFACE_CHECK)?;
            if let Scope::Only(choices) = scope {
                let kind = |one: &String| one.parse::<IpAddr>().map_or(one.into(), IfKind::from);
                daemon.disable_interface(IfKind::All)?;
                daemon.enable_interface(choices.iter().map(kind).collect::<Vec<IfKind>>())?;
            }
            Ok((daemon.browse(SERVICE)?, daemon.monitor()?))
        };
        let (services, changes) = subscribe().inspect_err(|_| drop(daemon.shutdown()))?;
        Ok(Self { daemon, services, changes })
    }

    /// Announces this node, in place of any earlier advert.
    pub(super) fn advertise(&self, advert: &Advert) -> anyhow::Result<()> {
        let boot = format!("{:016x}", advert.run.boot.0);
        let mut text = vec![
            ("id", advert.run.id.to_string()),
            ("boot", boot.clone()),
            ("mode", advert.mode.to_string()),
            ("os", std::env::consts::OS.to_owned()),
        ];
        text.extend(advert.pairing.then(|| ("pair", "1".to_owned())));
        // The machine's own host name is Avahi's or Bonjour's to defend, and may name its user.
        let (instance, host) = (advert.instance(), format!("playsync-{boot}.local."));
        let mut service = ServiceInfo::new(SERVICE, &instance, &host, (), advert.port, &text[..])?
            .enable_addr_auto();
        // Both names are random, and probing for a conflict would take most of a second.
        service.set_requires_probe(false);
        service.set_other_ttl(RECORD_SECONDS)?;
        Ok(self.daemon.register(service)?)
    }

    /// Starts the series of queries over: now, and after 1, 3 and 7 seconds and so on.
    pub(super) fn ask_again(&mut self) -> anyhow::Result<()> {
        self.services = self.daemon.browse(SERVICE)?;
        Ok(())
    }

    /// Ends the series of queries. Announcements, and answers to others, are still heard.
    pub(super) fn stop_asking(&mut self) -> anyhow::Result<()> {
        self.services = self.daemon.browse_cache(SERVICE)?;
        Ok(())
    }

    /// How many records, and timers for them, the daemon holds. It sets no bound on either.
    pub(super) async fn load(&self) -> anyhow::Result<i64> {
        let metrics = self.daemon.get_metrics()?.recv_async().await?;
        let held =
            metrics.iter().filter(|(name, _)| name.starts_with("cached-") || *name == "timer");
        Ok(held.map(|(_, count)| count).sum())
    }

    /// Cancel-safe. Nothing means that the daemon has stopped, or dropped us for reading too slowly.
    pub(crate) async fn next(&self) -> Option<Heard> {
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

    /// Withdraws the advert, and waits briefly until that has been sent.
    pub(super) async fn stop(self) {
        if let Ok(stopped) = self.daemon.shutdown() {
            let _ = tokio::time::timeout(Duration::from_millis(300), stopped.recv_async()).await;
        }
    }
}

impl Drop for Mdns {
    fn drop(&mut self) {
        // Its thread would outlive the handle. A second request fails, harmlessly.
        let _ = self.daemon.shutdown();
    }
}

impl Sighting {
    /// The instance's name without the service's.
    pub(crate) fn label(&self) -> &str {
        self.instance.strip_suffix(SERVICE).unwrap_or(&self.instance).trim_end_matches('.')
    }
}

impl Advert<'_> {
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
    // Loopback is heard only from this machine, and outlasts every change of network.
    addresses.sort_by_key(|address| (address.is_ipv6(), !address.ip().is_loopback(), *address));
    addresses.dedup();
    let pairing = service.get_property("pair").is_some();
    let os = service.get_property_val_str("os").unwrap_or_default().to_owned();
    let instance = service.fullname.clone();
    Some(Sighting { instance, run: Run { id, boot }, addresses, pairing, os })
}

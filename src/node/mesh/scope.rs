//! What `--interface` means.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use if_addrs::{IfAddr, Interface};
use itertools::Itertools;
use playsync_node::Time;

/// The interfaces that a node may use.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    /// This address, and nothing that leaves the machine.
    Loopback(IpAddr),
    /// The interfaces with these names or addresses, whenever they exist.
    Only(Vec<String>),
}

impl Scope {
    pub(crate) fn new(choices: &[String]) -> Self {
        let loopback = |choice: &String| match choice.parse::<IpAddr>() {
            Ok(ip) => ip.is_loopback().then_some(ip),
            Err(_) => (["lo", "lo0", "loopback", "localhost"].contains(&choice.as_str())
                || interfaces().iter().any(|found| found.is_loopback() && found.name == *choice))
            .then_some(Ipv4Addr::LOCALHOST.into()),
        };
        match choices.iter().map(loopback).collect::<Option<Vec<_>>>().as_deref() {
            Some([]) => Self::All,
            Some([first, ..]) => Self::Loopback(*first),
            None => Self::Only(choices.to_vec()),
        }
    }

    /// Every address of the chosen interfaces that are up.
    pub(crate) fn interfaces(&self) -> Vec<Interface> {
        let all = interfaces();
        let chosen = |one: &&Interface| match self {
            Self::All => true,
            Self::Loopback(_) => one.is_loopback(),
            Self::Only(choices) => choices.iter().any(|choice| {
                all.iter().any(|sibling| sibling.name == one.name && is_named(sibling, choice))
            }),
        };
        all.iter().filter(chosen).cloned().collect()
    }

    /// Whether an address that the user did not name may be dialled.
    pub(crate) fn covers(&self, address: SocketAddr) -> bool {
        *self == Self::All || self.interfaces().iter().any(|one| is_on_link(one, address))
    }

    /// What to tell a user who named an interface that is not there.
    pub(crate) fn warning(&self) -> Option<String> {
        let Self::Only(choices) = self else { return None };
        let all = interfaces();
        let missing = choices.iter().find(|choice| !all.iter().any(|one| is_named(one, choice)))?;
        let names = all.iter().map(|one| &one.name).sorted().dedup().join(", ");
        Some(format!("interface {missing} is missing or down; set --interface to one of: {names}"))
    }
}

/// The addresses of the chosen interfaces, which are too dear to look up for every packet.
#[derive(Default)]
pub(super) struct OwnAddresses {
    addresses: Vec<IpAddr>,
    fresh_until: Option<Time>,
}

impl OwnAddresses {
    pub(super) fn include(&mut self, now: Time, scope: &Scope, ip: IpAddr) -> bool {
        let ip = ip.to_canonical();
        if !matches!(scope, Scope::Only(_)) || ip.is_loopback() {
            return true;
        }
        if self.fresh_until.is_none_or(|until| now >= until) {
            self.addresses = scope.interfaces().iter().map(if_addrs::Interface::ip).collect();
            self.fresh_until = Some(now + Duration::from_secs(1));
        }
        self.addresses.contains(&ip)
    }
}

/// Whether `address` is reached through `interface` without a router.
fn is_on_link(interface: &Interface, address: SocketAddr) -> bool {
    match (&interface.addr, address) {
        (IfAddr::V4(own), SocketAddr::V4(other)) => {
            own.ip & own.netmask == *other.ip() & own.netmask
        }
        (IfAddr::V6(_), SocketAddr::V6(other)) if other.ip().is_unicast_link_local() => {
            interface.index == Some(other.scope_id())
        }
        (IfAddr::V6(own), SocketAddr::V6(other)) => {
            own.ip & own.netmask == *other.ip() & own.netmask
        }
        _ => false,
    }
}

fn is_named(interface: &Interface, choice: &str) -> bool {
    interface.name == choice || choice.parse() == Ok(interface.ip())
}

fn interfaces() -> Vec<Interface> {
    let mut all = if_addrs::get_if_addrs().unwrap_or_default();
    all.retain(Interface::is_oper_up);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(choices: &[&str]) -> Scope {
        Scope::new(&choices.iter().map(ToString::to_string).collect::<Vec<_>>())
    }

    #[test]
    fn only_loopback_alone_keeps_a_node_on_its_machine() {
        assert_eq!(scope(&[]), Scope::All);
        assert_eq!(scope(&["lo"]), Scope::Loopback(Ipv4Addr::LOCALHOST.into()));
        assert_eq!(scope(&["::1"]), Scope::Loopback("::1".parse().unwrap()));
        assert!(matches!(scope(&["lo", "eth0"]), Scope::Only(_)));
    }

    #[test]
    fn a_missing_interface_covers_nothing_and_is_named() {
        let scope = scope(&["no-such-card"]);
        assert!(!scope.covers(([127, 0, 0, 1], 8053).into()));
        assert!(scope.warning().unwrap().starts_with("interface no-such-card is missing"));
    }
}

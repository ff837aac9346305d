//! This machine's interfaces and ports.

use std::net::{Ipv4Addr, UdpSocket};

use super::finding::{Check, Finding};
use super::firewall;
use super::setup::Setup;
use crate::address::DEFAULT_PORT;
use crate::node::legacy::bind_shared;

pub(super) fn check(setup: &Setup) -> [Finding; 3] {
    [interfaces(setup), port(setup), legacy_port(setup)]
}

fn interfaces(setup: &Setup) -> Finding {
    if setup.stays_here() {
        return Check::Interfaces.ok("loopback only: other machines are not looked for");
    }
    if let Some(warning) = setup.scope.warning() {
        return Check::Interfaces.explained(warning, "leave --interface out");
    }
    let usable = setup.scope.interfaces().into_iter().filter(|one| !one.is_loopback());
    let addresses: Vec<_> = usable.map(|one| format!("{} {}", one.name, one.ip())).collect();
    if addresses.is_empty() {
        return Check::Interfaces.problem(
            "no network interface is up, so only editors on this machine follow each other",
            "connect a cable or Wi-Fi; a running node notices by itself",
        );
    }
    Check::Interfaces.ok(addresses.join(", "))
}

fn port(setup: &Setup) -> Finding {
    let wanted = setup.settings.port.unwrap_or(DEFAULT_PORT);
    let holder = firewall::find_holder(wanted);
    let fix = format!("find its holder with `{holder}` and close that, or choose a --port");
    if let Some(port) = setup.status.as_ref().map(|status| status.node.port) {
        if port == wanted || setup.settings.port.is_some() {
            return Check::Port.ok(format!("the node listens on UDP {port}"));
        }
        let text = format!(
            "UDP {wanted} was taken, so the node listens on {port}, \
             which firewall rules and other machines' --peer do not name"
        );
        return Check::Port.warning(text, fix);
    }
    match UdpSocket::bind((own_address(setup), wanted)) {
        Ok(_) => Check::Port.ok(format!("UDP {wanted} is free")),
        Err(error) if setup.settings.port.is_some() => {
            Check::Port.problem(format!("a node cannot open UDP {wanted}: {error}"), fix)
        }
        Err(_) => {
            Check::Port.warning(format!("UDP {wanted} is taken: a node would use another"), fix)
        }
    }
}

/// Only binds: a datagram that the legacy script cannot parse may deafen it.
fn legacy_port(setup: &Setup) -> Finding {
    let port = setup.settings.legacy_port;
    if setup.settings.secure || !setup.settings.legacy {
        return Check::Legacy.ok("legacy editors are neither followed nor led, as configured");
    }
    let holder = firewall::find_holder(port);
    match bind_shared((own_address(setup), port).into()) {
        Ok(_) => Check::Legacy.ok(format!("UDP {port} can be shared with legacy editors")),
        Err(error) => Check::Legacy.problem(
            format!("legacy editors cannot be heard, because UDP {port} cannot be shared: {error}"),
            format!("find its holder with `{holder}` and close that, or pass `--legacy off`"),
        ),
    }
}

fn own_address(setup: &Setup) -> Ipv4Addr {
    if setup.stays_here() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED }
}

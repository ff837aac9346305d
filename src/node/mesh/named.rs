//! The peers named by `--peer`.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::DEFAULT_PORT;
use super::endpoint::canonical;
use super::scope::Scope;
use super::shared::{Shared, Topic};
use crate::sync::lock;

/// A name is looked up again this often, for as long as nobody at its addresses is linked.
const LOOKUP_PERIOD: Duration = Duration::from_secs(2);
const ADDRESSES_A_NAME: usize = 8;

/// Keeps the addresses of `names` in the schedule.
pub(super) async fn run(shared: Arc<Shared>, names: Vec<String>) {
    let found = Arc::new(Mutex::new(BTreeMap::new()));
    let follow = |name| follow(shared.clone(), found.clone(), name);
    names.into_iter().map(follow).collect::<JoinSet<()>>().join_all().await;
}

/// The addresses of `HOST:PORT`, or of `HOST` at the usual port.
pub(crate) async fn resolve(name: &str, scope: &Scope) -> io::Result<Vec<SocketAddr>> {
    let (host, port) = split(name).ok_or_else(|| io::Error::other("it is not HOST:PORT"))?;
    let stays_here = matches!(scope, Scope::Loopback(_));
    let ip = if host == "localhost" { Ok(Ipv4Addr::LOCALHOST.into()) } else { host.parse() };
    match ip {
        Ok(ip) if !stays_here || IpAddr::is_loopback(&ip) => Ok(vec![canonical((ip, port).into())]),
        // Even a lookup would leave the machine.
        _ if stays_here => Err(io::Error::other("--interface allows only this machine")),
        _ => look_up(host.to_owned(), port).await,
    }
}

async fn follow(
    shared: Arc<Shared>,
    found: Arc<Mutex<BTreeMap<String, Vec<SocketAddr>>>>,
    name: String,
) {
    let mut addresses = Vec::new();
    loop {
        if addresses.iter().all(|&address| shared.dials().is_wanted(address)) {
            let resolved = resolve(&name, &shared.scope).await;
            let complaint = |error| format!("cannot find the peer {name}: {error}; check --peer");
            shared.warn(Topic::Peer(name.clone()), resolved.as_ref().err().map(complaint));
            // While the name service is down, the last answer is the best there is.
            if let Some(resolved) = resolved.ok().filter(|resolved| *resolved != addresses) {
                addresses = resolved;
                let mut found = lock(&found);
                found.insert(name.clone(), addresses.clone());
                let all = found.values().flatten().copied().collect();
                shared.reschedule(|dials, now| dials.configure(now, &all));
            }
        }
        tokio::time::sleep(LOOKUP_PERIOD).await;
    }
}

/// A lookup cannot be cancelled, and on tokio's pool one that hangs would hold up the node's exit.
async fn look_up(host: String, port: u16) -> io::Result<Vec<SocketAddr>> {
    let (answer, answered) = oneshot::channel();
    std::thread::Builder::new().spawn(move || answer.send((host, port).to_socket_addrs()))?;
    let addresses = answered.await.map_err(io::Error::other)??;
    Ok(addresses.take(ADDRESSES_A_NAME).map(canonical).collect())
}

fn split(name: &str) -> Option<(&str, u16)> {
    let (host, port) = match name.rsplit_once(':') {
        // An IPv6 address has a port only after brackets.
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
            (host, port.parse().ok().filter(|&port| port != 0)?)
        }
        _ => (name, DEFAULT_PORT),
    };
    Some((host.trim_matches(['[', ']']), port)).filter(|(host, _)| !host.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_is_optional_for_names_and_both_kinds_of_address() {
        assert_eq!(split("studio-pc:9000"), Some(("studio-pc", 9000)));
        assert_eq!(split("10.0.0.2"), Some(("10.0.0.2", 8053)));
        assert_eq!(split("[fe80::1%eth0]:9000"), Some(("fe80::1%eth0", 9000)));
        assert_eq!(split("fd00::1"), Some(("fd00::1", 8053)));
        assert_eq!(split("[::1]"), Some(("::1", 8053)));
        assert_eq!(["pc:0", "pc:http", ":9000", ""].map(split), [None; 4]);
    }

    #[tokio::test]
    async fn a_node_on_loopback_looks_nothing_up() {
        let scope = Scope::Loopback(Ipv4Addr::LOCALHOST.into());
        assert_eq!(resolve("localhost:9", &scope).await.unwrap(), [([127, 0, 0, 1], 9).into()]);
        let refused = resolve("192.0.2.1:9", &scope).await.unwrap_err();
        assert_eq!(refused.to_string(), "--interface allows only this machine");
    }
}

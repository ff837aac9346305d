//! The drivers between nodes: QUIC, mDNS and name lookups.

mod channel;
mod connection;
mod dialer;
mod discovery;
mod endpoint;
mod knock;
mod mdns;
mod named;
mod permission;
mod scope;
mod socket;

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_certs::Identity;
use playsync_node::membership::{Admit, Input, LinkId, MdnsCommand, Output, Run};
use playsync_node::node::{self, Node, Topic};
use playsync_node::wire::Close;
use quinn::Incoming;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

pub(crate) use self::channel::Channel;
use self::connection::{Command, Handle, Origin, Task};
pub(crate) use self::dialer::{Answer, Dialer};
use self::endpoint::canonical;
pub(super) use self::endpoint::widen_for_files;
pub(crate) use self::mdns::{Mdns, label};
pub(crate) use self::named::resolve;
use self::scope::OwnAddresses;
pub(crate) use self::scope::Scope;
use super::clock;
use super::inputs::Inputs;
use crate::Settings;

/// How long an exiting node waits for its last frames, and then for its goodbye, to get through.
const FAREWELL: Duration = Duration::from_millis(250);
const INTERFACE_CHECK: Duration = Duration::from_secs(3);

/// This node's connections with others. Dropping it ends them without a goodbye.
pub(crate) struct Mesh {
    pub(super) dialer: Dialer,
    pub(super) scope: Scope,
    port: u16,
    own_addresses: OwnAddresses,
    inputs: Inputs,
    guests: mpsc::Sender<Channel>,
    connections: BTreeMap<LinkId, Handle>,
    /// The node sends a command every few seconds at most. Dropping the sender stops the task.
    mdns: Option<(mpsc::UnboundedSender<MdnsCommand>, JoinHandle<()>)>,
}

impl Mesh {
    /// Opens the socket. Those who come for a pairing code arrive on the receiver.
    pub(super) fn start(
        settings: &Settings,
        identity: &Identity,
        run: Run,
        inputs: Inputs,
    ) -> anyhow::Result<(Self, mpsc::Receiver<Channel>)> {
        let scope = Scope::new(&settings.interfaces);
        let endpoint = endpoint::listen(identity, &scope, settings.port)?;
        let port = endpoint.local_addr()?.port();
        let dialer = Dialer::new(endpoint, identity, settings.mode())?;
        let mdns = settings.discovers().then(|| {
            let (sender, commands) = mpsc::unbounded_channel();
            let advert =
                mdns::Advert { run, mode: settings.mode(), name: settings.name.clone(), port };
            (sender, tokio::spawn(discovery::run(scope.clone(), advert, commands, inputs.clone())))
        });
        if let Scope::Only(_) = scope {
            tokio::spawn(watch_interfaces(scope.clone(), inputs.clone()));
        }
        if cfg!(target_os = "macos") && (settings.discovers() || !settings.peers.is_empty()) {
            tokio::spawn(permission::watch(scope.clone(), inputs.clone()));
        }
        let (guests, arrivals) = mpsc::channel(4);
        let own_addresses = OwnAddresses::default();
        let connections = BTreeMap::new();
        let mesh = Self { dialer, scope, port, own_addresses, inputs, guests, connections, mdns };
        Ok((mesh, arrivals))
    }

    pub(super) fn port(&self) -> u16 {
        self.port
    }

    /// The connection of `link`, while that lasts.
    pub(super) fn connection(&self, link: LinkId) -> Option<quinn::Connection> {
        self.connections.get(&link)?.connection()
    }

    /// The first packet of a handshake. Cancel-safe.
    pub(super) async fn incoming(&self) -> Option<Incoming> {
        self.dialer.endpoint.accept().await
    }

    pub(super) fn answer(&mut self, incoming: Incoming, node: &mut Node) {
        let now = clock::both();
        let address = canonical(incoming.remote_address());
        let is_in_scope = match incoming.local_ip() {
            Some(ip) => self.own_addresses.include(now.time, &self.scope, ip),
            None => self.scope.covers(address),
        };
        if !is_in_scope {
            return incoming.ignore();
        }
        match node.admit(now, address, incoming.remote_address_validated()) {
            Admit::Accept(id) => self.spawn(id, Origin::Incoming(Box::new(incoming))),
            Admit::Retry => incoming.retry().unwrap_or_else(|error| error.into_incoming().ignore()),
            Admit::Ignore => incoming.ignore(),
        }
    }

    pub(super) fn carry_out(&mut self, output: Output) {
        let handle = |id| self.connections.get(&id);
        let command = |id, command| _ = handle(id).map(|handle| handle.command(command));
        match output {
            Output::Knock(id, address) => {
                self.spawn(id, Origin::Dial(self.dialer.clone(), address))
            }
            Output::Handshake(id) | Output::Read(id) => command(id, Command::Proceed),
            Output::Write(id, bytes) => command(id, Command::Write(bytes)),
            Output::Pair(id) => command(id, Command::Pair(self.guests.clone())),
            Output::Datagram(id, bytes) => _ = handle(id).map(|handle| handle.send_datagram(bytes)),
            Output::Close(id, reason) => {
                _ = self.connections.remove(&id).map(|connection| connection.close(reason))
            }
            Output::Mdns(command) => _ = self.mdns.as_ref().map(|(sender, _)| sender.send(command)),
            Output::LookUp(name) => {
                let scope = self.scope.clone();
                let inputs = self.inputs.clone();
                tokio::spawn(async move {
                    let result = resolve(&name, &scope).await.map_err(|error| error.to_string());
                    inputs.ordered(Input::Resolved(name, result)).await;
                });
            }
        }
    }

    /// Delivers what has been sent, says goodbye and withdraws the advert, all within a second or so.
    pub(super) async fn shutdown(self) {
        let withdrawing = self.mdns.map(|(_commands, task)| task);
        let leaving: Vec<_> = self.connections.into_values().filter_map(Handle::leave).collect();
        let all_left = async {
            for connection in leaving {
                connection.closed().await;
            }
        };
        let _ = timeout(FAREWELL, all_left).await;
        self.dialer.endpoint.close(Close::Goodbye.code().into(), b"");
        self.dialer.finish().await;
        if let Some(task) = withdrawing {
            let _ = task.await;
        }
    }

    fn spawn(&mut self, id: LinkId, origin: Origin) {
        self.connections.insert(id, Task::spawn(id, origin, self.inputs.clone()));
    }
}

async fn watch_interfaces(scope: Scope, inputs: Inputs) {
    loop {
        inputs.local(node::Input::Warning(Topic::Interface, scope.warning())).await;
        sleep(INTERFACE_CHECK).await;
    }
}

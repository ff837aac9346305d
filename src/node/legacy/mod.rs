//! The UDP port that legacy editors broadcast on.

mod socket;

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use playsync_node::Time;
use playsync_node::node::{Input, Topic};
use tokio::net::UdpSocket;

pub(crate) use self::socket::bind_shared;
use super::clock;
use super::mesh::Scope;
use crate::Settings;

const RETRY: Duration = Duration::from_secs(1);
/// A name and a state, with room to spare. What is cut short here is refused later.
const DATAGRAM_BYTES: usize = 512;

pub(super) struct LegacyPort {
    port: u16,
    scope: Scope,
    is_secure: bool,
    state: State,
    /// Why the last broadcast left by no interface.
    unsent: Option<io::Error>,
}

enum State {
    Off,
    Open(UdpSocket),
    Refused { cause: io::Error, retry_at: Time },
}

impl LegacyPort {
    pub(super) fn open(settings: &Settings) -> Self {
        let port = settings.legacy_port;
        let scope = Scope::new(&settings.interfaces);
        // Broadcasts never cross loopback, and a node that is kept to it must bind nothing else.
        let is_wanted = settings.legacy && !matches!(scope, Scope::Loopback(_));
        let state = if is_wanted { bind(port) } else { State::Off };
        Self { port, scope, is_secure: settings.secure, state, unsent: None }
    }

    /// Cancel-safe.
    pub(super) async fn next(&mut self) -> Vec<Input> {
        let mut bytes = [0; DATAGRAM_BYTES];
        loop {
            match &self.state {
                State::Off => std::future::pending().await,
                State::Open(socket) => match socket.recv_from(&mut bytes).await {
                    Ok((length, from)) if from.ip().is_loopback() || self.scope.covers(from) => {
                        return vec![Input::Legacy(from.ip(), bytes[..length].to_vec())];
                    }
                    // Windows reports a datagram that was too long, or an ICMP error, this way.
                    Ok(_) | Err(_) => tokio::task::yield_now().await,
                },
                State::Refused { retry_at, .. } => {
                    clock::sleep_until(Some(*retry_at)).await;
                    self.state = bind(self.port);
                    if let State::Open(_) = self.state {
                        let port = self.port;
                        let text =
                            format!("UDP port {port} is free again: legacy editors are heard");
                        let warning = Input::Warning(Topic::LegacyPort, self.warning());
                        return vec![Input::Notice(text), warning];
                    }
                }
            }
        }
    }

    /// Sends `text` by every interface. That needs no hold on the port.
    pub(super) fn broadcast(&mut self, text: &str) -> Input {
        if !matches!(self.state, State::Off) {
            self.unsent = socket::broadcast(text, &self.scope.interfaces(), self.port).err();
        }
        Input::Warning(Topic::LegacyPort, self.warning())
    }

    pub(super) fn warning(&self) -> Option<String> {
        match (&self.state, &self.unsent) {
            (State::Refused { cause, .. }, _) if !self.is_secure => Some(format!(
                "cannot listen on UDP port {} ({cause}), so Play and Stop in legacy editors are \
                 not heard; close the program that holds it, and this node takes it",
                self.port
            )),
            (_, Some(cause)) => Some(format!(
                "cannot broadcast to legacy editors ({cause}); check the firewall, and on macOS \
                 the Local Network permission"
            )),
            _ => None,
        }
    }
}

fn bind(port: u16) -> State {
    let refused = |cause| State::Refused { cause, retry_at: clock::now() + RETRY };
    let open = || {
        let socket = bind_shared((Ipv4Addr::UNSPECIFIED, port).into())?;
        socket.set_nonblocking(true)?;
        UdpSocket::from_std(socket.into())
    };
    open().map_or_else(refused, State::Open)
}

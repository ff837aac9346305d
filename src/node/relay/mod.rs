//! The players' relays. They run on threads of their own, so a game's traffic never delays the node.

mod delay_line;
mod servers;
mod tcp;
mod udp;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use playsync_node::node::{Input, Topic};
use playsync_node::relays::{Order, Route};
use playsync_node::session::EditorId;
use playsync_protocol::network::Traffic;
use tokio::net::TcpSocket;
use tokio::runtime::{self, Handle};
use tokio::sync::{Notify, oneshot, watch};
use tokio::task::JoinSet;

use self::delay_line::DelayLine;
use self::servers::Servers;
use super::descriptors;
use super::inputs::Inputs;
use crate::sync::lock;

/// The least time between two reports of a relay's traffic.
const REPORTING: Duration = Duration::from_millis(250);
/// The bytes that a relay holds for UDP, and for each way of a TCP connection.
const HELD_BYTES: usize = 4 << 20;
/// A packet counts as at least this long, which bounds their number too.
const LEAST_BYTES: usize = 256;

pub(super) struct Relays {
    inputs: Inputs,
    /// Started with the first relay.
    threads: Option<Threads>,
    /// Each with the tasks that serve it, which end when they are dropped.
    open: BTreeMap<EditorId, (Arc<RelayState>, JoinSet<()>)>,
}

struct Threads {
    sockets: Handle,
    delay_line: DelayLine,
    servers: Arc<Servers>,
    _stop: oneshot::Sender<()>,
}

/// What the tasks of one relay share.
struct RelayState {
    route: watch::Sender<Route>,
    /// Changes each time that its game ends.
    game_ended: watch::Sender<()>,
    traffic: Mutex<Traffic>,
    has_traffic: Notify,
    delay_line: DelayLine,
    servers: Arc<Servers>,
}

impl Relays {
    pub(super) fn new(inputs: Inputs) -> Self {
        Self { inputs, threads: None, open: BTreeMap::new() }
    }

    /// Returns the answer, if the order has one.
    pub(super) fn carry_out(&mut self, id: EditorId, order: Order) -> Option<Input> {
        let relay = self.open.get(&id).map(|(relay, _)| relay);
        match order {
            Order::Open(port) => {
                let port = self.open(&id, port).map_err(|error| error.to_string());
                return Some(Input::RelayOpened(id, port));
            }
            Order::Set(route) => _ = relay?.route.send_replace(route),
            Order::Reset => relay?.count(|traffic| *traffic = Traffic::default()),
            Order::Release => relay?.game_ended.send_replace(()),
            Order::Close => _ = self.open.remove(&id),
        }
        None
    }

    fn open(&mut self, id: &EditorId, port: Option<u16>) -> io::Result<u16> {
        descriptors::check_room()?;
        let threads = match &mut self.threads {
            Some(threads) => threads,
            none => none.insert(Threads::start()?),
        };
        let _on_that_thread = threads.sockets.enter();
        let (reserved, socket) = bind(port)?;
        let address = socket.local_addr()?;
        let relay = Arc::new(RelayState {
            route: watch::Sender::default(),
            game_ended: watch::Sender::default(),
            traffic: Mutex::default(),
            has_traffic: Notify::new(),
            delay_line: threads.delay_line.clone(),
            servers: threads.servers.clone(),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(tcp::serve(reserved, address, relay.clone()));
        tasks.spawn(udp::serve(socket.try_into()?, relay.clone()));
        tasks.spawn(report(id.clone(), relay.clone(), self.inputs.clone()));
        self.open.insert(id.clone(), (relay, tasks));
        Ok(address.port())
    }
}

impl Threads {
    fn start() -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let sockets = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("relay".to_owned());
        thread.spawn(move || runtime.block_on(stopped))?;
        Ok(Self { sockets, delay_line: DelayLine::start()?, servers: Arc::default(), _stop: stop })
    }
}

impl RelayState {
    fn route(&self) -> Route {
        *self.route.borrow()
    }

    fn count(&self, change: impl FnOnce(&mut Traffic)) {
        change(&mut lock(&self.traffic));
        self.has_traffic.notify_one();
    }

    fn count_packet(&self, bytes: usize, is_lost: bool) {
        self.count(|traffic| {
            traffic.packets += 1;
            traffic.bytes += bytes as u64;
            traffic.lost += u64::from(is_lost);
        });
    }
}

async fn report(id: EditorId, relay: Arc<RelayState>, inputs: Inputs) {
    let mut overflowed = 0;
    loop {
        relay.has_traffic.notified().await;
        tokio::time::sleep(REPORTING).await;
        let traffic = *lock(&relay.traffic);
        if std::mem::replace(&mut overflowed, traffic.overflowed) != traffic.overflowed {
            inputs.local(Input::Warning(Topic::Descriptors, descriptors::warning())).await;
        }
        inputs.local(Input::Traffic(id.clone(), traffic)).await;
    }
}

/// One port on loopback for both protocols, since a game is told only one.
fn bind(wanted: Option<u16>) -> io::Result<(TcpSocket, UdpSocket)> {
    let both = |port| {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))?;
        socket.set_nonblocking(true)?;
        Ok((tcp::reserve(socket.local_addr()?)?, socket))
    };
    // A port that is free for UDP may be taken for TCP.
    (0..16).fold(both(wanted.unwrap_or(0)), |bound, _| bound.or_else(|_: io::Error| both(0)))
}

//! The players' relays. They run on threads of their own, so a game's traffic never delays the node.

mod delay_line;
mod servers;
mod tcp;
mod udp;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use playsync_node::node::{Input, Topic};
use playsync_node::relays::shaper::Bottleneck;
use playsync_node::relays::{Order, Route, Target};
use playsync_node::session::EditorId;
use playsync_protocol::network::{Conditions, Traffic};
use tokio::net::TcpSocket;
use tokio::runtime::{self, Handle};
use tokio::sync::{Notify, oneshot, watch};
use tokio::task::JoinSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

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
/// From here to the last, no port is assigned to a service.
const FIRST_DYNAMIC_PORT: u16 = 0xc000;

pub(super) struct Relays {
    inputs: Inputs,
    /// Started with the first relay.
    threads: Option<Threads>,
    /// Each with the tasks that serve it, which end when they are dropped.
    open: BTreeMap<(EditorId, Target), (Arc<RelayState>, JoinSet<()>)>,
}

struct Threads {
    sockets: Handle,
    delay_line: DelayLine,
    servers: Arc<Servers>,
    _stop: oneshot::Sender<()>,
}

/// What the tasks of one relay share.
struct RelayState {
    port: u16,
    route: watch::Sender<Route>,
    player: Arc<Player>,
    delay_line: DelayLine,
    servers: Arc<Servers>,
}

/// What the relays of one player share.
struct Player {
    /// Changes each time that its game ends.
    game_ended: watch::Sender<()>,
    traffic: Mutex<Traffic>,
    has_traffic: Notify,
    /// One for each [`Direction`], on a clock that starts at `began`.
    bottlenecks: Mutex<[Bottleneck; 2]>,
    began: Instant,
}

#[derive(Clone, Copy)]
enum Direction {
    Up,
    Down,
}

impl Relays {
    pub(super) fn new(inputs: Inputs) -> Self {
        Self { inputs, threads: None, open: BTreeMap::new() }
    }

    /// Returns the answer, if the order has one.
    pub(super) fn carry_out(&mut self, id: EditorId, order: Order) -> Option<Input> {
        let relay = |target| self.open.get(&(id.clone(), target)).map(|(relay, _)| relay);
        match order {
            Order::Open(target, port) => {
                let port = self.open(&id, &target, port).map_err(|error| error.to_string());
                return Some(Input::RelayOpened(id, target, port));
            }
            Order::Set(target, route) => _ = relay(target)?.route.send_replace(route),
            Order::Reset => relay(None)?.count(|traffic| *traffic = Traffic::default()),
            Order::Release => relay(None)?.player.game_ended.send_replace(()),
            Order::Close(target) => _ = self.open.remove(&(id, target)),
        }
        None
    }

    fn open(&mut self, id: &EditorId, target: &Target, mut port: Option<u16>) -> io::Result<u16> {
        let mut player = Arc::new(Player::new());
        if let Some(name) = target {
            let (first, _) =
                self.open.get(&(id.clone(), None)).ok_or(io::ErrorKind::NotConnected)?;
            player = first.player.clone();
            // A node that restarts gives the first relay its port back, and so this one too.
            port = Some(
                FIRST_DYNAMIC_PORT | xxh3_64_with_seed(name.as_bytes(), first.port.into()) as u16,
            );
        }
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
            port: address.port(),
            player,
            delay_line: threads.delay_line.clone(),
            servers: threads.servers.clone(),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(tcp::serve(reserved, address, relay.clone()));
        tasks.spawn(udp::serve(socket.try_into()?, relay.clone()));
        if target.is_none() {
            tasks.spawn(report(id.clone(), relay.player.clone(), self.inputs.clone()));
        }
        self.open.insert((id.clone(), target.clone()), (relay, tasks));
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

impl Player {
    fn new() -> Self {
        Self {
            game_ended: watch::Sender::default(),
            traffic: Mutex::default(),
            has_traffic: Notify::new(),
            bottlenecks: Mutex::default(),
            began: Instant::now(),
        }
    }
}

impl Direction {
    fn of(self, both: Conditions) -> Conditions {
        both.with(match self {
            Self::Up => both.up,
            Self::Down => both.down,
        })
    }
}

impl RelayState {
    fn conditions(&self, direction: Direction) -> Conditions {
        direction.of(self.route().conditions)
    }

    /// How long `bytes` queue at the cap and then take to pass it, unless they would queue too long.
    fn pass_cap(
        &self,
        direction: Direction,
        bytes: usize,
        longest: Duration,
    ) -> Option<(Duration, Duration)> {
        let kbps = self.conditions(direction).bandwidth_kbps;
        let bottleneck = &mut lock(&self.player.bottlenecks)[direction as usize];
        let queued = bottleneck.queue(self.player.began.elapsed(), kbps);
        (queued <= longest).then(|| (queued, bottleneck.take(bytes)))
    }

    fn route(&self) -> Route {
        *self.route.borrow()
    }

    fn count(&self, change: impl FnOnce(&mut Traffic)) {
        change(&mut lock(&self.player.traffic));
        self.player.has_traffic.notify_one();
    }

    fn count_packet(&self, bytes: usize, is_lost: bool) {
        self.count(|traffic| {
            traffic.packets += 1;
            traffic.bytes += bytes as u64;
            traffic.lost += u64::from(is_lost);
        });
    }
}

async fn report(id: EditorId, player: Arc<Player>, inputs: Inputs) {
    let mut overflowed = 0;
    loop {
        player.has_traffic.notified().await;
        tokio::time::sleep(REPORTING).await;
        let traffic = *lock(&player.traffic);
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

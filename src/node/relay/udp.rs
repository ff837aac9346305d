//! Relays datagrams. Each socket of the game gets one of its own towards the server.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use playsync_node::relays::shaper::{LONGEST_QUEUE, datagram_delay};
use socket2::SockRef;
use tokio::net::UdpSocket;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use xxhash_rust::xxh3::xxh3_64;

use super::{Direction, FIRST_DYNAMIC_PORT, HELD_BYTES, LEAST_BYTES, RelayState};
use crate::node::descriptors;

/// Sockets of the game that are served at once. One more displaces the longest idle.
const FLOWS: usize = 32;
const LONGEST_DATAGRAM: usize = 1 << 16;
/// Room for a burst while this thread serves another player.
const RECEIVE_BUFFER: usize = 1 << 20;

struct Flow {
    game: SocketAddr,
    server: SocketAddr,
    socket: Arc<UdpSocket>,
    /// Forwards the server's answers, until it is dropped.
    _answers: JoinSet<()>,
}

/// One way through the relay.
struct Lane {
    direction: Direction,
    relay: Arc<RelayState>,
    room: Arc<Semaphore>,
    rng: fastrand::Rng,
}

pub(super) async fn serve(socket: UdpSocket, relay: Arc<RelayState>) {
    // If this fails, the system's default size will do.
    let _ = SockRef::from(&socket).set_recv_buffer_size(RECEIVE_BUFFER);
    let socket = Arc::new(socket);
    let room = Arc::new(Semaphore::new(HELD_BYTES));
    let lane = |direction| Lane {
        direction,
        relay: relay.clone(),
        room: room.clone(),
        rng: fastrand::Rng::new(),
    };
    let mut outward = lane(Direction::Up);
    let mut flows = VecDeque::<Flow>::new();
    let mut buffer = vec![0; LONGEST_DATAGRAM];
    let mut game_ended = relay.player.game_ended.subscribe();
    loop {
        let received = tokio::select! {
            // What a game sent before it ended still leaves by its own flow.
            biased;
            received = socket.recv_from(&mut buffer) => received,
            _ = game_ended.changed() => {
                flows.clear();
                continue;
            }
        };
        // An error only says that an earlier datagram found nobody.
        let Ok((length, game)) = received else { continue };
        let Some(server) = relay.route().server else {
            relay.count_packet(length, true);
            continue;
        };
        flows.retain(|flow| flow.server == server);
        let known = flows.iter().position(|flow| flow.game == game).and_then(|at| flows.remove(at));
        let Ok(flow) = known
            .map_or_else(|| Flow::open(game, server, socket.clone(), lane(Direction::Down)), Ok)
        else {
            relay.count(|traffic| traffic.overflowed += 1);
            continue;
        };
        outward.send(&buffer[..length], &flow.socket, None);
        flows.push_front(flow);
        flows.truncate(FLOWS);
    }
}

impl Flow {
    fn open(
        game: SocketAddr,
        server: SocketAddr,
        local: Arc<UdpSocket>,
        mut inward: Lane,
    ) -> io::Result<Self> {
        descriptors::check_room()?;
        let any = if server.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let own = if server.ip().is_loopback() { server.ip() } else { any };
        let bind = |port| std::net::UdpSocket::bind((own, port));
        let socket = bind(outward_port(game, local.local_addr()?)).or_else(|_| bind(0))?;
        // From here on, only the server is heard.
        socket.connect(server)?;
        socket.set_nonblocking(true)?;
        let _ = SockRef::from(&socket).set_recv_buffer_size(RECEIVE_BUFFER);
        let socket = Arc::new(UdpSocket::from_std(socket)?);
        let from_server = socket.clone();
        let mut answers = JoinSet::new();
        answers.spawn(async move {
            let mut buffer = vec![0; LONGEST_DATAGRAM];
            loop {
                if let Ok(length) = from_server.recv(&mut buffer).await {
                    inward.send(&buffer[..length], &local, Some(game));
                }
            }
        });
        Ok(Self { game, server, socket, _answers: answers })
    }
}

/// A server knows a player by its port. This gives the same one again after the node has restarted.
fn outward_port(game: SocketAddr, relay: SocketAddr) -> u16 {
    let hash = xxh3_64(&[game.port().to_le_bytes(), relay.port().to_le_bytes()].concat());
    FIRST_DYNAMIC_PORT | hash as u16
}

impl Lane {
    /// Sends `bytes` when the conditions say, if they do, `to` an address or to the socket's own peer.
    fn send(&mut self, bytes: &[u8], socket: &Arc<UdpSocket>, to: Option<SocketAddr>) {
        let delay = datagram_delay(self.relay.conditions(self.direction), &mut self.rng);
        self.relay.count_packet(bytes.len(), delay.is_none());
        let Some(delay) = delay else { return };
        let Some((queued, passing)) =
            self.relay.pass_cap(self.direction, bytes.len(), LONGEST_QUEUE)
        else {
            return self.relay.count(|traffic| traffic.overflowed += 1);
        };
        if !queued.is_zero() {
            self.relay.count(|traffic| traffic.queued += 1);
        }
        let delay = delay + queued + passing;
        if delay.is_zero() {
            return transmit(bytes, socket, to, &self.relay);
        }
        let Ok(held) =
            self.room.clone().try_acquire_many_owned(bytes.len().max(LEAST_BYTES) as u32)
        else {
            return self.relay.count(|traffic| traffic.overflowed += 1);
        };
        let bytes = bytes.to_vec();
        let socket = socket.clone();
        let relay = Arc::downgrade(&self.relay);
        self.relay.delay_line.at(Instant::now() + delay, move || {
            relay.upgrade().inspect(|relay| transmit(&bytes, &socket, to, relay));
            drop(held);
        });
    }
}

/// Sends without tokio, which would refuse until its thread has seen that the socket is writable.
fn transmit(bytes: &[u8], socket: &UdpSocket, to: Option<SocketAddr>, relay: &RelayState) {
    let socket = SockRef::from(socket);
    let send = || to.map_or_else(|| socket.send(bytes), |to| socket.send_to(bytes, &to.into()));
    // The first error may be an earlier datagram's, which found the server's port closed.
    if send().or_else(|_| send()).is_err() {
        relay.count(|traffic| traffic.overflowed += 1);
    }
}

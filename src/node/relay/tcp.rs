//! Relays connections. Their bytes are delayed and stalled, but never dropped or reordered.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use playsync_node::relays::shaper::{stream_delay, stream_turn};
use playsync_protocol::network::Conditions;
use socket2::SockRef;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, sleep_until, timeout};

use super::{Direction, HELD_BYTES, LEAST_BYTES, RelayState};
use crate::node::descriptors;

/// Connections of one player. One more is closed.
const CONNECTIONS: usize = 32;
const BACKLOG: u32 = 128;
const PIECE_BYTES: usize = 16 << 10;
/// The wait after `accept` has failed, as it does without free descriptors.
const AFTER_AN_ERROR: Duration = Duration::from_millis(100);
/// How long a connection that is over stays open, for its last bytes to be read.
const LINGER: Duration = Duration::from_secs(2);

/// Whether a new connection could reach the server.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Open,
    Shut,
}

/// Holds the port of `address` without listening, so that connections to it are refused.
pub(super) fn reserve(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    // Earlier connections still have the port. Windows does not mind those, and there the option
    // would let other programs take it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

/// Listens while a connection could succeed. The system completes one before it is accepted, so
/// there is no other way to refuse it.
pub(super) async fn serve(first: TcpSocket, address: SocketAddr, relay: Arc<RelayState>) {
    let mut connections = JoinSet::new();
    let mut reserved = Ok(first);
    loop {
        wait_for_way(&relay, Way::Open).await;
        match reserved.and_then(|socket| socket.listen(BACKLOG)) {
            Ok(listener) => tokio::select! {
                () = wait_for_way(&relay, Way::Shut) => {}
                () = accept(&listener, &mut connections, &relay) => {}
            },
            Err(_) => sleep(AFTER_AN_ERROR).await,
        }
        reserved = reserve(address);
    }
}

async fn wait_for_way(relay: &RelayState, wanted: Way) {
    let mut routes = relay.route.subscribe();
    let mut since = Instant::now().into();
    loop {
        let route = *routes.borrow_and_update();
        let (is_open, good_until) = match route.server {
            _ if route.conditions.has_cut() => (false, None),
            _ if !route.follows_server => (true, None),
            None => (false, None),
            Some(server) => {
                let sighting = relay.servers.look(server, since).await;
                (sighting.may_listen, Some(sighting.good_until))
            }
        };
        if is_open == (wanted == Way::Open) {
            return;
        }
        tokio::select! {
            _ = routes.changed() => since = Instant::now().into(),
            () = sleep_until(good_until.unwrap_or(since)), if good_until.is_some() => {}
        }
    }
}

async fn accept(listener: &TcpListener, connections: &mut JoinSet<()>, relay: &Arc<RelayState>) {
    loop {
        let accepted = listener.accept().await;
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((game, _))
                if connections.len() < CONNECTIONS && descriptors::check_room().is_ok() =>
            {
                connections.spawn(carry(game, relay.clone()));
            }
            Ok((game, _)) => {
                reset(game);
                relay.count(|traffic| traffic.overflowed += 1);
            }
            Err(_) => sleep(AFTER_AN_ERROR).await,
        }
    }
}

/// Each way runs to its own end, so what one side said before it closed reaches the other.
async fn carry(mut game: TcpStream, relay: Arc<RelayState>) {
    let mut game_ended = relay.player.game_ended.subscribe();
    let Ok(mut server) = dial(&relay).await else { return reset(game) };
    // If this fails, the connections are only slower.
    let _ = (game.set_nodelay(true), server.set_nodelay(true));
    let (from_game, to_game) = game.split();
    let (from_server, to_server) = server.split();
    let is_sent = watch::Sender::new(false);
    let outward = async {
        pump(from_game, to_server, Direction::Up, &relay).await;
        is_sent.send_replace(true);
    };
    let both = async { tokio::join!(outward, pump(from_server, to_game, Direction::Down, &relay)) };
    // A server may never close its end, a cut may never be restored, and a cap may take hours.
    let is_abandoned = async {
        let _ = game_ended.changed().await;
        let mut is_sent = is_sent.subscribe();
        let mut routes = relay.route.subscribe();
        let is_slow = |up: Conditions| up.cut || up.bandwidth_kbps > 0.0;
        tokio::select! {
            _ = is_sent.wait_for(|is_sent| *is_sent) => {}
            _ = routes.wait_for(|route| is_slow(Direction::Up.of(route.conditions))) => {}
        }
        sleep(LINGER).await;
    };
    tokio::select! {
        _ = both => {}
        () = is_abandoned => {}
    }
}

async fn dial(relay: &RelayState) -> io::Result<TcpStream> {
    let route = relay.route();
    let server = route.server.filter(|_| !route.conditions.has_cut());
    TcpStream::connect(server.ok_or(io::ErrorKind::NotConnected)?).await
}

/// Ends a connection as a failure. A plain close would look like the server's own.
fn reset(game: TcpStream) {
    let _ = SockRef::from(&game).set_linger(Some(Duration::ZERO));
}

/// Carries one way to its end. While it is full, the sender waits.
async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    direction: Direction,
    relay: &RelayState,
) {
    let room = Semaphore::new(HELD_BYTES);
    let (pieces, mut queue) = mpsc::unbounded_channel();
    let read = async {
        let mut buffer = vec![0; PIECE_BYTES];
        let mut rng = fastrand::Rng::new();
        loop {
            // A reset reaches the other side as an end, after all that came before it.
            let length = from.read(&mut buffer).await.unwrap_or(0);
            let (delay, is_lost) = stream_delay(relay.conditions(direction), &mut rng);
            let due = Instant::now() + delay;
            let held = room.acquire_many(length.max(LEAST_BYTES) as u32).await;
            let _ = pieces.send((due, buffer[..length].to_vec(), held));
            if length == 0 {
                return io::Result::Ok(());
            }
            relay.count_packet(length, is_lost);
        }
    };
    let write = async {
        let mut capped_until: Option<Instant> = None;
        while let Some((due, bytes, _held)) = queue.recv().await {
            relay.delay_line.sleep_until(due).await;
            wait_out_cut(direction, relay).await;
            if bytes.is_empty() {
                break;
            }
            if capped_until.is_some_and(|until| due < until) {
                relay.count(|traffic| traffic.queued += 1);
            }
            let mut rest = bytes.as_slice();
            while !rest.is_empty() {
                let length =
                    stream_turn(relay.conditions(direction).bandwidth_kbps).min(rest.len());
                let (queued, passing) =
                    relay.pass_cap(direction, length, Duration::MAX).unwrap_or_default();
                if !passing.is_zero() {
                    relay
                        .delay_line
                        .sleep_until(*capped_until.insert(Instant::now() + queued + passing))
                        .await;
                }
                to.write_all(&rest[..length]).await?;
                rest = &rest[length..];
            }
        }
        to.shutdown().await
    };
    if tokio::try_join!(read, write).is_err() {
        // The receiver has gone. Closing on unread bytes would reset the sender's connection, and
        // could take the receiver's last words with it.
        let _ = timeout(LINGER, tokio::io::copy(&mut from, &mut tokio::io::sink())).await;
    }
}

async fn wait_out_cut(direction: Direction, relay: &RelayState) {
    // The sender is the relay's own, so this cannot fail.
    let _ = relay.route.subscribe().wait_for(|route| !direction.of(route.conditions).cut).await;
}

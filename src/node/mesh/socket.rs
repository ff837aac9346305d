//! The UDP socket under QUIC, on every system. No error ends it.
//!
//! quinn's own needs ECN, which Wine and Proton lack, and spins on an error that does not go away.

use std::io::{self, ErrorKind, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use quinn::udp::{EcnCodepoint, RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use quinn_udp::{BATCH_SIZE, UdpSocketState};
use socket2::{Domain, SockRef, Type};
use tokio::io::Interest;
use tokio::net::UdpSocket;
use tokio::time::{Sleep, sleep};
use tracing::debug;

use crate::sync::lock;

/// The defaults overflow when a few dozen nodes start at once.
const BUFFER_BYTES: usize = 4 << 20;
/// Windows fails one receive for each ICMP error. With more in a row, the socket itself is broken.
const ERRORS_IN_A_ROW: usize = 256;
const REOPEN_DELAY: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub(super) struct Socket {
    address: SocketAddr,
    may_fragment: bool,
    receive_segments: usize,
    state: Mutex<State>,
}

#[derive(Debug)]
enum State {
    Open(Open),
    ClosedUntil(Pin<Box<Sleep>>),
}

#[derive(Debug)]
struct Open {
    socket: UdpSocket,
    /// Batches, and the address that a datagram came to. Wine has none for an IPv4 socket.
    options: Option<UdpSocketState>,
}

#[derive(Debug)]
struct AlwaysWritable;

impl Socket {
    /// An IPv6 address that is unspecified takes IPv4 too.
    pub(super) fn bind(address: SocketAddr) -> io::Result<Self> {
        let open = Open::bind(address)?;
        Ok(Self {
            address: open.socket.local_addr()?,
            may_fragment: open.options.as_ref().is_none_or(UdpSocketState::may_fragment),
            receive_segments: open.options.as_ref().map_or(1, UdpSocketState::gro_segments),
            state: Mutex::new(State::Open(open)),
        })
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    /// What cannot be sent now is lost, as on the wire. Waiting for room would hold up every link.
    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        if let State::Open(open) = &*lock(&self.state)
            && let Err(error) = open.send(transmit)
        {
            debug!(%error, to = %transmit.destination, "a datagram was not sent");
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut state = lock(&self.state);
        loop {
            let reopened = match &mut *state {
                State::Open(open) => match ready!(open.poll_recv(context, buffers, metas)) {
                    Ok(count) => return Poll::Ready(Ok(count)),
                    Err(error) => Err(error),
                },
                State::ClosedUntil(delay) => {
                    ready!(delay.as_mut().poll(context));
                    Open::bind(self.address)
                }
            };
            *state = reopened.map_or_else(State::closed_by, State::Open);
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }

    fn max_transmit_segments(&self) -> usize {
        let State::Open(open) = &*lock(&self.state) else { return 1 };
        open.options.as_ref().map_or(1, UdpSocketState::max_gso_segments)
    }

    fn max_receive_segments(&self) -> usize {
        self.receive_segments
    }

    fn may_fragment(&self) -> bool {
        self.may_fragment
    }
}

impl State {
    fn closed_by(error: io::Error) -> Self {
        debug!(%error, "the socket for other nodes has failed, and will be bound again");
        Self::ClosedUntil(Box::pin(sleep(REOPEN_DELAY)))
    }
}

impl Open {
    fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        // Linux grants what it allows of a request; macOS refuses one that is too large.
        let sizes = || (0..5).map(|halved| BUFFER_BYTES >> halved);
        let _ = sizes().find(|&bytes| socket.set_recv_buffer_size(bytes).is_ok());
        let _ = sizes().find(|&bytes| socket.set_send_buffer_size(bytes).is_ok());
        socket.bind(&address.into())?;
        socket.set_nonblocking(true)?;
        let options = UdpSocketState::new((&socket).into())
            .inspect_err(|error| debug!(%error, "the socket is a plain one"))
            .ok();
        Ok(Self { socket: UdpSocket::from_std(socket.into())?, options })
    }

    fn send(&self, transmit: &Transmit) -> io::Result<()> {
        let &Transmit { destination, ecn, contents, segment_size, src_ip } = transmit;
        let Some(options) = &self.options else {
            return SockRef::from(&self.socket).send_to(contents, &destination.into()).map(drop);
        };
        let ecn = ecn.and_then(|ecn| quinn_udp::EcnCodepoint::from_bits(ecn as u8));
        let transmit = quinn_udp::Transmit { destination, ecn, contents, segment_size, src_ip };
        options.try_send((&self.socket).into(), &transmit)
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut received = [quinn_udp::RecvMeta::default(); BATCH_SIZE];
        let mut errors = 0;
        let count = loop {
            ready!(self.socket.poll_recv_ready(context))?;
            match self.try_recv(buffers, &mut received) {
                Ok(count) => break count,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(_) if errors < ERRORS_IN_A_ROW => errors += 1,
                Err(error) => return Poll::Ready(Err(error)),
            }
        };
        for (meta, received) in metas.iter_mut().zip(&received[..count]) {
            let &quinn_udp::RecvMeta { addr, len, stride, ecn, dst_ip, .. } = received;
            let ecn = ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            *meta = RecvMeta { addr, len, stride, ecn, dst_ip };
        }
        Poll::Ready(Ok(count))
    }

    fn try_recv(
        &self,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [quinn_udp::RecvMeta],
    ) -> io::Result<usize> {
        let Some(options) = &self.options else {
            let meta = &mut metas[0];
            (meta.len, meta.addr) = self.socket.try_recv_from(&mut buffers[0])?;
            meta.stride = meta.len;
            return Ok(1);
        };
        self.socket
            .try_io(Interest::READABLE, || options.recv((&self.socket).into(), buffers, metas))
    }
}

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;
    use std::net::Ipv4Addr;

    use super::*;

    fn on_loopback() -> Socket {
        Socket::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap()
    }

    fn send(from: &Socket, destination: SocketAddr, contents: &[u8]) {
        let transmit =
            Transmit { destination, ecn: None, contents, segment_size: None, src_ip: None };
        from.try_send(&transmit).unwrap();
    }

    /// Sends until one arrives.
    async fn deliver(from: &Socket, to: &Socket) {
        let mut buffer = [0; 64];
        let mut meta = [RecvMeta::default()];
        for _ in 0..200 {
            send(from, to.address, b"hello");
            let buffers = &mut [IoSliceMut::new(&mut buffer)];
            let receive = poll_fn(|context| to.poll_recv(context, buffers, &mut meta));
            if let Ok(count) = tokio::time::timeout(Duration::from_millis(50), receive).await {
                assert_eq!((count.unwrap(), meta[0].addr), (1, from.address));
                return assert_eq!(&buffer[..meta[0].len], b"hello");
            }
        }
        panic!("nothing arrived");
    }

    #[tokio::test]
    async fn an_icmp_error_does_not_end_it() {
        let ours = on_loopback();
        let gone = on_loopback().address;
        // Only Windows reports these errors on a socket that is not connected.
        if let State::Open(open) = &*lock(&ours.state) {
            SockRef::from(&open.socket).connect(&gone.into()).unwrap();
            SockRef::from(&open.socket).send(b"anyone?").unwrap();
        }
        deliver(&Socket::bind(gone).unwrap(), &ours).await;
    }

    #[tokio::test]
    async fn after_a_failure_it_takes_its_port_again_once_that_is_free() {
        let ours = on_loopback();
        let theirs = on_loopback();
        *lock(&ours.state) = State::closed_by(ErrorKind::NetworkDown.into());
        send(&ours, theirs.address, b"lost");
        let squatter = std::net::UdpSocket::bind(ours.address).unwrap();
        let leaving = async {
            sleep(2 * REOPEN_DELAY).await;
            drop(squatter);
        };
        tokio::join!(leaving, deliver(&theirs, &ours));
        deliver(&ours, &theirs).await;
    }
}

//! A second stream on a link, behind the first, for a thread that blocks on it.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::thread;
use std::time::Duration;

use quinn::{Connection, RecvStream, SendStream};
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::source::Latest;
use crate::node::mesh::widen_for_files;
use crate::sync::lock;
use crate::transfer;

const BUFFER_BYTES: usize = 64 << 10;
/// The delay that files may add to a link's round trip, and so to games on the same network.
const QUEUEING: Duration = Duration::from_millis(15);

/// Lets the other end of a connection read a source, until it is dropped.
pub(super) struct Serving(#[expect(dead_code, reason = "it is held, not read")] watch::Sender<()>);

/// Waits on a thread that is not the runtime's, until the other end of its channel is dropped.
#[derive(Clone)]
pub(super) struct Waiter {
    runtime: Handle,
    wanted: watch::Receiver<()>,
}

pub(super) struct Reader(RecvStream, Waiter);

pub(super) struct Writer {
    stream: SendStream,
    waiter: Waiter,
    connection: Connection,
    least_round_trip: Duration,
}

impl Serving {
    pub(super) fn start(connection: Connection, latest: Latest) -> Self {
        widen_for_files(&connection);
        let (guard, mut waiter) = Waiter::new();
        thread::spawn(move || {
            while let Ok(streams) = waiter.wait(connection.accept_bi()) {
                let (mut requests, mut replies) = waiter.wrap(&connection, streams);
                let ended = transfer::serve(&mut requests, &mut replies, || lock(&latest).clone());
                tracing::debug!(?ended, "a stream of files has ended");
            }
        });
        Self(guard)
    }
}

impl Waiter {
    /// Call it within the runtime.
    pub(super) fn new() -> (watch::Sender<()>, Self) {
        let (guard, wanted) = watch::channel(());
        (guard, Self { runtime: Handle::current(), wanted })
    }

    /// Opens a stream to a machine that serves files.
    pub(super) fn open(
        &mut self,
        connection: &Connection,
    ) -> io::Result<(BufReader<Reader>, BufWriter<Writer>)> {
        widen_for_files(connection);
        let streams = self.wait(connection.open_bi())?;
        Ok(self.wrap(connection, streams))
    }

    fn wrap(
        &self,
        connection: &Connection,
        (stream, recv): (SendStream, RecvStream),
    ) -> (BufReader<Reader>, BufWriter<Writer>) {
        // It fails only if the stream has ended, as every write then does.
        let _ = stream.set_priority(-1);
        let writer = Writer {
            stream,
            waiter: self.clone(),
            connection: connection.clone(),
            least_round_trip: connection.rtt(),
        };
        let reader = BufReader::with_capacity(BUFFER_BYTES, Reader(recv, self.clone()));
        (reader, BufWriter::with_capacity(BUFFER_BYTES, writer))
    }

    fn wait<T, E>(&mut self, work: impl Future<Output = Result<T, E>>) -> io::Result<T> {
        let done = self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = self.wanted.changed() => None,
                result = work => result.ok(),
            }
        });
        done.ok_or(io::ErrorKind::ConnectionAborted.into())
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.1.wait(self.0.read(buffer))?.unwrap_or(0))
    }
}

impl Write for Writer {
    /// Links ignore congestion, so this yields by itself when a queue builds up on the way.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let round_trip = self.connection.rtt();
        self.least_round_trip = self.least_round_trip.min(round_trip);
        thread::sleep(round_trip.saturating_sub(self.least_round_trip + QUEUEING));
        self.waiter.wait(self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

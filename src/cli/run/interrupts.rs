//! Ctrl-C and SIGTERM, turned into a closed connection so that any wait for the node ends.

use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{io, thread};

use crate::cli::Context;
use crate::client::{self, Client};
use crate::sync::lock;

#[derive(Clone, Default)]
pub(super) struct Interrupts(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    count: u32,
    connection: Option<TcpStream>,
}

impl Interrupts {
    pub(super) fn catch() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (mut first, mut second) = runtime.block_on(async { signals() })?;
        let interrupts = Self::default();
        let shared = interrupts.clone();
        let listen = async move {
            loop {
                tokio::select! {
                    _ = first.recv() => {}
                    _ = second.recv() => {}
                }
                let mut state = shared.lock();
                state.count += 1;
                state.connection.take().map(|connection| connection.shutdown(Shutdown::Both));
            }
        };
        thread::Builder::new()
            .name("interrupts".to_owned())
            .spawn(move || runtime.block_on(listen))?;
        Ok(interrupts)
    }

    pub(super) fn count(&self) -> u32 {
        self.lock().count
    }

    /// A connection that closes as soon as there have been more than `seen` interrupts.
    pub(super) fn connect(&self, context: &Context, seen: u32) -> Result<Client, client::Error> {
        let client = context.connect()?;
        let mut state = self.lock();
        state.connection = client.socket().ok();
        if state.count > seen { Err(client::Error::Closed) } else { Ok(client) }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }
}

#[cfg(unix)]
fn signals() -> io::Result<(tokio::signal::unix::Signal, tokio::signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
}

#[cfg(windows)]
fn signals() -> io::Result<(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak)> {
    Ok((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?))
}

//! Ctrl-C, SIGTERM and a lost terminal, turned into a closed connection so that any wait for the node ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{io, thread};

#[cfg(unix)]
use tokio::signal::unix::Signal;
#[cfg(windows)]
use tokio::signal::windows;

use crate::cli::Context;
use crate::client::{self, Client};

#[derive(Clone, Default)]
pub(super) struct Interrupts(Arc<AtomicU32>);

impl Interrupts {
    pub(super) fn catch() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (mut first, mut second, mut hangup) = runtime.block_on(async { signals() })?;
        let interrupts = Self::default();
        let count = interrupts.0.clone();
        let listen = async move {
            loop {
                let is_hangup = tokio::select! {
                    _ = first.recv() => false,
                    _ = second.recv() => false,
                    Some(()) = async { hangup.as_mut()?.recv().await } => true,
                };
                // A closing terminal may send SIGHUP twice, which must not count as a second
                // interrupt.
                if is_hangup {
                    count.fetch_max(1, Relaxed);
                } else {
                    count.fetch_add(1, Relaxed);
                }
            }
        };
        thread::Builder::new()
            .name("interrupts".to_owned())
            .spawn(move || runtime.block_on(listen))?;
        Ok(interrupts)
    }

    pub(super) fn count(&self) -> u32 {
        self.0.load(Relaxed)
    }

    /// A connection that closes as soon as there have been more than `seen` interrupts.
    pub(super) fn connect(&self, context: &Context, seen: u32) -> Result<Client, client::Error> {
        let this = self.clone();
        Ok(context.connect()?.cancelled_when(move || this.count() > seen))
    }
}

#[cfg(unix)]
fn signals() -> io::Result<(Signal, Signal, Option<Signal>)> {
    use std::io::IsTerminal;

    use tokio::signal::unix::{SignalKind, signal};
    // `nohup` takes the terminal away, and its SIGHUP must stay ignored.
    let has_terminal = io::stdout().is_terminal() || io::stderr().is_terminal();
    let hangup = has_terminal.then(|| signal(SignalKind::hangup())).transpose()?;
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, hangup))
}

#[cfg(windows)]
fn signals() -> io::Result<(windows::CtrlC, windows::CtrlBreak, Option<windows::CtrlClose>)> {
    Ok((windows::ctrl_c()?, windows::ctrl_break()?, Some(windows::ctrl_close()?)))
}

//! The ways in which each system tells a process to end.

use std::io;
use std::sync::Arc;

use tokio::sync::Notify;

/// Notifies `stop` of the first such signal.
#[cfg(unix)]
pub(super) fn forward_to(stop: Arc<Notify>) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    // SIGHUP keeps its disposition, so that `nohup playsync node` outlives its terminal.
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        stop.notify_one();
    });
    Ok(())
}

/// Notifies `stop` of the first such signal.
#[cfg(windows)]
pub(super) fn forward_to(stop: Arc<Notify>) -> io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    let mut c = ctrl_c()?;
    let mut pause = ctrl_break()?;
    let mut close = ctrl_close()?;
    let mut shutdown = ctrl_shutdown()?;
    tokio::spawn(async move {
        tokio::select! {
            _ = c.recv() => {}
            _ = pause.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
        stop.notify_one();
    });
    Ok(())
}

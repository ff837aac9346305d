use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use portable_pty::Child as PtyChild;
use rustix::io::Errno;
use rustix::process::{self as sys, Pid, Signal, WaitOptions};
use tokio::signal::unix::{SignalKind, signal};

use crate::process::{Exit, ProcessId, ProcessIdExt};

/// Asks a launched program, which leads its process group, to exit.
pub(crate) fn terminate_group(leader: ProcessId) -> io::Result<()> {
    let Some(group) = pid(leader.pid).filter(|_| leader.is_running()) else { return Ok(()) };
    unless_gone(sys::kill_process_group(group, Signal::TERM))
}

pub(crate) fn terminate(id: ProcessId) -> io::Result<()> {
    send(id, Signal::TERM)
}

/// A signal reaches a program with windows too.
pub(crate) fn close_windows(_: ProcessId) -> bool {
    false
}

/// There are no jobs here: orphans become the keeper's children, or are known by their mark.
pub(crate) fn held_by(_mark: &str) -> Vec<u32> {
    Vec::new()
}

/// Keeps a process from starting others while its tree is collected.
pub(crate) fn suspend(id: ProcessId) {
    // If this fails, the kill fails too and reports the error.
    let _ = send(id, Signal::STOP);
}

pub(crate) fn kill(id: ProcessId) -> io::Result<()> {
    send(id, Signal::KILL)
}

#[cfg(any(test, not(target_os = "linux")))]
pub(crate) fn group_of(process: u32) -> Option<u32> {
    // Linux gives 0 for a kernel thread, which `getpgid` takes for impossible.
    let process = pid(process).filter(|_| !cfg!(target_os = "linux"))?;
    sys::getpgid(Some(process)).ok()?.as_raw_pid().try_into().ok()
}

/// A keeper is known by its name, which a renamed file and `/proc/self/exe` would not give it.
pub(crate) fn spawn_keeper(command: &mut Command) -> io::Result<Child> {
    command.arg0("playsync").spawn()
}

/// Outside the terminal's foreground group, it hears neither Ctrl-C nor a hang-up.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    spawn_keeper(command.process_group(0))
}

/// Frees the keeper from the node's terminal, and from a `killall playsync`.
pub(crate) fn become_keeper(_mark: &str) -> io::Result<()> {
    sys::setsid()?;
    // Orphans then become the keeper's children, and stay in the tree. If this fails, they are
    // found by their mark.
    #[cfg(target_os = "linux")]
    let _ = sys::set_child_subreaper(Some(sys::getpid()));
    // The handlers outlive the runtime. Unlike ignored signals, children do not inherit them.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _entered = runtime.enter();
    for kind in [SignalKind::terminate(), SignalKind::hangup(), SignalKind::interrupt()] {
        drop(signal(kind)?);
    }
    // The node's parent may have ignored SIGCHLD, and `wait` would then get no exit status.
    drop(signal(SignalKind::child())?);
    Ok(())
}

pub(crate) fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// Calls `exited` when `child` exits, and returns when no adopted orphan is left either.
pub(crate) fn wait_for_all(child: Box<dyn PtyChild>, _mark: &str, exited: impl FnOnce(Exit)) {
    let child = child.process_id().and_then(pid);
    let mut exited = Some(exited);
    loop {
        match sys::wait(WaitOptions::empty()) {
            Ok(Some((pid, status)))
                if Some(pid) == child
                    && let Some(exited) = exited.take() =>
            {
                let signal = status.terminating_signal().map(Exit::Signal);
                exited(signal.unwrap_or(Exit::Code(status.exit_status().unwrap_or(0))));
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

/// macOS starts a program with 256, and a node needs one for each dial, editor and command.
pub(crate) fn allow_more_descriptors() {
    const ENOUGH: u64 = 4096;
    let limit = sys::getrlimit(sys::Resource::Nofile);
    if limit.current.is_some_and(|current| current < 1024) {
        let current = Some(limit.maximum.map_or(ENOUGH, |most| most.min(ENOUGH)));
        // If the limit cannot be raised, a node still serves a small studio.
        let _ = sys::setrlimit(sys::Resource::Nofile, sys::Rlimit { current, ..limit });
    }
}

fn send(id: ProcessId, signal: Signal) -> io::Result<()> {
    let pid = pid(id.pid).ok_or(io::ErrorKind::PermissionDenied)?;
    // A pidfd that is opened before the check cannot come to mean another process.
    #[cfg(target_os = "linux")]
    if let Ok(pinned) = sys::pidfd_open(pid, sys::PidfdFlags::empty())
        && id.is_running()
    {
        return unless_gone(sys::pidfd_send_signal(pinned, signal));
    }
    if id.is_running() { unless_gone(sys::kill_process(pid, signal)) } else { Ok(()) }
}

/// To `kill`, the numbers below 2 mean whole groups of processes, or `init`.
fn pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(pid).ok().filter(|pid| *pid > 1)?)
}

fn unless_gone(result: rustix::io::Result<()>) -> io::Result<()> {
    if result == Err(Errno::SRCH) { Ok(()) } else { Ok(result?) }
}

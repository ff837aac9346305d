#![allow(unsafe_code, reason = "the standard library reaches only its own children")]

mod desktop;
mod job;

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;
use std::{io, thread};

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{
    AttachConsole, CTRL_BREAK_EVENT, FreeConsole, GenerateConsoleCtrlEvent,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess,
    PROCESS_ACCESS_RIGHTS, PROCESS_TERMINATE, TerminateProcess,
};

pub(crate) use self::desktop::close_windows;
pub(crate) use self::job::held_by;
use crate::process::{Exit, ProcessId, ProcessIdExt, keeper};

const SURVIVOR_CHECK: Duration = Duration::from_secs(1);

/// Asks a launched program, which leads its process group, to exit.
pub(crate) fn terminate_group(leader: ProcessId) -> io::Result<()> {
    let Ok(_pinned) = open(leader.pid, PROCESS_TERMINATE) else { return Ok(()) };
    if leader.is_running() {
        keeper::interrupt(leader.pid).map_err(io::Error::other)
    } else {
        Ok(())
    }
}

/// Asks a process to exit. One without a window cannot be asked by itself.
pub(crate) fn terminate(id: ProcessId) -> io::Result<()> {
    close_windows(id);
    Ok(())
}

/// Sends Ctrl-Break. It costs the caller its own console, so a helper process does it.
pub(crate) fn interrupt(group: u32) -> io::Result<()> {
    // SAFETY: none of these touches memory of ours.
    succeeded(unsafe {
        FreeConsole();
        AttachConsole(group) != 0 && GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, group) != 0
    })
}

/// Windows documents no call for this. A child that is started during a kill is in the job.
pub(crate) fn suspend(_: ProcessId) {}

pub(crate) fn kill(id: ProcessId) -> io::Result<()> {
    let handle = open(id.pid, PROCESS_TERMINATE);
    if !id.is_running() {
        return Ok(());
    }
    let handle = handle?;
    // SAFETY: the handle is open, with the right to terminate.
    succeeded(unsafe { TerminateProcess(handle.as_raw_handle(), 1) } != 0)
}

pub(crate) fn group_of(_: u32) -> Option<u32> {
    None
}

/// Gives the keeper a hidden console, and takes it out of the node's job where that is allowed.
pub(crate) fn spawn_keeper(command: &mut Command) -> io::Result<Child> {
    withhold_streams();
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    let free = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
    free.or_else(|_| command.creation_flags(flags).spawn())
}

pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    spawn_keeper(command)
}

/// Enters a job, in which all that descends from this process is born.
pub(crate) fn become_keeper(mark: &str) -> io::Result<()> {
    withhold_streams();
    // If this fails, descendants are still found by their parents and marks.
    let _ = job::enter(mark);
    Ok(())
}

pub(crate) fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()
}

/// Calls `exited` when `child` exits, and returns when the job has no other process either.
pub(crate) fn wait_for_all(
    mut child: Box<dyn portable_pty::Child>,
    mark: &str,
    exited: impl FnOnce(Exit),
) {
    if let Ok(status) = child.wait() {
        exited(Exit::Code(status.exit_code().cast_signed()));
    }
    // The job's name lasts only as long as this process.
    while held_by(mark).len() > 1 {
        thread::sleep(SURVIVOR_CHECK);
    }
}

/// While the handle is open, the pid is given to no other process.
pub(crate) fn open(pid: u32, rights: PROCESS_ACCESS_RIGHTS) -> io::Result<OwnedHandle> {
    // SAFETY: the result is a new handle, or null.
    unsafe { own(OpenProcess(rights, 0, pid)) }
}

/// A child inherits every handle that may be inherited. One that outlives this process would hold
/// its output open, and whoever reads that would wait for ever.
fn withhold_streams() {
    let input = io::stdin();
    let output = io::stdout();
    let errors = io::stderr();
    for stream in [input.as_raw_handle(), output.as_raw_handle(), errors.as_raw_handle()] {
        // SAFETY: it touches no memory of ours, and fails for a stream that is missing.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// # Safety
///
/// `handle` has just been opened, or is null because that failed.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: as the caller promises.
    unsafe { HandleOrNull::from_raw_handle(handle) }
        .try_into()
        .map_err(|_| io::Error::last_os_error())
}

fn succeeded(has_succeeded: bool) -> io::Result<()> {
    if has_succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

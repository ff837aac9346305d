//! Asks Windows about one process. `sysinfo` would first list them all.
#![allow(unsafe_code, reason = "the standard library reaches only its own children")]

use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{FILETIME, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use crate::process::{ProcessId, platform};

const TICKS_A_SECOND: u64 = 10_000_000;
const SECONDS_FROM_1601_TO_1970: u64 = 11_644_473_600;

pub(crate) fn identify(pid: u32) -> Option<(ProcessId, u32)> {
    let open = platform::open(pid, PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE).ok()?;
    let process = open.as_raw_handle();
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    let mut basics = PROCESS_BASIC_INFORMATION::default();
    let buffer = (&raw mut basics).cast();
    let bytes = size_of_val(&basics) as u32;
    // SAFETY: the handle is open, and each buffer has the type and size that its call asks for.
    let is_running = unsafe {
        WaitForSingleObject(process, 0) == WAIT_TIMEOUT
            && GetProcessTimes(process, &mut created, &mut exited, &mut kernel, &mut user) != 0
            && NtQueryInformationProcess(
                process,
                ProcessBasicInformation,
                buffer,
                bytes,
                null_mut(),
            ) >= 0
    };
    let ticks = u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime);
    let started = (ticks / TICKS_A_SECOND).saturating_sub(SECONDS_FROM_1601_TO_1970);
    is_running.then_some((ProcessId { pid, started }, basics.InheritedFromUniqueProcessId as u32))
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn it_agrees_with_a_scan_and_forgets_a_child_that_has_exited() {
        let mut child =
            Command::new("cmd").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let (id, parent) = identify(child.id()).unwrap();
        assert_eq!(parent, std::process::id());
        assert!(
            crate::process::scan()
                .iter()
                .any(|process| process.id == id && process.parent == parent)
        );
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(identify(id.pid), None, "though our handle keeps its pid taken");
    }
}

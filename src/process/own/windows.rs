//! How this process was started, on Windows.
#![allow(unsafe_code, reason = "the standard library knows neither consoles nor jobs")]

use std::ptr::null_mut;

use windows_sys::Win32::System::Console::GetConsoleProcessList;
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, QueryInformationJobObject,
};

/// Whether an editor has started this process out of sight, from the file that upgrades replace.
///
/// Editors give it a hidden console of its own. A shell would share its console.
pub(crate) fn is_hidden() -> bool {
    let mut first = 0;
    // SAFETY: the buffer holds the one pid that it is said to.
    unsafe { GetConsoleProcessList(&mut first, 1) == 1 }
}

/// Whether this process is in a job that ends with its owner.
pub(crate) fn is_in_closing_job() -> bool {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let class = JobObjectExtendedLimitInformation;
    let bytes = size_of_val(&limits) as u32;
    let buffer = (&raw mut limits).cast();
    // SAFETY: the buffer has the type and size of its class. A null handle means our own job.
    let is_in_job =
        unsafe { QueryInformationJobObject(null_mut(), class, buffer, bytes, null_mut()) };
    is_in_job != 0
        && limits.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE != 0
}

//! The job of a launch. It knows a descendant that has neither a living parent nor the mark.

use std::io;
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, OpenJobObjectW, QueryInformationJobObject,
    SetInformationJobObject,
};
use windows_sys::Win32::System::SystemServices::JOB_OBJECT_QUERY;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::{own, succeeded};

/// The rest of a larger job are listed once some of these have gone.
const LISTED: usize = 1024;

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room.
#[repr(C)]
struct List {
    assigned: u32,
    listed: u32,
    pids: [usize; LISTED],
}

/// Puts this process in a new job for the launch `mark`.
pub(super) fn enter(mark: &str) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // Otherwise a program that asks for a child outside its job could start none.
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    let class = JobObjectExtendedLimitInformation;
    let bytes = size_of_val(&limits) as u32;
    // SAFETY: the name ends in a zero, and the buffer has the type and size of its class.
    unsafe {
        // The handle keeps the name alive, so it is never closed.
        let job = own(CreateJobObjectW(null(), name(mark).as_ptr()))?.into_raw_handle();
        succeeded(
            SetInformationJobObject(job, class, (&raw const limits).cast(), bytes) != 0
                && AssignProcessToJobObject(job, GetCurrentProcess()) != 0,
        )
    }
}

/// The pids in the job of the launch `mark`, its keeper's included.
pub(crate) fn held_by(mark: &str) -> Vec<u32> {
    // SAFETY: the name ends in a zero.
    let job = unsafe { own(OpenJobObjectW(JOB_OBJECT_QUERY, 0, name(mark).as_ptr())) };
    let Ok(job) = job else { return Vec::new() };
    let mut list = List { assigned: 0, listed: 0, pids: [0; LISTED] };
    let class = JobObjectBasicProcessIdList;
    let bytes = size_of::<List>() as u32;
    let buffer = (&raw mut list).cast();
    // SAFETY: the buffer has the layout of its class, and that size. A failure lists none, or some.
    unsafe { QueryInformationJobObject(job.as_raw_handle(), class, buffer, bytes, null_mut()) };
    list.pids.iter().take(list.listed as usize).map(|&pid| pid as u32).collect()
}

fn name(mark: &str) -> Vec<u16> {
    format!("playsync-{mark}\0").encode_utf16().collect()
}

//! Reads `/proc`. A start time in seconds since 1970, which is what libraries give,
//! changes when the clock is set; ticks since boot do not.

use std::fs;
use std::sync::LazyLock;

use crate::disk;
use crate::process::keeper::MARK;
use crate::process::{Process, ProcessId};

/// Added to start times, so that a record from before a reboot matches nothing.
static BOOT: LazyLock<u64> = LazyLock::new(|| {
    let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    id.get(..8).and_then(|hex| u64::from_str_radix(hex, 16).ok()).unwrap_or(0) << 20
});

const KERNEL_THREAD: u64 = 0x0020_0000;

pub(crate) fn identify(pid: u32) -> Option<(ProcessId, u32)> {
    stat(pid).map(|process| (process.id, process.parent))
}

pub(crate) fn scan() -> Vec<Process> {
    let entries = disk::entries("/proc");
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(stat).map(describe).collect()
}

fn stat(pid: u32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name is in parentheses, and may hold some itself.
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<&str> = rest.split_whitespace().collect();
    // Numbered as in proc_pid_stat(5).
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    // A main thread that has ended is a zombie while the other threads still run.
    let has_exited = matches!(*fields.first()?, "Z" | "X") && field(20)? <= 1;
    if has_exited || field(9)? & KERNEL_THREAD != 0 {
        return None;
    }
    Some(Process {
        id: ProcessId { pid, started: *BOOT + field(22)? },
        parent: field(4)?.try_into().ok()?,
        group: field(5).and_then(|group| group.try_into().ok()),
        name: name.to_owned(),
        args: Vec::new(),
        program: Default::default(),
        cwd: Default::default(),
        mark: None,
    })
}

fn describe(process: Process) -> Process {
    let path = |file| format!("/proc/{}/{file}", process.id.pid);
    let list = |file| {
        let bytes = fs::read(path(file)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect()
    };
    let environment: Vec<String> = list("environ");
    let mark = environment.iter().find_map(|pair| pair.strip_prefix(MARK)?.strip_prefix('='));
    let program = fs::read_link(path("exe")).unwrap_or_default();
    Process {
        args: list("cmdline"),
        // Linux appends " (deleted)" once the program has been rebuilt, which is often why it is
        // restarted.
        program: program.to_string_lossy().trim_end_matches(" (deleted)").into(),
        cwd: fs::read_link(path("cwd")).unwrap_or_default(),
        mark: mark.map(str::to_owned),
        ..process
    }
}

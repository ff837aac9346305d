//! Reads `/proc`, which also knows a process's pid within its sandbox.

use std::fs;
use std::path::PathBuf;

use super::speaks_for;
use crate::disk;
use crate::process::{ProcessId, ProcessIdExt};

/// The process that a bridge means by `pid`, on the connection from `port`.
pub(crate) fn confirm(pid: u32, port: u16) -> Option<ProcessId> {
    let sockets = sockets_from(port);
    let holds = |process: &u32| {
        let descriptors = disk::entries(format!("/proc/{process}/fd"));
        let mut targets = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok());
        targets.any(|target| sockets.contains(&target))
    };
    let entries = fs::read_dir("/proc").ok()?.flatten();
    let others = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let depth = pids(std::process::id()).len();
    // Try the pid that the bridge gave first. It is nearly always right, which saves the search.
    [pid].into_iter().chain(others).filter(holds).find_map(|holder| match &pids(holder)[..] {
        [.., inner] if *inner == pid => ProcessId::of(holder),
        all if all.len() == depth => {
            let holder = ProcessId::of(holder)?;
            ProcessId::of(pid).filter(|claimed| speaks_for(holder, *claimed))
        }
        _ => None,
    })
}

/// The TCP connections from `port` of 127.0.0.1, as a descriptor's link names them.
fn sockets_from(port: u16) -> Vec<PathBuf> {
    let local = format!("{:08X}:{port:04X}", u32::from_ne_bytes([127, 0, 0, 1]));
    let socket = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, from, _, _, _, _, _, _, _, inode, ..] if from.ends_with(&local) => {
            Some(format!("socket:[{inode}]").into())
        }
        _ => None,
    };
    let read = |table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default();
    ["tcp", "tcp6"].map(read).concat().lines().filter_map(socket).collect()
}

/// The pids of `process`, from our namespace to its own.
fn pids(process: u32) -> Vec<u32> {
    let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
    pids.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

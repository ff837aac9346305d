//! `playsync node --stop`.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, ensure};
use playsync_editor::read_node_file;
use playsync_protocol::api::NodeFile;
use serde_json::{Value, json};

use crate::cli::Context;
use crate::client::{Client, Error};
use crate::node::build::Build;
use crate::node::home;
use crate::process;
use crate::settings::LastRun;
use crate::sync::wait_until;

const STOP_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) fn run(context: &Context) -> anyhow::Result<()> {
    let home = &context.home;
    let is_outdated = Build::check(home).is_some();
    let stopped = stop(home)?;
    if stopped && is_outdated {
        // Otherwise an editor would start the old program again, if that is in another folder.
        // A record that cannot be read is reported by the next start.
        if let Ok(Some(last)) = LastRun::read(home) {
            LastRun::record(home, &last.flags)?;
        }
    }
    let text = if stopped { "stopped the node; editors carry on" } else { "no node is running" };
    Ok(context.report(&json!({"ok": true, "stopped": stopped}), text)?)
}

/// Returns once the home is free, and says whether a node was running.
fn stop(home: &Path) -> anyhow::Result<bool> {
    let file = read_node_file(home);
    let asked =
        Client::connect(home).and_then(|mut client| client.call::<Value>("shutdown", json!({})));
    let file = match (asked, file) {
        (Err(Error::NoNode(_)), _) => return Ok(false),
        (Ok(_) | Err(Error::Closed), file) => file?,
        (Err(Error::Silent), Ok(file)) => {
            kill(&file).context("the node does not answer")?;
            file
        }
        (Err(error), _) => return Err(error.into()),
    };
    // An editor may have started the next node already.
    let is_gone = || !home::is_locked(home) || read_node_file(home).is_ok_and(|next| next != file);
    let has_stopped = wait_until(STOP_TIMEOUT, is_gone);
    ensure!(has_stopped, "the node has not stopped; end process {}", file.pid);
    Ok(true)
}

/// Kills the node's process, unless that is a program which only embeds the node.
fn kill(&NodeFile { pid, port, .. }: &NodeFile) -> anyhow::Result<()> {
    let id = process::confirm(pid, port)
        .context("its process cannot be seen from here; end it where it was started")?;
    let mut processes = process::scan().into_iter();
    let is_command = processes.any(|process| process.id == id && process.is_named_like("playsync"));
    ensure!(is_command, "it is part of another program; close that (process {})", id.pid);
    process::kill(id).with_context(|| format!("cannot end process {}", id.pid))
}

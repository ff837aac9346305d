//! `playsync send`.

use anyhow::{Context as _, ensure};
use playsync_node::session::find_editor;
use serde_json::json;

use super::{Context, Usage};
use crate::process::keeper::RunFile;
use crate::process::terminal::LINE_BYTES;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The name or id of a program on this machine
    name: String,

    /// The line to type; several words are joined by spaces
    #[arg(required = true)]
    text: Vec<String>,
}

pub(super) fn run(context: &Context, Args { name, text }: Args) -> anyhow::Result<()> {
    let line = text.join(" ");
    let rule = format!("send one line of up to {LINE_BYTES} bytes, without control characters");
    ensure!(line.len() <= LINE_BYTES && !line.contains(char::is_control), Usage::new(rule));

    let mut status = context.connect()?.status()?;
    status.editors.retain(|editor| editor.node == Some(status.node.id));
    let editor = find_editor(&status, &name)
        .map_err(|error| Usage::new(format!("on this machine, {}", error.message)))?;
    let name = &editor.name;
    let pid = editor.pid.with_context(|| format!("{name} is not running; launch it first"))?;
    let keyboard =
        RunFile::of(&context.home, pid).and_then(|run| run.keyboard).with_context(|| {
            format!("{name} has no terminal; add `terminal = true` to its entry, and restart it")
        })?;
    keyboard.type_line(&line).with_context(|| format!("cannot send to {name}"))?;
    let document = json!({"ok": true, "id": editor.id, "name": name});
    Ok(context.report(&document, format!("sent to {name}; see `playsync logs {name}`"))?)
}

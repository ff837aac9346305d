//! `playsync network`.

use playsync_node::relays::{Changed, Relayed};
use playsync_protocol::status::{EditorStatus, Status};
use playsync_protocol::text::printable;

use super::Context;
use crate::scenario::Change;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A player whose entry has a `network`: its name or id, that of its entry, or NAME@NODE;
    /// without one, lists all that have a relay
    name: Option<String>,

    #[command(flatten)]
    change: Change,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let mut node = context.connect()?;
    let mut changed = match args.name {
        Some(name) => node.call("network", args.change.of(name))?,
        None => list(&node.status()?),
    };
    changed.editors.sort_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
    let line = |Relayed { name, network, .. }: &Relayed| format!("{}: {network}", printable(name));
    let mut lines: Vec<_> = changed.editors.iter().map(line).collect();
    if lines.is_empty() {
        lines.push("no player has a relay; give a player's entry `network = {}`".to_owned());
    }
    Ok(context.report(&changed, lines.join("\n"))?)
}

fn list(status: &Status) -> Changed {
    let relayed = |editor: &EditorStatus| {
        let network = editor.network?;
        Some(Relayed { id: editor.id.clone(), name: status.label(editor), network })
    };
    Changed { ok: true, editors: status.editors.iter().filter_map(relayed).collect() }
}

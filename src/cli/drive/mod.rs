//! `playsync press`, `click`, `expect` and the other commands that drive games.

pub(super) mod scenario;

use std::io::{self, Write};

use playsync_node::drive::{Command, Driven, GameResult, Verb};
use playsync_node::supervisor::project::Environment;
use playsync_protocol::text::printable;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Context, Usage, conclude};
use crate::scenario::Drive;

/// What `--json` prints.
#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    driven: &'a Driven,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tree {
    nodes: Vec<TreeNode>,
    more: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TreeNode {
    depth: usize,
    name: String,
    kind: String,
    text: Option<String>,
    hidden: bool,
    disabled: bool,
}

pub(super) fn run(context: &Context, drive: Drive) -> anyhow::Result<()> {
    let command = drive.into_command(&std::env::current_dir()?, &Environment::new());
    let command = command.map_err(Usage::new)?;
    let mut client = context.connect()?;
    let seed = match command.verb {
        Verb::Monkey { seed, .. } => Some(seed),
        _ => None,
    };
    // It comes first, since a monkey is often ended by Ctrl-C.
    match seed {
        Some(seed) if context.json => writeln!(io::stderr(), "seed {seed}")?,
        Some(seed) => writeln!(io::stdout(), "seed {seed}")?,
        None => {}
    }
    let driven: Driven = client.call_with_progress("drive", &command, drop)?;
    let lines = lines(&command, &driven);
    let printed = match context.json || driven.ok && !lines.is_empty() {
        true => context.report(&Document { driven: &driven, seed }, lines.join("\n")),
        false => Ok(()),
    };
    conclude(printed, driven.error)
}

/// A command that only acts or waits prints nothing.
fn lines(command: &Command, driven: &Driven) -> Vec<String> {
    let values = driven
        .editors
        .iter()
        .filter_map(|GameResult { name, value, .. }| Some((printable(name), value.as_ref()?)));
    match command.verb {
        Verb::Get { .. } | Verb::Call { .. } => {
            let width = values.clone().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
            values.map(|(name, value)| format!("{name:width$}  {value}")).collect()
        }
        Verb::Shot { .. } => {
            values.filter_map(|(_, path)| Some(printable(path.as_str()?).into_owned())).collect()
        }
        Verb::Tree { .. } => values.flat_map(|(name, tree)| tree_lines(&name, tree)).collect(),
        Verb::Mirror { .. } if !command.who.is_empty() => {
            vec![format!(
                "mirroring {}, until Stop or `playsync mirror --off`",
                printable(&command.who)
            )]
        }
        _ => Vec::new(),
    }
}

fn tree_lines(game: &str, tree: &Value) -> Vec<String> {
    let Tree { nodes, more } = Tree::deserialize(tree).unwrap_or_default();
    let mut lines = vec![format!("{game}:")];
    for TreeNode { depth, name, kind, text, hidden, disabled } in nodes {
        let mut line = format!("{}{name} ({kind})", "  ".repeat(depth.min(64) + 1));
        line.extend(text.filter(|text| !text.is_empty()).map(|text| format!(" {text:?}")));
        line.extend(hidden.then_some(" hidden"));
        line.extend(disabled.then_some(" disabled"));
        lines.push(printable(&line).into_owned());
    }
    lines.extend((more > 0).then(|| format!("  and {more} more; name a target to see them")));
    lines
}

//! `playsync` without a command: joins the dashboard to a node's local API.

mod commands;
mod processes;
mod subscription;
mod team;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Context as _;
use playsync_protocol::status::Mode;
use playsync_tui::{Dashboard, Options, Update};

use self::commands::Commands;
use super::node::Flags;
use super::{Context, Usage};
use crate::node::build::Build;
use crate::{Node, client, settings};

#[derive(Debug, Default, PartialEq, clap::Args)]
#[group(id = "dashboard")]
#[command(next_help_heading = "Dashboard")]
pub(super) struct Args {
    /// Only watch: no key leads, launches, quits or pairs
    #[arg(long)]
    read_only: bool,

    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,

    #[command(flatten)]
    node: Flags,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    anyhow::ensure!(!context.json, Usage::new(format!("the dashboard prints no JSON; {INSTEAD}")));
    require_terminal()?;
    let own_node = start_node_if_none(context, &args.node)?;

    let mut options = Options::from_env();
    options.read_only = args.read_only;
    options.ascii |= args.ascii;
    options.hosts_node = own_node.is_some();
    options.session.clone_from(&args.node.options.session);
    let unused_flags = own_node.is_none() && configures_a_node(&args.node);
    let greeting = unused_flags.then_some(
        "a node was running already and keeps its own flags; restart it to use the ones you gave",
    );
    let outdated = Build::check(&context.home).map(|build| build.to_string());
    show(context, options, args.node.file, outdated.as_deref().or(greeting))
}

/// Shows the node of `context` until the user closes the dashboard or a signal arrives.
///
/// `file` is the `playsync.toml` to launch from, if not that of the working directory.
pub(super) fn show(
    context: &Context,
    options: Options,
    file: Option<PathBuf>,
    greeting: Option<&str>,
) -> anyhow::Result<()> {
    let dashboard = Dashboard::new(options);
    let feed = dashboard.feed();
    if let Some(greeting) = greeting {
        feed.send(Update::Hint(greeting.to_owned()));
    }
    subscription::start(context.home.clone(), feed.clone())?;
    let mut commands = Commands::start(context.home.clone(), file, feed)?;
    let shown = dashboard.run(|command| commands.give(command));
    commands.finish();
    shown.context("the dashboard had to close")
}

pub(super) fn require_terminal() -> Result<(), Usage> {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    if io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb {
        return Ok(());
    }
    Err(Usage::new(format!("the dashboard needs a terminal; {INSTEAD}")))
}

const INSTEAD: &str = "use `playsync status` to see the editors, `playsync watch` to follow \
                       events, or `playsync node` to run a node";

fn start_node_if_none(context: &Context, flags: &Flags) -> anyhow::Result<Option<Node>> {
    let mut client = match context.connect() {
        Err(client::Error::NoNode(_)) => match flags.start(context) {
            // An editor that was opened at the same moment has started a node.
            Err(crate::Error::AlreadyRunning(_)) if !flags.options.secure => return Ok(None),
            started => return Ok(Some(started?)),
        },
        connected => connected?,
    };
    if flags.options.secure && client.status()?.node.mode != Mode::Secure {
        anyhow::bail!(Usage::new(
            "--secure was given, but the node that is running is in LAN mode; stop it first, \
             with `playsync node --stop`"
        ));
    }
    Ok(None)
}

/// `--session` chooses what to show, and `--secure` has been checked.
fn configures_a_node(flags: &Flags) -> bool {
    let others = settings::Options { session: None, secure: false, ..flags.options.clone() };
    others != settings::Options::default()
}

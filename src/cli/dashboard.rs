//! `playsync` without a command.

use super::Context;

#[derive(Debug, Default, PartialEq, clap::Args)]
#[group(id = "dashboard")]
pub(super) struct Args {
    #[command(flatten)]
    node: super::node::Flags,
}

pub(super) fn run(_context: &Context, _args: Args) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}

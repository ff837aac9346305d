//! `playsync run`.

use super::Context;

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_context: &Context, _args: Args) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}

//! The commands that launch and quit editors.

use super::Context;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {}

pub(super) fn run(_context: &Context, command: Command) -> anyhow::Result<()> {
    match command {}
}

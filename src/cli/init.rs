//! `playsync init`.

use std::fs;

use playsync_protocol::limits;
use serde::Serialize;

use super::Context;
use super::install::describe;
use crate::engines::Facts;
use crate::install::{self, Outcome};
use crate::project::FILE_NAME;
use crate::settings::LastRun;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// How many players join the host
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..limits::EDITORS as i64))]
    players: u8,
}

#[derive(Serialize)]
struct Document {
    #[serde(flatten)]
    bridge: Outcome,
    /// Whether the project file is new.
    created: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let bridge = install::add(&std::env::current_dir()?, false)?;
    let Facts { template, next_steps, .. } = bridge.engine.facts();
    let file = bridge.project.join(FILE_NAME);
    // An empty file holds nothing of the user's.
    let created = !fs::metadata(&file).is_ok_and(|file| file.len() > 0);
    if created {
        let text = template.replace("PLAYERS", &args.players.to_string());
        install::disk::write(&file, text.as_bytes())?;
    }

    // The last run tells a bridge where this program is, which need not be on the editor's PATH.
    if LastRun::read(&context.home).is_ok_and(|last| last.is_none()) {
        playsync_certs::stored::create_folder(&context.home)?;
        LastRun::record(&context.home, &Default::default())?;
    }
    let wrote = match (created, args.players) {
        (true, 1) => format!("Wrote {FILE_NAME}, with a host and one player."),
        (true, players) => format!("Wrote {FILE_NAME}, with a host and {players} players."),
        (false, _) => format!("{FILE_NAME} is there already, and stays as it is."),
    };
    let text = format!("{}\n{wrote}\n\n{next_steps}", describe(&bridge));
    Ok(context.report(&Document { bridge, created }, text)?)
}

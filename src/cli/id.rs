//! `playsync id`.

use std::time::{Duration, Instant};

use playsync_certs::Identity;
use serde_json::json;

use super::Context;
use crate::client;
use crate::node::team::api::{self, Renewal};
use crate::node::team::renew;

const RESTART: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Make a new key, and leave the team: for a cloned or removed machine, or a damaged key
    #[arg(long)]
    new: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    if !args.new {
        let id = Identity::load_or_create(&context.home)?.id();
        return Ok(context.report(&json!({"id": id}), id)?);
    }
    let renewal: Renewal = match context.connect() {
        Ok(mut node) => {
            node.call(api::RENEW, json!({})).inspect(|new| await_restart(context, new))?
        }
        Err(client::Error::NoNode(_)) => renew(&context.home)?,
        Err(error) => return Err(error.into()),
    };
    let mut lines = vec![renewal.id.to_string()];
    lines.push("This key is in no team yet; `playsync pair` joins one.".to_owned());
    lines.extend(renewal.kept.iter().map(|path| format!("Kept {path}")));
    Ok(context.report(&renewal, lines.join("\n"))?)
}

/// The next command is likely to be `pair`, which must find the node under its new key.
fn await_restart(context: &Context, renewal: &Renewal) {
    let start = Instant::now();
    let running_as = || Some(context.connect().ok()?.status().ok()?.node.id);
    while running_as() != Some(renewal.id) && start.elapsed() < RESTART {
        std::thread::sleep(Duration::from_millis(50));
    }
}

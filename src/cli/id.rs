//! `playsync id`.

use std::time::Duration;

use playsync_certs::Identity;
use playsync_node::team::TeamMethod;
use playsync_node::team::api::Renewal;
use serde_json::json;

use super::{Context, conclude};
use crate::client;
use crate::node::home::HomeLock;
use crate::node::team::renew;
use crate::sync::wait_until;

const RESTART: Duration = Duration::from_secs(10);
const NOT_BACK: &str = "the key is new, but the node has not come back with it; \
                        see the node's output, or start it again with `playsync node`";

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
    let (renewal, is_back) = match context.connect() {
        Ok(mut node) => {
            let renewal: Renewal = node.call(TeamMethod::Renew.name(), json!({}))?;
            // The next command is likely to be `pair`, which needs the node back.
            let running_as = || Some(context.connect().ok()?.status().ok()?.node.id);
            let is_back = wait_until(RESTART, || running_as() == Some(renewal.id));
            (renewal, is_back)
        }
        Err(client::Error::NoNode(_)) => {
            // No node, here or on another machine, may be running with the old key.
            let _lock = HomeLock::take(&context.home)?;
            (renew(&context.home)?, true)
        }
        Err(error) => return Err(error.into()),
    };
    let mut lines = vec![renewal.id.to_string()];
    lines.push("This key is in no team yet; `playsync pair` joins one.".to_owned());
    lines.extend(renewal.kept.iter().map(|path| format!("Kept {path}")));
    conclude(context.report(&renewal, lines.join("\n")), (!is_back).then(|| NOT_BACK.to_owned()))
}

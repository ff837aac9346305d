//! `playsync doctor`. It changes nothing, and sends nothing that an editor would obey.

mod files;
mod finding;
mod firewall;
mod multicast;
mod network;
mod peers;
mod sessions;
mod setup;
mod survey;

use itertools::Itertools;
use serde_json::json;

use self::finding::Level;
use self::setup::Setup;
use self::survey::Survey;
use super::{Context, conclude};
use crate::settings::Options;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let mut findings = Vec::new();
    let setup = Setup::find(context, &args.options, &mut findings);
    findings.extend(files::check(&setup));
    findings.extend(network::check(&setup));
    findings.extend(multicast::check(&setup));

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let survey = runtime.block_on(Survey::take(&setup))?;
    findings.extend(multicast::compare(&setup, &survey));
    findings.extend(peers::check(&setup, &survey));
    findings.extend(sessions::check(&setup, &survey));
    findings.sort_by_key(|finding| finding.check);

    let problems = findings.iter().filter(|finding| finding.level == Level::Problem).count();
    let document =
        json!({"ok": problems == 0, "configuration": setup.to_json(), "findings": findings});
    let found = if problems == 1 { "a problem".to_owned() } else { format!("{problems} problems") };
    let failure = (problems > 0).then(|| format!("found {found}"));
    conclude(context.report(&document, findings.iter().join("\n")), failure)
}

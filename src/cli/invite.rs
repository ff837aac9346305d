//! `playsync invite`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use playsync_node::joins::api::{Other, Uninvite};
use playsync_node::joins::choose_entry;
use playsync_node::supervisor::project::Project;
use playsync_node::team::api::{Offer, Paired};
use playsync_node::team::describe;
use playsync_protocol::joins::describe_files;
use serde::Serialize;
use serde_json::json;

use super::context::one_a_line;
use super::processes::{self, Params, Verb};
use super::{Context, Usage, node, pair};
use crate::project::{self, IGNORE_FILE};
use crate::settings::Wait;
use crate::transfer::{Contents, Listing};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The project's file [default: ./playsync.toml]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,

    /// How long the code lasts, up to an hour [default: 5m]
    #[arg(long, value_name = "TIME")]
    expires: Option<Wait>,

    /// Only print the name of each file that would be sent
    #[arg(long, conflicts_with_all = ["expires", "remove"])]
    list: bool,

    /// End this machine's invitation; it deletes the files that it has received
    #[arg(long, value_name = "NODE", conflicts_with_all = ["file", "expires"])]
    remove: Option<String>,
}

/// What a machine that runs the players of one entry is sent.
#[derive(Serialize)]
struct Sent {
    entry: String,
    folder: PathBuf,
    files: u64,
    bytes: u64,
    #[serde(skip)]
    names: Vec<String>,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    paired: &'a Paired,
    sent: &'a [Sent],
}

pub(super) fn run(context: &Context, args: Args) -> Result<()> {
    if let Some(node) = args.remove {
        let other: Other =
            node::connect_or_start(context)?.call("invite.remove", Uninvite { node })?;
        let text =
            format!("{} is no longer invited, and stays paired.", describe(other.id, &other.name));
        return Ok(context.report(&other, text)?);
    }
    let file = args.file.as_deref().unwrap_or(Path::new(project::FILE_NAME));
    let params = processes::project_params(Some(file))?;
    let sent = measure(&project::load(file).map_err(Usage::new)?, &params)?;
    if args.list {
        let paths =
            sent.iter().flat_map(|sent| sent.names.iter().map(|name| sent.folder.join(name)));
        let paths: Vec<_> = paths.map(|path| path.display().to_string()).unique().collect();
        return Ok(context.report(&json!({"files": paths}), one_a_line(&paths))?);
    }
    let mut client = node::connect_or_start(context)?;
    processes::call(&mut client, Verb::Project, &params, drop)?;

    let lines = sent.iter().map(|Sent { entry, folder, files, bytes, .. }| {
        format!("    for {entry}: {} in {}", describe_files(*files, *bytes), folder.display())
    });
    let preamble = format!(
        "Whoever types this code is paired with this machine, and is sent:\n\n{}\n\n\
         Hidden files, export credentials and what {IGNORE_FILE} names stay here;\n\
         `playsync invite --list` names what does not.\n",
        lines.format("\n")
    );
    let offer = Offer { expires_s: args.expires.map(|wait| wait.0.as_secs()) };
    // If the output is closed, the code stays valid.
    let show = |note| drop(pair::show(context, note, &preamble, "join"));
    let paired: Paired = client.call_with_progress("invite", offer, show)?;
    let other = describe(paired.id, &paired.name);
    let text = format!("{other} is paired and invited. `playsync status` shows its players.");
    Ok(context.report(&Document { paired: &paired, sent: &sent }, text)?)
}

/// What each entry of players sends. The one that a machine gets unasked must be able to.
fn measure(project: &Project, params: &Params) -> Result<Vec<Sent>> {
    let usual = choose_entry(project.instances.iter(), None).map_err(Usage::new)?;
    let mut sent = Vec::new();
    for instance in project.instances.iter().filter(|instance| instance.index == 1) {
        let entry = &instance.entry;
        if choose_entry(project.instances.iter(), Some(&entry.name)).is_err() {
            continue;
        }
        let contents = Contents::of(entry, &project.file, &params.env);
        match contents.and_then(|contents| Ok((Listing::measure(&contents)?, contents.root))) {
            Ok(((names, bytes), folder)) => {
                let files = names.len() as u64;
                sent.push(Sent { entry: entry.name.clone(), folder, files, bytes, names });
            }
            Err(error) if entry.name == usual[0].entry.name => return Err(error),
            Err(_) => {}
        }
    }
    Ok(sent)
}

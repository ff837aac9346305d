//! `playsync trust`.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};

use playsync_certs::Identity;
use playsync_certs::team::{Entry, Member};
use playsync_node::team::api::{Add, Listing, Removal, Remove};
use playsync_node::team::{TeamMethod, TeamRequest, describe};
use playsync_protocol::NodeId;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Context;
use super::table::lay_out;
use crate::node::team::TeamStore;
use crate::settings::LastRun;
use crate::{Settings, client};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show the members, who admitted whom, and the removed keys (the default)
    List,
    /// Admit a machine without a code; it must add a member too
    Add {
        /// What `playsync id` prints on that machine
        fingerprint: NodeId,
        /// What to call it [default: what it calls itself]
        #[arg(long)]
        name: Option<String>,
    },
    /// Shut a machine's key out of the whole team, for good
    Remove {
        /// Its name, its id, or the first eight digits of that
        #[arg(value_name = "NAME|ID")]
        member: String,
        /// Also remove the machines that it admitted, without asking
        #[arg(long)]
        with_admitted: bool,
    },
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    match args.command.unwrap_or(Command::List) {
        Command::List => list(context),
        Command::Add { fingerprint, name } => add(context, Add { id: fingerprint, name }),
        Command::Remove { member, with_admitted } => remove(context, member, with_admitted),
    }
}

fn list(context: &Context) -> anyhow::Result<()> {
    let listing: Listing = call(context, TeamMethod::List, json!({}))?;
    let entries = || listing.members.iter().chain(&listing.removed);
    let names = |ids: &BTreeSet<NodeId>| {
        let name = |Entry { member, removed_by, .. }: &Entry| {
            describe(member.id, &member.name)
                + if removed_by.is_empty() { "" } else { " [removed]" }
        };
        let named = entries().filter(|entry| ids.contains(&entry.member.id));
        named.map(name).collect::<Vec<_>>().join(", ")
    };
    let row = |Entry { member, admitted_by, removed_by, .. }: &Entry| {
        let name =
            member.name.clone() + if member.id == listing.id { " (this machine)" } else { "" };
        [name, member.id.to_string(), names(admitted_by), names(removed_by)]
    };
    let mut lines = lay_out(["NAME", "ID", "ADMITTED BY", "REMOVED BY"], entries().map(row));
    if listing.members.len() == 1 {
        lines.push("\nNo other machine is in this team; `playsync pair` adds one.".to_owned());
    }
    Ok(context.report(&listing, lines.join("\n"))?)
}

fn add(context: &Context, add: Add) -> anyhow::Result<()> {
    let member: Member = call(context, TeamMethod::Add, add)?;
    let admitted = describe(member.id, &member.name);
    let own = Identity::load_or_create(&context.home)?.id();
    let next = format!("run there:\n    playsync trust add {own}");
    let text = format!("Admitted {admitted}. Unless it trusts a member already, {next}");
    Ok(context.report(&member, text)?)
}

fn remove(context: &Context, member: String, with_admitted: bool) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Report {
        #[serde(flatten)]
        removal: Removal,
        admitted_removed: bool,
    }

    let removal: Removal = call(context, TeamMethod::Remove, Remove { member })?;
    // If the output is closed, the admitted machines are still removed from the team.
    let explained = if context.json { Ok(()) } else { context.report(&(), explain(&removal)) };
    let any = !removal.admitted.is_empty();
    let admitted_removed =
        any && (with_admitted || (!context.json && confirm("Remove them too?")?));
    if admitted_removed {
        for member in &removal.admitted {
            call::<Removal>(context, TeamMethod::Remove, Remove { member: member.id.to_string() })?;
        }
    }
    explained?;
    let id = removal.removed.id.short();
    let text = match admitted_removed {
        true => "Removed them too.".to_owned(),
        false => format!("They stay. To remove them: playsync trust remove {id} --with-admitted"),
    };
    if any || context.json {
        context.report(&Report { removal, admitted_removed }, text)?;
    }
    Ok(())
}

fn explain(Removal { removed, admitted, joined }: &Removal) -> String {
    let mut text = format!("Removed {}.", describe(removed.id, &removed.name));
    for (members, heading) in [
        (joined, "It had joined these, who stay; check that you know them:"),
        (admitted, "These were admitted through it:"),
    ] {
        if !members.is_empty() {
            text += &format!("\n{heading}");
            for Member { id, name, .. } in members {
                text += &format!("\n    {}", describe(*id, name));
            }
        }
    }
    text
}

/// Asks a person, if there is one. Anything but a yes is a no.
fn confirm(question: &str) -> io::Result<bool> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Ok(false);
    }
    write!(io::stdout(), "{question} [y/N] ")?;
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Calls the running node, or does the same to the files if there is none.
fn call<T: DeserializeOwned>(
    context: &Context,
    method: TeamMethod,
    params: impl Serialize,
) -> anyhow::Result<T> {
    match context.connect() {
        Ok(mut node) => return Ok(node.call(method.name(), params)?),
        Err(client::Error::NoNode(_)) => {}
        Err(error) => return Err(error.into()),
    }
    let home = &context.home;
    let last_name = LastRun::read(home).ok().flatten().and_then(|last| last.flags.name);
    let name = last_name.unwrap_or(Settings::load(home)?.name);
    let store = TeamStore::open(home, Identity::load_or_create(home)?, &name)?;
    let TeamRequest::Local(change) =
        TeamRequest::parse(method, json!(params)).map_err(client::Error::Refused)?
    else {
        anyhow::bail!("`{}` needs a node", method.name());
    };
    let result = json!(store.call(change).map_err(client::Error::Refused)?);
    // A node that started meanwhile may have read the file too soon. Repeats are harmless.
    match context.connect() {
        Ok(mut node) => Ok(node.call(method.name(), params)?),
        Err(_) => Ok(serde_json::from_value(result)?),
    }
}

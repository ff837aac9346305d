//! `playsync install`.

use std::path::PathBuf;

use super::Context;
use crate::install::{self, Action, Outcome};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The project's folder
    #[arg(value_hint = clap::ValueHint::DirPath)]
    project: PathBuf,

    /// Take the bridge out again
    #[arg(long)]
    remove: bool,

    /// Replace or remove files of the bridge even if they have been edited
    #[arg(long)]
    force: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let change = if args.remove { install::remove } else { install::add };
    let outcome = change(&args.project, args.force)?;
    Ok(context.report(&outcome, describe(&outcome))?)
}

pub(super) fn describe(outcome: &Outcome) -> String {
    let facts = outcome.engine.facts();
    let bridge = format!("{} {}", facts.title, facts.bridge.noun);
    let project = outcome.project.display();
    let mut lines = vec![match outcome.action {
        Action::Installed => format!("Installed the {bridge} in {project}."),
        Action::Updated => format!("Updated the {bridge} in {project}."),
        Action::Unchanged => format!("The {bridge} in {project} is up to date."),
        Action::Removed => format!("Removed the {bridge} from {project}."),
        Action::Absent => format!("There is no {bridge} in {project}."),
    }];
    if !outcome.changed.is_empty() {
        lines.extend(facts.bridge.after_install.map(str::to_owned));
    }
    let clones = outcome.clones.iter().map(|clone| clone.display());
    lines.extend(clones.map(|clone| format!("Updated its clone {clone}.")));
    lines.extend(outcome.notes.iter().map(|note| format!("Note: {note}.")));
    lines.join("\n")
}

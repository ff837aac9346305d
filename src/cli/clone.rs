//! `playsync clone`.

use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use indicatif::HumanBytes;

use super::processes::Spinner;
use super::{Context, Usage};
use crate::clone::{self, Action, Change, Headway, MAX_CLONES, Outcome, Wanted};
use crate::engines::unity;
use crate::{install, project};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The Unity project's folder
    #[arg(value_hint = clap::ValueHint::DirPath)]
    project: PathBuf,

    /// How many clones it should have, up to 10 [default: 1, or with --remove none]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(..=MAX_CLONES as u64))]
    count: Option<usize>,

    /// Remove its clones, or with --count all but the first N
    #[arg(long)]
    remove: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let original = original(&args.project)?;
    let mut spinner = Spinner::new(context);
    let mut show = |progress: Headway<'_>| {
        let total = HumanBytes(progress.total);
        let detail = progress.percent().map(|percent| format!("{percent}% of {total}"));
        spinner.say(progress.doing, &detail.unwrap_or_default());
        Ok(())
    };
    let outcome = if args.remove {
        clone::remove(&original, args.count.unwrap_or(0), &mut show)
    } else {
        clone::make(&original, &Wanted::Count(args.count.unwrap_or(1)), &mut show)
    }?;
    drop(spinner);
    Ok(context.report(&outcome, describe(&outcome))?)
}

fn original(path: &Path) -> anyhow::Result<PathBuf> {
    let (engine, project) = install::recognise(path)?;
    let project = project::normalize(&project);
    let shown = project.display();
    let mistake = match (engine.facts().name, clone::original_of(&project)) {
        (unity::NAME, None) => return Ok(project),
        (unity::NAME, Some(original)) => {
            format!("{shown} is a clone; name its original, {}", original.display())
        }
        _ => format!(
            "{shown} is a {} project, which needs no clones; set `count` in playsync.toml",
            engine.facts().title
        ),
    };
    Err(Usage::new(mistake).into())
}

fn describe(outcome: &Outcome) -> String {
    let line = |clone: &Change| {
        let path = clone.path.display();
        match clone.action {
            Action::Made if clone.has_library => format!("Made {path}."),
            Action::Made => format!("Made {path}. Unity will import all assets when it opens."),
            Action::Updated => format!("Updated {path}."),
            Action::Unchanged => format!("{path} is up to date."),
            Action::Open => format!("{path} is open, and stays as it is."),
            Action::Removed => format!("Removed {path}."),
        }
    };
    let mut lines: Vec<_> = outcome.clones.iter().map(line).collect();
    if lines.is_empty() {
        lines.push(format!("{} has no clones to change.", outcome.project.display()));
    }
    lines.extend(outcome.notes.iter().map(|note| format!("Note: {note}.")));
    lines.join("\n")
}

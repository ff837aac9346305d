//! Which engine a project is for.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk;
use crate::engines::{self, Engine, Facts};
use crate::error::Usage;

/// Entries looked at for a project beside a wrong path.
const NEIGHBOURS: usize = 1000;

/// The engine and the absolute folder of the project that `path` names.
pub(crate) fn recognise(path: &Path) -> Result<(&'static dyn Engine, PathBuf), Usage> {
    let refuse = |why: String| Usage::new(format!("{} {why}", path.display()));
    let mut project = std::path::absolute(path).map_err(|e| refuse(format!("is no path: {e}")))?;
    fs::metadata(&project).map_err(|error| refuse(format!("cannot be opened: {error}")))?;
    let is_named =
        |engine: &&dyn Engine| project.file_name() == Some(engine.facts().project_file.as_ref());
    if project.is_file()
        && let Some(engine) = engines::ALL.into_iter().find(is_named)
    {
        project.pop();
        return Ok((engine, project));
    }
    match engines_of(&project)[..] {
        [engine] => Ok((engine, project.components().collect())),
        [] => Err(refuse(match project_near(&project) {
            Some(near) => format!("is not a project's folder; did you mean {}?", near.display()),
            None => {
                let [others @ .., last] = engines::ALL.map(Engine::facts);
                let nor = |facts: &Facts| {
                    format!(" nor a {} one (with {})", facts.title, facts.project_file)
                };
                let others = others.map(nor).concat();
                format!("is neither a {} project (with {}){others}", last.title, last.project_file)
            }
        })),
        [first, .., last] => Err(refuse(format!(
            "holds a {} and a {title} project; name its {} for {title}, or move that out",
            first.facts().title,
            last.facts().project_file,
            title = last.facts().title,
        ))),
    }
}

fn engines_of(folder: &Path) -> Vec<&'static dyn Engine> {
    engines::ALL.into_iter().filter(|engine| engine.is_project(folder)).collect()
}

/// A project around `folder` or just inside it.
fn project_near(folder: &Path) -> Option<PathBuf> {
    let entries = disk::entries(folder).take(NEIGHBOURS);
    let mut inside: Vec<_> = entries.map(|entry| entry.path()).collect();
    inside.sort();
    folder.ancestors().map(Path::to_owned).chain(inside).find(|near| !engines_of(near).is_empty())
}

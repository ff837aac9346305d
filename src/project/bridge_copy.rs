//! Finds a project's copy of playsync's own addon or package, if it is too old for this program.
//!
//! Each names its generation in its manifest. Other people's bridges have neither manifest.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Entry, Program, godot};
use crate::clone;

/// Raise it, here and in both manifests, when a play with the bridges before could pass unjustly.
const GENERATION: u32 = 2;
const KEY: &str = "playsync_generation";
const PACKAGE: &str = "com.playsync.bridge";

/// The one sentence that a user of such a copy reads.
#[derive(Debug, thiserror::Error)]
#[error("playsync's {what} in this project is outdated; run `playsync install \"{}\"`, and {then}", project.display())]
pub(crate) struct Outdated {
    project: PathBuf,
    what: &'static str,
    then: &'static str,
}

/// Checks the copy that an editor or a game of `engine` would load from `project`.
pub(crate) fn check(project: &Path, engine: &str) -> Result<(), Outdated> {
    let (manifest, what, then) = match engine {
        "godot" if godot::has_bridge(project) => {
            (project.join("addons/playsync/plugin.cfg"), "addon", "restart its editor")
        }
        "unity" => (unity_manifest(project), "package", "make its builds again"),
        _ => return Ok(()),
    };
    match manifest.is_file().then(|| fs::read_to_string(manifest)) {
        Some(Ok(text)) if text.contains("playsync") && generation(&text) < GENERATION => {
            Err(Outdated { project: project.to_owned(), what, then })
        }
        _ => Ok(()),
    }
}

/// Checks the project that `entry` opens, or that its player was most likely built from.
pub(crate) fn check_entry(entry: &Entry) -> Result<(), Outdated> {
    let named = |flag: &str| {
        let path = entry.args.iter().skip_while(|arg| !arg.eq_ignore_ascii_case(flag)).nth(1)?;
        Some(super::normalize(&entry.cwd.join(path)))
    };
    let check_unity =
        |project: &Path| check(clone::original_of(project).as_deref().unwrap_or(project), "unity");
    match (&entry.program, named("--path"), named("-projectPath")) {
        (Program::Godot(project), ..) => check(project, "godot"),
        (Program::Unity(project), ..) => check_unity(project),
        (Program::Command(_), Some(project), _) => check(&project, "godot"),
        (Program::Command(_), _, Some(project)) => check_unity(&project),
        (Program::Command(_), ..) if entry.player => {
            check(&entry.cwd, "godot").and_then(|()| check_unity(&entry.cwd))
        }
        (Program::Command(_), ..) => Ok(()),
    }
}

/// That of the embedded package, or else of the one that Unity fetched from git.
fn unity_manifest(project: &Path) -> PathBuf {
    let embedded = project.join("Packages").join(PACKAGE);
    let cache = fs::read_dir(project.join("Library/PackageCache")).into_iter().flatten().flatten();
    let is_ours = |name: &str| name.split('@').next() == Some(PACKAGE);
    let mut fetched = cache.filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
    let fetched = fetched.next().filter(|_| !embedded.exists());
    fetched.map_or(embedded, |entry| entry.path()).join("package.json")
}

/// Reads `KEY=2` and `"KEY": 2` alike. The first generation named none.
fn generation(manifest: &str) -> u32 {
    let rest = manifest.split_once(KEY).map_or("", |(_, rest)| rest);
    let rest = rest.trim_start_matches(['"', ':', '=', ' ']);
    let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default();
    digits.parse().unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_manifests_are_of_this_generation() {
        let addon = include_str!("../../editors/godot/addons/playsync/plugin.cfg");
        let package = include_str!("../../editors/unity/package.json");
        assert_eq!([addon, package].map(generation), [GENERATION; 2]);
    }
}

//! Finds a project's copy of playsync's own addon or package, if it is too old for this program.
//!
//! Each names its generation in its manifest. Other people's bridges have neither manifest.

use std::path::{Path, PathBuf};

use super::Entry;
use crate::engines::{self, Engine};
use crate::{clone, text_file};

/// Raise it, here and in each manifest, when older bridges could let a play pass that should fail.
const GENERATION: u32 = 2;
const KEY: &str = "playsync_generation";

/// The one sentence that a user of such a copy reads.
#[derive(Debug, thiserror::Error)]
#[error("playsync's {what} in this project is outdated; run `playsync install \"{}\"`, and {then}", project.display())]
pub(crate) struct Outdated {
    project: PathBuf,
    what: &'static str,
    then: &'static str,
}

/// Checks the copy that an editor or a game of `engine` would load from `project`.
pub(crate) fn check(project: &Path, engine: &dyn Engine) -> Result<(), Outdated> {
    let project = clone::original_of(project).unwrap_or_else(|| project.to_owned());
    let Some(manifest) = engine.bridge_manifest(&project) else { return Ok(()) };
    let bridge = &engine.facts().bridge;
    match manifest.is_file().then(|| text_file::read(manifest)) {
        Some(Ok(text)) if text.contains("playsync") && generation(&text) < GENERATION => {
            Err(Outdated { project, what: bridge.noun, then: bridge.after_upgrade })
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
    let of_engine =
        |engine: &'static dyn Engine| Some((engine, named(engine.facts().project_flag)?));
    if let Some((engine, project)) = engines::of(entry) {
        check(project, engine)?;
    } else if let Some((engine, project)) = engines::ALL.into_iter().find_map(of_engine) {
        check(&project, engine)?;
    } else if entry.player {
        for engine in engines::ALL {
            check(&entry.cwd, engine)?;
        }
    }
    Ok(())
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

//! Godot projects, and where the editor is.

mod arguments;
mod csharp;
mod editor_run;
mod import;
pub(crate) mod player;
mod saves;
mod settings;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::macos::is_bundle;
use super::plan::{find_on_path, variable};
use super::{Entry, Environment};
use crate::process::Process;

const PROJECT_FILE: &str = "project.godot";
const BUNDLES: [&str; 2] = ["Godot.app", "Godot_mono.app"];

pub(super) fn check_project(project: &Path) -> Result<()> {
    let is_project = project.join(PROJECT_FILE).is_file();
    ensure!(is_project, "{} has no {PROJECT_FILE}; correct `godot`", project.display());
    Ok(())
}

/// The editor's program, or on macOS its bundle.
pub(super) fn find_editor(project: &Path, cwd: &Path, env: &Environment) -> Result<PathBuf> {
    if let Some(chosen) = variable(env, "GODOT").map(PathBuf::from) {
        let is_there = chosen.is_absolute() && (chosen.is_file() || is_bundle(&chosen));
        return (is_there.then(|| chosen.clone()))
            .or_else(|| find_on_path(chosen.to_str()?, cwd, env))
            .with_context(|| {
                format!("GODOT is {}; set it to the editor's full path", chosen.display())
            });
    }
    (["godot", "godot4", "godot-mono"].iter().find_map(|name| find_on_path(name, cwd, env)))
        .or_else(|| find_bundle(project, env))
        .context("Godot is not on PATH; set GODOT or `executable` to the editor's path")
}

fn find_bundle(project: &Path, env: &Environment) -> Option<PathBuf> {
    let settings = fs::read_to_string(project.join(PROJECT_FILE)).unwrap_or_default();
    let mut names = BUNDLES;
    if settings.lines().any(|line| line.trim() == "[dotnet]") {
        names.reverse();
    }
    let folders = variable(env, "HOME").map(PathBuf::from).into_iter().chain(["/".into()]);
    let folders: Vec<_> = folders.map(|folder| folder.join("Applications")).collect();
    let mut bundles = names.iter().flat_map(|name| folders.iter().map(move |it| it.join(name)));
    bundles.find(|bundle| is_bundle(bundle))
}

/// The engine's whole command line.
pub(super) fn args(project: String, entry: &Entry) -> Vec<String> {
    if !entry.player {
        return [&["--editor".to_owned(), "--path".to_owned(), project], &entry.args[..]].concat();
    }
    let main = settings::text(Path::new(&project), "editor", "run/main_run_args");
    let mut main = arguments::split(&main.unwrap_or_default());
    // Projects have this there for a headless editor's game. A player's own `args` decide.
    main.retain(|argument| argument != "--headless");
    let start = ["--path".to_owned(), project].into_iter().chain(entry.scene.clone());
    start.chain(arguments::join(&main, &entry.args)).collect()
}

/// Whether the addon is enabled, which being installed does not imply.
pub(super) fn has_bridge(project: &Path) -> bool {
    let settings = fs::read_to_string(project.join(PROJECT_FILE)).unwrap_or_default();
    settings.contains("addons/playsync/plugin.cfg")
}

/// The project that `process` has open, if it is an editor and not a game.
pub(super) fn opened_by(process: &Process) -> Option<&Path> {
    let is_editor = process.args.iter().any(|arg| arg == "--editor" || arg == "-e");
    let file = process.args.iter().map(Path::new).find(|arg| arg.ends_with(PROJECT_FILE));
    match file {
        _ if !process.is_named_like("godot") => None,
        Some(file) => file.parent(),
        None => is_editor.then(|| Path::new(process.value_of("--path").unwrap_or("."))),
    }
}

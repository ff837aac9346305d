//! Builds a project's C#, as Godot's editor does before each of its own games.
//!
//! The command is that of `BuildManager.EditorBuildCallback` in Godot's source.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::sources::Sources;
use super::{editor_run, import, settings};
use crate::engines::Environment;
use crate::project::plan::find_on_path;

/// Written by the player that has built, as it finishes.
const BUILT: &str = ".godot/playsync_built";
/// The games of one play start within this time of each other.
const SAME_PLAY: Duration = Duration::from_secs(3);
const MOST_ERRORS: usize = 16;
/// Where Godot looks before `PATH`.
const MACOS_DOTNET: &str = "/usr/local/share/dotnet/dotnet";

/// One error of the compiler's. It is shown as Godot prints a script's error, which the node reads
/// from a player's output.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
#[display("SCRIPT ERROR: {text}\n   at: build ({file}:{line})")]
struct CompileError {
    file: String,
    line: u32,
    text: String,
}

/// Builds, unless that has been done for this play, which began at `start`.
pub(super) fn build(project: &Path, godot: &Path, start: SystemTime) -> Result<()> {
    let Some(file) = project_file(project).filter(|_| has_csharp(godot)) else { return Ok(()) };
    let editor = import::open_editor(project);
    let has_editor_built = || {
        editor.is_some() && import::written_at(&project.join(editor_run::FILE)) + SAME_PLAY > start
    };
    // An editor that follows this play builds too, and two builds would share their files.
    if let Some(editor) = editor.filter(|_| !has_editor_built()) {
        import::ask(editor, project)?;
    }
    let _turn = import::take_turn(project)?;
    let built_at = import::written_at(&project.join(BUILT));
    let has_player_built =
        built_at > start || built_at + SAME_PLAY > start && built_at > Sources::of(project).changed;
    if has_editor_built() || has_player_built {
        return Ok(());
    }
    println!("playsync: building the project's C#");
    let output = command(project, &file)?.output().context("cannot start dotnet")?;
    if output.status.success() {
        return Ok(fs::write(project.join(BUILT), "\n")?);
    }
    let output = [output.stdout, output.stderr].concat();
    let output = String::from_utf8_lossy(&output);
    let errors: BTreeSet<_> = output.lines().filter_map(|line| parse(line, project)).collect();
    for error in errors.iter().take(MOST_ERRORS) {
        eprintln!("{error}");
    }
    if let Some(CompileError { file, line, text }) = errors.first() {
        anyhow::bail!("the C# build failed: {file}:{line}: {text}");
    }
    eprintln!("{}", output.trim());
    let first = output.lines().find(|line| line.contains(" error "));
    anyhow::bail!("the C# build failed: {}", first.unwrap_or("see its log").trim())
}

fn project_file(project: &Path) -> Option<PathBuf> {
    let title = || {
        let title = settings::text(project, "application", "config/name")?;
        Some(title.trim().replace(|letter| r#":*?"<>|/\;'=,"#.contains(letter), "-"))
    };
    let name = settings::text(project, "dotnet", "project/assembly_name").or_else(title);
    let file = project.join(format!("{}.csproj", name.as_deref().unwrap_or("UnnamedProject")));
    file.is_file().then_some(file)
}

/// A Godot without C# runs the rest of such a project, and builds nothing.
fn has_csharp(godot: &Path) -> bool {
    let version = Command::new(godot).args(["--headless", "--version"]).output();
    version.is_ok_and(|version| String::from_utf8_lossy(&version.stdout).contains(".mono"))
}

fn command(project: &Path, file: &Path) -> Result<Command> {
    let usual = Some(PathBuf::from(MACOS_DOTNET));
    let dotnet = (usual.filter(|path| cfg!(target_os = "macos") && path.is_file()))
        .or_else(|| find_on_path("dotnet", project, &Environment::new()))
        .context("the project has C#, and dotnet is not on PATH; install the .NET SDK")?;
    let platform = if cfg!(target_os = "linux") { "linuxbsd" } else { std::env::consts::OS };
    let mut command = Command::new(dotnet);
    command.arg("build").arg(file).args(["-c", "Debug"]);
    command.arg(format!("-p:GodotTargetPlatform={platform}"));
    // Build servers would stay behind as the player's processes.
    command.args(["-nodeReuse:false", "-p:UseSharedCompilation=false"]);
    // Visual Studio's prompt sets this, and MSBuild would take it for the project's.
    command.current_dir(project).env_remove("PLATFORM");
    Ok(command)
}

/// Reads `FILE(LINE,COLUMN): error CODE: TEXT [PROJECT]`.
fn parse(output: &str, project: &Path) -> Option<CompileError> {
    let (place, text) = output.trim().split_once("): error ")?;
    let (file, position) = place.rsplit_once('(')?;
    let file = match Path::new(file).strip_prefix(project) {
        Ok(inner) => format!("res://{}", inner.display()).replace('\\', "/"),
        Err(_) => file.to_owned(),
    };
    let line = position.split(',').next()?.parse().ok()?;
    let text = text.rsplit_once(" [").map_or(text, |(text, _)| text).to_owned();
    Some(CompileError { file, line, text })
}

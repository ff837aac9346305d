//! Starts a game with no editor, once its project has been imported and built.
//!
//! That can take minutes, so a process of its own does it and then becomes the game:
//! `playsync godot-player`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::editor_run::EditorRun;
use super::{FACTS, PROJECT_FILE, csharp, import, saves};
use crate::engines::{Entry, Environment, Program, fresh};
use crate::process::{Launch, own};
use crate::project::plan::variable;
use crate::text_file;

/// The variable from which a game that runs in the editor's program takes its feature tags.
const FEATURES: &str = "GODOT_EDITOR_CUSTOM_FEATURES";
/// The last bytes of an export whose pack is embedded.
const PACK_MAGIC: [u8; 4] = *b"GDPC";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Build and import for a joined machine, and start no game
    #[arg(long)]
    only_prepare: bool,
    /// The project has come from an inviter, built and imported
    #[arg(long)]
    received: bool,
    project: PathBuf,
    godot: PathBuf,
    #[arg(last = true)]
    args: Vec<String>,
}

/// Gives a Godot player what it needs before its engine starts. Other launches stay as they are.
pub(super) fn adapt(launch: &mut Launch, entry: &Entry, home: &Path) {
    match &entry.program {
        Program::Engine { name, project } if entry.player && *name == FACTS.name => {
            import_first(launch, project, home);
            if entry.inviter.is_some() {
                launch.args.insert(1, "--received".to_owned());
            }
        }
        Program::Command(_) if variable(&launch.env, fresh::VARIABLE).is_some() => {}
        Program::Command(_) if entry.player && is_godot(&launch.program) => {
            // If this fails, the addon tries again and reports why.
            let own = own_saves(&launch.env, &[]);
            launch.env.extend(own.ok());
        }
        _ => {}
    }
}

/// Whether `program` is Godot, or a game that was exported from it.
fn is_godot(program: &Path) -> bool {
    let pack = program.with_extension("pck");
    let name = pack.file_name().unwrap_or_default();
    let has_pack_within = || -> io::Result<bool> {
        let mut file = File::open(program)?;
        let mut end = [0; PACK_MAGIC.len()];
        file.seek(SeekFrom::End(-(end.len() as i64)))?;
        file.read_exact(&mut end)?;
        Ok(end == PACK_MAGIC)
    };
    name.to_string_lossy().to_lowercase().starts_with("godot")
        || pack.is_file()
        || program.with_file_name("../Resources").join(name).is_file()
        || has_pack_within().unwrap_or(false)
}

/// The variable that gives the player of `env` its own `user://`.
fn own_saves(env: &Environment, settings: &[String]) -> Result<(String, String)> {
    let player = variable(env, "PLAYSYNC_NAME").context("the player has no name")?;
    let system = saves::System::THIS;
    let real = system.real_folder(|name| variable(env, name)).context("the user has no home")?;
    let own = system.make_stand_in(&real, &player.to_string_lossy(), settings)?;
    Ok((system.variable().to_owned(), own.to_string_lossy().into_owned()))
}

/// Puts `playsync godot-player` in front of the command line.
fn import_first(launch: &mut Launch, project: &Path, home: &Path) {
    let godot = std::mem::replace(&mut launch.program, own::lasting_program(home));
    let paths = [project, godot.as_path()].map(|path| path.to_string_lossy().into_owned());
    let words = ["godot-player".to_owned()].into_iter().chain(paths).chain(["--".to_owned()]);
    launch.args.splice(..0, words);
}

/// The whole of `playsync godot-player`.
pub(crate) fn main(Args { only_prepare, received, project, godot, args }: &Args) -> ExitCode {
    let mut run = None;
    if !received {
        // The import runs the project's C# tools, if they have been built.
        if let Err(error) = csharp::build(project, godot, SystemTime::now()) {
            eprintln!("playsync: {error:#}");
            return ExitCode::FAILURE;
        }
        let imported = import::bring_up_to_date(project, godot);
        if let Err(error) = &imported {
            eprintln!("playsync: {error:#}; open the project in Godot to import it");
        }
        run = EditorRun::wait_for(project);
        if *only_prepare {
            return if imported.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        }
    }
    // Only now, since the import is to have the user's own editor settings.
    let mut game = Command::new(godot);
    let read = |file: &str| text_file::read(project.join(file)).unwrap_or_default();
    let settings = [read(PROJECT_FILE), read("override.cfg")];
    // Without it, a game keeps the usual saves, and an editor would take it for its own game.
    let has_autoload = settings[0].lines().any(|line| line.starts_with("Playsync="));
    if let Some(own) = variable(&Environment::new(), fresh::VARIABLE) {
        game.env(saves::System::THIS.variable(), own);
    } else if has_autoload {
        game.envs(own_saves(&Environment::new(), &settings).ok());
    }
    let tags = [FEATURES, "PLAYSYNC_TAGS"].map(|name| std::env::var(name).unwrap_or_default());
    game.env(FEATURES, tags.join(",").trim_matches(','));
    let own = |name| std::env::var(name).unwrap_or_default();
    let mut engines = args.iter().take_while(|arg| *arg != "--" && *arg != "++");
    if own("PLAYSYNC_SCENE").is_empty() && !engines.clone().any(|arg| arg.ends_with("scn")) {
        let chosen = own("PLAYSYNC_CHOSEN_SCENE");
        let chosen = Some(chosen.as_str()).filter(|scene| has_scene(project, scene));
        game.args(run.as_ref().and_then(EditorRun::scene).or(chosen));
    }
    if let Some(run) = run.filter(|_| has_autoload && !engines.any(|arg| arg == "--remote-debug")) {
        game.args(run.debugger_args(project, &own("PLAYSYNC_NAME")));
    }
    replace_with(game.args(args)).unwrap_or_else(|error| {
        eprintln!("playsync: cannot start {}: {error}", godot.display());
        ExitCode::FAILURE
    })
}

/// Whether `scene`, which another machine may have named, is a scene within `project`.
fn has_scene(project: &Path, scene: &str) -> bool {
    let Some(path) = scene.strip_prefix("res://").map(Path::new) else { return false };
    path.components().all(|part| matches!(part, std::path::Component::Normal(_)))
        && path.extension().is_some_and(|extension| extension == "tscn" || extension == "scn")
        && project.join(path).is_file()
}

#[cfg(unix)]
fn replace_with(game: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(game))
}

/// A Windows status has 32 bits, which an `ExitCode` cannot pass on.
#[cfg(not(unix))]
fn replace_with(game: &mut Command) -> std::io::Result<ExitCode> {
    std::process::exit(game.status()?.code().unwrap_or(1))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_export_is_known_by_its_pack() {
        let folder = tempfile::tempdir().unwrap();
        let write = |file: &str, text: &str| {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            path
        };
        write("beside.pck", "");
        write("Mac.app/Contents/Resources/Mac.pck", "");
        assert!(is_godot(&write("beside.x86_64", "program")));
        assert!(is_godot(&write("Mac.app/Contents/MacOS/Mac", "program")));
        assert!(is_godot(&write("embedded.exe", "program, pack, GDPC")));
        assert!(!is_godot(&write("unity.exe", "program")));
    }
}

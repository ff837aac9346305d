//! Starts a game with no editor, once its project's files have been imported.
//!
//! Only Godot's editor imports assets and lists a project's classes, and a game that is started
//! without that fails. It can take minutes, so a process of its own does it and then becomes the
//! game: `playsync godot-player`.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};

use super::{PROJECT_FILE, has_bridge, opened_by, saves};
use crate::process::{self, Launch, own};
use crate::project::files::changed_at;
use crate::project::plan::{has_open, variable};
use crate::project::{Entry, Environment, Program};

/// All that is older than this file has been imported. The addon also writes it, at each run.
const STAMP: &str = ".godot/playsync_imported";
const LOCK: &str = ".godot/playsync_import.lock";
/// How long an open editor has to import, as it does when it follows the same play.
const EDITOR_WAIT: Duration = Duration::from_secs(10);
/// A project with more files and folders than this is imported for every play.
const MOST_FILES: usize = 200_000;
/// The last bytes of an export whose pack is embedded.
const PACK_MAGIC: [u8; 4] = *b"GDPC";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    project: PathBuf,
    godot: PathBuf,
    #[arg(last = true)]
    args: Vec<String>,
}

/// Gives a Godot player what it needs before its engine starts. Other launches stay as they are.
pub(crate) fn adapt(launch: &mut Launch, entry: &Entry, home: &Path) {
    match &entry.program {
        Program::Godot(project) if entry.player => import_first(launch, project, home),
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
pub(crate) fn main(Args { project, godot, args }: &Args) -> ExitCode {
    if let Err(error) = bring_up_to_date(project, godot) {
        eprintln!("playsync: {error:#}; open the project in Godot to import it");
    }
    // Only now, since the import is to have the user's own editor settings.
    let mut game = Command::new(godot);
    let read = |file: &str| fs::read_to_string(project.join(file)).unwrap_or_default();
    let settings = [read(PROJECT_FILE), read("override.cfg")];
    // Without the autoload, a game has always had the usual saves.
    if settings[0].lines().any(|line| line.starts_with("Playsync=")) {
        game.envs(own_saves(&Environment::new(), &settings).ok());
    }
    replace_with(game.args(args)).unwrap_or_else(|error| {
        eprintln!("playsync: cannot start {}: {error}", godot.display());
        ExitCode::FAILURE
    })
}

fn bring_up_to_date(project: &Path, godot: &Path) -> Result<()> {
    let changed = last_change(project);
    let is_imported = || {
        let stamped = fs::metadata(project.join(STAMP)).and_then(|stamp| stamp.modified());
        stamped.is_ok_and(|stamped| stamped >= changed)
    };
    if is_imported() {
        return Ok(());
    }
    let folder = project.canonicalize()?;
    if process::scan().iter().any(|process| has_open(process, opened_by, &folder)) {
        let start = Instant::now();
        while has_bridge(project) && !is_imported() && start.elapsed() < EDITOR_WAIT {
            sleep(Duration::from_millis(20));
        }
        return Ok(());
    }

    // The project's other players wait here for the first.
    fs::create_dir_all(project.join(".godot")).context("cannot write in the project")?;
    let lock = File::create(project.join(LOCK)).context("cannot write in the project")?;
    lock.lock()?;
    if !is_imported() {
        println!("playsync: importing the project's files");
        let mut import = Command::new(godot);
        let status =
            import.args(["--headless", "--import", "--path"]).arg(project).output()?.status;
        ensure!(status.success(), "Godot's import ended with {status}");
        fs::write(project.join(STAMP), "\n")?;
    }
    Ok(())
}

/// When a file that Godot would look at last changed.
fn last_change(project: &Path) -> SystemTime {
    let (mut latest, mut seen) = (SystemTime::UNIX_EPOCH, 0);
    let mut folders = vec![project.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            seen += 1;
            if seen > MOST_FILES {
                return SystemTime::now();
            }
            let (path, is_hidden) =
                (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
            match fs::metadata(&path) {
                Ok(_) if is_hidden => {}
                Ok(file) if file.is_file() => latest = latest.max(changed_at(&file)),
                Ok(_) if !path.join(".gdignore").exists() => folders.push(path),
                _ => {}
            }
        }
    }
    latest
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
    use super::*;

    #[test]
    fn only_files_that_godot_looks_at_are_changes() {
        let project = tempfile::tempdir().unwrap();
        let write = |file: &str| {
            let path = project.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, "").unwrap();
            path
        };
        for file in [".godot/cache", ".git/HEAD", "build/.gdignore", "build/game.pck"] {
            write(file);
        }
        assert_eq!(last_change(project.path()), SystemTime::UNIX_EPOCH);
        write("art/hero.png");
        assert_ne!(last_change(project.path()), SystemTime::UNIX_EPOCH);
    }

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

    #[test]
    fn an_unpacked_file_is_a_change_whatever_its_date() {
        let project = tempfile::tempdir().unwrap();
        let unpacked = File::create(project.path().join("hero.png")).unwrap();
        unpacked.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(last_change(project.path()) > SystemTime::now() - Duration::from_secs(3600));
    }
}

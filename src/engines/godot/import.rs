//! Has a project's files imported and its classes listed, without which its game fails.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};

use super::Godot;
use super::sources::Sources;
use crate::engines::Engine;
use crate::process::{self, ProcessId, ProcessIdExt};
use crate::project::plan::has_open;

/// The hash of the sources, as they were last imported.
const HASH: &str = ".godot/playsync_sources";
/// The addon writes this when its editor has imported all that is older.
const IMPORTED: &str = ".godot/playsync_imported";
/// Asks an open editor to import. The addon deletes it as it begins.
const WANTED: &str = ".godot/playsync_import_wanted";
const LOCK: &str = ".godot/playsync_import.lock";
/// How long an open editor has to begin, and to finish.
const EDITOR_BEGINS: Duration = Duration::from_secs(10);
const EDITOR_FINISHES: Duration = Duration::from_secs(600);

pub(super) fn bring_up_to_date(project: &Path, godot: &Path) -> Result<()> {
    let is_recorded = |sources: &Sources| {
        fs::read_to_string(project.join(HASH)).is_ok_and(|hash| hash == sources.hash)
    };
    let sources = Sources::of(project);
    if is_recorded(&sources) {
        return Ok(());
    }
    if written_at(&project.join(IMPORTED)) > sources.changed {
        return Ok(fs::write(project.join(HASH), sources.hash)?);
    }
    if let Some(editor) = open_editor(project) {
        if ask(editor, project)? {
            fs::write(project.join(HASH), sources.hash)?;
        }
        return Ok(());
    }
    let _turn = take_turn(project)?;
    if !is_recorded(&Sources::of(project)) {
        println!("playsync: importing the project's files");
        let mut import = Command::new(godot);
        let status =
            import.args(["--headless", "--import", "--path"]).arg(project).output()?.status;
        ensure!(status.success(), "Godot's import ended with {status}");
        // The import has added files of its own.
        fs::write(project.join(HASH), Sources::of(project).hash)?;
    }
    Ok(())
}

/// The project's other players wait here until the result is dropped.
pub(super) fn take_turn(project: &Path) -> Result<File> {
    fs::create_dir_all(project.join(".godot")).context("cannot write in the project")?;
    let lock = File::create(project.join(LOCK)).context("cannot write in the project")?;
    lock.lock()?;
    Ok(lock)
}

pub(super) fn open_editor(project: &Path) -> Option<ProcessId> {
    let folder = project.canonicalize().ok()?;
    let editor = process::scan().into_iter().find(|process| has_open(process, &Godot, &folder));
    editor.map(|process| process.id)
}

/// Waits until `editor` has imported, and has built if it is starting a game. Says whether it has.
pub(super) fn ask(editor: ProcessId, project: &Path) -> Result<bool> {
    if !Godot.has_bridge(project) {
        return Ok(false);
    }
    let wanted = project.join(WANTED);
    fs::create_dir_all(project.join(".godot")).context("cannot write in the project")?;
    // By the disk's clock, which may not be this machine's.
    let asked_at = File::create(&wanted)?.metadata()?.modified()?;
    let start = Instant::now();
    while written_at(&project.join(IMPORTED)) < asked_at {
        let patience = if wanted.exists() { EDITOR_BEGINS } else { EDITOR_FINISHES };
        if start.elapsed() > patience || !editor.is_running() {
            return Ok(false);
        }
        sleep(Duration::from_millis(20));
    }
    Ok(true)
}

pub(super) fn written_at(file: &Path) -> SystemTime {
    fs::metadata(file).and_then(|file| file.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}

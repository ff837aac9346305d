//! Opening Unity projects and their clones.

mod hub;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};

use super::Environment;
use super::plan::has_open;
use crate::clone;
use crate::process::Process;
use crate::text_file;

/// The project of instance `index`: the one that its entry names, and then the clones after it.
pub(super) fn project(named: &Path, index: usize) -> Result<PathBuf> {
    let (original, needed, found) = match clone::place_of(named) {
        Some((original, first)) => {
            let path = clone::path(&original, first + index - 1);
            (original, first + index, Some(path).filter(|it| clone::is_clone(it)))
        }
        None => {
            let mut projects = [named.to_owned()].into_iter().chain(clone::list(named));
            (named.to_owned(), index - 1, projects.nth(index - 1))
        }
    };
    version(&original)?;
    found.with_context(|| {
        format!(
            "Unity opens a project once, so instance {index} needs a clone that is not there; \
             run `playsync clone \"{}\" --count {needed}` on its machine",
            original.display()
        )
    })
}

/// The editor of the version that last saved `project`.
pub(super) fn find_editor(project: &Path, env: &Environment) -> Result<PathBuf> {
    hub::find(&version(project)?, env)
}

/// Refuses a project that is open, removes the lock file of a killed editor, and updates a clone.
pub(super) fn prepare(project: &Path) -> Result<()> {
    if let Some(editor) = clone::find_editor(project) {
        bail!("{editor} has {} open already; a second editor needs a clone", project.display());
    }
    let lock = project.join(clone::LOCK_FILE);
    match fs::remove_file(&lock) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).with_context(|| {
            format!("cannot remove {}; close the editor that holds it", lock.display())
        }),
        _ => clone::update_before_launch(project),
    }
}

/// The arguments that open `project`, to go before the user's `own`.
pub(super) fn args(project: String, own: &[String]) -> Vec<String> {
    let mut args = vec!["-projectPath".to_owned(), project];
    // By default every editor on a machine overwrites the same log file.
    if !own.iter().any(|arg| arg.eq_ignore_ascii_case("-logFile")) {
        // Unity takes either case. Multiplayer Play Mode looks only for `logFile`, and would
        // name its players' logs after the `-`.
        args.extend(["-logfile", "-"].map(String::from));
    }
    args
}

/// A clone gets its original's packages before it opens.
pub(super) fn has_bridge(project: &Path) -> bool {
    let packages = clone::original_of(project).as_deref().unwrap_or(project).join("Packages");
    let manifest = text_file::read(packages.join("manifest.json")).unwrap_or_default();
    let mut embedded = fs::read_dir(packages).into_iter().flatten().flatten();
    manifest.contains("playsync")
        || embedded.any(|entry| entry.file_name().to_string_lossy().contains("playsync"))
}

/// The project that `process` has open, if it is an editor and not one of its helpers.
pub(super) fn opened_by(process: &Process) -> Option<&Path> {
    let is_helper =
        |arg: &String| arg.starts_with("AssetImportWorker") || arg == "--virtual-project-clone";
    if !process.is_named_like("unity") || process.args.iter().any(is_helper) {
        return None;
    }
    let named = process.value_of("-projectPath").or_else(|| process.value_of("-createProject"));
    // An editor moves into its project. So do its tools, which have longer names.
    let is_editor = ["unity", "unity.exe"].iter().any(|it| process.name.eq_ignore_ascii_case(it));
    named.map(Path::new).or_else(|| is_editor.then_some(&process.cwd))
}

impl Process {
    /// Whether it is a Unity editor of the project in `folder`, a canonical path.
    pub(crate) fn is_unity_editor_of(&self, folder: &Path) -> bool {
        has_open(self, opened_by, folder)
    }
}

fn version(project: &Path) -> Result<String> {
    let file = project.join("ProjectSettings").join("ProjectVersion.txt");
    let text = text_file::read(&file).with_context(|| {
        format!("{} is not a Unity project: cannot read {}", project.display(), file.display())
    })?;
    let version =
        text.lines().find_map(|line| line.strip_prefix("m_EditorVersion:")).map(str::trim);
    // The version becomes part of the path of a program to run.
    let is_plain = |version: &&str| {
        version.starts_with(|c: char| c.is_ascii_digit())
            && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
    };
    let version = version.filter(is_plain).map(str::to_owned);
    version.with_context(|| format!("{} has no valid m_EditorVersion line", file.display()))
}

//! Unity: its projects, its editor, and the package. Its clones are in [`crate::clone`].

mod hub;
mod install;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use playsync_protocol::errors::{ErrorKind, PlayError};

use super::output::{Message, trace};
use super::{Bridge, Engine, Environment, Facts, Instance};
use crate::install::Installation;
use crate::process::Process;
use crate::project::plan::text;
use crate::{clone, disk, text_file};

pub(crate) const NAME: &str = "unity";
const VERSION_FILE: &str = "ProjectSettings/ProjectVersion.txt";
const PACKAGE_NAME: &str = "com.playsync.bridge";
/// The calls of `UnityEngine.Debug` that make a message an error. Any other makes it none.
const ERROR_CALLS: [(&str, ErrorKind); 4] = [
    ("LogError", ErrorKind::Logged),
    ("LogException", ErrorKind::Script),
    ("LogAssertion", ErrorKind::Script),
    ("Assert", ErrorKind::Script),
];

static PACKAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/editors/unity");
static FACTS: Facts = Facts {
    name: NAME,
    title: "Unity",
    example: r#""../Game""#,
    project_file: VERSION_FILE,
    project_flag: "-projectPath",
    editor_flag: None,
    runs_players: false,
    left_out: &["/Packages/com.playsync.bridge/"],
    builds: &[],
    template: include_str!("init.toml"),
    next_steps: include_str!("init.txt"),
    bridge: Bridge {
        noun: "package",
        // Unity loads a package in `Packages` with no line in its manifest.
        folder: "Packages/com.playsync.bridge",
        files: &PACKAGE,
        after_install: None,
        after_upgrade: "make its builds again",
    },
};

pub(crate) struct Unity;

impl Engine for Unity {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    /// Some teams leave the version file out of version control.
    fn is_project(&self, folder: &Path) -> bool {
        folder.join(VERSION_FILE).is_file()
            || (folder.join("Assets").is_dir() && folder.join("ProjectSettings").is_dir())
    }

    fn folder_of(&self, project: &Path, index: usize) -> Option<PathBuf> {
        project_or_clone(project, index).ok()
    }

    fn command_line(
        &self,
        project: &Path,
        Instance { entry, index, .. }: &Instance,
        env: &Environment,
    ) -> Result<(PathBuf, Vec<String>)> {
        let project = project_or_clone(project, *index)?;
        let chosen = entry.executable.clone();
        let editor = chosen.map_or_else(|| hub::find(&version(&project)?, env), Ok)?;
        prepare(&project)?;
        Ok((editor, [args(text(&project)?, &entry.args), entry.args.clone()].concat()))
    }

    fn opened_by<'a>(&self, process: &'a Process) -> Option<&'a Path> {
        let is_helper =
            |arg: &String| arg.starts_with("AssetImportWorker") || arg == "--virtual-project-clone";
        if !process.is_named_like("unity") || process.args.iter().any(is_helper) {
            return None;
        }
        let named = process.value_of("-projectPath").or_else(|| process.value_of("-createProject"));
        // An editor moves into its project. So do its tools, which have longer names.
        let is_editor =
            ["unity", "unity.exe"].iter().any(|name| process.name.eq_ignore_ascii_case(name));
        named.map(Path::new).or_else(|| is_editor.then_some(&process.cwd))
    }

    /// A clone gets its original's packages before it opens.
    fn has_bridge(&self, project: &Path) -> bool {
        let packages = clone::original_of(project).as_deref().unwrap_or(project).join("Packages");
        let manifest = text_file::read(packages.join("manifest.json")).unwrap_or_default();
        let mut embedded = disk::entries(packages);
        manifest.contains("playsync")
            || embedded.any(|entry| entry.file_name().to_string_lossy().contains("playsync"))
    }

    /// That of the embedded package, or else of the one that Unity fetched from git.
    fn bridge_manifest(&self, project: &Path) -> Option<PathBuf> {
        let embedded = project.join(FACTS.bridge.folder);
        let cache = disk::entries(project.join("Library/PackageCache"));
        let is_ours = |name: &str| name.split('@').next() == Some(PACKAGE_NAME);
        let mut fetched = cache.filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
        let fetched = fetched.next().filter(|_| !embedded.exists());
        Some(fetched.map_or(embedded, |entry| entry.path()).join("package.json"))
    }

    fn install(&self, installation: &mut Installation) -> Result<()> {
        install::add(installation)
    }

    fn uninstall(&self, installation: &mut Installation) -> Result<()> {
        install::remove(installation)
    }

    fn is_own_metadata(&self, file: &Path) -> bool {
        file.extension() == Some("meta".as_ref())
            && text_file::read(file).is_ok_and(|text| text.lines().all(install::is_plain_meta))
    }

    fn loaded_folders(&self, project: &Path) -> Option<Vec<PathBuf>> {
        let own = ["Assets", "Packages", "ProjectSettings"].map(PathBuf::from);
        Some(own.into_iter().chain(clone::local_packages(project)).collect())
    }

    fn is_trace(&self, line: &str, _: &Message) -> bool {
        let text = line.trim();
        let is_monos = trace::is_indented(line) && text.starts_with("at ") && text.contains(" [0x");
        // As in `UnityEngine.Debug:Log(Object)`, or `Player.Update () (at Assets/Player.cs:12)`.
        let is_unitys = text.ends_with(')')
            && text.split_once('(').is_some_and(|(call, rest)| {
                !call.trim_end().contains(' ')
                    && (call.starts_with("UnityEngine.") || rest.contains(") (at "))
            });
        is_monos || is_unitys
    }

    fn read_trace(&self, line: &str, message: &mut Message) {
        if let Some(call) = line.strip_prefix("UnityEngine.Debug:") {
            let known = ERROR_CALLS.iter().find(|(name, _)| call.starts_with(name));
            message.kind = known.map(|(_, kind)| *kind);
        }
    }

    fn bridge_fault(&self, lines: &[&str], _: &[PlayError]) -> Option<String> {
        let says_so = |line: &&&str| line.contains(PACKAGE_NAME) && line.contains("): error CS");
        lines.iter().find(says_so).map(ToString::to_string)
    }
}

/// The project of instance `index`: the one that its entry names, and then the clones after it.
fn project_or_clone(named: &Path, index: usize) -> Result<PathBuf> {
    let (original, needed, found) = match clone::place_of(named) {
        Some((original, first)) => {
            let path = clone::path(&original, first + index - 1);
            (original, first + index, Some(path).filter(|path| clone::is_clone(path)))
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

/// Refuses a project that is open, removes the lock file of a killed editor, and updates a clone.
fn prepare(project: &Path) -> Result<()> {
    if let Some(editor) = clone::find_editor(project) {
        bail!("{editor} has {} open already; a second editor needs a clone", project.display());
    }
    let lock = project.join(clone::LOCK_FILE);
    let held = || format!("cannot remove {}; close the editor that holds it", lock.display());
    disk::unless_absent(fs::remove_file(&lock)).with_context(held)?;
    clone::update_before_launch(project)
}

/// The arguments that open `project`, to go before the user's `own`.
fn args(project: String, own: &[String]) -> Vec<String> {
    let mut args = vec!["-projectPath".to_owned(), project];
    // By default every editor on a machine overwrites the same log file.
    if !own.iter().any(|arg| arg.eq_ignore_ascii_case("-logFile")) {
        // Unity takes either case. Multiplayer Play Mode looks only for `logFile`, and would
        // name its players' logs after the `-`.
        args.extend(["-logfile", "-"].map(String::from));
    }
    args
}

fn version(project: &Path) -> Result<String> {
    let file = project.join("ProjectSettings").join("ProjectVersion.txt");
    let text = text_file::read(&file).with_context(|| {
        format!("{} is not a Unity project: cannot read {}", project.display(), file.display())
    })?;
    let mut lines = text.split(['\r', '\n']);
    let version = lines.find_map(|line| line.strip_prefix("m_EditorVersion:")).map(str::trim);
    // The version becomes part of the path of a program to run.
    let is_plain = |version: &&str| {
        version.starts_with(|c: char| c.is_ascii_digit())
            && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
    };
    let version = version.filter(is_plain).map(str::to_owned);
    version.with_context(|| format!("{} has no valid m_EditorVersion line", file.display()))
}

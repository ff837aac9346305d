//! Which files an entry's players need, and which stay at home.

use std::fs::Metadata;
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ignore::gitignore::Gitignore;
use playsync_node::joins::Layout;
use playsync_node::supervisor::project::{Entry, Environment, Program};
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::engines::cargo;
use crate::engines::godot::sending as godot;
use crate::project::{self, IGNORE_FILE, Rules, plan};

/// What no player needs, and what must not leave a machine.
const AT_HOME: &[&str] = &[
    ".*",
    "export_credentials.cfg",
    "export_presets.cfg",
    "*.keystore",
    "*.jks",
    "*.p12",
    "*.pfx",
    "*.mobileprovision",
    "*_DoNotShip/",
    "*_ButDontShipItWithYourGame/",
    project::FILE_NAME,
    crate::report::FILE_NAME,
    "*.tmp",
    "*~",
    "Thumbs.db",
    "desktop.ini",
];
/// A folder with one of these in it stays at home.
const MARKERS: [&str; 2] = [".gdignore", "CACHEDIR.TAG"];

/// The files of one entry.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Contents {
    /// The folder that is sent, or that of a Cargo package.
    pub root: PathBuf,
    kind: Kind,
    cwd: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    GodotProject,
    /// A folder, with this program in it.
    Build(PathBuf),
    /// This program, and beside it the package's `assets`.
    Cargo(PathBuf),
}

impl Contents {
    /// The files of `entry`, which is in the project `file`.
    pub(crate) fn of(entry: &Entry, file: &Path, shell: &Environment) -> Result<Self> {
        let cwd = entry.cwd.clone();
        let command = match &entry.program {
            Program::Engine { project, .. } => return Ok(Self::godot_project(project)),
            Program::Command(command) => command,
        };
        let program = plan::find_command(command, &cwd, shell)?;
        if let Some(package) = cargo::package_to_send(&program, &cwd)? {
            return Ok(Self { root: package.clone(), kind: Kind::Cargo(program), cwd: package });
        }
        // A program among others, as on `PATH` or in Downloads, must not take those along.
        let folder = program.parent().unwrap_or(&program);
        let project = file.parent().unwrap_or(file);
        let is_plain = |inner: &Path| inner.components().all(|part| part != Component::ParentDir);
        let root = project::normalize(folder);
        let is_within = folder.strip_prefix(project).is_ok_and(is_plain)
            || project::repository_of(project).is_some_and(|all| root.starts_with(all));
        ensure!(
            is_within,
            "{} is outside the project, so its folder is not sent; \
             give {} a `command` that runs a build within the project",
            program.display(),
            entry.name
        );
        let program = root.join(program.file_name().unwrap_or_default());
        Ok(Self { root, kind: Kind::Build(program), cwd })
    }

    pub(super) fn godot_project(folder: &Path) -> Self {
        Self { root: folder.to_owned(), kind: Kind::GodotProject, cwd: folder.to_owned() }
    }

    pub(crate) fn is_godot_project(&self) -> bool {
        self.kind == Kind::GodotProject
    }

    /// How they are run, but for the engine.
    pub(crate) fn layout(&self) -> Layout {
        let name = |path: &Path| name_of(path.strip_prefix(&self.root).ok()?);
        let program = match &self.kind {
            Kind::GodotProject => None,
            Kind::Build(program) => name(program),
            Kind::Cargo(program) => program.file_name().and_then(|file| name_of(file.as_ref())),
        };
        Layout { program, cwd: name(&self.cwd).unwrap_or_default(), engine_version: None }
    }

    /// Where the file `name` is on this machine.
    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        match &self.kind {
            Kind::Cargo(program) if program.ends_with(name) => program.clone(),
            _ => self.root.join(name),
        }
    }

    /// The folders to watch, each with whether its subfolders count too.
    pub(crate) fn folders(&self) -> Vec<(PathBuf, bool)> {
        let Kind::Cargo(program) = &self.kind else { return vec![(self.root.clone(), true)] };
        let assets = Some(self.root.join(cargo::ASSETS)).filter(|assets| assets.is_dir());
        let built = program.parent().map(|folder| (folder.to_owned(), false));
        built.into_iter().chain(assets.map(|assets| (assets, true))).collect()
    }

    /// Whether a change to `path` may be a change to these.
    pub(crate) fn may_include(&self, path: &Path) -> bool {
        let Ok(inner) = path.strip_prefix(&self.root) else { return true };
        let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
        let mut cache = godot::CACHE.iter().chain([&godot::IMPORTED]);
        !inner.iter().any(is_hidden)
            || inner.ends_with(IGNORE_FILE)
            || cache.any(|part| inner.starts_with(part))
    }

    /// The files that were imported from the one that `name` describes, if it describes one.
    pub(super) fn imports_of(&self, name: &str) -> io::Result<Vec<Box<str>>> {
        match self.kind {
            Kind::GodotProject => godot::imports_of(&self.root, name),
            _ => Ok(Vec::new()),
        }
    }

    /// Calls `visit` with the name of each file and folder, imports aside.
    pub(super) fn walk(&self, mut visit: impl FnMut(&str, &Metadata) -> Result<()>) -> Result<()> {
        let of_engine = if self.is_godot_project() { godot::AT_HOME } else { &[] };
        let at_home = project::patterns(&[AT_HOME, of_engine])?;
        let mut starts = vec![self.root.clone()];
        match &self.kind {
            Kind::GodotProject => starts.extend(godot::CACHE.map(|part| self.root.join(part))),
            Kind::Build(_) => {}
            Kind::Cargo(program) => {
                starts = vec![self.root.join(cargo::ASSETS)];
                visit(&self.layout().program.unwrap_or_default(), &program.metadata()?)?;
            }
        }
        for start in starts {
            self.walk_from(&start, &at_home, &mut visit)?;
        }
        Ok(())
    }

    fn walk_from(
        &self,
        start: &Path,
        at_home: &Gitignore,
        visit: &mut impl FnMut(&str, &Metadata) -> Result<()>,
    ) -> Result<()> {
        let mut above = Rules::default();
        for folder in Vec::from_iter(start.ancestors().skip(1)).into_iter().rev() {
            above.add_own(folder);
        }
        // The rules for what is at each depth.
        let mut rules = vec![above];
        let mut entries = WalkDir::new(start).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let (entry, facts) = match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((facts, entry)) => (entry, facts),
                Err(error) if is_gone(&error) => continue,
                Err(error) => {
                    let path = error.path().unwrap_or(start);
                    if self.stays_at_home(
                        path,
                        path.is_dir(),
                        at_home,
                        &rules[error.depth().min(rules.len() - 1)],
                    ) {
                        continue;
                    }
                    bail!("{error}; list it in {IGNORE_FILE}, or give this user access");
                }
            };
            rules.truncate(entry.depth() + 1);
            let path = entry.path();
            let is_marked = || MARKERS.iter().any(|marker| path.join(marker).exists());
            let stays = self.stays_at_home(path, facts.is_dir(), at_home, &rules[entry.depth()])
                || facts.is_dir() && is_marked();
            if entry.depth() > 0 && stays {
                if facts.is_dir() {
                    entries.skip_current_dir();
                }
                continue;
            }
            if facts.is_dir() {
                rules.push(rules[entry.depth()].clone());
                rules[entry.depth() + 1].add_own(path);
            }
            let name = name_of(path.strip_prefix(&self.root)?);
            let why = || format!("the name of {} is not Unicode; rename it", path.display());
            visit(&name.with_context(why)?, &facts)?;
        }
        Ok(())
    }

    fn stays_at_home(
        &self,
        path: &Path,
        is_folder: bool,
        at_home: &Gitignore,
        rules: &Rules,
    ) -> bool {
        let is_named = |path: &Path| rules.playsync_ignores(path, is_folder) == Some(true);
        let inner = path.strip_prefix(&self.root).unwrap_or(path);
        at_home.matched(inner, is_folder).is_ignore()
            || is_named(path)
            || godot::asset_of(path).is_some_and(|asset| is_named(&asset))
    }
}

/// Whether there is nothing to send: a file that has just gone, or a link to none or in a loop.
fn is_gone(error: &walkdir::Error) -> bool {
    error.io_error().is_none_or(|error| error.kind() == io::ErrorKind::NotFound)
}

/// A relative path with `/` on every system. macOS may write an accent as a separate mark.
pub(super) fn name_of(path: &Path) -> Option<String> {
    let name = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    Some(if cfg!(target_os = "macos") { name.nfc().collect() } else { name })
}

//! Which files an entry's players need.

use std::fs::Metadata;
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use playsync_node::joins::Layout;
use playsync_node::supervisor::project::{Entry, Environment, Program};
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use super::filter::Filter;
use crate::engines::cargo;
use crate::engines::godot::sending as godot;
use crate::project::{self, IGNORE_FILE, Rules, plan};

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

    /// Calls `visit` with the name of each file and folder that `filter` lets go, imports aside.
    pub(super) fn walk(
        &self,
        filter: &mut Filter,
        mut visit: impl FnMut(&str, &Metadata) -> Result<()>,
    ) -> Result<()> {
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
            self.walk_from(&start, filter, &mut visit)?;
        }
        Ok(())
    }

    fn walk_from(
        &self,
        start: &Path,
        filter: &mut Filter,
        visit: &mut impl FnMut(&str, &Metadata) -> Result<()>,
    ) -> Result<()> {
        let mut above = Rules::default();
        for folder in Vec::from_iter(start.ancestors().skip(1)).into_iter().rev() {
            filter.add_rules(&mut above, folder);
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
                    if filter.keeps(path, path.is_dir(), &rules[error.depth().min(rules.len() - 1)])
                    {
                        continue;
                    }
                    bail!("{error}; list it in {IGNORE_FILE}, or give this user access");
                }
            };
            let depth = entry.depth();
            let path = entry.path();
            rules.truncate(depth + 1);
            let mut keeps = || {
                filter.keeps(path, facts.is_dir(), &rules[depth])
                    || entry.path_is_symlink() && filter.keeps_target(path, &rules[depth])
            };
            if depth > 0 && keeps() {
                if facts.is_dir() {
                    entries.skip_current_dir();
                }
                continue;
            }
            if facts.is_dir() {
                rules.push(rules[depth].clone());
                filter.add_rules(&mut rules[depth + 1], path);
            }
            let name = name_of(path.strip_prefix(&self.root)?);
            let why = || format!("the name of {} is not Unicode; rename it", path.display());
            visit(&name.with_context(why)?, &facts)?;
        }
        Ok(())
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

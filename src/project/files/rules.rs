//! A project's ignore files, and what its repository tracks in spite of them.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use unicode_normalization::UnicodeNormalization;

use crate::{engines, text_file};

/// Has the syntax of `.gitignore`, and also leaves out committed files.
pub(crate) const IGNORE_FILE: &str = ".playsyncignore";

/// The rules that apply in a folder, the outermost first.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    of_git: Vec<Gitignore>,
    of_playsync: Vec<Gitignore>,
}

/// The paths that git tracks, in lower case, since some disks do not keep the case that git has.
#[derive(Default)]
pub(super) struct Tracked(BTreeSet<String>);

impl Rules {
    /// The rules of its repository's folders above `project`, and that repository. There are none
    /// if it ignores the whole project, as one for the dotfiles of a home folder does.
    pub(super) fn above(project: &Path) -> Option<(Self, &Path)> {
        let repository = project.ancestors().find(|folder| is_repository(folder))?;
        let mut rules = Self::default();
        let mut folder = repository.to_owned();
        for part in project.strip_prefix(repository).ok()? {
            rules.add(&folder);
            folder.push(part);
            if rules.git_ignores(&folder, true) {
                return None;
            }
        }
        // A repository that ignores all of these ignores whatever project they would be in.
        let files = engines::ALL.map(|engine| engine.facts().project_file);
        let names = files.iter().filter_map(|file| file.rsplit('/').next());
        let is_ignored = |name| rules.git_ignores(&project.join(name), false);
        (!names.chain([engines::cargo::MANIFEST]).all(is_ignored)).then_some((rules, repository))
    }

    /// Adds the ignore files that are in `folder`.
    pub(super) fn add(&mut self, folder: &Path) {
        if is_repository(folder) {
            self.of_git.clear();
        }
        self.of_git.extend([".gitignore", ".ignore"].iter().filter_map(|name| read(folder, name)));
        self.of_playsync.extend(read(folder, IGNORE_FILE));
    }

    /// Adds only playsync's own.
    pub(crate) fn add_own(&mut self, folder: &Path) {
        self.of_playsync.extend(read(folder, IGNORE_FILE));
    }

    pub(super) fn git_ignores(&self, path: &Path, is_folder: bool) -> bool {
        verdict(&self.of_git, path, is_folder) == Some(true)
    }

    /// Whether a rule of playsync's own leaves `path` out or takes it in, if one names it.
    pub(crate) fn playsync_ignores(&self, path: &Path, is_folder: bool) -> Option<bool> {
        verdict(&self.of_playsync, path, is_folder)
    }
}

impl Tracked {
    /// Adds what git tracks in `folder`, whose names begin with `prefix`. Says whether there was any.
    pub(super) fn add(&mut self, folder: &Path, prefix: &str) -> bool {
        let Ok(output) = git(folder).args(["ls-files", "-z"]).output() else { return false };
        for name in String::from_utf8_lossy(&output.stdout).split_terminator('\0') {
            self.0.insert(composed(&format!("{prefix}{name}")).to_lowercase());
        }
        !output.stdout.is_empty()
    }

    /// Whether git tracks the file `name`, or anything in that folder.
    pub(super) fn has(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let folder = format!("{name}/");
        self.0.contains(&name)
            || self.0.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder))
    }
}

/// The root of the repository that `folder` is part of.
pub(crate) fn repository_of(folder: &Path) -> Option<PathBuf> {
    Rules::above(folder).map(|(_, repository)| repository.to_owned())
}

pub(super) fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// A relative path with `/` on every system, and in one Unicode form.
pub(super) fn name_of(path: &Path) -> String {
    composed(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A repository's configuration can name a monitor, which is a program to run.
    command.args(["-c", "core.fsmonitor="]).current_dir(folder).stdin(Stdio::null());
    // A node that a git hook has started inherits these.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command
}

/// macOS may write an accent as a separate mark.
fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

fn read(folder: &Path, name: &str) -> Option<Gitignore> {
    let text = text_file::read(folder.join(name)).ok()?;
    let mut builder = GitignoreBuilder::new(composed(&folder.to_string_lossy()));
    for line in composed(&text).lines() {
        // Git too passes over a pattern that makes no sense.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}

/// Whether the innermost rule that names `path` ignores it.
fn verdict(files: &[Gitignore], path: &Path, is_folder: bool) -> Option<bool> {
    let path = composed(&path.to_string_lossy());
    let mut matches = files.iter().rev().map(|file| file.matched(&path, is_folder));
    matches.find(|found| !found.is_none()).map(|found| found.is_ignore())
}

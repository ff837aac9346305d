//! A project's ignore files, and what its repository tracks in spite of them.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use unicode_normalization::UnicodeNormalization;

use crate::{engines, text_file};

/// Has the syntax of `.gitignore`, and also leaves out committed files.
pub(crate) const IGNORE_FILE: &str = ".playsyncignore";

/// The rules that apply in a folder, the outermost first.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    of_git: Vec<Rc<Gitignore>>,
    of_playsync: Vec<Rc<Gitignore>>,
}

/// What git tracks in a folder. Git is asked only once that matters, which is for an ignored file.
pub(super) struct Tracked {
    folder: PathBuf,
    /// What the names in that folder begin with.
    prefix: String,
    /// Sorted, and in lower case, since some disks do not keep the case that git has.
    names: OnceCell<Vec<String>>,
}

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

    /// Adds the ignore files that are in `folder`, and says whether that is a repository.
    pub(super) fn add(&mut self, folder: &Path) -> bool {
        let is_repository = is_repository(folder);
        if is_repository {
            self.of_git.clear();
        }
        self.of_git.extend([".gitignore", ".ignore"].iter().filter_map(|name| read(folder, name)));
        self.of_playsync.extend(read(folder, IGNORE_FILE));
        is_repository
    }

    /// Adds only playsync's own, and says whether there is one.
    pub(crate) fn add_own(&mut self, folder: &Path) -> bool {
        read(folder, IGNORE_FILE).map(|own| self.of_playsync.push(own)).is_some()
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
    pub(super) fn new(folder: &Path, prefix: &str) -> Self {
        Self { folder: folder.to_owned(), prefix: prefix.to_owned(), names: OnceCell::new() }
    }

    /// Whether git has nothing to say.
    pub(super) fn is_empty(&self) -> bool {
        self.names().is_empty()
    }

    /// Whether git tracks the file `name`, or anything in that folder.
    pub(super) fn has(&self, name: &str) -> bool {
        let names = self.names();
        let name = name.strip_prefix(&self.prefix).unwrap_or(name).to_lowercase();
        let folder = format!("{name}/");
        let next = names.get(names.partition_point(|tracked| *tracked < folder));
        names.binary_search(&name).is_ok() || next.is_some_and(|next| next.starts_with(&folder))
    }

    fn names(&self) -> &[String] {
        self.names.get_or_init(|| {
            let is_in_one = self.folder.ancestors().any(is_repository);
            let output = is_in_one.then(|| git(&self.folder).args(["ls-files", "-z"]).output());
            let listed =
                output.and_then(Result::ok).map(|output| output.stdout).unwrap_or_default();
            let text = composed(&String::from_utf8_lossy(&listed)).to_lowercase();
            let mut names: Vec<_> = text.split_terminator('\0').map(str::to_owned).collect();
            names.sort();
            names
        })
    }
}

/// The root of the repository that `folder` is part of.
pub(crate) fn repository_of(folder: &Path) -> Option<PathBuf> {
    Rules::above(folder).map(|(_, repository)| repository.to_owned())
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// A relative path with `/` on every system, and in one Unicode form.
pub(super) fn name_of(path: &Path) -> String {
    composed(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/")).into_owned()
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
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

fn read(folder: &Path, name: &str) -> Option<Rc<Gitignore>> {
    let text = text_file::read(folder.join(name)).ok()?;
    let mut builder = GitignoreBuilder::new(&*composed(&folder.to_string_lossy()));
    for line in composed(&text).lines() {
        // Git too passes over a pattern that makes no sense.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok().map(Rc::new)
}

/// Whether the innermost rule that names `path` ignores it.
fn verdict(files: &[Rc<Gitignore>], path: &Path, is_folder: bool) -> Option<bool> {
    if files.is_empty() {
        return None;
    }
    let path = path.to_string_lossy();
    let path = composed(&path);
    let mut matches = files.iter().rev().map(|file| file.matched(&*path, is_folder));
    matches.find(|found| !found.is_none()).map(|found| found.is_ignore())
}

//! Makes parts of one project equal to another's, by copying and removing only what differs.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::staging::rename;
use super::{Headway, Reporter, cannot, link};
use crate::disk::unless_absent;

const MAX_ITEMS: usize = 2_000_000;
/// The room that the smallest file or folder takes on most disks.
const BLOCK: u64 = 4096;

/// One part of a project, by paths relative to the project.
#[derive(Debug, PartialEq)]
pub(super) struct Listing {
    project: PathBuf,
    part: PathBuf,
    items: BTreeMap<PathBuf, Item>,
}

#[derive(Debug, Clone, PartialEq)]
enum Item {
    Folder,
    File {
        size: u64,
        modified: SystemTime,
    },
    Link {
        target: PathBuf,
    },
    /// A socket, a pipe or a broken link, which is not copied.
    Other,
}

/// The work that makes parts of the project `to` equal to those of `from`.
pub(super) struct Mirror {
    from: PathBuf,
    to: PathBuf,
    obsolete: Vec<(PathBuf, Item)>,
    missing: Vec<(PathBuf, Item)>,
}

/// Where [`Mirror::apply`] gets the missing files.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Copies,
    Reflinks,
    /// The folder that [`Mirror::stage`] has filled.
    Staged(&'a Path),
}

impl Listing {
    /// Follows no link within `part`, and leaves out the entries of `part` that `skip` names.
    pub(super) fn read(project: &Path, part: &str, skip: fn(&str) -> bool) -> Result<Self> {
        let root = &project.join(part);
        let mut items = BTreeMap::new();
        if fs::exists(root).with_context(cannot("read", root))? {
            let item = fs::metadata(root).and_then(|metadata| Item::plain(&metadata));
            items.insert(part.into(), item.with_context(cannot("read", root))?);
            let entries = WalkDir::new(root).min_depth(1).into_iter().filter_entry(|entry| {
                entry.depth() > 1 || !skip(&entry.file_name().to_string_lossy())
            });
            for entry in entries {
                let path = entry.with_context(cannot("read", root))?.into_path();
                let item = Item::read(root, &path).with_context(cannot("read", &path))?;
                items.insert(path.strip_prefix(project)?.to_owned(), item);
                ensure!(items.len() <= MAX_ITEMS, "{} has over {MAX_ITEMS} files", root.display());
            }
        }
        Ok(Self { project: project.to_owned(), part: part.into(), items })
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        let files = self.items.iter().filter(|(_, item)| item.is_file());
        files.map(|(path, _)| path.as_path())
    }

    /// The items that `other` lacks, or has otherwise.
    fn unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (PathBuf, Item)> {
        let items = self.items.iter().filter(|(path, item)| other.items.get(*path) != Some(item));
        items.map(|(path, item)| (path.clone(), item.clone()))
    }
}

impl Item {
    fn read(root: &Path, path: &Path) -> io::Result<Self> {
        let metadata = fs::symlink_metadata(path)?;
        if !metadata.is_symlink() {
            return Self::plain(&metadata);
        }
        let Ok(real) = path.canonicalize() else { return Ok(Self::Other) };
        // A link to a file needs a privilege on Windows, so the file is copied.
        if cfg!(windows) && !real.is_dir() {
            return Self::plain(&fs::metadata(real)?);
        }
        // A relative link within the folder stays so, and leads to the copy of its target.
        let written = fs::read_link(path)?;
        let is_inner =
            cfg!(unix) && written.is_relative() && real.starts_with(root.canonicalize()?);
        Ok(Self::Link { target: if is_inner { written } else { real } })
    }

    fn plain(metadata: &Metadata) -> io::Result<Self> {
        Ok(if metadata.is_dir() {
            Self::Folder
        } else if metadata.is_file() {
            Self::File { size: metadata.len(), modified: metadata.modified()? }
        } else {
            Self::Other
        })
    }

    fn is_file(&self) -> bool {
        matches!(self, Self::File { .. })
    }

    fn size(&self) -> u64 {
        if let Self::File { size, .. } = self { *size } else { 0 }
    }
}

impl Mirror {
    /// A part that `from` lacks will be removed. One that is behind a link in `to` is left alone.
    pub(super) fn between(from: &Path, to: &Path, parts: &[&str]) -> Result<Self> {
        let mut mirror = Self::new(from, to);
        for part in parts {
            mirror.add(&Listing::read(from, part, |_| false)?)?;
        }
        Ok(mirror)
    }

    pub(super) fn of(wanted: &Listing, to: &Path) -> Result<Self> {
        let mut mirror = Self::new(&wanted.project, to);
        mirror.add(wanted)?;
        Ok(mirror)
    }

    fn new(from: &Path, to: &Path) -> Self {
        Self { from: from.to_owned(), to: to.to_owned(), obsolete: Vec::new(), missing: Vec::new() }
    }

    fn add(&mut self, wanted: &Listing) -> Result<()> {
        let mut steps = wanted.part.ancestors().filter(|step| !step.as_os_str().is_empty());
        if !steps.any(|step| self.to.join(step).is_symlink()) {
            let present = Listing::read(&self.to, &wanted.part.to_string_lossy(), |_| false)?;
            self.obsolete.extend(present.unlike(wanted));
            self.missing.extend(wanted.unlike(&present).filter(|(_, item)| *item != Item::Other));
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.obsolete.is_empty() && self.missing.is_empty()
    }

    /// The files that would be removed or replaced.
    pub(super) fn obsolete_files(&self) -> impl Iterator<Item = &Path> {
        self.obsolete.iter().filter(|(_, item)| item.is_file()).map(|(path, _)| path.as_path())
    }

    pub(super) fn missing_files(&self) -> impl Iterator<Item = &Path> {
        self.missing.iter().filter(|(_, item)| item.is_file()).map(|(path, _)| path.as_path())
    }

    /// Copies the missing files into `folder`, under their own paths.
    pub(super) fn stage(&self, folder: &Path, doing: &str, report: Reporter<'_>) -> Result<()> {
        let mut copies = Self::new(&self.from, folder);
        copies.missing.extend(self.missing.iter().filter(|(_, item)| item.is_file()).cloned());
        for parent in copies.missing_files().filter_map(Path::parent) {
            fs::create_dir_all(folder.join(parent)).with_context(cannot("create", folder))?;
        }
        copies.apply(Source::Copies, doing, report)
    }

    /// The room that plain copies would take.
    pub(super) fn room(&self) -> u64 {
        self.missing.iter().map(|(_, item)| item.size().max(1).next_multiple_of(BLOCK)).sum()
    }

    /// Whether the disk makes copy-on-write copies, as tried with a file at the free path `probe`.
    pub(super) fn can_reflink(&self, probe: &Path) -> bool {
        let largest = self.missing.iter().max_by_key(|(_, item)| item.size());
        largest.is_some_and(|(path, item)| {
            let works =
                item.size() > 0 && reflink_copy::reflink(self.from.join(path), probe).is_ok();
            let _ = fs::remove_file(probe);
            works
        })
    }

    /// Removes whatever is obsolete. The caller has made sure that nothing is lost with that.
    pub(super) fn apply(&self, source: Source, doing: &str, report: Reporter<'_>) -> Result<()> {
        // Children go before their parents, and links before anything is written in their place.
        for (path, item) in self.obsolete.iter().rev() {
            let path = self.to.join(path);
            let removed =
                if *item == Item::Folder { fs::remove_dir(&path) } else { link::remove(&path) };
            // A file that was set aside has gone already.
            unless_absent(removed).with_context(cannot("remove", &path))?;
        }
        let total = self.missing.iter().map(|(_, item)| item.size()).sum();
        let mut progress = Headway { doing, done: 0, total };
        for (path, item) in &self.missing {
            report(progress)?;
            let from = self.from.join(path);
            let to = self.to.join(path);
            match item {
                Item::Folder => fs::create_dir_all(&to).with_context(cannot("create", &to))?,
                Item::File { modified, .. } => {
                    let copied = match source {
                        Source::Copies => copy(&from, &to, *modified, false),
                        Source::Reflinks => copy(&from, &to, *modified, true),
                        Source::Staged(folder) => rename(&folder.join(path), &to),
                    };
                    copied.with_context(cannot("copy", &from))?;
                }
                Item::Link { target } => link::create(target, &to)?,
                Item::Other => {}
            }
            progress.done += item.size();
        }
        Ok(())
    }
}

fn copy(from: &Path, to: &Path, modified: SystemTime, reflink: bool) -> io::Result<()> {
    if reflink {
        reflink_copy::reflink_or_copy(from, to)?;
    } else {
        fs::copy(from, to)?;
    }
    // The file may be read-only, so it is not opened for writing.
    let mut options = File::options();
    options.read(true);
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;
        options.access_mode(windows_sys::Win32::Storage::FileSystem::FILE_WRITE_ATTRIBUTES);
    }
    options.open(to)?.set_modified(modified)
}

//! Finds the files that an engine would load.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, DirEntry, Metadata};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use playsync_protocol::limits;

use super::rules::{IGNORE_FILE, Rules, Tracked, composed, name_of};
use super::{Version, changed_at};
use crate::clone;
use crate::engines::{self, Engine};
use crate::project::normalize;

/// A folder with one of these in it is left out.
const MARKERS: [&str; 2] = [".gdignore", "CACHEDIR.TAG"];
/// What differs between machines that run the same game.
const LEFT_OUT: &[&str] =
    &[".*", "playsync.toml", crate::report::FILE_NAME, "*.tmp", "*~", "Thumbs.db", "desktop.ini"];
/// Where builds go, at the top. These count as lines of a `.gitignore`, so a committed file there is compared.
const BUILDS: &[&str] = &["/[Bb]uild/", "/[Bb]uilds/", "/[Ee]xport/", "/[Ee]xports/", "/target/"];
/// How many optional files and folders are looked at, and how much of them is read.
const OPTIONAL_ITEMS: usize = 10_000;
const OPTIONAL_BYTES: u64 = 256 << 20;

pub(super) struct Found {
    pub path: PathBuf,
    pub version: Version,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Compared,
    /// Ignored, in a copy that cannot tell what is committed. It counts if another copy compares it.
    Optional,
}

/// A folder that is being read.
#[derive(Clone)]
struct Level {
    rules: Rules,
    is_ignored: bool,
    tracked: Rc<Tracked>,
}

/// A file or a folder that has been come upon.
struct Item {
    /// Relative to the project.
    name: String,
    path: PathBuf,
    source: Source,
}

/// Where the size and the time of an [`Item`] come from.
enum Source {
    /// Its folder, which saves the system from following the whole path again.
    Entry(Box<DirEntry>),
    /// What a link leads to.
    Target(Box<Metadata>),
}

struct Walk<'a> {
    folder: &'a Path,
    /// The project whose rules and repository count. For a clone, that is its original.
    original: &'a Path,
    engine: Option<&'static dyn Engine>,
    left_out: Gitignore,
    builds: Gitignore,
    optional_items: usize,
    optional_bytes: u64,
    files: Vec<(String, Found)>,
}

/// The files of the project in `folder`, by their relative names.
pub(super) fn find(folder: &Path, engine: &str) -> Result<BTreeMap<String, Found>> {
    let folder = normalize(folder);
    let original = clone::original_of(&folder).unwrap_or_else(|| folder.clone());
    let engine = engines::named(engine);
    let loaded_folders = engine.and_then(|engine| engine.loaded_folders(&original));
    let facts = engine.map(Engine::facts);
    let usual_builds = if loaded_folders.is_none() { BUILDS } else { &[] };
    let mut walk = Walk {
        folder: &folder,
        original: &original,
        engine,
        left_out: patterns(&[LEFT_OUT, facts.map_or(&[], |facts| facts.left_out)])?,
        builds: patterns(&[usual_builds, facts.map_or(&[], |facts| facts.builds)])?,
        optional_items: 0,
        optional_bytes: 0,
        files: Vec::new(),
    };
    let mut rules = Rules::above(&original).map(|(rules, _)| rules).unwrap_or_default();
    rules.add(&original);
    let top = Level { rules, is_ignored: false, tracked: Rc::new(Tracked::new(&original, "")) };
    let items = match loaded_folders {
        Some(parts) => {
            parts.iter().filter_map(|part| Item::at(name_of(part), folder.join(part))).collect()
        }
        None => Item::all_in(&folder, ""),
    };
    walk.visit(items, &top)?;
    Ok(walk.files.into_iter().collect())
}

impl Item {
    /// What is in `folder`, in the order of their names, which begin with `prefix`.
    fn all_in(folder: &Path, prefix: &str) -> Vec<Self> {
        let mut items = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().map_while(Result::ok) {
            let own_name = entry.file_name();
            let name = [prefix, &composed(&own_name.to_string_lossy())].concat();
            let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + own_name.len());
            path.extend([folder, own_name.as_ref()]);
            match entry.file_type() {
                Ok(kind) if !kind.is_symlink() => {
                    items.push(Self { name, path, source: Source::Entry(entry.into()) });
                }
                _ => items.extend(Self::at(name, path)),
            }
        }
        items.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        items
    }

    fn at(name: String, path: PathBuf) -> Option<Self> {
        Some(Self { name, source: Source::Target(fs::metadata(&path).ok()?.into()), path })
    }

    fn is_folder(&self) -> bool {
        match &self.source {
            Source::Entry(entry) => entry.file_type().is_ok_and(|kind| kind.is_dir()),
            Source::Target(target) => target.is_dir(),
        }
    }

    /// Whether it is a link to a folder of `project` that it is in.
    fn is_loop(&self, project: &Path) -> bool {
        let mut above = self.path.ancestors().skip(1).take_while(|path| path.starts_with(project));
        matches!(self.source, Source::Target(_))
            && above.any(|folder| same_file::is_same_file(folder, &self.path).unwrap_or(false))
    }

    /// None for anything but a plain file.
    fn version(&self) -> Option<Version> {
        let version = |file: &Metadata| file.is_file().then(|| (file.len(), changed_at(file)));
        match &self.source {
            Source::Entry(entry) => version(&entry.metadata().ok()?),
            Source::Target(target) => version(target),
        }
    }
}

impl Walk<'_> {
    fn visit(&mut self, items: Vec<Item>, level: &Level) -> Result<()> {
        for item in items {
            let is_folder = item.is_folder();
            if is_folder && item.is_loop(self.folder) {
                continue;
            }
            let Some((standing, is_ignored)) = self.judge(&item, is_folder, level) else {
                continue;
            };
            self.optional_items += usize::from(standing == Standing::Optional);
            if is_folder {
                let prefix = format!("{}/", item.name);
                let mut inner = Level { is_ignored, ..level.clone() };
                let path = self.in_original(&item.path);
                if inner.rules.add(&path) && standing == Standing::Compared {
                    inner.tracked = Rc::new(Tracked::new(&path, &prefix));
                    inner.is_ignored = false;
                }
                self.visit(Item::all_in(&item.path, &prefix), &inner)?;
            } else if let Some(version) = item.version() {
                self.keep(item.name, Found { path: item.path, version, standing })?;
            }
        }
        Ok(())
    }

    /// How a file or a folder counts, unless it is left out, and whether git's rules ignore it.
    fn judge(&self, item: &Item, is_folder: bool, level: &Level) -> Option<(Standing, bool)> {
        let name = item.name.as_str();
        let path = self.in_original(&item.path);
        let own_verdict = level.rules.playsync_ignores(&path, is_folder);
        let is_marked = is_folder && MARKERS.iter().any(|marker| path.join(marker).exists());
        let is_left_out = self.left_out.matched(name, is_folder).is_ignore();
        if is_marked || is_left_out || own_verdict == Some(true) {
            return None;
        }
        // Import settings count as their asset does, which sorts just before them.
        if let Some(asset) =
            self.engine.and_then(|engine| engine.asset_of(name)).filter(|_| !is_folder)
        {
            let mut near = self.files.iter().rev().take_while(|(name, _)| name.starts_with(asset));
            return near.find(|(name, _)| name == asset).map(|(_, asset)| (asset.standing, false));
        }
        let is_ignored = own_verdict.is_none()
            && (level.is_ignored
                || level.rules.git_ignores(&path, is_folder)
                || !name.contains('/') && self.builds.matched(name, is_folder).is_ignore());
        if !is_ignored || level.tracked.has(name) {
            return Some((Standing::Compared, is_ignored));
        }
        (level.tracked.is_empty() && self.optional_items < OPTIONAL_ITEMS)
            .then_some((Standing::Optional, is_ignored))
    }

    fn in_original<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        if self.folder.as_os_str() == self.original.as_os_str() {
            return path.into();
        }
        self.original.join(path.strip_prefix(self.folder).unwrap_or(path)).into()
    }

    fn keep(&mut self, name: String, file: Found) -> Result<()> {
        if file.standing == Standing::Optional {
            if self.optional_bytes + file.version.0 > OPTIONAL_BYTES {
                return Ok(());
            }
            self.optional_bytes += file.version.0;
        }
        self.files.push((name, file));
        ensure!(
            self.files.len() <= limits::FILES,
            "there are over {}; list what is not part of the game in {IGNORE_FILE}",
            limits::FILES
        );
        Ok(())
    }
}

pub(crate) fn patterns(lists: &[&[&str]]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in lists.concat() {
        builder.add_line(None, pattern)?;
    }
    Ok(builder.build()?)
}

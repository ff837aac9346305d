//! Finds the files that an engine would load.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use playsync_protocol::limits;
use walkdir::WalkDir;

use super::rules::{IGNORE_FILE, Rules, Tracked, is_repository, name_of};
use super::{Version, changed_at};
use crate::clone;
use crate::engines::{self, Engine};
use crate::project::normalize;

/// A folder with one of these in it is left out.
const MARKERS: [&str; 2] = [".gdignore", "CACHEDIR.TAG"];
/// What differs between machines that run the same game.
const LEFT_OUT: &[&str] =
    &[".*", "playsync.toml", crate::report::FILE_NAME, "*.tmp", "*~", "Thumbs.db", "desktop.ini"];
/// Where builds go. These count as lines of a `.gitignore`, so a committed file there is compared.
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
    /// Whether git has said what it tracks here.
    has_index: bool,
}

struct Walk<'a> {
    folder: &'a Path,
    /// The project whose rules and repository count. For a clone, that is its original.
    original: &'a Path,
    engine: Option<&'static dyn Engine>,
    left_out: Gitignore,
    builds: Gitignore,
    tracked: Tracked,
    optional_items: usize,
    optional_bytes: u64,
    files: BTreeMap<String, Found>,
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
        tracked: Tracked::default(),
        optional_items: 0,
        optional_bytes: 0,
        files: BTreeMap::new(),
    };
    let mut rules = Rules::above(&original).map(|(rules, _)| rules).unwrap_or_default();
    rules.add(&original);
    let has_index = original.ancestors().any(is_repository) && walk.tracked.add(&original, "");
    let top = Level { rules, is_ignored: false, has_index };
    if let Some(parts) = loaded_folders {
        for part in parts {
            walk.read(WalkDir::new(folder.join(part)), &top)?;
        }
    } else {
        walk.read(WalkDir::new(&folder).min_depth(1), &top)?;
    }
    Ok(walk.files)
}

impl Walk<'_> {
    fn read(&mut self, tree: WalkDir, top: &Level) -> Result<()> {
        // The folders that the present entry is in, each with its depth.
        let mut levels: Vec<(usize, Level)> = Vec::new();
        let mut entries = tree.follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            levels.retain(|(depth, _)| *depth < entry.depth());
            let level = levels.last().map_or(top, |(_, level)| level);
            let relative = entry.path().strip_prefix(self.folder)?;
            let name = name_of(relative);
            let is_folder = entry.file_type().is_dir();
            let Some((standing, is_ignored)) = self.judge(relative, &name, is_folder, level) else {
                if is_folder {
                    entries.skip_current_dir();
                }
                continue;
            };
            self.optional_items += usize::from(standing == Standing::Optional);
            if is_folder {
                let mut inner = Level { is_ignored, ..level.clone() };
                let path = self.original.join(relative);
                inner.rules.add(&path);
                if standing == Standing::Compared && is_repository(&path) {
                    inner.has_index = self.tracked.add(&path, &format!("{name}/"));
                    inner.is_ignored = false;
                }
                levels.push((entry.depth(), inner));
            } else if let Some(file) = entry.metadata().ok().filter(|file| file.is_file()) {
                let version = (file.len(), changed_at(&file));
                self.keep(name, Found { path: entry.into_path(), version, standing })?;
            }
        }
        Ok(())
    }

    /// How a file or a folder counts, unless it is left out, and whether git's rules ignore it.
    fn judge(
        &self,
        relative: &Path,
        name: &str,
        is_folder: bool,
        level: &Level,
    ) -> Option<(Standing, bool)> {
        let path = self.original.join(relative);
        let own_verdict = level.rules.playsync_ignores(&path, is_folder);
        let is_marked = is_folder && MARKERS.iter().any(|marker| path.join(marker).exists());
        let is_left_out = self.left_out.matched(name, is_folder).is_ignore();
        if is_marked || is_left_out || own_verdict == Some(true) {
            return None;
        }
        // Import settings count as their asset does, which sorts before them.
        if let Some(asset) =
            self.engine.and_then(|engine| engine.asset_of(name)).filter(|_| !is_folder)
        {
            return self.files.get(asset).map(|asset| (asset.standing, false));
        }
        let is_ignored = own_verdict.is_none()
            && (level.is_ignored
                || level.rules.git_ignores(&path, is_folder)
                || self.builds.matched(name, is_folder).is_ignore());
        if !is_ignored || self.tracked.has(name) {
            return Some((Standing::Compared, is_ignored));
        }
        (!level.has_index && self.optional_items < OPTIONAL_ITEMS)
            .then_some((Standing::Optional, is_ignored))
    }

    fn keep(&mut self, name: String, file: Found) -> Result<()> {
        if file.standing == Standing::Optional {
            if self.optional_bytes + file.version.0 > OPTIONAL_BYTES {
                return Ok(());
            }
            self.optional_bytes += file.version.0;
        }
        self.files.insert(name, file);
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

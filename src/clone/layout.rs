//! Where ParrelSync puts clones, and what it puts in them.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::cannot;
use crate::disk;
use crate::text_file;

/// ParrelSync sees `_clone_0` to `_clone_9`, so no others are made.
pub(crate) const MAX_CLONES: usize = 10;

pub(super) const ASSETS: &str = "Assets";
pub(super) const LIBRARY: &str = "Library";
pub(super) const PACKAGES: &str = "Packages";
/// Keeps the files that an update replaces, and cannot show to be copies.
pub(crate) const REPLACED: &str = "ReplacedPackages";

/// Where a game in the editor reads its built Addressables. It is a link within a clone's `Library`.
pub(super) const ADDRESSABLES: &str = "com.unity.addressables";
/// Steam looks for it in the working directory, which for an editor is its project.
pub(super) const STEAM_APP_ID: &str = "steam_appid.txt";
/// Holds an update's copies until they are whole and recorded.
pub(super) const INCOMING: &str = ".playsync-incoming";
/// Holds the argument that game code can ask ParrelSync for.
pub(super) const ARGUMENT: &str = ".parrelsyncarg";
/// The files that a new clone gets. The first keeps it out of a repository that it is made in.
pub(super) const MARKERS: [(&str, &str); 4] =
    [(".gitignore", "*\n"), (MARKER, ""), (ARGUMENT, "\u{feff}client"), ("collabignore.txt", "*")];

const SUFFIX: &str = "_clone_";
pub(super) const MARKER: &str = ".clone";
const SHARED: [&str; 6] =
    [ASSETS, "ProjectSettings", "AutoBuild", "LocalPackages", "ServerData", "AssetBundles"];
/// Lists further folders to share.
const SETTINGS: &str =
    "Assets/Plugins/ParrelSync/ScriptableObjects/ParrelSyncProjectSettings.asset";

/// The clones of `original`, in the order of their numbers.
pub(crate) fn list(original: &Path) -> Vec<PathBuf> {
    // Clones that were made by other means may have higher numbers.
    let numbers = 0..playsync_protocol::limits::EDITORS;
    numbers.map(|number| path(original, number)).filter(|clone| is_clone(clone)).collect()
}

/// The project that `project` is a clone of, if it is one and that is still beside it.
pub(crate) fn original_of(project: &Path) -> Option<PathBuf> {
    place_of(project).filter(|_| is_clone(project)).map(|(original, _)| original)
}

/// The original and the number of the clone that is at `project`, or that could be made there.
pub(crate) fn place_of(project: &Path) -> Option<(PathBuf, usize)> {
    let (name, number) = project.file_name()?.to_str()?.rsplit_once(SUFFIX)?;
    let original = project.with_file_name(name);
    let number = number.parse::<u16>().ok()?.into();
    let fits = path(&original, number) == project && (is_clone(project) || !project.exists());
    (fits && original.is_dir()).then_some((original, number))
}

pub(crate) fn is_clone(project: &Path) -> bool {
    project.join(MARKER).exists()
}

pub(crate) fn path(original: &Path, number: usize) -> PathBuf {
    sibling(original, "", &format!("{SUFFIX}{number}"))
}

/// A path beside `original`, whose name is the original's between `before` and `after`.
pub(super) fn sibling(original: &Path, before: &str, after: &str) -> PathBuf {
    let mut name = OsString::from(before);
    name.push(original.file_name().unwrap_or_default());
    name.push(after);
    original.with_file_name(name)
}

/// Writes those of the `markers` that `clone` lacks.
pub(super) fn write_markers(clone: &Path, markers: &[(&str, &str)]) -> Result<()> {
    for (name, text) in markers {
        let file = clone.join(name);
        // An empty one is what a full disk leaves.
        if !fs::symlink_metadata(&file).is_ok_and(|file| file.len() > 0) {
            fs::write(&file, text).with_context(cannot("write", &file))?;
        }
    }
    Ok(())
}

/// Whether Unity has imported `project`.
pub(super) fn has_library(project: &Path) -> bool {
    let mut entries = disk::entries(project.join(LIBRARY));
    entries.any(|entry| entry.file_name() != ADDRESSABLES)
}

/// The folders of `original` that its clones link to, as relative paths. Parents come first.
pub(super) fn shared_folders(original: &Path) -> Vec<PathBuf> {
    let settings = text_file::read(original.join(SETTINGS)).unwrap_or_default();
    let mut folders = Vec::from(SHARED.map(PathBuf::from));
    folders.extend(optional_folders(&settings));
    folders.extend(local_packages(original));
    folders.retain(|folder| original.join(folder).is_dir());
    folders.sort();
    folders
}

/// Reads the list from Unity's YAML, where each item is a line such as `  - /Bundles`.
pub(super) fn optional_folders(settings: &str) -> impl Iterator<Item = PathBuf> {
    let lines = settings.lines().map(str::trim);
    let items = lines.skip_while(|line| *line != "m_OptionalSymbolicLinkFolders:").skip(1);
    let texts = items.map_while(|line| line.strip_prefix("- ")).filter_map(unquote);
    let folders = texts.map(|text| PathBuf::from(text.trim_start_matches(['/', '\\'])));
    folders.filter(|folder| can_share(folder))
}

/// The folders of the packages that the manifest names as `file:../PATH`.
///
/// Unity looks for those in the project that it has open, so a clone needs them too.
pub(crate) fn local_packages(original: &Path) -> Vec<PathBuf> {
    let text = text_file::read(original.join(PACKAGES).join("manifest.json"));
    let manifest: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    let sources = manifest["dependencies"].as_object().into_iter().flat_map(|table| table.values());
    let paths = sources.filter_map(|source| source.as_str()?.strip_prefix("file:../"));
    let folders = paths.map(Path::new).filter_map(|path| {
        // A package may be an archive, and a junction leads only to a folder.
        if original.join(path).is_file() { path.parent() } else { Some(path) }
    });
    folders.filter(|folder| can_share(folder)).map(|folder| folder.components().collect()).collect()
}

/// Files that come with a project may not point out of it, nor share what each editor owns.
fn can_share(folder: &Path) -> bool {
    let is_own = |first: &OsStr| {
        [LIBRARY, PACKAGES, "Temp"].iter().any(|name| first.eq_ignore_ascii_case(name))
    };
    folder.components().all(|part| matches!(part, Component::Normal(_)))
        && folder.iter().next().is_some_and(|first| !is_own(first))
}

fn unquote(item: &str) -> Option<String> {
    if item.starts_with('"') {
        // YAML's escapes are JSON's, and `\xE9` for an accent.
        let pieces: Vec<_> = item.split(r"\\").map(|piece| piece.replace(r"\x", r"\u00")).collect();
        return serde_json::from_str(&pieces.join(r"\\")).ok();
    }
    let quoted = item.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    Some(quoted.map_or_else(|| item.to_owned(), |text| text.replace("''", "'")))
}

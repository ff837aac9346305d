//! Which engine a project is for, and what its bridge consists of.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};
use serde::Serialize;

use super::{Error, disk, godot};

static GODOT_ADDON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/editors/godot/addons/playsync");
static UNITY_PACKAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/editors/unity");

const UNITY_VERSION_FILE: &str = "ProjectSettings/ProjectVersion.txt";
const OLDEST_UNITY: (u32, u32) = (2021, 3);
/// Entries looked at for a project beside a wrong path.
const NEIGHBOURS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Engine {
    Godot,
    Unity,
}

impl Engine {
    pub(crate) fn bridge_name(self) -> &'static str {
        match self {
            Self::Godot => "Godot addon",
            Self::Unity => "Unity package",
        }
    }

    /// Where the bridge goes. Unity loads a package in `Packages` with no line in its manifest.
    pub(super) fn folder(self) -> &'static str {
        match self {
            Self::Godot => "addons/playsync",
            Self::Unity => "Packages/com.playsync.bridge",
        }
    }

    /// The bridge's files, by their paths within its folder.
    pub(super) fn files(self) -> BTreeMap<String, &'static [u8]> {
        let mut files = BTreeMap::new();
        let mut folders = vec![if self == Self::Godot { &GODOT_ADDON } else { &UNITY_PACKAGE }];
        while let Some(folder) = folders.pop() {
            for entry in folder.entries() {
                match entry {
                    DirEntry::Dir(inner) => folders.push(inner),
                    DirEntry::File(file) => {
                        let path = file.path().to_string_lossy().replace('\\', "/");
                        files.insert(path, file.contents());
                    }
                }
            }
        }
        files
    }

    /// Refuses a Unity project in which the package would not compile, and returns notes.
    pub(super) fn check(self, project: &Path) -> Result<Vec<String>, Error> {
        if self == Self::Unity {
            let text = disk::read(&project.join(UNITY_VERSION_FILE))?.unwrap_or_default();
            let text = String::from_utf8_lossy(&text);
            let version = text.split_once("m_EditorVersion:").and_then(|(_, v)| major_minor(v));
            if let Some((year, release)) = version.filter(|version| *version < OLDEST_UNITY) {
                return Err(Error::Project(format!(
                    "{} is a Unity {year}.{release} project; the package needs 2021.3 or later",
                    project.display()
                )));
            }
        }
        Ok(Vec::from_iter(self.other_copy(project)))
    }

    /// A note, if the project also gets the package from Unity's Package Manager.
    pub(super) fn other_copy(self, project: &Path) -> Option<String> {
        let manifest = fs::read(project.join("Packages/manifest.json")).ok()?;
        let listed = String::from_utf8_lossy(&manifest).contains("\"com.playsync.bridge\"");
        (self == Self::Unity && listed).then(|| {
            "Packages/manifest.json lists com.playsync.bridge too, \
             which Unity uses when there is no installed copy"
                .to_owned()
        })
    }
}

/// The engine and the absolute folder of the project that `path` names.
pub(crate) fn recognise(path: &Path) -> Result<(Engine, PathBuf), Error> {
    let refuse = |why: String| Error::Project(format!("{} {why}", path.display()));
    let mut project = std::path::absolute(path).map_err(|e| refuse(format!("is no path: {e}")))?;
    fs::metadata(&project).map_err(|error| refuse(format!("cannot be opened: {error}")))?;
    if project.is_file() && project.ends_with(godot::FILE_NAME) {
        project.pop();
        return Ok((Engine::Godot, project));
    }
    match engines_of(&project)[..] {
        [engine] => Ok((engine, project.components().collect())),
        [] => Err(refuse(match project_near(&project) {
            Some(near) => format!("is not a project's folder; did you mean {}?", near.display()),
            None => format!(
                "is neither a Godot project (with {}) nor a Unity one (with {UNITY_VERSION_FILE})",
                godot::FILE_NAME
            ),
        })),
        _ => Err(refuse(format!(
            "holds a Unity and a Godot project; name its {} for Godot, or move that out",
            godot::FILE_NAME
        ))),
    }
}

/// The first two numbers of a version such as `2022.3.10f1`.
pub(super) fn major_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.trim_start().split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

fn engines_of(folder: &Path) -> Vec<Engine> {
    let is_godot = folder.join(godot::FILE_NAME).is_file();
    // Some teams leave the version file out of version control.
    let is_unity = folder.join(UNITY_VERSION_FILE).is_file()
        || (folder.join("Assets").is_dir() && folder.join("ProjectSettings").is_dir());
    is_godot.then_some(Engine::Godot).into_iter().chain(is_unity.then_some(Engine::Unity)).collect()
}

/// A project around `folder` or just inside it.
fn project_near(folder: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(NEIGHBOURS);
    let mut inside: Vec<_> = entries.map(|entry| entry.path()).collect();
    inside.sort();
    folder.ancestors().map(Path::to_owned).chain(inside).find(|near| !engines_of(near).is_empty())
}

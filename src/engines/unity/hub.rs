//! The editors that Unity Hub installed, or was shown.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::Value;

use crate::disk;
use crate::engines::Environment;
use crate::project::macos;
use crate::project::plan::variable;

/// Names further folders that hold one folder for each editor version.
const EDITORS_VARIABLE: &str = "PLAYSYNC_UNITY_EDITORS";

/// Where the executable is within a version's folder.
const EXECUTABLE: &str = if cfg!(windows) {
    r"Editor\Unity.exe"
} else if cfg!(target_os = "macos") {
    "Unity.app/Contents/MacOS/Unity"
} else {
    "Editor/Unity"
};

/// The Hub's folder of settings has both spellings on Linux.
const SETTINGS_FOLDERS: [&str; 2] = ["UnityHub", "unityhub"];

struct HubEditor {
    version: String,
    /// An executable, or a bundle.
    program: PathBuf,
}

/// The editor of this `version`.
pub(super) fn find(version: &str, env: &Environment) -> Result<PathBuf> {
    let (default, settings) = places(env);
    let read = |file: &'static str| {
        let files = SETTINGS_FOLDERS.map(|folder| settings.join(folder).join(file));
        files.into_iter().filter_map(|file| serde_json::from_slice(&fs::read(file).ok()?).ok())
    };
    // The "installs location" of the Hub's preferences is one JSON string.
    let moved = read("secondaryInstallPath.json").filter_map(|json: Value| path(&json));
    let own = variable(env, EDITORS_VARIABLE).unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&own).chain(moved).chain([default]).collect();
    folders.retain(|folder| folder.is_absolute());
    folders.dedup();

    let lists = read("editors-v2.json").chain(read("editors.json"));
    let editors = folders.iter().flat_map(|folder| installed(folder));
    let editors = editors.chain(lists.flat_map(|list| located(&list)));
    let mut versions = BTreeSet::new();
    for HubEditor { version: found, program } in editors {
        if program.is_file() || macos::is_bundle(&program) {
            if found == version {
                return Ok(program);
            }
            versions.insert(found);
        }
    }
    bail!(
        "Unity {version} is not installed (found {} in {} and the Hub's list); \
         install it with Unity Hub, or set {EDITORS_VARIABLE} or `executable`",
        if versions.is_empty() { "none".to_owned() } else { versions.iter().join(", ") },
        folders.iter().map(|folder| folder.display()).join(", "),
    )
}

/// A folder is called `VERSION`, or `VERSION-x86_64` for the other architecture, which comes second.
fn installed(folder: &Path) -> Vec<HubEditor> {
    let names = disk::entries(folder).filter_map(|entry| entry.file_name().into_string().ok());
    let editor = |name: String| {
        let version = ["-x86_64", "-arm64"].iter().find_map(|ending| name.strip_suffix(ending));
        let version = version.unwrap_or(&name).to_owned();
        HubEditor { version, program: folder.join(name).join(EXECUTABLE) }
    };
    names.sorted().map(editor).collect()
}

/// The editors that were located by hand. Hub 3 lists them under `data`, and Hub 2 by version.
fn located(list: &Value) -> Vec<HubEditor> {
    let entries: Vec<&Value> = match &list["data"] {
        Value::Array(entries) => entries.iter().collect(),
        _ => list.as_object().into_iter().flat_map(|entries| entries.values()).collect(),
    };
    let mut editors = Vec::new();
    for entry in entries {
        let Some(version) = entry["version"].as_str() else { continue };
        let location = &entry["location"];
        let locations = location.as_array().map_or(std::slice::from_ref(location), Vec::as_slice);
        let programs = locations.iter().filter_map(path);
        editors.extend(programs.map(|program| HubEditor { version: version.to_owned(), program }));
    }
    editors
}

fn path(json: &Value) -> Option<PathBuf> {
    json.as_str().map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The Hub's default folder of editors, and the user's folder of settings.
fn places(env: &Environment) -> (PathBuf, PathBuf) {
    let folder = |name| variable(env, name).map(PathBuf::from);
    let home = folder("HOME").unwrap_or_default();
    if cfg!(windows) {
        let programs = folder("ProgramFiles").unwrap_or_else(|| r"C:\Program Files".into());
        (programs.join(r"Unity\Hub\Editor"), folder("APPDATA").unwrap_or_default())
    } else if cfg!(target_os = "macos") {
        ("/Applications/Unity/Hub/Editor".into(), home.join("Library/Application Support"))
    } else {
        let settings = folder("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        (home.join("Unity/Hub/Editor"), settings)
    }
}

//! The files of a project that Godot's editor would import or index.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3;

use super::PROJECT_FILE;
use crate::disk;
use crate::project::changed_at;

/// A project with more files and folders than this is imported for every play.
const MOST_FILES: usize = 200_000;
/// What Godot imports, the scripts whose classes it lists, and its own records of both.
const EXTENSIONS: &str = "blend bmp cs csproj csv dae escn exr fbx fnt font gd gdextension glb glsl \
    gltf hdr import jpeg jpg mp3 obj ogg otc otf pfb pfm png svg tga ttc ttf uid wav webp \
    woff woff2";
/// Enough for the first line of a scene or a resource.
const HEADER_BYTES: u64 = 512;

pub(super) struct Sources {
    /// Differs when the editor has work to do, and stays when a game writes its data.
    pub(super) hash: String,
    /// When one of those files, or any folder, last changed.
    pub(super) changed: SystemTime,
}

impl Sources {
    pub(super) fn of(project: &Path) -> Self {
        let mut hasher = Xxh3::new();
        let mut changed = SystemTime::UNIX_EPOCH;
        let mut seen = 0;
        let mut folders = vec![project.to_owned()];
        while let Some(folder) = folders.pop() {
            let names = visible_names(&folder);
            seen += names.len() + 1;
            if seen > MOST_FILES {
                return Self { hash: fastrand::u64(..).to_string(), changed: SystemTime::now() };
            }
            // Moving or deleting a file changes only its folder.
            changed = changed.max(change_time(&folder));
            for name in &names {
                let path = folder.join(name);
                let mut record = name.clone();
                record.push(".import");
                if path.is_dir() {
                    let is_skipped = |marker: &&str| path.join(marker).exists();
                    if ![".gdignore", PROJECT_FILE].iter().any(is_skipped) {
                        folders.push(path);
                    }
                } else if let Some(mark) = mark(&path, names.binary_search(&record).is_ok()) {
                    (&path, mark).hash(&mut hasher);
                    changed = changed.max(change_time(&path));
                }
            }
        }
        Self { hash: hasher.finish().to_string(), changed }
    }
}

/// What the editor would notice of a file.
#[derive(Hash)]
enum Mark {
    Changed(SystemTime),
    Text(String),
    Place,
}

/// `None` for a file that the editor has nothing to do for. An addon may import any extension.
fn mark(file: &Path, is_imported: bool) -> Option<Mark> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if is_imported || EXTENSIONS.split(' ').any(|known| known == extension) {
        return Some(Mark::Changed(change_time(file)));
    }
    match extension.as_str() {
        "godot" => fs::read_to_string(file).ok().map(Mark::Text),
        "tscn" | "tres" => uid(file).map(Mark::Text),
        "scn" | "res" => Some(Mark::Place),
        _ => None,
    }
}

/// The editor indexes a resource by this. One that a game has saved has none.
fn uid(resource: &Path) -> Option<String> {
    let mut header = Vec::new();
    File::open(resource).ok()?.take(HEADER_BYTES).read_to_end(&mut header).ok()?;
    let header = String::from_utf8_lossy(&header);
    let (_, rest) = header.lines().next()?.split_once("uid://")?;
    rest.split('"').next().map(str::to_owned)
}

fn visible_names(folder: &Path) -> Vec<OsString> {
    let names = disk::entries(folder).map(|entry| entry.file_name());
    names.filter(|name| !name.as_encoded_bytes().starts_with(b".")).sorted().collect()
}

fn change_time(path: &Path) -> SystemTime {
    fs::metadata(path).map_or(SystemTime::UNIX_EPOCH, |file| changed_at(&file))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_what_godot_imports_or_indexes_is_a_change() {
        let project = tempfile::tempdir().unwrap();
        let write = |file: &str, text: &str| {
            let path = project.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
        };
        let mut hash = Sources::of(project.path()).hash;
        let mut has_changed = || {
            let before = std::mem::replace(&mut hash, Sources::of(project.path()).hash);
            before != hash
        };
        let ignored = ".godot/a.gd build/.gdignore build/a.png demo/project.godot demo/a.gd \
                       data/world.db override.cfg map.ldtk save.tres";
        for file in ignored.split(' ') {
            write(file, "[gd_resource format=3]\n[ext_resource uid=\"uid://a\"]");
            assert!(!has_changed(), "{file}");
        }
        for file in ["art/hero.PNG", "wind.gd", "map.ldtk.import", "main.tscn", "project.godot"] {
            write(file, "[gd_scene uid=\"uid://b\"]");
            assert!(has_changed(), "{file}");
        }
        write("main.tscn", "[gd_scene uid=\"uid://b\"]\n[node]");
        write("project.godot", "[gd_scene uid=\"uid://b\"]");
        assert!(!has_changed());
        fs::rename(project.path().join("art"), project.path().join("sprites")).unwrap();
        assert!(has_changed());
        fs::remove_file(project.path().join("map.ldtk")).unwrap();
        assert!(has_changed());
    }

    #[test]
    fn an_unpacked_file_is_a_change_whatever_its_date() {
        let project = tempfile::tempdir().unwrap();
        let path = project.path().join("hero.png");
        File::create(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(change_time(&path) > SystemTime::now() - Duration::from_secs(3600));
    }
}

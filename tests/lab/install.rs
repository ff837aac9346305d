//! `playsync install`. It opens no socket, so these tests need no LAN.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::harness::{Value, binary, json};

const GODOT: &[(&str, &str)] = &[
    ("project.godot", "\u{feff}; Mine\r\nconfig_version=5\r\n\r\n[application]\r\n"),
    ("main.gd", "extends Node\n"),
];
const UNITY: &[(&str, &str)] = &[
    ("ProjectSettings/ProjectVersion.txt", "\u{feff}m_EditorVersion: 6000.0.23f1\r\n"),
    ("Packages/manifest.json", "\u{feff}{\r\n  \"dependencies\": {}\r\n}"),
    ("Assets/Game.cs", "class Game {}\n"),
];
const RECEIPT: &str = "addons/playsync/.playsync-install.json";
const PLUGIN: &str = "addons/playsync/plugin.gd";

/// Every file with its contents, and every folder.
type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::Builder::new().prefix("Mön Jeu ").tempdir().unwrap());
        for (path, text) in files.iter() {
            project.write(path, text);
        }
        project
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn tree(&self) -> Tree {
        tree(self.0.path())
    }

    /// Runs `install ARGS --json` in the project, and checks its exit status.
    #[track_caller]
    fn install(&self, args: &[&str], code: i32) -> Value {
        let mut command = Command::new(binary());
        command.arg("install").args(args).args(["--json", "--home", "unused"]);
        let output = command.current_dir(self.0.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Checks that `install ARGS` fails for this reason, and changes nothing.
    #[track_caller]
    fn refuses(&self, args: &[&str], code: i32, reason: &str) {
        let before = self.tree();
        let answer = self.install(args, code);
        assert!(answer["error"].as_str().unwrap().contains(reason), "{answer}");
        assert!(self.tree() == before);
    }
}

fn tree(root: &Path) -> Tree {
    let mut found = Tree::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            found.insert(path.strip_prefix(root).unwrap().to_owned(), fs::read(&path).ok());
            folders.extend(path.is_dir().then_some(path));
        }
    }
    found
}

#[test]
fn each_engine_gets_its_whole_bridge_and_a_removal_restores_every_byte() {
    for (files, engine, source, folder) in [
        (GODOT, "godot", "editors/godot/addons/playsync", "addons/playsync"),
        (UNITY, "unity", "editors/unity", "Packages/com.playsync.bridge"),
    ] {
        let project = Project::new(files);
        let before = project.tree();
        let answer = project.install(&["."], 0);
        assert_eq!((&answer["engine"], &answer["action"]), (&json!(engine), &json!("installed")));

        let mut copy = tree(&project.path(folder));
        copy.remove(Path::new(".playsync-install.json")).unwrap();
        assert!(copy == tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source)));
        for (path, text) in files {
            assert_eq!(project.read(path) == *text, *path != "project.godot", "{path}");
        }

        let installed = project.tree();
        assert_eq!(project.install(&["."], 0)["action"], "unchanged");
        assert!(project.tree() == installed);
        assert_eq!(project.install(&[".", "--remove"], 0)["action"], "removed");
        assert_eq!(project.tree(), before);
        assert_eq!(project.install(&[".", "--remove"], 0)["action"], "absent");
    }
}

#[test]
fn only_a_first_install_makes_unity_ask_and_the_users_choice_outlasts_a_removal() {
    let project = Project::new(UNITY);
    let file = "ProjectSettings/Playsync.json";
    project.install(&["."], 0);
    assert_eq!(serde_json::from_str::<Value>(&project.read(file)).unwrap()["ask"], true);
    fs::remove_file(project.path(file)).unwrap();
    assert_eq!(project.install(&["."], 0)["action"], "unchanged");

    project.write(file, r#"{"ask": false}"#);
    project.install(&[".", "--remove"], 0);
    project.install(&["."], 0);
    assert_eq!(project.read(file), r#"{"ask": false}"#);
}

#[test]
fn the_unity_package_reaches_every_clone_and_leaves_it_again() {
    let folder = Project::new(&[("Jeu_clone_0/.clone", ""), ("Jeu_clone_3/.clone", "")]);
    for project in ["Jeu", "Jeu_clone_0", "Jeu_clone_1", "Jeu_clone_3"] {
        for (path, text) in UNITY.iter() {
            folder.write(&format!("{project}/{path}"), text);
        }
    }
    let before = folder.tree();
    let packages = |project: &str| tree(&folder.path(project).join("Packages"));
    let answer = folder.install(&["Jeu/"], 0);
    assert!(
        packages("Jeu_clone_0") == packages("Jeu") && packages("Jeu_clone_3") == packages("Jeu")
    );
    assert_eq!(packages("Jeu_clone_1").len(), 1, "a folder without the marker is no clone");
    assert_eq!(answer["clones"], json!([folder.path("Jeu_clone_0"), folder.path("Jeu_clone_3")]));

    fs::remove_dir_all(folder.path("Jeu_clone_3/Packages/com.playsync.bridge")).unwrap();
    assert_eq!(folder.install(&["Jeu"], 0)["clones"], json!([folder.path("Jeu_clone_3")]));
    folder.install(&["Jeu", "--remove"], 0);
    assert!(folder.tree() == before);
}

#[test]
fn a_file_of_the_users_in_a_clones_bridge_stops_it_and_force_moves_that_aside() {
    let folder = Project::new(&[]);
    for (path, text) in UNITY {
        folder.write(&format!("Jeu/{path}"), text);
    }
    folder.install(&["Jeu"], 0);
    let mut clone = Command::new(binary());
    clone.args(["clone", "Jeu", "--home", "unused"]).current_dir(folder.0.path());
    assert!(clone.output().unwrap().status.success());
    folder.write("Jeu_clone_0/Packages/com.playsync.bridge/Mine.cs", "mine");
    folder.refuses(&["Jeu"], 1, "com.playsync.bridge/Mine.cs;");
    folder.refuses(&["Jeu", "--remove"], 1, "com.playsync.bridge/Mine.cs;");
    folder.install(&["Jeu", "--remove", "--force"], 0);
    assert_eq!(folder.read("Jeu_clone_0/ReplacedPackages/com.playsync.bridge/Mine.cs"), "mine");
    assert!(!folder.path("Jeu_clone_0/Packages/com.playsync.bridge").exists());
}

#[test]
fn an_update_replaces_the_files_of_an_earlier_release() {
    let project = Project::new(GODOT);
    project.install(&["project.godot"], 0);
    let current = project.tree();
    let mut receipt: Value = serde_json::from_str(&project.read(RECEIPT)).unwrap();
    for file in ["plugin.gd", "old/gone.gd"] {
        project.write(&format!("addons/playsync/{file}"), "a");
        receipt["files"][file] = json!("af63dc4c8601ec8c");
    }
    project.write(RECEIPT, &receipt.to_string());

    assert_eq!(project.install(&["."], 0)["action"], "updated");
    assert!(project.tree() == current);
}

#[test]
fn edits_to_the_bridge_are_lost_only_by_force_and_added_files_never() {
    let project = Project::new(GODOT);
    project.install(&["."], 0);
    let shipped = project.read(PLUGIN);
    project.write(PLUGIN, &shipped.replace('\n', "\r\n"));
    assert_eq!(project.install(&["."], 0)["action"], "unchanged");

    project.write(PLUGIN, "# Mine\n");
    project.write("addons/playsync/notes.txt", "Mine");
    project.refuses(&["."], 1, "plugin.gd; keep a copy");
    project.refuses(&[".", "--remove"], 1, "plugin.gd; keep a copy");
    project.install(&[".", "--force"], 0);
    assert_eq!(project.read(PLUGIN), shipped);

    let answer = project.install(&[".", "--remove"], 0);
    assert!(answer["notes"][0].as_str().unwrap().contains("not ours"));
    assert_eq!(Vec::from_iter(tree(&project.path("addons/playsync")).keys()), ["notes.txt"]);
}

#[test]
fn links_permissions_and_empty_folders_are_respected() {
    let project = Project::new(&[("shared/settings", GODOT[0].1)]);
    let settings = project.path("shared/settings");
    symlink(&settings, project.path("project.godot")).unwrap();
    fs::create_dir(project.path("addons")).unwrap();
    fs::set_permissions(&settings, PermissionsExt::from_mode(0o444)).unwrap();
    project.refuses(&["."], 1, "is read-only");

    fs::set_permissions(&settings, PermissionsExt::from_mode(0o660)).unwrap();
    project.install(&["."], 0);
    assert!(project.read("shared/settings").contains("[autoload]"));
    assert_eq!(fs::metadata(&settings).unwrap().permissions().mode() & 0o777, 0o660);
    project.install(&[".", "--remove"], 0);

    symlink(project.path("shared"), project.path("addons/playsync")).unwrap();
    project.refuses(&["."], 1, "is a link");
}

#[test]
fn what_cannot_take_a_bridge_is_refused_with_the_reason() {
    Project::new(&[]).refuses(&["."], 2, "neither a Godot project");
    Project::new(&[]).refuses(&["missing"], 2, "missing cannot be opened");
    Project::new(UNITY).refuses(&["Assets"], 2, "did you mean");
    Project::new(&[("game/project.godot", "")]).refuses(&["."], 2, "game?");
    Project::new(&[GODOT, UNITY].concat()).refuses(&["."], 2, "a Unity and a Godot project");
    Project::new(&[("project.godot", "config_version=4")]).refuses(&["."], 2, "Godot 3");
    let old_unity = [(UNITY[0].0, "m_EditorVersion: 2020.3.48f1")];
    Project::new(&old_unity).refuses(&["."], 2, "needs 2021.3");
}

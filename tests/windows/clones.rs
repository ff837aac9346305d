//! `clone`. Wine 10 makes no junctions, so that failure is tested, and then all that needs none.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::*;
use crate::machine::{PROJECT, Windows};

#[test]
fn a_drive_without_junctions_is_named_and_a_clone_is_updated_and_removed() {
    lab(1, |lab| {
        let windows = Windows::boot(lab.host(1));
        let path = |path: &str| windows.folder().join(path);
        let entries = || fs::read_dir(windows.folder()).unwrap().count();
        let version = "ProjectSettings/ProjectVersion.txt";
        windows.write(format!("Jeu/{version}"), "m_EditorVersion: 6000.0.9f1");
        windows.write("Jeu/Assets/Scène.unity", "scene");
        let manifest = windows.write("Jeu/Packages/manifest.json", "{}");
        fs::set_permissions(manifest, PermissionsExt::from_mode(0o444)).unwrap();
        let refused = windows.run(&["clone", r"Jeu\"]).expect_code(1);
        refused.expect_text(&format!(r"junction to {PROJECT}\Jeu\Assets")).expect_text("NTFS");
        assert_eq!(entries(), 1);

        // Plain folders stand in for the junctions.
        for file in [".clone", version, "Assets/a", "Packages/manifest.json", "Packages/old/a"] {
            windows.write(format!("Jeu_clone_0/{file}"), "");
        }
        windows.ok(&["clone", "Jeu"]).expect_text("Updated");
        windows.ok(&["clone", "Jeu"]).expect_text("up to date");
        assert_eq!(fs::read(path("Jeu_clone_0/Packages/manifest.json")).unwrap(), b"{}");
        assert!(!path("Jeu_clone_0/Packages/old").exists());
        windows.ok(&["install", "Jeu"]).expect_text(&format!(r"{PROJECT}\Jeu_clone_0"));

        let remove = || windows.run(&["clone", "Jeu", "--remove"]);
        remove().expect_code(1).expect_text("may hold work");
        for folder in ["Assets", "ProjectSettings", "ReplacedPackages"] {
            fs::remove_dir_all(path("Jeu_clone_0").join(folder)).unwrap();
        }
        fs::create_dir(path("Jeu_clone_0/Temp")).unwrap();
        // This holds the file open until it has read a line.
        let mut editor =
            windows.start(&["cmd", "/c", r"set /p line=>Jeu_clone_0\Temp\UnityLockfile"]);
        wait_until("the lock file", || path("Jeu_clone_0/Temp/UnityLockfile").exists());
        remove().expect_code(1).expect_text("open; close it");
        editor.send("quit");
        editor.finish();
        remove().expect_code(0);
        assert_eq!(entries(), 1);
    });
}

//! Clones of a Unity project: `playsync clone`, and those that `count` makes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, fcntl_lock};

use crate::harness::*;
use crate::ladder::fixture::*;

const GAME: &str = "Mön Jeu";
const FIRST: &str = "Mön Jeu_clone_0";
const SECOND: &str = "Mön Jeu_clone_1";
const LARGE: usize = 1 << 20;

/// A project that has been opened before, in a folder of its own, which is the host's from now on.
fn game(lab: &Lab) -> Host {
    let host = lab.host(1).in_folder(lab.host(1).folder().join("Mes jeux d'été"));
    write_game(&host);
    host
}

fn write_game(host: &Host) {
    for (file, text) in [
        ("ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.9f1\n"),
        ("Assets/Scène 1.unity", "scene"),
        ("Packages/manifest.json", r#"{"dependencies": {}}"#),
        ("Library/ArtifactDB", "database"),
        ("Library/Artifacts/0a/large", &"x".repeat(LARGE)),
    ] {
        host.write(Path::new(GAME).join(file), text);
    }
}

/// Every file with its contents, every link with its target, and every folder.
fn tree(root: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(&root).min_depth(1).into_iter();
    let describe = |path: PathBuf| {
        let target =
            fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
        let contents = target.or_else(|_| fs::read(&path)).unwrap_or_default();
        (path.strip_prefix(&root).unwrap().to_owned(), contents)
    };
    entries.map(|entry| describe(entry.unwrap().into_path())).collect()
}

fn names(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// What `playsync clone GAME FLAGS` did to each clone.
#[track_caller]
fn actions(host: &Host, flags: &[&str]) -> Vec<String> {
    let answer = json_of(host, &[&["clone", GAME], flags].concat());
    let clones = answer["clones"].as_array().unwrap();
    clones.iter().map(|clone| clone["action"].as_str().unwrap().to_owned()).collect()
}

/// Holds a project's lock file as Unity does.
fn open_in_unity(host: &Host, project: &str) -> File {
    let lock = File::create(host.write(format!("{project}/Temp/UnityLockfile"), "")).unwrap();
    fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive).unwrap();
    lock
}

#[test]
fn a_clone_has_parrelsyncs_layout_and_is_kept_up_to_date() {
    lab(1, |lab| {
        let host = game(lab);
        let original = host.folder().join(GAME);
        let clone = host.folder().join(FIRST);
        let settings =
            "Assets/Plugins/ParrelSync/ScriptableObjects/ParrelSyncProjectSettings.asset";
        host.write(original.join(settings), "  m_OptionalSymbolicLinkFolders:\n  - /Data/Maps\n");
        for file in ["Data/Maps/a", "AutoBuild/a", "Temp/a", "Logs/a"] {
            host.write(original.join(file), "");
        }
        let locked = host.write(original.join("Packages/tool/package.json"), "{}");
        fs::set_permissions(locked, PermissionsExt::from_mode(0o444)).unwrap();
        symlink("../ArtifactDB", original.join("Library/Artifacts/inner")).unwrap();
        let library = tree(original.join("Library"));
        for file in ["EditorInstance.json", "ArtifactDB-lock", "ilpp.pid", "VP/mppm1/a"] {
            host.write(original.join("Library").join(file), "");
        }
        let before = tree(&original);

        host.ok(&["clone", &format!("{GAME}/")]).expect_text("copying Library").expect_text(FIRST);
        let expected = ".clone .gitignore .parrelsyncarg .playsync-clone.json Assets AutoBuild Data \
                        Library Packages ProjectSettings collabignore.txt";
        assert_eq!(names(&clone).join(" "), expected);
        for shared in ["Assets", "AutoBuild", "Data/Maps", "ProjectSettings"] {
            assert_eq!(fs::read_link(clone.join(shared)).unwrap(), original.join(shared));
        }
        let markers = [".clone", ".parrelsyncarg", "collabignore.txt"];
        assert_eq!(
            markers.map(|marker| read(&host, &format!("{FIRST}/{marker}"))),
            ["", "\u{feff}client", "*"]
        );
        assert!(tree(clone.join("Library")) == library && !clone.join("Library").is_symlink());
        assert!(tree(&original) == before);
        assert_eq!(actions(&host, &["--count", "2"]), ["unchanged", "made"]);

        host.write(original.join("Packages/manifest.json"), "changed");
        host.write(original.join("LocalPackages/a"), "");
        host.write(clone.join(".parrelsyncarg"), "server");
        // A link in a folder's place is replaced, and not written through.
        fs::remove_dir_all(clone.join("Packages/tool")).unwrap();
        symlink(original.join("Assets"), clone.join("Packages/tool")).unwrap();
        let before = tree(&original);
        assert_eq!(actions(&host, &[]), ["updated", "updated"]);
        assert_eq!(tree(clone.join("Packages")), tree(original.join("Packages")));
        assert!(clone.join("LocalPackages").is_symlink() && tree(&original) == before);
        assert_eq!(read(&host, &format!("{FIRST}/.parrelsyncarg")), "server");
        assert_eq!(names(host.folder()), [GAME, FIRST, SECOND]);

        let moved = host.folder().with_file_name("moved");
        fs::rename(host.folder(), &moved).unwrap();
        assert_eq!(actions(&host.in_folder(moved.clone()), &[]), ["updated", "updated"]);
        assert!(moved.join(FIRST).join("Assets/Scène 1.unity").is_file());
    });
}

#[test]
fn removal_follows_no_link_and_refuses_what_is_open_or_may_hold_work() {
    lab(1, |lab| {
        let host = game(lab);
        let path = |path: &str| host.folder().join(path);
        let before = tree(path(GAME));
        host.write("Mön Jeu_clone_2/notes.txt", "no clone");
        host.ok(&["clone", GAME, "--count", "3"]).expect_text("_clone_2 has no .clone file");
        symlink(path(GAME), path(FIRST).join("Library/Artifacts/original")).unwrap();
        symlink(path(GAME).join("Library/ArtifactDB"), path(FIRST).join("file")).unwrap();
        fs::remove_dir_all(path(SECOND).join("Library")).unwrap();
        symlink("../Mön Jeu/Library", path(SECOND).join("Library")).unwrap();

        let remove = || host.run(&["clone", GAME, "--remove"]);
        let editor = open_in_unity(&host, SECOND);
        remove().expect_code(1).expect_text("_clone_1 open; close it");
        assert_eq!(actions(&host, &[]), ["unchanged", "open", "unchanged"]);
        drop(editor);
        fs::remove_file(path(SECOND).join("Assets")).unwrap();
        host.write(path(SECOND).join("Assets/work"), "");
        remove().expect_code(1).expect_text("may hold work");
        fs::remove_dir_all(path(SECOND).join("Assets")).unwrap();

        fs::rename(path("Mön Jeu_clone_3"), path("elsewhere")).unwrap();
        symlink(path("elsewhere"), path("Mön Jeu_clone_3")).unwrap();
        assert_eq!(actions(&host, &["--remove", "--count", "1"]), ["removed", "removed"]);
        remove().expect_code(0).expect_text(FIRST);
        assert_eq!(names(host.folder()), [GAME, "Mön Jeu_clone_2", "elsewhere"]);
        assert!(tree(path(GAME)) == before && path("elsewhere/Library/ArtifactDB").exists());
    });
}

#[test]
fn a_clone_stays_out_of_the_repository_that_it_is_made_in() {
    lab(1, |lab| {
        let host = game(lab);
        let before = host.sh("git init -q; git add -A; git status --porcelain").stdout;
        host.ok(&["clone", GAME]);
        assert_eq!(host.sh("git status --porcelain").stdout, before);
    });
}

#[test]
fn the_library_of_an_open_editor_is_not_copied_and_a_closed_clones_is() {
    lab(1, |lab| {
        let host = game(lab);
        let _editor = open_in_unity(&host, GAME);
        host.ok(&["clone", GAME]).expect_text("open, so its Library was not copied");
        assert!(!host.folder().join(FIRST).join("Library").exists());

        host.write(format!("{FIRST}/Library/ArtifactDB"), "the clone's");
        host.ok(&["clone", GAME, "--count", "2"]);
        assert_eq!(read(&host, &format!("{SECOND}/Library/ArtifactDB")), "the clone's");
    });
}

#[test]
fn a_killed_copy_is_no_clone_and_the_next_command_clears_it_away() {
    lab(1, |lab| {
        let host = game(lab);
        let before = tree(host.folder().join(GAME));
        // The system kills it in the middle of the large file.
        let kill = || {
            let limit = format!("--fsize={}", LARGE / 2);
            host.sh(&format!("! prlimit --core=0 {limit} playsync clone '{GAME}'"));
            assert!(host.folder().join(".Mön Jeu_clone.partial/Library/ArtifactDB").exists());
            assert!(!host.folder().join(FIRST).exists());
        };
        kill();
        host.ok(&["clone", GAME, "--remove"]).expect_text("an interrupted command");
        assert_eq!(names(host.folder()), [GAME]);
        kill();
        host.ok(&["clone", GAME]).expect_text("an interrupted command");
        assert_eq!(names(host.folder()), [GAME, FIRST]);
        assert_eq!(read(&host, &format!("{FIRST}/Library/Artifacts/0a/large")).len(), LARGE);
        assert!(tree(host.folder().join(GAME)) == before);
    });
}

#[test]
fn a_full_disk_is_found_before_the_copy_or_during_it_and_nothing_is_left() {
    lab(1, |lab| {
        let host = lab.host(1).in_folder(lab.host(1).folder().join("disk"));
        let disk = host.folder().display();
        lab.sh(&format!("mount -t tmpfs -o size=2600k,nr_inodes=100 none '{disk}'"));
        write_game(&host);
        let refused = host.run(&["clone", GAME, "--count", "2"]).expect_code(1);
        let refused = refused.expect_text("2 clones need 2.").expect_text("the disk has 1.");
        assert!(!refused.to_string().contains("copying"), "{refused}");
        assert_eq!(names(host.folder()), [GAME]);

        // There is room for the bytes, but not for so many files.
        for number in 0..50 {
            host.write(format!("{GAME}/Library/Bee/{number}"), "");
        }
        host.run(&["clone", GAME]).expect_code(1).expect_text("the disk is full");
        assert_eq!(names(host.folder()), [GAME]);
        fs::remove_dir_all(host.folder().join(GAME).join("Library/Bee")).unwrap();
        assert_eq!(actions(&host, &[]), ["made"]);
        lab.sh(&format!("umount '{disk}'"));
    });
}

#[test]
fn what_cannot_be_cloned_is_refused_with_the_reason() {
    lab(1, |lab| {
        let host = game(lab);
        host.ok(&["clone", GAME]);
        host.write("godot/project.godot", "");
        let refuses = |args: &[&str], code, text| {
            host.run(&[&["clone"], args].concat()).expect_code(code).expect_text(text);
        };
        refuses(&[FIRST], 2, "is a clone; name its original");
        refuses(&[FIRST, "--remove"], 2, "is a clone; name its original");
        refuses(&["godot"], 2, "needs no clones");
        refuses(&["Mön Jeu/Assets"], 2, "did you mean");
        refuses(&[GAME, "--count", "11"], 2, "0..=10");
        host.write("Mön Jeu_clone_9", "");
        refuses(&[GAME, "--count", "10"], 1, "lacks 9 of its clones, and has free names for 8");
        assert!(!host.folder().join(SECOND).exists());
    });
}

#[test]
fn count_makes_the_missing_clones_before_any_editor_starts() {
    lab(1, |lab| {
        let host = game(lab);
        let script = "#!/bin/bash\ncat \"$2\"/{Library/ArtifactDB,Packages/manifest.json} \
                      >$PLAYSYNC_NAME.saw\necho up; sleep 600\n";
        host.write("Unity", script);
        host.sh("chmod +x Unity");
        host.write(format!("{GAME}/Packages/manifest.json"), " 1");
        let entry = |count: u32| {
            let keys = "executable = 'Unity'\nready.log = 'up'";
            project(
                &host,
                &format!("[[editor]]\nname = 'g'\nunity = '{GAME}'\ncount = {count}\n{keys}"),
            );
        };
        entry(2);
        let _node = host.node(&[]);
        host.ok(&["up"]).expect_text("g: copying Library to Mön Jeu_clone_0");
        assert_eq!(read(&host, "g-2.saw"), "database 1");

        host.write(format!("{GAME}/Packages/manifest.json"), " two");
        entry(3);
        host.ok(&["restart", "g-2"]);
        assert_eq!(read(&host, "g-2.saw"), "database two");
        host.run(&["clone", GAME, "--remove"]).expect_code(1).expect_text("open; close it");

        let id = host.wait_editor("g-3", EditorState::Stopped).id;
        host.ok(&["launch", &id]).expect_text("_clone_1: no Library could be copied");
        assert_eq!(read(&host, "g-3.saw"), " two");
        host.ok(&["down"]);

        entry(12);
        host.run(&["up"]).expect_code(1).expect_text("lower the count");
        entry(4);
        // With no bridge there can be no play, so these editors may as well end at once.
        host.write("Unity", script.replace("echo up; sleep 600", "exit 3"));
        host.run(&["run"]).expect_code(1).expect_text("g: copying Library to Mön Jeu_clone_2");
        assert_eq!(read(&host, "g-4.saw"), "database two");
    });
}

#[test]
fn an_entry_that_names_a_clone_gets_that_one_and_those_after_it() {
    lab(1, |lab| {
        let host = game(lab);
        host.write("Unity", "#!/bin/sh\nbasename \"$2\" >$PLAYSYNC_NAME.saw\necho up; sleep 600\n");
        host.sh("chmod +x Unity");
        let entries = [("host", GAME, 1), ("guest", SECOND, 2)].map(|(name, unity, count)| {
            let keys = "executable = 'Unity'\nready.log = 'up'";
            format!("[[editor]]\nname = '{name}'\nunity = '{unity}'\ncount = {count}\n{keys}\n")
        });
        project(&host, &entries.concat());
        let _node = host.node(&[]);
        host.ok(&["up"]);
        let opened = ["host", "guest-1", "guest-2"].map(|name| read(&host, &format!("{name}.saw")));
        assert_eq!(opened.each_ref().map(|text| text.trim()), [GAME, SECOND, "Mön Jeu_clone_2"]);
        assert!(host.folder().join(SECOND).join("Library/ArtifactDB").exists());
        assert!(!host.folder().join(FIRST).exists());
        host.ok(&["down"]);
    });
}

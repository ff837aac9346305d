use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;

/// A project, and the folder that it and its clones are in. `None` under Wine, which has no junctions.
fn project() -> Option<(TempDir, PathBuf)> {
    let folder = TempDir::new().unwrap();
    let original = folder.path().join("Game");
    for file in ["Assets/a", "Packages/manifest.json", "Library/a", "Library/b", LOCK_FILE] {
        fs::create_dir_all(original.join(file).parent().unwrap()).unwrap();
        fs::write(original.join(file), file).unwrap();
    }
    if let Err(error) = link::create(&original.join("Assets"), &original.join("Link")) {
        const ERROR_NOT_SUPPORTED: i32 = 50;
        let code = error.downcast_ref().and_then(std::io::Error::raw_os_error);
        assert!(cfg!(windows) && code == Some(ERROR_NOT_SUPPORTED), "{error:#}");
        // The test runner would swallow `eprintln!`.
        let _ = writeln!(std::io::stderr(), "SKIPPED a test of clones: {error:#}");
        return None;
    }
    Some((folder, original))
}

/// Makes a clone, and calls `meanwhile` once, when the first file of `Library` has been copied.
fn make_and(
    original: &Path,
    meanwhile: impl FnOnce() -> anyhow::Result<()>,
) -> anyhow::Result<Outcome> {
    let mut meanwhile = Some(meanwhile);
    make(original, &Wanted::Count(1), &mut |progress| {
        let is_midway = progress.doing.contains("Library") && progress.done > 0;
        meanwhile.take_if(|_| is_midway).map_or(Ok(()), |meanwhile| meanwhile())
    })
}

#[test]
fn a_clone_shares_the_assets_and_its_removal_leaves_them() {
    let Some((folder, original)) = project() else { return };
    link::create(&original.join("Assets"), &original.join("Packages/linked")).unwrap();
    let clone = make(&original, &Wanted::Count(1), &mut |_| Ok(())).unwrap().clones.remove(0).path;
    fs::write(original.join("Assets/a"), "new").unwrap();
    for file in ["Assets/a", "Packages/linked/a"] {
        assert_eq!(fs::read_to_string(clone.join(file)).unwrap(), "new");
    }
    link::remove(&original.join("Packages/linked")).unwrap();
    update_before_launch(&clone).unwrap();
    assert!(!clone.join("Packages/linked").exists());

    remove(&original, 0, &mut |_| Ok(())).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(original.join("Assets/a")).unwrap(), "new");
}

#[test]
fn a_link_to_another_copy_of_the_project_is_made_again() {
    let Some((folder, original)) = project() else { return };
    let clone = make(&original, &Wanted::Count(1), &mut |_| Ok(())).unwrap().clones.remove(0).path;
    fs::create_dir(folder.path().join("Other")).unwrap();
    link::remove(&clone.join("Assets")).unwrap();
    link::create(&folder.path().join("Other"), &clone.join("Assets")).unwrap();
    update_before_launch(&clone).unwrap();
    assert!(clone.join("Assets/a").exists() && folder.path().join("Other").exists());
}

fn put(project: &Path, file: &str, text: &str) {
    fs::create_dir_all(project.join(file).parent().unwrap()).unwrap();
    fs::write(project.join(file), text).unwrap();
}

fn update(original: &Path) -> anyhow::Result<Outcome> {
    make(original, &Wanted::Count(1), &mut |_| Ok(()))
}

#[test]
fn a_package_that_was_moved_in_stops_an_update_and_a_removal_by_name() {
    let Some((_folder, original)) = project() else { return };
    let clone = update(&original).unwrap().clones.remove(0).path;
    for text in ["newer", "the newest"] {
        put(&original, "Packages/manifest.json", text);
        assert_eq!(update(&original).unwrap().notes, [""; 0], "an old copy is no edit");
    }
    put(&clone, "Packages/tool/a.cs", "work");
    let file = File::options().write(true).open(clone.join("Packages/tool/a.cs")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(86_400)).unwrap();
    drop(file);
    for result in [update(&original), remove(&original, 0, &mut |_| Ok(()))] {
        let refusal = result.unwrap_err().to_string();
        assert!(refusal.contains("may hold work") && refusal.contains("a.cs;"), "{refusal}");
    }
    assert_eq!(fs::read_to_string(clone.join("Packages/tool/a.cs")).unwrap(), "work");
}

#[test]
fn a_removal_takes_what_unity_makes_again_and_nothing_else() {
    let Some((_folder, original)) = project() else { return };
    let clone = update(&original).unwrap().clones.remove(0).path;
    for file in [
        "Library/Bee/a",
        "Temp/FSTimeGet-6242b5fd",
        "Temp/bin/Debug/Assembly-CSharp.dll",
        "obj/Debug/Assembly-CSharp.csproj.AssemblyReference.cache",
        "Logs/shadercompiler-UnityShaderCompiler.exe0.log",
        "UserSettings/EditorUserSettings.asset",
        "Logs/AssetImportWorker0.log",
        "UserSettings/Layouts/default.dwlt",
        "Packages/packages-lock.json",
    ] {
        put(&clone, file, "Unity's");
    }
    put(&clone, "Assembly-CSharp.csproj", r"<OutputPath>Temp\Bin\Debug\</OutputPath>");
    put(&clone, &format!("{}.sln", name(&clone)), "Unity's");
    let meta =
        "fileFormatVersion: 2\nguid: 1f\nDefaultImporter:\n  externalObjects: {}\n  userData: \n";
    put(&clone, "Packages/a.meta", meta);
    put(&clone, ".parrelsyncarg", "server");
    put(&original, "Packages/manifest.json", "the clone's copy is out of date");
    for file in [
        "Recordings/bug.mp4",
        "Logs/mine.log",
        "UserSettings/mine.asset",
        "Temp/__Backupscenes/0.backup",
        "Temp/notes.txt",
        "obj/ship.obj",
        "Tools.csproj",
        "Tools.sln",
        "Packages/hero.png.meta",
        ".gitignore",
    ] {
        put(&clone, file, "maxTextureSize: 512");
        let refusal = remove(&original, 0, &mut |_| Ok(())).unwrap_err().to_string();
        assert!(refusal.replace('\\', "/").contains(&format!(": {file};")), "{refusal}");
        fs::remove_file(clone.join(file)).unwrap();
    }
    remove(&original, 0, &mut |_| Ok(())).unwrap();
    assert!(!clone.exists());
}

#[test]
fn a_clone_without_a_receipt_is_updated_and_removed_and_loses_nothing() {
    let Some((_folder, original)) = project() else { return };
    put(&original, "Packages/net/a.cs", "1");
    let clone = path(&original, 0);
    let make_as_released = || {
        update(&original).unwrap();
        for file in [receipt::FILE_NAME, ".gitignore"] {
            fs::remove_file(clone.join(file)).unwrap();
        }
    };
    make_as_released();
    remove(&original, 0, &mut |_| Ok(())).unwrap();

    make_as_released();
    put(&clone, "ReplacedPackages/manifest.json", "an earlier edit");
    put(&clone, "Packages/manifest.json", "an edit");
    assert!(update(&original).unwrap().notes[0].contains("moved to its ReplacedPackages"));
    put(&original, "Packages/net/a.cs", "second");
    assert_eq!(update(&original).unwrap().notes, [""; 0], "it has a receipt now");
    for (file, text) in [
        ("ReplacedPackages/manifest.json", "an earlier edit"),
        ("ReplacedPackages/2/manifest.json", "an edit"),
        ("Packages/manifest.json", "Packages/manifest.json"),
        ("Packages/net/a.cs", "second"),
        (".gitignore", "*\n"),
    ] {
        assert_eq!(fs::read_to_string(clone.join(file)).unwrap(), text);
    }
}

#[test]
fn a_clone_gets_what_games_read_beside_the_assets() {
    let Some((_folder, original)) = project() else { return };
    let clone = update(&original).unwrap().clones.remove(0).path;
    let files =
        ["Library/com.unity.addressables/aa/catalog.json", "ServerData/a", "steam_appid.txt"];
    put(&clone, files[0], "a copy of an old build");
    for text in ["first", "the second"] {
        for file in files {
            put(&original, file, text);
        }
        update(&original).unwrap();
        assert_eq!(files.map(|file| fs::read_to_string(clone.join(file)).unwrap()), [text; 3]);
    }
    remove(&original, 0, &mut |_| Ok(())).unwrap();
    update(&original).unwrap();
    assert!(files.iter().all(|file| clone.join(file).exists()));

    fs::remove_dir_all(original.join("Library")).unwrap();
    fs::remove_file(original.join(files[2])).unwrap();
    update(&original).unwrap();
    assert!(!clone.join("Library/com.unity.addressables").is_symlink());
    assert!(!clone.join(files[2]).exists());
}

#[test]
fn a_library_that_comes_into_use_as_it_is_copied_is_dropped() {
    type Event = fn(&Path) -> std::io::Result<Option<File>>;
    let events: [Event; 3] = [
        |original| {
            File::open(original.join(LOCK_FILE)).and_then(|file| file.lock().map(|()| Some(file)))
        },
        |original| fs::write(original.join("Library/a"), "an editor came and went").map(|()| None),
        |original| fs::remove_file(original.join("Library/b")).map(|()| None),
    ];
    for event in events {
        let Some((_folder, original)) = project() else { return };
        // To Windows a file is held as soon as it is open, so it is not opened any earlier.
        let mut held = Vec::new();
        let outcome = make_and(&original, || {
            held.extend(event(&original)?);
            Ok(())
        })
        .unwrap();
        assert!(outcome.notes[0].contains("came into use"), "{outcome:?}");
        assert!(!list(&original)[0].join("Library").exists());
    }
}

#[test]
fn a_copy_that_is_cancelled_leaves_nothing() {
    let Some((folder, original)) = project() else { return };
    let error = make_and(&original, || anyhow::bail!("cancelled")).unwrap_err();
    assert_eq!(error.root_cause().to_string(), "cancelled");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_second_command_waits_and_leaves_the_first_ones_copy_alone() {
    let Some((_folder, original)) = project() else { return };
    let second = || {
        let gives_up = remove(&original, 0, &mut |progress| anyhow::bail!("{}", progress.doing));
        assert!(gives_up.unwrap_err().to_string().contains("waiting for another command"));
        Ok(())
    };
    make_and(&original, second).unwrap();
    assert_eq!(fs::read_to_string(list(&original)[0].join("Library/a")).unwrap(), "Library/a");
}

#[test]
fn a_node_leaves_a_long_copy_to_the_command() {
    let Some((_folder, original)) = project() else { return };
    make(&original, &Wanted::Count(1), &mut |_| Ok(())).unwrap();
    File::create(original.join("Packages/huge")).unwrap().set_len(300 << 20).unwrap();
    let error = update_before_launch(&list(&original)[0]).unwrap_err().to_string();
    assert!(error.contains("300.00 MiB behind") && error.contains("playsync clone"), "{error}");
}

#[test]
fn parrelsyncs_further_folders_are_read_and_kept_within_the_project() {
    let items = [
        "/Bundles/Linux",
        r#""/Donn\xE9es \u30B2""#,
        "'/it''s: here'",
        "/../Other",
        "/",
        "/library/Cache",
        "/Packages",
    ];
    let list = String::from_iter(items.map(|item| format!("  - {item}\r\n")));
    let settings = format!("  m_OptionalSymbolicLinkFolders:\r\n{list}  m_Other:\r\n  - /No\r\n");
    let folders = Vec::from_iter(layout::optional_folders(&settings));
    assert_eq!(folders, ["Bundles/Linux", "Données ゲ", "it's: here"].map(PathBuf::from));
}

#[test]
fn packages_that_the_manifest_finds_within_the_project_are_shared() {
    let Some((_folder, original)) = project() else { return };
    let files = ["Vendor/net/package.json", "Archives/sdk.tgz"];
    for file in files {
        fs::create_dir_all(original.join(file).parent().unwrap()).unwrap();
        fs::write(original.join(file), file).unwrap();
    }
    let manifest = r#"{"dependencies": {"a": "file:../Vendor/net/", "b": "file:../Archives/sdk.tgz",
        "c": "file:../../Game", "d": "file:../Library", "e": "1.0.0"}}"#;
    fs::write(original.join("Packages/manifest.json"), format!("\u{feff}{manifest}")).unwrap();
    let shared = ["Archives", "Assets", "Vendor/net"].map(PathBuf::from);
    assert_eq!(layout::shared_folders(&original), shared);
    make(&original, &Wanted::Count(1), &mut |_| Ok(())).unwrap();
    for file in files {
        assert_eq!(fs::read_to_string(path(&original, 0).join(file)).unwrap(), file);
    }
}

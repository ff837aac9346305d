use std::fs;

use super::*;

fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn names(folder: &Path, engine: &str) -> Vec<String> {
    let mut found = find(folder, engine).unwrap();
    found.retain(|_, file| file.standing == Standing::Compared);
    found.into_keys().collect()
}

fn listed(folder: &Path, engine: &str) -> Vec<(String, u64)> {
    Hashes::default().read(folder, engine).unwrap()
}

#[cfg(unix)]
fn git(folder: &Path, args: &[&str]) {
    let mut command = rules::git(folder);
    command.env("GIT_CONFIG_GLOBAL", folder.join("none")).env("GIT_CONFIG_NOSYSTEM", "1");
    let output = command.args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn caches_builds_and_what_ignore_files_name_are_left_out() {
    let folder = project(&[
        (".git/HEAD", ""),
        (".gitignore", "*.log\r\n"),
        ("game/.playsyncignore", "notes/\n"),
        ("game/.godot/cache", ""),
        ("game/playsync.toml", ""),
        ("game/build/game.pck", ""),
        ("game/raw/.gdignore", ""),
        ("game/raw/hero.blend", ""),
        ("game/notes/todo", ""),
        ("game/run.log", ""),
        ("game/run.log.import", ""),
        ("game/art/héro.png", ""),
        ("game/art/héro.png.import", ""),
        ("game/art/build/wall.gd", ""),
    ]);
    assert_eq!(
        names(&folder.path().join("game"), "godot"),
        ["art/build/wall.gd", "art/héro.png", "art/héro.png.import"]
    );
}

#[cfg(unix)]
#[test]
fn a_unity_clone_has_the_files_of_its_original() {
    let folder = project(&[
        ("Game/.gitignore", "*.pdb"),
        ("Game/Assets/Car.cs", ""),
        ("Game/Assets/Car.pdb", ""),
        ("Game/Packages/manifest.json", r#"{"dependencies": {"a": "file:../Vendor/a"}}"#),
        ("Game/Packages/net/Net.pdb", ""),
        ("Game/Packages/net/Kept.pdb", ""),
        ("Game/Vendor/a/A.cs", ""),
        ("Game/Library/cache", ""),
    ]);
    let original = folder.path().join("Game");
    git(&original, &["init"]);
    git(&original, &["add", "--force", "Packages/net/Kept.pdb"]);
    crate::clone::make(&original, &crate::clone::Wanted::Count(1), &mut |_| Ok(())).unwrap();
    assert_eq!(
        names(&original, "unity"),
        ["Assets/Car.cs", "Packages/manifest.json", "Packages/net/Kept.pdb", "Vendor/a/A.cs"]
    );
    assert_eq!(listed(&folder.path().join("Game_clone_0"), "unity"), listed(&original, "unity"));
}

#[cfg(unix)]
#[test]
fn a_committed_file_is_compared_unless_playsyncs_own_rules_name_it() {
    let files = ["arena.obj", "bin/lib.so", "build/wall.gd", "notes.md"];
    let folder = project(&[
        (".gitignore", "*.obj\nbin/\n"),
        (".playsyncignore", "*.md"),
        ("game/scratch.obj", ""),
        ("game/arena.obj", ""),
        ("game/bin/lib.so", ""),
        ("game/bin/lib.o", ""),
        ("game/build/wall.gd", ""),
        ("game/notes.md", ""),
    ]);
    let game = folder.path().join("game");
    git(folder.path(), &["init"]);
    git(&game, &[&["add", "--force"], &files[..]].concat());
    assert_eq!(names(&game, "godot"), files[..3]);
    assert_eq!(listed(&game, "godot").len(), 3);
}

#[test]
fn a_copy_without_the_repository_offers_its_ignored_files() {
    let folder = project(&[(".gitignore", "bin/"), ("bin/lib.so", ""), ("main.gd", "")]);
    let empty = hash(&folder.path().join("main.gd")).unwrap();
    let expected = [("bin/lib.so", true), ("main.gd", false)]
        .map(|(name, is_optional)| (name.to_owned(), files::content(empty, is_optional)));
    assert_eq!(listed(folder.path(), "godot"), expected);
}

#[test]
fn no_rule_applies_from_outside_the_repository_or_from_one_that_ignores_the_project() {
    for outer in [
        &[(".gitignore", "*"), (".ignore", "*"), (".playsyncignore", "*")][..],
        &[(".git/HEAD", ""), (".gitignore", "*")],
        &[(".git/HEAD", ""), (".gitignore", "/*\n!/bin")],
        &[(".git/HEAD", ""), (".gitignore", "*\n!*/")],
        &[(".git/HEAD", ""), (".ignore", "*.gd"), ("work/.git/HEAD", "")],
    ] {
        let own =
            [("work/game/.gitignore", "*.log"), ("work/game/a.gd", ""), ("work/game/a.log", "")];
        let folder = project(&[outer, &own].concat());
        assert_eq!(names(&folder.path().join("work/game"), "godot"), ["a.gd"], "{outer:?}");
    }
}

#[test]
fn a_name_is_the_same_in_either_unicode_form() {
    let [composed, decomposed] = ["caf\u{e9}", "cafe\u{301}"].map(|name| {
        let ignored = format!("{name}.log");
        let folder = project(&[(name, "a"), (&ignored, ""), (".playsyncignore", "caf\u{e9}.log")]);
        listed(folder.path(), "godot")
    });
    assert_eq!((composed.len(), &composed), (1, &decomposed));
}

#[test]
fn import_settings_count_and_the_paths_of_the_cache_do_not() {
    let import = |cache: &str, scale: u8| {
        let text = format!(
            "[remap]\n\nimporter=\"scene\"\nuid=\"uid://{cache}\"\npath.{cache}=\"a\"\n\n\
             [params]\n\nnodes/root_scale={scale}\n"
        );
        let folder = project(&[(".gitignore", "*.import"), ("a.glb", ""), ("a.glb.import", &text)]);
        assert_eq!(names(folder.path(), "godot"), ["a.glb", "a.glb.import"]);
        listed(folder.path(), "godot")
    };
    assert_eq!(import("s3tc", 1), import("etc2", 1));
    assert_ne!(import("s3tc", 1), import("s3tc", 2));
}

#[test]
fn line_ends_and_a_byte_order_mark_count_only_in_binary_files() {
    let long = "line\n".repeat(5000);
    let saved = format!("\u{feff}{}", long.replace('\n', "\r\n"));
    let folder = project(&[("a", &long), ("b", &saved), ("c", "\0\n"), ("d", "\0\r\n")]);
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| hash(&folder.path().join(name)).unwrap());
    assert!(a == b && c != d);
}

#[test]
fn only_a_file_that_has_changed_is_read_again() {
    let folder = project(&[("same", "1"), ("edited", "1")]);
    let list_until_settled = |hashes: &mut Hashes| {
        let is_settled = (0..100).any(|_| {
            std::thread::sleep(Duration::from_millis(60));
            hashes.list(folder.path(), "bevy").is_ok() && hashes.0.len() == 2
        });
        assert!(is_settled);
    };
    let mut hashes = Hashes::default();
    list_until_settled(&mut hashes);
    // A hash that no file has shows whether it is read.
    for known in &mut hashes.0 {
        known.hash = 7;
    }
    fs::write(folder.path().join("edited"), "2").unwrap();
    list_until_settled(&mut hashes);
    let known: Vec<_> = hashes.0.iter().map(|known| (known.name.as_str(), known.hash)).collect();
    assert_eq!(known, [("edited", hash(&folder.path().join("edited")).unwrap()), ("same", 7)]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_unless_they_lead_back_up_or_nowhere() {
    let folder = project(&[("game/art/a.png", ""), ("shared/net.gd", "")]);
    let game = folder.path().join("game");
    for (link, target) in
        [("lib", "../shared"), ("b.png", "art/a.png"), ("art/up", ".."), ("broken", "gone")]
    {
        std::os::unix::fs::symlink(target, game.join(link)).unwrap();
    }
    assert_eq!(names(&game, "godot"), ["art/a.png", "b.png", "lib/net.gd"]);
}

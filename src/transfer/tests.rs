use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, PipeReader, PipeWriter, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use playsync_node::joins::{Scope, SyncError, Version};
use playsync_node::supervisor::project::{Entry, Program};
use playsync_protocol::limits;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::frames::{self, Change, Piece, Request, Want};
use super::listing::{Content, version_of};
use super::*;

type Tree = BTreeMap<String, Vec<u8>>;

/// A project, a joined machine's home, and a stream between them.
struct Pair {
    project: TempDir,
    home: TempDir,
    latest: Arc<Mutex<Arc<Listing>>>,
    folder: Folder,
    receiver: Option<Receiver<Cable, BufWriter<PipeWriter>>>,
    /// How many more bytes the stream carries before it is cut.
    allowed: Arc<AtomicU64>,
}

struct Cable(BufReader<PipeReader>, Arc<AtomicU64>);

impl Read for Cable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.by_ref().take(self.1.load(SeqCst)).read(buffer)?;
        self.1.fetch_sub(read as u64, SeqCst);
        Ok(read)
    }
}

impl Pair {
    fn new() -> Self {
        let project = tempfile::tempdir().unwrap();
        let home = tempfile::tempdir().unwrap();
        let listing = Listing::empty(Contents::godot_project(project.path()));
        let folder = Folder::new(home.path());
        let latest = Arc::new(Mutex::new(Arc::new(listing)));
        Self { project, home, latest, folder, receiver: None, allowed: Arc::default() }
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        write(self.project.path(), name, bytes);
    }

    fn game(&self) -> PathBuf {
        Folder::game_in(self.home.path())
    }

    fn list(&self) {
        let mut latest = self.latest.lock().unwrap();
        *latest = Arc::new(latest.refreshed(true).unwrap());
    }

    /// Syncs to the last listing over a stream that carries `allowed` bytes, and says how many it did.
    fn try_sync(&mut self, scope: Scope, allowed: u64) -> (Result<Version, SyncError>, u64) {
        self.allowed.store(allowed, SeqCst);
        let mut receiver = self.receiver.take().unwrap_or_else(|| {
            let (requests, asking) = io::pipe().unwrap();
            let (replies, answering) = io::pipe().unwrap();
            let latest = self.latest.clone();
            let latest = move || Some(latest.lock().unwrap().clone());
            thread::spawn(|| {
                serve(&mut BufReader::new(requests), &mut BufWriter::new(answering), latest)
            });
            Receiver::new(
                Cable(BufReader::new(replies), self.allowed.clone()),
                BufWriter::new(asking),
            )
        });
        let result = receiver.sync(&mut self.folder, scope, drop).map(|synced| synced.version);
        self.receiver = Some(receiver).filter(|_| result != Err(SyncError::Cut));
        (result, allowed - self.allowed.load(SeqCst))
    }

    /// Lists and syncs, and says how many bytes that took.
    #[track_caller]
    fn sync(&mut self, scope: Scope) -> u64 {
        self.list();
        let (result, sent) = self.try_sync(scope, u64::MAX);
        assert_eq!(result, Ok(self.latest.lock().unwrap().version));
        sent
    }

    #[track_caller]
    fn assert_same(&self) {
        assert!(tree(&self.game()) == tree(self.project.path()), "{:?}", tree(&self.game()).keys());
    }
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn tree(folder: &Path) -> Tree {
    let files =
        WalkDir::new(folder).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    let read = |path: &Path| {
        (contents::name_of(path.strip_prefix(folder).unwrap()).unwrap(), fs::read(path).unwrap())
    };
    files.map(|entry| read(entry.path())).collect()
}

fn noise(rng: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

fn names(contents: Contents) -> Vec<String> {
    let (names, bytes) = Listing::measure(&contents).unwrap();
    let listing = Listing::empty(contents).refreshed(true).unwrap();
    assert_eq!(listing.amount(), (names.len() as u64, bytes));
    assert!(names.iter().all(|name| listing.find(name).is_some()));
    names
}

#[test]
fn a_godot_project_goes_with_its_imports_and_without_its_secrets() {
    let pair = Pair::new();
    let sent = [
        ".godot/global_script_class_cache.cfg",
        ".godot/imported/hero.png-1.ctex",
        ".godot/mono/temp/bin/Debug/Game.dll",
        ".godot/uid_cache.bin",
        "art/hero.png",
        "art/hero.png.import",
        "build/wall.gd",
        "dlc.pck",
        "notes/kept.txt",
        "project.godot",
    ];
    let at_home = ".env .git/config .godot/export_credentials.cfg .godot/editor/state.cfg \
                   .godot/imported/spoiler.png-2.ctex export_presets.cfg Release.KEYSTORE key.pem \
                   playsync.toml art/.hidden/a.gd art/spoiler.png raw/.gdignore raw/hero.psd \
                   notes/plan.txt story.csv story.en.translation server.pck build/linux/game.x86_64 Game.exe rust/target/CACHEDIR.TAG rust/target/a.o";
    for name in sent.into_iter().chain(at_home.split(' ')) {
        pair.write(name, "1");
    }
    let import = |file| {
        format!(
            "path=\"res://.godot/imported/{file}\"\nx=\"res://.godot/imported/../export_credentials.cfg\""
        )
    };
    pair.write("art/hero.png.import", import("hero.png-1.ctex"));
    pair.write("art/spoiler.png.import", import("spoiler.png-2.ctex"));
    pair.write(".playsyncignore", "\u{feff}spoiler.png\r\n*.txt\r\nstory.csv\r\n!dlc.pck\r\n!.env");
    pair.write("notes/.playsyncignore", "!kept.txt");
    #[cfg(unix)]
    for (link, target) in
        [("settings", ".env"), ("config", ".git/config"), ("plan", "notes/plan.txt")]
    {
        std::os::unix::fs::symlink(target, pair.project.path().join(link)).unwrap();
    }
    assert_eq!(names(Contents::godot_project(pair.project.path())), sent);
}

#[test]
fn a_build_goes_with_its_folder_unless_that_is_outside_the_project() {
    let home = tempfile::tempdir().unwrap();
    let files = "game/Build/Game game/Build/Game_Data/level0 game/Build/Game_BurstDebugInformation_DoNotShip/a \
                 game/Assets/a.cs game/Cargo.toml game/assets/a.png game/target/debug/.cargo-lock \
                 game/target/debug/racer game/target/debug/deps/a.rlib Downloads/Game Downloads/taxes.pdf";
    for name in files.split(' ') {
        write(home.path(), name, "1");
    }
    let project = crate::project::normalize(&home.path().join("game"));
    let contents = |command: &str| {
        let program = Program::Command(command.to_owned());
        let entry = Entry { program, cwd: project.clone(), ..Entry::default() };
        Contents::of(&entry, &project.join("playsync.toml"), &BTreeMap::new())
    };
    let unity = contents("Build/Game").unwrap();
    assert_eq!(unity.layout().program.unwrap(), "Game");
    assert_eq!(names(unity), ["Game", "Game_Data/level0"]);
    let bevy = contents("target/debug/racer").unwrap();
    assert_eq!(bevy.layout().program.unwrap(), "racer");
    assert!(names(bevy).ends_with(&["assets/a.png".to_owned(), "racer".to_owned()]));
    let error = contents("../Downloads/Game").unwrap_err().to_string();
    assert!(error.contains("is outside the project"), "{error}");
}

#[test]
fn only_what_has_changed_is_sent_and_text_is_compressed() {
    let mut pair = Pair::new();
    let mut level = noise(&mut fastrand::Rng::with_seed(1), 2 << 20);
    pair.write("level.bin", &level);
    pair.write("story.txt", "Once upon a time. ".repeat(50_000));
    let first = pair.sync(Scope::Whole);
    assert!((2 << 20..(2 << 20) + 50_000).contains(&first), "{first}");
    assert!(pair.sync(Scope::Checked) < 32);

    level.insert(1_000_000, 7);
    pair.write("level.bin", &level);
    let inserted = pair.sync(Scope::Whole);
    assert!(inserted < 70_000, "{inserted}");
    pair.assert_same();

    fs::create_dir(pair.project.path().join("levels")).unwrap();
    let path = |name| pair.project.path().join(name);
    fs::rename(path("level.bin"), path("levels/first.bin")).unwrap();
    let moved = pair.sync(Scope::Whole);
    assert!(moved < 200, "{moved}");
    pair.assert_same();
}

#[test]
fn a_cut_or_a_kill_leaves_a_whole_version_and_the_next_sync_resumes() {
    for seed in 0..8 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut pair = Pair::new();
        let mut whole = Tree::new();
        for _ in 0..4 {
            for _ in 0..5 {
                // A name can be a file in one version, and a folder in the next.
                let name = ["a", "a/b", "a/b/c", "d", "e/f", "e/g"][rng.usize(..6)];
                for path in Path::new(name).ancestors().filter(|path| *path != Path::new("")) {
                    let _ = fs::remove_file(pair.project.path().join(path));
                }
                let _ = fs::remove_dir_all(pair.project.path().join(name));
                let length = rng.usize(..400_000);
                if rng.u8(..4) > 0 {
                    pair.write(name, noise(rng, length));
                }
            }
            pair.list();
            // No try carries the largest files whole, so only resuming gets to the end.
            let mut tries = 0;
            while pair.try_sync(Scope::Whole, rng.u64(..250_000)).0.is_err() {
                assert!(tree(&pair.game()) == whole, "seed {seed}");
                if rng.bool() {
                    pair.folder = Folder::new(pair.home.path());
                }
                tries += 1;
                assert!(tries < 200, "seed {seed}");
            }
            pair.assert_same();
            whole = tree(&pair.game());
        }
    }
}

/// A pair whose list of moves is written, and not yet begun.
#[cfg(unix)]
fn interrupted() -> Pair {
    let mut pair = Pair::new();
    pair.write("a", "1");
    pair.write("gone", "1");
    pair.sync(Scope::Whole);
    fs::remove_file(pair.project.path().join("gone")).unwrap();
    pair.write("a", "2");
    pair.write("b/c", "2");
    pair.list();
    // With a file in place of the game's folder, the moves stop at the first.
    let aside = pair.home.path().join("aside");
    fs::rename(pair.game(), &aside).unwrap();
    fs::write(pair.game(), "").unwrap();
    assert!(matches!(pair.try_sync(Scope::Whole, u64::MAX).0, Err(SyncError::Failed(_))));
    fs::remove_file(pair.game()).unwrap();
    fs::rename(&aside, pair.game()).unwrap();
    pair
}

#[cfg(unix)]
#[test]
fn moves_that_were_interrupted_are_finished_by_the_next_node() {
    let pair = interrupted();
    Folder::new(pair.home.path()).finish_moves().unwrap();
    pair.assert_same();
}

#[cfg(unix)]
#[test]
fn a_list_of_moves_that_was_cut_short_leaves_the_older_version() {
    let pair = interrupted();
    let (older, list) = (tree(&pair.game()), pair.game().with_file_name("moves"));
    let whole = fs::read(&list).unwrap();
    for length in 0..whole.len() {
        fs::write(&list, &whole[..length]).unwrap();
        Folder::new(pair.home.path()).finish_moves().unwrap();
        assert_eq!(tree(&pair.game()), older, "of {length} bytes");
        assert!(!list.exists());
    }
}

#[test]
fn a_file_that_changes_after_it_was_listed_is_never_taken_for_the_listed_one() {
    let mut pair = Pair::new();
    pair.write("database", "1");
    pair.sync(Scope::Whole);
    pair.write("database", "2");
    pair.list();
    pair.write("database", "3");
    pair.try_sync(Scope::Whole, u64::MAX).0.unwrap();
    assert_eq!(tree(&pair.game())["database"], b"2");

    pair.write("old", "1");
    crate::sync::wait_until(std::time::Duration::from_secs(10), || {
        pair.list();
        pair.latest.lock().unwrap().find("old").unwrap().kept.is_none()
    });
    pair.write("old", "2");
    assert_eq!(pair.try_sync(Scope::Whole, u64::MAX).0, Err(SyncError::Stale("old".to_owned())));
    assert_eq!(Vec::from_iter(tree(&pair.game()).into_values()), [b"2"]);
    pair.sync(Scope::Whole);
    pair.assert_same();
}

#[test]
fn during_a_play_a_version_waits_whole_until_it_has_a_saved_script() {
    let mut pair = Pair::new();
    for name in ["gone.png", "main.gd", "main.tscn"] {
        pair.write(name, "1");
    }
    pair.sync(Scope::Whole);
    let first = tree(&pair.game());
    pair.write("main.tscn", noise(&mut fastrand::Rng::with_seed(1), 5000));
    fs::remove_file(pair.project.path().join("gone.png")).unwrap();
    pair.sync(Scope::Scripts);
    assert!(tree(&pair.game()) == first);
    pair.write("main.gd", "2");
    assert!(pair.sync(Scope::Scripts) < 100);
    pair.assert_same();
}

#[test]
fn an_ignore_file_that_is_half_saved_or_gone_still_holds() {
    let pair = Pair::new();
    pair.write("secrets.cfg", "hunter2");
    pair.write(".playsyncignore", "secrets.cfg");
    pair.list();
    let sends = |may_relax| {
        let mut latest = pair.latest.lock().unwrap();
        *latest = Arc::new(latest.refreshed(may_relax).unwrap());
        latest.find("secrets.cfg").is_some()
    };
    pair.write(".playsyncignore", "");
    assert!(!sends(false));
    fs::remove_file(pair.project.path().join(".playsyncignore")).unwrap();
    assert!(!sends(false) && !sends(true));
    pair.write(".playsyncignore", "");
    assert!(sends(true));
}

#[test]
fn empty_folders_come_and_go() {
    let mut pair = Pair::new();
    fs::create_dir_all(pair.project.path().join("saves/first")).unwrap();
    pair.write("logs/.gitkeep", "");
    pair.sync(Scope::Whole);
    write(&pair.game(), "saves/first/played", "");
    pair.sync(Scope::Checked);
    assert!(pair.game().join("logs").is_dir());
    assert_eq!(fs::read_dir(pair.game().join("saves/first")).unwrap().count(), 0);
    fs::remove_dir_all(pair.project.path().join("saves")).unwrap();
    pair.write("saves", "a file now");
    pair.sync(Scope::Whole);
    assert!(pair.game().join("saves").is_file());
}

#[test]
fn what_a_game_has_written_in_its_folder_is_undone_before_the_next_play() {
    let mut pair = Pair::new();
    pair.write("world.db", "new");
    pair.sync(Scope::Whole);
    write(&pair.game(), "world.db", "played");
    write(&pair.game(), "logs/today.log", "played");
    pair.sync(Scope::Checked);
    pair.assert_same();
    assert!(!pair.game().join("logs").exists());
}

#[cfg(unix)]
#[test]
fn no_link_is_followed_out_of_the_folder_and_a_program_stays_one() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let mut pair = Pair::new();
    let outside = tempfile::tempdir().unwrap();
    write(outside.path(), "old.gd", "theirs");
    write(outside.path(), "run", "theirs");
    let before = tree(outside.path());
    for scope in [Scope::Scripts, Scope::Whole, Scope::Checked] {
        pair.write("code/old.gd", "1");
        pair.write("run", "1");
        pair.sync(Scope::Checked);
        fs::remove_dir_all(pair.game().join("code")).unwrap();
        fs::remove_file(pair.game().join("run")).unwrap();
        symlink(outside.path(), pair.game().join("code")).unwrap();
        symlink(outside.path().join("run"), pair.game().join("run")).unwrap();
        fs::remove_dir_all(pair.project.path().join("code")).unwrap();
        pair.write("code/new.gd", "2");
        pair.write("run", "2");
        fs::set_permissions(pair.project.path().join("run"), fs::Permissions::from_mode(0o755))
            .unwrap();
        pair.sync(scope);
        assert_eq!(tree(outside.path()), before);
    }
    pair.assert_same();
    assert!(crate::disk::is_executable(&pair.game().join("run").metadata().unwrap()));
}

#[test]
fn a_listing_that_is_out_of_bounds_is_refused_before_anything_is_written() {
    let content = |size| Content { size, hash: [0; 16], is_executable: false };
    let half = limits::SENT_BYTES / 2 + 1;
    let listings: [(&[(&str, u64)], &str); 5] = [
        (&[("../escaped", 1)], "no path within"),
        (&[("a", 1), ("a/b", 1)], "one name"),
        (&[("a", u64::MAX), ("b", u64::MAX)], "has over 100.0 GB"),
        (&[("a", half), ("b", half)], "has over 100.0 GB"),
        (&[("a", 1)], "more came than was listed"),
    ];
    for (files, expected) in listings {
        let files = files.iter().map(|(name, size)| (*name, content(*size)));
        let mut replies = Vec::new();
        for (name, content) in files.clone() {
            frames::write(&mut replies, &Change::Put(name.into(), content)).unwrap();
        }
        frames::write(&mut replies, &Change::End(version_of(files))).unwrap();
        frames::write(&mut replies, &Piece::Bytes { length: 2, is_compressed: false }).unwrap();
        replies.extend(b"no");
        let home = tempfile::tempdir().unwrap();
        let mut receiver = Receiver::new(&replies[..], io::sink());
        let error = receiver.sync(&mut Folder::new(home.path()), Scope::Whole, drop).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert!(tree(home.path()).values().all(Vec::is_empty));
    }
}

#[test]
fn a_file_that_is_not_listed_is_not_sent() {
    let pair = Pair::new();
    pair.write("main.gd", "1");
    pair.write(".env", "hunter2");
    pair.list();
    for name in [".env", "main.gd/../.env"] {
        let mut requests = Vec::new();
        let want = Want { name: name.to_owned(), offset: 0, chunks: Vec::new() };
        for request in [Request::List, Request::Files(vec![want])] {
            frames::write(&mut requests, &request).unwrap();
        }
        let mut replies = Vec::new();
        let ended =
            serve(&mut &requests[..], &mut replies, || Some(pair.latest.lock().unwrap().clone()));
        assert_eq!(ended.unwrap_err().kind(), io::ErrorKind::InvalidData);
        assert!(!String::from_utf8_lossy(&replies).contains("hunter2"));
    }
}

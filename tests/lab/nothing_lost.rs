//! Whatever a user does in a clone, `clone` and `install` lose none of it, even if they are killed.
//! They open no socket, so this needs no LAN.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::harness::binary;

const STEPS: usize = 100;
const COMMANDS: [&[&str]; 6] = [
    &["clone", "Game"],
    &["clone", "Game", "--count", "2"],
    &["clone", "Game", "--remove"],
    &["clone", "Game", "--remove", "--count", "1"],
    &["install", "Game"],
    &["install", "Game", "--remove"],
];
/// Where the user works, in a clone and in the original.
const FOLDERS: [&str; 5] =
    ["Packages", "Packages/net", "Packages/new", "Packages/com.playsync.bridge", "Recordings"];
const NAMES: [&str; 4] = ["manifest.json", "package.json", "a.cs", "a.cs.meta"];
/// What the user's texts in a clone begin with.
const WORK: &str = "work ";

struct Desk {
    root: TempDir,
    rng: Rng,
    /// All that the user has written in a clone, and not overwritten since.
    work: BTreeSet<String>,
    texts: usize,
    /// How long each command took when it last succeeded.
    durations: BTreeMap<&'static [&'static str], Duration>,
    story: Vec<String>,
}

impl Desk {
    fn new(seed: u64) -> Self {
        let desk = Self {
            root: TempDir::new().unwrap(),
            rng: Rng::with_seed(seed),
            work: BTreeSet::new(),
            texts: 0,
            durations: BTreeMap::new(),
            story: vec![format!("seed {seed}")],
        };
        for file in ["Assets/a", "ProjectSettings/a", "Packages/manifest.json", "Library/a"] {
            write(&desk.path("Game").join(file), "{}");
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Texts have one length, so that a size gives no edit away.
    fn text(&mut self, start: &str) -> String {
        self.texts += 1;
        format!("{start}{:06}", self.texts)
    }

    fn place_in(&mut self, project: &Path, folders: &[&str]) -> PathBuf {
        let folder = self.rng.choice(folders).unwrap();
        project.join(folder).join(self.rng.choice(NAMES).unwrap())
    }

    fn step(&mut self) {
        let number = self.rng.u8(..2);
        let clone = self.path(&format!("Game_clone_{number}"));
        let clone = Some(clone).filter(|clone| clone.exists());
        match (self.rng.u8(..12), clone) {
            (0..=1, Some(clone)) => self.edit(&clone),
            (2, Some(clone)) => self.move_in(&clone),
            (3, Some(clone)) => {
                self.story.push(format!("{} is as 0.1.0 made it", clone.display()));
                let _ = fs::remove_file(clone.join(".playsync-clone.json"));
            }
            (4, _) => self.rescue(),
            (5..=6, _) => self.change_original(),
            _ => {
                let args = self.rng.choice(COMMANDS).unwrap();
                let share = self.rng.f64();
                let is_killed = self.rng.u8(..3) == 0;
                self.run(args, is_killed.then_some(share));
            }
        }
    }

    /// Edits or adds a file, and may give it its old time or an earlier one.
    fn edit(&mut self, clone: &Path) {
        let file = self.place_in(clone, &FOLDERS);
        let old_time = fs::metadata(&file).and_then(|file| file.modified()).ok();
        self.work.remove(&fs::read_to_string(&file).unwrap_or_default());
        let text = self.text(WORK);
        write(&file, &text);
        if let Some(time) = self.rng.choice([None, old_time, Some(SystemTime::UNIX_EPOCH)]).unwrap()
        {
            File::open(&file).unwrap().set_modified(time).unwrap();
        }
        self.story.push(format!("{text} in {}", file.display()));
        self.work.insert(text);
    }

    /// Moves a file of the user's, from wherever it is, to a free place in `clone`.
    fn move_in(&mut self, clone: &Path) {
        let to = self.place_in(clone, &FOLDERS);
        if let Some((from, _)) = self.rng.choice(self.find_work()).filter(|_| !to.exists()) {
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::rename(&from, &to).unwrap();
            self.story.push(format!("moved {} to {}", from.display(), to.display()));
        }
    }

    fn change_original(&mut self) {
        let file = self.place_in(&self.path("Game"), &FOLDERS[..3]);
        self.story.push(format!("changed {}", file.display()));
        if self.rng.u8(..3) > 0 || fs::remove_file(&file).is_err() {
            write(&file, &self.text("base "));
        }
    }

    /// Takes the user's files out of the clones, as a refusal asks.
    fn rescue(&mut self) {
        self.story.push("rescued".to_owned());
        fs::create_dir_all(self.path("saved")).unwrap();
        for (file, text) in self.find_work() {
            fs::rename(file, self.path("saved").join(text)).unwrap();
        }
        for clone in ["Game_clone_0", "Game_clone_1"] {
            let _ = fs::remove_dir_all(self.path(clone).join("ReplacedPackages"));
        }
    }

    /// Runs a command, or kills it after a share of its time. Says whether it succeeded.
    fn run(&mut self, args: &'static [&'static str], killed_after: Option<f64>) -> bool {
        let mut command = Command::new(binary());
        command.args(args).args(["--home", "unused"]).current_dir(self.root.path());
        let began = Instant::now();
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        if let Some((share, duration)) = killed_after.zip(self.durations.get(args)) {
            sleep(duration.mul_f64(share));
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        self.story.push(format!("{args:?}: {}: {said}", output.status));
        match output.status.code() {
            Some(0) => _ = self.durations.insert(args, began.elapsed()),
            Some(_) => assert!(said.contains("may hold work"), "{}", self.story.join("\n")),
            None => {}
        }
        let found: BTreeSet<_> = self.find_work().into_iter().map(|(_, text)| text).collect();
        assert_eq!(found, self.work, "{}", self.story.join("\n"));
        output.status.success()
    }

    fn find_work(&self) -> Vec<(PathBuf, String)> {
        contents(self.root.path())
            .into_iter()
            .filter(|(_, text)| text.starts_with(WORK))
            .map(|(file, text)| (self.root.path().join(file), text))
            .collect()
    }
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = WalkDir::new(folder).into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
        (entry.path().strip_prefix(folder).unwrap().to_owned(), text)
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

#[test]
fn nothing_that_the_user_wrote_in_a_clone_is_ever_gone() {
    let seeds = std::env::var("PLAYSYNC_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut desk = Desk::new(seed);
        for _ in 0..STEPS {
            desk.step();
        }
        // Without the user's files, nothing is in the way: not even what a killed command left.
        desk.rescue();
        assert!(desk.run(COMMANDS[4], None), "{}", desk.story.join("\n"));
        assert!(desk.run(COMMANDS[1], None), "{}", desk.story.join("\n"));
        let [original, clone] =
            ["Game", "Game_clone_0"].map(|name| contents(&desk.path(name).join("Packages")));
        assert!(original == clone, "{}", desk.story.join("\n"));
        desk.rescue();
        assert!(desk.run(COMMANDS[2], None), "{}", desk.story.join("\n"));
    }
}

//! The imitation of the Unity editor that is in `tests/unity`, with the package in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Host, Process, wait_until};

/// A stand-in Unity editor. Tests that use it are `#[ignore = "needs Mono"]`.
pub(crate) struct Unity {
    /// Its input takes the user's actions, and its output has a line for all that happens in it.
    pub(crate) process: Process,
}

impl Unity {
    /// The folder into which `.ci/unity build` has compiled today's sources.
    pub(crate) fn built() -> &'static Path {
        &BUILT
    }

    /// The `command` of an entry in `playsync.toml` that runs an editor, or with `--build` a build.
    pub(crate) fn command(flags: &[&str]) -> Value {
        let host = BUILT.join("Host.exe");
        json!([&["mono", "--debug", host.to_str().unwrap()], flags].concat())
    }

    /// Opens a project in the folder `name`, whose game is called `session`.
    ///
    /// The flags are those of `tests/unity/Host/Program.cs`.
    #[track_caller]
    pub(crate) fn open(host: &Host, name: &str, session: &str, flags: &[&str]) -> Self {
        let project = host.folder().join(name);
        fs::create_dir_all(&project).unwrap();
        let mut mono = host.command("mono");
        mono.arg("--debug").arg(BUILT.join("Host.exe")).arg("-projectPath").arg(project);
        mono.args(["--product", session]).args(flags);
        let process = Process::start(&format!("{} unity {name}", host.name()), &mut mono);
        process.wait_line("opened");
        Self { process }
    }

    /// Acts as its user: `play`, `pause`, `resume`, `step`, `stop`, `plant leak` and so on.
    #[track_caller]
    pub(crate) fn act(&self, action: &str) {
        let done = format!("did {}", action.split(' ').next().unwrap());
        let before = self.count(&done);
        self.process.send(action);
        self.wait_count(&done, before + 1);
    }

    /// How often it has printed this line: `playing`, `paused`, `editing` or `reloaded`, say.
    pub(crate) fn count(&self, line: &str) -> usize {
        self.process.stdout().lines().filter(|printed| *printed == line).count()
    }

    #[track_caller]
    pub(crate) fn wait_count(&self, line: &str, count: usize) {
        wait_until(&format!("Unity to print {line:?} {count} times"), || self.count(line) >= count);
    }
}

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let mut build =
        Process::start("unity build", Command::new(root.join(".ci/unity")).arg("build"));
    build.finish_within(Duration::from_secs(240)).expect_code(0);
    root.join("target/unity/bin")
});

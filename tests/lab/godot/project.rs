//! A copy of the test game on a host, and the person at its editor.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use crate::harness::*;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub(super) const PLAY: &str = "press:Run Project";
pub(super) const PAUSE: &str = "press:Pause Running Project";
pub(super) const STOP: &str = "press:Stop Running Project";

pub(super) struct Project {
    host: Host,
    folder: PathBuf,
}

/// The Godot that `GODOT` names, else the one that `.ci/godot install` fetched, else any.
pub(crate) fn godot() -> PathBuf {
    let fetched = Path::new(REPOSITORY).join("target/tools/godot/bin/godot");
    let fallback = if fetched.exists() { fetched } else { "godot".into() };
    env::var_os("GODOT").map_or(fallback, PathBuf::from)
}

impl Project {
    /// Copies the game to the folder `name`, and runs `playsync install` on it.
    pub(super) fn installed(host: &Host, name: &str) -> Self {
        let source = Path::new(REPOSITORY).join("tests/godot/game");
        Process::run("copy", host.command("cp").arg("-r").arg(source).arg(name)).expect_code(0);
        host.ok(&["install", name]);
        Self { host: host.clone(), folder: host.folder().join(name) }
    }

    /// Copies the tutorial's game to the folder `name`, and runs `playsync init` there.
    pub(super) fn of_the_tutorial(host: &Host, name: &str) -> Self {
        host.sh(&format!(
            "cp -r '{REPOSITORY}/editors/godot/example' {name}; cd {name}; playsync init"
        ));
        Self::with_user(host, name)
    }

    /// Puts a person at the editor of the project `name`, which has the addon; see `user.gd`.
    pub(super) fn with_user(host: &Host, name: &str) -> Self {
        host.sh(&format!(
            r#"cd {name}; cp -r '{REPOSITORY}/tests/godot/game/addons' .
               sed -i 's|^enabled=PackedStringArray(|&"res://addons/user/plugin.cfg", |' project.godot"#
        ));
        Self { host: host.clone(), folder: host.folder().join(name) }
    }

    /// Copies the game of a host and its guests to the folder `match`, and installs the addon.
    pub(super) fn of_a_match(host: &Host) -> Self {
        host.sh(&format!(
            "cp -r '{REPOSITORY}/tests/godot/match' .; cp -r '{REPOSITORY}/tests/godot/game/addons' match
             playsync install match"
        ));
        Self { host: host.clone(), folder: host.folder().join("match") }
    }

    /// Opens the editor as a user would, without `playsync launch`.
    pub(super) fn open(&self) -> Process {
        self.open_with(&[])
    }

    pub(super) fn open_with(&self, variables: &[(&str, &str)]) -> Process {
        let mut command = self.host.command(godot());
        command.envs(variables.iter().copied());
        command.args(["--headless", "--editor", "--path"]).arg(&self.folder);
        // Its players would open windows.
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        let editor = Process::start("godot", &mut command);
        // In a new home, Godot first indexes its own documentation.
        self.ask_within(3 * DEADLINE, "status");
        editor
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        self.folder.join(file)
    }

    pub(super) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_default()
    }

    pub(super) fn write(&self, file: &str, text: &str) {
        // In one step, since the editor may be reading.
        fs::write(self.path(".next"), text).unwrap();
        fs::rename(self.path(".next"), self.path(file)).unwrap();
    }

    /// Chooses how the next run misbehaves; see `main.gd`.
    pub(super) fn set_mode(&self, mode: &str) {
        self.write("mode", mode);
    }

    /// Does something in the editor, which must be possible; see `user.gd`.
    #[track_caller]
    pub(super) fn user(&self, order: &str) {
        assert_eq!(self.ask(order), "true", "the user could not {order}");
    }

    /// Waits until the addon's menu says this.
    #[track_caller]
    pub(super) fn wait_menu(&self, status: &str) {
        wait(&format!("the menu to say {status}"), || match self.ask("status") {
            text if text == format!("playsync: {status}") => Ok(()),
            text => Err(text),
        });
    }

    /// Waits until the dock shows all of these.
    #[track_caller]
    pub(super) fn wait_dock(&self, texts: &[&str]) {
        wait("the dock", || match self.ask("dock") {
            dock if texts.iter().all(|text| dock.contains(text)) => Ok(()),
            dock => Err(dock),
        });
    }

    /// The physics ticks that the game itself has counted.
    pub(super) fn ticks(&self) -> Option<u64> {
        self.read("ticks").parse().ok()
    }

    /// The command lines of this project's editor and games.
    pub(super) fn processes(&self) -> Vec<String> {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let lines = processes.filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
        let lines = lines.map(|line| String::from_utf8_lossy(&line).replace('\0', " "));
        lines.filter(|line| line.contains(&format!("--path {} ", self.folder.display()))).collect()
    }

    /// The line of `main.gd` on which `code` stands.
    pub(super) fn line_of(&self, code: &str) -> u32 {
        let script = self.read("main.gd");
        (1..).zip(script.lines()).find(|(_, line)| line.contains(code)).expect(code).0
    }

    /// Asks the person at the editor; see `user.gd`.
    #[track_caller]
    pub(super) fn ask(&self, order: &str) -> String {
        self.ask_within(DEADLINE, order)
    }

    #[track_caller]
    fn ask_within(&self, deadline: Duration, order: &str) -> String {
        self.write("order", order);
        let answer = wait_within(deadline, &format!("the user to {order}"), || {
            fs::read_to_string(self.path("answer")).map_err(|error| error.to_string())
        });
        fs::remove_file(self.path("answer")).unwrap();
        answer
    }
}

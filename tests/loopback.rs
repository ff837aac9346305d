//! Real nodes and editors on 127.0.0.1. These tests need no namespaces, and run on every system.
#![cfg(feature = "bevy")]

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

const DEADLINE: Duration = Duration::from_secs(60);
/// Every node of a home reads this, so none opens a socket on another interface.
const CONFIG: &str = "interfaces = ['127.0.0.1']\nport = 0\ndiscovery = 'off'\nlegacy = 'off'\n";

/// A user's folder, with a home and an installed `playsync` of its own.
struct User {
    folder: TempDir,
    program: PathBuf,
    children: Vec<Child>,
}

#[test]
fn two_nodes_link_and_their_editors_play_pause_step_and_stop_as_one() {
    let mut ann = User::new();
    let mut bob = User::new();
    ann.spawn(&["node"]);
    let port = ann.wait("its node", |_| true)["node"]["port"].clone();
    bob.spawn(&["node", "--peer", &format!("127.0.0.1:{port}")]);
    ann.spawn(&["sample-editor", "--name", "ann"]);
    bob.spawn(&["sample-editor", "--name", "bob"]);
    let all_are = |user: &User, state: &str| {
        user.wait(state, |status| {
            ["ann", "bob"].iter().all(|name| row(status, name)["state"] == state)
        })
    };
    all_are(&ann, "editing");
    all_are(&bob, "editing");

    ann.press("play");
    all_are(&bob, "playing");
    bob.press("pause");
    all_are(&ann, "paused");
    let frame = row(&all_are(&bob, "paused"), "bob")["frame"].as_u64().unwrap();
    ann.ok(&["step", "3", "--wait"]);
    bob.wait("three more frames", |status| row(status, "bob")["frame"] == frame + 3);
    bob.ok(&["stop", "--wait"]);
    all_are(&ann, "editing");

    assert_eq!(ann.ok(&["node", "--stop"])["stopped"], true);
    assert!(ann.children[0].wait().unwrap().success());
    bob.wait("the goodbye", |status| status["peers"][0]["link"] == "gone");
    assert_eq!(ann.children[1].try_wait().unwrap(), None, "the editor carries on");
    assert_eq!(ann.ok(&["node", "--stop"])["stopped"], false);
}

#[test]
fn a_hidden_node_and_its_keeper_let_the_program_be_upgraded() {
    let mut user = User::new();
    let command = json!([user.program, "sample-editor"]);
    let project = format!("[[editor]]\nname = 'kart'\ncommand = {command}\n");
    fs::write(user.folder.path().join("playsync.toml"), project).unwrap();
    let installed = user.folder.path().join(user.program.file_name().unwrap());
    fs::copy(&user.program, &installed).unwrap();
    let built = std::mem::replace(&mut user.program, installed);
    user.ok(&["up"]);
    let pid = row(&user.ok(&["status"]), "kart")["pid"].clone();
    assert_eq!(user.read("errors"), "");

    fs::remove_file(&user.program).unwrap();
    fs::copy(built, &user.program).unwrap();
    // The test has only one build, so the node is made to have said that it is another.
    let mut file: Value = serde_json::from_str(&user.read("home/node.json")).unwrap();
    assert_eq!(file["build"]["file"]["bytes"], user.program.metadata().unwrap().len());
    file["build"]["file"] = json!({"bytes": 1, "modified": 1});
    fs::write(user.folder.path().join("home/node.json"), file.to_string()).unwrap();
    user.ok(&["status"]);
    assert!(user.read("errors").contains("than this command; run `playsync node --stop`"));

    user.ok(&["node", "--stop"]);
    user.ok(&["up"]);
    user.wait("the same editor", |status| {
        row(status, "kart")["state"] == "editing" && row(status, "kart")["pid"] == pid
    });
    assert_eq!(user.read("errors"), "");
    assert_eq!(user.ok(&["down"])["stop_method"], "Quit");
}

fn row<'a>(status: &'a Value, name: &str) -> &'a Value {
    let mut editors = status["editors"].as_array().into_iter().flatten();
    editors.find(|editor| editor["name"] == name).unwrap_or(&Value::Null)
}

impl User {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("home")).unwrap();
        fs::write(folder.path().join("home/config.toml"), CONFIG).unwrap();
        let program = env::var_os("PLAYSYNC_BIN").unwrap_or(env!("CARGO_BIN_EXE_playsync").into());
        Self { folder, program: std::path::absolute(program).unwrap(), children: Vec::new() }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        let names = env::vars_os().map(|(name, _)| name);
        for name in names.filter(|name| name.to_string_lossy().starts_with("PLAYSYNC_")) {
            command.env_remove(name);
        }
        command.args(args).env("PLAYSYNC_HOME", self.folder.path().join("home"));
        command.current_dir(self.folder.path());
        command
    }

    fn spawn(&mut self, args: &[&str]) {
        let log = File::options().create(true).append(true).open(self.folder.path().join("log"));
        let mut command = self.command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log.unwrap());
        self.children.push(command.spawn().unwrap());
    }

    /// Acts as the user of the editor that was started last.
    fn press(&mut self, word: &str) {
        writeln!(self.children.last_mut().unwrap().stdin.as_mut().unwrap(), "{word}").unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).unwrap()
    }

    /// Runs a command, and leaves what it said on standard error in the file `errors`.
    fn run(&self, args: &[&str]) -> Result<Value, String> {
        let errors = File::create(self.folder.path().join("errors")).unwrap();
        let output = self.command(args).arg("--json").stderr(errors).output();
        let output = output.map_err(|error| error.to_string())?;
        let document = serde_json::from_slice(&output.stdout).ok();
        document.filter(|_| output.status.success()).ok_or_else(|| self.read("errors"))
    }

    #[track_caller]
    fn ok(&self, args: &[&str]) -> Value {
        self.run(args).unwrap_or_else(|error| panic!("{args:?} failed: {error}"))
    }

    /// Waits for a status document of which `condition` holds.
    #[track_caller]
    fn wait(&self, what: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + DEADLINE;
        loop {
            match self.run(&["status"]) {
                Ok(status) if condition(&status) => return status,
                last => assert!(Instant::now() < deadline, "waited in vain for {what}: {last:?}"),
            }
            thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.folder.path().join("log")).unwrap_or_default());
            let _ = self.run(&["down"]);
        }
        let _ = self.run(&["node", "--stop"]);
        for child in &mut self.children {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

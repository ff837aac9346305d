//! One user's account on one host of the LAN.

use std::ffi::{OsStr, c_int};
use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io, panic, thread};

use super::isolation::LANLAB;
use super::{
    DEADLINE, EditorState, EditorStatus, Finished, Link, Process, Status, Value, wait, wait_within,
};

/// The binary under test.
pub(crate) fn binary() -> PathBuf {
    let chosen = env::var_os("PLAYSYNC_BIN").unwrap_or(env!("CARGO_BIN_EXE_playsync").into());
    std::path::absolute(chosen).unwrap()
}

/// A host, and a temporary `$HOME` on it.
#[derive(Debug, Clone)]
pub(crate) struct Host {
    number: u8,
    folder: PathBuf,
    binary: PathBuf,
}

impl Host {
    pub(super) fn new(number: u8, folder: PathBuf) -> Self {
        fs::create_dir_all(&folder).unwrap();
        Self { number, folder, binary: binary() }
    }

    /// The same account, whose `playsync` commands and nodes are those of another binary.
    pub(crate) fn with_binary(&self, binary: PathBuf) -> Self {
        Self { binary, ..self.clone() }
    }

    /// The same host, with another folder for [`Host::folder`].
    pub(crate) fn in_folder(&self, folder: PathBuf) -> Self {
        Self::new(self.number, folder).with_binary(self.binary.clone())
    }

    /// Another account on the same host, with a home of its own.
    pub(crate) fn user(&self, name: &str) -> Self {
        Self::new(self.number, self.folder.with_file_name(format!("{}-{name}", self.name())))
    }

    pub(crate) fn number(&self) -> u8 {
        self.number
    }

    /// The host name.
    pub(crate) fn name(&self) -> String {
        format!("host{}", self.number)
    }

    /// The address that the host starts with.
    pub(crate) fn address(&self) -> Ipv4Addr {
        Ipv4Addr::new(10, 52, 0, self.number)
    }

    /// `$HOME`, and the working directory of commands.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// playsync's home, in its default place. It exists once something has written to it.
    pub(crate) fn home(&self) -> PathBuf {
        self.folder.join(".playsync")
    }

    /// Writes a file under [`Host::folder`], making the folders on the way.
    pub(crate) fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// A command that runs `program` on this host, for [`Process::start`] or [`Process::run`].
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(LANLAB);
        command.args(["on", &self.number.to_string()]).arg(program);
        command.current_dir(&self.folder).env("HOME", &self.folder);
        command
    }

    /// Starts `playsync ARGS`.
    pub(crate) fn spawn(&self, args: &[&str]) -> Process {
        Process::start(&self.label(args), self.command(&self.binary).args(args))
    }

    /// Runs `playsync ARGS` to its end, whatever that is.
    #[track_caller]
    pub(crate) fn run(&self, args: &[&str]) -> Finished {
        Process::run(&self.label(args), self.command(&self.binary).args(args))
    }

    /// Runs `playsync ARGS`, which must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, args: &[&str]) -> Finished {
        self.run(args).expect_code(0)
    }

    /// Runs a shell script on this host, which must succeed. `playsync` is on its path.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> Finished {
        Process::run(&self.label(&["sh"]), self.command("sh").args(["-ec", script])).expect_code(0)
    }

    /// Runs `work` on this host's network. The sockets that it makes stay there.
    pub(crate) fn within<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let outcome = thread::scope(|scope| {
            let on_host = scope.spawn(|| {
                self.enter();
                work()
            });
            on_host.join()
        });
        outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))
    }

    /// What `playsync id` says.
    #[track_caller]
    pub(crate) fn id(&self) -> String {
        self.ok(&["id", "--json"]).json()["id"].as_str().expect("an id").to_owned()
    }

    /// The status document, as printed.
    #[track_caller]
    pub(crate) fn status_json(&self) -> Value {
        self.ok(&["status", "--json"]).json()
    }

    #[track_caller]
    pub(crate) fn status(&self) -> Status {
        serde_json::from_value(self.status_json()).expect("a status document")
    }

    /// Waits for a node that answers with a status of which `condition` holds, and returns that.
    #[track_caller]
    pub(crate) fn wait_status(
        &self,
        what: &str,
        mut condition: impl FnMut(&Status) -> bool,
    ) -> Status {
        wait(&format!("{what}, on {}", self.name()), || {
            let answer = self.run(&["status", "--json"]);
            let status = serde_json::from_str(&answer.stdout).ok().filter(&mut condition);
            status.ok_or_else(|| answer.to_string())
        })
    }

    /// Waits until this host shows an editor of that name in `state`, and returns its row.
    #[track_caller]
    pub(crate) fn wait_editor(&self, name: &str, state: EditorState) -> EditorStatus {
        let wanted = |editor: &EditorStatus| editor.name == name && editor.state == state;
        let what = format!("{name} to be {state}");
        let status = self.wait_status(&what, |status| status.editors.iter().any(wanted));
        status.editors.into_iter().find(wanted).unwrap()
    }

    /// Waits until a Godot player plays, which has to import its project first.
    #[track_caller]
    pub(crate) fn wait_imported(&self, name: &str) {
        wait_within(4 * DEADLINE, &format!("{name} to import and play"), || {
            let status = self.status();
            let plays = status.named(name).is_some_and(|row| row.state == EditorState::Playing);
            if plays { Ok(()) } else { Err(format!("{:?}", status.named(name))) }
        });
    }

    /// Starts the sample editor, and waits until it has attached to this host's node.
    ///
    /// [`Process::send`] it `play`, `pause`, `resume`, `step` or `stop` to act as its user.
    #[cfg(feature = "bevy")]
    #[track_caller]
    pub(crate) fn sample_editor(&self, name: &str, flags: &[&str]) -> Process {
        let before = self.status();
        let process = self.spawn(&[&["sample-editor", "--name", name], flags].concat());
        self.wait_status(&format!("{name} to attach"), |status| {
            status.editors.iter().any(|editor| {
                let known = before.editor(&editor.id).map(|old| (old.pid, old.state.is_reported()));
                let ours = editor.name == name && editor.node == Some(status.node.id);
                ours && editor.state.is_reported() && known != Some((editor.pid, true))
            })
        });
        process
    }

    pub(super) fn label(&self, args: &[&str]) -> String {
        format!("{} {}", self.folder.file_name().unwrap().display(), args.join(" "))
    }

    /// Moves the calling thread, for good, to this host's network.
    #[allow(unsafe_code, reason = "the standard library has no `setns`")]
    pub(super) fn enter(&self) {
        const CLONE_NEWNET: c_int = 0x4000_0000;
        // SAFETY: this is the signature in <sched.h>, and the call touches no memory of ours.
        unsafe extern "C" {
            safe fn setns(namespace: c_int, kind: c_int) -> c_int;
        }
        let namespace = File::open(format!("/run/netns/h{}", self.number)).unwrap();
        assert_eq!(setns(namespace.as_raw_fd(), CLONE_NEWNET), 0, "{}", io::Error::last_os_error());
    }
}

/// Questions that tests often ask of a status document.
pub(crate) trait StatusExt {
    /// The first editor of that name.
    fn named(&self, name: &str) -> Option<&EditorStatus>;
    /// How many editors are in `state`.
    fn count(&self, state: EditorState) -> usize;
    /// How many peers are connected.
    fn linked(&self) -> usize;
}

impl StatusExt for Status {
    fn named(&self, name: &str) -> Option<&EditorStatus> {
        self.editors.iter().find(|editor| editor.name == name)
    }

    fn count(&self, state: EditorState) -> usize {
        self.editors.iter().filter(|editor| editor.state == state).count()
    }

    fn linked(&self) -> usize {
        self.peers.iter().filter(|peer| peer.link == Link::Connected).count()
    }
}

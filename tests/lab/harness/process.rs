//! A process whose output is kept, and which a test can type to and signal.

use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub(crate) use rustix::process::Signal;
use rustix::process::{Pid, kill_process};

use super::isolation::{log_path, read_text};
use super::{DEADLINE, Value, wait, wait_within};

/// A process in the lab. It outlives this handle, and ends with the test at the latest.
pub(crate) struct Process {
    label: String,
    /// Dropping a child would close its input, which many programs take as the end.
    child: ManuallyDrop<Child>,
    stdout: PathBuf,
    stderr: PathBuf,
}

/// How a process ended. `Display` shows all of it.
#[derive(Debug, Clone)]
pub(crate) struct Finished {
    label: String,
    /// The exit status, unless a signal ended it.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Process {
    /// Starts `command`, usually one from [`Host::command`](super::Host::command).
    pub(crate) fn start(label: &str, command: &mut Command) -> Self {
        let log = log_path(label);
        let stdout = log.with_added_extension("out");
        let stderr = log.with_added_extension("err");
        // Files, unlike pipes, never make the process wait for the test.
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        let child = command.stdin(Stdio::piped()).spawn().expect(label);
        Self { label: label.to_owned(), child: ManuallyDrop::new(child), stdout, stderr }
    }

    /// Runs `command` to its end, with no input.
    #[track_caller]
    pub(crate) fn run(label: &str, command: &mut Command) -> Finished {
        let mut process = Self::start(label, command);
        process.close_input();
        let finished = process.finish();
        // The caller has the output now, and a failure's report is better without every poll.
        let _ = (fs::remove_file(&process.stdout), fs::remove_file(&process.stderr));
        finished
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Writes one line to its input.
    #[track_caller]
    pub(crate) fn send(&self, line: &str) {
        let mut input = self.child.stdin.as_ref().expect("its input is open");
        input.write_all(format!("{line}\n").as_bytes()).expect(&self.label);
    }

    pub(crate) fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// Its standard output so far.
    pub(crate) fn stdout(&self) -> String {
        read_text(&self.stdout)
    }

    /// Its standard error so far.
    pub(crate) fn stderr(&self) -> String {
        read_text(&self.stderr)
    }

    /// Waits for a whole line that contains `text`, on either stream, and returns the first.
    #[track_caller]
    pub(crate) fn wait_line(&self, text: &str) -> String {
        wait(&format!("{} to print {text:?}", self.label), || {
            let streams = [self.stdout(), self.stderr()];
            let lines = streams.iter().flat_map(|stream| stream.split_inclusive('\n'));
            let line =
                lines.filter_map(|line| line.strip_suffix('\n')).find(|line| line.contains(text));
            line.map(str::to_owned).ok_or_else(String::new)
        })
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).expect(&self.label);
    }

    /// Stops it dead, as sleep or a debugger would, until [`Process::thaw`].
    #[track_caller]
    pub(crate) fn freeze(&self) {
        self.signal(Signal::STOP);
    }

    #[track_caller]
    pub(crate) fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    /// Ends it without warning, if it still runs.
    #[track_caller]
    pub(crate) fn kill(&mut self) -> Finished {
        self.child.kill().unwrap();
        self.finish()
    }

    /// Asks it to end, and waits for that.
    #[track_caller]
    pub(crate) fn terminate(&mut self) -> Finished {
        self.signal(Signal::TERM);
        self.finish()
    }

    /// Waits for it to end by itself.
    #[track_caller]
    pub(crate) fn finish(&mut self) -> Finished {
        self.finish_within(DEADLINE)
    }

    /// [`Process::finish`], with a deadline of its own.
    #[track_caller]
    pub(crate) fn finish_within(&mut self, deadline: Duration) -> Finished {
        let status = wait_within(deadline, &format!("{} to end", self.label), || {
            self.child.try_wait().unwrap().ok_or_else(String::new)
        });
        let stdout = self.stdout();
        let stderr = self.stderr();
        Finished { label: self.label.clone(), code: status.code(), stdout, stderr }
    }
}

impl Finished {
    /// Asserts the exit status.
    #[track_caller]
    pub(crate) fn expect_code(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit status {code}, but {self}");
        self
    }

    /// Asserts that either stream contains `text`.
    #[track_caller]
    pub(crate) fn expect_text(self, text: &str) -> Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(found, "expected {text:?}, but {self}");
        self
    }

    /// Standard output, which must be one JSON value.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON ({error}), but {self}"),
        }
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { label, code, stdout, stderr } = self;
        let end = code.map_or("a signal".to_owned(), |code| format!("status {code}"));
        write!(f, "`{label}` ended with {end}\nstdout: {stdout}\nstderr: {stderr}")
    }
}

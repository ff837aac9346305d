//! The small process that stands between a node and each program that it launches.
//!
//! A program must outlive the node, and somebody must still keep its output within
//! bounds and learn its exit status. So `playsync keep` is its parent, and leaves
//! both in the launch's folder, where this node or the next one reads them.

use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use playsync_certs::stored::{self, Stored};
use portable_pty::{Child, MasterPty};
use serde::{Deserialize, Serialize};

use super::output::{Splitter, Writer};
use super::terminal::{self, Keyboard};
use super::{Exit, Launch, Process, ProcessId, ProcessIdExt, own, platform};
use crate::disk;
use crate::sync::lock;

/// The variable by which a launch's descendants are known, even once they are orphans.
pub(crate) const MARK: &str = "PLAYSYNC_LAUNCH";

/// The folder in the home that holds a folder for each launch.
pub(crate) const FOLDER: &str = "processes";

/// What a keeper has to say about its program: `run.json` in the launch's folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunFile {
    pub keeper: ProcessId,
    pub program: ProcessId,
    /// The value of [`MARK`].
    pub mark: String,
    /// Whether the program has written the text that was awaited.
    pub heard: bool,
    /// Written once all of the program's output is in the files.
    pub exit: Option<Exit>,
    /// Present if the program has a terminal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keyboard: Option<Keyboard>,
}

/// A program that has been started.
pub(super) struct Started {
    pub child: Box<dyn Child + Send + Sync>,
    pub output: Box<dyn Read + Send>,
    pub end: End,
    pub keyboard: Option<Keyboard>,
}

/// The keeper's own hold on a program's output.
pub(super) enum End {
    Pipe(PipeWriter),
    /// On Windows the output ends only when this is dropped.
    Terminal(Box<dyn MasterPty + Send>),
}

/// A keeper's instructions. They come on its input, since variables may hold secrets.
#[derive(Serialize, Deserialize)]
enum Order {
    Keep {
        launch: Launch,
        folder: PathBuf,
        awaited: Option<String>,
    },
    #[cfg(windows)]
    Interrupt(u32),
}

impl Stored for RunFile {
    const FIX: &'static str = "close that editor and delete the file's folder";
}

impl RunFile {
    const NAME: &str = "run.json";

    pub(crate) fn read(folder: &Path) -> Result<Option<Self>, stored::Error> {
        stored::read(&folder.join(Self::NAME))
    }

    /// Every launch's folder in `home`, and what its keeper has written.
    pub(crate) fn all(home: &Path) -> impl Iterator<Item = (PathBuf, Self)> {
        let folders = disk::entries(home.join(FOLDER));
        folders.filter_map(|folder| Some((folder.path(), Self::read(&folder.path()).ok()??)))
    }

    /// The launch whose program is the process `pid`, or its nearest ancestor.
    pub(crate) fn of(home: &Path, pid: u32) -> Option<Self> {
        let runs: Vec<_> = Self::all(home).map(|(_, run)| run).collect();
        let mut lineage = ProcessId::of(pid)?.lineage();
        lineage.find_map(|id| runs.iter().find(|run| run.program == id).cloned())
    }

    /// Reads the file again unless it has `known_bytes`. Every update changes its size.
    pub(crate) fn refresh(&mut self, folder: &Path, known_bytes: &mut u64) {
        let bytes = folder.join(Self::NAME).metadata().map_or(0, |file| file.len());
        if bytes != *known_bytes
            && let Ok(Some(run)) = Self::read(folder)
        {
            (*self, *known_bytes) = (run, bytes);
        }
    }
}

/// Starts `launch` under a new keeper, which listens for the text `awaited`.
pub(crate) fn start(
    launch: Launch,
    home: &Path,
    folder: &Path,
    awaited: Option<String>,
) -> Result<RunFile> {
    let keep = Order::Keep { launch, folder: std::path::absolute(folder)?, awaited };
    order(own::lasting_program(home), &keep)?.context("the keeper started nothing")
}

pub(super) fn is_one(process: &Process) -> bool {
    matches!(&process.args[..], [program, word] if program.contains("playsync") && word == "keep")
}

/// Has a helper process send Ctrl-Break to a process group.
#[cfg(windows)]
pub(super) fn interrupt(group: u32) -> Result<()> {
    order(own::program(), &Order::Interrupt(group)).map(drop)
}

/// The whole of `playsync keep`.
pub(crate) fn main() -> ExitCode {
    let order = serde_json::from_reader(io::stdin().lock()).context("only a node runs `keep`");
    let result = order.and_then(|order| match order {
        Order::Keep { launch, folder, awaited } => keep(&launch, &folder, awaited.as_deref()),
        #[cfg(windows)]
        Order::Interrupt(group) => Ok(platform::interrupt(group).map(|()| reply(Ok(None)))?),
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            reply(Err(format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

type Reply = Result<Option<RunFile>, String>;

fn order(program: PathBuf, order: &Order) -> Result<Option<RunFile>> {
    let order = serde_json::to_vec(order)?;
    let mut command = own::command(program);
    command.arg("keep").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut keeper = platform::spawn_keeper(&mut command)
        .context("cannot run `playsync keep`; put playsync on PATH")?;
    let (mut input, output) = keeper.stdin.take().zip(keeper.stdout.take()).context("no pipes")?;
    thread::Builder::new().name("reaper".to_owned()).spawn(move || keeper.wait())?;
    input.write_all(&order).context("the keeper exited at once")?;
    drop(input);
    let mut line = String::new();
    BufReader::new(output).read_line(&mut line)?;
    let reply: Reply = serde_json::from_str(&line).context("the keeper did not answer")?;
    reply.map_err(anyhow::Error::msg)
}

fn reply(reply: Reply) {
    // A node that has died meanwhile leaves the program to the next one.
    let _ = writeln!(io::stdout(), "{}", serde_json::json!(reply));
}

fn keep(launch: &Launch, folder: &Path, awaited: Option<&str>) -> Result<()> {
    let mark = format!("{:016x}", fastrand::u64(..));
    platform::become_keeper(&mark)?;
    stored::create_folder(folder)?;
    let writer = Writer::create(folder).context("cannot create its output file")?;
    let keeper = ProcessId::of(std::process::id()).context("cannot read the process table")?;
    let Started { mut child, output, end, keyboard } = spawn(launch, &mark)
        .with_context(|| format!("cannot start {}", launch.program.display()))?;
    let pid = child.process_id().context("it has no pid")?;
    let program = ProcessId::of(pid).unwrap_or(ProcessId { pid, started: 0 });

    let file = folder.join(RunFile::NAME);
    let run = RunFile { keeper, program, mark: mark.clone(), heard: false, exit: None, keyboard };
    if let Err(error) = stored::write(&file, &run) {
        // Kill the program, since no node could find it without `run.json`.
        let _ = child.kill();
        return Err(error.into());
    }
    reply(Ok(Some(run.clone())));

    let run = Mutex::new(run);
    let update = |change: &dyn Fn(&mut RunFile)| {
        let mut run = lock(&run);
        change(&mut run);
        // A folder that is gone belongs to a launch that has been replaced.
        if folder.exists() {
            let _ = stored::write(&file, &*run);
        }
    };
    // Survivors may hold the pipe open, so the end of the program's own output is
    // found by sending a line after it.
    let fence = format!("{:032x}", fastrand::u128(..));
    let (passed, has_passed) = mpsc::channel();
    let heard = || update(&|run| run.heard = true);
    thread::scope(|scope| {
        scope.spawn(|| pump(output, writer, (awaited, heard), (&fence, passed)));
        platform::wait_for_all(child, &mark, |exit| {
            match end {
                End::Pipe(mut pipe) => drop(pipe.write_all(format!("\n{fence}\n").as_bytes())),
                End::Terminal(master) => drop(master),
            }
            let _ = has_passed.recv_timeout(Duration::from_secs(2));
            update(&|run| run.exit = Some(exit));
        });
    });
    Ok(())
}

fn spawn(launch: &Launch, mark: &str) -> Result<Started> {
    if launch.terminal {
        return terminal::spawn(launch, mark);
    }
    // One pipe for both streams keeps their lines in order.
    let (output, input) = io::pipe()?;
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).current_dir(&launch.cwd).envs(&launch.env).env(MARK, mark);
    command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input.try_clone()?);
    let child = Box::new(platform::spawn_in_own_group(&mut command)?);
    Ok(Started { child, output: Box::new(output), end: End::Pipe(input), keyboard: None })
}

/// Copies output to the files until nobody is left to write any.
fn pump(
    mut output: impl Read,
    mut writer: Writer,
    (mut awaited, heard): (Option<&str>, impl Fn()),
    (fence, passed): (&str, mpsc::Sender<()>),
) {
    let mut splitter = Splitter::default();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let mut lines = match output.read(&mut buffer) {
            Ok(0) => return writer.write(&splitter.split(b"\n")),
            Ok(size) => splitter.split(&buffer[..size]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(_) => return,
        };
        let fenced = lines.extract_if(.., |line| line == fence).count() > 0;
        writer.write(&lines);
        if let Some(text) = awaited
            && lines.iter().chain([&splitter.unfinished()]).any(|line| line.contains(text))
        {
            awaited = None;
            heard();
        }
        if fenced {
            let _ = passed.send(());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_version_of_run_json_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let golden = r#"{"version": 1, "keeper": {"pid": 7, "started": 70}, "mark": "ab",
            "program": {"pid": 8, "started": 80}, "heard": true, "exit": {"signal": 9}}"#;
        std::fs::write(folder.path().join("run.json"), golden).unwrap();
        let expected = RunFile {
            keeper: ProcessId { pid: 7, started: 70 },
            program: ProcessId { pid: 8, started: 80 },
            mark: "ab".to_owned(),
            heard: true,
            exit: Some(Exit::Signal(9)),
            keyboard: None,
        };
        assert_eq!(RunFile::read(folder.path()).unwrap(), Some(expected));
    }
}

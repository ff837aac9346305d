//! The demo's folder and processes, which go away however the demo ends.
//!
//! Editors are made to outlive their nodes, and a demo that is killed cannot clean up.
//! So a second process, the janitor, waits for the demo's end of a pipe to close.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result};

use crate::disk;
use crate::process::keeper::RunFile;
use crate::process::{ProcessIdExt, Tree, spawn_detached};

/// An editor whose launch was under way when the demo ended appears within this time.
const SETTLE: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Sandbox {
    pub folder: PathBuf,
    janitor: Child,
}

impl Sandbox {
    pub(super) fn new() -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["demo", "--janitor"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Neither Ctrl-C nor a closing terminal reaches it.
        let mut janitor = spawn_detached(&mut command).context("cannot start a process")?;

        let mut line = String::new();
        BufReader::new(janitor.stdout.take().context("no pipe")?).read_line(&mut line)?;
        let fix = "set TMPDIR, or on Windows TMP, to another";
        let why = || format!("cannot make a folder in {}; {fix}", env::temp_dir().display());
        let folder = line.strip_suffix('\n').map(PathBuf::from).with_context(why)?;
        Ok(Self { folder, janitor })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes the pipe. If a signal has killed the janitor too, clean up here.
        if !self.janitor.wait().is_ok_and(|status| status.success())
            && let Err(error) = sweep(&self.folder)
        {
            let _ = writeln!(io::stderr(), "cannot remove {}: {error}", self.folder.display());
        }
    }
}

/// The janitor makes the folder itself, so nobody can have it delete another.
pub(super) fn be_janitor() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("playsync-demo-").tempdir()?;
    writeln!(io::stdout(), "{}", folder.path().to_str().context("the path is not Unicode")?)?;
    // A read error, like the end of the pipe, means that the demo is gone.
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    Ok(sweep(folder.path())?)
}

/// Kills the editors whose homes are in `folder`, lets their keepers finish, and removes it.
fn sweep(folder: &Path) -> io::Result<()> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        let homes = disk::entries(folder).map(|home| home.path());
        let mut runs = Vec::from_iter(homes.flat_map(|home| Vec::from_iter(RunFile::all(&home))));
        runs.retain(|(_, run)| run.keeper.is_running() || run.program.is_running());
        if runs.is_empty() && began.elapsed() >= SETTLE {
            break;
        }
        for (_, run) in runs {
            Tree::new(vec![run.program], Some(run)).kill();
        }
        thread::sleep(Duration::from_millis(20));
    }
    disk::unless_absent(fs::remove_dir_all(folder)).map(drop)
}

//! Runs an entry's `prepare` to its end, under a keeper like any other launch.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use playsync_node::logs::Written;
use playsync_node::node::Input;
use playsync_node::supervisor::prepare::{Failure, Prepare, Prepared};
use playsync_protocol::limits;

use crate::engines::output::Scanner;
use crate::node::inputs::Inputs;
use crate::process::keeper::{self, RunFile};
use crate::process::{Exit, ProcessIdExt, Tail, Tree};
use crate::project::{self, Versions};

const POLL: Duration = Duration::from_millis(20);
const LAST_LINES: usize = 5;

/// The commands that run, one at most in each folder. Each has a thread, which answers the node.
pub(super) struct Prepares {
    home: PathBuf,
    inputs: Inputs,
    /// Dropping a sender kills that command.
    running: Vec<(Sender<()>, JoinHandle<()>)>,
}

impl Prepares {
    pub(super) fn new(home: PathBuf, inputs: Inputs) -> Self {
        Self { home, inputs, running: Vec::new() }
    }

    pub(super) fn start(&mut self, prepare: Prepare) {
        let folder = self.home.join(keeper::FOLDER).join(prepare.start.id.to_string());
        let home = self.home.clone();
        let inputs = self.inputs.clone();
        let (keep, kept) = channel();
        let thread = thread::spawn(move || {
            let before: Vec<_> = prepare.games.iter().map(Versions::read).collect();
            let result = match launch(&prepare, &home, &folder) {
                Ok(run) => follow(&prepare, run, &folder, &inputs, &kept),
                Err(error) => Err((format!("cannot be started: {error:#}"), Vec::new())),
            };
            // What Windows will not delete yet is swept up by the next node.
            let _ = fs::remove_dir_all(folder);
            let mut changed = BTreeMap::new();
            for (game, before) in prepare.games.into_iter().zip(before) {
                if let Some(file) = Versions::read(&game).first_change_from(&before) {
                    changed.insert(game, file);
                }
            }
            let prepared = Prepared { failure: result.err(), changed };
            inputs.blocking(Input::Prepared(prepare.entry, prepared));
        });
        self.running.retain(|(_, thread)| !thread.is_finished());
        self.running.push((keep, thread));
    }

    /// Kills those that still run, since no later node would wait for them or limit them.
    pub(super) fn finish(self) {
        for (keep, thread) in self.running {
            drop(keep);
            let _ = thread.join();
        }
    }
}

fn launch(prepare: &Prepare, home: &Path, folder: &Path) -> Result<RunFile> {
    let command = project::plan(&prepare.start.instance, home, &prepare.start.shell)?;
    keeper::start(command, home, folder, None)
}

/// Passes its output on until it has ended.
fn follow(
    prepare: &Prepare,
    mut run: RunFile,
    folder: &Path,
    inputs: &Inputs,
    kept: &Receiver<()>,
) -> Result<(), Failure> {
    let mut tail = Tail::new(folder);
    let mut scanner = Scanner::default();
    let mut run_bytes = 0;
    let began = Instant::now();
    let mut last_lines = Vec::new();
    loop {
        let is_wanted = kept.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout);
        let has_keeper = run.keeper.is_running();
        run.refresh(folder, &mut run_bytes);
        let (lines, lost) = tail.read();
        last_lines.extend(lines.iter().map(|line| line.text.clone()));
        last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES));
        if !lines.is_empty() {
            let id = prepare.editor.clone();
            let name = prepare.start.instance.name.clone();
            let (lines, _) = scanner.scan(lines);
            let written = Written { id, name, lines, lost, errors: Vec::new(), bridge_fault: None };
            inputs.blocking(Input::Written(written));
        }
        let how = match run.exit {
            Some(Exit::Code(0)) => return Ok(()),
            Some(exit) => exit.to_string(),
            None if !has_keeper => "ended, status unknown".to_owned(),
            None if is_wanted && began.elapsed() < limits::LONGEST_WAIT => continue,
            None => {
                Tree::new(vec![run.program], Some(run)).kill();
                format!("was killed after {}", humantime::format_duration(limits::LONGEST_WAIT))
            }
        };
        return Err((how, last_lines));
    }
}

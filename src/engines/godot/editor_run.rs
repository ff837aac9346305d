//! The run that an open editor has going, whose scene and debugger its project's players share.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::import;
use crate::engines::editor_of;
use crate::process::{self, Process};

/// The addon writes this when its editor has built the project, and has started its games.
pub(super) const FILE: &str = ".godot/playsync_run";
/// The run, and then the players that have a session of its debugger, one a line.
const SEATS: &str = ".godot/playsync_seats";
/// What the editor gives its game for debugging, with a value and without.
const DEBUGGER: [&str; 2] = ["--remote-debug", "--breakpoints"];
const SWITCHES: [&str; 3] = ["--skip-breakpoints", "--ignore-error-breaks", "--debug-"];

#[derive(Deserialize)]
struct Written {
    /// The editor's.
    pid: u32,
    /// The scene that its user chose in place of the main one.
    scene: Option<String>,
    /// How many players its debugger has room for, beside its own games.
    seats: usize,
}

pub(super) struct EditorRun {
    written: Written,
    /// Only its command line tells which port the debugger has got.
    game: Process,
}

impl EditorRun {
    /// The file outlasts its run, so it counts only while a game of that editor does.
    pub(super) fn find(project: &Path) -> Option<Self> {
        let written: Written = serde_json::from_slice(&fs::read(project.join(FILE)).ok()?).ok()?;
        let mut processes = process::scan().into_iter();
        let game = processes.find(|process| editor_of(process) == Some(written.pid))?;
        Some(Self { written, game })
    }

    /// The same, once an editor that follows this play has started its game.
    pub(super) fn wait_for(project: &Path) -> Option<Self> {
        Self::find(project).or_else(|| {
            import::ask(import::open_editor(project)?, project).ok()?;
            Self::find(project)
        })
    }

    /// What attaches `player` to the editor's debugger, or nothing if that is full.
    pub(super) fn debugger_args(&self, project: &Path, player: &str) -> Vec<String> {
        if self.game.value_of(DEBUGGER[0]).is_none() || !self.take_seat(project, player) {
            return Vec::new();
        }
        let mut args = Vec::new();
        for flag in DEBUGGER {
            if let Some(value) = self.game.value_of(flag) {
                args.extend([flag.to_owned(), value.to_owned()]);
            }
        }
        let engines = self.game.args.iter().take_while(|arg| *arg != "--" && *arg != "++");
        let is_switch = |arg: &&String| SWITCHES.iter().any(|start| arg.starts_with(start));
        args.extend(engines.filter(is_switch).cloned());
        args
    }

    /// A player too many could take the place of the editor's own game.
    fn take_seat(&self, project: &Path, player: &str) -> bool {
        let Ok(_turn) = import::take_turn(project) else { return false };
        let run = format!("{:?}", import::written_at(&project.join(FILE)));
        let seats = fs::read_to_string(project.join(SEATS)).unwrap_or_default();
        let mut lines: Vec<_> = seats.lines().collect();
        if lines.first() != Some(&run.as_str()) {
            lines = vec![&run];
        }
        if lines[1..].contains(&player) {
            return true;
        }
        lines.push(player);
        lines.len() - 1 <= self.written.seats
            && fs::write(project.join(SEATS), lines.join("\n")).is_ok()
    }

    pub(super) fn scene(&self) -> Option<&str> {
        self.written.scene.as_deref().filter(|scene| scene.starts_with("res://"))
    }
}

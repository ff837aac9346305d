//! The run that an open editor has going, whose scene the project's players share.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::process::{self, Process};

/// The addon writes this when its editor has built the project, and has started its games.
pub(super) const FILE: &str = ".godot/playsync_run";

#[derive(Deserialize)]
struct Written {
    /// The editor's.
    pid: u32,
    /// The scene that its user chose in place of the main one.
    scene: Option<String>,
}

pub(super) struct EditorRun {
    written: Written,
    _game: Process,
}

impl EditorRun {
    /// The file outlasts its run, so it counts only while a game of that editor does.
    pub(super) fn find(project: &Path) -> Option<Self> {
        let written: Written = serde_json::from_slice(&fs::read(project.join(FILE)).ok()?).ok()?;
        let pid = written.pid.to_string();
        let mut processes = process::scan().into_iter();
        let game = processes.find(|process| process.value_of("--editor-pid") == Some(&pid))?;
        Some(Self { written, _game: game })
    }

    pub(super) fn scene(&self) -> Option<&str> {
        self.written.scene.as_deref().filter(|scene| scene.starts_with("res://"))
    }
}

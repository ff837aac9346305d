//! What playsync knows of each engine. A new one is a module here, and a place in [`ALL`].
//!
//! A game that has no editor to open, such as Bevy's, is a `command`: see [`cargo`].

pub(crate) mod cargo;
pub(crate) mod fresh;
pub(crate) mod godot;
pub(crate) mod output;
pub(crate) mod unity;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::Dir;
use playsync_node::supervisor::project::{Entry, Environment, Instance, Program};
use playsync_protocol::errors::{ErrorKind, PlayError};

use self::output::Message;
use crate::install::Installation;
use crate::process::{Launch, Process};

pub(crate) const ALL: [&dyn Engine; 2] = [&unity::Unity, &godot::Godot];

/// What is known of an engine without looking at a project.
pub(crate) struct Facts {
    /// Its key in `playsync.toml`, and its name in its bridge's `hello`.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// A value of its key, for messages.
    pub example: &'static str,
    /// The file by which its projects are known.
    pub project_file: &'static str,
    /// The flag that names a project on its command line.
    pub project_flag: &'static str,
    /// The flag that names its editor's pid, on the command line of a game that is another process.
    pub editor_flag: Option<&'static str>,
    /// Whether it can run a project without its editor, as `player = true` asks.
    pub runs_players: bool,
    /// Patterns of the files that differ between machines that run the same game.
    pub left_out: &'static [&'static str],
    /// Patterns of its builds at the top of a project, which count as lines of a `.gitignore`.
    pub builds: &'static [&'static str],
    /// The `playsync.toml` that `init` writes, and what `init` then says to do.
    pub template: &'static str,
    pub next_steps: &'static str,
    pub bridge: Bridge,
}

/// An engine's bridge, as this program carries it.
pub(crate) struct Bridge {
    /// What the engine calls such a thing.
    pub noun: &'static str,
    /// Where it goes in a project.
    pub folder: &'static str,
    pub files: &'static Dir<'static>,
    /// What the user does once `install` has changed a project.
    pub after_install: Option<&'static str>,
    /// What the user does once an outdated copy has been replaced.
    pub after_upgrade: &'static str,
}

pub(crate) trait Engine: Sync {
    fn facts(&self) -> &'static Facts;

    fn is_project(&self, folder: &Path) -> bool {
        folder.join(self.facts().project_file).is_file()
    }

    // Launching.

    /// The folder that instance `index` of an entry for `project` opens.
    fn folder_of(&self, project: &Path, _index: usize) -> Option<PathBuf> {
        Some(project.to_owned())
    }

    /// The session that the bridge puts the project's editors in, for its players to join.
    fn session(&self, _project: &Path) -> Option<String> {
        None
    }

    /// Finds the engine's program, prepares the project, and returns the program and its arguments.
    fn command_line(
        &self,
        project: &Path,
        instance: &Instance,
        env: &Environment,
    ) -> Result<(PathBuf, Vec<String>)>;

    /// Changes the arguments so that it starts where there is no display.
    fn do_without_display(&self, _args: &mut Vec<String>) {}

    /// Adds importing, building or saves to a launch. Every engine sees every launch, since a
    /// `command` may be one of its builds.
    fn adapt(&self, _launch: &mut Launch, _entry: &Entry, _home: &Path) {}

    /// The project that `process` has open, if it is this engine's editor.
    fn opened_by<'a>(&self, process: &'a Process) -> Option<&'a Path>;

    /// Whether `process`, which is an editor or descends from one, may be running the game.
    fn runs_game(&self, _process: &Process) -> bool {
        true
    }

    // The bridge.

    /// Whether the project loads the bridge.
    fn has_bridge(&self, project: &Path) -> bool;

    /// The file in which the project's copy of the bridge names its generation.
    fn bridge_manifest(&self, project: &Path) -> Option<PathBuf>;

    /// Writes the bridge and enables it. What it refuses, it refuses before it touches a file.
    fn install(&self, installation: &mut Installation) -> Result<()>;

    fn uninstall(&self, installation: &mut Installation) -> Result<()>;

    /// Whether `file` has only what the engine writes by itself, and so is no edit of the user's.
    fn is_own_metadata(&self, file: &Path) -> bool;

    // The files that machines compare.

    /// The folders that the engine loads, if that is not the whole project.
    fn loaded_folders(&self, _project: &Path) -> Option<Vec<PathBuf>> {
        None
    }

    /// The asset whose import settings the file `name` holds.
    fn asset_of<'a>(&self, _name: &'a str) -> Option<&'a str> {
        None
    }

    /// The part of those import settings that is the same on every machine.
    fn import_settings(&self, file: &Path) -> io::Result<String> {
        crate::text_file::read(file)
    }

    // Output. Every engine reads every program's, since a `command` may be one of its builds.

    /// The text after a heading such as `ERROR: `, and its kind of error, or none for a warning.
    fn after_heading<'a>(&self, _line: &'a str) -> Option<(&'a str, Option<ErrorKind>)> {
        None
    }

    /// Whether `line` is part of the stack trace of `message`.
    fn is_trace(&self, line: &str, message: &Message) -> bool;

    /// Corrects the kind of `message` by the next `line` of its trace.
    fn read_trace(&self, line: &str, message: &mut Message);

    /// The line or the error which says that the bridge failed to load.
    fn bridge_fault(&self, lines: &[&str], errors: &[PlayError]) -> Option<String>;
}

impl serde::Serialize for dyn Engine {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.facts().name)
    }
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Engine> {
    ALL.into_iter().find(|engine| engine.facts().name == name)
}

/// The engine and the project that `entry` opens, unless it is a `command`.
pub(crate) fn of(entry: &Entry) -> Option<(&'static dyn Engine, &Path)> {
    let Program::Engine { name, project } = &entry.program else { return None };
    Some((named(name)?, project))
}

/// The pid of the editor that has started `process` as its game.
pub(crate) fn editor_of(process: &Process) -> Option<u32> {
    ALL.iter().find_map(|engine| process.value_of(engine.facts().editor_flag?)?.parse().ok())
}

/// The first two numbers of a version such as `2022.3.10f1`.
fn major_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.trim_start().split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

//! Godot: its projects, its editor, and the addon.

mod arguments;
mod csharp;
mod editor_run;
mod import;
mod output;
pub(crate) mod player;
mod project_file;
pub(crate) mod saves;
pub(crate) mod sending;
mod settings;
mod sources;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use playsync_protocol::errors::{ErrorKind, PlayError};
use playsync_protocol::text::{check_name, join_lines};

use self::project_file::ProjectFile;
use super::output::Message;
use super::{Bridge, Engine, Entry, Environment, Facts, Instance};
use crate::install::Installation;
use crate::process::{Launch, Process};
use crate::project::macos::is_bundle;
use crate::project::plan::{find_on_path, text, variable};
use crate::text_file;

const PROJECT_FILE: &str = "project.godot";
const ADDON_MANIFEST: &str = "addons/playsync/plugin.cfg";
const BUNDLES: [&str; 2] = ["Godot.app", "Godot_mono.app"];

static ADDON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/editors/godot/addons/playsync");
static FACTS: Facts = Facts {
    name: "godot",
    title: "Godot",
    example: r#""../game""#,
    project_file: PROJECT_FILE,
    project_flag: "--path",
    editor_flag: Some("--editor-pid"),
    runs_players: true,
    left_out: &[
        "*.uid",
        "*.translation",
        "/export_presets.cfg",
        "/android/build/",
        "/addons/playsync/",
    ],
    builds: &["/*.pck", "/*.exe", "/*.x86_64", "/*.apk", "/*.app/"],
    template: include_str!("init.toml"),
    next_steps: include_str!("init.txt"),
    bridge: Bridge {
        noun: "addon",
        folder: "addons/playsync",
        files: &ADDON,
        after_install: Some("If the project is open, choose Project > Reload Current Project."),
        after_upgrade: "restart its editor",
    },
};

pub(super) struct Godot;

impl Engine for Godot {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    /// The game's name, or else its folder's.
    fn session(&self, project: &Path) -> Option<String> {
        let mut name = settings::text(project, "application", "config/name").unwrap_or_default();
        join_lines(&mut name);
        let folder = project.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        [name, folder.to_owned()].into_iter().find(|name| check_name(name).is_ok())
    }

    fn command_line(
        &self,
        project: &Path,
        Instance { entry, .. }: &Instance,
        env: &Environment,
    ) -> Result<(PathBuf, Vec<String>)> {
        let shown = project.display();
        ensure!(self.is_project(project), "{shown} has no {PROJECT_FILE}; correct `godot`");
        let editor = program_of(entry, project, env)?;
        Ok((editor, args(text(project)?, entry)))
    }

    fn do_without_display(&self, args: &mut Vec<String>) {
        if !args.iter().any(|arg| arg == "--headless" || arg == "--display-driver") {
            args.insert(0, "--headless".to_owned());
        }
    }

    fn adapt(&self, launch: &mut Launch, entry: &Entry, home: &Path) {
        player::adapt(launch, entry, home);
    }

    fn opened_by<'a>(&self, process: &'a Process) -> Option<&'a Path> {
        let is_editor = process.args.iter().any(|arg| arg == "--editor" || arg == "-e");
        let file = process.args.iter().map(Path::new).find(|arg| arg.ends_with(PROJECT_FILE));
        match file {
            _ if !process.is_named_like("godot") => None,
            Some(file) => file.parent(),
            None => is_editor.then(|| Path::new(process.value_of("--path").unwrap_or("."))),
        }
    }

    /// Whether the addon is enabled, which being installed does not imply.
    fn runs_game(&self, process: &Process) -> bool {
        process.value_of("--editor-pid").is_some()
    }

    fn has_bridge(&self, project: &Path) -> bool {
        text_file::read(project.join(PROJECT_FILE)).is_ok_and(|text| text.contains(ADDON_MANIFEST))
    }

    fn bridge_manifest(&self, project: &Path) -> Option<PathBuf> {
        self.has_bridge(project).then(|| project.join(ADDON_MANIFEST))
    }

    fn install(&self, installation: &mut Installation) -> Result<()> {
        let Installation { folder, is_new, outcome, .. } = installation;
        let mut settings = ProjectFile::open(&outcome.project)?;
        // The receipt is written last, so without one the last attempt may have been cut short.
        *is_new |= !folder.has_receipt() && !settings.is_enabled();
        outcome.notes.extend(settings.enable(&mut folder.receipt.found_empty)?);
        if *is_new {
            settings.ask(&mut folder.receipt.found_empty)?;
        }
        folder.check_writable()?;
        // The files go first: a project that names a missing autoload doesn't run.
        outcome.changed.extend(folder.fill()?);
        outcome.changed.extend(settings.save()?);
        outcome.changed.extend(folder.save_receipt()?);
        Ok(())
    }

    fn uninstall(&self, installation: &mut Installation) -> Result<()> {
        let Installation { folder, outcome, .. } = installation;
        let mut settings = ProjectFile::open(&outcome.project)?;
        settings.disable(&folder.receipt.found_empty)?;
        outcome.changed.extend(settings.save()?);
        outcome.changed.extend(folder.clear()?);
        Ok(())
    }

    fn is_own_metadata(&self, file: &Path) -> bool {
        let is_uid = |text: String| text.starts_with("uid://") && text.lines().count() == 1;
        file.extension() == Some("uid".as_ref()) && text_file::read(file).is_ok_and(is_uid)
    }

    fn asset_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_suffix(".import")
    }

    /// The importer and its `[params]`. The rest of the file names this machine's cache.
    fn import_settings(&self, file: &Path) -> io::Result<String> {
        let text = text_file::read(file)?;
        let importer = text.lines().filter(|line| line.starts_with("importer="));
        let params = text.lines().skip_while(|line| *line != "[params]");
        let settings: Vec<_> = importer.chain(params).filter(|line| !line.is_empty()).collect();
        Ok(settings.join("\n"))
    }

    fn after_heading<'a>(&self, line: &'a str) -> Option<(&'a str, Option<ErrorKind>)> {
        output::after_heading(line)
    }

    fn is_trace(&self, line: &str, message: &Message) -> bool {
        output::is_trace(line, message)
    }

    fn read_trace(&self, line: &str, message: &mut Message) {
        output::read_trace(line, message);
    }

    fn bridge_fault(&self, lines: &[&str], errors: &[PlayError]) -> Option<String> {
        output::bridge_fault(lines, errors)
    }
}

/// The editor's program, or on macOS its bundle.
fn program_of(entry: &Entry, project: &Path, env: &Environment) -> Result<PathBuf> {
    let found = match &entry.executable {
        Some(chosen) => Some(chosen.clone()),
        None => find_editor(project, &entry.cwd, env)?,
    };
    found.context("Godot is not on PATH; set GODOT or `executable` to the editor's path")
}

fn find_editor(project: &Path, cwd: &Path, env: &Environment) -> Result<Option<PathBuf>> {
    if let Some(chosen) = variable(env, "GODOT").map(PathBuf::from) {
        let is_there = chosen.is_absolute() && (chosen.is_file() || is_bundle(&chosen));
        let found = is_there.then(|| chosen.clone());
        let why = || format!("GODOT is {}; set it to the editor's full path", chosen.display());
        return found
            .or_else(|| find_on_path(chosen.to_str()?, cwd, env))
            .with_context(why)
            .map(Some);
    }
    let on_path =
        ["godot", "godot4", "godot-mono"].iter().find_map(|name| find_on_path(name, cwd, env));
    Ok(on_path.or_else(|| find_bundle(project, env)))
}

fn find_bundle(project: &Path, env: &Environment) -> Option<PathBuf> {
    let settings = text_file::read(project.join(PROJECT_FILE)).unwrap_or_default();
    let mut names = BUNDLES;
    if settings.lines().any(|line| line.trim() == "[dotnet]") {
        names.reverse();
    }
    let folders = variable(env, "HOME").map(PathBuf::from).into_iter().chain(["/".into()]);
    let folders: Vec<_> = folders.map(|folder| folder.join("Applications")).collect();
    let mut bundles =
        names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    bundles.find(|bundle| is_bundle(bundle))
}

/// The engine's whole command line.
fn args(project: String, entry: &Entry) -> Vec<String> {
    if !entry.player {
        return [&["--editor".to_owned(), "--path".to_owned(), project], &entry.args[..]].concat();
    }
    let main = settings::text(Path::new(&project), "editor", "run/main_run_args");
    let mut main = arguments::split(&main.unwrap_or_default());
    // Projects have this there for a headless editor's game. A player's own `args` decide.
    main.retain(|argument| argument != "--headless");
    let start = ["--path".to_owned(), project].into_iter().chain(entry.scene.clone());
    start.chain(arguments::join(&main, &entry.args)).collect()
}

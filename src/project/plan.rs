//! Turns an instance into a command line for this machine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::entry::locate;
use super::{Entry, Environment, Instance, Program, macos};
use crate::engines::{self, Engine, cargo};
use crate::process::{Launch, Process};

/// Finds the folder that the instance's engine opens, and whether the bridge is there.
pub(super) fn inspect(instance: &mut Instance) {
    let entry = &instance.entry;
    if !entry.prepare.is_empty() {
        let cwd = super::normalize(&entry.cwd);
        instance.work_tree = super::files::repository_of(&cwd).unwrap_or(cwd);
    }
    let Some((engine, project)) = engines::of(entry) else {
        instance.has_bridge =
            entry.player || entry.args.first().is_some_and(|arg| arg == "sample-editor");
        return;
    };
    let folder = engine.folder_of(project, instance.index);
    instance.folder = folder.and_then(|folder| folder.canonicalize().ok());
    let Some(folder) = &instance.folder else { return };
    instance.has_bridge = engine.has_bridge(folder);
    if entry.player {
        instance.session = engine.session(folder);
    }
}

/// Finds the program, and prepares the project for it.
pub(crate) fn plan(instance: &Instance, home: &Path, shell: &Environment) -> Result<Launch> {
    let entry = &instance.entry;
    ensure!(entry.cwd.is_dir(), "its `cwd`, {}, is not a folder", entry.cwd.display());
    super::bridge_copy::check_entry(entry)?;
    let mut env = shell.clone();
    env.retain(|name, _| !entry.env.keys().any(|own| is_same_variable(name, own)));
    if entry.terminal {
        // Its output becomes lines of a log, so it should not draw.
        env.insert("TERM".to_owned(), "dumb".to_owned());
    }
    // An editor sends no `PATH`, and a node that it started has only the desktop's short one.
    if cfg!(target_os = "macos") && !shell.contains_key("PATH") {
        let user = std::env::home_dir();
        let path =
            std::env::var_os("PATH").and_then(|path| macos::complete_path(&path, user.as_deref()));
        env.extend(path.map(|path| ("PATH".to_owned(), path)));
    }
    env.extend(entry.env.clone());
    let own = [
        ("PLAYSYNC_HOME", text(&super::normalize(home))?),
        ("PLAYSYNC_NAME", instance.name.clone()),
        ("PLAYSYNC_ROLE", entry.role.clone().unwrap_or_default()),
        ("PLAYSYNC_INDEX", instance.index.to_string()),
        ("PLAYSYNC_COUNT", entry.count.to_string()),
        ("PLAYSYNC_TAGS", entry.tags.join(",")),
    ];
    env.extend(own.map(|(name, value)| (name.to_owned(), value)));
    let (program, args) = match &entry.program {
        Program::Command(program) => (find_command(program, &entry.cwd, &env)?, entry.args.clone()),
        Program::Engine { name, project } => {
            let engine = engines::named(name).with_context(|| format!("{name} is no engine"))?;
            engine.command_line(project, instance, &env)?
        }
    };
    let program = macos::open_bundle(program)?;
    let mut launch =
        Launch { program, args, cwd: entry.cwd.clone(), env, terminal: entry.terminal };
    cargo::complete(&mut launch, entry);
    Ok(launch)
}

/// Lets an engine start where there is no display.
pub(crate) fn do_without_display(Launch { args, env, .. }: &mut Launch, entry: &Entry) {
    let has_display = !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| variable(env, name).is_some());
    if !has_display && let Some((engine, _)) = engines::of(entry) {
        engine.do_without_display(args);
    }
}

/// The editors among `processes` that have the instance's project open.
pub(crate) fn find_open<'a>(instance: &Instance, processes: &'a [Process]) -> Vec<&'a Process> {
    let Some((engine, _)) = engines::of(&instance.entry) else { return Vec::new() };
    let Some(folder) = &instance.folder else { return Vec::new() };
    processes.iter().filter(|process| has_open(process, engine, folder)).collect()
}

/// Whether `process` is an editor of the project in `folder`, a canonical path.
pub(crate) fn has_open(process: &Process, engine: &dyn Engine, folder: &Path) -> bool {
    let is_folder = |path: &Path| path.canonicalize().is_ok_and(|real| real == folder);
    engine.opened_by(process).is_some_and(|path| {
        // An editor moves into its project, after which a relative path is out of date.
        let has_moved = path.file_name() == process.cwd.file_name() && path.is_relative();
        is_folder(&process.cwd.join(path)) || has_moved && is_folder(&process.cwd)
    })
}

/// A variable of the user's shell, or else of the node.
pub(crate) fn variable(env: &Environment, name: &str) -> Option<OsString> {
    let value =
        env.iter().find(|(key, _)| is_same_variable(key, name)).map(|(_, value)| value.into());
    value.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty())
}

pub(crate) fn set_variable(env: &mut Environment, name: &str, value: String) {
    env.retain(|key, _| !is_same_variable(key, name));
    env.insert(name.to_owned(), value);
}

/// A relative folder of `PATH` starts at `cwd`, where the program will be run.
pub(crate) fn find_on_path(name: &str, cwd: &Path, env: &Environment) -> Option<PathBuf> {
    let path = variable(env, "PATH")?;
    std::env::split_paths(&path).find_map(|folder| with_extension(&cwd.join(folder).join(name)))
}

pub(crate) fn find_command(program: &str, cwd: &Path, env: &Environment) -> Result<PathBuf> {
    if !program.contains(std::path::is_separator) {
        return find_on_path(program, cwd, env).with_context(|| {
            if with_extension(&cwd.join(program)).is_some() {
                format!("{program} is not on PATH; write \"./{program}\" for the one in its folder")
            } else if program.contains(' ') {
                format!("{program:?} is not on PATH; give each argument its own quotes")
            } else {
                format!("{program} is not on PATH; install it, or give its path")
            }
        });
    }
    let path = locate(cwd, program);
    with_extension(&path)
        .with_context(|| format!("there is no {}; build it, or correct `command`", path.display()))
}

/// To Windows, the shell's `Path` and a project's `PATH` are one variable.
fn is_same_variable(a: &str, b: &str) -> bool {
    a == b || cfg!(windows) && a.eq_ignore_ascii_case(b)
}

fn with_extension(path: &Path) -> Option<PathBuf> {
    let extensions: &[&str] = if cfg!(windows) { &["exe", "cmd", "bat"] } else { &[] };
    let extended = extensions.iter().map(|extension| path.with_added_extension(extension));
    // Unity names its builds so, and one project file must do for every system.
    let build = path.with_added_extension(if cfg!(target_os = "macos") { "app" } else { "x86_64" });
    extended.chain([path.to_owned(), build]).find(|path| path.is_file() || macos::is_bundle(path))
}

pub(crate) fn text(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{} is not Unicode", path.display()))?;
    Ok(text.to_owned())
}

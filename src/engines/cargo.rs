//! Games that Cargo built, such as Bevy's. They get what `cargo run` would give them.
//!
//! Bevy looks for `assets` in `CARGO_MANIFEST_DIR`, and otherwise beside the program. With its
//! feature `dynamic_linking`, the program also loads libraries from Cargo's and Rust's folders.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Entry;
use crate::disk;
use crate::process::Launch;
use crate::project::plan::{find_on_path, set_variable, variable};

pub(crate) const MANIFEST: &str = "Cargo.toml";
pub(crate) const ASSETS: &str = "assets";
const MANIFEST_FOLDER: &str = "CARGO_MANIFEST_DIR";
const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

pub(crate) fn complete(launch: &mut Launch, entry: &Entry) {
    let Some(deps) = deps_of(&launch.program) else { return };
    if let Some(package) = package_of(&launch.cwd).and_then(Path::to_str)
        && !entry.env.contains_key(MANIFEST_FOLDER)
    {
        set_variable(&mut launch.env, MANIFEST_FOLDER, package.to_owned());
    }
    if !has_bevy_library(&deps) {
        return;
    }
    let known = variable(&launch.env, LIBRARY_PATH);
    let folders = [deps].into_iter().chain(rust_libraries(launch));
    let path = env::join_paths(folders.chain(known.iter().flat_map(env::split_paths)));
    if let Some(path) = path.ok().and_then(|path| path.into_string().ok()) {
        set_variable(&mut launch.env, LIBRARY_PATH, path);
    }
}

/// The package whose assets go with `program` to a joined machine, if Cargo has built that.
pub(crate) fn package_to_send(program: &Path, cwd: &Path) -> Result<Option<PathBuf>> {
    let Some(deps) = deps_of(program) else { return Ok(None) };
    ensure!(
        !has_bevy_library(&deps),
        "a build with Bevy's `dynamic_linking` runs only where it was made; \
         run `cargo clean -p bevy_dylib`, and build without that feature"
    );
    Ok(Some(package_of(cwd).unwrap_or(cwd).to_owned()))
}

fn package_of(cwd: &Path) -> Option<&Path> {
    cwd.ancestors().find(|folder| folder.join(MANIFEST).is_file())
}

fn has_bevy_library(deps: &Path) -> bool {
    disk::entries(deps).any(|file| file.file_name().to_string_lossy().contains("bevy_dylib"))
}

/// The folder `deps` of the profile that built `program`, which is a binary or an example.
fn deps_of(program: &Path) -> Option<PathBuf> {
    let mut folders = program.ancestors().skip(1).take(2);
    folders.find(|folder| folder.join(".cargo-lock").is_file()).map(|profile| profile.join("deps"))
}

/// Where the project's toolchain keeps the standard library.
fn rust_libraries(launch: &Launch) -> Option<PathBuf> {
    let mut rustc = Command::new(find_on_path("rustc", &launch.cwd, &launch.env)?);
    rustc.args(["--print", "target-libdir"]).current_dir(&launch.cwd).envs(&launch.env);
    let output = rustc.env("RUSTUP_AUTO_INSTALL", "0").output().ok()?;
    let folder = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| folder.trim().into())
}

/// The level and the text of an error or a warning of `tracing`, through which Bevy logs:
/// `2026-01-31T12:00:00.000000Z ERROR game: no spawn point`.
pub(super) fn logged(line: &str) -> Option<(&'static str, &str)> {
    let (time, rest) = line.split_once(' ').filter(|(time, _)| time.ends_with('Z'))?;
    let (level, text) = match rest.trim_start().split_once(' ')? {
        ("ERROR", text) => ("error", text),
        ("WARN", text) => ("warning", text),
        _ => return None,
    };
    let is_time =
        time.len() >= 20 && time.chars().all(|c| c.is_ascii_digit() || "-T:.Z".contains(c));
    is_time.then_some((level, text))
}

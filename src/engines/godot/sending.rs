//! What a joined machine needs of a project, so that it runs without importing anything.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::{Entry, Environment, find_editor, program_of};
use crate::process::own;
use crate::project::macos::open_bundle;
use crate::text_file;

/// Of the editor's own folder, what a game reads beside its imports.
pub(crate) const CACHE: [&str; 4] = [
    ".godot/uid_cache.bin",
    ".godot/global_script_class_cache.cfg",
    ".godot/extension_list.cfg",
    ".godot/mono/temp/bin",
];
pub(crate) const IMPORTED: &str = ".godot/imported";
/// Exports, at the top of a project and in the usual folders. Scripts there are the game's.
pub(crate) const EXPORTS: &[&str] = &[
    "/android/build/",
    "*.{apk,aab,ipa,dmg}",
    "/*.{exe,pck,x86_64,arm64,app}",
    "/{build,builds,export,exports}/**/*.{exe,pck,x86_64,arm64,app,zip,wasm}",
];

/// The Godot that was last asked for its version.
#[derive(Default)]
pub(crate) struct Probe(Option<((PathBuf, SystemTime), String)>);

impl Probe {
    /// The program that runs the `project` of `entry`, and its version.
    pub(crate) fn of_entry(
        &mut self,
        entry: &Entry,
        project: &Path,
        env: &Environment,
    ) -> Result<(PathBuf, String)> {
        let program = open_bundle(program_of(entry, project, env)?)?;
        self.version(&program).map(|version| (program, version))
    }

    /// The version of the Godot that runs a `project` which was received.
    pub(crate) fn of_received(&mut self, project: &Path, env: &Environment) -> Result<String> {
        let found = find_editor(project, project, env)?;
        self.version(&open_bundle(found.context("Godot is not on PATH; set GODOT to its path")?)?)
    }

    /// Its name and number: `Godot 4.6.3`.
    fn version(&mut self, program: &Path) -> Result<String> {
        let cannot = || format!("cannot start {}", program.display());
        let key = (
            program.to_owned(),
            program.metadata().and_then(|file| file.modified()).with_context(cannot)?,
        );
        if let Some((_, version)) = self.0.as_ref().filter(|(known, _)| *known == key) {
            return Ok(version.clone());
        }
        let mut command = Command::new(program);
        let output = command.args(["--headless", "--version"]).stdin(Stdio::null()).output();
        let version = parse_version(&String::from_utf8_lossy(&output.with_context(cannot)?.stdout));
        let why = || format!("{} is not Godot; set GODOT to its full path", program.display());
        let version = version.with_context(why)?;
        self.0 = Some((key, version.clone()));
        Ok(version)
    }
}

/// Has `project` saved, built and imported, as for a player of this machine's.
pub(crate) fn make_ready(project: &Path, godot: &Path, env: &Environment) -> Result<()> {
    let mut command = own::helper();
    command.args(["godot-player", "--only-prepare"]).args([project, godot]).envs(env);
    let output = command.output().context("cannot import the project")?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let last = errors.lines().last().unwrap_or("the project could not be built");
        bail!("{}", last.trim_start_matches("playsync: "));
    }
    Ok(())
}

/// The variables that decide which Godot runs `entry`.
pub(crate) fn variables(entry: &Entry, shell: &Environment) -> Environment {
    shell.clone().into_iter().chain(entry.env.clone()).collect()
}

/// The asset that `path` is made from, if it holds import settings or is `NAME.LOCALE.translation`.
pub(crate) fn asset_of(path: &Path) -> Option<PathBuf> {
    match path.extension()?.to_str()? {
        "import" => Some(path.with_extension("")),
        "translation" => Some(path.with_extension("").with_extension("csv")),
        _ => None,
    }
}

/// The imports that the file `name` points to. Others may be of assets that stay at home.
pub(crate) fn imports_of(project: &Path, name: &str) -> io::Result<Vec<Box<str>>> {
    if !name.ends_with(".import") || name.starts_with(IMPORTED) {
        return Ok(Vec::new());
    }
    let text = text_file::read(project.join(name))?;
    let paths = text.split('"').filter_map(|text| text.strip_prefix("res://"));
    let is_import = |path: &&str| {
        let file = path.strip_prefix(IMPORTED).and_then(|rest| rest.strip_prefix('/'));
        file.is_some_and(|file| !file.contains(['/', '\\']))
    };
    Ok(paths.filter(is_import).unique().map(Box::from).collect())
}

/// Whether a running game takes up a change to the file `name`.
pub(crate) fn is_reloaded(name: &str) -> bool {
    name.ends_with(".gd") && !name.starts_with(super::FACTS.bridge.folder)
}

/// Reads `4.6.3.stable.mono.official.1a2b3c`.
fn parse_version(output: &str) -> Option<String> {
    let line =
        output.lines().rfind(|line| line.starts_with(|letter: char| letter.is_ascii_digit()))?;
    let number = line.split('.').take_while(|part| part.parse::<u16>().is_ok()).join(".");
    let name = if line.contains(".mono") { "Godot .NET" } else { "Godot" };
    number.contains('.').then(|| format!("{name} {number}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_its_numbers_and_whether_it_has_csharp() {
        let read = |output| parse_version(output).unwrap_or_default();
        assert_eq!(read("4.6.3.stable.official.7d41c59c4\n"), "Godot 4.6.3");
        assert_eq!(read("a warning\r\n4.5.stable.mono.official.876b29033\r\n"), "Godot .NET 4.5");
        assert_eq!(read("Python 3.11.7"), "");
    }
}

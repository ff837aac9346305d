//! Fresh saves: an empty folder for each game of a play, `fresh/NUMBER/NAME` in the node's home.
//!
//! Where a program saves is not known, so that folder becomes its whole home, and links to nothing.
//! The Godot addon makes the folders of the games that an editor starts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::godot::saves::{System, file_name};
use super::{Environment, Instance, Program};
use crate::process::Launch;
use crate::project::normalize;
use crate::project::plan::{set_variable, text, variable};

/// Has a game's folder, or is empty in any other play.
pub(super) const VARIABLE: &str = "PLAYSYNC_FRESH";
const FOLDER: &str = "fresh";
/// The variables that keep a place in the real home, which holds no saves and is needed to start.
const KEPT: [(&str, &str); 4] = [
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
    ("XAUTHORITY", ".Xauthority"),
    ("XDG_CACHE_HOME", ".cache"),
];
/// Windows finds these below `USERPROFILE`, if they exist.
const KNOWN_FOLDERS: [&str; 3] = ["AppData/LocalLow", "Documents", "Saved Games"];

/// Gives `launch` its folder among the fresh saves of this `number`, if there are any.
pub(crate) fn give(
    launch: &mut Launch,
    instance: &Instance,
    home: &Path,
    number: Option<u32>,
) -> Result<()> {
    set_variable(&mut launch.env, VARIABLE, String::new());
    let Some(number) = number else { return Ok(()) };
    let own = normalize(home).join(FOLDER).join(number.to_string()).join(file_name(&instance.name));
    create(&own)?;
    set_variable(&mut launch.env, VARIABLE, text(&own)?);
    match instance.entry.program {
        Program::Command(_) => move_home(&mut launch.env, &own, System::THIS),
        // An engine imports and builds first, for which it needs the user's settings.
        Program::Engine { .. } => Ok(()),
    }
}

/// Deletes all fresh saves but the `kept`. What cannot be deleted yet goes the next time.
pub(crate) fn sweep(home: &Path, kept: &BTreeSet<u32>) {
    for entry in fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten() {
        let number = entry.file_name().to_str().and_then(|name| name.parse().ok());
        if number.is_some_and(|number| !kept.contains(&number)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Makes `own` the home of a program that is started with `env`.
fn move_home(env: &mut Environment, own: &Path, system: System) -> Result<()> {
    let is_windows = system == System::Windows;
    let real = variable(env, if is_windows { "USERPROFILE" } else { "HOME" }).map(PathBuf::from);
    for (name, place) in KEPT {
        let place = real.as_ref().map(|real| real.join(place)).filter(|place| place.exists());
        if let Some(place) = place.filter(|_| variable(env, name).is_none()) {
            set_variable(env, name, text(&place)?);
        }
    }
    let moved = [
        ("HOME", ""),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_STATE_HOME", ".local/state"),
    ];
    let further: &[_] = match system {
        System::Linux => &[],
        // Foundation ignores `HOME`.
        System::MacOs => &[("CFFIXED_USER_HOME", "")],
        System::Windows => &[
            ("USERPROFILE", ""),
            ("APPDATA", "AppData/Roaming"),
            ("LOCALAPPDATA", "AppData/Local"),
        ],
    };
    for (name, place) in moved.iter().chain(further) {
        let mut folder = own.to_owned();
        folder.extend(Path::new(place));
        create(&folder)?;
        set_variable(env, name, text(&folder)?);
    }
    match system {
        System::Linux => Ok(()),
        System::MacOs => create(&own.join("Library/Application Support")),
        System::Windows => KNOWN_FOLDERS.iter().try_for_each(|folder| create(&own.join(folder))),
    }
}

fn create(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {} for its fresh saves", folder.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_variable_that_leads_to_saves_keeps_its_value() {
        for (system, names) in [
            (System::Linux, &["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"][..]),
            (System::MacOs, &["HOME", "CFFIXED_USER_HOME", "XDG_DATA_HOME"]),
            (System::Windows, &["USERPROFILE", "APPDATA", "LOCALAPPDATA"]),
        ] {
            let real = tempfile::tempdir().unwrap();
            let own = tempfile::tempdir().unwrap();
            fs::create_dir(real.path().join(".cargo")).unwrap();
            let mut env = Environment::from([("CARGO_HOME".to_owned(), String::new())]);
            for name in names {
                set_variable(&mut env, name, text(real.path()).unwrap());
            }
            move_home(&mut env, own.path(), system).unwrap();
            for name in names {
                let folder = Path::new(&env[*name]);
                assert!(folder.starts_with(own.path()) && folder.is_dir(), "{system:?}: {name}");
            }
            assert_eq!(Path::new(&env["CARGO_HOME"]), real.path().join(".cargo"));
        }
    }
}

//! Gives a player a stand-in for the user's data folder, in which Godot keeps `user://`.
//!
//! Godot takes that folder from a variable, which no game can save, but which the programs that a
//! game starts inherit. So the stand-in links to everything in the real folder but Godot's saves.
//! The addon's `shared/data_folder.gd` makes the same for the games that an editor starts.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::clone::link;

/// In the real data folder. It holds the stand-ins.
const SAVES: &str = "playsync-saves";
/// From macOS's variable to the data folder.
const BELOW_HOME: &str = "Library/Application Support";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum System {
    Linux,
    Windows,
    MacOs,
}

impl System {
    pub(crate) const THIS: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::MacOs,
        _ => Self::Linux,
    };

    pub(super) fn variable(self) -> &'static str {
        match self {
            Self::Linux => "XDG_DATA_HOME",
            Self::Windows => "APPDATA",
            Self::MacOs => "HOME",
        }
    }

    /// The folder that the variable stands for, also if a player has started this node.
    pub(super) fn real_folder(self, get: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
        let named = get(self.variable()).map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = || Some(PathBuf::from(get("HOME")?).join(".local/share"));
        let folder = if self == Self::Linux { named.or_else(usual) } else { named }?;
        let saves = Path::new(self.data()).join(SAVES);
        if folder.parent().is_some_and(|parent| parent.ends_with(&saves)) {
            return folder.ancestors().nth(saves.iter().count() + 1).map(Path::to_owned);
        }
        Some(folder)
    }

    /// Makes the folder that stands in for `real`. `settings` are the texts of the project's.
    pub(super) fn make_stand_in(
        self,
        real: &Path,
        player: &str,
        settings: &[String],
    ) -> Result<PathBuf> {
        let name = file_name(player);
        let mut own = real.to_owned();
        own.extend(Path::new(self.data()).iter().chain([SAVES.as_ref(), name.as_ref()]));
        let godot =
            Path::new(self.data()).join(if self == Self::Linux { "godot" } else { "Godot" });
        fs::create_dir_all(own.join(&godot).join("app_userdata"))?;
        for folder in custom_folders(settings) {
            let folder = own.join(self.data()).join(folder);
            // Another project's player may have linked it.
            if folder.is_symlink() {
                link::remove(&folder)?;
            }
            fs::create_dir_all(folder)?;
        }
        for level in godot.ancestors() {
            link_missing(&real.join(level), &own.join(level));
        }
        Ok(own)
    }

    /// From the variable to the data folder.
    fn data(self) -> &'static str {
        if self == Self::MacOs { BELOW_HOME } else { "" }
    }
}

/// The name of the folder of `game`.
pub(crate) fn file_name(game: &str) -> String {
    game.trim().replace(|letter| r#":/\?*"|%<>."#.contains(letter), "_")
}

/// The folders in the data folder in which the project may save, whatever its feature tags.
fn custom_folders(settings: &[String]) -> Vec<String> {
    let mut is_custom = false;
    let mut folders = Vec::new();
    let lines = settings.iter().flat_map(|text| text.lines());
    for (key, value) in lines.filter_map(|line| line.split_once('=')) {
        // Godot escapes a string as JSON does.
        let text = serde_json::from_str::<String>(value).unwrap_or_default();
        let folder = match key.trim().split('.').next() {
            Some("config/use_custom_user_dir") => {
                is_custom |= value.trim() == "true";
                continue;
            }
            Some("config/name") => text.trim().replace(['/', '\\'], "-"),
            Some("config/custom_user_dir_name") => {
                let path = text.trim().replace("..", "-");
                path.split(['/', '\\']).find(|step| !step.is_empty()).unwrap_or("").to_owned()
            }
            _ => continue,
        };
        let folder = folder.replace(|letter| r#":*?"<>|"#.contains(letter), "-");
        folders.push(folder.trim_end_matches('.').to_owned());
    }
    folders.retain(|folder| is_custom && !folder.is_empty());
    folders
}

/// A link that cannot be made costs no save, so the player starts without it.
fn link_missing(real: &Path, own: &Path) {
    for entry in fs::read_dir(own).into_iter().flatten().flatten() {
        if entry.path().is_symlink() && !entry.path().exists() {
            let _ = link::remove(&entry.path());
        }
    }
    for entry in fs::read_dir(real).into_iter().flatten().flatten() {
        let path = own.join(entry.file_name());
        // A junction leads only to a folder.
        let can_link = !cfg!(windows) || entry.path().is_dir();
        if can_link && entry.file_name() != SAVES && path.symlink_metadata().is_err() {
            let _ = link::create(&entry.path(), &path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_all_of_the_users_files_but_the_saves() {
        let settings = ["config/name=\"Kites: Go\"\nconfig/use_custom_user_dir.editor=true\n\
                         config/custom_user_dir_name.gate=\"Studio/../Kites\"\n"
            .to_owned()];
        for (system, godot) in
            [(System::Linux, "godot"), (System::Windows, "Godot"), (System::MacOs, "Godot")]
        {
            let real = tempfile::tempdir().unwrap();
            let data = Path::new(system.data());
            let godot = data.join(godot);
            let shared = [".tool".into(), data.join("Steam"), godot.join("export_templates")];
            let private =
                [godot.join("app_userdata/Kites"), data.join("Kites- Go"), data.join("Studio")];
            for folder in shared.iter().chain(&private) {
                fs::create_dir_all(real.path().join(folder)).unwrap();
                fs::write(real.path().join(folder).join("file"), "").unwrap();
            }
            // A player of the same name, of a project that has no custom folder, goes first.
            system.make_stand_in(real.path(), "../guest", &[]).unwrap();
            let own = system.make_stand_in(real.path(), "../guest", &settings).unwrap();

            assert_eq!(own, real.path().join(data).join("playsync-saves/___guest"));
            for folder in &shared {
                assert!(own.join(folder).join("file").exists(), "{system:?} lacks {folder:?}");
            }
            for folder in &private {
                assert!(!own.join(folder).join("file").exists(), "{system:?} shares {folder:?}");
                assert!(real.path().join(folder).join("file").exists());
            }
            let from_within = system.real_folder(|_| Some(own.clone().into()));
            assert_eq!(from_within.as_deref(), Some(real.path()));
        }
    }
}

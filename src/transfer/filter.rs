//! Which files stay at home.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::gitignore::Gitignore;

use super::Contents;
use crate::engines::godot::sending as godot;
use crate::project::{self, IGNORE_FILE, Rules};

/// What must not leave a machine. All patterns are matched in lower case.
const SECRET: &[&str] = &[
    ".*",
    "export_credentials.cfg",
    "export_presets.cfg",
    "*.keystore",
    "*.jks",
    "*.mobileprovision",
];
/// Keys, and what no player needs. A `!` line of an ignore file sends these all the same.
const UNNEEDED: &[&str] = &[
    "*.p8",
    "*.p12",
    "*.pem",
    "*.pfx",
    "*_donotship/",
    "*_butdontshipitwithyourgame/",
    project::FILE_NAME,
    crate::report::FILE_NAME,
    "*.tmp",
    "*~",
    "thumbs.db",
    "desktop.ini",
];
/// A folder with one of these in it counts among those.
const MARKERS: [&str; 2] = [".gdignore", "CACHEDIR.TAG"];

/// The judge of one walk.
pub(super) struct Filter {
    root: PathBuf,
    secret: Gitignore,
    unneeded: Gitignore,
    pub ignored: Ignored,
}

/// What ignore files have kept at home, and those files.
#[derive(Debug, Clone, Default)]
pub(super) struct Ignored {
    paths: BTreeSet<PathBuf>,
    files: BTreeSet<PathBuf>,
}

impl Ignored {
    /// What a later walk keeps at home whatever the ignore files then say: all of this, unless it
    /// `may_relax`. A file that is gone, as on an older branch, has not taken its word back.
    pub(super) fn lasting(&self, may_relax: bool) -> Self {
        let relaxes = may_relax && self.files.iter().all(|file| file.exists());
        if relaxes { Self::default() } else { self.clone() }
    }
}

impl Filter {
    pub(super) fn new(contents: &Contents, ignored: Ignored) -> Result<Self> {
        let exports = if contents.is_godot_project() { godot::EXPORTS } else { &[] };
        Ok(Self {
            root: contents.root.clone(),
            secret: project::patterns(&[SECRET])?,
            unneeded: project::patterns(&[UNNEEDED, exports])?,
            ignored,
        })
    }

    /// Adds the ignore file of `folder` to `rules`, if it has one.
    pub(super) fn add_rules(&mut self, rules: &mut Rules, folder: &Path) {
        if rules.add_own(folder) {
            self.ignored.files.insert(folder.join(IGNORE_FILE));
        }
    }

    /// Whether `path` stays at home, in a folder that does not.
    pub(super) fn keeps(&mut self, path: &Path, is_folder: bool, rules: &Rules) -> bool {
        let name = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().to_lowercase();
        if self.secret.matched(&name, is_folder).is_ignore() || self.ignored.paths.contains(path) {
            return true;
        }
        let of_asset = || rules.playsync_ignores(&godot::asset_of(path)?, false);
        match rules.playsync_ignores(path, is_folder).or_else(of_asset) {
            Some(true) => self.ignored.paths.insert(path.to_owned()),
            Some(false) => false,
            None => {
                self.unneeded.matched(&name, is_folder).is_ignore()
                    || is_folder && MARKERS.iter().any(|marker| path.join(marker).exists())
            }
        }
    }

    /// Whether what `link` leads to stays at home. Outside the game, only its own name counts.
    pub(super) fn keeps_target(&mut self, link: &Path, rules: &Rules) -> bool {
        let target = project::normalize(link);
        let Ok(inner) = target.strip_prefix(&self.root) else {
            let name = target.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            return self.secret.matched(name, target.is_dir()).is_ignore();
        };
        let mut parts = target.ancestors().take(inner.iter().count());
        parts.any(|part| self.keeps(part, part.is_dir(), rules))
    }
}

//! What launching needs on macOS: bundles, and the folders that a desktop's `PATH` lacks.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::process::own::INSTALL_FOLDERS;

/// Homebrew's, on Arm and on Intel, and the .NET installer's.
const SHELL_FOLDERS: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/local/share/dotnet"];

pub(crate) fn is_bundle(path: &Path) -> bool {
    path.extension() == Some("app".as_ref()) && path.is_dir()
}

/// The program within `path` if that is a bundle, and otherwise `path`.
pub(crate) fn open_bundle(path: PathBuf) -> Result<PathBuf> {
    if !is_bundle(&path) {
        return Ok(path);
    }
    let info = plist::Value::from_file(path.join("Contents/Info.plist")).ok();
    let name =
        info.as_ref().and_then(|info| info.as_dictionary()?.get("CFBundleExecutable")?.as_string());
    // macOS, too, falls back on the bundle's own name.
    let name = name.map(OsStr::new).or(path.file_stem()).unwrap_or_default();
    let program = path.join("Contents").join("MacOS").join(name);
    ensure!(
        program.is_file(),
        "{} has no Contents/MacOS/{}; build or install it again",
        path.display(),
        name.display()
    );
    Ok(program)
}

/// `path`, and after it the folders that a shell would have added.
pub(super) fn complete_path(path: &OsStr, user_folder: Option<&Path>) -> Option<String> {
    let mut folders: Vec<_> = std::env::split_paths(path).collect();
    let own =
        user_folder.into_iter().flat_map(|user| INSTALL_FOLDERS.map(|folder| user.join(folder)));
    for folder in own.chain(SHELL_FOLDERS.map(PathBuf::from)) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    std::env::join_paths(folders).ok()?.into_string().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_desktops_path_gains_the_shells_folders_once_and_last() {
        let path = complete_path("/usr/bin:/usr/local/bin".as_ref(), Some("/Users/zoe".as_ref()));
        let expected = "/usr/bin:/usr/local/bin:/Users/zoe/.local/bin:/Users/zoe/.cargo/bin:\
                        /opt/homebrew/bin:/usr/local/share/dotnet";
        assert_eq!(path.unwrap(), expected);
    }
}

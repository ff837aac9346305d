use std::env;
use std::path::PathBuf;

/// The folder in which a node keeps its files: `PLAYSYNC_HOME`, else `~/.playsync`.
///
/// `None` if the variable is unset and the user has no home folder.
pub fn default_home() -> Option<PathBuf> {
    match env::var_os("PLAYSYNC_HOME") {
        Some(home) if !home.is_empty() => Some(home.into()),
        _ => Some(env::home_dir()?.join(".playsync")),
    }
}

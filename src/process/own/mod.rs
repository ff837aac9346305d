//! Runs this program again, as a hidden node or a keeper.

mod copy;
#[cfg(windows)]
mod windows;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::{env, io};

pub(crate) use self::copy::Stamp;
#[cfg(windows)]
pub(crate) use self::windows::{is_hidden, is_in_closing_job};
use super::keeper::MARK;
use super::platform;

/// Where the installers and `cargo install` put the program, within the user's folder.
pub(crate) const INSTALL_FOLDERS: [&str; 2] = [".local/bin", ".cargo/bin"];

/// Read once, since macOS may give a path that is relative to the first working directory.
static PATH: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| env::current_exe().and_then(std::path::absolute).ok());
static STAMP: OnceLock<Stamp> = OnceLock::new();
static IS_COMMAND: AtomicBool = AtomicBool::new(false);

/// Notes that this executable is the command line, whatever its file is named.
pub(crate) fn register_command() {
    IS_COMMAND.store(true, Relaxed);
    PATH.as_deref().and_then(Stamp::of).map(|stamp| STAMP.set(stamp));
}

/// The command's file, as it was at the start. A program that embeds the node has none.
pub(crate) fn stamp() -> Option<Stamp> {
    STAMP.get().copied()
}

/// The `playsync` for a process that stays in the background of `home`.
pub(crate) fn lasting_program(home: &Path) -> PathBuf {
    let program = program();
    // Windows lets nobody replace the file of a running program, so an upgrade would fail.
    let copy = cfg!(windows).then(|| copy::refresh(&program, &home.join(copy::FOLDER)).ok());
    copy.flatten().unwrap_or(program)
}

/// The `playsync` that runs this process's helpers.
pub(super) fn program() -> PathBuf {
    let is_command =
        |path: &&PathBuf| IS_COMMAND.load(Relaxed) || path.file_stem() == Some("playsync".as_ref());
    match PATH.as_ref().filter(is_command) {
        // A program that embeds the node has no `keep` command, so the installed playsync is used.
        None => find_installed(&env::var_os("PATH").unwrap_or_default(), env::home_dir()),
        // Linux can still run a file that has been removed, or replaced by another release.
        Some(path)
            if cfg!(target_os = "linux")
                && stamp().is_some_and(|own| Stamp::of(path) != Some(own)) =>
        {
            "/proc/self/exe".into()
        }
        Some(path) => path.clone(),
    }
}

/// Runs `playsync ARGS` in the background, to outlive this process and its terminal.
pub(crate) fn spawn_detached(home: &Path, args: &[&OsStr]) -> io::Result<Child> {
    platform::spawn_detached(command(lasting_program(home)).args(args))
}

/// Leaves the working directory, which would keep a drive busy, and on Windows a folder undeletable.
pub(crate) fn leave_folder() {
    // If this fails, the process only keeps its folder in use.
    let _ = env::set_current_dir(root());
}

/// `playsync`, for a helper that is waited for, and whose errors are read.
pub(crate) fn helper() -> Command {
    let mut helper = command(program());
    helper.stderr(Stdio::piped());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut helper,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    helper
}

pub(super) fn command(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // This process may itself descend from a launch.
    command.env_remove(MARK).current_dir(root());
    command
}

/// Whether an editor has started this process out of sight, from the file that upgrades replace.
#[cfg(not(windows))]
pub(crate) fn is_hidden() -> bool {
    false
}

/// Whether this process is in a Windows job that ends with its owner.
#[cfg(not(windows))]
pub(crate) fn is_in_closing_job() -> bool {
    false
}

fn root() -> PathBuf {
    let temp = env::temp_dir();
    temp.ancestors().last().filter(|root| root.has_root()).unwrap_or(Path::new("/")).to_owned()
}

/// A program that was started from the desktop lacks the shell's `PATH`.
fn find_installed(path: &OsStr, user_folder: Option<PathBuf>) -> PathBuf {
    let name = format!("playsync{}", env::consts::EXE_SUFFIX);
    let usual =
        user_folder.into_iter().flat_map(|user| INSTALL_FOLDERS.map(|folder| user.join(folder)));
    let mut files = env::split_paths(path).chain(usual).map(|folder| folder.join(&name));
    files.find(|file| file.is_absolute() && file.is_file()).unwrap_or(name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installed_program_is_found_without_the_path() {
        let user = tempfile::tempdir().unwrap();
        let find = || find_installed("".as_ref(), Some(user.path().to_owned()));
        let name = find();
        assert!(name.is_relative());
        let folder = user.path().join(".local/bin");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(&name), "").unwrap();
        assert_eq!(find(), folder.join(name));
    }
}

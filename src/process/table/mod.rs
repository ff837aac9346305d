//! The system's table of processes. Those that have exited are not in it, reaped or not.
//!
//! `identify` returns one process and its parent's pid, and is cheap. `scan` returns them all.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;
#[cfg(any(all(test, unix), target_os = "macos"))]
mod procargs;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub(crate) use linux::{identify, scan};
#[cfg(not(any(target_os = "linux", windows)))]
pub(crate) use portable::{identify, scan};
#[cfg(windows)]
pub(crate) use {portable::scan, windows::identify};

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::process::keeper::MARK;
    use crate::process::tree::tests::wait_until;

    #[test]
    fn both_tables_describe_a_child_until_it_exits() {
        let tables = [
            (linux::identify as fn(_) -> _, linux::scan as fn() -> _),
            (portable::identify, portable::scan),
        ];
        for (identify, scan) in tables {
            let mut command = Command::new("sh");
            command.args(["-c", "read line", "a) b"]).env(MARK, "m").current_dir("/");
            let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
            let (id, parent) = identify(child.id()).unwrap();
            assert_eq!(parent, std::process::id());
            wait_until(|| {
                scan()
                    .iter()
                    .any(|process| process.id == id && process.mark.as_deref() == Some("m"))
            });
            let found = scan().into_iter().find(|process| process.id == id).unwrap();
            assert_eq!(found.args, ["sh", "-c", "read line", "a) b"]);
            assert_eq!(found.cwd.to_str(), Some("/"));

            child.kill().unwrap();
            wait_until(|| identify(id.pid).is_none());
            child.wait().unwrap();
        }
    }
}

//! Reads the checked-out commit from git's files, since git itself may be slow or absent.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// How many references may lead one to another, as in git.
const HOPS: usize = 5;
const LINE_BYTES: u64 = 4 << 10;
const PACKED_BYTES: u64 = 256 << 20;

/// The commit of the repository that holds `folder`.
pub(crate) fn revision(folder: &Path) -> Option<String> {
    let git = super::normalize(folder).ancestors().find_map(git_folder)?;
    // A worktree has a `HEAD` of its own, and shares its branches.
    let shared = git.join(first_line(&git.join("commondir")).unwrap_or_default());
    let mut target = first_line(&git.join("HEAD"))?;
    for _ in 0..HOPS {
        let Some(name) = target.strip_prefix("ref:").map(str::trim) else { break };
        if !name.starts_with("refs/") || name.contains("..") {
            return None;
        }
        target = first_line(&shared.join(name)).or_else(|| packed(&shared, name))?;
    }
    let is_commit =
        matches!(target.len(), 40 | 64) && target.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_commit.then_some(target)
}

/// A worktree or a submodule has a file that points to its folder.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    if git.is_dir() {
        return Some(git);
    }
    Some(root.join(first_line(&git)?.strip_prefix("gitdir:")?.trim()))
}

fn packed(git: &Path, name: &str) -> Option<String> {
    lines(&git.join("packed-refs"), PACKED_BYTES)?
        .find_map(|line| Some(line.strip_suffix(name)?.strip_suffix(' ')?.to_owned()))
}

fn first_line(path: &Path) -> Option<String> {
    lines(path, LINE_BYTES)?.next()
}

fn lines(path: &Path, most_bytes: u64) -> Option<impl Iterator<Item = String> + use<>> {
    // Opening a pipe would wait for ever.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let lines = BufReader::new(file.take(most_bytes)).split(b'\n').map_while(Result::ok);
    Some(lines.map(|line| String::from_utf8_lossy(&line).trim().to_owned()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_revision_is_read_from_branches_packed_branches_and_worktrees() {
        let root = tempfile::tempdir().unwrap();
        let project = root.path().join("tree/games/kart");
        fs::create_dir_all(&project).unwrap();
        let after = |file: &str, text: &str| {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
            revision(&project)
        };
        let [a, b, c] = ["a", "b", "c"].map(|digit| digit.repeat(40));

        assert_eq!(after(".git/HEAD", "ref: refs/heads/main\n"), None, "it has no commit yet");
        let refs = format!("# sorted\n{c} refs/heads/old/refs/heads/main\n{a} refs/heads/main\n");
        assert_eq!(after(".git/packed-refs", &refs), Some(a));
        assert_eq!(after(".git/refs/heads/main", &format!("{b}\r\n")).as_ref(), Some(&b));
        assert_eq!(after(".git/HEAD", &c), Some(c));
        after(".git/worktrees/tree/HEAD", "ref: refs/heads/main\n");
        after(".git/worktrees/tree/commondir", "../..\n");
        assert_eq!(after("tree/.git", "gitdir: ../.git/worktrees/tree\n"), Some(b));
        assert_eq!(after(".git/refs/heads/main", "ref: refs/heads/main"), None);
    }
}

//! Which build a node is, so that a command can tell that it has been upgraded since.

use std::path::Path;

use playsync_protocol::api::NodeFile;
use serde::{Deserialize, Serialize};

use crate::process::own::{self, Stamp};

/// `build` in `node.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Build {
    release: String,
    /// Absent if another program embeds the node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<Stamp>,
}

/// How the running node differs from this command.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "the running node is {0}; run `playsync node --stop` and start it again, which an open \
     editor does by itself"
)]
pub(crate) struct Outdated(String);

impl Build {
    pub(super) fn own() -> Self {
        Self { release: env!("CARGO_PKG_VERSION").to_owned(), file: own::stamp() }
    }

    /// Compares the node that runs in `home` with this program.
    pub(crate) fn check(home: &Path) -> Option<Outdated> {
        #[derive(Deserialize)]
        struct File {
            build: Build,
        }
        let file = std::fs::read(home.join(NodeFile::NAME)).ok()?;
        Self::own().compare(serde_json::from_slice::<File>(&file).ok()?.build)
    }

    fn compare(&self, node: Self) -> Option<Outdated> {
        let older = || Outdated("an older build than this command".to_owned());
        if node.release != self.release {
            let text = format!("release {}, and this command is {}", node.release, self.release);
            return Some(Outdated(text));
        }
        // A copy of the same build has the same size, but may have another modification time.
        let (theirs, ours) = node.file.zip(self.file)?;
        (theirs.bytes != ours.bytes && theirs.modified < ours.modified).then(older)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(release: &str, bytes: u64, modified: u64) -> Build {
        Build { release: release.to_owned(), file: Some(Stamp { bytes, modified }) }
    }

    #[test]
    fn an_older_node_is_noticed_even_if_it_has_the_same_version() {
        let ours = build("0.1.0", 500, 20);
        let text = |node| ours.compare(node).unwrap().0;
        assert!(text(build("0.1.0", 400, 10)).contains("older build"));
        assert!(text(build("0.2.0", 500, 20)).starts_with("release 0.2.0, and"));
    }

    #[test]
    fn a_copy_a_later_build_and_an_embedded_node_are_not_outdated() {
        let embedded = Build { release: "0.1.0".to_owned(), file: None };
        for node in [build("0.1.0", 500, 10), build("0.1.0", 600, 30), embedded] {
            assert_eq!(build("0.1.0", 500, 20).compare(node), None);
        }
    }
}

//! The record of an installation, which tells our files from the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::disk;
use crate::text_file::split_mark;

/// Engines overlook a name that begins with a dot.
pub(super) const FILE_NAME: &str = ".playsync-install.json";
const VERSION: u64 = 1;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Receipt {
    /// The [`fingerprint`] of each file as it was written, by its path in the bridge's folder.
    pub files: BTreeMap<String, String>,
    /// Folders, sections and keys that the project had, empty. A removal leaves them.
    pub found_empty: BTreeSet<String>,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    receipt: &'a Receipt,
}

impl Receipt {
    /// Reads the receipt in `folder`. One that is missing or damaged vouches for no file.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let bytes = disk::read(&path)?.unwrap_or_default();
        let (_, json) = split_mark(&bytes);
        let json: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
        let is_newer = json["version"].as_u64() > Some(VERSION);
        ensure!(!is_newer, "{} is from a newer playsync; use that one", path.display());
        let mut receipt: Self = serde_json::from_value(json).unwrap_or_default();
        // It comes with the project, so it may not point out of the folder.
        receipt.files.retain(|path, _| is_plain(path));
        Ok(receipt)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_string_pretty(&Versioned { version: VERSION, receipt: self });
        (json.expect("maps of strings are JSON") + "\n").into_bytes()
    }
}

/// FNV-1a of the text, less the line ends and byte-order mark that git and editors change.
/// It notices edits; it is no defence against a forger.
pub(crate) fn fingerprint(contents: &[u8]) -> String {
    let (_, text) = split_mark(contents);
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", text.iter().filter(|byte| **byte != b'\r').fold(0xcbf2_9ce4_8422_2325, mix))
}

fn is_plain(path: &str) -> bool {
    !path.contains(['\\', ':', '\0'])
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOLDEN: &str = r#"{
  "version": 1,
  "files": {
    "editor/a.gd": "af63dc4c8601ec8c"
  },
  "found_empty": [
    "addons"
  ]
}
"#;

    fn read(text: &str) -> Result<Receipt> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE_NAME), text).unwrap();
        Receipt::read(folder.path())
    }

    #[test]
    fn the_stored_format_is_fixed() {
        let receipt = Receipt {
            files: [("editor/a.gd".to_owned(), fingerprint(b"a"))].into(),
            found_empty: ["addons".to_owned()].into(),
        };
        assert_eq!(receipt.to_bytes(), GOLDEN.as_bytes());
        assert_eq!(read(GOLDEN).unwrap(), receipt);
    }

    #[test]
    fn a_newer_receipt_is_refused() {
        let error = read(r#"{"version": 2, "files": []}"#).unwrap_err();
        assert!(error.to_string().contains("newer playsync"));
    }

    #[test]
    fn paths_that_leave_the_folder_are_dropped() {
        let files = r#"{"../a": "", "/a": "", "C:a": "", "b\\..\\..\\a": "", "b/a": ""}"#;
        let receipt = read(&format!(r#"{{"version": 1, "files": {files}}}"#)).unwrap();
        assert_eq!(Vec::from_iter(receipt.files.keys()), ["b/a"]);
    }
}

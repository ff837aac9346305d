//! The record of the files that playsync has copied into a clone.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use anyhow::{Context, Result};
use playsync_certs::stored::{self, Stored};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::cannot;
use super::layout::INCOMING;
use super::staging::rename;

pub(super) const FILE_NAME: &str = ".playsync-clone.json";

/// A hash of a file's path in its project, and of its content. Times show nothing: a file that is
/// moved or unpacked into a clone keeps its own.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stamp(String);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub copies: BTreeSet<Stamp>,
}

impl Stored for Receipt {
    const FIX: &'static str = "delete it";
}

impl Receipt {
    /// A clone that ParrelSync or playsync 0.1.0 made has none.
    pub(super) fn read(clone: &Path) -> Result<Option<Self>> {
        Ok(stored::read(&clone.join(FILE_NAME))?)
    }

    /// It is written in [`INCOMING`], so that a kill leaves nothing that looks like the user's.
    pub(super) fn write(&self, clone: &Path) -> Result<()> {
        let staged = clone.join(INCOMING).join(FILE_NAME);
        let path = clone.join(FILE_NAME);
        match stored::write(&staged, self) {
            // The message of that error would blame the home.
            Err(stored::Error::Write { cause, .. }) => Err(cause),
            result => result.map_err(io::Error::other).and_then(|()| rename(&staged, &path)),
        }
        .with_context(cannot("write", &path))?;
        // This fails, as it should, while an update has its copies there.
        let _ = fs::remove_dir(clone.join(INCOMING));
        Ok(())
    }
}

impl Stamp {
    pub(super) fn of(project: &Path, file: &Path) -> Result<Self> {
        let path = project.join(file);
        let mut hasher = Xxh3Default::new();
        for part in file {
            hasher.update(part.as_encoded_bytes());
            hasher.update(b"/");
        }
        hasher.update(b"\0");
        let file = File::open(&path).with_context(cannot("read", &path))?;
        let mut file = BufReader::with_capacity(64 << 10, file);
        io::copy(&mut file, &mut hasher).with_context(cannot("read", &path))?;
        Ok(Self(format!("{:032x}", hasher.digest128())))
    }
}

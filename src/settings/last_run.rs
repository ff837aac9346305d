use std::path::Path;

use playsync_certs::stored::{self, Stored};
use serde::{Deserialize, Serialize};

use super::Options;

/// How a home's node was last started, so that a bridge can start it the same way.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LastRun {
    /// The executable. Editors started from a launcher seldom have it on their path.
    pub program: Option<String>,
    #[serde(default)]
    pub flags: Options,
}

impl Stored for LastRun {
    const FIX: &'static str = "run `playsync node` once with the flags that you want";
}

impl LastRun {
    pub(crate) const FILE: &str = "last-run.json";

    pub(crate) fn read(home: &Path) -> Result<Option<Self>, stored::Error> {
        stored::read(&home.join(Self::FILE))
    }

    /// Records that this program runs with `flags`. A damaged record is set aside.
    pub(crate) fn record(home: &Path, flags: &Options) -> Result<(), stored::Error> {
        let program = std::env::current_exe().ok().and_then(|path| path.to_str().map(Into::into));
        let run = Self { program, flags: flags.clone() };
        match Self::read(home) {
            Ok(last) if last.as_ref() == Some(&run) => return Ok(()),
            Ok(_) => {}
            Err(stored::Error::Damaged { .. }) => drop(stored::set_aside(&home.join(Self::FILE))?),
            Err(error) => return Err(error),
        }
        stored::write(&home.join(Self::FILE), &run)
    }
}

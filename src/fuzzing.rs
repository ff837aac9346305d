//! The readers of this crate's files and streams, for the targets in `fuzz/`.

use std::fmt::Debug;
use std::path::Path;

use playsync_certs::stored::{self, Stored};
use playsync_node::drive::{Deed, Scenario};
use playsync_node::session::PersistedState;
use playsync_protocol::{limits, text};

use crate::node::home::{PEERS_FILE, Peers, read_state};
use crate::node::processes::SavedFile;
use crate::process::keeper::RunFile;
use crate::project;
use crate::scenario::{self, Surroundings};
use crate::settings::{self, LastRun, Options, Settings};
pub use crate::transfer::fuzzing::{receive, send};

/// A file's name, and what reads it from a folder or returns what the user is told.
pub type Reader = (&'static str, fn(&Path) -> Result<(), String>);

/// The TOML files, and a scenario.
pub const WRITTEN_BY_PEOPLE: [Reader; 3] =
    [(settings::CONFIG_FILE, config), (project::FILE_NAME, project), (SCENARIO, scenario)];

const SCENARIO: &str = "a.play";

/// The JSON files, but for `state.json` and those of `playsync-certs`.
pub const STORED: [Reader; 4] = [
    ("last-run.json", |home| rewrite::<LastRun>(&home.join("last-run.json"))),
    (PEERS_FILE, |home| rewrite::<Peers>(&home.join(PEERS_FILE))),
    ("processes.json", |home| rewrite::<SavedFile>(&home.join("processes.json"))),
    ("run.json", |folder| rewrite::<RunFile>(&folder.join("run.json"))),
];

/// Reads `state.json` as a node does when it starts.
pub fn recall(home: &Path) -> Result<PersistedState, String> {
    let (memory, notice) = read_state(home).map_err(|error| error.to_string())?;
    notice.map_or(Ok(memory), Err)
}

fn config(home: &Path) -> Result<(), String> {
    Settings::resolve(home, &Options::default()).map(drop).map_err(|error| error.to_string())
}

fn project(folder: &Path) -> Result<(), String> {
    let instances = project::load(folder).map_err(|error| error.to_string())?.instances;
    assert!(instances.len() <= limits::EDITORS);
    for instance in &instances {
        assert_eq!(text::check_name(&instance.name), Ok(()));
        assert_eq!(instances.iter().filter(|other| other.answers_to(&instance.name)).count(), 1);
        assert!(instance.entry.cwd.is_absolute() && instance.entry.tags.len() <= limits::TAGS);
    }
    Ok(())
}

/// What was read can be sent to the node, and each command can be written as a line that reads.
fn scenario(folder: &Path) -> Result<(), String> {
    let around = Surroundings { folder, shell: &Default::default(), names: None };
    let read = scenario::read(&folder.join(SCENARIO), String::new(), &around);
    let read = read.map_err(|error| error.to_string())?;
    serde_json::from_value::<Scenario>(serde_json::json!(read)).expect("the node can read it");
    for step in read.steps {
        if let Deed::Drive(command) = step.deed {
            let line = command.to_string();
            assert!(scenario::parse(&line, &around).is_ok(), "{:?} became {line:?}", step.text);
        }
    }
    Ok(())
}

/// What was read can be written, and is the same when it is read again.
fn rewrite<T: Stored + PartialEq + Debug>(path: &Path) -> Result<(), String> {
    let value: T = stored::read(path).map_err(|error| error.to_string())?.expect("it exists");
    stored::write(path, &value).expect("what was read can be written");
    assert_eq!(stored::read(path).expect("what was written can be read"), Some(value));
    Ok(())
}

//! The settings that the Unity package keeps in its project.

use std::path::Path;

use super::receipt::fingerprint;
use super::{Error, disk};

const FILE: &str = "ProjectSettings/Playsync.json";
const ASKING: &[u8] = b"{\"version\":1,\"ask\":true}\n";

/// Makes editors ask before they follow another machine, unless the project has chosen.
/// Returns the file's name if it was written.
pub(super) fn ask(project: &Path) -> Result<Option<String>, Error> {
    let path = project.join(FILE);
    if disk::read(&path)?.is_some() {
        return Ok(None);
    }
    disk::write(&path, ASKING).map(|()| Some(FILE.to_owned()))
}

/// Undoes [`ask`], unless the user has changed the settings since.
pub(super) fn remove_settings(project: &Path) -> Result<Option<String>, Error> {
    let path = project.join(FILE);
    let is_ours = disk::read(&path)?.is_some_and(|text| fingerprint(&text) == fingerprint(ASKING));
    Ok((is_ours && disk::remove(&path)?).then(|| FILE.to_owned()))
}

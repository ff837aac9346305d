//! Makes the Unity clones that a launch needs.
//!
//! The command does it and not the node, which a long copy would hold up. It comes before any
//! editor starts, while the original's `Library` can still be copied.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use playsync_node::supervisor::api::{CallProgress, Params, Waiting};
use playsync_node::supervisor::project::{Entry, Instance, Program};

use crate::client::Client;
use crate::clone::{self, Action, Wanted};
use crate::engines::unity;
use crate::project;

/// How often a copy checks whether the command has been cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(100);

/// Makes and updates the clones of the entries that `params` names.
///
/// Returns remarks to show while those entries start.
pub(super) fn prepare(
    client: &mut Client,
    params: &Params,
    show: &mut impl FnMut(CallProgress),
) -> anyhow::Result<Vec<Waiting>> {
    let Some(file) = &params.file else { return Ok(Vec::new()) };
    let mut instances = project::load(file)?.instances;
    instances.retain(|instance| clones_of(&instance.entry).is_some());
    if let Some(name) = params.name.as_ref().filter(|_| !instances.is_empty()) {
        // The dashboard names an editor by its id.
        let status = client.status()?;
        let row = status.editor(name).filter(|row| row.node == Some(status.node.id));
        instances.retain(|instance| instance.answers_to(row.map_or(name, |row| &row.name)));
    }
    instances.dedup_by(|a, b| a.entry.name == b.entry.name);

    let mut remarks = Vec::new();
    for Instance { entry, .. } in instances {
        let Some((original, wanted)) = clones_of(&entry) else { continue };
        let mut shown = String::new();
        let mut checked = Instant::now();
        let outcome = clone::make(&original, &wanted, &mut |progress| {
            // The percentage is rounded to steps, since a log gets a line for each change.
            let percent = progress.percent().map(|percent| format!(", {}%", percent / 10 * 10));
            let doing = format!("{}{}", progress.doing, percent.unwrap_or_default());
            if doing != shown {
                shown.clone_from(&doing);
                show(CallProgress { editors: vec![waiting(entry.name.clone(), doing)] });
            }
            if checked.elapsed() >= CANCEL_CHECK {
                checked = Instant::now();
                // No message is expected yet. This read only detects a closed connection.
                client.next(Some(checked + Duration::from_millis(1)))?;
            }
            Ok(())
        })?;
        let replaced = outcome.notes.iter().filter(|note| note.contains(clone::REPLACED));
        remarks.extend(replaced.map(|note| waiting(entry.name.clone(), note.clone())));
        let bare =
            outcome.clones.iter().filter(|made| made.action == Action::Made && !made.has_library);
        let slow = "no Library could be copied, so Unity imports all assets";
        remarks.extend(bare.map(|made| waiting(clone::name(&made.path), slow.to_owned())));
    }
    Ok(remarks)
}

/// The project whose clones `entry` opens, and which of them.
fn clones_of(entry: &Entry) -> Option<(PathBuf, Wanted)> {
    let Program::Engine { name: unity::NAME, project } = &entry.program else { return None };
    let (original, wanted) = match clone::place_of(project) {
        Some((original, first)) => (original, Wanted::Numbers(first..first + entry.count)),
        None if entry.count > 1 => (project.clone(), Wanted::Count(entry.count - 1)),
        None => return None,
    };
    // The node says what is wrong with a path that is no project.
    original.join("ProjectSettings").is_dir().then(|| (project::normalize(&original), wanted))
}

fn waiting(name: String, doing: String) -> Waiting {
    Waiting { name, doing, kill_in_s: None }
}

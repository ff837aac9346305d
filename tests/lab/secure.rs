//! Secure mode: who is let in, who is not, and what each of them is told.

mod keys;
pub(crate) mod mock;
mod removal;
mod strangers;

use std::time::Duration;

use crate::harness::*;

/// Waits until `host` shows that it turned `source` away for `reason`.
#[track_caller]
pub(crate) fn wait_rejected(host: &Host, source: &Host, reason: &str) -> Status {
    host.wait_status(&format!("{} to be rejected as {reason:?}", source.name()), |status| {
        let address = source.address().to_string();
        status
            .rejected
            .iter()
            .any(|row| row.source.contains(&address) && row.reason.contains(reason))
    })
}

/// The names that `trust list` gives under `key`, which is `members` or `removed`.
#[track_caller]
pub(crate) fn listed(host: &Host, key: &str) -> Vec<String> {
    let listing = host.ok(&["trust", "list", "--json"]).json();
    let name = |entry: &Value| entry["name"].as_str().unwrap().to_owned();
    listing[key].as_array().unwrap().iter().map(name).collect()
}

/// Checks that `editor` has been told nothing, and is told nothing for a little longer.
#[track_caller]
fn assert_undisturbed(editor: &Editor) {
    stays(Duration::from_millis(300), "the editor is left alone", || editor.methods().is_empty());
}

/// Has `host` admit `other` by fingerprint, and `other` trust `host` in turn.
#[track_caller]
fn admit(host: &Host, other: &Host) {
    host.ok(&["trust", "add", &other.id(), "--name", &other.name()]);
    other.ok(&["trust", "add", &host.id(), "--name", &host.name()]);
}

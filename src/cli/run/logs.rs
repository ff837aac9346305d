//! The instances' logs: their last lines for a failure, and whole for `--logs`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use playsync_node::logs::{Lines, PLAY, Params};
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::text::{file_stem, printable};

use super::summary::Summary;
use crate::cli::logs::describe;
use crate::client::{self, Client};

const LAST_LINES: usize = 20;

/// Gives each editor that is at fault for the first time its last lines.
pub(super) fn quote(client: &mut Client, summary: &mut Summary) -> Result<(), client::Error> {
    let Summary { editors, findings, began_ms, .. } = summary;
    let is_at_fault = |id: &String| {
        findings.iter().any(|finding| finding.fails && finding.id.as_ref() == Some(id))
    };
    for editor in
        editors.iter_mut().filter(|editor| editor.last_lines.is_empty() && is_at_fault(&editor.id))
    {
        let mut lines = fetch(client, &editor.id, Some(LAST_LINES), *began_ms)?.lines;
        // What an editor wrote while it started is no part of a play.
        let is_mark =
            |event: &Event| matches!(&event.kind, EventKind::Log { level, .. } if level == PLAY);
        lines.drain(..lines.iter().rposition(is_mark).unwrap_or(0));
        editor.last_lines = texts(&lines).collect();
    }
    Ok(())
}

/// Writes `NAME.log` for each editor.
pub(super) fn keep(client: &mut Client, summary: &Summary, folder: &Path) -> Result<()> {
    let mut taken = BTreeSet::new();
    for editor in &summary.editors {
        let Lines { lines, dropped } = fetch(client, &editor.id, None, summary.began_ms)?;
        let dropped = (dropped > 0).then(|| format!("[{dropped} lines dropped]"));
        let text: String =
            dropped.into_iter().chain(texts(&lines)).map(|line| line + "\n").collect();
        let path = folder.join(file_name(&editor.name, &mut taken));
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// The last `lines` of the editor `id`, or all, less those from before `since_ms`.
fn fetch(
    client: &mut Client,
    id: &str,
    lines: Option<usize>,
    since_ms: u64,
) -> Result<Lines, client::Error> {
    let mut fetched: Lines =
        match client.call("logs", Params { name: Some(id.to_owned()), lines, follow: false }) {
            // An editor that was opened by hand and has gone takes its log with it.
            Err(client::Error::Refused(_)) => Lines::default(),
            answer => answer?,
        };
    if fetched.lines.first().is_some_and(|line| line.time_ms < since_ms) {
        fetched.lines.retain(|line| line.time_ms >= since_ms);
        fetched.dropped = 0;
    }
    Ok(fetched)
}

/// The lines as `playsync logs` prints them.
fn texts(lines: &[Event]) -> impl Iterator<Item = String> {
    lines.iter().flat_map(describe).map(|line| printable(&line).into_owned())
}

/// A name that is one file on every system, and not among those `taken`.
fn file_name(editor: &str, taken: &mut BTreeSet<String>) -> String {
    let mut stem = file_stem(editor);
    while !taken.insert(stem.to_lowercase()) {
        stem.push('_');
    }
    stem + ".log"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_editor_gets_a_file_of_its_own_within_the_folder() {
        let mut taken = BTreeSet::new();
        let names =
            ["guest-1", "../é", "a b", "A:b", "COM1"].map(|name| file_name(name, &mut taken));
        assert_eq!(names, ["guest-1.log", "___é.log", "a_b.log", "A_b_.log", "COM1_.log"]);
    }
}

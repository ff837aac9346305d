//! The recordings in a home: `plays/NUMBER/`, with a summary and each track's numbered files of lines.

mod excerpt;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use playsync_certs::stored;
use playsync_node::recording::format::{Entry, Summary, Track, What};
use playsync_protocol::limits;

pub(crate) use self::writer::{Bounds, Writer, write_private};

const FOLDER: &str = "plays";
const SUMMARY: &str = "play.json";
/// Ends the name of an empty file beside a play's folder, for which even a full disk has room. It
/// says that the summary could not be written.
const FULL: &str = "full";
pub(crate) const DISK_IS_FULL: &str = "the disk is full; free some space";

/// One play's folder.
#[derive(Debug, Clone)]
pub(crate) struct Recording {
    pub number: u64,
    pub folder: PathBuf,
}

/// The recordings in `home`, the oldest first.
pub(crate) fn list(home: &Path) -> Vec<Recording> {
    let folder = home.join(FOLDER);
    let items = fs::read_dir(&folder).into_iter().flatten().flatten();
    let number = |item: fs::DirEntry| {
        let name = item.file_name().into_string().ok()?;
        name.strip_suffix(&format!(".{FULL}")).unwrap_or(&name).parse().ok()
    };
    let numbers: BTreeSet<u64> = items.filter_map(number).collect();
    let recording = |number: u64| Recording { number, folder: folder.join(number.to_string()) };
    numbers.into_iter().map(recording).collect()
}

/// Each session's latest recording, if that has no end.
pub(crate) fn interrupted(home: &Path) -> Vec<Summary> {
    let latest = list(home).into_iter().rev().take(limits::SESSIONS);
    let summaries = latest.filter_map(|recording| recording.summary().ok()?);
    let latest = summaries.unique_by(|summary| summary.session.clone());
    latest.filter(|summary| summary.ended.is_none()).collect()
}

/// The recording of the play with this id, and its summary.
pub(crate) fn find(home: &Path, id: &str) -> Option<(Recording, Summary)> {
    list(home).into_iter().rev().find_map(|recording| {
        let summary = recording.summary().ok()??;
        (summary.id == id).then_some((recording, summary))
    })
}

/// Says that a recording has stopped, and `why`.
pub(crate) fn warning(home: &Path, why: &str) -> String {
    format!("this play's recording in {} has stopped: {why}", home.join(FOLDER).display())
}

impl Recording {
    /// There is none while the folder is being made or removed, or if the disk [was full](Self::was_full).
    pub(crate) fn summary(&self) -> Result<Option<Summary>, stored::Error> {
        let mut summary: Option<Summary> = stored::read(&self.folder.join(SUMMARY))?;
        if let Some(summary) = summary.as_mut().filter(|_| self.was_full()) {
            summary.cut.get_or_insert((0, DISK_IS_FULL.to_owned()));
        }
        Ok(summary)
    }

    /// Whether the disk had no room for its latest summary.
    pub(crate) fn was_full(&self) -> bool {
        self.mark().exists()
    }

    fn mark(&self) -> PathBuf {
        self.folder.with_extension(FULL)
    }

    pub(crate) fn bytes(&self) -> u64 {
        let items = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        items.filter_map(|item| item.metadata().ok()).map(|file| file.len()).sum()
    }

    /// All its entries in the order of their times, with a gap wherever some are missing.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for track in Track::ALL {
            self.read_track(track, &mut entries);
        }
        entries.sort_by_key(|entry| entry.t);
        entries
    }

    fn read_track(&self, track: Track, entries: &mut Vec<Entry>) {
        let mut expected = 0;
        let mut latest = 0;
        for part in self.parts(track) {
            let Ok(bytes) = fs::read(self.path(track, part)) else { continue };
            // A node that was killed may have left half a line.
            let lines = bytes.split(|byte| *byte == b'\n');
            let read: Vec<Entry> =
                lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
            let Some(first) = read.first() else {
                expected += u32::from(part == expected);
                continue;
            };
            if part != expected {
                let what = match track {
                    Track::Events => "states and errors",
                    Track::Details => "logs, values and input",
                    Track::Film => "filmstrip",
                };
                let why = format!("a long play keeps only the start and the end of its {what}");
                entries.push(Entry::new(first.t, What::Gap { from: latest, node: None, why }));
            }
            expected = part + 1;
            latest = read.iter().map(|entry| entry.t).fold(latest, u64::max);
            entries.extend(read);
        }
    }

    /// The numbers of the files of `track`, in order.
    fn parts(&self, track: Track) -> Vec<u32> {
        let number = |name: &str| {
            name.strip_prefix(track.name())?.strip_prefix('-')?.strip_suffix(".jsonl")?.parse().ok()
        };
        let items = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut parts: Vec<_> =
            items.filter_map(|item| number(item.file_name().to_str()?)).collect();
        parts.sort_unstable();
        parts
    }

    fn path(&self, track: Track, part: u32) -> PathBuf {
        self.folder.join(format!("{}-{part}.jsonl", track.name()))
    }
}

//! Writes recordings, and keeps them within their bounds.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use playsync_certs::stored::{self, Stored};
use playsync_node::recording::Addition;
use playsync_node::recording::format::{Participant, Summary, Track};
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::limits;
use serde_json::json;

use super::{DISK_IS_FULL, FOLDER, Recording, SUMMARY, excerpt};

/// The files that each track keeps of a long play: its first, and its last.
const FIRST_PARTS: u32 = 2;
const LAST_PARTS: u32 = 8;
/// The size of such a file is this share of the whole bound, so one play takes under a quarter.
const PARTS_IN_ALL: u64 = 128;
/// Its most, so that a report can read a whole play into memory.
const PART_BYTES: u64 = 16 << 20;

/// The last of a disk is left for the games' saves.
const LEFT_FREE: u64 = 20_000_000;

/// How much is kept.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Bounds {
    pub plays: usize,
    pub bytes: u64,
}

pub(crate) struct Writer {
    home: PathBuf,
    bounds: Bounds,
    /// The plays that were last written to, the latest last.
    open: VecDeque<Open>,
    /// The ids of those that have given way since, which a late addition must not bring back.
    removed: VecDeque<String>,
}

struct Open {
    recording: Recording,
    summary: Summary,
    /// The summary of an earlier run of the node, in the same play.
    earlier: Option<Summary>,
    /// Each track's present file, and how much is in it.
    parts: BTreeMap<Track, (u32, u64)>,
    /// Whether its summary has yet to be written.
    is_stale: bool,
}

impl Bounds {
    fn part_bytes(self) -> u64 {
        (self.bytes / PARTS_IN_ALL).min(PART_BYTES)
    }
}

impl Writer {
    pub(crate) fn new(home: PathBuf, bounds: Bounds) -> Self {
        Self { home, bounds, open: VecDeque::new(), removed: VecDeque::new() }
    }

    /// Writes `addition`. After an error its play gets nothing more but its summary, which says so,
    /// and the warning is returned until the play is over.
    pub(crate) fn write(&mut self, addition: Addition) -> Result<(), String> {
        let known = self.open.iter().position(|open| open.summary.id == addition.play);
        let mut open = match known.and_then(|at| self.open.remove(at)) {
            Some(open) => open,
            None if addition.summary.is_none() || self.removed.contains(&addition.play) => {
                return Ok(());
            }
            None => self.begin(&addition.play),
        };
        if let Some(summary) = addition.summary {
            open.take_summary(summary);
        }
        // Room is made first, since that may be what a full disk needs.
        if known.is_none() {
            self.make_room(open.recording.number);
        }
        if open.summary.cut.is_none() {
            match open.add(&addition.lines, self.bounds) {
                Ok(true) => self.make_room(open.recording.number),
                Ok(false) => {}
                Err(error) => {
                    open.summary.cut = Some((addition.t, explain(&error)));
                    open.is_stale = true;
                }
            }
        }
        // Until this works, the recording reads as one that was interrupted.
        if open.write_summary().is_err_and(|error| is_full(&error)) {
            open.summary.cut.get_or_insert((addition.t, DISK_IS_FULL.to_owned()));
            let _ = write_private(&open.recording.mark(), &[]);
        }
        let is_past = open.summary.ended.is_some() && !open.is_stale;
        let cut = open.summary.cut.clone().filter(|_| !is_past);
        self.open.push_back(open);
        if self.open.len() > limits::SESSIONS {
            self.open.pop_front();
        }
        cut.map_or(Ok(()), |(_, why)| Err(super::warning(&self.home, &why)))
    }

    fn begin(&self, play: &str) -> Open {
        let (recording, earlier) = super::find(&self.home, play).unzip();
        let recording = recording.unwrap_or_else(|| {
            let number =
                super::list(&self.home).last().map_or(1, |last| last.number.saturating_add(1));
            Recording { number, folder: self.home.join(FOLDER).join(number.to_string()) }
        });
        let next = |track| (track, (recording.parts(track).last().map_or(0, |last| last + 1), 0));
        let parts = Track::ALL.map(next).into();
        let summary = Summary { id: play.to_owned(), ..Summary::default() };
        Open { recording, summary, earlier, parts, is_stale: false }
    }

    /// Removes the oldest recordings that are past the bounds, and are not being made.
    fn make_room(&mut self, current: u64) {
        let (own, others): (Vec<_>, Vec<_>) =
            super::list(&self.home).into_iter().partition(|recording| recording.number == current);
        // Each track may fill a file before this is done again.
        let ahead = Track::ALL.len() as u64 * self.bounds.part_bytes();
        let mut bytes = ahead + own.iter().map(Recording::bytes).sum::<u64>();
        for (newer, recording) in others.iter().rev().enumerate() {
            bytes += recording.bytes();
            if newer + 1 < self.bounds.plays && bytes <= self.bounds.bytes {
                continue;
            }
            match self.open.iter().position(|open| open.recording.number == recording.number) {
                Some(at) if self.open[at].summary.ended.is_none() => continue,
                Some(at) => self.removed.extend(self.open.remove(at).map(|open| open.summary.id)),
                None => {}
            }
            // What cannot be removed now is tried again with the next play.
            let _ = fs::remove_dir_all(&recording.folder);
            let _ = fs::remove_file(recording.mark());
        }
        self.removed.drain(..self.removed.len().saturating_sub(limits::SESSIONS));
    }
}

impl Open {
    fn take_summary(&mut self, mut summary: Summary) {
        if let Some(earlier) = &self.earlier {
            for editor in &earlier.editors {
                if summary.editors.iter().all(|listed| listed.id != editor.id) {
                    summary.editors.push(editor.clone());
                }
            }
            for found in &earlier.findings {
                match summary.findings.iter_mut().find(|listed| listed.is(&found.finding)) {
                    Some(listed) => listed.t = listed.t.min(found.t),
                    None if is_lasting(&found.finding, earlier) => {
                        summary.findings.push(found.clone())
                    }
                    None => {}
                }
            }
            summary.findings.sort_by_key(|found| !found.finding.fails);
            summary.scenario = summary.scenario.or_else(|| earlier.scenario.clone());
        }
        for found in &mut summary.findings {
            let known = self.summary.findings.iter().find(|known| known.is(&found.finding));
            let known = known.and_then(|known| known.source.clone());
            found.source = known.or_else(|| excerpt::around(&found.finding, &summary.editors));
        }
        summary.cut = self.summary.cut.take();
        self.summary = summary;
        self.is_stale = true;
    }

    /// Returns whether a file has been filled.
    fn add(&mut self, lines: &BTreeMap<Track, String>, bounds: Bounds) -> io::Result<bool> {
        self.write_summary()?;
        if fs4::available_space(&self.recording.folder).is_ok_and(|free| free < LEFT_FREE) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let part_bytes = bounds.part_bytes();
        let mut has_filled = false;
        for (track, lines) in lines {
            let (part, bytes) = self.parts.entry(*track).or_default();
            let mut rest = lines.as_bytes();
            while !rest.is_empty() {
                let room = (part_bytes.saturating_sub(*bytes) as usize).min(rest.len() - 1);
                let line_end = rest[room..].iter().position(|byte| *byte == b'\n');
                let (now, later) = rest.split_at(line_end.map_or(rest.len(), |end| room + end + 1));
                private().append(true).open(self.recording.path(*track, *part))?.write_all(now)?;
                rest = later;
                *bytes += now.len() as u64;
                if *bytes >= part_bytes {
                    *part += 1;
                    *bytes = 0;
                    has_filled = true;
                    if let Some(old) =
                        part.checked_sub(LAST_PARTS).filter(|old| *old >= FIRST_PARTS)
                    {
                        // A reader on Windows may hold it, and then it goes with its play.
                        let _ = fs::remove_file(self.recording.path(*track, old));
                    }
                }
            }
        }
        Ok(has_filled)
    }

    /// Unlike [`stored::write`], this does not wait for the disk: it is done many times in a play.
    fn write_summary(&mut self) -> io::Result<()> {
        if !self.is_stale {
            return Ok(());
        }
        let folder = &self.recording.folder;
        stored::create_folder(folder).map_err(|error| match error {
            stored::Error::Write { cause, .. } => cause,
            other => io::Error::other(other),
        })?;
        let mut fields = json!(self.summary);
        fields["version"] = Summary::VERSION.into();
        let staged = folder.join(SUMMARY).with_extension("new");
        write_private(&staged, &serde_json::to_vec_pretty(&fields)?)?;
        // On Windows this fails while a virus scanner reads the file, so it is only tried again.
        self.is_stale = fs::rename(staged, folder.join(SUMMARY)).is_err();
        if !self.is_stale && self.summary.cut.is_some() {
            let _ = fs::remove_file(self.recording.mark());
        }
        Ok(())
    }
}

/// Whether a finding of the `earlier` run of a node holds though the next has not found it. Others
/// may have passed, or be found again in other words.
fn is_lasting(finding: &Finding, earlier: &Summary) -> bool {
    let is_readable = |editor: &Participant| {
        finding.editor.as_deref() == Some(editor.id.as_str()) && !editor.is_withheld
    };
    let is_error = matches!(finding.kind, FindingKind::ScriptError | FindingKind::LoggedError);
    finding.file.is_some() || is_error && earlier.editors.iter().any(is_readable)
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

fn explain(error: &io::Error) -> String {
    if is_full(error) { DISK_IS_FULL.to_owned() } else { error.to_string() }
}

/// Writes a file that only its owner can read.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    private().write(true).truncate(true).open(path)?.write_all(bytes)
}

fn private() -> fs::OpenOptions {
    let mut options = File::options();
    options.create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_play_that_has_given_way_leaves_memory_too() {
        let home = tempfile::tempdir().unwrap();
        let mut writer = Writer::new(home.path().to_owned(), Bounds { plays: 3, bytes: 1 << 20 });
        for play in (0..2 * limits::SESSIONS).map(|number| number.to_string()) {
            let summary = Some(Summary { id: play.clone(), ended: Some(1), ..Summary::default() });
            writer.write(Addition { play, summary, ..Addition::default() }).unwrap();
        }
        assert_eq!((writer.open.len(), writer.removed.len()), (3, limits::SESSIONS));
    }
}

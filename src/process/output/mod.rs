//! A program's output on disk: two files of bounded size, the newer replacing the older.
//!
//! A file begins with `playsync output 1 FIRST`, where `FIRST` counts the lines
//! before it. Each further line is a time in milliseconds since 1970, a space and text.

mod splitter;
#[cfg(test)]
mod tests;

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use playsync_node::logs::Line;
use playsync_protocol::limits;

pub(super) use self::splitter::Splitter;
use crate::node::clock;

const HEADER: &str = "playsync output 1 ";
const NEWER: &str = "output.log";
const OLDER: &str = "output.1.log";
const FILE_BYTES: usize = 2 << 20;

type Reader = BufReader<File>;

/// Follows the files of one launch.
#[derive(Debug)]
pub(crate) struct Tail {
    folder: PathBuf,
    /// The `FIRST` of the file that was read last, and the offset reached in it.
    position: Option<(u64, u64)>,
    /// The number of the next line.
    next: u64,
}

/// The keeper's end.
pub(super) struct Writer {
    folder: PathBuf,
    /// Absent after a failed write, which may have left half a line.
    file: Option<File>,
    bytes: usize,
    lines: u64,
}

impl Tail {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), position: None, next: 0 }
    }

    /// The lines since the last call, and how many before them were lost to the bounds.
    pub(crate) fn read(&mut self) -> (Vec<Line>, u64) {
        let before = self.next;
        let mut text = String::new();
        let newer = self.open(NEWER);
        let first = newer.as_ref().map(|(first, _)| *first);
        let has_rotated = first.is_none() || first != self.position.map(|(first, _)| first);
        let older = has_rotated.then(|| self.open(OLDER)).flatten();
        let older = older.filter(|older| first.is_none_or(|first| older.0 < first));
        for (first, file) in older.into_iter().chain(newer) {
            // What cannot be read now is read, or counted as lost, the next time.
            let _ = self.read_rest(first, file, &mut text);
        }
        let mut lines: Vec<_> = text.lines().rev().take(limits::LOG_LINES).map(parse).collect();
        lines.reverse();
        let lost = self.next.saturating_sub(before).saturating_sub(lines.len() as u64);
        (lines, lost)
    }

    fn open(&self, name: &str) -> Option<(u64, Reader)> {
        let mut file = BufReader::with_capacity(64, File::open(self.folder.join(name)).ok()?);
        let mut header = String::new();
        file.by_ref().take(64).read_line(&mut header).ok()?;
        Some((header.strip_prefix(HEADER)?.strip_suffix('\n')?.parse().ok()?, file))
    }

    fn read_rest(&mut self, first: u64, mut file: Reader, text: &mut String) -> io::Result<()> {
        let (offset, next) = match self.position {
            Some((known, _)) if first < known => return Ok(()),
            Some((known, offset)) if first == known => {
                (file.seek(SeekFrom::Start(offset))?, self.next)
            }
            _ => (file.stream_position()?, first),
        };
        let mut bytes = Vec::new();
        file.take(2 * FILE_BYTES as u64).read_to_end(&mut bytes)?;
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        self.position = Some((first, offset + bytes.len() as u64));
        let whole_lines = String::from_utf8_lossy(&bytes);
        self.next = next.saturating_add(whole_lines.lines().count() as u64);
        text.push_str(&whole_lines);
        Ok(())
    }
}

impl Writer {
    pub(super) fn create(folder: &Path) -> io::Result<Self> {
        let mut writer = Self { folder: folder.to_owned(), file: None, bytes: 0, lines: 0 };
        writer.file = Some(writer.begin_file()?);
        Ok(writer)
    }

    /// Never fails: a full disk costs lines, which readers count, and does not stop the program.
    pub(super) fn write(&mut self, lines: &[String]) {
        let time_ms = clock::wall_ms();
        let mut text = String::new();
        for line in lines {
            let _ = writeln!(text, "{time_ms} {line}");
        }
        if self.file.is_none() || self.bytes + text.len() > FILE_BYTES {
            if self.file.take().is_some() {
                let _ = fs::rename(self.folder.join(NEWER), self.folder.join(OLDER));
            }
            self.file = self.begin_file().ok();
        }
        self.file.take_if(|file| file.write_all(text.as_bytes()).is_err());
        self.bytes += text.len();
        self.lines += lines.len() as u64;
    }

    fn begin_file(&mut self) -> io::Result<File> {
        let header = format!("{HEADER}{}\n", self.lines);
        let mut file = File::create(self.folder.join(NEWER))?;
        file.write_all(header.as_bytes())?;
        self.bytes = header.len();
        Ok(file)
    }
}

fn parse(line: &str) -> Line {
    let (time_ms, text) = line.split_once(' ').unwrap_or(("", line));
    Line { time_ms: time_ms.parse().unwrap_or(0), text: text.to_owned() }
}

//! Switches the addon on and off in `project.godot`, leaving every other byte as it is.

mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail, ensure};

use self::syntax::{Entry, Layout};
use super::PROJECT_FILE;
use crate::engines::major_minor;
use crate::error::Usage;
use crate::install::disk;
use crate::text_file::split_mark;

const AUTOLOAD: &str = "autoload/Playsync";
const AUTOLOAD_PATH: &str = "res://addons/playsync/playsync.gd";
/// Godot may replace the path with this when it saves the project.
const AUTOLOAD_UID: &str =
    include_str!("../../../../editors/godot/addons/playsync/playsync.gd.uid");
const PLUGINS: &str = "editor_plugins/enabled";
const PLUGIN: &str = "\"res://addons/playsync/plugin.cfg\"";
const ASK: &str = "playsync/ask";
const OLDEST_GODOT: (u32, u32) = (4, 5);

pub(super) struct ProjectFile {
    path: PathBuf,
    original: Vec<u8>,
    /// Without a byte-order mark, and with a final line break.
    text: Vec<u8>,
    newline: &'static str,
}

impl ProjectFile {
    pub(super) fn open(project: &Path) -> Result<Self> {
        let path = project.join(PROJECT_FILE);
        let original = disk::read(&path)?.unwrap_or_default();
        Self::new(path, original)
    }

    fn new(path: PathBuf, original: Vec<u8>) -> Result<Self> {
        let mut text = split_mark(&original).1.to_vec();
        let first_break = text.iter().position(|byte| *byte == b'\n');
        let is_readable = !text.contains(&0) && (first_break.is_some() || !text.contains(&b'\r'));
        let fix = "save it as UTF-8, with LF or CRLF line ends";
        ensure!(is_readable, Usage::new(format!("Godot cannot read {}; {fix}", path.display())));
        let is_crlf = first_break.is_some_and(|at| text[..at].ends_with(b"\r"));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        if !text.ends_with(b"\n") {
            text.extend(newline.bytes());
        }
        Ok(Self { path, original, text, newline })
    }

    /// Adds our two settings. Records in `found_empty` what [`Self::disable`] must leave, and
    /// returns a note for the user if there is one.
    pub(super) fn enable(&mut self, found_empty: &mut BTreeSet<String>) -> Result<Option<String>> {
        let note = self.check_version()?;
        match self.layout()?.entry(AUTOLOAD) {
            None => self.add_setting(AUTOLOAD, &format!("\"*{AUTOLOAD_PATH}\""), found_empty)?,
            Some(entry) if self.is_our_autoload(entry) => {}
            Some(_) => {
                let file = self.path.display();
                bail!("{file} has another autoload named Playsync; rename that one")
            }
        }
        match self.layout()?.entry(PLUGINS) {
            None => {
                self.add_setting(PLUGINS, &format!("PackedStringArray({PLUGIN})"), found_empty)?
            }
            Some(entry) if self.our_place(entry).is_some() => {}
            Some(entry) => match (entry.list, entry.strings.last()) {
                (Some(_), Some(last)) => self.insert(last.end, &format!(", {PLUGIN}")),
                (Some(list), None) => {
                    found_empty.insert(PLUGINS.to_owned());
                    self.insert(list, PLUGIN);
                }
                (None, _) => return Err(self.unusable(&format!("{PLUGINS} is not a list"))),
            },
        }
        if self.to_bytes() != self.original {
            disk::check_writable(&self.path)?;
        }
        Ok(note)
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.layout().is_ok_and(|layout| layout.entry(AUTOLOAD).is_some())
    }

    /// Makes editors ask before they follow another machine, unless the project has chosen.
    pub(super) fn ask(&mut self, found_empty: &mut BTreeSet<String>) -> Result<()> {
        if self.layout()?.entry(ASK).is_none() {
            self.add_setting(ASK, "true", found_empty)?;
            disk::check_writable(&self.path)?;
        }
        Ok(())
    }

    /// Takes our settings out, with the key and the sections that only they needed.
    pub(super) fn disable(&mut self, found_empty: &BTreeSet<String>) -> Result<()> {
        if let Some(entry) = self.layout()?.entry(ASK) {
            self.remove_setting(entry, found_empty)?;
        }
        if let Some(entry) = self.layout()?.entry(PLUGINS)
            && let Some(place) = self.our_place(entry)
        {
            if entry.strings.len() == 1 && !found_empty.contains(PLUGINS) {
                self.remove_setting(entry, found_empty)?;
            } else {
                self.remove_item(entry.strings[place].clone());
            }
        }
        if let Some(entry) = self.layout()?.entry(AUTOLOAD)
            && self.is_our_autoload(entry)
        {
            self.remove_setting(entry, found_empty)?;
        }
        Ok(())
    }

    /// Writes the file if it changed, and then returns its name.
    pub(super) fn save(self) -> Result<Option<String>> {
        let bytes = self.to_bytes();
        if bytes == self.original {
            return Ok(None);
        }
        disk::check_writable(&self.path)?;
        disk::write(&self.path, &bytes)?;
        Ok(Some(PROJECT_FILE.to_owned()))
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut text = &self.text[..];
        if !self.original.ends_with(b"\n") {
            text = text.strip_suffix(self.newline.as_bytes()).unwrap_or(text);
        }
        [split_mark(&self.original).0, text].concat()
    }

    fn check_version(&self) -> Result<Option<String>> {
        let layout = self.layout()?;
        let format = layout.entry("config_version").map(|e| self.slice(&(e.value..e.lines.end)));
        if format.and_then(|format| format.trim().parse().ok()).is_some_and(|n: u32| n < 5) {
            return Err(self.unusable("this is a Godot 3 project; the addon needs Godot 4"));
        }
        let features = layout.entry("application/config/features").into_iter();
        let mut features = features.flat_map(|entry| &entry.strings);
        let version = features.find_map(|text| major_minor(self.slice(text).trim_matches('"')));
        Ok(version.filter(|version| *version < OLDEST_GODOT).map(|(major, minor)| {
            format!("Godot {major}.{minor} last saved this project; the addon needs 4.5 or later")
        }))
    }

    /// Puts a setting first in its section, so that other autoloads find ours ready.
    fn add_setting(
        &mut self,
        setting: &str,
        value: &str,
        found_empty: &mut BTreeSet<String>,
    ) -> Result<()> {
        let (name, key) = setting.split_once('/').unwrap_or_default();
        let layout = self.layout()?;
        let nl = self.newline;
        let line = format!("{key}={value}{nl}");
        let Some(section) = layout.section(name) else {
            // Where Godot would move it at its next save, which would make two copies differ.
            match layout.sections.iter().find(|section| *section.name > *name) {
                Some(next) => {
                    self.insert(next.header.start, &format!("[{name}]{nl}{nl}{line}{nl}"))
                }
                None => self.insert(self.text.len(), &format!("{nl}[{name}]{nl}{nl}{line}")),
            }
            return Ok(());
        };
        if layout.first_entry_in(section).is_none() {
            found_empty.insert(name.to_owned());
        }
        let has_gap = self.text[section.header.end..].starts_with(nl.as_bytes());
        self.insert(section.header.end + if has_gap { nl.len() } else { 0 }, &line);
        Ok(())
    }

    fn remove_setting(&mut self, entry: &Entry, keep: &BTreeSet<String>) -> Result<()> {
        self.text.drain(entry.lines.clone());
        let layout = self.layout()?;
        let section = layout.sections.iter().rfind(|s| s.header.end <= entry.lines.start);
        if let Some(section) = section.filter(|section| !keep.contains(&section.name))
            && self.text[section.header.end..section.end].trim_ascii().is_empty()
        {
            // The last section goes with the blank line above it, any other with those below.
            let above = self.text[..section.header.start].strip_suffix(self.newline.as_bytes());
            let gap =
                above.filter(|above| above.ends_with(b"\n") && section.end == self.text.len());
            let start = gap.map_or(section.header.start, <[u8]>::len);
            self.text.drain(start..section.end);
        }
        Ok(())
    }

    /// Removes an item of a list with the comma before it, or failing that the one after.
    fn remove_item(&mut self, item: Range<usize>) {
        let before = self.text[..item.start].trim_ascii_end().strip_suffix(b",");
        let after = self.text[item.end..].trim_ascii_start().strip_prefix(b",");
        let span = match (before, after) {
            (Some(before), _) => before.len()..item.end,
            (_, Some(after)) => item.start..self.text.len() - after.trim_ascii_start().len(),
            _ => item,
        };
        self.text.drain(span);
    }

    fn is_our_autoload(&self, entry: &Entry) -> bool {
        let target = entry.strings.first().map(|text| self.slice(text)).unwrap_or_default();
        [AUTOLOAD_PATH, AUTOLOAD_UID.trim()].contains(&target.trim_matches(['"', '*']))
    }

    fn our_place(&self, plugins: &Entry) -> Option<usize> {
        plugins.strings.iter().position(|text| self.slice(text) == PLUGIN)
    }

    fn layout(&self) -> Result<Layout> {
        Layout::of(&self.text).map_err(|mistake| {
            self.unusable(&format!("line {}: {}; mend that first", mistake.line, mistake.what))
        })
    }

    fn unusable(&self, why: &str) -> Error {
        Usage::new(format!("{}: {why}", self.path.display())).into()
    }

    fn slice(&self, range: &Range<usize>) -> String {
        String::from_utf8_lossy(&self.text[range.clone()]).into_owned()
    }

    fn insert(&mut self, at: usize, addition: &str) {
        self.text.splice(at..at, addition.bytes());
    }
}

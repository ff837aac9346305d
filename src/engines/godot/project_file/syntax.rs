//! Finds the sections and keys of a `project.godot`, by their places in its bytes.
//!
//! A value can span lines, and a string in it can look like a section or a comment.

use std::ops::Range;

/// The layout of a file.
#[derive(Debug, Default)]
pub(super) struct Layout {
    pub sections: Vec<Section>,
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub(super) struct Section {
    pub name: String,
    /// The line with its name.
    pub header: Range<usize>,
    /// Where the next section or the file's end is.
    pub end: usize,
}

#[derive(Debug)]
pub(super) struct Entry {
    /// `section/key`, as Godot names a setting.
    pub setting: String,
    /// Its whole lines.
    pub lines: Range<usize>,
    /// The string literals in its value, with their quotes.
    pub strings: Vec<Range<usize>>,
    /// Just after the `=`.
    pub value: usize,
    /// Just after its first opening bracket.
    pub list: Option<usize>,
}

/// What is wrong, and on which line.
#[derive(Debug, PartialEq)]
pub(super) struct Mistake {
    pub line: usize,
    pub what: &'static str,
}

impl Layout {
    /// Reads `text`, which ends with a line break and has no byte-order mark.
    pub(super) fn of(text: &[u8]) -> Result<Self, Mistake> {
        let mut layout = Self::default();
        let mut at = 0;
        while at < text.len() {
            let start = at;
            let mistake = |what| Mistake { line: text[..start].split(is_break).count(), what };
            at = line_end(text, start);
            match text[start..at].trim_ascii() {
                [] | [b';' | b'#', ..] => {}
                [b'[', rest @ ..] => {
                    let close = rest.iter().position(|byte| *byte == b']');
                    let name = word(&rest[..close.ok_or_else(|| mistake("a `]` is missing"))?]);
                    if let Some(previous) = layout.sections.last_mut() {
                        previous.end = start;
                    }
                    layout.sections.push(Section { name, header: start..at, end: text.len() });
                }
                _ => {
                    let entry = entry(text, start, layout.sections.last()).map_err(mistake)?;
                    at = entry.lines.end;
                    layout.entries.push(entry);
                }
            }
        }
        Ok(layout)
    }

    /// The entry that counts, which is the last.
    pub(super) fn entry(&self, setting: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.setting == setting)
    }

    pub(super) fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub(super) fn first_entry_in(&self, section: &Section) -> Option<&Entry> {
        let body = section.header.end..section.end;
        self.entries.iter().find(|entry| body.contains(&entry.lines.start))
    }
}

fn entry(text: &[u8], start: usize, section: Option<&Section>) -> Result<Entry, &'static str> {
    let mut at = start;
    while text[at] != b'=' {
        at = match text[at] {
            b'"' => string_end(text, at)?,
            b'\n' => return Err("expected `key=value` or `[section]`"),
            _ => at + 1,
        };
    }
    let key = word(&text[start..at]);
    let setting = section.map_or(key.clone(), |section| format!("{}/{key}", section.name));
    let value = at + 1;
    let mut strings = Vec::new();
    let mut list = None;
    let mut depth = 0_usize;
    loop {
        let mut next = at + 1;
        let unfinished =
            if depth == 0 { "a value is missing" } else { "a bracket is never closed" };
        match text.get(at).ok_or(unfinished)? {
            b'"' => {
                next = string_end(text, at)?;
                strings.push(at..next);
            }
            b';' => next = line_end(text, at) - 1,
            b'(' | b'[' | b'{' => {
                depth += 1;
                list.get_or_insert(next);
            }
            b')' | b']' | b'}' => {
                depth = depth.checked_sub(1).ok_or("a bracket is never opened")?
            }
            b'\n' if depth == 0 && !text[value..at].trim_ascii().is_empty() => {
                return Ok(Entry { setting, lines: start..next, strings, value, list });
            }
            _ => {}
        }
        at = next;
    }
}

/// Just after the quote that closes the one at `open`.
fn string_end(text: &[u8], open: usize) -> Result<usize, &'static str> {
    let mut at = open + 1;
    loop {
        match text.get(at).ok_or("a quote is never closed")? {
            b'"' => return Ok(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn line_end(text: &[u8], from: usize) -> usize {
    text[from..].iter().position(is_break).map_or(text.len(), |length| from + length + 1)
}

fn is_break(byte: &u8) -> bool {
    *byte == b'\n'
}

fn word(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().trim_matches('"').to_owned()
}

//! The file's text, and mistakes that point into it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use playsync_protocol::text::printable;
use serde::de::DeserializeOwned;
use toml::de::DeTable;

use super::{Error, closest, normalize};

const MAX_BYTES: u64 = 1 << 20;

pub(super) const BACKSLASHES: &str = "write a Windows path with forward slashes (\"C:/Work/Game\"), \
     in single quotes ('C:\\Work\\Game'), or with each backslash doubled";

pub(crate) struct Source {
    pub file: PathBuf,
    pub text: String,
}

/// Something wrong at a byte offset of the text.
pub(crate) struct Mistake {
    at: usize,
    problem: String,
    suggestion: String,
}

impl Mistake {
    pub(crate) fn new(at: usize, problem: impl ToString, suggestion: impl ToString) -> Self {
        Self { at, problem: problem.to_string(), suggestion: suggestion.to_string() }
    }

    pub(super) fn unknown_key(at: usize, key: &str, known: &[&str]) -> Self {
        let suggestion = match closest(key, known.iter().copied()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("the keys here are {}", known.join(", ")),
        };
        Self::new(at, format!("unknown key `{key:.64}`"), suggestion)
    }
}

impl Source {
    pub(crate) fn read(file: &Path) -> Result<Self, Error> {
        // Only the folder is resolved: paths in a linked file are relative to the link.
        let folder = file.parent().filter(|folder| *folder != Path::new(""));
        let file =
            normalize(folder.unwrap_or(".".as_ref())).join(file.file_name().unwrap_or_default());
        let mut bytes = Vec::new();
        match File::open(&file).and_then(|open| open.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
            Ok(size) if size as u64 <= MAX_BYTES => {}
            Ok(_) => return Err(Error::Unreadable(file, io::Error::other("it is over 1 MiB"))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(Error::Absent(file));
            }
            Err(error) => return Err(Error::Unreadable(file, error)),
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let source = Self { file, text };
        if is_malformed || source.text.contains('\0') {
            let at = source.text.find([char::REPLACEMENT_CHARACTER, '\0']).unwrap_or(0);
            return Err(source.explain(Mistake::new(at, "this is not UTF-8", "save it as UTF-8")));
        }
        Ok(source)
    }

    pub(super) fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    pub(super) fn table(&self) -> Result<DeTable<'_>, Mistake> {
        DeTable::parse(&self.text).map(toml::Spanned::into_inner).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            let (_, line) = self.line_at(at);
            Mistake::new(at, error.message(), syntax_hint(line, error.message()))
        })
    }

    pub(super) fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        self.table()?;
        toml::from_str(&self.text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            let message = error.message();
            // Serde writes: unknown field `a`, expected one of `b`, `c`
            let mut quoted = message.split('`').skip(1).step_by(2);
            match (message.starts_with("unknown field"), quoted.next()) {
                (true, Some(key)) => Mistake::unknown_key(at, key, &quoted.collect::<Vec<_>>()),
                _ => {
                    Mistake::new(at, message, "text goes in quotes; numbers, true and false do not")
                }
            }
        })
    }

    pub(crate) fn explain(&self, mistake: Mistake) -> Error {
        let (line, text) = self.line_at(mistake.at);
        let excerpt = match text.trim() {
            "" => String::new(),
            text => format!("{line:>5} | {:.200}\n", printable(text)),
        };
        let problem = printable(&mistake.problem).into_owned();
        let suggestion = printable(&mistake.suggestion).into_owned();
        Error::Mistake { file: self.file.clone(), line, problem, excerpt, suggestion }
    }

    fn line_at(&self, at: usize) -> (usize, &str) {
        let index = self.text.bytes().take(at).filter(|byte| *byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default())
    }
}

fn syntax_hint(line: &str, message: &str) -> &'static str {
    if message.contains("duplicate") {
        "give each key once, and begin each editor with its own [[editor]] line"
    } else if line.contains('\\') {
        BACKSLASHES
    } else if line.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones (\")"
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii() || c == '\u{200b}') {
        "this line has a no-break or invisible space; type it again"
    } else {
        "write one `key = value` a line, with text in quotes and lists as [\"a\", \"b\"]"
    }
}

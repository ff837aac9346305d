//! What every command shares: the home, the output, and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Once;

use itertools::Itertools;
use playsync_protocol::api::RpcError;
use playsync_protocol::text::printable;
use serde::Serialize;
use serde_json::json;

use crate::client::{self, Client};
pub(crate) use crate::error::Usage;
use crate::node::build::Build;

pub(crate) struct Context {
    /// Absolute, since launched editors get it and run elsewhere.
    pub home: PathBuf,
    pub json: bool,
}

/// A failure whose JSON document has been printed already: exit status 1, and no second one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Reported(String);

impl Context {
    pub(super) fn new(home: Option<PathBuf>, json: bool) -> anyhow::Result<Self> {
        let home = home.or_else(playsync_editor::default_home);
        let home = home.ok_or(Usage::new("this user has no home folder; pass --home DIR"))?;
        Ok(Self { home: std::path::absolute(home)?, json })
    }

    /// Connects to the home's node, and says once if that is outdated.
    pub(crate) fn connect(&self) -> Result<Client, client::Error> {
        static CHECK: Once = Once::new();
        let client = Client::connect(&self.home)?;
        CHECK.call_once(|| {
            if let Some(outdated) = Build::check(&self.home) {
                let _ = writeln!(io::stderr(), "playsync: {}", printable_lines(&outdated));
            }
        });
        Ok(client)
    }

    /// Prints `document` on one line under `--json`, and otherwise `text`.
    pub(crate) fn report(&self, document: &impl Serialize, text: impl Display) -> io::Result<()> {
        let output = if self.json { json_line(document)? } else { printable_lines(&text) };
        // Unlike `println!`, this does not panic when the reader of a pipe has left.
        writeln!(io::stdout().lock(), "{output}")
    }
}

/// The end of a command that has `printed` its result. A reader that has closed the pipe must not
/// turn a `failure` into a success.
pub(super) fn conclude(printed: io::Result<()>, failure: Option<String>) -> anyhow::Result<()> {
    let Some(failure) = failure else { return Ok(printed?) };
    Err(Reported(failure).into())
}

/// Reports `error`, and returns the exit status that goes with it.
pub(super) fn fail(error: &anyhow::Error, json: bool) -> ExitCode {
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let message = format!("{error:#}");
    // With both outputs closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "playsync: {}", printable_lines(&message));
    if json && !error.is::<Reported>() {
        let line = json_line(&json!({"ok": false, "error": message}));
        let _ = line.and_then(|line| writeln!(io::stdout(), "{line}"));
    }
    let is_usage = error.is::<Usage>()
        || matches!(error.downcast_ref(), Some(crate::Error::Settings(_)))
        || matches!(error.downcast_ref(), Some(client::Error::Refused(refusal))
            if refusal.code == RpcError::INVALID_PARAMS);
    ExitCode::from(if is_usage { 2 } else { 1 })
}

fn printable_lines(text: &impl Display) -> String {
    one_a_line(text.to_string().lines())
}

/// Joins `lines`, so that a line break in a peer's text starts no line of its own.
pub(super) fn one_a_line(lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    lines.into_iter().map(|line| printable(line.as_ref()).into_owned()).join("\n")
}

/// JSON leaves C1 controls and reordering marks as they are, and a terminal obeys them.
fn json_line(document: &impl Serialize) -> io::Result<String> {
    let json = serde_json::to_string(document)?;
    if printable(&json) == json {
        return Ok(json);
    }
    let escape = |c: char| match c.to_string() {
        text if printable(&text) == text => text,
        _ => format!("\\u{:04x}", u32::from(c)),
    };
    Ok(json.chars().map(escape).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_holds_nothing_that_a_terminal_obeys_and_reads_back_whole() {
        let name = "é\u{1b}[2J\u{9b}\u{202e}";
        let line = json_line(&name).unwrap();
        assert_eq!(line, r#""é\u001b[2J\u009b\u202e""#);
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), name);
    }
}

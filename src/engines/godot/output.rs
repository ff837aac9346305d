//! What Godot writes about an error.

use playsync_protocol::errors::{ErrorKind, PlayError};

use crate::engines::output::trace::{self, Frame, Owner};
use crate::engines::output::{Message, is_exception};

const ADDON: &str = "res://addons/playsync/";
/// How a message begins, with or without `USER `. `None` is a warning.
const HEADINGS: [(&str, Option<ErrorKind>); 4] = [
    ("ERROR: ", Some(ErrorKind::Logged)),
    ("SCRIPT ERROR: ", Some(ErrorKind::Script)),
    ("SHADER ERROR: ", Some(ErrorKind::Logged)),
    ("WARNING: ", None),
];

pub(super) fn after_heading(line: &str) -> Option<(&str, Option<ErrorKind>)> {
    let line = line.strip_prefix("USER ").unwrap_or(line);
    HEADINGS.iter().find_map(|(heading, kind)| Some((line.strip_prefix(heading)?, *kind)))
}

/// A .NET trace counts only under a heading. Elsewhere the game printed what it caught.
pub(super) fn is_trace(line: &str, message: &Message) -> bool {
    let text = line.trim();
    let is_numbered = text.strip_prefix('[').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let is_frame = text.starts_with("at: ")
        || text.ends_with("backtrace (most recent call first):")
        || is_numbered && text.ends_with(')');
    trace::is_indented(line) && is_frame || message.has_heading && trace::is_dotnet(line)
}

pub(super) fn read_trace(line: &str, message: &mut Message) {
    if !message.has_heading || message.kind.is_none() {
        return;
    }
    if is_unloaded_script(&message.text, line) {
        message.kind = Some(ErrorKind::Script);
    } else if is_exception(&message.text) {
        // Godot logs a C# exception as it does any error. If the game caught and logged it,
        // the `at:` under the exception's own trace names the game's code.
        let is_in_game = Frame::parse(line).is_some_and(|frame| frame.owner() != Owner::Engine);
        if !message.has_trace && trace::is_dotnet(line) {
            message.kind = Some(ErrorKind::Script);
        } else if message.has_trace && line.trim().starts_with("at: ") && is_in_game {
            message.kind = Some(ErrorKind::Logged);
        }
    }
}

pub(super) fn bridge_fault(lines: &[&str], errors: &[PlayError]) -> Option<String> {
    let is_in_addon = |error: &&PlayError| {
        error.kind == ErrorKind::Script
            && error.file.as_ref().is_some_and(|file| file.starts_with(ADDON))
    };
    let says_so =
        |line: &&&str| line.contains(ADDON) && line.to_lowercase().contains("failed to load");
    let error = errors.iter().find(is_in_addon).map(PlayError::to_string);
    error.or_else(|| lines.iter().find(says_so).map(ToString::to_string))
}

/// Whether the error `text`, raised where `line` says, means that a script was not loaded or attached.
fn is_unloaded_script(text: &str, line: &str) -> bool {
    const LOADERS: [(&str, &[&str]); 3] = [
        ("gdscript.cpp", &["load_source_code", "instance_create", "_create_instance"]),
        ("csharp_script.cpp", &["load", "can_instantiate", "instance_create"]),
        ("object.cpp", &["set_script"]),
    ];
    let Some(origin) = Frame::parse(line).filter(|_| line.trim().starts_with("at: ")) else {
        return false;
    };
    let file = origin.file.rsplit(['/', '\\']).next().unwrap_or_default();
    // Some compilers put a function's class before its name.
    let function = origin.function.rsplit(':').next().unwrap_or_default();
    LOADERS.iter().any(|(name, functions)| *name == file && functions.contains(&function))
        // These come from functions that raise other errors too.
        || text.starts_with("Failed to instantiate an autoload")
        || text.ends_with("(expected type: Script)")
}

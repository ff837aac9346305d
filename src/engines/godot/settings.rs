//! Reads the few values of `project.godot` that a player needs before its engine starts.

use std::path::Path;

use super::PROJECT_FILE;
use crate::text_file;

/// The text that `key` has in `section`, if it is not empty.
pub(super) fn text(project: &Path, section: &str, key: &str) -> Option<String> {
    let settings = text_file::read(project.join(PROJECT_FILE)).ok()?;
    let mut current = "";
    let mut found = None;
    for line in settings.lines().map(str::trim) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            current = name;
        } else if let Some((name, value)) = line.split_once('=')
            && (current, name.trim()) == (section, key)
        {
            // Godot escapes a string as JSON does.
            found = serde_json::from_str::<String>(value).ok();
        }
    }
    found.filter(|text| !text.is_empty())
}

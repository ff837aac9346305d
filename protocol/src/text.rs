//! Keeps text from users and peers as text.

use std::borrow::Cow;

use crate::limits;

const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// Returns `text` with everything that a terminal would obey replaced.
///
/// Line breaks and tabs become spaces. Other control characters, and the marks
/// that reorder text, become U+FFFD.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_obeyed) {
        return Cow::Borrowed(text);
    }
    let replace = |c| match c {
        '\t' | '\n' | '\r' => ' ',
        c if is_obeyed(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    Cow::Owned(text.chars().map(replace).collect())
}

/// Cuts `text` to at most `bytes`, ending it with an ellipsis if anything was lost.
pub fn shorten(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8())));
        text.push('…');
        text.shrink_to_fit();
    }
}

/// Puts spaces in place of the line breaks in `text`, so that it cannot start a line of output.
pub fn join_lines(text: &mut String) {
    if text.contains(LINE_BREAKS) {
        *text = text.replace(LINE_BREAKS, " ");
    }
}

/// Makes `text` one line of at most `bytes`. Names and reasons pass through this as they enter.
pub fn fit_line(text: &mut String, bytes: usize) {
    join_lines(text);
    shorten(text, bytes);
}

/// Makes of `name` the stem of one file within its folder, on every system.
pub fn file_stem(name: &str) -> String {
    let stem = name.replace(|c: char| !c.is_alphanumeric() && !"-@#".contains(c), "_");
    let bare = stem.trim_end_matches(char::is_numeric).to_lowercase();
    let is_device = ["con", "prn", "aux", "nul", "com", "lpt"].contains(&bare.as_str());
    if is_device { stem + "_" } else { stem }
}

/// Checks that `name` can name a node, an editor, a session or a role.
pub fn check_name(name: &str) -> Result<(), InvalidName> {
    match name.len() {
        length if length > limits::NAME_BYTES => Err(InvalidName::TooLong(length)),
        _ if name.trim().is_empty() => Err(InvalidName::Empty),
        _ if name.contains(LINE_BREAKS) => Err(InvalidName::LineBreak),
        _ => Ok(()),
    }
}

/// Why a name was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidName {
    /// The name is empty or blank.
    #[error("must not be empty")]
    Empty,
    /// The name has this many bytes, which is too many.
    #[error("has {0} bytes; shorten it to {max}", max = limits::NAME_BYTES)]
    TooLong(usize),
    /// The name has a line break.
    #[error("must be one line")]
    LineBreak,
}

fn is_obeyed(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_reordering_marks_never_survive() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}b\nc"), "a\u{fffd}[2J\u{fffd}\u{fffd}b c");
        assert_eq!(printable("ゲーム é"), "ゲーム é");
    }

    #[test]
    fn shortening_keeps_whole_characters_within_the_bound() {
        let mut text = "ééééé".to_owned();
        shorten(&mut text, 8);
        assert_eq!(text, "éé…");
    }

    #[test]
    fn names_are_refused_just_past_the_limit() {
        assert_eq!(check_name(&"n".repeat(128)), Ok(()));
        assert_eq!(check_name(&"n".repeat(129)), Err(InvalidName::TooLong(129)));
        assert_eq!(check_name(" "), Err(InvalidName::Empty));
        assert_eq!(check_name("a\nb"), Err(InvalidName::LineBreak));
    }
}

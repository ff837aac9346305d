//! Text files as people save them: in UTF-8, or in any encoding that a byte-order mark names.

use std::path::Path;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8};

/// The file's text. What is not valid becomes the replacement character.
pub(crate) fn read(path: impl AsRef<Path>) -> io::Result<String> {
    Ok(UTF_8.decode(&fs::read(path)?).0.into_owned())
}

/// The byte-order mark, if any, and the rest. It is for bytes that are hashed or written back.
pub(crate) fn split_mark(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(Encoding::for_bom(bytes).map_or(0, |(_, length)| length))
}

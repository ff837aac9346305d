//! Copies a game's files to a joined machine, over any stream.
//!
//! The receiver asks for the sender's latest listing, and gets what has changed in it. It asks for
//! the files that it lacks, checks each against its hash, and only then changes the game's folder.

mod chunks;
mod contents;
mod filter;
mod folder;
mod frames;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod listing;
mod paths;
mod receive;
mod send;
#[cfg(test)]
mod tests;

pub(crate) use self::contents::Contents;
pub(crate) use self::folder::Folder;
pub(crate) use self::listing::Listing;
pub(crate) use self::receive::Receiver;
pub(crate) use self::send::serve;

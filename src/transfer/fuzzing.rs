//! Both ends of a stream, for the target in `fuzz/` that speaks for the other.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;

use playsync_node::joins::Scope;

use super::frames::{self, Change};
use super::listing::{Content, is_folder, version_of};
use super::{Contents, Folder, Listing, Receiver};
use crate::disk;

const SECRET: &str = "hunter2";

/// Reads `input` as what a sender says, to a node whose home is in the empty `folder`.
///
/// Its lines up to the first empty one are files, `NAME=CONTENT`, which are listed first and with the
/// right hashes, since mutation would never come upon those.
pub fn receive(folder: &Path, input: &[u8]) {
    let end = input.windows(2).position(|pair| pair == b"\n\n").unwrap_or(0);
    let (head, rest) = input.split_at(end);
    let head = String::from_utf8_lossy(head);
    let facts = folder.metadata().expect("the folder exists");
    let read = |text: &str| Content::read(&mut text.as_bytes(), &facts).expect("text can be read");
    let files = head.lines().filter_map(|line| line.split_once('='));
    let files: super::folder::Files = files.map(|(name, text)| (name.into(), read(text))).collect();
    let version = version_of(files.iter().map(|(name, content)| (&**name, *content)));
    let puts = files.iter().map(|(name, content)| Change::Put(name.clone(), *content));
    let mut replies = Vec::new();
    for change in puts.chain([Change::End(version)]) {
        frames::write(&mut replies, &change).expect("memory can be written");
    }
    replies.extend(rest.iter().skip(2));

    let home = folder.join("home");
    let mut received = Folder::new(&home);
    let mut receiver = Receiver::new(&replies[..], io::sink());
    if receiver.sync(&mut received, Scope::Whole, drop).is_ok() {
        let game = Folder::game_in(&home);
        for (name, content) in files.iter().filter(|(name, _)| !is_folder(name)) {
            let bytes = fs::read(game.join(&**name)).expect("a listed file has arrived");
            assert_eq!(read(&String::from_utf8_lossy(&bytes)), *content);
        }
        let _ = receiver.sync(&mut received, Scope::Scripts, drop);
    }
    received.clear().expect("what was received can be deleted");
    assert_eq!(disk::entries(&home).count(), 0, "a file has left its folder");
    assert!(disk::entries(folder).all(|entry| entry.path() == home), "a file has left the home");
}

/// Reads `input` as what a receiver says, to a node whose game is in the empty `folder`.
pub fn send(folder: &Path, input: &[u8]) {
    for (name, text) in [("a", "a".repeat(300).as_str()), (".env", SECRET)] {
        fs::write(folder.join(name), text).expect("the folder can be written");
    }
    let listing = Listing::empty(Contents::godot_project(folder)).refreshed(true);
    let listing = Arc::new(listing.expect("the files can be listed"));
    let mut replies = Vec::new();
    let _ = super::serve(&mut &*input, &mut replies, || Some(listing.clone()));
    assert!(!String::from_utf8_lossy(&replies).contains(SECRET), "a hidden file was sent");
}

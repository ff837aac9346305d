//! The received game on disk: `game`, which its players run, and `incoming` beside it.
//!
//! Files arrive in `incoming`. Once all have, a list of moves is written and then carried out, so a
//! node that is killed meanwhile leaves the next one the whole of one version.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use playsync_certs::stored;
use playsync_protocol::joins::describe_bytes;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3Default;

use super::contents::name_of;
use super::frames;
use super::listing::{Content, is_folder};
use crate::disk;
use crate::engines::godot::sending::is_reloaded;
use crate::project::changed_at;

const FOLDER: &str = "joined";
const GAME: &str = "game";
const INCOMING: &str = "incoming";
const MOVES: &str = "moves";
/// What a transfer leaves free, for new folders and the node's own files.
const LEFT_FREE: u64 = 8 << 20;

pub(super) type Files = BTreeMap<Box<str>, Content>;

pub(crate) struct Folder {
    root: PathBuf,
    /// What `game` held when it was last looked at or changed.
    held: BTreeMap<Box<str>, Held>,
    is_known: bool,
    /// The files in `incoming` that are known to be whole.
    arrived: HashSet<Slot>,
}

/// What a file is called in `incoming`: a digest of its name and its content.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Slot(u128);

#[derive(Clone, Copy)]
struct Held {
    /// Absent for a link, or whatever else is no plain file.
    content: Option<Content>,
    changed: SystemTime,
}

/// One step from one version to the next. The removals come first.
#[derive(Serialize, Deserialize)]
enum Move {
    Remove(Box<str>),
    Place(Box<str>, Content),
    End,
}

impl Folder {
    /// Where the players of a node with this `home` find their game.
    pub(crate) fn game_in(home: &Path) -> PathBuf {
        crate::project::normalize(home).join(FOLDER).join(GAME)
    }

    pub(crate) fn exists_in(home: &Path) -> bool {
        home.join(FOLDER).exists()
    }

    pub(crate) fn new(home: &Path) -> Self {
        let root = home.join(FOLDER);
        Self { root, held: BTreeMap::new(), is_known: false, arrived: HashSet::new() }
    }

    /// Carries out the moves that an earlier node has left.
    pub(crate) fn finish_moves(&mut self) -> Result<()> {
        let Ok(file) = File::open(self.root.join(MOVES)) else { return Ok(()) };
        let mut file = BufReader::new(file);
        self.is_known = false;
        match std::iter::from_fn(move || frames::read(&mut file).ok()).last() {
            Some(Move::End) => self.carry_out(),
            // A list that was cut short had not been begun.
            _ => remove(&self.root.join(MOVES)),
        }
    }

    /// Deletes all that was received.
    pub(crate) fn clear(&mut self) -> Result<()> {
        self.is_known = false;
        self.held.clear();
        self.arrived.clear();
        let removed = disk::unless_absent(fs::remove_dir_all(&self.root));
        removed.map(drop).with_context(disk::cannot("delete", &self.root))
    }

    /// Has the next [`Folder::look`] be thorough.
    pub(super) fn doubt(&mut self) {
        self.is_known = false;
    }

    /// Finds out what `game` holds, unless that is known. Only files that have changed are read.
    pub(super) fn look(&mut self) -> Result<()> {
        if self.is_known {
            return Ok(());
        }
        for part in [GAME, INCOMING] {
            stored::create_folder(&self.root.join(part))?;
        }
        let game = self.root.join(GAME);
        let mut earlier = std::mem::take(&mut self.held);
        for entry in WalkDir::new(&game).into_iter().flatten() {
            let name = name_of(entry.path().strip_prefix(&game)?);
            let Some((name, facts)) = name.zip(entry.metadata().ok()) else { continue };
            let changed = changed_at(&facts);
            if facts.is_dir() {
                if entry.depth() > 0 && disk::entries(entry.path()).next().is_none() {
                    let held = Held { content: Some(Content::FOLDER), changed };
                    self.held.insert(format!("{name}/").into(), held);
                }
                continue;
            }
            let known = earlier.remove(name.as_str()).filter(|known| known.changed == changed);
            let read = || Content::read(&mut File::open(entry.path()).ok()?, &facts).ok();
            let content =
                known.and_then(|known| known.content).filter(|known| known.size == facts.len());
            let content = content.or_else(|| facts.is_file().then(read)?);
            self.held.insert(name.into(), Held { content, changed });
        }
        self.is_known = true;
        Ok(())
    }

    /// Makes ready for the `wanted` files, and returns those that have yet to arrive.
    pub(super) fn expect<'a>(&mut self, wanted: &'a Files) -> Result<Vec<(&'a str, Content)>> {
        let mut missing: Vec<_> =
            self.lacking(wanted).filter(|(name, _)| !is_folder(name)).collect();
        let slots: HashSet<_> =
            missing.iter().map(|(name, content)| Slot::of(name, *content)).collect();
        let mut present = 0;
        for entry in disk::entries(self.root.join(INCOMING)) {
            match Slot::at(&entry.path()).is_some_and(|slot| slots.contains(&slot)) {
                true => present += entry.metadata().map_or(0, |facts| facts.len()),
                false => remove(&entry.path())?,
            }
        }
        self.arrived.retain(|slot| slots.contains(slot));
        let needed = missing.iter().map(|(_, content)| content.size).sum::<u64>();
        let needed = needed.saturating_sub(present);
        let free = fs4::available_space(&self.root).unwrap_or(u64::MAX).saturating_sub(LEFT_FREE);
        ensure!(
            needed <= free,
            "the joined machine's disk is full; free {} for {}",
            describe_bytes(needed - free),
            self.root.display()
        );
        missing.retain(|(name, content)| !self.arrived.contains(&Slot::of(name, *content)));
        self.copy_moved(&missing);
        Ok(missing)
    }

    /// Where the file `name` with this `content` arrives.
    pub(super) fn place_for(&self, name: &str, content: Content) -> PathBuf {
        self.root.join(INCOMING).join(format!("{:032x}", Slot::of(name, content).0))
    }

    /// The file `name` in the game as it is, if that is a plain one.
    pub(super) fn present(&self, name: &str) -> Option<PathBuf> {
        self.held.get(name)?.content.map(|_| self.root.join(GAME).join(name))
    }

    pub(super) fn note_arrived(&mut self, name: &str, content: Content) {
        self.arrived.insert(Slot::of(name, content));
    }

    pub(super) fn holds(&self, wanted: &Files) -> bool {
        self.held.len() == wanted.len() && self.lacking(wanted).next().is_none()
    }

    /// Makes `game` hold the `wanted` files, all of which have arrived, and no others.
    pub(super) fn replace(&mut self, wanted: &Files) -> Result<()> {
        if self.holds(wanted) {
            return Ok(());
        }
        self.write_moves(wanted).with_context(disk::cannot("write", &self.root.join(MOVES)))?;
        self.carry_out().inspect_err(|_| self.doubt())
    }

    /// The `wanted` files that `game` does not hold.
    pub(super) fn lacking<'a>(
        &self,
        wanted: &'a Files,
    ) -> impl Iterator<Item = (&'a str, Content)> {
        let is_held = |name: &str, content: Content| {
            let is_executable = content.is_executable && cfg!(unix);
            let held = self.held.get(name).and_then(|held| held.content);
            held == Some(Content { is_executable, ..content })
        };
        let all = wanted.iter().map(|(name, content)| (&**name, *content));
        all.filter(move |(name, content)| !is_held(name, *content))
    }

    /// A file that was moved or copied need not be sent again. Its hash is checked like any other's.
    fn copy_moved(&self, missing: &[(&str, Content)]) {
        let is_new = |(name, _): &&(&str, Content)| !self.held.contains_key(*name);
        if self.held.is_empty() || !missing.iter().any(|file| is_new(&file)) {
            return;
        }
        let held = self.held.iter();
        let by_hash: HashMap<_, _> =
            held.filter_map(|(name, held)| Some((held.content?.hash, name))).collect();
        for (name, content) in missing.iter().filter(is_new) {
            let place = self.place_for(name, *content);
            if let Some(old) = by_hash.get(&content.hash).and_then(|old| self.present(old))
                && old
                    .metadata()
                    .is_ok_and(|old| disk::is_executable(&old) == content.is_executable)
                && !place.exists()
            {
                // If this fails, the file is sent.
                let _ = fs::copy(old, place);
            }
        }
    }

    fn write_moves(&self, wanted: &Files) -> io::Result<()> {
        let strays = self.held.keys().filter(|name| !wanted.contains_key(*name));
        // A running game reloads a script at once, and with it what that names.
        let others = self.lacking(wanted).filter(|(name, _)| !is_reloaded(name));
        let scripts = self.lacking(wanted).filter(|(name, _)| is_reloaded(name));
        let places = others.chain(scripts).map(|(name, content)| Move::Place(name.into(), content));
        let mut file = BufWriter::new(File::create(self.root.join(MOVES))?);
        for step in strays.cloned().map(Move::Remove).chain(places).chain([Move::End]) {
            frames::write(&mut file, &step)?;
        }
        file.flush()
    }

    /// Carries out the list of moves, which is whole.
    fn carry_out(&mut self) -> Result<()> {
        let (game, list) = (self.root.join(GAME), self.root.join(MOVES));
        let mut moves =
            BufReader::new(File::open(&list).with_context(disk::cannot("read", &list))?);
        let mut made = game.clone();
        loop {
            match frames::read(&mut moves).with_context(disk::cannot("read", &list))? {
                Move::Remove(name) => {
                    let path = game.join(name.trim_end_matches('/'));
                    let folder =
                        if is_folder(&name) { &path } else { path.parent().unwrap_or(&game) };
                    if make_folders(&game, folder, false)? {
                        if !is_folder(&name) {
                            remove(&path)?;
                        }
                        let mut folders = folder.ancestors().take_while(|folder| *folder != game);
                        folders.all(|folder| fs::remove_dir(folder).is_ok());
                    }
                    self.held.remove(&name);
                }
                Move::Place(name, content) if is_folder(&name) => {
                    make_folders(&game, &game.join(name.trim_end_matches('/')), true)?;
                    let held = Held { content: Some(content), changed: SystemTime::UNIX_EPOCH };
                    self.held.insert(name, held);
                }
                Move::Place(name, content) => {
                    let from = self.place_for(&name, content);
                    let path = game.join(&*name);
                    if path.parent() != Some(&made) {
                        made = path.parent().unwrap_or(&game).to_owned();
                        make_folders(&game, &made, true)?;
                    }
                    self.arrived.remove(&Slot::of(&name, content));
                    if let Some(facts) =
                        place(&from, &path).with_context(disk::cannot("write", &path))?
                    {
                        let content =
                            Some(Content { is_executable: disk::is_executable(&facts), ..content });
                        self.held.insert(name, Held { content, changed: changed_at(&facts) });
                    }
                }
                Move::End => return remove(&list),
            }
        }
    }
}

impl Slot {
    fn of(name: &str, content: Content) -> Self {
        let mut hasher = Xxh3Default::new();
        hasher.update(&content.hash);
        hasher.update(&[content.is_executable.into()]);
        hasher.update(name.as_bytes());
        Self(hasher.digest128())
    }

    fn at(place: &Path) -> Option<Self> {
        u128::from_str_radix(place.file_name()?.to_str()?, 16).ok().map(Self)
    }
}

/// Says whether the folders from `game` down to `path` are real ones, and no links. If it `may_make`
/// them, whatever is in their way goes.
fn make_folders(game: &Path, path: &Path, may_make: bool) -> Result<bool> {
    let folders = path.ancestors().take_while(|folder| *folder != game);
    for folder in folders.collect::<Vec<_>>().into_iter().rev() {
        if !folder.symlink_metadata().is_ok_and(|facts| facts.is_dir()) {
            if !may_make {
                return Ok(false);
            }
            remove(folder)?;
            fs::create_dir(folder).with_context(disk::cannot("create", folder))?;
        }
    }
    Ok(true)
}

/// Moves a file over whatever is at `path`. One that is not there was moved by an earlier node.
fn place(from: &Path, path: &Path) -> io::Result<Option<Metadata>> {
    let moved = match fs::rename(from, path) {
        Err(_) if path.is_dir() && from.exists() => {
            fs::remove_dir_all(path).and_then(|()| fs::rename(from, path))
        }
        moved => moved,
    };
    disk::unless_absent(moved.and_then(|()| path.symlink_metadata()))
}

/// Removes a file or a link. To Windows, a link to a folder is a folder.
fn remove(path: &Path) -> Result<()> {
    let removed = fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error));
    disk::unless_absent(removed).map(drop).with_context(disk::cannot("delete", path))
}

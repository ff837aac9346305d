//! The receiver's end of a stream.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use playsync_node::joins::{Progress, Scope, SyncError, Synced, Version};
use xxhash_rust::xxh3::Xxh3Default;

use super::chunks::{self, MOST_CHUNKS};
use super::folder::{Files, Folder};
use super::frames::{self, BLOCK_BYTES, Change, Piece, Request, Want};
use super::listing::{Content, check_limits, is_folder, version_of};
use super::paths;
use crate::engines::godot::saves::System;
use crate::engines::godot::sending::is_reloaded;

/// The most files in one request.
const BATCH: usize = 2048;

/// One stream. After any error but [`SyncError::Stale`] it is of no further use.
pub(crate) struct Receiver<R, W> {
    replies: R,
    requests: W,
    /// The sender's listing, as it was last asked for.
    listing: Files,
    block: Vec<u8>,
    packed: Vec<u8>,
}

/// A file that has been asked for.
struct Awaited<'a> {
    name: &'a str,
    content: Content,
    place: PathBuf,
    offset: u64,
    /// The older file of that name, and where each of its chunks is.
    old: Option<PathBuf>,
    chunks: Vec<(u64, u64)>,
}

/// A file in `incoming`, and the hash of what it holds.
struct Arrival {
    file: File,
    hasher: Xxh3Default,
    left: u64,
}

impl<R: Read, W: Write> Receiver<R, W> {
    pub(crate) fn new(replies: R, requests: W) -> Self {
        Self {
            replies,
            requests,
            listing: Files::new(),
            block: vec![0; BLOCK_BYTES],
            packed: Vec::new(),
        }
    }

    /// Brings `folder` to the sender's latest listing, as far as `scope` allows.
    pub(crate) fn sync(
        &mut self,
        folder: &mut Folder,
        scope: Scope,
        mut report: impl FnMut(Progress),
    ) -> Result<Synced, SyncError> {
        self.ask(&Request::List)?;
        if scope == Scope::Checked {
            folder.doubt();
        }
        let version = self.read_listing()?;
        folder.look().map_err(failed)?;
        let listing = std::mem::take(&mut self.listing);
        let placed = self.fetch(&listing, folder, &mut report).and_then(|()| {
            let has_script = || folder.lacking(&listing).any(|(name, _)| is_reloaded(name));
            if scope == Scope::Scripts && !has_script() {
                return Ok(folder.holds(&listing));
            }
            folder.replace(&listing).map(|()| true).map_err(failed)
        });
        self.listing = listing;
        placed.map(|is_placed| Synced { version, is_placed }).inspect_err(|_| folder.doubt())
    }

    fn ask(&mut self, request: &Request) -> Result<(), SyncError> {
        frames::write(&mut self.requests, request).and_then(|()| self.requests.flush()).map_err(cut)
    }

    /// Takes in what has changed, and checks all of it before any file is written.
    fn read_listing(&mut self) -> Result<Version, SyncError> {
        let mut has_new_names = false;
        let version = loop {
            match frames::read(&mut self.replies).map_err(cut)? {
                Change::Put(name, content) => {
                    paths::check_name(&name, System::THIS).map_err(failed)?;
                    if is_folder(&name) && content != Content::FOLDER {
                        return Err(garbled());
                    }
                    has_new_names |= self.listing.insert(name, content).is_none();
                    // The files that have gone may come last.
                    check_limits(self.listing.len() / 2, content.size).map_err(failed)?;
                }
                Change::Remove(name) => _ = self.listing.remove(&name),
                Change::End(version) => break version,
            }
        };
        let bytes = self.listing.values().map(|content| content.size).sum();
        check_limits(self.listing.len(), bytes).map_err(failed)?;
        if has_new_names {
            let names = self.listing.keys().map(|name| &**name);
            paths::check_apart(names, System::THIS).map_err(failed)?;
        }
        let files = self.listing.iter().map(|(name, content)| (&**name, *content));
        if version == version_of(files) { Ok(version) } else { Err(garbled()) }
    }

    fn fetch(
        &mut self,
        listing: &Files,
        folder: &mut Folder,
        report: &mut impl FnMut(Progress),
    ) -> Result<(), SyncError> {
        let missing = folder.expect(listing).map_err(failed)?;
        let total = missing.iter().map(|(_, content)| content.size).sum();
        let mut progress = Progress { done: 0, total };
        let mut missing = missing.into_iter().peekable();
        let mut stale = None;
        while missing.peek().is_some() {
            let mut wants = Vec::new();
            let mut batch = Vec::new();
            let mut chunks = 0;
            while let Some((name, content)) =
                missing.next_if(|_| batch.len() < BATCH && chunks < MOST_CHUNKS)
            {
                let (want, awaited) = Awaited::new(name, content, folder);
                chunks += want.chunks.len();
                wants.push(want);
                batch.push(awaited);
            }
            self.ask(&Request::Files(wants))?;
            for awaited in batch {
                let is_whole = self.read_file(&awaited, |bytes| {
                    progress.done += bytes;
                    report(progress);
                })?;
                if is_whole {
                    folder.note_arrived(awaited.name, awaited.content);
                } else {
                    fs::remove_file(&awaited.place).map_err(|error| awaited.unwritten(error))?;
                    stale = Some(awaited.name);
                }
            }
        }
        stale.map_or(Ok(()), |name| Err(SyncError::Stale(name.to_owned())))
    }

    /// Says whether what has arrived is the file that was listed.
    fn read_file(
        &mut self,
        awaited: &Awaited,
        mut count: impl FnMut(u64),
    ) -> Result<bool, SyncError> {
        let unwritten = |error| awaited.unwritten(error);
        let mut arrival = Arrival::open(awaited).map_err(unwritten)?;
        let mut old = awaited.old.as_ref().and_then(|old| File::open(old).ok());
        count(awaited.offset);
        loop {
            let written = match frames::read(&mut self.replies).map_err(cut)? {
                Piece::Bytes { length, is_compressed } => {
                    let bytes = self.read_bytes(length, is_compressed)?;
                    arrival.write_all(bytes).map(|()| bytes.len() as u64)
                }
                Piece::Chunk(place) => {
                    let (start, length) = *awaited.chunks.get(place).ok_or_else(garbled)?;
                    let Some(old) = &mut old else { continue };
                    let found = old.seek(SeekFrom::Start(start));
                    found.and_then(|_| io::copy(&mut old.take(length), &mut arrival))
                }
                Piece::End => break,
            };
            count(written.map_err(unwritten)?);
        }
        Ok(arrival.left == 0 && arrival.hasher.digest128().to_le_bytes() == awaited.content.hash)
    }

    fn read_bytes(&mut self, length: usize, is_compressed: bool) -> Result<&[u8], SyncError> {
        if length > BLOCK_BYTES {
            return Err(garbled());
        }
        self.packed.resize(BLOCK_BYTES, 0);
        let packed = &mut self.packed[..length];
        self.replies.read_exact(packed).map_err(cut)?;
        if !is_compressed {
            return Ok(packed);
        }
        let length =
            lz4_flex::block::decompress_into(packed, &mut self.block).map_err(|_| garbled())?;
        Ok(&self.block[..length])
    }
}

impl<'a> Awaited<'a> {
    fn new(name: &'a str, content: Content, folder: &Folder) -> (Want, Self) {
        let place = folder.place_for(name, content);
        let offset = place.metadata().map_or(0, |facts| facts.len()).min(content.size);
        let old = folder.present(name).filter(|_| content.size - offset >= chunks::LEAST_BYTES);
        let mut want = Want { name: name.to_owned(), offset, chunks: Vec::new() };
        let mut chunks = Vec::new();
        let mut start = 0;
        if let Some(file) = old.as_ref().and_then(|old| File::open(old).ok()) {
            let all = chunks::split(file, content.size).map_while(Result::ok);
            for (id, chunk) in all.take(MOST_CHUNKS) {
                want.chunks.push(id);
                chunks.push((start, chunk.len() as u64));
                start += chunk.len() as u64;
            }
        }
        (want, Self { name, content, place, offset, old, chunks })
    }

    fn unwritten(&self, error: io::Error) -> SyncError {
        let fix =
            if error.kind() == io::ErrorKind::StorageFull { "; free some space there" } else { "" };
        SyncError::Failed(format!("the joined machine cannot store {}: {error}{fix}", self.name))
    }
}

impl Arrival {
    /// Opens it at the end of what has arrived before.
    fn open(awaited: &Awaited) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        if awaited.content.is_executable {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
        }
        let file = options.read(true).write(true).create(true).open(&awaited.place)?;
        let mut hasher = Xxh3Default::new();
        if awaited.offset > 0 {
            file.set_len(awaited.offset)?;
            io::copy(&mut &file, &mut hasher)?;
        }
        Ok(Self { file, hasher, left: awaited.content.size - awaited.offset })
    }
}

impl Write for Arrival {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() as u64 > self.left {
            return Err(io::Error::other("more came than was listed"));
        }
        let written = self.file.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.left -= written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn failed(error: anyhow::Error) -> SyncError {
    SyncError::Failed(format!("{error:#}"))
}

fn cut(error: io::Error) -> SyncError {
    if error.kind() == io::ErrorKind::InvalidData { garbled() } else { SyncError::Cut }
}

fn garbled() -> SyncError {
    SyncError::Failed(
        "what was sent makes no sense; install one release on both machines".to_owned(),
    )
}

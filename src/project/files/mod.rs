//! Lists the files that make up a game, with a hash of each.

mod rules;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use playsync_node::files::{self, Listing, Scan};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

pub(crate) use self::rules::{IGNORE_FILE, Rules, repository_of};
pub(crate) use self::walk::patterns;
use self::walk::{Found, Standing, find};
use crate::{engines, text_file};

/// The hashes of one project's files as they were last read, in the order of their names.
#[derive(Default)]
pub(crate) struct Hashes(Vec<Known>);

struct Known {
    name: String,
    version: Version,
    hash: u64,
}

/// A game's files as they were at one moment, known without reading them.
pub(crate) struct Versions(BTreeMap<String, Version>);

/// A file's size, and when it last changed.
type Version = (u64, SystemTime);

impl Hashes {
    /// Lists the project in `folder`, and reads only the files that have changed.
    pub(crate) fn list(&mut self, folder: &Path, engine: &str) -> Result<Listing> {
        self.read(folder, engine).map(Listing::new)
    }

    fn read(&mut self, folder: &Path, engine: &str) -> Result<Vec<(String, u64)>> {
        let is_folder = folder.is_absolute() && folder.is_dir();
        ensure!(is_folder, "it is not a folder that this node can see");
        let began = SystemTime::now();
        let found = find(folder, engine)?;
        let engine = engines::named(engine);
        let mut before =
            std::mem::replace(&mut self.0, Vec::with_capacity(found.len())).into_iter();
        let mut listed = Vec::with_capacity(found.len());
        for (name, Found { path, version, standing }) in found {
            let mut known = None;
            while before.as_slice().first().is_some_and(|next| next.name <= name) {
                known =
                    before.next().filter(|known| known.version == version && known.name == name);
            }
            let hash = match (&known, engine.filter(|engine| engine.asset_of(&name).is_some())) {
                (Some(known), _) => Ok(known.hash),
                (_, Some(engine)) => {
                    engine.import_settings(&path).map(|text| xxh3_64(text.as_bytes()))
                }
                _ => hash(&path),
            };
            // One that has gone or cannot be read is as good as missing to the game too.
            let Ok(hash) = hash else { continue };
            if known.is_some() || is_settled(version.1, began) {
                self.0.push(known.unwrap_or_else(|| Known { name: name.clone(), version, hash }));
            }
            listed.push((name, files::content(hash, standing == Standing::Optional)));
        }
        Ok(listed)
    }
}

impl Versions {
    /// A game that cannot be listed has no files.
    pub(crate) fn read(game: &Scan) -> Self {
        let found = find(&game.folder, &game.engine).unwrap_or_default().into_iter();
        let compared = found.filter(|(_, file)| file.standing == Standing::Compared);
        Self(compared.map(|(name, file)| (name, file.version)).collect())
    }

    /// The first file that was added, changed or removed since `before`.
    pub(crate) fn first_change_from(&self, before: &Self) -> Option<String> {
        let names = self.0.keys().chain(before.0.keys());
        names.filter(|name| self.0.get(*name) != before.0.get(*name)).min().cloned()
    }
}

/// Carriage returns and a byte-order mark do not count in text. As in git, a file is text if it
/// has no NUL near its start.
fn hash(path: &Path) -> io::Result<u64> {
    let mut reader = BufReader::new(File::open(path)?);
    let mut hasher = Xxh3Default::new();
    let start = reader.fill_buf()?;
    let is_text = !start.contains(&0);
    let mark = if is_text { text_file::split_mark(start).0.len() } else { 0 };
    reader.consume(mark);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        for piece in bytes.split(|byte| is_text && *byte == b'\r') {
            hasher.update(piece);
        }
        let length = bytes.len();
        reader.consume(length);
    }
    Ok(hasher.digest())
}

/// Whether a further change would give the file another time. FAT counts in steps of two seconds.
pub(crate) fn is_settled(changed: SystemTime, now: SystemTime) -> bool {
    let nanos = changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_nanos();
    changed + Duration::from_millis(if nanos == 0 { 2000 } else { 50 }) < now
}

/// When the file last changed here. A copied or unpacked file keeps its older time of modification.
#[cfg(unix)]
pub(crate) fn changed_at(file: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

#[cfg(not(unix))]
pub(crate) fn changed_at(file: &Metadata) -> SystemTime {
    file.modified().ok().max(file.created().ok()).unwrap_or(SystemTime::UNIX_EPOCH)
}

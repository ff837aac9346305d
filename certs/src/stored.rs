//! The one way in which playsync reads and writes its own files.
//!
//! A file is a JSON object with a `version`. It is written beside its place and
//! then renamed, so a crash or a full disk leaves the old contents. Only its
//! owner can read it. One that cannot be understood is reported, never replaced.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::NamedTempFile;

mod platform;

/// No file of ours comes near this; one that does is not read into memory.
const MAX_BYTES: u64 = 16 << 20;

/// The contents of a file: a struct, which need not have a `version` field itself.
pub trait Stored: Serialize + DeserializeOwned {
    /// The version that this release writes, and the newest that it reads.
    const VERSION: u32 = 1;
    /// What to do when the file is damaged, such as "delete it".
    const FIX: &'static str;
}

/// Why a file could not be used. The message names the file, the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// The system would not let it be read.
    #[error("cannot read {}: {cause}{}", path.display(), advice(cause))]
    Read { path: PathBuf, cause: io::Error },
    /// It could not be written, and is as it was.
    #[error("cannot write {}: {cause}{}", path.display(), advice(cause))]
    Write { path: PathBuf, cause: io::Error },
    /// Its contents make no sense.
    #[error("{} is damaged ({cause}) and was left as it is; {fix}", path.display())]
    Damaged { path: PathBuf, cause: String, fix: &'static str },
    /// A later release wrote it.
    #[error(
        "{} has version {found}, and this playsync reads up to {known}; upgrade playsync",
        path.display()
    )]
    Newer { path: PathBuf, found: u64, known: u32 },
}

/// Keeps other processes from changing a file, until it is dropped. See [`lock`].
#[derive(Debug)]
#[must_use]
pub struct Lock {
    _file: File,
}

/// Reads the file at `path`, if there is one.
pub fn read<T: Stored>(path: &Path) -> Result<Option<T>, Error> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }

    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(Error::Read { path: path.to_owned(), cause }),
        Ok(length) if length as u64 > MAX_BYTES => return Err(damaged::<T>(path, "too large")),
        Ok(_) => {}
    }
    let (json, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(damaged::<T>(path, "not UTF-8"));
    }
    let Header { version } =
        serde_json::from_str(&json).map_err(|error| damaged::<T>(path, error))?;
    if version > T::VERSION.into() {
        return Err(Error::Newer { path: path.to_owned(), found: version, known: T::VERSION });
    }
    serde_json::from_str(&json).map(Some).map_err(|cause| damaged::<T>(path, cause))
}

/// Replaces the file at `path`, whatever it holds: [`read`] it first, and write
/// only if that succeeded. Missing folders are made.
pub fn write<T: Stored>(path: &Path, value: &T) -> Result<(), Error> {
    let result = encode(value).and_then(|bytes| platform::replace(stage(path, &bytes)?, path));
    result.map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

/// Waits until no other process or thread holds the lock of `path`, and takes it.
///
/// Readers need none. It is for a read and a write that must not be parted.
pub fn lock(path: &Path) -> Result<Lock, Error> {
    // The file itself is replaced by every write, so it cannot bear the lock.
    let take = || {
        platform::create_folder(folder(path))?;
        let file = platform::open_private(&path.with_extension("lock"))?;
        file.lock().map(|()| Lock { _file: file })
    };
    take().map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

/// Makes a folder and its missing parents, for their owner alone.
pub fn create_folder(path: &Path) -> Result<(), Error> {
    platform::create_folder(path).map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

/// Renames the file to the first free `NAME.old`, `NAME.old2` and so on, and
/// returns that path, unless there was no file.
pub fn set_aside(path: &Path) -> Result<Option<PathBuf>, Error> {
    let mut aside = path.with_added_extension("old");
    let mut number = 1;
    while aside.exists() {
        number += 1;
        aside = path.with_added_extension(format!("old{number}"));
    }
    match fs::rename(path, &aside) {
        Ok(()) => Ok(Some(aside)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Write { path: path.to_owned(), cause }),
    }
}

/// The error for a file that parses as a `T`, but whose values are wrong.
pub fn damaged<T: Stored>(path: &Path, cause: impl ToString) -> Error {
    let mut cause = playsync_protocol::text::printable(&cause.to_string()).into_owned();
    playsync_protocol::text::shorten(&mut cause, 200);
    Error::Damaged { path: path.to_owned(), cause, fix: T::FIX }
}

fn encode<T: Stored>(value: &T) -> io::Result<Vec<u8>> {
    let Value::Object(mut fields) = serde_json::to_value(value)? else {
        return Err(io::Error::other("only a struct can be stored"));
    };
    fields.insert("version".to_owned(), T::VERSION.into());
    fields.sort_keys();
    let mut bytes = serde_json::to_vec_pretty(&fields)?;
    bytes.push(b'\n');
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// Writes `bytes` to an owner-only file beside `path`, which goes if it is dropped.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    platform::create_folder(folder(path))?;
    let mut staged = tempfile::Builder::new().make_in(folder(path), platform::create_private)?;
    staged.as_file_mut().write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn advice(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded => "; free some space and try again",
        PermissionDenied => "; give this user access to it, or choose another --home",
        ReadOnlyFilesystem | NotADirectory | AlreadyExists => "; choose another --home",
        IsADirectory => "; move that folder away",
        _ => "",
    }
}

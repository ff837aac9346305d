//! The sender's files at one moment, each with its hash.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use playsync_node::joins::Version;
use playsync_protocol::joins::describe_bytes;
use playsync_protocol::limits;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::Contents;
use super::filter::{Filter, Ignored};
use crate::disk;
use crate::project::{IGNORE_FILE, changed_at, is_settled};

/// How much of the files that have just changed is kept in memory. A game that keeps writing to one
/// would otherwise never let it be sent as it was listed.
const KEPT_BYTES: u64 = 16 << 20;
/// How often the files are read while they keep changing.
const PASSES: usize = 4;
/// A file's time can be this far behind the clock.
const CLOCK_STEP: Duration = Duration::from_millis(20);

/// What makes two files the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Content {
    pub size: u64,
    pub hash: [u8; 16],
    pub is_executable: bool,
}

#[derive(Debug)]
pub(super) struct Listed {
    pub name: Box<str>,
    pub content: Content,
    /// When it last changed, unless a further change might have kept that time.
    changed: Option<SystemTime>,
    imports: Box<[Box<str>]>,
    pub kept: Option<Box<[u8]>>,
}

#[derive(Debug)]
pub(crate) struct Listing {
    contents: Contents,
    /// In the order of their names, empty folders among them. Listings share those that have not changed.
    pub(super) files: Vec<Arc<Listed>>,
    pub version: Version,
    ignored: Ignored,
}

/// One reading of all the files.
struct Pass<'a> {
    earlier: &'a Listing,
    began: SystemTime,
    files: Vec<Arc<Listed>>,
    bytes: u64,
    kept_bytes: u64,
    /// Whether anything changed after it began, so that it may have seen two states.
    is_disturbed: bool,
}

impl Listing {
    pub(crate) fn empty(contents: Contents) -> Self {
        Self {
            contents,
            files: Vec::new(),
            version: Version::default(),
            ignored: Ignored::default(),
        }
    }

    /// The names and the size of the files of `contents`, without hashing them.
    pub(crate) fn measure(contents: &Contents) -> Result<(Vec<String>, u64)> {
        let mut sizes = BTreeMap::new();
        contents.walk(&mut Filter::new(contents, Ignored::default())?, |name, facts| {
            for import in contents.imports_of(name).unwrap_or_default() {
                let facts = contents.path_of(&import).metadata();
                sizes.extend(facts.map(|facts| (import.into(), facts.len())));
            }
            sizes.extend(facts.is_file().then(|| (name.to_owned(), facts.len())));
            check_limits(sizes.len(), 0)
        })?;
        let bytes = sizes.values().sum();
        check_limits(0, bytes).map(|()| (sizes.into_keys().collect(), bytes))
    }

    pub(crate) fn contents(&self) -> &Contents {
        &self.contents
    }

    /// The number of files, and their size.
    pub(crate) fn amount(&self) -> (u64, u64) {
        let files = self.files.iter().filter(|file| !is_folder(&file.name));
        (files.clone().count() as u64, files.map(|file| file.content.size).sum())
    }

    /// The files as they are now. Only those that have changed are read. What was ignored before
    /// still is, unless it `may_relax`.
    pub(crate) fn refreshed(&self, may_relax: bool) -> Result<Self> {
        let (mut latest, mut is_disturbed) = Pass::run(self, may_relax)?;
        for _ in 1..PASSES {
            if !is_disturbed {
                break;
            }
            let (next, again) = Pass::run(&latest, false)?;
            is_disturbed = again && next.version != latest.version;
            latest = next;
        }
        Ok(latest)
    }

    pub(super) fn find(&self, name: &str) -> Option<&Arc<Listed>> {
        let place = self.files.binary_search_by(|file| (*file.name).cmp(name)).ok()?;
        self.files.get(place)
    }

    /// The bytes of `file` from `offset` on, up to its listed size.
    pub(super) fn open<'a>(&self, file: &'a Listed, offset: u64) -> io::Result<Box<dyn Read + 'a>> {
        let offset = offset.min(file.content.size);
        if let Some(kept) = &file.kept {
            return Ok(Box::new(&kept[offset as usize..]));
        }
        let mut open = File::open(self.contents.path_of(&file.name))?;
        open.seek(SeekFrom::Start(offset))?;
        Ok(Box::new(open.take(file.content.size - offset)))
    }
}

impl<'a> Pass<'a> {
    fn run(earlier: &'a Listing, may_relax: bool) -> Result<(Listing, bool)> {
        let contents = earlier.contents.clone();
        let files = Vec::with_capacity(earlier.files.len());
        let began = SystemTime::now();
        let mut pass = Self { earlier, began, files, bytes: 0, kept_bytes: 0, is_disturbed: false };
        let mut filter = Filter::new(&contents, earlier.ignored.lasting(may_relax))?;
        contents.walk(&mut filter, |name, facts| pass.add(name, facts))?;
        let Self { mut files, is_disturbed, .. } = pass;
        files.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        // A folder is listed only if nothing in it is, which would come right after it.
        files.dedup_by(|later, earlier| {
            let is_within = is_folder(&earlier.name) && later.name.starts_with(&*earlier.name);
            if is_within {
                std::mem::swap(later, earlier);
            }
            is_within || later.name == earlier.name
        });
        let version = version_of(files.iter().map(|file| (&*file.name, file.content)));
        Ok((Listing { contents, files, version, ignored: filter.ignored }, is_disturbed))
    }

    fn add(&mut self, name: &str, facts: &Metadata) -> Result<()> {
        let changed = changed_at(facts);
        self.is_disturbed |= changed + CLOCK_STEP >= self.began && changed <= SystemTime::now();
        if facts.is_dir() && !name.is_empty() {
            let name = format!("{name}/").into();
            let folder = Listed {
                name,
                content: Content::FOLDER,
                changed: None,
                imports: [].into(),
                kept: None,
            };
            self.files.push(Arc::new(folder));
        }
        if !facts.is_file() {
            return Ok(());
        }
        self.bytes += facts.len();
        check_limits(self.files.len() + 1, self.bytes)?;
        let contents = &self.earlier.contents;
        let known = self.earlier.find(name);
        let file = match known.filter(|known| known.is_still(facts)) {
            Some(known) if known.kept.is_none() => known.clone(),
            _ => {
                let read = disk::unless_absent(self.read(name, facts, known));
                let why =
                    || format!("cannot read {name}; if it is not needed, list it in {IGNORE_FILE}");
                let Some(file) = read.with_context(why)? else { return Ok(()) };
                Arc::new(file)
            }
        };
        self.files.push(file.clone());
        for import in &file.imports {
            if let Ok(facts) = contents.path_of(import).metadata() {
                self.add(import, &facts)?;
            }
        }
        Ok(())
    }

    fn read(
        &mut self,
        name: &str,
        facts: &Metadata,
        known: Option<&Arc<Listed>>,
    ) -> io::Result<Listed> {
        let contents = &self.earlier.contents;
        let changed = Some(changed_at(facts)).filter(|changed| is_settled(*changed, self.began));
        let is_fresh = changed.is_none() || known.is_some_and(|known| !known.is_still(facts));
        let mut file = File::open(contents.path_of(name))?;
        let mut kept = None;
        let content = if is_fresh && self.kept_bytes + facts.len() <= KEPT_BYTES {
            self.kept_bytes += facts.len();
            let mut bytes = Vec::new();
            file.take(facts.len()).read_to_end(&mut bytes)?;
            Content::read(&mut &**kept.insert(bytes.into_boxed_slice()), facts)?
        } else {
            Content::read(&mut file, facts)?
        };
        let imports = contents.imports_of(name)?.into();
        Ok(Listed { name: name.into(), content, changed, imports, kept })
    }
}

impl Listed {
    fn is_still(&self, facts: &Metadata) -> bool {
        self.changed == Some(changed_at(facts)) && self.content.size == facts.len()
    }
}

impl Content {
    /// That of an empty folder.
    pub(super) const FOLDER: Self = Self { size: 0, hash: [0; 16], is_executable: false };

    /// That of the file with these `facts`, which `bytes` reads.
    pub(super) fn read(bytes: &mut impl Read, facts: &Metadata) -> io::Result<Self> {
        let mut hasher = Xxh3Default::new();
        let size = io::copy(&mut io::BufReader::with_capacity(64 << 10, bytes), &mut hasher)?;
        let is_executable = disk::is_executable(facts);
        Ok(Self { size, hash: hasher.digest128().to_le_bytes(), is_executable })
    }
}

/// An empty folder is listed like a file, with a `/` after its name.
pub(super) fn is_folder(name: &str) -> bool {
    name.ends_with('/')
}

/// The digest of `files`, which are in the order of their names.
pub(super) fn version_of<'a>(files: impl Iterator<Item = (&'a str, Content)>) -> Version {
    let mut hasher = Xxh3Default::new();
    for (name, content) in files {
        hasher.update(name.as_bytes());
        hasher.update(&[0, content.is_executable.into()]);
        hasher.update(&content.hash);
    }
    Version(hasher.digest128().to_le_bytes())
}

pub(super) fn check_limits(files: usize, bytes: u64) -> Result<()> {
    let fix = "list what it does not need in";
    let most = limits::SENT_FILES;
    ensure!(files <= most, "the game has over {most} files; {fix} {IGNORE_FILE}");
    let most = limits::SENT_BYTES;
    ensure!(bytes <= most, "the game has over {}; {fix} {IGNORE_FILE}", describe_bytes(most));
    Ok(())
}

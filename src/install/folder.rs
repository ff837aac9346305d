//! The bridge's folder in a project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::receipt::{self, Receipt, fingerprint};
use super::{Engine, disk};

pub(crate) struct Folder {
    pub receipt: Receipt,
    path: PathBuf,
    engine: &'static dyn Engine,
    shipped: BTreeMap<String, &'static [u8]>,
    /// The fingerprints of those files that are there, of this release or of an earlier one.
    present: BTreeMap<String, String>,
}

impl Folder {
    /// Takes stock, and unless `force` is given refuses files that the user has edited.
    pub(crate) fn open(project: &Path, engine: &'static dyn Engine, force: bool) -> Result<Self> {
        let path = project.join(engine.facts().bridge.folder);
        let receipt = Receipt::read(&path)?;
        let shipped = shipped_files(engine);
        let names = shipped.keys().chain(receipt.files.keys()).map(String::as_str);
        let mut present = BTreeMap::new();
        for name in names.chain([receipt::FILE_NAME]).collect::<BTreeSet<_>>() {
            refuse_links(&path, name)?;
            if let Some(contents) = disk::read(&path.join(name))? {
                present.insert(name.to_owned(), fingerprint(&contents));
            }
        }
        let folder = Self { receipt, path, engine, shipped, present };
        if !force {
            folder.refuse_edits()?;
        }
        Ok(folder)
    }

    pub(crate) fn has_bridge(&self) -> bool {
        !self.present.is_empty()
    }

    pub(crate) fn has_receipt(&self) -> bool {
        self.present.contains_key(receipt::FILE_NAME)
    }

    /// Refuses if a file that is to be replaced is read-only.
    pub(crate) fn check_writable(&self) -> Result<()> {
        for (name, _) in self.stale_files() {
            disk::check_writable(&self.path.join(name))?;
        }
        if self.stale_receipt().is_some() {
            disk::check_writable(&self.path.join(receipt::FILE_NAME))?;
        }
        Ok(())
    }

    /// Brings the files to this release, and returns those that changed.
    pub(crate) fn fill(&mut self) -> Result<Vec<String>> {
        let (parent, parent_name) = self.parent();
        if fs::read_dir(parent).is_ok_and(|mut entries| entries.next().is_none()) {
            self.receipt.found_empty.insert(parent_name.to_owned());
        }
        let is_obsolete = |name: &&String| !self.shipped.contains_key(*name);
        let mut changed = self.remove(self.bridge_files().filter(is_obsolete))?;
        for (name, contents) in self.stale_files() {
            disk::write(&self.path.join(name), contents)?;
            changed.push(self.in_project(name));
        }
        Ok(changed)
    }

    /// Writes the receipt, and returns its name if it changed. Call it last, so that an
    /// interrupted update still has the receipt of the old files.
    pub(crate) fn save_receipt(&self) -> Result<Option<String>> {
        let Some(bytes) = self.stale_receipt() else { return Ok(None) };
        disk::write(&self.path.join(receipt::FILE_NAME), &bytes)?;
        Ok(Some(self.in_project(receipt::FILE_NAME)))
    }

    fn stale_files(&self) -> impl Iterator<Item = (&String, &&'static [u8])> {
        let shipped = self.shipped.iter();
        shipped.filter(|(name, contents)| self.present.get(*name) != Some(&fingerprint(contents)))
    }

    /// The receipt of this release, unless that is there already.
    fn stale_receipt(&self) -> Option<Vec<u8>> {
        let print = |(name, contents): (&String, &&[u8])| (name.clone(), fingerprint(contents));
        let files = self.shipped.iter().map(print).collect();
        let bytes = Receipt { files, found_empty: self.receipt.found_empty.clone() }.to_bytes();
        (self.present.get(receipt::FILE_NAME) != Some(&fingerprint(&bytes))).then_some(bytes)
    }

    /// Removes our files and the folders that this empties, and returns the files.
    pub(crate) fn clear(&self) -> Result<Vec<String>> {
        let receipt = receipt::FILE_NAME.to_owned();
        // Also those that are absent, for what an interrupted installation left of them.
        let names: BTreeSet<_> = self.bridge_files().chain(self.shipped.keys()).collect();
        let removed = self.remove(names.into_iter().chain([&receipt]))?;
        let (parent, parent_name) = self.parent();
        if !removed.is_empty() && !self.receipt.found_empty.contains(parent_name) {
            // This fails, as it should, if the folder holds anything else.
            let _ = fs::remove_dir(parent);
        }
        Ok(removed)
    }

    fn remove<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<Vec<String>> {
        let mut removed = Vec::new();
        for name in names {
            let file = self.path.join(name);
            if disk::remove(&file)? {
                removed.push(self.in_project(name));
            }
            let folders = file.ancestors().skip(1).take_while(|up| up.starts_with(&self.path));
            for folder in folders {
                if fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
        Ok(removed)
    }

    fn refuse_edits(&self) -> Result<()> {
        let is_edited = |name: &&String| {
            let now = self.present.get(*name);
            now != self.receipt.files.get(*name)
                && now != self.shipped.get(*name).map(|contents| fingerprint(contents)).as_ref()
                && !self.engine.is_own_metadata(&self.path.join(name))
        };
        let edited: Vec<_> = self.bridge_files().filter(is_edited).map(String::as_str).collect();
        ensure!(
            edited.is_empty(),
            "{} has files that were edited or that playsync did not install: {}; \
             keep a copy if you need them, and pass --force",
            self.path.display(),
            edited.join(", ")
        );
        Ok(())
    }

    fn bridge_files(&self) -> impl Iterator<Item = &String> {
        self.present.keys().filter(|name| *name != receipt::FILE_NAME)
    }

    /// The path and name of `addons` or `Packages`.
    fn parent(&self) -> (PathBuf, &'static str) {
        let name = self.engine.facts().bridge.folder.split('/').next().unwrap_or_default();
        (self.path.parent().unwrap_or(&self.path).to_owned(), name)
    }

    fn in_project(&self, name: &str) -> String {
        format!("{}/{name}", self.engine.facts().bridge.folder)
    }
}

/// The files of the bridge in `project` that are as they were installed, and their receipt.
pub(crate) fn unchanged_files(project: &Path, engine: &'static dyn Engine) -> BTreeSet<PathBuf> {
    let Ok(folder) = Folder::open(project, engine, true) else { return BTreeSet::new() };
    let vouched = &folder.receipt.files;
    let is_unchanged = |(name, now): &(&String, &String)| {
        vouched.get(*name) == Some(now) || *name == receipt::FILE_NAME && !vouched.is_empty()
    };
    let unchanged = folder.present.iter().filter(is_unchanged);
    unchanged.map(|(name, _)| folder.in_project(name).into()).collect()
}

/// The bridge's files, by their paths within its folder.
fn shipped_files(engine: &dyn Engine) -> BTreeMap<String, &'static [u8]> {
    let mut files = BTreeMap::new();
    let mut folders = vec![engine.facts().bridge.files];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            files.insert(file.path().to_string_lossy().replace('\\', "/"), file.contents());
        }
    }
    files
}

/// A link leads to a copy that is kept elsewhere, and is not ours to change.
fn refuse_links(folder: &Path, name: &str) -> Result<()> {
    let file = folder.join(name);
    let mut steps = file.ancestors().take_while(|up| up.starts_with(folder));
    let Some(link) = steps.find(|up| up.is_symlink()) else { return Ok(()) };
    bail!("{} is a link; remove it first", link.display())
}

//! The bridge's folder in a project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::receipt::{self, Receipt, fingerprint};
use super::{Engine, Error, disk};

pub(super) struct Folder {
    pub receipt: Receipt,
    path: PathBuf,
    engine: Engine,
    shipped: BTreeMap<String, &'static [u8]>,
    /// The fingerprints of those files that are there, of this release or of an earlier one.
    present: BTreeMap<String, String>,
}

impl Folder {
    /// Takes stock, and unless `force` is given refuses files that the user has edited.
    pub(super) fn open(project: &Path, engine: Engine, force: bool) -> Result<Self, Error> {
        let path = project.join(engine.folder());
        let (receipt, shipped) = (Receipt::read(&path)?, engine.files());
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

    pub(super) fn has_bridge(&self) -> bool {
        !self.present.is_empty()
    }

    /// Brings the folder to this release, and returns the files that changed.
    pub(super) fn fill(mut self) -> Result<Vec<String>, Error> {
        let (parent, parent_name) = self.parent();
        if fs::read_dir(parent).is_ok_and(|mut entries| entries.next().is_none()) {
            self.receipt.found_empty.insert(parent_name.to_owned());
        }
        let print = |(name, contents): (&String, &&[u8])| (name.clone(), fingerprint(contents));
        self.receipt.files = self.shipped.iter().map(print).collect();
        let receipt = self.receipt.to_bytes();

        // The receipt goes last: until then the old one vouches for the old files.
        let files = self.shipped.iter().map(|(name, contents)| (name.as_str(), *contents));
        let mut stale: Vec<_> = files.chain([(receipt::FILE_NAME, &receipt[..])]).collect();
        stale.retain(|(name, contents)| self.present.get(*name) != Some(&fingerprint(contents)));
        stale.iter().try_for_each(|(name, _)| disk::check_writable(&self.path.join(name)))?;

        let is_obsolete = |name: &&String| !self.shipped.contains_key(*name);
        let mut changed = self.remove(self.bridge_files().filter(is_obsolete))?;
        for (name, contents) in stale {
            disk::write(&self.path.join(name), contents)?;
            changed.push(self.in_project(name));
        }
        Ok(changed)
    }

    /// Removes our files and the folders that this empties, and returns the files.
    pub(super) fn clear(&self) -> Result<Vec<String>, Error> {
        let receipt = receipt::FILE_NAME.to_owned();
        let removed = self.remove(self.bridge_files().chain([&receipt]))?;
        let (parent, parent_name) = self.parent();
        if !removed.is_empty() && !self.receipt.found_empty.contains(parent_name) {
            // This fails, as it should, if the folder holds anything else.
            let _ = fs::remove_dir(parent);
        }
        Ok(removed)
    }

    fn remove<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<Vec<String>, Error> {
        let mut removed = Vec::new();
        for name in names {
            let file = self.path.join(name);
            if disk::remove(&file)? {
                removed.push(self.in_project(name));
            }
            let folders = file.ancestors().skip(1).take_while(|up| up.starts_with(&self.path));
            let _ = folders.into_iter().try_for_each(fs::remove_dir);
        }
        Ok(removed)
    }

    fn refuse_edits(&self) -> Result<(), Error> {
        let is_edited = |name: &&String| {
            let now = self.present.get(*name);
            // The engines rewrite these by themselves.
            let is_engines = name.ends_with(".meta") || name.ends_with(".uid");
            !is_engines
                && now != self.receipt.files.get(*name)
                && now != self.shipped.get(*name).map(|contents| fingerprint(contents)).as_ref()
        };
        let edited: Vec<_> = self.bridge_files().filter(is_edited).map(String::as_str).collect();
        if edited.is_empty() {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "{} has files that were edited or that playsync did not install: {}; \
             keep a copy if you need them, and pass --force",
            self.path.display(),
            edited.join(", ")
        )))
    }

    fn bridge_files(&self) -> impl Iterator<Item = &String> {
        self.present.keys().filter(|name| *name != receipt::FILE_NAME)
    }

    /// The path and name of `addons` or `Packages`.
    fn parent(&self) -> (PathBuf, &'static str) {
        let name = self.engine.folder().split('/').next().unwrap_or_default();
        (self.path.parent().unwrap_or(&self.path).to_owned(), name)
    }

    fn in_project(&self, name: &str) -> String {
        format!("{}/{name}", self.engine.folder())
    }
}

/// A link leads to a copy that is kept elsewhere, and is not ours to change.
fn refuse_links(folder: &Path, name: &str) -> Result<(), Error> {
    let file = folder.join(name);
    match file.ancestors().take_while(|up| up.starts_with(folder)).find(|up| up.is_symlink()) {
        Some(link) => {
            Err(Error::Conflict(format!("{} is a link; remove it first", link.display())))
        }
        None => Ok(()),
    }
}

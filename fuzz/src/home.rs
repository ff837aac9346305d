use std::fs;
use std::path::Path;

use tempfile::TempDir;

/// A temporary home with one file in it.
pub struct Home(TempDir);

impl Home {
    /// A home in which the file `name` holds `bytes`.
    pub fn with(name: &str, bytes: &[u8]) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        fs::write(folder.path().join(name), bytes).expect("a temporary file can be written");
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Whether a file holds `bytes`, in its place or set aside.
    pub fn still_holds(&self, bytes: &[u8]) -> bool {
        let mut files = fs::read_dir(self.path()).into_iter().flatten().flatten();
        files.any(|file| fs::read(file.path()).is_ok_and(|held| held == bytes))
    }
}

//! A recording as one document, which `report --json` prints and the page shows.

mod assembly;
mod document;
mod gaps;
mod html;
#[cfg(test)]
mod tests;
mod thinning;

use std::path::Path;

use playsync_node::recording::format::Summary;

pub(crate) use self::document::{Document, Outcome, duration_ms};
use crate::recordings::Recording;

/// Where a report goes if nothing else is said.
pub(crate) const FILE_NAME: &str = "playsync-report.html";

impl Document {
    /// The report of a play, which has no `recording` if it never began.
    pub(crate) fn new(summary: Summary, recording: Option<&Recording>, is_running: bool) -> Self {
        let entries = recording.map(Recording::entries).unwrap_or_default();
        let mut document = assembly::assemble(summary, entries, is_running);
        document.play.number = recording.map(|recording| recording.number);
        thinning::thin(&mut document);
        document
    }

    /// Puts the pictures that were taken for a reason in `folder`, and leaves every picture's data out.
    pub(crate) fn move_images_to(&mut self, folder: &Path) {
        use base64::prelude::{BASE64_STANDARD, Engine as _};
        let pictures = self.games.iter().flat_map(|game| &game.pictures);
        let wanted: Vec<_> =
            pictures.filter_map(|picture| picture.why.and(picture.image)).collect();
        for (index, image) in self.images.iter_mut().enumerate() {
            let data = image.data.take().unwrap_or_default();
            let bytes = BASE64_STANDARD.decode(data).unwrap_or_default();
            let name = format!("picture-{:016x}.jpg", xxhash_rust::xxh3::xxh3_64(&bytes));
            let path = Some(folder.join(name)).filter(|_| wanted.contains(&index));
            image.size = Some(bytes.len());
            image.path = path.filter(|path| crate::recordings::write_private(path, &bytes).is_ok());
        }
    }
}

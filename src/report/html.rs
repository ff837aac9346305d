//! Fills the page with a report.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use include_dir::{Dir, include_dir};
use ring::digest::{SHA256, digest};

use super::Document;

static STYLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/report/page/styles");
static SCRIPTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/report/page/scripts");

impl Document {
    /// One file that needs no other. Its policy lets only its own script and style run.
    pub(crate) fn to_html(&self) -> serde_json::Result<String> {
        let style = joined(&STYLES);
        let script = joined(&SCRIPTS);
        let hash = |text: &str| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes()));
        // `<` occurs in JSON only within strings, and nothing else can end a script element.
        let report = serde_json::to_string(self)?.replace('<', "\\u003c");
        // The report goes in last, so that no mark in a game's text is replaced.
        Ok(include_str!("page/page.html")
            .replace("{{style-hash}}", &hash(&style))
            .replace("{{script-hash}}", &hash(&script))
            .replace("{{style}}", &style)
            .replace("{{script}}", &script)
            .replace("{{report}}", &report))
    }
}

/// A browser hashes the text with plain line feeds, whatever a checkout on Windows has made of them.
fn joined(folder: &Dir<'_>) -> String {
    let mut files: Vec<_> = folder.files().collect();
    files.sort_by_key(|file| file.path());
    files.iter().filter_map(|file| file.contents_utf8()).collect::<String>().replace("\r\n", "\n")
}

//! The source around a finding's line, read during the play, before anybody corrects it.

use std::fs;
use std::path::Path;

use playsync_node::recording::format::{Excerpt, Participant};
use playsync_protocol::findings::Finding;
use playsync_protocol::text;

/// A game or a peer names the file, so nothing but a project's code is read.
const CODE: [&str; 3] = ["gd", "cs", "rs"];
const FILE_BYTES: u64 = 1 << 20;
const LINES_EACH_SIDE: u32 = 3;
const LINE_BYTES: usize = 240;

/// The lines around `finding`, if its file is in a project here, and is the same as its game's.
pub(super) fn around(finding: &Finding, editors: &[Participant]) -> Option<Excerpt> {
    let file = finding.file.as_deref()?;
    let file = file.strip_prefix("res://").unwrap_or(file);
    let line = finding.line?;
    let editor =
        editors.iter().find(|editor| Some(editor.id.as_str()) == finding.editor.as_deref())?;
    let may_differ = |editor: &Participant| {
        editor.differs_more.is_some() || editor.differs.iter().any(|name| name == file)
    };
    let folder = match &editor.folder {
        Some(own) => own,
        None if editors.iter().any(may_differ) => return None,
        None => editors.iter().find_map(|editor| editor.folder.as_ref())?,
    };
    let folder = Some(Path::new(folder)).filter(|folder| folder.is_absolute())?;
    let inside = Path::new(file).strip_prefix(folder).unwrap_or(Path::new(file));
    let is_plain = inside.components().all(|part| matches!(part, std::path::Component::Normal(_)));
    let is_code = inside.extension().is_some_and(|end| CODE.iter().any(|code| end == *code));
    let path = Some(folder.join(inside)).filter(|_| is_plain && is_code)?;
    fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= FILE_BYTES)?;

    let source = fs::read_to_string(path).ok()?;
    let first_line = line.saturating_sub(LINES_EACH_SIDE).max(1);
    let count = line.saturating_add(LINES_EACH_SIDE) - first_line + 1;
    let lines = source.lines().skip(first_line as usize - 1).take(count as usize);
    let mut lines: Vec<_> = lines.map(str::to_owned).collect();
    for line in &mut lines {
        text::shorten(line, LINE_BYTES);
    }
    (!lines.is_empty()).then_some(Excerpt { first_line, lines })
}

//! What the games watch, side by side, under what came of their checks.

use std::collections::BTreeSet;

use itertools::Itertools;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::{EditorStatus, SessionStatus};
use playsync_protocol::values::Desync;
use playsync_protocol::{EditorState, SessionState};
use ratatui::prelude::*;
use serde_json::Value;

use super::canvas::{Canvas, cells, cut_left, cut_top};
use super::text::{self, quiet};
use super::theme;
use crate::app::{App, Page};
use crate::model::{Tone, contains, is_odd_value};

const COLUMN_CELLS: std::ops::RangeInclusive<u16> = 13..=48;
/// Above a band's keys: the names and the frames. A blank row follows it.
const HEAD_ROWS: usize = 2;
const NOTHING: &str = "No game watches a value. Call watch(key, value) in a game to see it here \
                       beside the others', and check(key, tick, value) to find desyncs.";

pub(super) fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let editors = app.roster.watching.iter().map(|index| &app.model.status.editors[*index]);
    let editors = Vec::from_iter(editors);
    let keys: BTreeSet<&String> = editors.iter().flat_map(|editor| editor.values.keys()).collect();
    let keys = Vec::from_iter(keys.into_iter().filter(|key| contains(&[key], app.filter())));

    let mut inside = canvas.panel(area, Page::Values.title(), remark(app, &editors));
    let mut checks = checks(app.session(), inside.width.into());
    if !keys.is_empty() {
        checks = text::clip(checks, usize::from(inside.height / 2).max(1), inside.width.into());
    }
    if !checks.is_empty() {
        canvas.write_all(cut_top(&mut inside, cells(checks.len() + 1)), checks);
    }
    if keys.is_empty() {
        let why = if editors.is_empty() { NOTHING } else { "No key matches; esc shows all." };
        return canvas.write_wrapped(inside, quiet(why));
    }
    draw_table(canvas, inside, app, &editors, &keys);
}

/// Games that do not fit side by side go on in a further band below.
fn draw_table(
    canvas: &mut Canvas,
    inside: Rect,
    app: &App,
    editors: &[&EditorStatus],
    keys: &[&String],
) {
    let widest = keys.iter().map(|key| text::width(&key.as_str().into())).max().unwrap_or(0);
    let key_cells = cells(widest.max("frame".len()) + 4).min(inside.width / 3);
    let room = inside.width - key_cells;
    let column = (room / cells(editors.len())).clamp(*COLUMN_CELLS.start(), *COLUMN_CELLS.end());
    let bands = Vec::from_iter(editors.chunks(usize::from(room / column).max(1)));
    let band_rows = HEAD_ROWS + keys.len() + 1;
    let total = bands.len() * band_rows - 1;
    let shown = canvas.scroll(inside, &app.scroll.text, 0..0, total);
    app.scroll.page_size.set(shown.len().saturating_sub(1));

    for (mut line, index) in inside.rows().zip(shown.clone()) {
        // The names stay at the top for as long as their band is in sight.
        let is_top = index == shown.start && shown.len() > 1 && index % band_rows < band_rows - 1;
        let band = bands[index / band_rows];
        let row = if is_top { 0 } else { index % band_rows };
        let (label, values): (Line, Vec<Line>) = match row {
            0 => (quiet("  KEY").into(), band.iter().map(|editor| name(app, editor)).collect()),
            1 => (quiet("  frame").into(), band.iter().map(|editor| frame(app, editor)).collect()),
            _ => {
                let Some(key) = keys.get(row - HEAD_ROWS) else { continue };
                let is_marked = app.is_paused() && differ(app, editors, key);
                let style = if is_marked { theme::KEY } else { Style::new() };
                let value = |editor: &&EditorStatus| match editor.values.get(*key) {
                    Some(value) if is_left_behind(app, editor) => quiet(value.to_string()).into(),
                    Some(value) => Line::styled(value.to_string(), style),
                    None => quiet("–").into(),
                };
                let mark = if is_marked { '≠' } else { ' ' };
                (Line::styled(format!("{mark} {key}"), style), band.iter().map(value).collect())
            }
        };
        let widths = std::iter::once(key_cells).chain(std::iter::repeat(column));
        for (content, width) in std::iter::once(label).chain(values).zip(widths) {
            let cell = cut_left(&mut line, width);
            canvas.write(Rect { width: cell.width.saturating_sub(1), ..cell }, content);
        }
    }
}

fn remark<'a>(app: &'a App, editors: &[&EditorStatus]) -> Line<'a> {
    let dropped = editors.iter().filter_map(|editor| editor.dropped.get("values").copied());
    let dropped = dropped.fold(0, u64::saturating_add);
    let mut parts = Vec::from_iter(text::filter_remark(app.filter()));
    parts.extend((dropped > 0).then(|| Tone::Warning.paint(format!("{dropped} over the limit"))));
    let present = editors.iter().filter(|editor| !is_left_behind(app, editor));
    let frames = BTreeSet::from_iter(present.filter_map(|editor| editor.values_frame));
    parts.extend((editors.len() > 1).then(|| match app.is_paused() {
        true if frames.len() > 1 => quiet("≠ differs · not on one frame: t starts together"),
        true => quiet("≠ differs, which need not be wrong"),
        false => quiet("differences are marked on a pause"),
    }));
    text::dotted(parts)
}

fn name<'a>(app: &'a App, editor: &'a EditorStatus) -> Line<'a> {
    Line::from_iter([editor.name.as_str().bold(), quiet(app.roster.suffix(&editor.id))])
}

fn frame(app: &App, editor: &EditorStatus) -> Line<'static> {
    let frame = editor.values_frame.map(|frame| quiet(frame.to_string()));
    let state = is_left_behind(app, editor).then(|| quiet(editor.state.as_str()));
    text::dotted(frame.into_iter().chain(state))
}

/// Whether the play goes on without it, so that its values are old.
fn is_left_behind(app: &App, editor: &EditorStatus) -> bool {
    use EditorState::{Crashed, Editing, Stopped, Unreachable};
    app.session().state != SessionState::Editing
        && matches!(editor.state, Editing | Stopped | Crashed | Unreachable)
}

/// Desyncs of other keys that are listed under the earliest.
const LATER_DESYNCS: usize = 4;

/// The desyncs, and the counts.
fn checks(session: &SessionStatus, width: usize) -> Vec<Line<'static>> {
    let mut lines = session.desync.as_ref().map(|found| desync(found, width)).unwrap_or_default();
    // The earliest is shown in full.
    let desyncs = session.findings.iter().filter(|found| found.kind == FindingKind::Desync);
    for later in desyncs.skip(session.desync.iter().count()).take(LATER_DESYNCS) {
        let line = Tone::Bad.paint(format!("! {}", later.message));
        lines.push(text::fit(line.into(), width));
    }
    if let Some(counts) = session.checks {
        let tone = if counts.dropped > 0 { Tone::Warning } else { Tone::Plain };
        let mut line = Line::from(tone.paint(counts.to_string()));
        let casts_doubt =
            |found: &Finding| matches!(found.kind, FindingKind::Desync | FindingKind::Unchecked);
        if counts.compared > 0 && counts.dropped == 0 && !session.findings.iter().any(casts_doubt) {
            line.push_span(Tone::Good.paint(" · no desync"));
        }
        lines.extend(text::wrap(line, width, 0));
    }
    lines
}

/// Each game's differing part, and after it the whole value. The odd ones come first.
fn desync(desync: &Desync, width: usize) -> Vec<Line<'static>> {
    let Desync { key, tick, part, values, healed, .. } = desync;
    let bad = Tone::Bad.style().bold();
    let mut title = Line::from(Span::styled(format!("! Desync on tick {tick}: {key}"), bad));
    title.extend((!part.is_empty()).then(|| Span::raw(format!(" differs at {part}"))));
    title.extend(healed.map(|tick| quiet(format!(", healed on tick {tick}"))));
    let names = values.iter().map(|checked| text::width(&checked.name.as_str().into()));
    let name_cells = names.max().unwrap_or(0).min(width / 3);

    let mut lines = text::clip(text::wrap(title, width, 2), 2, width);
    let mut sides = Vec::from_iter(values.iter().map(|side| (is_odd_value(desync, side), side)));
    sides.sort_by_key(|(is_odd, _)| !is_odd);
    for (is_odd, side) in sides {
        let mut line = text::fit(format!("  {}", side.name).into(), name_cells + 2);
        line.push_span(" ".repeat((name_cells + 4).saturating_sub(text::width(&line))));
        let differing = side.value.pointer(part).map_or("nothing".to_owned(), Value::to_string);
        line.push_span(Span::styled(differing, if is_odd { bad } else { Style::new() }));
        line.extend((!part.is_empty()).then(|| quiet(format!("  in {}", side.value))));
        lines.extend(text::clip(text::wrap(line, width, name_cells + 4), 2, width));
    }
    lines
}

/// Whether the games that watch `key` have different values. The node writes equal values alike.
fn differ(app: &App, editors: &[&EditorStatus], key: &str) -> bool {
    let present = editors.iter().filter(|editor| !is_left_behind(app, editor));
    !present.filter_map(|editor| editor.values.get(key)).all_equal()
}

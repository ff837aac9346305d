//! The events, or the editors' merged output, with the latest at the bottom.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use playsync_protocol::status::Mode;
use ratatui::prelude::*;

use super::canvas::Canvas;
use super::text::{self, quiet};
use super::theme::{KEY, SELECTED};
use crate::app::{App, Page};
use crate::model::{Entry, Position, Tone, find};

/// `12:34:56` and a blank.
const TIME_CELLS: usize = 9;

/// The end of the selected editor's log. Returns false, and draws nothing, if it has none here.
pub(super) fn draw_selected_log(canvas: &mut Canvas, area: Rect, app: &App) -> bool {
    let Some((row, editor)) = app.selected() else { return false };
    let entries = app.model.logs.entries().rev();
    let mut entries =
        entries.filter(|(_, entry)| entry.editor.as_ref() == Some(&editor.id)).peekable();
    if entries.peek().is_none() {
        return false;
    }
    let inside = canvas.panel(area, &format!("Log of {}", row.label), Line::default());
    let lines = entries.take(inside.height.into()).map(|entry| match line(app, entry, "", 0) {
        line if entry.1.begins_play => ruled(line, inside.width.into()),
        line => line,
    });
    canvas.write_all(inside, Vec::from_iter(lines).into_iter().rev());
    true
}

/// Beside another page it shows one line an entry, and neither scrolls nor searches.
pub(super) fn draw(canvas: &mut Canvas, area: Rect, app: &App, page: Page) {
    let is_open = app.page == page;
    let remark = if is_open { remark(app) } else { Line::default() };
    let inside = canvas.panel(area, page.title(), remark);
    let width = usize::from(inside.width);
    let height = usize::from(inside.height);
    let name_cells = name_cells(app).min(width / 3);
    let lines_of = |entry: &(Position, Entry)| {
        let line = line(app, entry, if is_open { app.filter() } else { "" }, name_cells);
        match is_open {
            _ if entry.1.level.is_some() && entry.1.begins_play => vec![ruled(line, width)],
            true => text::wrap(line, width, TIME_CELLS),
            false => vec![text::fit(line, width)],
        }
    };
    let is_later = |(at, _): &&(Position, Entry)| app.anchor.is_some_and(|anchor| *at > anchor);

    // What follows an error, such as its stack trace, gets the lower half.
    let up_to_anchor = if app.marked_error.is_some() { height.div_ceil(2) } else { height };
    let mut lines = VecDeque::new();
    let mut whole_entries = 0;
    for entry in app.listed_entries(page).rev().skip_while(is_later) {
        for line in lines_of(entry).into_iter().rev() {
            lines.push_front(line);
        }
        whole_entries += usize::from(lines.len() <= height);
        if lines.len() >= up_to_anchor {
            match app.marked_error {
                Some(marked) if marked == entry.0 => lines.truncate(height),
                _ => drop(lines.drain(..lines.len() - up_to_anchor)),
            }
            break;
        }
    }
    if app.anchor.is_some() && lines.len() < height {
        let later = app.listed_entries(page).filter(is_later).flat_map(lines_of);
        lines.extend(later.take(height - lines.len()));
    }
    if is_open {
        app.scroll.page_size.set(whole_entries);
    }
    if lines.is_empty() {
        lines.extend(text::wrap(quiet(nothing(app, page)).into(), width, 0));
    }
    canvas.write_all(inside, lines);
}

fn remark(app: &App) -> Line<'_> {
    let mut parts = Vec::from_iter(text::filter_remark(app.filter()));
    let only = app.selected().filter(|_| app.one_editor);
    parts.extend(only.map(|(row, _)| Span::styled(format!("only {}", row.label), KEY)));
    let dropped = app.journal(app.page).dropped;
    parts.extend((dropped > 0).then(|| quiet(format!("{dropped} older dropped"))));
    parts.push(match app.anchor {
        Some(_) => Tone::Warning.paint("scrolled back"),
        None => quiet("following"),
    });
    text::dotted(parts)
}

fn name_cells(app: &App) -> usize {
    let editors = app.model.status.editors.iter();
    let editors = editors.filter(|editor| !app.roster.elsewhere.contains(&editor.id));
    let names =
        editors.map(|editor| Line::from_iter([&editor.name, app.roster.suffix(&editor.id)]));
    names.map(|name| text::width(&name)).max().unwrap_or(0).max(6)
}

fn line<'a>(
    app: &'a App,
    (at, entry): &'a (Position, Entry),
    search: &str,
    name_cells: usize,
) -> Line<'a> {
    let style = entry.tone.style();
    let time = app.model.clock.time_of_day(entry.time_ms);
    let mut line = Line::from_iter(match app.marked_error == Some(*at) {
        true => [Span::styled(time, SELECTED), Span::styled("▌", KEY)],
        false => [quiet(time), quiet(" ")],
    });
    let suffix = entry.editor.as_ref().map_or("", |id| app.roster.suffix(id));
    let name = |style| [Span::styled(&entry.name, style), quiet(suffix)];
    if let Some(level) = &entry.level {
        let name = text::fit(Line::from_iter(name(colour_of(entry))), name_cells);
        let padding = name_cells - text::width(&name) + usize::from(name_cells > 0);
        line.extend(name.spans.into_iter().chain([" ".repeat(padding).into()]));
        if entry.tone >= Tone::Warning {
            line.push_span(Span::styled(format!("{level}: "), style.bold()));
        } else if entry.begins_play {
            line.push_span(Span::styled("── ", style));
        }
    } else if !entry.name.is_empty() {
        line.extend(name(style));
    }
    let mut rest = entry.text.as_str();
    let words = || search.split_whitespace();
    while let Some(hit) = words().filter_map(|word| find(rest, word)).min_by_key(|hit| hit.start) {
        line.push_span(Span::styled(&rest[..hit.start], style));
        line.push_span(Span::styled(&rest[hit.clone()], style.reversed()));
        rest = &rest[hit.end..];
    }
    line.push_span(Span::styled(rest, style));
    line
}

/// Fills the rest of the row with a rule.
fn ruled(line: Line, width: usize) -> Line<'static> {
    let mut line = text::fit(line, width);
    let rule = "─".repeat(width.saturating_sub(text::width(&line) + 1));
    line.push_span(Tone::Accent.paint(format!(" {rule}")));
    line
}

/// Red and yellow are kept for trouble.
fn colour_of(entry: &Entry) -> Style {
    const COLOURS: [Color; 4] = [Color::Cyan, Color::Magenta, Color::Green, Color::Blue];
    let mut hasher = DefaultHasher::new();
    entry.editor.hash(&mut hasher);
    Style::new().fg(COLOURS[hasher.finish() as usize % COLOURS.len()])
}

fn nothing(app: &App, page: Page) -> &'static str {
    match (page, app.model.status.node.mode) {
        _ if app.page == page && !app.filter().is_empty() => "Nothing matches; esc shows all.",
        (Page::Logs, Mode::Lan) => {
            "No output yet. In LAN mode only this machine's editors are heard; secure mode \
             brings the others' too."
        }
        (Page::Logs, _) => "No output yet.",
        _ => "Nothing has happened yet.",
    }
}

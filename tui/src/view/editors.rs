//! The session's editors, under their machines.

use playsync_protocol::status::{EditorStatus, Link, StopMethod};
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Stylize};
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, cells, cut_top, scroll};
use super::table::{Column, Table};
use super::text::{self, compact, count, quiet};
use super::theme::{self, KEY, SELECTED};
use super::{peers, welcome};
use crate::app::{App, Page, Target};
use crate::model::{Machine, Row, Sort, Tone, millis};

/// With this much room after the columns, notes are cut instead of getting a line of their own.
const NOTES_AT_LEAST: u16 = 48;

enum Item<'a> {
    Machine(&'a Machine),
    Editor { row: &'a Row, with_notes: bool },
    Notes(&'a Row),
}

/// The rows that show everything, the frame included.
pub(super) fn height(app: &App, width: u16) -> u16 {
    let inside = width.saturating_sub(4);
    cells(match app.roster.machines.len() {
        0 => welcome::lines(app, inside).len() + 2,
        _ => items(app, &table(app, inside), inside).len() + 3,
    })
}

pub(super) fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let mut inside = canvas.panel(area, Page::Editors.title(), remark(app));
    if app.roster.machines.is_empty() {
        return canvas.write_all(inside, welcome::lines(app, inside.width));
    }
    let table = table(app, inside.width);
    let items = items(app, &table, inside.width);
    if usize::from(inside.height) > items.len().min(3) {
        table.draw_titles(canvas, cut_top(&mut inside, 1));
    }
    let shown =
        scroll(&app.scroll.editors, wanted(app, &items, inside), items.len(), inside.height);
    canvas.scrollbar(inside, &shown, items.len());
    let editors = items[shown.clone()].iter().filter(|item| matches!(item, Item::Editor { .. }));
    app.scroll.page_size.set(editors.count());

    for (line, item) in inside.rows().zip(&items[shown]) {
        let row = match *item {
            Item::Machine(machine) => {
                canvas.write(line, heading(app, machine));
                continue;
            }
            Item::Editor { row, with_notes } => {
                let rest = table.draw(canvas, line, columns(app, row));
                canvas.write(rest, if with_notes { notes(row) } else { Line::default() });
                row
            }
            Item::Notes(row) => {
                canvas.write(line, [vec![quiet("   └ ")], notes(row).spans].concat());
                row
            }
        };
        if row.stale {
            canvas.restyle(line, Modifier::DIM.into());
        }
        canvas.on_click(line, Target::Editor(app.editor_of(row).id.clone()));
    }
}

/// An editor's name, after the marks of selection and of trouble.
pub(super) fn name<'a>(app: &'a App, row: &'a Row) -> Line<'a> {
    let editor = app.editor_of(row);
    let is_selected = app.editor.is(&editor.id);
    let style = row.trouble.map(theme::style).unwrap_or_default();
    Line::from_iter([
        Span::styled(if is_selected { "▌" } else { " " }, KEY),
        Span::styled(if row.trouble.is_some() { "!" } else { " " }, style.bold()),
        Span::styled(&row.label, if is_selected { SELECTED } else { style }),
        Span::raw(if editor.unsaved { "*" } else { "" }),
    ])
}

/// The count, with the filter and the order if they are not the usual ones.
pub(super) fn remark(app: &App) -> Line<'_> {
    let (listed, total) = (app.roster.rows().count(), app.roster.total);
    let session = app.session();
    let mut parts = Vec::new();
    parts.extend(
        (!app.filter().is_empty()).then(|| Span::styled(format!("/{}", app.filter()), KEY)),
    );
    parts.extend((app.sort != Sort::Name).then(|| format!("by {}", app.sort.as_str()).into()));
    parts.extend(session.start_spread_ms.map(|ms| format!("start spread {}", millis(ms)).into()));
    parts.extend(session.frame_spread.map(|frames| match frames {
        0 => "on one frame".into(),
        _ => Span::styled(format!("frame spread {frames}"), theme::style(Tone::Warning)),
    }));
    parts.extend((total > 0).then(|| match listed == total {
        true => quiet(count(total, "editor")),
        false => quiet(format!("{listed} of {total}")),
    }));
    text::dotted(parts)
}

fn table(app: &App, width: u16) -> Table<7> {
    let widest = app.roster.rows().map(|row| text::width(&name_and_role(app, row))).max();
    let columns = [
        Column::text("  EDITOR", cells(widest.unwrap_or(0) + 1).clamp(12, 32), 0),
        Column::text("STATE", 13, 0),
        Column::number("FRAME", 6, 1),
        Column::number("ENTER", 5, 5),
        Column::number("LEAKS", 5, 2),
        Column::number("REFUSED", 7, 4),
        Column::text("STOP", 10, 3),
    ];
    Table::new(columns, width)
}

fn items<'a>(app: &'a App, table: &Table<7>, width: u16) -> Vec<Item<'a>> {
    let room = width.saturating_sub(table.width());
    let mut items = Vec::new();
    for machine in &app.roster.machines {
        items.push(Item::Machine(machine));
        for row in &machine.rows {
            let with_notes = room >= NOTES_AT_LEAST || text::width(&notes(row)) <= room.into();
            items.push(Item::Editor { row, with_notes });
            items.extend((!with_notes).then_some(Item::Notes(row)));
        }
    }
    items
}

/// The selected editor, with its notes and a heading just above it if there is room for them.
fn wanted(app: &App, items: &[Item], inside: Rect) -> std::ops::Range<usize> {
    let is_selected = |item: &Item| matches!(item, Item::Editor { row, .. } if app.editor.is(&app.editor_of(row).id));
    let Some(index) = items.iter().position(is_selected) else { return 0..0 };
    let has_heading = inside.height >= 3 && matches!(items[index - 1], Item::Machine(_));
    let has_notes = matches!(items.get(index + 1), Some(Item::Notes(_)));
    index - usize::from(has_heading)..index + 1 + usize::from(has_notes)
}

fn heading<'a>(app: &'a App, machine: &'a Machine) -> Line<'a> {
    let mut facts = Vec::new();
    match machine.node.map(|id| app.model.peer(id)) {
        None => facts.push(quiet("legacy script")),
        Some(Some(peer)) => {
            facts.extend((peer.link != Link::Connected).then(|| peers::link(peer.link)));
            facts.extend(peer.rtt_ms.map(|ms| quiet(millis(ms))));
            facts.push(quiet(peer.trust.as_str()));
        }
        Some(None) if machine.node == Some(app.model.status.node.id) => {
            facts.push(quiet("this machine"));
        }
        Some(None) => {}
    }
    [vec![machine.label.as_str().bold(), "  ".into()], text::dotted(facts).spans].concat().into()
}

fn name_and_role<'a>(app: &'a App, row: &'a Row) -> Line<'a> {
    let editor = app.editor_of(row);
    let role = editor.role.as_ref().filter(|role| !editor.name.contains(*role));
    let mut line = name(app, row);
    line.extend(role.map(|role| quiet(format!(" {role}"))));
    line
}

fn columns<'a>(app: &'a App, row: &'a Row) -> [Line<'a>; 7] {
    let editor = app.editor_of(row);
    let refused = editor.report.refused.as_ref().map(|list| list.len() as u64);
    [
        name_and_role(app, row),
        theme::state(editor.state).into(),
        editor.frame.map(|frame| compact(frame, 6)).unwrap_or_default().into(),
        editor.enter_ms.map(|ms| millis(ms as f64)).unwrap_or_default().into(),
        finding(editor.report.leaked()),
        finding(refused),
        stop_method(editor).into(),
    ]
}

/// A dash is not a zero: nothing was measured.
fn finding(count: Option<u64>) -> Line<'static> {
    Line::from(match count {
        None => quiet("–"),
        Some(0) => "0".into(),
        Some(count) => Span::styled(compact(count, 5), theme::style(Tone::Bad).bold()),
    })
}

pub(super) fn stop_method(editor: &EditorStatus) -> Span<'static> {
    match editor.stop_method {
        Some(method @ StopMethod::ForceKill) => {
            Span::styled(method.as_str(), theme::style(Tone::Bad).bold())
        }
        method => method.map_or("", StopMethod::as_str).into(),
    }
}

fn notes(row: &Row) -> Line<'_> {
    text::dotted(row.notes.iter().map(|note| Span::styled(&note.text, theme::style(note.tone))))
}

//! The session's editors, under their machines.

use playsync_protocol::EditorState;
use playsync_protocol::network::Network;
use playsync_protocol::status::{EditorStatus, Link, StopMethod, Transport};
use ratatui::prelude::*;

use super::canvas::{Canvas, cells, cut_top};
use super::table::{Column, Table};
use super::text::{self, compact, count, quiet};
use super::theme::{self, KEY, SELECTED};
use super::{gauges, peers, welcome};
use crate::app::{App, Page, Target};
use crate::model::{Gauge, Machine, Row, Sort, Tone, bad_network, has_stop, millis};

/// With this much room after the columns, notes are cut instead of getting a line of their own.
const NOTES_AT_LEAST: u16 = 60;
/// Kept free after the columns for `ForceKill`, if anybody has a stop and the screen is not very narrow.
const STOP_CELLS: u16 = 10;

enum Item<'a> {
    Machine(&'a Machine),
    /// With what follows its columns.
    Editor(&'a Row, Line<'a>),
    /// What did not fit there, or its bad network.
    Notes(&'a Row, Line<'a>),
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
        let rest = table.draw_titles(canvas, cut_top(&mut inside, 1));
        let titles = if anybody(app, has_stop) { ["STOP · NOTES", "STOP"] } else { ["NOTES", ""] };
        let title = titles.into_iter().find(|title| title.chars().count() <= rest.width.into());
        canvas.write(rest, quiet(title.unwrap_or_default()));
    }
    let wanted = wanted(app, &items, inside);
    let shown = canvas.scroll(inside, &app.scroll.editors, wanted, items.len());
    let editors = items[shown.clone()].iter().filter(|item| matches!(item, Item::Editor(..)));
    app.scroll.page_size.set(editors.count());

    let mut visible: Vec<_> = items[shown.clone()].iter().collect();
    // A heading that has scrolled out stays at the top for as long as its editors are listed.
    if let [first, Item::Editor(..) | Item::Notes(..), _, ..] = &mut visible[..] {
        let is_heading = |item: &&Item| matches!(item, Item::Machine(_));
        *first = items[..=shown.start].iter().rfind(is_heading).unwrap_or(first);
    }
    for (line, item) in inside.rows().zip(visible) {
        let row = match item {
            Item::Machine(machine) => {
                canvas.write(line, heading(app, machine));
                continue;
            }
            Item::Editor(row, notes) => {
                let rest = table.draw(canvas, line, columns(app, row));
                canvas.write(rest, notes.clone());
                row
            }
            Item::Notes(row, notes) => {
                canvas.write(line, [&[quiet("   └ ")], &notes.spans[..]].concat());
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
pub(super) fn name<'a>(app: &App, row: &Row, name: &'a str) -> Line<'a> {
    let editor = app.editor_of(row);
    let is_selected = app.editor.is(&editor.id);
    let style = row.trouble.map(Tone::style).unwrap_or_default();
    Line::from_iter([
        Span::styled(if is_selected { "▌" } else { " " }, KEY),
        Span::styled(if row.trouble.is_some() { "!" } else { " " }, style.bold()),
        Span::styled(name, if is_selected { SELECTED } else { style }),
    ])
}

/// The count, with the filter and the order if they are not the usual ones.
pub(super) fn remark(app: &App) -> Line<'_> {
    let listed = app.roster.rows().count();
    let total = app.roster.total;
    let session = app.session();
    let mut parts = Vec::from_iter(text::filter_remark(app.filter()));
    parts.extend((app.sort != Sort::Name).then(|| format!("by {}", app.sort).into()));
    parts.extend(session.start_spread_ms.map(|ms| format!("start spread {}", millis(ms)).into()));
    parts.extend(session.frame_spread.map(|frames| match frames {
        0 => "on one frame".into(),
        _ => Tone::Warning.paint(format!("frame spread {frames}")),
    }));
    parts.extend((total > 0).then(|| match listed == total {
        true => quiet(count(total, "editor")),
        false => quiet(format!("{listed} of {total}")),
    }));
    text::dotted(parts)
}

/// A column that no listed editor measures is left out.
fn table(app: &App, width: u16) -> Table<10> {
    let widest = app.roster.rows().map(|row| text::width(&name_and_role(app, row))).max();
    let columns = [
        Column::text("  EDITOR", cells(widest.unwrap_or(0) + 1).clamp(12, 32), 0),
        Column::text("STATE", 13, 0),
        Column::number("FRAME", 6, 2).only_if(anybody(app, |editor| frame(editor).is_some())),
        Column::number("FPS", 4, 3).only_if(anybody(app, |editor| editor.fps.is_some())),
        Column::number("MEMORY", 6, 4).only_if(anybody(app, |editor| editor.memory_mb.is_some())),
        Column::number("CPU", 5, 5).only_if(anybody(app, |editor| editor.cpu.is_some())),
        Column::number("ENTER", 5, 8).only_if(anybody(app, |editor| editor.enter_ms.is_some())),
        Column::number("ERRORS", 6, 1),
        Column::number("LEAKS", 5, 6).only_if(anybody(app, |editor| editor.report.leaks.is_some())),
        Column::number("REFUSED", 7, 7)
            .only_if(anybody(app, |editor| editor.report.refused.is_some())),
    ];
    let kept_free = if width >= 56 && anybody(app, has_stop) { STOP_CELLS } else { 0 };
    Table::new(columns, width - kept_free)
}

fn anybody(app: &App, has: impl Fn(&EditorStatus) -> bool) -> bool {
    app.roster.rows().any(|row| has(app.editor_of(row)))
}

fn items<'a>(app: &'a App, table: &Table<10>, width: u16) -> Vec<Item<'a>> {
    let room = width.saturating_sub(table.width());
    let mut items = Vec::new();
    for machine in &app.roster.machines {
        items.push(Item::Machine(machine));
        for row in &machine.rows {
            let editor = app.editor_of(row);
            let stop = has_stop(editor).then(|| stop_method(editor));
            let notes = row.notes.iter().map(|note| note.tone.paint(&note.text));
            let all = text::dotted(stop.clone().into_iter().chain(notes.clone()));
            if room >= NOTES_AT_LEAST || text::width(&all) <= room.into() {
                items.push(Item::Editor(row, all));
            } else if stop.as_ref().is_some_and(|stop| stop.width() <= room.into()) {
                items.push(Item::Editor(row, text::dotted(stop)));
                items.push(Item::Notes(row, text::dotted(notes)));
            } else {
                items.extend([Item::Editor(row, Line::default()), Item::Notes(row, all)]);
            }
            items.extend(bad_network(editor).map(|bad| Item::Notes(row, network("network ", bad))));
        }
    }
    items
}

/// The selected editor, with its notes, and a line above it for a heading if there is room.
fn wanted(app: &App, items: &[Item], inside: Rect) -> std::ops::Range<usize> {
    let is_selected =
        |item: &Item| matches!(item, Item::Editor(row, _) if app.editor.is(&app.editor_of(row).id));
    let Some(index) = items.iter().position(is_selected) else { return 0..0 };
    let has_heading = inside.height >= 3;
    let notes = items[index + 1..].iter().take_while(|item| matches!(item, Item::Notes(..)));
    index - usize::from(has_heading)..index + 1 + notes.count()
}

fn heading<'a>(app: &'a App, machine: &'a Machine) -> Line<'a> {
    let is_here = machine.node == Some(app.model.status.node.id);
    let mut facts = Vec::new();
    match machine.node.map(|id| app.model.peer(id)) {
        None => facts.push(quiet("legacy script")),
        Some(Some(peer)) => {
            facts.extend((peer.link != Link::Connected).then(|| peers::link(peer.link)));
            facts.extend(peer.rtt_ms.map(|ms| quiet(millis(ms))));
            facts.push(quiet(peer.trust.as_str()));
        }
        Some(None) => facts.extend(is_here.then(|| quiet("this machine"))),
    }
    [vec![machine.label.as_str().bold(), "  ".into()], text::dotted(facts).spans].concat().into()
}

fn name_and_role<'a>(app: &'a App, row: &'a Row) -> Line<'a> {
    let editor = app.editor_of(row);
    let role = editor.role.as_ref().filter(|role| !editor.name.contains(*role));
    let mut line = name(app, row, &row.label);
    line.extend(editor.unsaved.then(|| Span::raw("*")));
    line.extend(role.map(|role| quiet(format!(" {role}"))));
    line
}

fn columns<'a>(app: &'a App, row: &'a Row) -> [Line<'a>; 10] {
    let editor = app.editor_of(row);
    let refused = editor.report.refused.as_ref().map(|list| list.len() as u64);
    [
        name_and_role(app, row),
        theme::state(editor.state).into(),
        frame(editor).map(|frame| compact(frame, 6)).unwrap_or_default().into(),
        gauges::cell(app, editor, Gauge::Fps),
        gauges::cell(app, editor, Gauge::Memory),
        gauges::cell(app, editor, Gauge::Cpu),
        editor.enter_ms.map(|ms| millis(ms as f64)).unwrap_or_default().into(),
        finding((editor.transport != Transport::Legacy).then(|| editor.error_count())),
        finding(editor.report.leaked()),
        finding(refused),
    ]
}

/// The last frame of a play that is over would look like a present one.
pub(super) fn frame(editor: &EditorStatus) -> Option<u64> {
    use EditorState::{Editing, Entering, Starting, Stopped};
    editor.frame.filter(|_| !matches!(editor.state, Editing | Entering | Starting | Stopped))
}

/// A dash is not a zero: nothing was measured.
fn finding(count: Option<u64>) -> Line<'static> {
    Line::from(match count {
        None => quiet("–"),
        Some(0) => "0".into(),
        Some(count) => Tone::Bad.paint(compact(count, 5)).bold(),
    })
}

/// A relay's conditions, after `label`, and its traffic.
pub(super) fn network(label: &str, network: Network) -> Line<'static> {
    let conditions = Span::styled(format!("{label}{}", network.conditions), KEY);
    text::dotted([conditions, network.traffic.to_string().into()])
}

pub(super) fn stop_method(editor: &EditorStatus) -> Span<'static> {
    match editor.stop_method {
        Some(method @ StopMethod::ForceKill) => Tone::Bad.paint(method.as_str()).bold(),
        method => method.map_or("", StopMethod::as_str).into(),
    }
}

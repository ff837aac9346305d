//! One lane an editor: its states over time, with the present at the right.

use playsync_protocol::EditorState;
use ratatui::prelude::*;

use super::canvas::{Canvas, cells, cut_bottom};
use super::table::{Column, Table};
use super::text::{self, quiet};
use super::{editors, theme, welcome};
use crate::app::{App, Page, Target};
use crate::model::{Lane, Row, duration};

/// The present state and how long it has lasted.
const NOW_CELLS: u16 = 16;
const COLUMNS_A_TICK: usize = 20;

/// The rows that show everything, the frame included.
pub(super) fn height(app: &App) -> u16 {
    cells(app.roster.rows().count() + 3)
}

pub(super) fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let is_open = app.page == Page::Timeline;
    let remark = if is_open { editors::remark(app) } else { Line::default() };
    let mut inside = canvas.panel(area, Page::Timeline.title(), remark);
    let rows: Vec<_> = app.roster.rows().collect();
    if rows.is_empty() {
        return canvas.write_all(inside, welcome::lines(app, inside.width));
    }
    let names: Vec<_> = rows.iter().map(|row| name(app, row)).collect();
    let widest = names.iter().map(text::width).max().unwrap_or(0);
    let name_cells = cells(widest).min(inside.width / 3);
    let now_cells = if inside.width >= 60 { NOW_CELLS } else { 0 };
    let lane_cells = inside.width.saturating_sub(name_cells + now_cells + 2);
    let columns = [name_cells, lane_cells, now_cells].map(|width| Column::text("", width, 0));
    let table = Table::new(columns, inside.width);

    if is_open && inside.height > cells(rows.len()).saturating_add(3) {
        let legend = text::wrap(legend(), inside.width.into(), 0);
        canvas.write_all(cut_bottom(&mut inside, cells(legend.len()).min(2)), legend);
    }
    if inside.height >= 2 {
        inside.height = inside.height.min(cells(rows.len() + 1));
        let axis = [Line::default(), axis(app.column_ms, lane_cells), quiet("now").into()];
        table.draw(canvas, cut_bottom(&mut inside, 1), axis);
    }
    let selected = rows.iter().position(|row| app.editor.is(&app.editor_of(row).id));
    let wanted = selected.map_or(0..0, |index| index..index + 1);
    let shown = canvas.scroll(inside, &app.scroll.lanes, wanted, rows.len());
    app.scroll.page_size.set(shown.len());

    for (line, (row, name)) in inside.rows().zip(rows.iter().zip(names).skip(shown.start)) {
        let id = &app.editor_of(row).id;
        let lane = app.model.lanes.get(id);
        let stretches = lane.map(|lane| stretches(app, lane, lane_cells)).unwrap_or_default();
        table.draw(canvas, line, [name, stretches, now(app, row, lane)]);
        canvas.on_click(line, Target::Editor(id.clone()));
    }
}

fn name<'a>(app: &'a App, row: &'a Row) -> Line<'a> {
    let editor = app.editor_of(row);
    let mut name = editors::name(app, row, &editor.name);
    name.push_span(quiet(app.roster.suffix(&editor.id)));
    name
}

/// Columns are cut at fixed times, so that a stretch keeps its shape as it moves left.
fn stretches(app: &App, lane: &Lane, width: u16) -> Line<'static> {
    let last = app.model.clock.now_ms / app.column_ms;
    let state = |back| {
        let start_ms = last.checked_sub(back)? * app.column_ms;
        lane.during(start_ms, start_ms + app.column_ms)
    };
    let states = Vec::from_iter((0..u64::from(width)).rev().map(state));
    states.chunk_by(|a, b| a == b).map(|run| stretch(run[0], run.len())).collect()
}

fn stretch(state: Option<EditorState>, width: usize) -> Span<'static> {
    let Some(state) = state else { return " ".repeat(width).into() };
    let look = theme::look(state);
    let fill = |count| look.fill.to_string().repeat(count);
    match width.checked_sub(state.as_str().len() + 2) {
        _ if state == EditorState::Editing => quiet(fill(width)),
        Some(rest) => Span::styled(format!("{}{state}{}", fill(1), fill(rest + 1)), look.style),
        None => Span::styled(fill(width), look.style),
    }
}

fn now(app: &App, row: &Row, lane: Option<&Lane>) -> Line<'static> {
    let state = app.editor_of(row).state;
    let is_at_rest = matches!(state, EditorState::Editing | EditorState::Stopped);
    let since_ms = lane.and_then(Lane::since_ms).filter(|_| !is_at_rest && !app.model.is_lost());
    let lasted = since_ms.map(|since_ms| duration(app.model.clock.now_ms.saturating_sub(since_ms)));
    let mut line = Line::from(Span::styled(state.as_str(), theme::look(state).style));
    line.extend(lasted.map(|lasted| quiet(format!(" {lasted}"))));
    line
}

fn axis(column_ms: u64, width: u16) -> Line<'static> {
    let width = usize::from(width);
    let mut axis = "─".repeat(width % COLUMNS_A_TICK);
    for tick in (1..=width / COLUMNS_A_TICK).rev() {
        let label = format!("┴ -{} ", duration((tick * COLUMNS_A_TICK) as u64 * column_ms));
        axis += &format!("{label:─<COLUMNS_A_TICK$}");
    }
    quiet(axis).into()
}

fn legend() -> Line<'static> {
    use EditorState::*;
    let states = [Editing, Entering, Held, Playing, Paused, Exiting, Reloading, Frozen, Crashed];
    let entry = |state| {
        let look = theme::look(state);
        Span::styled(format!("{0}{0}{state}  ", look.fill), look.style)
    };
    states.into_iter().chain([Unreachable, Stopped, Running]).map(entry).collect()
}

//! Draws the app: one file a panel.

mod banner;
mod canvas;
mod details;
mod dialog;
mod editors;
mod footer;
mod gauges;
mod header;
mod help;
mod journal;
mod peers;
mod rejected;
mod table;
mod text;
mod theme;
mod timeline;
mod values;
mod welcome;

use ratatui::prelude::*;

use canvas::{Canvas, cut_bottom, cut_top};

use crate::app::{App, Page, Target};

/// The least width at which the details fit beside the editors.
const WIDE: u16 = 150;
/// The least height of a panel that only accompanies another.
const COMPANION_HEIGHT: u16 = 5;

/// Paints the whole screen, and returns what can be clicked, the topmost last.
pub(crate) fn draw(app: &App, buffer: &mut Buffer) -> Vec<(Rect, Target)> {
    let screen = buffer.area;
    let mut canvas = Canvas::new(buffer);
    let mut area = screen;
    header::draw_summary(&mut canvas, cut_top(&mut area, 1), app);
    if screen.height >= 10 {
        header::draw_tabs(&mut canvas, cut_top(&mut area, 1), app);
    }
    if screen.height >= 4 {
        footer::draw(&mut canvas, &mut area, app);
    }
    banner::draw(&mut canvas, &mut area, app);
    draw_page(&mut canvas, area, app);
    if app.model.is_lost() || app.dialog.is_some() {
        canvas.restyle(area, Modifier::DIM.into());
    }
    if let Some(dialog) = &app.dialog {
        dialog::draw(&mut canvas, screen, app, dialog);
    }
    let targets = canvas.targets;
    theme::adapt(buffer, &app.options);
    targets
}

fn draw_page(canvas: &mut Canvas, mut area: Rect, app: &App) {
    match app.page {
        Page::Editors => draw_overview(canvas, area, app),
        Page::Timeline => timeline::draw(canvas, area, app),
        Page::Details => details::draw(canvas, area, app),
        Page::Logs | Page::Events => journal::draw(canvas, area, app, app.page),
        Page::Rejected => rejected::draw(canvas, area, app),
        Page::Values => values::draw(canvas, area, app),
        Page::Peers => {
            let spare = area.height.saturating_sub(peers::height(app));
            if spare >= COMPANION_HEIGHT {
                rejected::draw(canvas, cut_bottom(&mut area, spare), app);
            }
            peers::draw(canvas, area, app);
        }
    }
}

/// The editors get the room they need, and the timeline and events share what is left.
/// A wide screen adds the selected editor's details, and has its log in place of the events.
fn draw_overview(canvas: &mut Canvas, mut area: Rect, app: &App) {
    let is_wide = area.width >= WIDE;
    if is_wide && app.selected().is_some() {
        let width = area.width / 3;
        area.width -= width;
        details::draw(canvas, Rect { x: area.right(), width, ..area }, app);
    }
    let mut spare = area.height.saturating_sub(editors::height(app, area.width));
    let lanes = timeline::height(app);
    let has_timeline = app.selected().is_some() && spare >= lanes.saturating_add(COMPANION_HEIGHT);
    if has_timeline {
        spare -= lanes;
    }
    if spare >= COMPANION_HEIGHT - 1 {
        let below = cut_bottom(&mut area, spare);
        if !(is_wide && journal::draw_selected_log(canvas, below, app)) {
            journal::draw(canvas, below, app, Page::Events);
        }
    }
    if has_timeline {
        timeline::draw(canvas, cut_bottom(&mut area, lanes), app);
    }
    editors::draw(canvas, area, app);
}

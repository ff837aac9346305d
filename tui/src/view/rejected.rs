//! Traffic that was turned away, and why.

use std::cell::Cell;
use std::cmp::Reverse;

use ratatui::prelude::*;

use super::canvas::Canvas;
use super::text::{self, compact, quiet};
use crate::app::{App, Page};
use crate::model::{Tone, contains};

pub(super) fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let is_open = app.page == Page::Rejected;
    let filter = if is_open { app.filter() } else { "" };
    let remark = text::filter_remark(filter);
    let inside = canvas.panel(area, Page::Rejected.title(), text::dotted(remark));

    let all = &app.model.status.rejected;
    let mut listed: Vec<_> =
        all.iter().filter(|entry| contains(&[&entry.source, &entry.reason], filter)).collect();
    listed.sort_by_key(|entry| Reverse(entry.count));
    let mut lines = Vec::new();
    for entry in listed {
        let count = format!("{:>5}× ", compact(entry.count, 5));
        let count = Tone::Warning.paint(count);
        let line = vec![count, entry.source.as_str().bold(), "  ".into(), (&entry.reason).into()];
        lines.extend(text::wrap(line.into(), inside.width.into(), 7));
    }
    if lines.is_empty() {
        let why = if all.is_empty() { "Nothing was turned away." } else { "Nothing matches." };
        lines.push(Line::from(quiet(why)));
    }
    if is_open {
        app.scroll.page_size.set(inside.height.into());
    }
    let unscrolled = Cell::new(0);
    canvas.write_scrolled(inside, lines, if is_open { &app.scroll.text } else { &unscrolled });
}

//! The only way onto the screen. It keeps text as text, and inside its area.

use std::cell::Cell;
use std::ops::Range;

use ratatui::prelude::*;
use ratatui::widgets::{Block, BorderType, Clear};

use super::text;
use super::theme::QUIET;
use crate::app::Target;

pub(super) struct Canvas<'a> {
    buffer: &'a mut Buffer,
    /// What can be clicked, the topmost last.
    pub(super) targets: Vec<(Rect, Target)>,
}

impl<'a> Canvas<'a> {
    pub(super) fn new(buffer: &'a mut Buffer) -> Self {
        Self { buffer, targets: Vec::new() }
    }

    /// Writes `line` in the first row of `area`, and returns the cells that it took.
    pub(super) fn write<'l>(&mut self, area: Rect, line: impl Into<Line<'l>>) -> Rect {
        if area.is_empty() {
            return Rect { width: 0, ..area };
        }
        let mut x = area.x;
        for span in text::fit(line.into(), area.width.into()).spans {
            let room = (area.right() - x).into();
            (x, _) = self.buffer.set_stringn(x, area.y, &span.content, room, span.style);
        }
        Rect { width: x - area.x, height: 1, ..area }
    }

    /// Writes `line` at the start of `row`, and leaves in `row` what follows a `gap`.
    pub(super) fn write_left(&mut self, row: &mut Rect, line: Line, gap: u16) -> Rect {
        let taken = self.write(*row, line);
        cut_left(row, taken.width + gap);
        taken
    }

    /// Writes `line` at the end of `row`, and leaves in `row` what precedes a `gap`.
    pub(super) fn write_right(&mut self, row: &mut Rect, line: Line, gap: u16) -> Rect {
        let width = cells(text::width(&line)).min(row.width);
        let taken = self.write(Rect { x: row.right() - width, width, ..*row }, line);
        row.width = row.width.saturating_sub(if width == 0 { 0 } else { width + gap });
        taken
    }

    pub(super) fn write_all<'l>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'l>>) {
        for (row, line) in area.rows().zip(lines) {
            self.write(row, line);
        }
    }

    /// Writes `line` over as many rows of `area` as it takes.
    pub(super) fn write_wrapped<'l>(&mut self, area: Rect, line: impl Into<Line<'l>>) {
        self.write_all(area, text::wrap(line.into(), area.width.into(), 0));
    }

    /// Writes the `lines` from `top` on, and corrects a `top` that is past their end.
    pub(super) fn write_scrolled(&mut self, area: Rect, lines: Vec<Line>, top: &Cell<usize>) {
        let shown = self.scroll(area, top, 0..0, lines.len());
        self.write_all(area, lines.into_iter().skip(shown.start));
    }

    /// Draws a frame with a title and a remark, and returns its inside.
    pub(super) fn panel(&mut self, area: Rect, title: &str, remark: Line) -> Rect {
        self.frame(area, title, remark, QUIET)
    }

    /// Like `panel`, over whatever was there.
    pub(super) fn overlay(&mut self, area: Rect, title: &str, border: Style) -> Rect {
        // Clear the edges, where half of a wide character would cover the border.
        for y in area.top()..area.bottom() {
            let before = area.x.checked_sub(1).and_then(|x| self.buffer.cell_mut((x, y)));
            if let Some(cell) = before.filter(|cell| text::width(&cell.symbol().into()) > 1) {
                cell.set_char(' ');
            }
        }
        Clear.render(area, self.buffer);
        self.frame(area, title, Line::default(), border)
    }

    /// Moves `top` as little as shows the lines `wanted` of `total`, and returns those shown.
    /// It marks their place on the frame around `inside`.
    pub(super) fn scroll(
        &mut self,
        inside: Rect,
        top: &Cell<usize>,
        wanted: Range<usize>,
        total: usize,
    ) -> Range<usize> {
        let height = usize::from(inside.height);
        let mut first = top.get().min(total.saturating_sub(height));
        if !wanted.is_empty() {
            first = first.max(wanted.end.saturating_sub(height)).min(wanted.start);
        }
        top.set(first);
        let shown = first..total.min(first + height);
        if shown.len() >= total || inside.is_empty() {
            return shown;
        }
        let length = (height * shown.len() / total).max(1);
        let start = (height - length) * shown.start / (total - shown.len());
        for row in inside.rows().skip(start).take(length) {
            if let Some(cell) = self.buffer.cell_mut((inside.right() + 1, row.y)) {
                cell.reset();
                cell.set_char('┃');
            }
        }
        shown
    }

    pub(super) fn restyle(&mut self, area: Rect, style: Style) {
        self.buffer.set_style(area, style);
    }

    pub(super) fn on_click(&mut self, area: Rect, target: Target) {
        self.targets.push((area, target));
    }

    /// A small area has no cells to spare for a frame.
    fn frame(&mut self, area: Rect, title: &str, remark: Line, border: Style) -> Rect {
        if area.height < 4 || area.width < 16 {
            return area;
        }
        let block = Block::bordered().border_type(BorderType::Rounded).border_style(border);
        block.render(area, self.buffer);
        let mut top = Rect { x: area.x + 1, width: area.width - 2, height: 1, ..area };
        let mut heading = |row: &mut Rect, line: Line, at_end: bool| {
            let line = text::fit(line, row.width.saturating_sub(2).into());
            let line = Line::from_iter([vec![" ".into()], line.spans, vec![" ".into()]].concat());
            let width = cells(text::width(&line));
            let x = if at_end { row.right().saturating_sub(width) } else { row.x };
            Clear.render(Rect { x, width, ..*row }, self.buffer);
            self.write(Rect { x, width, ..*row }, line);
            cut_left(row, width);
        };
        heading(&mut top, title.bold().into(), false);
        if !remark.spans.is_empty() && top.width >= 8 {
            heading(&mut top, remark, true);
        }
        Rect::new(area.x + 2, area.y + 1, area.width - 4, area.height - 2)
    }
}

/// Takes up to `height` rows off the top of `area`.
pub(super) fn cut_top(area: &mut Rect, height: u16) -> Rect {
    let top = Rect { height: height.min(area.height), ..*area };
    *area = Rect { y: top.bottom(), height: area.height - top.height, ..*area };
    top
}

/// Takes up to `height` rows off the bottom of `area`.
pub(super) fn cut_bottom(area: &mut Rect, height: u16) -> Rect {
    let height = height.min(area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

/// Takes up to `width` columns off the left of `area`.
pub(super) fn cut_left(area: &mut Rect, width: u16) -> Rect {
    let left = Rect { width: width.min(area.width), ..*area };
    *area = Rect { x: left.right(), width: area.width - left.width, ..*area };
    left
}

/// Converts a count of rows or columns, saturating at the largest size of a screen.
pub(super) fn cells(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

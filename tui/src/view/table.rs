//! Columns that give way, the least needed first, as the screen narrows.

use ratatui::prelude::*;

use super::canvas::{Canvas, cut_left};
use super::text::quiet;

#[derive(Clone, Copy)]
pub(super) struct Column {
    title: &'static str,
    width: u16,
    is_number: bool,
    /// The column with the highest rank is dropped first; those of rank 0 never.
    rank: u8,
    is_wanted: bool,
}

/// The columns that fit; the first one takes what it can of the width that it wants.
pub(super) struct Table<const N: usize>([Option<Column>; N]);

const GAP: u16 = 1;
const FIRST_AT_LEAST: u16 = 16;

impl Column {
    pub(super) const fn text(title: &'static str, width: u16, rank: u8) -> Self {
        Self { title, width, is_number: false, rank, is_wanted: true }
    }

    pub(super) const fn number(title: &'static str, width: u16, rank: u8) -> Self {
        Self { title, width, is_number: true, rank, is_wanted: true }
    }

    /// Leaves the column out unless `is_wanted`. The first one is always there.
    pub(super) const fn only_if(self, is_wanted: bool) -> Self {
        Self { is_wanted, ..self }
    }

    /// A number is followed by a wider gap, or it would run into the text after it.
    fn span(&self) -> u16 {
        self.width + GAP + u16::from(self.is_number)
    }
}

impl<const N: usize> Table<N> {
    pub(super) fn new(mut columns: [Column; N], width: u16) -> Self {
        let wanted = columns[0].width;
        columns[0].width = wanted.min(FIRST_AT_LEAST);
        let mut table = Self(columns.map(|column| column.is_wanted.then_some(column)));
        while table.width() > width + GAP {
            let rank = |column: &Option<Column>| column.map_or(0, |column| column.rank);
            let droppable = table.0.iter_mut().filter(|column| rank(column) > 0);
            let Some(column) = droppable.max_by_key(|column| rank(column)) else { break };
            *column = None;
        }
        let others = table.width() - columns[0].span();
        let first = width.saturating_sub(others).max(width / 2).min(wanted);
        table.0[0] = Some(Column { width: first, ..columns[0] });
        table
    }

    pub(super) fn width(&self) -> u16 {
        self.0.iter().flatten().map(Column::span).sum()
    }

    /// Returns the part of `row` after the last column.
    pub(super) fn draw_titles(&self, canvas: &mut Canvas, row: Rect) -> Rect {
        let titles = self.0.map(|column| quiet(column.map_or("", |column| column.title)).into());
        self.draw(canvas, row, titles)
    }

    /// Returns the part of `row` after the last column.
    pub(super) fn draw(&self, canvas: &mut Canvas, mut row: Rect, cells: [Line; N]) -> Rect {
        for (column, line) in self.0.iter().zip(cells) {
            let Some(column) = column else { continue };
            let mut cell = cut_left(&mut row, column.width);
            if column.is_number {
                canvas.write_right(&mut cell, line, 0);
            } else {
                canvas.write(cell, line);
            }
            cut_left(&mut row, column.span() - column.width);
        }
        row
    }
}

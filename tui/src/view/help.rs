//! Every key, from the key table.

use crossterm::event::KeyCode;
use itertools::Itertools;
use ratatui::prelude::*;

use super::canvas::{Canvas, cells};
use super::dialog::centred;
use super::text;
use super::theme::KEY;
use crate::app::{App, BINDINGS, Binding, Group, Target, key_name};
use crate::model::Tone;

const COLUMN_CELLS: usize = 38;

pub(super) fn draw(canvas: &mut Canvas, screen: Rect, app: &App) {
    let commands = column(&[Group::Session, Group::Processes, Group::Team], 7);
    let looking = column(&[Group::Move, Group::Look], 11);
    let (lines, width) = match usize::from(screen.width) >= 2 * COLUMN_CELLS + 4 {
        _ if app.options.read_only => (looking, COLUMN_CELLS),
        true => (side_by_side(commands, looking), 2 * COLUMN_CELLS),
        false => ([commands, vec![Line::default()], looking].concat(), COLUMN_CELLS),
    };
    let area = centred(screen, cells(width + 4), cells(lines.len() + 2));
    let inside = canvas.overlay(area, "Keys", Tone::Accent.style());
    canvas.write_scrolled(inside, lines, &app.scroll.help);
    canvas.on_click(screen, Target::Key(KeyCode::Esc));
}

fn column(groups: &[Group], key_cells: usize) -> Vec<Line<'static>> {
    let line = |keys: String, help| {
        Line::from_iter([Span::styled(format!(" {keys:key_cells$}"), KEY), Span::raw(help)])
    };
    let mut lines = Vec::new();
    for group in groups {
        lines.push(group.to_string().bold().into());
        let bindings: Vec<&Binding> =
            BINDINGS.iter().filter(|binding| binding.group == *group).collect();
        for sharing in bindings.chunk_by(|_, next| next.help.is_empty()) {
            let mut keys =
                sharing.iter().flat_map(|binding| binding.keys).map(|key| key_name(*key));
            lines.push(line(keys.join(" "), sharing[0].help));
        }
        if *group == Group::Move {
            lines.push(line("1 to 7".to_owned(), "a page by number"));
        }
    }
    lines
}

fn side_by_side(mut left: Vec<Line<'static>>, right: Vec<Line<'static>>) -> Vec<Line<'static>> {
    left.resize(left.len().max(right.len()), Line::default());
    for (line, beside) in left.iter_mut().zip(right) {
        line.push_span(" ".repeat(COLUMN_CELLS.saturating_sub(text::width(line))));
        line.extend(beside.spans);
    }
    left
}

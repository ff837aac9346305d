//! A game's frame rate, memory and processor use, with their trends.

use std::cmp::Ordering;

use playsync_protocol::status::EditorStatus;
use ratatui::text::Line;

use super::text::{compact, quiet, sparkline};
use crate::app::App;
use crate::model::{Gauge, Tone};

/// Beside a sparkline in the details: the figure before it, and the range after it.
const WORD_CELLS: usize = 22;
/// Keeps a steady sparkline from touching the one above it.
const HEADROOM: f64 = 1.35;

/// The figure, and an arrow if it has risen or fallen.
pub(super) fn cell(app: &App, editor: &EditorStatus, gauge: Gauge) -> Line<'static> {
    let Some(now) = gauge.read(editor) else { return Line::default() };
    let direction = app.model.trends.direction(&editor.id, gauge);
    let worse = if gauge == Gauge::Fps { Ordering::Less } else { Ordering::Greater };
    let tone = if direction == worse { Tone::Warning } else { Tone::Plain };
    let arrow = match direction {
        Ordering::Less => "↓",
        Ordering::Equal => "",
        Ordering::Greater => "↑",
    };
    tone.paint(format!("{arrow}{}", figure(gauge, now))).into()
}

/// The figure, as many seconds of its past as fit in `cells`, and its range over all of that past.
pub(super) fn history(
    app: &App,
    editor: &EditorStatus,
    gauge: Gauge,
    cells: usize,
) -> Option<Line<'static>> {
    let samples = app.model.trends.latest(&editor.id, gauge, usize::MAX);
    let now = gauge.read(editor).or(samples.last().copied())?;
    let mut line = Line::from(format!("{:6}", figure(gauge, now)));
    if samples.len() > 1 {
        let range =
            [f64::min, f64::max].map(|pick| samples.iter().copied().reduce(pick).unwrap_or(now));
        let top = if gauge == Gauge::Cpu { 100.0 } else { (range[1] * HEADROOM).max(1.0) };
        let [least, most] = range.map(|value| figure(gauge, value));
        let left_out = samples.len().saturating_sub(cells.saturating_sub(WORD_CELLS));
        let bars = Vec::from_iter(samples.into_iter().skip(left_out).map(Some));
        line.push_span(sparkline(&bars, top, Tone::Accent.style()));
        line.extend((least != most).then(|| quiet(format!(" {least} to {most}"))));
    }
    Some(line)
}

fn figure(gauge: Gauge, value: f64) -> String {
    let whole = |value: f64| compact(value.round() as u64, 4);
    match (gauge, value) {
        (Gauge::Fps, _) => whole(value),
        (Gauge::Cpu, _) => format!("{}%", whole(value)),
        (Gauge::Memory, ..999.5) => format!("{}M", whole(value)),
        (Gauge::Memory, ..99_950.0) => format!("{:.1}G", value / 1000.0),
        (Gauge::Memory, _) => format!("{}G", whole(value / 1000.0)),
    }
}

//! Measures, cuts and wraps styled text by the cells that it takes.

use playsync_protocol::text::printable;
use ratatui::prelude::*;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::theme::{KEY, QUIET};

pub(super) fn width(line: &Line) -> usize {
    let span_width = |span: &Span| match span.content.is_ascii() {
        true => span.content.len(),
        false => printable(&span.content).graphemes(true).map(str::width).sum(),
    };
    line.spans.iter().map(span_width).sum()
}

/// Makes `line` printable and at most `cells` wide, with an ellipsis for what was cut.
pub(super) fn fit(line: Line, cells: usize) -> Line<'static> {
    let is_cut = width(&line) > cells;
    let mut room = cells.saturating_sub(usize::from(is_cut));
    let mut fitted = Line::default();
    for span in &line.spans {
        let text = printable(&span.content);
        let style = line.style.patch(span.style);
        let kept = take_cells(&text, &mut room);
        fitted.push_span(Span::styled(kept.to_owned(), style));
        if kept.len() < text.len() {
            fitted.extend((cells > 0).then(|| Span::styled("…", style)));
            break;
        }
    }
    fitted
}

/// Breaks `line` between words where it can. Later lines are indented, if there is room.
pub(super) fn wrap(line: Line, cells: usize, indent: usize) -> Vec<Line<'static>> {
    let cells = cells.max(2);
    let indent = if indent * 2 <= cells { indent } else { 0 };
    let mut lines = Vec::new();
    let mut current = Line::default();
    let mut room = cells;
    for span in &line.spans {
        let style = line.style.patch(span.style);
        for mut word in printable(&span.content).split_inclusive(' ') {
            loop {
                let needed = width(&word.trim_end().into());
                // A word that is too long for any line starts on this one.
                if needed <= room || needed > cells - indent {
                    let kept = take_cells(word, &mut room);
                    current.push_span(Span::styled(kept.to_owned(), style));
                    let is_stuck = kept.is_empty() && room >= cells - indent;
                    word = word[kept.len()..].trim_end();
                    if word.is_empty() || is_stuck {
                        break;
                    }
                }
                lines.push(std::mem::replace(&mut current, " ".repeat(indent).into()));
                room = cells - indent;
            }
        }
    }
    lines.push(current);
    lines
}

/// The first `rows` of wrapped `lines`, with an ellipsis for the rest.
pub(super) fn clip(mut lines: Vec<Line<'static>>, rows: usize, cells: usize) -> Vec<Line<'static>> {
    if lines.len() > rows {
        let rest = lines.drain(rows.saturating_sub(1)..).flat_map(|line| line.spans);
        let last = fit(rest.collect(), cells);
        lines.push(last);
    }
    lines
}

/// `parts`, with a dot between each two.
pub(super) fn dotted<'a>(parts: impl IntoIterator<Item = Span<'a>>) -> Line<'a> {
    parts.into_iter().flat_map(|part| [Span::styled(" · ", QUIET), part]).skip(1).collect()
}

pub(super) fn quiet<'a>(text: impl Into<std::borrow::Cow<'a, str>>) -> Span<'a> {
    Span::styled(text, QUIET)
}

/// What a panel's frame says of its filter, if it has one.
pub(super) fn filter_remark(filter: &str) -> Option<Span<'static>> {
    (!filter.is_empty()).then(|| Span::styled(format!("/{filter}"), KEY))
}

/// `1 editor`, `2 editors`.
pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number in at most `digits` characters, of which there should be four or more.
pub(super) fn compact(number: u64, digits: usize) -> String {
    let units = ["", "k", "M", "G", "T", "P", "E"].into_iter().zip(0..);
    let mut forms = units.map(|(unit, power)| format!("{}{unit}", number / 1000u64.pow(power)));
    forms.find(|form| form.len() <= digits).unwrap_or_default()
}

/// One bar a value, from zero to the largest or to `top_at_least`. A missing value is a gap.
pub(super) fn sparkline(values: &[Option<f64>], top_at_least: f64, style: Style) -> Span<'static> {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let largest = values.iter().flatten().fold(top_at_least, |a, b| a.max(*b));
    let bar = |value: f64| BARS[((value / largest * 7.0).ceil() as usize).min(7)];
    Span::styled(values.iter().map(|value| value.map_or(' ', bar)).collect::<String>(), style)
}

/// The longest start of `text` that fits in `room`, which is reduced by it.
fn take_cells<'a>(text: &'a str, room: &mut usize) -> &'a str {
    for (index, grapheme) in text.grapheme_indices(true) {
        let Some(left) = room.checked_sub(grapheme.width()) else { return &text[..index] };
        *room = left;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, cells: usize, indent: usize) -> Vec<String> {
        wrap(text.into(), cells, indent)
            .iter()
            .map(|line| line.to_string().trim_end().into())
            .collect()
    }

    #[test]
    fn cutting_counts_cells_and_never_splits_a_character() {
        assert_eq!(fit("ゲームです".into(), 6).to_string(), "ゲー…");
        assert_eq!(fit("ゲーム".into(), 6).to_string(), "ゲーム");
        assert_eq!(fit("ab".into(), 0).to_string(), "");
    }

    #[test]
    fn wrapping_prefers_blanks_and_loses_nothing_of_a_long_word() {
        assert_eq!(wrapped("one two three", 7, 2), ["one two", "  three"]);
        assert_eq!(wrapped("at abcdefghij", 6, 0), ["at abc", "defghi", "j"]);
        assert_eq!(wrapped("ゲーム", 3, 0), ["ゲ", "ー", "ム"]);
    }

    #[test]
    fn large_numbers_get_a_unit_instead_of_losing_digits() {
        assert_eq!(compact(99_999, 5), "99999");
        assert_eq!(compact(100_000, 5), "100k");
        assert_eq!(compact(u64::MAX, 5), "18E");
    }
}

//! Questions, prompts and the pairing code, in the middle of the screen.

use crossterm::event::KeyCode;
use ratatui::prelude::*;

use super::canvas::{Canvas, cells, cut_bottom};
use super::footer::hint;
use super::help;
use super::text::{self, quiet};
use super::theme::KEY;
use crate::app::{App, Dialog, Prompt, Question, Target, key_name};
use crate::model::Tone;

const WIDTH: u16 = 62;
/// More than this are listed one below the other.
const BUTTONS_IN_A_ROW: usize = 5;
const CANCEL: (KeyCode, &str) = (KeyCode::Esc, "cancel");

struct Content<'a> {
    title: &'a str,
    tone: Tone,
    lines: Vec<Line<'a>>,
    buttons: Vec<(KeyCode, &'a str)>,
}

pub(super) fn draw(canvas: &mut Canvas, screen: Rect, app: &App, dialog: &Dialog) {
    let content = match dialog {
        Dialog::Help => return help::draw(canvas, screen, app),
        Dialog::Question(asked) => question(asked),
        Dialog::Prompt(asked) => prompt(asked),
        Dialog::Pairing { joining, code } => pairing(*joining, code.as_deref()),
    };
    let width = WIDTH.min(screen.width);
    let wrap = |line| text::wrap(line, width.saturating_sub(4).into(), 0);
    let mut lines: Vec<_> = content.lines.into_iter().flat_map(wrap).collect();
    // If the frame would cut or omit the title, repeat it in the body: it names the editor in
    // question.
    if screen.height < 4 || text::width(&content.title.into()) + 4 > width.into() {
        lines.splice(..0, wrap(content.title.bold().into()));
    }
    let buttons = [&content.buttons[..], &[CANCEL]].concat();
    let rows = buttons.chunks(if buttons.len() > BUTTONS_IN_A_ROW { 1 } else { buttons.len() });
    let area = centred(screen, width, cells(lines.len() + rows.len() + 3));
    let mut inside = canvas.overlay(area, content.title, content.tone.style());
    let bottom = cut_bottom(&mut inside, cells(rows.len()));
    canvas.write_all(inside, lines);
    for (mut row, buttons) in bottom.rows().zip(rows) {
        for (key, label) in buttons {
            let taken = canvas.write_left(&mut row, hint(&key_name(*key), label), 3);
            canvas.on_click(taken, Target::Key(*key));
        }
    }
}

/// Leaves the top row, which holds the mode, in sight if it can.
pub(super) fn centred(screen: Rect, width: u16, height: u16) -> Rect {
    let kept = u16::from(screen.height > 4);
    let below = Rect { y: screen.y + kept, height: screen.height - kept, ..screen };
    below.centered(Constraint::Length(width), Constraint::Length(height))
}

fn question(question: &Question) -> Content<'_> {
    let choices = question.choices.iter();
    Content {
        title: &question.title,
        tone: Tone::Warning,
        lines: vec![question.text.as_str().into()],
        buttons: choices.map(|choice| (KeyCode::Char(choice.key), choice.label.as_str())).collect(),
    }
}

fn prompt(prompt: &Prompt) -> Content<'_> {
    let (title, hint) = prompt.title_and_hint();
    let typed = vec![Span::styled("> ", KEY), prompt.text.as_str().bold(), "█".into()];
    let mut lines = vec![hint.into(), Line::default(), typed.into()];
    lines.extend(prompt.error.iter().map(|error| Line::styled(error, Tone::Bad.style())));
    Content { title, tone: Tone::Accent, lines, buttons: vec![(KeyCode::Enter, "go")] }
}

fn pairing(joining: bool, code: Option<&str>) -> Content<'_> {
    let lines = match code {
        Some(code) => vec![
            "On the other machine, press C in its dashboard and type".into(),
            Line::default(),
            vec!["    ".into(), Span::styled(format!(" {code} "), KEY.reversed())].into(),
            Line::default(),
            format!("or run `playsync pair {code}` there.").into(),
            quiet("The code works once. Waiting…").into(),
        ],
        None if joining => vec!["Looking for the machine that shows this code…".into()],
        None => vec!["Asking the node for a code…".into()],
    };
    Content { title: "Pair", tone: Tone::Accent, lines, buttons: Vec::new() }
}

//! The two top rows: mode, session and health; then the pages.

use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::{Link, Mode};
use ratatui::prelude::*;

use super::canvas::Canvas;
use super::text::{self, count, quiet};
use super::theme::{self, KEY};
use crate::app::{Action, App, Page, Target};
use crate::model::{Connection, Tone};

/// The mode comes first, so that no width and no name can push it off the screen.
pub(super) fn draw_summary(canvas: &mut Canvas, mut row: Rect, app: &App) {
    let model = &app.model;
    if row.width >= 60 {
        canvas.write_left(&mut row, " playsync".bold().into(), 1);
    }
    if model.connection == Connection::Opening || model.status.schema == 0 {
        canvas.write(row, quiet("looking for the node…"));
        return;
    }
    let mode = model.status.node.mode;
    let badge = if mode == Mode::Secure { Style::new().green() } else { Style::new().cyan() };
    let badge = Span::styled(format!(" {} ", mode.as_str().to_uppercase()), badge);
    canvas.write_left(&mut row, badge.reversed().bold().into(), 1);
    if row.width >= 36 {
        let health = canvas.write_right(&mut row, health(app), 1);
        canvas.on_click(health, Target::Action(Action::NextTrouble));
    }

    let session = app.session();
    let name_cells = usize::from(row.width).saturating_sub(12).max(4);
    canvas.write_left(&mut row, text::fit(session.name.as_str().bold().into(), name_cells), 2);
    canvas.write_left(&mut row, theme::session_state(session.state).bold().into(), 1);
    let mut facts = Vec::new();
    facts.extend(session.by.map(|node| quiet(format!("by {}", model.node_label(node)))));
    facts.extend(
        model
            .status
            .mirror
            .as_ref()
            .map(|mirror| Span::styled(format!("mirroring {}", mirror.from), KEY)),
    );
    facts.extend(app.options.read_only.then(|| "read-only".into()));
    if app.roster.simulated > 0 {
        let reminder = Span::styled(count(app.roster.simulated, "bad network") + " ", KEY);
        if usize::from(row.width) >= reminder.width() {
            canvas.write_right(&mut row, reminder.into(), 1);
        }
    }
    canvas.write(row, text::dotted(facts));
}

pub(super) fn draw_tabs(canvas: &mut Canvas, mut row: Rect, app: &App) {
    let status = &app.model.status;
    let is_narrow = row.width < 76;
    for (index, page) in Page::TABS.into_iter().enumerate() {
        let is_open = app.page.tab() == index;
        let mut tab = Line::from(Span::styled(format!(" {}", index + 1), KEY));
        if is_open || !is_narrow {
            let style = if is_open { Style::new().bold().underlined() } else { Style::new() };
            tab.extend([" ".into(), Span::styled(page.title(), style)]);
        }
        if page == Page::Rejected && !status.rejected.is_empty() {
            let badge = format!("({})", status.rejected.len());
            tab.push_span(Tone::Warning.paint(badge));
        }
        let taken = canvas.write_left(&mut row, tab, 0);
        canvas.on_click(taken, Target::Action(Action::Open(page)));
        canvas.write_left(&mut row, Line::default(), 1);
    }
    let others = status.sessions.iter().filter(|other| other.name != app.session().name).count();
    let short = format!("+{}", count(others, "session"));
    let hints = [count(others, "other session"), short, format!("+{others}")];
    let hint = hints.iter().find(|hint| others > 0 && hint.len() + 3 <= row.width.into());
    if let Some(hint) = hint {
        let line = Line::from_iter([Span::styled("n ", KEY), format!("{hint} ").into()]);
        let taken = canvas.write_right(&mut row, line, 0);
        canvas.on_click(taken, Target::Action(Action::ShiftSession(1)));
    }
}

fn health(app: &App) -> Line<'static> {
    let model = &app.model;
    let session = app.session();
    let status = &app.model.status;
    let problems = status.problem_count(session);
    let troubled = app.roster.troubled + model.count_peers(Link::Suspect);
    let is_trouble = |found: &Finding| {
        found.fails || matches!(found.kind, FindingKind::LoggedError | FindingKind::Differs)
    };
    let is_broken_elsewhere = status.findings().any(is_trouble);
    let alarm = Tone::Bad.style().reversed().bold();
    Line::from(match problems {
        _ if model.is_lost() => Span::styled(" no node ", alarm),
        0 if troubled > 0 => Span::styled(format!(" ! {troubled} in trouble "), alarm),
        0 if is_broken_elsewhere => Tone::Warning.paint("errors elsewhere "),
        0 if app.roster.total == 0 => quiet("no editors "),
        0 if app.roster.present == 0 => quiet("none running "),
        0 if session.comparing => quiet("comparing files "),
        0 => Tone::Good.paint("all well "),
        _ => Span::styled(format!(" ! {} ", count(problems, "problem")), alarm),
    })
}

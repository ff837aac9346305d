//! The bottom rows: the keys that matter here, and the answer to the last one.

use playsync_protocol::status::{EditorStatus, Transport, Trust};
use playsync_protocol::{EditorState, SessionState};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, cells, cut_bottom};
use super::text::{self, quiet};
use super::theme::{self, KEY};
use crate::app::{Action, App, Page, Target, key_name};
use crate::model::Tone;

/// Takes the rows that it needs off the bottom of `area`.
pub(super) fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let mut row = cut_bottom(area, 1);
    if app.typing_filter {
        canvas.write_right(&mut row, quiet("enter keeps it, esc clears it ").into(), 1);
        canvas.write(row, vec![Span::styled(" /", KEY), app.filter().into(), "█".into()]);
    } else {
        draw_keys(canvas, row, app);
    }
    if let Some(message) = &app.message {
        let mark = if message.tone >= Tone::Warning { '!' } else { '»' };
        let line = Span::styled(format!(" {mark} {}", message.text), theme::style(message.tone));
        let lines = text::wrap(line.into(), area.width.into(), 3);
        let height = cells(lines.len()).min(area.height.div_ceil(4));
        canvas.write_all(cut_bottom(area, height), lines);
    }
}

pub(super) fn hint(key: &str, label: &str) -> Line<'static> {
    Line::from_iter([Span::styled(key.to_owned(), KEY), format!(" {label}").into()])
}

fn draw_keys(canvas: &mut Canvas, mut row: Rect, app: &App) {
    let hint_of = |action: Action| {
        let binding = action.binding()?;
        let resumes =
            action == Action::PauseOrResume && app.session().state == SessionState::Paused;
        let label = if resumes { "resume" } else { binding.label };
        Some((action, hint(&key_name(binding.keys[0]), label)))
    };
    canvas.write_left(&mut row, Line::default(), 1);
    row.width = row.width.saturating_sub(1);
    for (action, line) in [Action::Close, Action::Help].into_iter().filter_map(hint_of) {
        let taken = canvas.write_right(&mut row, line, 2);
        canvas.on_click(taken, Target::Action(action));
    }
    let allowed = |action: &Action| !(app.options.read_only && action.is_command());
    for (action, line) in actions(app).into_iter().filter(allowed).filter_map(hint_of) {
        if text::width(&line) > row.width.into() {
            break;
        }
        let taken = canvas.write_left(&mut row, line, 2);
        canvas.on_click(taken, Target::Action(action));
    }
}

/// The most useful first, because a narrow screen shows only the start.
fn actions(app: &App) -> Vec<Action> {
    use Action::*;
    let session: &[_] = match app.session().state {
        SessionState::Editing => &[Play, PlayTogether],
        _ => &[PauseOrResume, Step, Stop],
    };
    let can_reach = |editor: &EditorStatus| match editor.transport {
        Transport::Local => true,
        Transport::Quic => app
            .model
            .status
            .peers
            .iter()
            .any(|peer| Some(peer.id) == editor.node && peer.trust == Trust::Paired),
        _ => false,
    };
    let process: &[_] = match app.selected() {
        None => &[Up, Launch],
        Some((_, editor)) if !can_reach(editor) => &[],
        Some((_, editor)) if editor.kill_in_ms.is_some() => &[Kill],
        Some((_, editor)) => match editor.state {
            EditorState::Stopped | EditorState::Crashed => &[Launch, Up],
            _ => &[Quit, Restart],
        },
    };
    let details: &[_] = if app.selected().is_some() { &[Open(Page::Details)] } else { &[] };
    let follow: &[_] = if app.anchor.is_some() { &[Shift(isize::MAX)] } else { &[] };
    let errors: &[_] = match app.marked_error {
        Some(_) => &[NextError, PreviousError],
        None if app.first_error().is_some() => &[NextError],
        None => &[],
    };
    let values: &[_] = match app.session().desync.is_some() || !app.roster.watching.is_empty() {
        true => &[Open(Page::Values)],
        false => &[],
    };
    let network: &[_] = match app.selected() {
        Some((_, editor)) if editor.network.is_some() && can_reach(editor) => &[Network],
        _ => &[],
    };
    match app.page {
        Page::Editors => {
            [session, network, values, details, errors, process, &[Filter, Sort]].concat()
        }
        Page::Values => [session, &[Filter]].concat(),
        Page::Timeline => [session, &[ZoomIn, ZoomOut], details, &[Filter, Sort]].concat(),
        Page::Details => [&[Back, EditorLogs], network, process, &[MoveAlone], session].concat(),
        Page::Peers => vec![ShowCode, EnterCode, TrustAdd, TrustRemove, Filter],
        Page::Logs | Page::Events => [follow, errors, &[Filter, EditorLogs], session].concat(),
        Page::Rejected => vec![Filter, ShowCode, EnterCode],
    }
}

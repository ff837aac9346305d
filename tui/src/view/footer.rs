//! The bottom rows: the keys that matter here, and the answer to the last one.

use playsync_protocol::status::{EditorStatus, PeerStatus, Transport, Trust};
use playsync_protocol::{EditorState, SessionState};
use ratatui::prelude::*;

use super::canvas::{Canvas, cells, cut_bottom};
use super::text::{self, quiet};
use super::theme::KEY;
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
        let line = message.tone.paint(format!(" {mark} {}", message.text));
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
        let resumes = action == Action::PauseOrResume && app.is_paused();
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
    let is_paired = |peer: &PeerStatus| peer.trust == Trust::Paired;
    let can_reach = |editor: &EditorStatus| match editor.transport {
        Transport::Local => true,
        Transport::Quic => editor.node.and_then(|id| app.model.peer(id)).is_some_and(is_paired),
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
    let details = app.selected().map(|_| Open(Page::Details));
    let follow = app.anchor.map(|_| Shift(isize::MAX));
    let errors: &[_] = match app.marked_error {
        Some(_) => &[NextError, PreviousError],
        None if app.first_error().is_some() => &[NextError],
        None => &[],
    };
    let has_values = app.session().desync.is_some() || !app.roster.watching.is_empty();
    let values = has_values.then_some(Open(Page::Values));
    let relayed =
        app.selected().filter(|(_, editor)| editor.network.is_some() && can_reach(editor));
    let network = relayed.map(|_| Network);
    let [details, follow, values, network] =
        [&details, &follow, &values, &network].map(Option::as_slice);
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

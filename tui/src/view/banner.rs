//! What is going on right now, under every page, where it moves no rows as it comes and goes.

use playsync_protocol::EditorState;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::joins::JoinState;
use playsync_protocol::network::Traffic;
use playsync_protocol::status::{EditorStatus, Link};
use ratatui::prelude::*;

use super::canvas::{Canvas, cells, cut_bottom};
use super::text;
use crate::app::{App, Page};
use crate::model::{Connection, Lane, Tone, bad_network, duration, some_of};

const NAMES_SHOWN: usize = 4;
/// Findings about the whole play that are shown, such as desyncs.
const PLAY_FINDINGS: usize = 2;
/// The most rows that the text of an error takes. The details have all of it.
const ERROR_ROWS: usize = 2;
/// How long a game has to send its first packet.
const CONNECT_MS: u64 = 5000;

/// Takes the rows that it needs off the bottom of `area`, up to a third of them.
pub(super) fn draw(canvas: &mut Canvas, area: &mut Rect, app: &App) {
    let width = usize::from(area.width);
    let wrap = |(tone, notice): (Tone, String)| {
        let mark = if tone == Tone::Accent { " » " } else { " ! " };
        text::wrap(tone.paint(format!("{mark}{notice}")).into(), width, 3)
    };
    let errors =
        errors(app).into_iter().flat_map(|error| text::clip(wrap(error), ERROR_ROWS, width));
    let lines: Vec<Line> = errors.chain(notices(app).into_iter().flat_map(wrap)).collect();
    let height = cells(lines.len()).min(area.height.div_ceil(3));
    canvas.write_all(cut_bottom(area, height), lines);
}

/// Who paused the session and why, and on the first page the desync, the first error, whose row
/// may be out of sight, and the files that differ.
fn errors(app: &App) -> Vec<(Tone, String)> {
    if app.model.is_lost() {
        return Vec::new();
    }
    let paused_by = app.session().paused_by.as_ref();
    let mut lines = Vec::new();
    if let Some(by) = paused_by {
        let reason = by.reason.lines().next().unwrap_or_default();
        let is_error =
            app.findings().any(|found| found.fails && found.editor.as_ref() == Some(&by.editor));
        let text = format!("paused by {}{}: {}", by.name, app.roster.suffix(&by.editor), reason);
        lines.push((if is_error { Tone::Bad } else { Tone::Warning }, text));
    }
    if app.page != Page::Editors {
        return lines;
    }
    let is_news =
        |found: &&Finding| paused_by.is_none_or(|by| !by.reason.starts_with(&found.message));
    let of_play = app.findings().filter(|found| found.editor.is_none());
    for found in of_play.clone().filter(|found| found.fails).take(PLAY_FINDINGS) {
        lines.push((Tone::Bad, found.to_string()));
    }
    if let Some(first) = app.first_error().filter(is_news) {
        let name = first.name.as_deref().unwrap_or_default();
        let suffix = app.roster.suffix(first.editor.as_deref().unwrap_or_default());
        let tone = if first.fails { Tone::Bad } else { Tone::Warning };
        lines.push((tone, format!("{name}{suffix}: {}", first.message)));
    }
    for found in of_play.filter(|found| found.kind == FindingKind::Differs) {
        lines.push((Tone::Warning, format!("not the same game: {}", found.message)));
    }
    lines
}

fn notices(app: &App) -> Vec<(Tone, String)> {
    let model = &app.model;
    if let Connection::Lost(reason) = &model.connection {
        let mut notice = format!("{reason}. Reconnecting.");
        if model.status.schema != 0 {
            notice += &format!(" What is shown is {} old.", duration(model.status_age_ms()));
        }
        return vec![(Tone::Bad, notice)];
    }
    let status = &model.status;
    let name = |editor: &EditorStatus| format!("{}{}", editor.name, app.roster.suffix(&editor.id));
    let countdowns = status.editors.iter().filter_map(|editor| {
        let left_ms = editor.kill_in_ms?.saturating_sub(model.status_age_ms());
        let key = match () {
            () if app.options.read_only => "",
            () if app.editor.is(&editor.id) => " K kills it now.",
            () => " Select it, and K kills it now.",
        };
        let left_s = left_ms.div_ceil(1000);
        Some((left_ms, format!("{} is quitting: kill in {left_s}s.{key}", name(editor))))
    });
    let waited_for = app.session().waiting_for.iter().filter_map(|id| status.editor(id)).map(name);
    let waited_for = some_of(waited_for, NAMES_SHOWN);
    let suspects = status.peers.iter().filter(|peer| peer.link == Link::Suspect);

    let mut notices = Vec::new();
    notices.extend(countdowns.min().map(|(_, notice)| (Tone::Warning, notice)));
    notices.extend(waited_for.map(|names| (Tone::Accent, format!("waiting for {names}"))));
    let transfers = status.joins().filter(|join| is_under_way(join.state));
    notices.extend(transfers.take(NAMES_SHOWN).map(|join| (Tone::Accent, join.message.clone())));
    let warnings = app.session().problems.iter().chain(&status.warnings);
    notices.extend(warnings.map(|warning| (Tone::Warning, warning.clone())));
    let bypassing = status.editors.iter().filter(|editor| bypasses_its_relay(app, editor));
    notices.extend(some_of(bypassing.map(name), NAMES_SHOWN).map(|names| {
        let fix =
            "a game gets its bad network only if it connects to server_address and server_port";
        (Tone::Warning, format!("no traffic from {names}: {fix}"))
    }));
    let is_idle = app.roster.present == 0 && app.roster.total > 0 && !app.options.read_only;
    let is_ours = |editor: &EditorStatus| {
        editor.managed && !editor.during_play && editor.node == Some(status.node.id)
    };
    if is_idle && status.editors.iter().any(is_ours) {
        notices.push((Tone::Accent, "U launches the editors of playsync.toml".to_owned()));
    }
    let silent = some_of(suspects.map(|peer| model.node_label(peer.id)), NAMES_SHOWN);
    notices.extend(silent.map(|names| (Tone::Warning, format!("no answer from {names}"))));
    notices
}

fn is_under_way(state: JoinState) -> bool {
    matches!(state, JoinState::Listing | JoinState::Sending)
}

/// Whether its network has conditions, and has carried nothing well into a play.
fn bypasses_its_relay(app: &App, editor: &EditorStatus) -> bool {
    let has_run = |since_ms| app.model.clock.now_ms.saturating_sub(since_ms) >= CONNECT_MS;
    editor.session == app.session().name
        && matches!(editor.state, EditorState::Playing | EditorState::Running)
        && bad_network(editor).is_some_and(|network| network.traffic == Traffic::default())
        && app.model.lanes.get(&editor.id).and_then(Lane::since_ms).is_some_and(has_run)
}

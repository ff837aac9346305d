//! What to do next, where there are no editors to list.

use playsync_protocol::status::{Link, Mode};
use ratatui::prelude::*;

use super::text::{self, count};
use super::theme::KEY;
use crate::app::App;
use crate::model::Connection;

const COMMAND_CELLS: usize = 28;

pub(super) fn lines(app: &App, width: u16) -> Vec<Line<'static>> {
    let mut steps = Vec::new();
    let headline = if app.roster.total > 0 {
        steps.push(("esc", "clears the filter".to_owned()));
        "No editor matches the filter.".to_owned()
    } else if app.model.connection == Connection::Open {
        steps = first_steps(app);
        let machines = match app.model.count_peers(Link::Connected) {
            0 => "No other machine is in sight".to_owned(),
            linked => format!("Linked with {}", count(linked, "other machine")),
        };
        format!("No editors in this session yet. {machines}.")
    } else {
        steps.push(("playsync node", "starts one; this screen then finds it".to_owned()));
        "No node answers yet.".to_owned()
    };
    let steps = steps.into_iter().map(|(command, effect)| {
        Line::from_iter([Span::styled(format!("{command:COMMAND_CELLS$}"), KEY), effect.into()])
    });
    let lines = [Line::default(), headline.bold().into(), Line::default()].into_iter();
    let lines = lines.chain(steps).chain([Line::default()]);
    lines.flat_map(|line| text::wrap(line, width.into(), COMMAND_CELLS)).collect()
}

fn first_steps(app: &App) -> Vec<(&'static str, String)> {
    let status = &app.model.status;
    let may_command = !app.options.read_only;
    let is_alone = status.peers.is_empty();
    let is_secure = status.node.mode == Mode::Secure;
    let elsewhere =
        format!("shows {} in other sessions", count(app.roster.elsewhere.len(), "editor"));
    let steps = [
        (!app.roster.elsewhere.is_empty(), "n", elsewhere.as_str()),
        (true, "playsync install PROJECT", "adds the bridge to a Unity or Godot project"),
        (true, "playsync sample-editor", "opens a small editor to try"),
        (may_command, "U", "launches the editors of playsync.toml"),
        (is_alone && !is_secure, "playsync", "on another machine finds this one"),
        (is_alone && is_secure && may_command, "c", "shows a code to pair another machine"),
        (is_alone, "playsync doctor", "says why a machine is not found"),
    ];
    let steps = steps.into_iter().filter(|(applies, ..)| *applies);
    steps.map(|(_, command, effect)| (command, effect.to_owned())).collect()
}

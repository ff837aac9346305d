//! The other nodes, and the members of the team that are offline.

use playsync_protocol::NodeId;
use playsync_protocol::status::{Link, Mode, Trust};
use ratatui::prelude::*;

use super::canvas::{Canvas, cells, cut_bottom, cut_top};
use super::table::{Column, Table};
use super::text::{self, quiet, sparkline};
use super::theme::{KEY, SELECTED};
use crate::app::{App, Page, Target};
use crate::model::{Tone, millis};

/// This node and the selected peer, under the list.
const FACT_ROWS: u16 = 5;
const SPARKLINE_AT_LEAST: u16 = 12;
/// Scaled to its own largest value, the jitter of a good LAN would look like a storm.
const CALM_MS: f64 = 5.0;

/// The rows that show everything, the frame included.
pub(super) fn height(app: &App) -> u16 {
    cells(app.listed_peers().len().max(2) + 3).saturating_add(FACT_ROWS)
}

pub(super) fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let listed = app.listed_peers();
    let linked = app.model.count_peers(Link::Connected);
    let filter = text::filter_remark(app.filter());
    let remark = filter.into_iter().chain([quiet(format!("{linked} connected"))]);
    let mut inside = canvas.panel(area, Page::Peers.title(), text::dotted(remark));
    let selected = listed.iter().position(|id| app.peer.is(id));
    if inside.height >= FACT_ROWS + 3 {
        let facts = facts(app, selected.map(|index| listed[index]));
        canvas.write_all(cut_bottom(&mut inside, FACT_ROWS), facts);
    }
    if listed.is_empty() {
        return canvas.write_wrapped(inside, nobody(app));
    }

    let table = table(app, &listed, inside.width.saturating_sub(SPARKLINE_AT_LEAST));
    if inside.height >= 3 {
        let rest = table.draw_titles(canvas, cut_top(&mut inside, 1));
        canvas.write(rest, quiet(format!("LAST {}s", rest.width.min(120))));
    }
    let wanted = selected.map_or(0..0, |index| index..index + 1);
    let shown = canvas.scroll(inside, &app.scroll.peers, wanted, listed.len());
    app.scroll.page_size.set(shown.len());
    for (line, id) in inside.rows().zip(&listed[shown]) {
        let rest = table.draw(canvas, line, columns(app, *id));
        let samples = app.model.round_trips.latest(id, rest.width.into());
        canvas.write(rest, sparkline(&samples, CALM_MS, Tone::Accent.style()));
        canvas.on_click(line, Target::Peer(*id));
    }
}

pub(super) fn link(link: Link) -> Span<'static> {
    let tone = match link {
        Link::Connected => Tone::Good,
        Link::Suspect => Tone::Warning,
        _ => Tone::Bad,
    };
    tone.paint(link.as_str())
}

fn table(app: &App, listed: &[NodeId], width: u16) -> Table<5> {
    let names = listed.iter().map(|id| text::width(&app.model.node_label(*id).into()));
    let addresses = app.model.status.peers.iter().map(|peer| peer.address.len());
    let columns = [
        Column::text("  NODE", cells(names.max().unwrap_or(0) + 3).clamp(10, 32), 0),
        Column::text("LINK", 10, 0),
        Column::text("TRUST", 11, 2),
        Column::text("ADDRESS", cells(addresses.max().unwrap_or(0)).clamp(7, 46), 3),
        Column::number("RTT", 6, 1),
    ];
    Table::new(columns, width)
}

fn columns(app: &App, id: NodeId) -> [Line<'_>; 5] {
    let (mark, style) = if app.peer.is(&id) { ("▌ ", SELECTED) } else { ("  ", Style::new()) };
    let name = vec![Span::styled(mark, KEY), Span::styled(app.model.node_label(id), style)];
    let peer = app.model.peer(id);
    [
        name.into(),
        peer.map_or(quiet("offline"), |peer| link(peer.link)).into(),
        peer.map_or(Trust::Paired, |peer| peer.trust).as_str().into(),
        peer.map_or("", |peer| &peer.address).into(),
        peer.and_then(|peer| peer.rtt_ms).map(millis).unwrap_or_default().into(),
    ]
}

fn facts(app: &App, selected: Option<NodeId>) -> Vec<Line<'static>> {
    let model = &app.model;
    let node = &model.status.node;
    let mut lines = vec![Line::default()];
    let mut add = |label, id: NodeId, facts: Vec<String>| {
        let facts = std::iter::once(model.node_label(id)).chain(facts).map(Span::raw);
        lines.push([vec![quiet(label)], text::dotted(facts).spans].concat().into());
        lines.push(quiet(format!("           {id}")).into());
    };
    if let Some(id) = selected {
        let member = model.team.iter().find(|member| member.id == id);
        let sponsors = member.iter().flat_map(|member| &member.admitted_by);
        let mut facts = Vec::new();
        let joins = model.status.joins().filter(|join| join.node == id);
        facts.extend(joins.map(|join| join.message.clone()));
        facts.extend(model.peer(id).map(|peer| peer.address.clone()));
        facts.extend(model.peer(id).map(|peer| format!("playsync {}", peer.version)));
        facts.extend(sponsors.map(|id| format!("admitted by {}", model.node_label(*id))));
        add("Selected   ", id, facts);
    }
    let mut facts = vec![format!("port {}", node.port), format!("playsync {}", node.version)];
    facts.extend(app.options.hosts_node.then(|| "ends with this dashboard".to_owned()));
    add("This node  ", node.id, facts);
    lines
}

fn nobody(app: &App) -> &'static str {
    match app.model.status.node.mode {
        _ if !app.filter().is_empty() => "No peer matches the filter; esc clears it.",
        Mode::Secure => "Nobody is paired yet. Press c here, and C on the other machine.",
        _ => {
            "No other machine is in sight. Run `playsync` on one; if it still doesn't appear, \
             `playsync doctor` says why."
        }
    }
}

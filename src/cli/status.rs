//! `playsync status`.

use itertools::Itertools;
use playsync_protocol::status::{EditorStatus, Rejected, Status};
use serde_json::{Value, json};

use super::context::one_a_line;
use super::{Context, findings, table};

pub(super) fn run(context: &Context) -> anyhow::Result<()> {
    // The document goes out as it came, with whatever a later node has added.
    let document: Value = context.connect()?.call("status", json!({}))?;
    let status = serde_json::from_value(document.clone())?;
    Ok(context.report(&document, describe(&status))?)
}

fn describe(status: &Status) -> String {
    let sections =
        [heading(status), peers(status), joins(status), editors(status), trouble(status)];
    sections.iter().filter(|lines| !lines.is_empty()).map(one_a_line).join("\n\n")
}

fn heading(status: &Status) -> Vec<String> {
    let Status { node, session, .. } = status;
    let by = session.by.and_then(|id| status.node_name(id));
    let by = by.map(|name| format!(", led by {name}")).unwrap_or_default();
    let mut lines = vec![
        format!("node {} ({}), in {} mode", node.name, node.id.short(), node.mode),
        format!("session {} is {}{by}", session.name, session.state),
    ];
    lines.extend(session.paused_by.iter().map(ToString::to_string));
    match status.problem_count(session) {
        0 => {}
        1 => lines.push("1 problem, listed below".to_owned()),
        count => lines.push(format!("{count} problems, listed below")),
    }
    lines
}

fn peers(status: &Status) -> Vec<String> {
    if status.peers.is_empty() {
        return vec!["no other nodes; if there should be, run `playsync doctor`".to_owned()];
    }
    let rows = status.peers.iter().map(|peer| {
        let rtt = peer.rtt_ms.map(|ms| format!("{ms:.1} ms")).unwrap_or_default();
        let link = peer.link.to_string();
        let trust = peer.trust.to_string();
        [peer.name.clone(), peer.id.short(), peer.address.clone(), link, trust, rtt]
    });
    table::lay_out(["PEER", "ID", "ADDRESS", "LINK", "TRUST", "RTT"], rows)
}

fn joins(status: &Status) -> Vec<String> {
    status.joins().map(|join| join.message.clone()).collect()
}

fn editors(status: &Status) -> Vec<String> {
    if status.editors.is_empty() {
        return vec!["no editors; add the bridge with `playsync install PROJECT`".to_owned()];
    }
    let whole = |figure: f64| format!("{figure:.0}");
    let rows = status.editors.iter().map(|editor| {
        let node = editor.node.and_then(|id| status.node_name(id));
        let legacy = || format!("{} (legacy)", editor.address.as_deref().unwrap_or_default());
        [
            ("EDITOR", editor.name.clone()),
            ("ID", editor.id.clone()),
            ("NODE", node.map_or_else(legacy, str::to_owned)),
            ("SESSION", editor.session.clone()),
            ("STATE", editor.state.to_string()),
            ("FRAME", cell(editor.frame, "")),
            ("ERRORS", cell(Some(editor.error_count()).filter(|count| *count > 0), "")),
            ("FPS", cell(editor.fps.map(whole), "")),
            ("MEMORY", cell(editor.memory_mb.map(whole), " MB")),
            ("CPU", cell(editor.cpu.map(whole), "%")),
            ("NETWORK", cell(editor.network, "")),
            ("STOPPED BY", cell(editor.stop_method, "")),
        ]
    });
    let rows = Vec::from_iter(rows);
    let titles = rows[0].each_ref().map(|(title, _)| *title);
    table::lay_out(titles, rows.into_iter().map(|row| row.map(|(_, text)| text)))
}

fn cell(value: Option<impl std::fmt::Display>, unit: &str) -> String {
    value.map(|value| format!("{value}{unit}")).unwrap_or_default()
}

fn trouble(status: &Status) -> Vec<String> {
    let mut lines = Vec::new();
    for session in &status.sessions {
        let problems = session.problems.iter().chain(&session.uncompared);
        lines.extend(problems.map(|problem| format!("session {}: {problem}", session.name)));
    }
    for finding in status.findings() {
        let weight = if finding.fails { "FAIL" } else { "note" };
        lines.push(format!("{weight} {}", findings::describe(status, finding)));
        lines.extend(finding.stack.iter().map(|caller| format!("       at {caller}")));
    }
    for editor in &status.editors {
        let labelled = |remark| format!("{}: {remark}", status.label(editor));
        lines.extend(remarks(editor).into_iter().map(labelled));
    }
    for Rejected { count, source, reason, .. } in &status.rejected {
        lines.push(format!("rejected {count} from {source}: {reason}"));
    }
    lines.extend(status.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines
}

/// Remarks on an editor, other than findings.
fn remarks(editor: &EditorStatus) -> Vec<String> {
    let is_listed =
        |reason: &String| editor.errors.iter().any(|error| error.to_string() == *reason);
    let mut lines = Vec::from_iter(editor.reason.clone().filter(|reason| !is_listed(reason)));
    lines.extend(editor.errors.iter().filter(|error| error.ignored).map(findings::describe_error));
    let leaks = editor.report.leaks.iter().flatten();
    lines.extend(leaks.filter(|leak| leak.ignored).map(|leak| format!("ignored leak: {leak}")));
    lines.extend(editor.verdict.iter().filter(|verdict| verdict.passed).map(ToString::to_string));
    lines.extend(editor.dropped.iter().map(|(key, count)| format!("dropped {count} of {key}")));
    lines
}

//! `playsync values`.

use std::collections::BTreeSet;

use itertools::Itertools;
use playsync_protocol::findings::FindingKind;
use playsync_protocol::status::{EditorStatus, SessionStatus, Status};
use playsync_protocol::{SessionState, text};
use serde_json::{Value, json};

use super::context::one_a_line;
use super::{Context, Usage, table};

/// Bytes shown of one value.
const SHOWN: usize = 40;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Show this session instead of the current one
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let status = context.connect()?.status()?;
    let name = args.session.as_ref().unwrap_or(&status.session.name);
    let known = status.sessions.iter().map(|session| &session.name).join(", ");
    let unknown = Usage::new(format!("no session is named {name}; there are {known}"));
    let session = status.sessions.iter().find(|session| session.name == *name).ok_or(unknown)?;
    let mut editors: Vec<_> =
        status.editors.iter().filter(|editor| editor.session == *name).collect();
    editors.retain(|editor| !editor.values.is_empty());
    let keys: BTreeSet<_> = editors.iter().flat_map(|editor| editor.values.keys()).collect();
    // While it plays, each game is on another frame.
    let is_paused = session.state == SessionState::Paused;
    let agrees = |key: &str| editors.iter().filter_map(|editor| editor.values.get(key)).all_equal();
    let differing = Vec::from_iter(keys.iter().copied().filter(|key| is_paused && !agrees(key)));

    let describe = |editor: &&EditorStatus| json!({"id": editor.id, "name": editor.name, "frame": editor.values_frame, "values": editor.values});
    let document = json!({
        "session": name,
        "state": session.state,
        "editors": editors.iter().map(describe).collect::<Value>(),
        "differing": differing,
        "desync": session.desync,
        "checks": session.checks,
    });
    let mut lines = side_by_side(&status, &editors, &keys, &differing);
    lines.extend(footnotes(session, &differing, !keys.is_empty()));
    for row in status.editors.iter().filter(|editor| editor.session == *name) {
        lines.extend(row.withheld.iter().map(|how| format!("{}: {how}", status.label(row))));
    }
    Ok(context.report(&document, one_a_line(lines))?)
}

fn side_by_side(
    status: &Status,
    editors: &[&EditorStatus],
    keys: &BTreeSet<&String>,
    differing: &[&String],
) -> Vec<String> {
    if editors.is_empty() {
        return vec!["nothing is watched; call `watch(key, value)` in the game".to_owned()];
    }
    let row = |title: String, cell: &dyn Fn(&EditorStatus) -> Option<String>| {
        let cells = editors.iter().map(|editor| cell(editor).unwrap_or("-".to_owned()));
        [title].into_iter().chain(cells).collect::<Vec<_>>()
    };
    let is_shared = |name: &str| editors.iter().filter(|editor| editor.name == name).count() > 1;
    let label = |editor: &EditorStatus| {
        Some(if is_shared(&editor.name) { status.label(editor) } else { editor.name.clone() })
    };
    let frames =
        row("  (frame)".to_owned(), &|editor| editor.values_frame.map(|frame| frame.to_string()));
    let values = keys.iter().map(|key| {
        let mark = if differing.contains(key) { '*' } else { ' ' };
        row(format!("{mark} {key}"), &|editor| {
            let mut value = editor.values.get(*key)?.to_string();
            text::shorten(&mut value, SHOWN);
            Some(value)
        })
    });
    table::align([row("  KEY".to_owned(), &label), frames].into_iter().chain(values).collect())
}

fn footnotes(
    session: &SessionStatus,
    differing: &[&String],
    has_values: bool,
) -> impl Iterator<Item = String> {
    let mark = (!differing.is_empty())
        .then(|| "* differs on this pause; a client may rightly lag".to_owned());
    let desyncs = session.findings.iter().filter(|finding| finding.kind == FindingKind::Desync);
    let desync: Vec<_> = desyncs.map(ToString::to_string).collect();
    let age = (session.state == SessionState::Editing && has_values)
        .then(|| "these are from the last play, which is over".to_owned());
    mark.into_iter().chain(age).chain(desync).chain(session.checks.map(|counts| counts.to_string()))
}

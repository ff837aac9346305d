//! Everything that is known of the selected editor.

use itertools::Itertools;
use playsync_protocol::errors::PlayError;
use playsync_protocol::report::{Declared, Leak};
use playsync_protocol::status::{EditorStatus, Transport};
use ratatui::prelude::*;

use super::canvas::Canvas;
use super::text::{self, quiet, sparkline};
use super::{editors, gauges, theme, welcome};
use crate::app::{App, Page};
use crate::model::{Gauge, Row, Tone, duration, millis};

const LABEL_CELLS: usize = 13;
const PLAYS_SHOWN: usize = 12;

/// A label and its lines. One without lines is left out.
type Section<'a> = (&'static str, Vec<Line<'a>>);

pub(super) fn draw(canvas: &mut Canvas, area: Rect, app: &App) {
    let Some((row, editor)) = app.selected() else {
        let inside = canvas.panel(area, "Details", Line::default());
        return canvas.write_all(inside, welcome::lines(app, inside.width));
    };
    let machine = editor.node.map(|id| app.model.node_label(id)).or(editor.address.clone());
    let remark = text::dotted(machine.map(|machine| quiet(format!("on {machine}"))));
    let inside = canvas.panel(area, &row.label, remark);

    let mut lines = Vec::new();
    let room = usize::from(inside.width).saturating_sub(LABEL_CELLS);
    let groups = [condition(app, row, room), findings(editor), values(editor), identity(editor)];
    for group in groups.into_iter().filter(|group| group.iter().any(|(_, lines)| !lines.is_empty()))
    {
        lines.extend((!lines.is_empty()).then(Line::default));
        for (label, values) in group {
            for (index, value) in values.into_iter().enumerate() {
                let label = quiet(format!("{:LABEL_CELLS$}", if index == 0 { label } else { "" }));
                let line = Line::from([vec![label], value.spans].concat());
                lines.extend(text::wrap(line, inside.width.into(), LABEL_CELLS));
            }
        }
    }
    if app.page == Page::Details {
        app.scroll.page_size.set(inside.height.into());
    }
    canvas.write_scrolled(inside, lines, &app.scroll.text);
}

fn condition<'a>(app: &'a App, row: &'a Row, room: usize) -> Vec<Section<'a>> {
    let editor = app.editor_of(row);
    let mut state = vec![theme::state(editor.state)];
    state.extend(editors::frame(editor).map(|frame| format!("frame {frame}").into()));
    state.extend(editor.enter_ms.map(|ms| format!("entered Play in {}", millis(ms as f64)).into()));
    state.extend(editor.unsaved.then(|| Tone::Warning.paint("unsaved work")));
    if app.model.is_lost() {
        state.push(quiet(format!("as of {} ago", duration(app.model.status_age_ms()))));
    }
    let notes = row.notes.iter().filter(|note| !note.is_summary);
    let notes = notes.map(|note| note.tone.paint(&note.text).into());
    let stop = editor.stop_method.map(|_| {
        let reason = editor.stop_reason.as_ref().map(|reason| format!(": {reason}").into());
        std::iter::once(editors::stop_method(editor)).chain(reason).collect()
    });
    let history = |gauge| Vec::from_iter(gauges::history(app, editor, gauge, room));
    vec![
        ("State", std::iter::once(text::dotted(state)).chain(notes).collect()),
        ("Frame rate", history(Gauge::Fps)),
        ("Memory", history(Gauge::Memory)),
        ("Processor", history(Gauge::Cpu)),
        ("Network", Vec::from_iter(editor.network.map(|network| editors::network("", network)))),
        ("Last stop", stop.into_iter().collect()),
    ]
}

fn findings(editor: &EditorStatus) -> Vec<Section<'_>> {
    let report = &editor.report;
    let warning = |text: &String| Tone::Warning.paint(text.clone()).into();
    let refused = list(&report.refused, |refusal| {
        let name = Tone::Bad.paint(refusal.name.clone()).bold();
        vec![name, format!(": {}", refusal.reason).into()].into()
    });
    let suspects = report.suspects.iter().flatten().map(|entry| leak(entry, Tone::Plain));
    let dropped = editor.dropped.iter().filter(|(key, count)| **count > 0 && *key != "errors");
    let dropped =
        dropped.map(|(key, count)| warning(&format!("{count} of its {key}, over the limit")));
    let verdict = editor.verdict.iter();
    let verdict = verdict.map(|said| Tone::of_verdict(said.passed).paint(said.to_string()).into());
    vec![
        ("Texts", editor.withheld.iter().map(|how| quiet(how.clone()).into()).collect()),
        ("Verdict", verdict.collect()),
        ("Errors", errors(editor)),
        ("Differs", differs(editor)),
        ("Leaks", list(&report.leaks, |entry| leak(entry, Tone::Bad))),
        ("Leak trend", trend(&editor.leak_history)),
        ("May leak", suspects.collect()),
        ("Refused", refused),
        ("Ordering", list(&report.ordering, warning)),
        ("Unsupported", list(&report.unsupported, warning)),
        ("Declared", report.declared.as_ref().map(declared).unwrap_or_default()),
        ("Dropped", dropped.collect()),
    ]
}

fn differs(editor: &EditorStatus) -> Vec<Line<'_>> {
    let more = editor.differs_more.filter(|more| *more > 0).map(|more| format!("{more} not named"));
    let files = editor.differs.iter().cloned().chain(more);
    files.map(|file| Tone::Warning.paint(file).into()).collect()
}

/// Whole, where the page of values has to cut them.
fn values(editor: &EditorStatus) -> Vec<Section<'_>> {
    let values = editor.values.iter();
    let lines =
        values.map(|(key, value)| vec![quiet(format!("{key}: ")), value.to_string().into()]);
    vec![("Values", lines.map(Line::from).collect())]
}

fn identity(editor: &EditorStatus) -> Vec<Section<'_>> {
    let follow = editor.follow;
    let follows = [(follow.enter, "enter"), (follow.exit, "exit"), (follow.pause, "pause")];
    let follows = follows.into_iter().filter_map(|(on, word)| on.then_some(word));
    let words = |words: Vec<&str>, none: &'static str| match words.is_empty() {
        true => vec![quiet(none).into()],
        false => vec![words.join(", ").into()],
    };
    let fact = |value: &Option<String>| value.iter().cloned().map(Line::from).collect();
    let mut process: Vec<Span> = editor.engine.iter().map(Span::raw).collect();
    process.extend(editor.pid.map(|pid| format!("pid {pid}").into()));
    process.extend(editor.managed.then(|| "from playsync.toml".into()));
    process.push(editor.transport.as_str().into());
    vec![
        ("Role", fact(&editor.role)),
        ("Tags", fact(&(!editor.tags.is_empty()).then(|| editor.tags.join(", ")))),
        ("Project", fact(&editor.project)),
        ("Scene", fact(&editor.scene)),
        ("Revision", fact(&editor.revision)),
        ("Follows", words(follows.collect(), "nothing")),
        ("Can", words(editor.can.iter().map(|can| can.as_str()).collect(), "only play and stop")),
        ("Process", vec![text::dotted(process)]),
        ("Id", vec![editor.id.as_str().into()]),
    ]
}

fn list<'a, T>(items: &'a Option<Vec<T>>, line: impl Fn(&'a T) -> Line<'a>) -> Vec<Line<'a>> {
    match items.as_deref() {
        None => Vec::new(),
        Some([]) => vec![Tone::Good.paint("none").into()],
        Some(items) => items.iter().map(line).collect(),
    }
}

fn errors(editor: &EditorStatus) -> Vec<Line<'_>> {
    if editor.transport == Transport::Legacy {
        return Vec::new();
    }
    let mut lines = Vec::from_iter(editor.errors.iter().flat_map(error));
    match editor.dropped.get("errors").copied().unwrap_or(0) {
        0 if lines.is_empty() => lines.push(Tone::Good.paint("none").into()),
        0 => {}
        count => lines.push(Tone::Warning.paint(format!("{count} more, over the limit")).into()),
    }
    lines
}

/// Its count, kind, place and first line, and under that the rest of its text.
fn error(error: &PlayError) -> impl Iterator<Item = Line<'_>> {
    let what = format!("{}× {}", error.count, error.kind);
    let first = text::dotted(match error.ignored {
        true => [quiet(format!("{what}, ignored")), quiet(error.to_string())],
        false => [Tone::Bad.paint(what).bold(), error.to_string().into()],
    });
    let rest = error.text.lines().skip(1).map(|line| quiet(format!("  {line}")).into());
    let callers = error.stack.iter().map(|caller| quiet(format!("  at {caller}")).into());
    std::iter::once(first).chain(rest).chain(callers)
}

fn leak(leak: &Leak, tone: Tone) -> Line<'_> {
    let what = match leak.ignored {
        true => quiet(format!("{} {}, ignored", leak.count, leak.category)),
        false => tone.paint(format!("{} {}", leak.count, leak.category)).bold(),
    };
    text::dotted(std::iter::once(what).chain(leak.detail.as_ref().map(Span::raw)))
}

fn trend(history: &[u64]) -> Vec<Line<'static>> {
    let recent = &history[history.len().saturating_sub(PLAYS_SHOWN)..];
    let (tone, word) = match recent {
        [] | [_] => return Vec::new(),
        _ if recent.iter().all(|count| *count == 0) => (Tone::Good, "clean"),
        [.., 0] => (Tone::Good, "mended"),
        [.., before, last] if last > before => (Tone::Bad, "rising"),
        [.., before, last] if last < before => (Tone::Warning, "falling"),
        _ => (Tone::Warning, "steady"),
    };
    let values: Vec<_> = recent.iter().map(|count| Some(*count as f64)).collect();
    let plays = quiet(format!(" over {} plays: {}", recent.len(), recent.iter().join(" ")));
    let bars = sparkline(&values, 1.0, tone.style());
    vec![vec![bars, tone.paint(format!(" {word}")), plays].into()]
}

fn declared(declared: &Declared) -> Vec<Line<'_>> {
    let missing = declared.missing.iter().map(|system| {
        let name = Tone::Warning.paint(format!("{} is missing", system.name));
        vec![name, format!(": needs {}", system.needs.join(", ")).into()].into()
    });
    let count = format!("{} running: ", declared.running.len());
    let running = [count.into(), quiet(declared.running.join(", "))];
    missing.chain([Line::from_iter(running)]).collect()
}

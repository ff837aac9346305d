//! What a run found, and whether that fails it.

use std::fmt;

use clap::ValueEnum;
use playsync_protocol::report::Report;
use playsync_protocol::status::{EditorStatus, StopMethod};
use playsync_protocol::text::printable;
use serde::Serialize;

/// The result of `playsync run`, which `--json` prints.
#[derive(Debug, Serialize)]
pub(super) struct Summary {
    pub schema: u32,
    pub ok: bool,
    pub elapsed_ms: u64,
    /// The plays that were carried through.
    pub plays: Vec<Play>,
    pub editors: Vec<Editor>,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    fail_on: Vec<Kind>,
}

#[derive(Debug, Serialize)]
pub(super) struct Play {
    pub elapsed_ms: u64,
    pub start_spread_ms: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Editor {
    pub id: String,
    pub name: String,
    /// The frame that it reached in the last play.
    pub frames: Option<u64>,
    /// Its report after the last play.
    #[serde(flatten)]
    pub report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_method: Option<StopMethod>,
}

/// One thing that was wrong, however often it was.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    pub kind: Kind,
    /// The editor's id and name, unless it concerns the whole run.
    pub id: Option<String>,
    pub editor: Option<String>,
    pub message: String,
    /// The plays in which it was found, from 1.
    pub plays: Vec<u32>,
    /// Whether it fails the run.
    pub fails: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    /// An object outlived a play
    #[value(alias = "leaks")]
    Leak,
    /// A contribution failed to attach
    #[value(aliases = ["refusals", "refused"])]
    Refusal,
    /// A process ended unasked
    #[value(aliases = ["crashes", "crashed"])]
    Crash,
    /// A process had to be killed
    #[value(aliases = ["forcekill", "force_kill", "kill"])]
    ForceKill,
    /// A type could not be restored after a play
    Unsupported,
    /// Contributions are out of order
    Ordering,
    /// A declared system lacks a service
    Missing,
    /// Only a run that could not be carried out, which always fails
    #[value(alias = "none")]
    Error,
}

impl Summary {
    pub(super) fn new(fail_on: Vec<Kind>) -> Self {
        let (plays, editors, findings) = Default::default();
        Self { schema: 1, ok: true, elapsed_ms: 0, plays, editors, findings, fail_on }
    }

    /// The entry of the editor `id`, which is added if there is none.
    pub(super) fn editor(&mut self, id: &str, name: &str) -> &mut Editor {
        let index = self.editors.iter().position(|editor| editor.id == id).unwrap_or_else(|| {
            self.editors.push(Editor { id: id.into(), name: name.into(), ..Editor::default() });
            self.editors.len() - 1
        });
        &mut self.editors[index]
    }

    /// Records a finding about `editor`, an id and a name.
    pub(super) fn note(
        &mut self,
        kind: Kind,
        editor: Option<(&str, &str)>,
        play: Option<u32>,
        message: String,
    ) {
        let fails = kind == Kind::Error || self.fail_on.contains(&kind);
        self.ok &= !fails;
        let (id, editor) = editor.map(|(id, name)| (id.to_owned(), name.to_owned())).unzip();
        let is_repeat = |f: &&mut Finding| (f.kind, &f.id, &f.message) == (kind, &id, &message);
        match self.findings.iter_mut().find(is_repeat) {
            Some(known) => known.plays.extend(play.filter(|play| !known.plays.contains(play))),
            None => {
                let plays = Vec::from_iter(play);
                self.findings.push(Finding { kind, id, editor, message, plays, fails });
            }
        }
    }

    pub(super) fn note_kill(
        &mut self,
        editor: Option<(&str, &str)>,
        play: Option<u32>,
        reason: Option<&str>,
    ) {
        let message = format!("stopped by ForceKill: {}", reason.unwrap_or_default());
        self.note(Kind::ForceKill, editor, play, message);
    }

    pub(super) fn has(&self, kind: Kind) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind)
    }

    /// Takes in what an editor reported after a play.
    pub(super) fn collect(&mut self, row: &EditorStatus, play: u32) {
        let report = &row.report;
        self.editor(&row.id, &row.name).report = report.clone();
        let mut note = |kind, text| self.note(kind, Some((&row.id, &row.name)), Some(play), text);
        for leak in report.leaks.iter().flatten().filter(|leak| leak.count > 0) {
            note(Kind::Leak, format!("leaked {leak}"));
        }
        for refusal in report.refused.iter().flatten() {
            note(Kind::Refusal, format!("refused {}: {}", refusal.name, refusal.reason));
        }
        for name in report.unsupported.iter().flatten() {
            note(Kind::Unsupported, format!("cannot restore {name}"));
        }
        for line in report.ordering.iter().flatten() {
            note(Kind::Ordering, line.clone());
        }
        for system in report.declared.iter().flat_map(|declared| &declared.missing) {
            note(Kind::Missing, format!("{} needs {}", system.name, system.needs.join(", ")));
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.editors.iter().map(|e| e.name.chars().count()).fold(6, usize::max);
        if !self.editors.is_empty() {
            writeln!(f, "{:width$}  FRAMES  LEAKS  REFUSED  STOPPED BY", "EDITOR")?;
        }
        for editor in &self.editors {
            let cell = |number: Option<u64>| number.map_or("-".to_owned(), |n| n.to_string());
            writeln!(
                f,
                "{:width$}  {:>6}  {:>5}  {:>7}  {}",
                printable(&editor.name),
                cell(editor.frames),
                cell(editor.report.leaked()),
                cell(editor.report.refused.as_ref().map(|refused| refused.len() as u64)),
                editor.stop_method.map_or("-", StopMethod::as_str),
            )?;
        }
        for finding in &self.findings {
            let weight = if finding.fails { "FAIL" } else { "note" };
            writeln!(f, "{weight} {}", printable(&finding.to_string()))?;
        }
        let (verdict, plays) = (if self.ok { "passed" } else { "failed" }, self.plays.len());
        let noun = if plays == 1 { "play" } else { "plays" };
        write!(f, "{verdict}: {plays} {noun} in {:.1} s", self.elapsed_ms as f64 / 1000.0)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.kind)?;
        if let Some(editor) = &self.editor {
            write!(f, "{editor}: ")?;
        }
        f.write_str(&self.message)?;
        match self.plays[..] {
            [] => Ok(()),
            [play] => write!(f, " [play {play}]"),
            [first, ..] => write!(f, " [{} plays, first in play {first}]", self.plays.len()),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

//! What a run found, and whether that fails it.

use std::fmt;
use std::path::PathBuf;

use playsync_protocol::errors::{PlayError, Verdict};
use playsync_protocol::findings::{self, FindingKind};
use playsync_protocol::network::Network;
use playsync_protocol::report::Report;
use playsync_protocol::status::{EditorStatus, StopMethod};
use playsync_protocol::text::printable;
use playsync_protocol::values::{CheckCounts, Desync};
use serde::Serialize;

use super::fail_on::FailOn;
use crate::cli::table;

/// The result of `playsync run`, which `--json` prints.
#[derive(Debug, Serialize)]
pub(super) struct Summary {
    pub schema: u32,
    pub ok: bool,
    pub elapsed_ms: u64,
    /// The plays that were carried through.
    pub plays: Vec<Play>,
    pub editors: Vec<EditorSummary>,
    pub findings: Vec<Finding>,
    /// The page that shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<PathBuf>,
    #[serde(skip)]
    pub fail_on: FailOn,
    /// When it began, on the wall clock. Older log lines are not its own.
    #[serde(skip)]
    pub began_ms: u64,
}

#[derive(Debug, Serialize)]
pub(super) struct Play {
    /// The file that it played.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    pub elapsed_ms: u64,
    pub start_spread_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<CheckCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desync: Option<Desync>,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct EditorSummary {
    pub id: String,
    pub name: String,
    /// The frame that it reached in the last play.
    pub frames: Option<u64>,
    /// Its report after the last play.
    #[serde(flatten)]
    pub report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_method: Option<StopMethod>,
    /// The errors and the verdict of the last play, or of the first in which it failed.
    pub errors: Vec<PlayError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Its relay, as the last play left it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// The end of its log when it first failed the run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub last_lines: Vec<String>,
}

/// One thing that was wrong, however often it was.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    pub kind: FindingKind,
    /// The editor's id and name, unless it concerns the whole run.
    pub id: Option<String>,
    pub editor: Option<String>,
    pub message: String,
    /// Where the error is, which the message also says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The callers, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<String>,
    /// The plays in which it was found, from 1.
    pub plays: Vec<u32>,
    /// Whether it fails the run.
    pub fails: bool,
}

impl Summary {
    pub(super) fn new(fail_on: FailOn, began_ms: u64) -> Self {
        Self {
            schema: 1,
            ok: true,
            elapsed_ms: 0,
            plays: Vec::new(),
            editors: Vec::new(),
            findings: Vec::new(),
            report: None,
            fail_on,
            began_ms,
        }
    }

    /// The entry of the editor `id`, which is added if there is none.
    pub(super) fn editor(&mut self, id: &str, name: &str) -> &mut EditorSummary {
        let index = self.editors.iter().position(|editor| editor.id == id).unwrap_or_else(|| {
            self.editors.push(EditorSummary {
                id: id.into(),
                name: name.into(),
                ..EditorSummary::default()
            });
            self.editors.len() - 1
        });
        &mut self.editors[index]
    }

    /// Records `found`, which was found in this `play` if in any.
    pub(super) fn add(&mut self, found: findings::Finding, play: Option<u32>) {
        let fails = self.fail_on.fails(&found);
        self.ok &= !fails;
        let findings::Finding { kind, editor: id, name, message, file, line, stack, .. } = found;
        let is_repeat =
            |known: &&mut Finding| (known.kind, &known.id, &known.message) == (kind, &id, &message);
        match self.findings.iter_mut().find(is_repeat) {
            Some(known) => known.plays.extend(play.filter(|play| known.plays.last() != Some(play))),
            None => {
                let plays = play.into_iter().collect();
                self.findings.push(Finding {
                    kind,
                    id,
                    editor: name,
                    message,
                    file,
                    line,
                    stack,
                    plays,
                    fails,
                });
            }
        }
    }

    /// Records a finding of the run's own, about the editor `id` or about the whole run.
    pub(super) fn note(
        &mut self,
        kind: FindingKind,
        id: Option<&str>,
        play: Option<u32>,
        message: impl Into<String>,
    ) {
        let mut found = findings::Finding::new(kind, message);
        if let Some(editor) = self.editors.iter().find(|editor| Some(editor.id.as_str()) == id) {
            found = found.about(&editor.id, &editor.name);
        }
        self.add(found, play);
    }

    pub(super) fn has(&self, kind: FindingKind) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind)
    }

    /// Takes in an editor's row after a play in which it ran `frames`, on this `network`.
    pub(super) fn collect_row(
        &mut self,
        row: &EditorStatus,
        frames: Option<u64>,
        network: Option<Network>,
    ) {
        let finished = self.plays.len() as u32;
        let was_earlier = |finding: &&Finding| {
            finding.fails && finding.plays.first().is_some_and(|play| *play <= finished)
        };
        let has_failed = self
            .findings
            .iter()
            .filter(was_earlier)
            .any(|finding| finding.id.as_ref() == Some(&row.id));
        let is_ok = self.ok;
        let editor = self.editor(&row.id, &row.name);
        editor.frames = frames;
        editor.network = network;
        if row.during_play {
            editor.stop_method = row.stop_method;
        }
        if !has_failed {
            editor.report = row.report.clone();
            editor.errors.clone_from(&row.errors);
            editor.verdict.clone_from(&row.verdict);
        }
        // One good play among several must not read as the run's success.
        editor.verdict.take_if(|verdict| verdict.passed && !is_ok && finished > 0);
    }
}

impl EditorSummary {
    fn cells(&self) -> [String; 8] {
        let number = |number: Option<u64>| number.map_or("-".to_owned(), |n| n.to_string());
        let errors = self.errors.iter().filter(|error| !error.ignored);
        let verdict = self
            .verdict
            .as_ref()
            .map(|verdict| if verdict.passed { "succeeded" } else { "failed" });
        [
            self.name.clone(),
            number(self.frames),
            errors.fold(0, |sum, error| error.count.saturating_add(sum)).to_string(),
            number(self.report.leaked()),
            number(self.report.refused.as_ref().map(|refused| refused.len() as u64)),
            verdict.unwrap_or_default().to_owned(),
            self.network.map(|network| network.to_string()).unwrap_or_default(),
            self.stop_method.map_or("-", StopMethod::as_str).to_owned(),
        ]
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.editors.iter().map(EditorSummary::cells);
        let titles =
            ["EDITOR", "FRAMES", "ERRORS", "LEAKS", "REFUSED", "VERDICT", "NETWORK", "STOPPED BY"];
        for line in table::lay_out(titles, rows).iter().filter(|line| !line.is_empty()) {
            writeln!(f, "{line}")?;
        }
        let first = self.findings.iter().find(|finding| finding.fails);
        let at_fault = self
            .editors
            .iter()
            .find(|editor| Some(&editor.id) == first.and_then(|finding| finding.id.as_ref()));
        if let Some(editor) = at_fault.filter(|editor| !editor.last_lines.is_empty()) {
            writeln!(f, "last lines of {}:", printable(&editor.name))?;
            editor.last_lines.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        for finding in &self.findings {
            let weight = if finding.fails { "FAIL" } else { "note" };
            writeln!(f, "{weight} {}", printable(&finding.to_string()))?;
            for caller in &finding.stack {
                writeln!(f, "       at {}", printable(caller))?;
            }
        }
        if let Some(file) = &self.report {
            writeln!(f, "report: {}", file.display())?;
        }
        let verdict = if self.ok { "passed" } else { "failed" };
        let plays = self.plays.len();
        let noun = if plays == 1 { "play" } else { "plays" };
        write!(f, "{verdict}: {plays} {noun} in {:.1} s", self.elapsed_ms as f64 / 1000.0)?;
        match self.plays.iter().filter_map(|play| Some(play.checks?.compared)).sum::<u64>() {
            0 => Ok(()),
            1 => f.write_str(", 1 check compared"),
            compared => write!(f, ", {compared} checks compared"),
        }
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

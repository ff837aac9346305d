//! A run's report: of its first play that failed, or else of its last.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use playsync_node::recording::format::{Found, Summary as Recorded};
use playsync_node::recording::{self, Params};
use playsync_protocol::findings::Finding;

use super::summary::Summary;
use crate::cli::report::write;
use crate::client::Client;
use crate::recordings;
use crate::report::{Document, FILE_NAME};

pub(super) struct Reporter {
    home: PathBuf,
    /// `--report`.
    asked: Option<PathBuf>,
    /// The connection for whose sake the node films.
    client: Option<Client>,
    /// Whether that node records nothing.
    is_off: bool,
    /// The id of the latest play, and its number in the run.
    latest: Option<(String, u32)>,
    /// The report of the first play that failed, since later plays may displace its recording.
    failure: Option<Document>,
}

impl Reporter {
    /// Has the node of `home` keep a filmstrip of the plays to come.
    pub(super) fn new(home: &Path, asked: Option<PathBuf>) -> Self {
        let mut client = Client::connect(home).ok();
        let film = Params { film: true, ..Params::default() };
        let answer = client.as_mut().and_then(|client| client.call("record", film).ok());
        let is_off = answer.is_some_and(|answer: recording::Recorded| answer.off);
        Self { home: home.to_owned(), asked, client, is_off, latest: None, failure: None }
    }

    /// Adds what the run has made of its play `number` in `sessions` to that play's recording.
    pub(super) fn take_play(
        &mut self,
        number: u32,
        sessions: &BTreeSet<String>,
        summary: &Summary,
    ) {
        let status = self.client.as_mut().and_then(|client| client.status().ok());
        let shown = status.iter().flat_map(|status| &status.sessions);
        let ours = shown.filter(|session| sessions.contains(&session.name));
        let worst = ours.min_by_key(|session| !session.findings.iter().any(|found| found.fails));
        self.latest = worst.and_then(|session| Some((session.play.as_ref()?.id.clone(), number)));
        // By the answer, the disk also shows whether the recording has stopped.
        self.judge(summary);
        if !summary.ok && self.failure.is_none() {
            self.failure = Some(self.read(summary));
        }
    }

    /// Says why the latest play's recording has stopped, if it has. The node's own warning ends with the play.
    pub(super) fn warning(&self) -> Option<String> {
        let (id, _) = self.latest.as_ref().filter(|_| !self.is_off)?;
        let (_, recorded) = recordings::find(&self.home, id)?;
        recorded.cut.map(|(_, why)| recordings::warning(&self.home, &why))
    }

    /// Writes the report, if one was asked for, or the run has failed on a node that records.
    pub(super) fn finish(mut self, summary: &Summary) -> Result<Option<PathBuf>> {
        if (summary.ok || self.is_off) && self.asked.is_none() {
            return Ok(None);
        }
        self.judge(summary);
        let document = self.failure.take().unwrap_or_else(|| self.read(summary));
        match &self.asked {
            Some(file) => write(&document, file, &self.home),
            // A checkout may be read-only.
            None => write(&document, FILE_NAME.as_ref(), &self.home)
                .or_else(|_| write(&document, &self.home.join(FILE_NAME), &self.home)),
        }
        .map(Some)
    }

    fn judge(&mut self, summary: &Summary) {
        let judged = self.latest.clone().map(|(id, _)| (id, self.findings(summary)));
        if let Some(client) = &mut self.client {
            // Without its node, the report has what was written until then.
            let _ = client.call::<recording::Recorded>("record", Params { film: true, judged });
        }
    }

    fn read(&self, summary: &Summary) -> Document {
        // A node that has died cannot say which play it was.
        let last_of_run = || {
            let recording = recordings::list(&self.home).pop()?;
            let recorded = recording.summary().ok()??;
            (recorded.started_ms >= summary.began_ms).then_some((recording, recorded))
        };
        let found = match &self.latest {
            Some((id, _)) => recordings::find(&self.home, id),
            None => last_of_run(),
        };
        let (recording, recorded) = found.unzip();
        let mut recorded = recorded.unwrap_or_else(|| self.unrecorded(summary));
        for finding in self.findings(summary) {
            if !recorded.findings.iter().any(|found| found.is(&finding)) {
                recorded.findings.push(Found { finding, t: u64::MAX, count: None, source: None });
            }
        }
        recorded.findings.sort_by_key(|found| !found.finding.fails);
        Document::new(recorded, recording.as_ref(), false)
    }

    /// Stands for a play that never began, or has no recording.
    fn unrecorded(&self, summary: &Summary) -> Recorded {
        let play = summary.plays.last();
        let was_full = recordings::list(&self.home).pop().is_some_and(|last| last.was_full());
        let why = match (self.is_off, was_full) {
            (true, _) => "the node's `keep_plays` is 0",
            (_, true) => recordings::DISK_IS_FULL,
            _ => "its recording could not be written, or has been deleted",
        };
        Recorded {
            id: self.latest.as_ref().map(|(id, _)| id.clone()).unwrap_or_default(),
            started_ms: summary.began_ms,
            ended: Some(play.map_or(0, |play| play.elapsed_ms)),
            cut: play.map(|_| (0, why.to_owned())),
            ..Recorded::default()
        }
    }

    /// The run's findings of the latest play, and those of no play.
    fn findings(&self, summary: &Summary) -> Vec<Finding> {
        let number = self.latest.as_ref().map(|(_, number)| number);
        let mut findings = Vec::new();
        for found in &summary.findings {
            if found.plays.is_empty() || found.plays.last() == number {
                let mut finding = Finding::new(found.kind, &found.message);
                finding.editor.clone_from(&found.id);
                finding.name.clone_from(&found.editor);
                finding.file.clone_from(&found.file);
                finding.line = found.line;
                finding.stack.clone_from(&found.stack);
                finding.fails = found.fails;
                findings.push(finding);
            }
        }
        findings
    }
}

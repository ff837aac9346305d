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
        client.take_if(|client| client.call::<recording::Recorded>("record", film).is_err());
        Self { home: home.to_owned(), asked, client, latest: None, failure: None }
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
        if self.findings(summary).is_empty() {
            return;
        }
        self.judge(summary);
        if !summary.ok && self.failure.is_none() {
            self.failure = Some(self.read(summary));
        }
    }

    /// Writes the report, if the run has failed or one was asked for.
    pub(super) fn finish(mut self, summary: &Summary) -> Result<Option<PathBuf>> {
        if summary.ok && self.asked.is_none() {
            return Ok(None);
        }
        self.judge(summary);
        let document = self.failure.take().unwrap_or_else(|| self.read(summary));
        match &self.asked {
            Some(file) => write(&document, file),
            // A checkout may be read-only.
            None => write(&document, FILE_NAME.as_ref())
                .or_else(|_| write(&document, &self.home.join(FILE_NAME))),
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
        let unplayed =
            Recorded { started_ms: summary.began_ms, ended: Some(0), ..Recorded::default() };
        let mut recorded = recorded.unwrap_or(unplayed);
        for finding in self.findings(summary) {
            if !recorded.findings.iter().any(|found| found.is(&finding)) {
                recorded.findings.push(Found { finding, t: u64::MAX, count: None, source: None });
            }
        }
        recorded.findings.sort_by_key(|found| !found.finding.fails);
        Document::new(recorded, recording.as_ref(), false)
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

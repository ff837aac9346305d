//! Turns what one editor has reported into findings.

use playsync_protocol::errors::PlayError;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::limits;
use playsync_protocol::report::Report;

use crate::build::build;
use crate::model::{Ignores, IncidentKind, Ledger, WITHHELD};

/// One editor, and all that is known of its play.
pub(crate) struct Witness<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub ledger: &'a Ledger,
    /// Its report, while it has a row.
    pub report: Option<&'a Report>,
    /// How to have its texts shared, if they are withheld.
    pub withheld: Option<&'a str>,
}

impl Witness<'_> {
    pub(crate) fn findings(&self, ignores: &Ignores) -> Vec<Finding> {
        let mut findings = Vec::new();
        for error in &self.ledger.errors {
            if !error.ignored && !ignores.covers_error(error) {
                findings.push(of_error(error));
            }
        }
        if let Some(verdict) = self.ledger.verdict.as_ref().filter(|verdict| !verdict.passed) {
            findings.push(Finding::new(FindingKind::Verdict, verdict.to_string()));
        }
        for incident in &self.ledger.incidents {
            let message = format!("{}{}", incident.text, incident.detail);
            if incident.kind != IncidentKind::Leaked || !ignores.covers_leak(&message) {
                findings.push(Finding::new(incident.kind.finding_kind(), message));
            }
        }
        findings.extend(self.report.into_iter().flat_map(of_report));
        findings.into_iter().map(|finding| self.sign(finding)).collect()
    }

    fn sign(&self, mut finding: Finding) -> Finding {
        finding.message.truncate(finding.message.lines().next().map_or(0, str::len));
        if let Some((start, how)) = finding.message.strip_suffix(WITHHELD).zip(self.withheld) {
            finding.message = format!("{start}{how}");
        }
        finding.about(self.id, self.name)
    }
}

/// Puts failures first, and among those a cause before what may have followed from it.
pub(crate) fn in_order(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| (!finding.fails, finding.kind));
}

fn of_error(error: &PlayError) -> Finding {
    build!(Finding {
        file: error.file.clone(),
        line: error.line,
        stack: error.stack.clone(),
        ..Finding::new(error.kind.into(), error.to_string())
    })
}

/// Leaks are not here, since the ledger keeps those of every game of the play.
fn of_report(report: &Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |kind, messages: &mut dyn Iterator<Item = String>| {
        findings.extend(messages.take(limits::INCIDENTS).map(|text| Finding::new(kind, text)));
    };
    let refused = report.refused.iter().flatten();
    let mut refused =
        refused.map(|refusal| format!("refused {}: {}", refusal.name, refusal.reason));
    add(FindingKind::Refusal, &mut refused);
    let suspects = report.suspects.iter().flatten().filter(|leak| !leak.ignored);
    add(FindingKind::Suspect, &mut suspects.map(|leak| format!("may leak {leak}")));
    let unsupported = report.unsupported.iter().flatten();
    add(FindingKind::Unsupported, &mut unsupported.map(|name| format!("cannot restore {name}")));
    add(FindingKind::Ordering, &mut report.ordering.iter().flatten().cloned());
    let missing = report.declared.iter().flat_map(|declared| &declared.missing);
    let mut needs = missing.map(|each| format!("{} needs {}", each.name, each.needs.join(", ")));
    add(FindingKind::Missing, &mut needs);
    findings
}

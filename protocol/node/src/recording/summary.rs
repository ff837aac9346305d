//! Keeps a recording's summary in line with the status document.

use playsync_protocol::findings::Finding;
use playsync_protocol::status::{EditorStatus, Status};

use super::format::{Found, Participant};
use super::tape::Tape;
use crate::Time;
use crate::drive::Drive;
use crate::model::EditorId;
use crate::session::Plays;

/// Findings in one recording.
const FINDINGS: usize = 256;

impl Tape {
    /// Takes in who has taken part and what is wrong, while `status` still shows this play.
    pub(super) fn review(&mut self, now: Time, status: &Status, plays: Plays<'_>, drive: &Drive) {
        let session = status.sessions.iter().find(|session| session.name == self.summary.session);
        let is_shown = |play: &String| *play == self.play.to_string();
        let Some(session) =
            session.filter(|session| session.play.iter().any(|play| is_shown(&play.id)))
        else {
            return;
        };

        let mut editors = self.summary.editors.clone();
        for row in &status.editors {
            let id = EditorId::from(row.id.clone());
            if let Some(lane) = self.lanes.get(&id) {
                let new = Participant {
                    left_to: self.left_to.clone().filter(|_| lane.is_shared),
                    ..participant(id, row, lane.is_shared, plays)
                };
                match editors.iter_mut().find(|known| known.id == new.id) {
                    // What was known of it outlasts its process, and its machine's consent.
                    Some(known) if row.state.is_absent() || !self.is_open() => {
                        if row.differs_count() > 0 {
                            known.differs = new.differs;
                            known.differs_more = new.differs_more;
                        }
                    }
                    Some(known) => *known = new,
                    None => editors.push(new),
                }
            }
        }

        editors.sort_by_key(|editor| {
            status.editors.iter().position(|row| row.id == editor.id.as_str()).unwrap_or(usize::MAX)
        });

        let mut findings: Vec<Found> = Vec::new();
        // What was found outlasts a later change of what its machine shares.
        let recorded =
            self.summary.findings.iter().map(|found| &found.finding).filter(|_| !self.is_open());
        let shown = session.findings.iter().filter(|_| self.is_open());
        for finding in self.judged.iter().chain(recorded).chain(shown) {
            if findings.len() < FINDINGS && !findings.iter().any(|found| found.is(finding)) {
                let known = self.summary.findings.iter().find(|found| found.is(finding));
                let first = self.summary.ended.unwrap_or(u64::MAX).min(self.t(now));
                findings.push(Found {
                    finding: finding.clone(),
                    t: known.map_or(first, |known| known.t),
                    count: count(finding, status).or(known.and_then(|known| known.count)),
                    source: None,
                });
            }
        }
        findings.sort_by_key(|found| !found.finding.fails);

        self.has_new_summary |=
            editors != self.summary.editors || findings != self.summary.findings;
        if let Some(scenario) = drive.scenario_of(self.play, &mut self.journal_changes) {
            self.has_new_summary = true;
            self.summary.scenario = Some(scenario);
        }
        self.summary.editors = editors;
        self.summary.findings = findings;
    }
}

fn participant(id: EditorId, row: &EditorStatus, is_shared: bool, plays: Plays<'_>) -> Participant {
    let node = row.node.unwrap_or_default();
    let is_here = node == plays.audience.own();
    Participant {
        id,
        name: row.name.clone(),
        node,
        node_name: plays.audience.machines.name(node),
        role: row.role.clone(),
        engine: row.engine.clone(),
        revision: row.revision.clone(),
        games: row.games,
        pid: row.pid.filter(|_| is_here),
        folder: row.project.clone().filter(|_| is_here),
        is_withheld: row.withheld.is_some(),
        is_unpaired: !is_here && !is_shared,
        left_to: None,
        differs: row.differs.clone(),
        differs_more: row.differs_more,
    }
}

/// How often the error behind `finding` has happened.
fn count(finding: &Finding, status: &Status) -> Option<u64> {
    let errors = &status.editor(finding.editor.as_ref()?)?.errors;
    errors.iter().find(|error| error.to_string() == finding.message).map(|error| error.count)
}

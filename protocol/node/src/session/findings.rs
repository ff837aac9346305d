//! Puts each session's play, and what its editors have reported of it, in the status document.

use std::collections::BTreeMap;

use playsync_protocol::SessionState;
use playsync_protocol::status::SessionStatus;
use playsync_protocol::status::{EditorStatus, Outcome, PausedBy, PlayStatus, Progress};

use super::lineup::Lineup;
use crate::build::build;
use crate::model::{CommandId, Record, WITHHELD};
use crate::play::{Play, Witness};

impl Lineup<'_> {
    /// Completes the row of `record` with what depends on this machine's project and play.
    pub(super) fn finish_row(&self, record: &Record, mut row: EditorStatus) -> EditorStatus {
        let ignores = &self.local.ignores;
        ignores.mark_leaks(&mut row.report);
        row.withheld = record.about.is_withheld.then(|| self.machines.how_to_share(record.node));
        if row.withheld.is_some() && row.reason.as_deref() == Some(WITHHELD) {
            row.reason.clone_from(&row.withheld);
        }

        let shown = self.table.shown_intent(&row.session).map(|intent| intent.command.id);
        let declined = record.activity.declined.map(|(_, command)| command);
        if let Some(command) = declined.filter(|command| Some(*command) == shown) {
            row.progress =
                Some(build!(Progress { command: command.to_string(), outcome: Outcome::Exempt }));
        }
        let play = self.table.get(&row.session).map(|session| session.play.id).unwrap_or_default();
        if record.activity.play != Some(play) {
            let witness = Witness {
                id: &row.id,
                name: &row.name,
                ledger: &record.about.ledger,
                report: Some(&row.report),
                withheld: row.withheld.as_deref(),
            };
            row.findings = witness.findings(ignores);
        }
        row
    }

    /// Adds the latest play of `session`, and its editors' findings.
    pub(super) fn add_play(&self, session: &mut SessionStatus, rows: &[EditorStatus]) {
        let unled = Play::default();
        let play = self.table.get(&session.name).map_or(&unled, |known| &known.play);
        let participants = play.participants(self.replication.records(&session.name));
        if participants.is_empty() && play.id == CommandId::default() {
            return;
        }
        for (id, participant) in &participants {
            let row = rows.iter().find(|row| row.id == id.as_str());
            let withheld =
                participant.is_withheld.then(|| self.machines.how_to_share(participant.node));
            let witness = Witness {
                id: id.as_str(),
                name: &participant.name,
                ledger: &participant.ledger,
                report: row.map(|row| &row.report),
                withheld: withheld.as_deref(),
            };
            session.findings.extend(witness.findings(&self.local.ignores));
        }
        session.play = Some(build!(PlayStatus {
            id: play.id.to_string(),
            editors: participants.iter().map(|(id, _)| id.to_string()).collect(),
            over: play.is_over,
            judging: false
        }));
    }

    /// The sessions that an error or a breakpoint holds.
    pub(super) fn pauses(&self) -> BTreeMap<String, PausedBy> {
        let pause = |name: &String| Some((name.clone(), self.paused_by(name)?));
        self.table.keys().filter_map(pause).collect()
    }

    /// The editor whose error or breakpoint holds `session`. Of several, that on the node that led.
    pub(super) fn paused_by(&self, session: &str) -> Option<PausedBy> {
        let intent = self.table.shown_intent(session);
        let leader = intent.filter(|intent| intent.state == SessionState::Paused)?.command.by;
        let here = self.replication.records(session).filter(|record| !record.is_elsewhere(intent));
        let halted = here.filter(|record| record.is_paused_by_error());
        let Record { id, node, about, .. } = halted.min_by_key(|record| record.node != leader)?;
        Some(build!(PausedBy {
            editor: id.to_string(),
            name: about.name.clone(),
            reason: match about.reason.as_deref()? {
                WITHHELD if about.is_withheld => self.machines.how_to_share(*node),
                reason => reason.to_owned(),
            }
        }))
    }
}

//! Puts each session's play, and what its editors have reported of it, in the status document.

use super::Sessions;
use crate::NodeId;
use crate::access::how_to_share;
use crate::model::{CommandId, Record, WITHHELD};
use crate::play::{Play, Witness};
use crate::status::{EditorStatus, Outcome, PlayStatus, Progress, SessionStatus};

impl Sessions {
    /// Completes the row of `record` with what depends on this machine's project and play.
    pub(super) fn finish_row(&self, record: &Record, mut row: EditorStatus) -> EditorStatus {
        let ignores = &self.replication.ignores;
        ignores.mark_leaks(&mut row.report);
        row.withheld = record.about.is_withheld.then(|| self.how_to_share(record.node));
        if row.withheld.is_some() && row.reason.as_deref() == Some(WITHHELD) {
            row.reason.clone_from(&row.withheld);
        }

        let shown = self.shown_intent(&row.session).map(|intent| intent.command.id);
        let declined = record.activity.declined.map(|(_, command)| command);
        if let Some(command) = declined.filter(|command| Some(*command) == shown) {
            row.progress =
                Some(Progress { command: command.to_string(), outcome: Outcome::Exempt });
        }
        let play = self.play(&row.session).map(|play| play.id).unwrap_or_default();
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
        let play = self.play(&session.name).unwrap_or(&unled);
        let participants = play.participants(self.replication.records(&session.name));
        if participants.is_empty() && play.id == CommandId::default() {
            return;
        }
        for (id, participant) in &participants {
            let row = rows.iter().find(|row| row.id == id.as_str());
            let withheld = participant.is_withheld.then(|| self.how_to_share(participant.node));
            let witness = Witness {
                id: id.as_str(),
                name: &participant.name,
                ledger: &participant.ledger,
                report: row.map(|row| &row.report),
                withheld: withheld.as_deref(),
            };
            session.findings.extend(witness.findings(&self.replication.ignores));
        }
        session.play = Some(PlayStatus {
            id: play.id.to_string(),
            editors: participants.iter().map(|(id, _)| id.to_string()).collect(),
            over: play.is_over,
            judging: false,
        });
    }

    /// Says how the machine `owner` comes to share its games' text and data with this one.
    pub(crate) fn how_to_share(&self, owner: NodeId) -> String {
        how_to_share(&self.machine_name(owner), &self.config.name)
    }
}

//! The project's instances in a run, and where they stand in the status document.

use std::collections::BTreeSet;

use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::network::Traffic;
use playsync_protocol::status::{EditorStatus, Outcome, SessionStatus, Status};

/// One instance of the project.
#[derive(Debug, Clone, Default)]
pub(super) struct Instance {
    pub id: String,
    /// The name of its entry.
    pub entry: String,
    pub during_play: bool,
    pub judge: bool,
    pub late: bool,
}

#[derive(Debug, Default)]
pub(super) struct Cast {
    /// The project's instances, less the editors that have ended.
    pub instances: Vec<Instance>,
    pub sessions: BTreeSet<String>,
}

impl Cast {
    pub(super) fn rows<'s>(&self, status: &'s Status) -> impl Iterator<Item = &'s EditorStatus> {
        self.instances.iter().filter_map(|instance| status.editor(&instance.id))
    }

    pub(super) fn sessions<'s>(
        &self,
        status: &'s Status,
    ) -> impl Iterator<Item = &'s SessionStatus> {
        status.sessions.iter().filter(|session| self.sessions.contains(&session.name))
    }

    /// What the node has found in the latest play.
    pub(super) fn findings<'s>(&self, status: &'s Status) -> impl Iterator<Item = &'s Finding> {
        self.sessions(status).flat_map(|session| &session.findings)
    }

    pub(super) fn has_finding(&self, status: &Status, id: &str, kind: FindingKind) -> bool {
        self.findings(status).any(|found| found.kind == kind && found.editor.as_deref() == Some(id))
    }

    /// The instances whose game has quit by itself.
    pub(super) fn quitters<'s>(
        &self,
        status: &'s Status,
    ) -> impl Iterator<Item = &'s EditorStatus> {
        self.rows(status)
            .filter(|row| !is_playing(row) && self.has_finding(status, &row.id, FindingKind::Quit))
    }

    /// A note for each `late` instance that had no part in the latest play.
    pub(super) fn never_launched(&self, status: &Status) -> Vec<Finding> {
        let has_played = |id: &String| {
            let mut plays = self.sessions(status).filter_map(|session| session.play.as_ref());
            plays.any(|play| play.editors.contains(id))
        };
        let absent =
            self.instances.iter().filter(|instance| instance.late && !has_played(&instance.id));
        let note =
            Finding::new(FindingKind::Unchecked, "is `late`, and was never launched").into_note();
        let rows = absent.filter_map(|instance| status.editor(&instance.id));
        rows.map(|row| note.clone().about(&row.id, &row.name)).collect()
    }

    /// A finding for each player that had a bad network `at_end` of its play, and whose relay has
    /// carried nothing by `status`.
    pub(super) fn unused_networks(&self, at_end: &Status, status: &Status) -> Vec<Finding> {
        let is_unused = |row: &&EditorStatus| {
            let counted = status.editor(&row.id).and_then(|row| row.network);
            row.state.is_in_play()
                && row.network.is_some_and(|network| !network.conditions.is_clear())
                && counted.is_some_and(|network| network.traffic == Traffic::default())
        };
        let text = "sent nothing through its `network`, so that was not tested; \
                    it must connect to the server's address and port that playsync tells it";
        let finding = Finding::new(FindingKind::Unchecked, text);
        self.rows(at_end)
            .filter(is_unused)
            .map(|row| finding.clone().about(&row.id, &row.name))
            .collect()
    }

    pub(super) fn during_play(&self, id: &str) -> bool {
        self.instances.iter().any(|instance| instance.id == id && instance.during_play)
    }

    /// The judges that have yet to succeed, unless the play has the verdict that it needs.
    /// The list is empty where any instance may judge.
    pub(super) fn undecided(&self, status: &Status) -> Option<Vec<&Instance>> {
        let has_succeeded = |instance: &Instance| {
            status.editor(&instance.id).is_some_and(|row| self.has_succeeded(status, row))
        };
        let mut judges: Vec<_> = self.instances.iter().filter(|instance| instance.judge).collect();
        if judges.is_empty() {
            return (!self.instances.iter().any(has_succeeded)).then_some(judges);
        }
        judges.retain(|judge| !has_succeeded(judge));
        (!judges.is_empty()).then_some(judges)
    }

    /// An editor that is still leaving the last play has that play's verdict.
    pub(super) fn has_succeeded(&self, status: &Status, row: &EditorStatus) -> bool {
        let mut plays = self.sessions(status).filter_map(|session| session.play.as_ref());
        row.verdict.as_ref().is_some_and(|verdict| verdict.passed)
            && plays.any(|play| play.editors.contains(&row.id))
    }
}

/// Whether it is in Play, or on its way there.
pub(super) fn is_playing(row: &EditorStatus) -> bool {
    row.state.is_in_play()
        || row.progress.as_ref().is_some_and(|progress| progress.outcome == Outcome::Pending)
}

/// Whether it is a game with a bridge, and not a program that has only its exit status to speak by.
pub(super) fn has_bridge(row: &EditorStatus) -> bool {
    row.player || !row.during_play
}

pub(super) fn is_server(row: &EditorStatus) -> bool {
    playsync_node::session::is_server(row.role.as_deref())
}

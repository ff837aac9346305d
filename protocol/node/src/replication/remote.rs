//! The records of other nodes' editors, from those nodes and from digests.

use playsync_protocol::event::EventKind;
use playsync_protocol::report::Report;
use playsync_protocol::{EditorState, NodeId};

use crate::Time;
use crate::model::{Activity, Incident, IncidentKind, Record};
use crate::wire::Version;

#[derive(Debug, Default)]
pub(super) struct Remote {
    pub record: Record,
    /// What its own node last sent on the present link.
    pub direct: Option<(Version, Activity)>,
    /// The leader from whose digest `record` has its activity, and the number of that version.
    pub relayed: Option<(NodeId, u64)>,
    pub report: Report,
    /// The size of the message that brought its report, unless there was no room for that.
    pub report_bytes: Option<usize>,
}

impl Remote {
    /// Marks it as out of reach, and returns what there is to announce.
    pub(super) fn lose(&mut self, now: Time, heard: Time) -> Vec<EventKind> {
        let mut record = self.record.clone();
        if record.has_a_game() {
            let lost = Incident::new(IncidentKind::Lost, "its machine left during the play");
            record.about.ledger.add_incident(lost);
        }
        if record.is_expected() {
            record.activity.state = EditorState::Unreachable;
            record.about.reason = Some("its node is gone".to_owned());
            record.lost_at = Some(now);
        }
        record.stale_since = record.stale_since.or(Some(heard));
        record.kill_at = None;
        self.direct = None;
        self.relayed = None;
        self.show(record)
    }

    /// Takes the activity that `leader` has relayed, if it is later and builds on what we have.
    pub(super) fn take_relayed(
        &mut self,
        now: Time,
        leader: NodeId,
        (version, activity): &(Version, Activity),
    ) -> Vec<EventKind> {
        let Some((direct, _)) = self.direct else { return Vec::new() };
        let shown = self.relayed.map_or(direct.number, |(_, number)| number);
        if version.number <= shown || version.base > direct.number {
            return Vec::new();
        }
        self.relayed = Some((leader, version.number));
        let mut record = Record { activity: activity.clone(), ..self.record.clone() };
        let is_stale = activity.state.is_absent() || activity.state == EditorState::Reloading;
        let is_stale = is_stale || activity.state == EditorState::Frozen;
        record.stale_since = record.stale_since.or(Some(now)).filter(|_| is_stale);
        self.show(record)
    }

    pub(super) fn show(&mut self, record: Record) -> Vec<EventKind> {
        let old = std::mem::replace(&mut self.record, record);
        self.record.news(Some(&old).filter(|old| old.id == self.record.id), &self.report)
    }
}

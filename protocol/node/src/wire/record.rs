//! The messages that carry editors' records.

use std::collections::BTreeMap;
use std::mem::take;

use playsync_protocol::NodeId;
use playsync_protocol::report::Report;
use serde::{Deserialize, Serialize};

use super::intent::check_session;
use super::{Malformed, payload};
use crate::Time;
use crate::model::{Activity, EditorId, Record, Stamp};

/// One of the sender's editors, whole.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Update {
    pub version: Version,
    /// Its times are on the sender's clock, as `sent` is.
    pub record: Record,
    /// Absent if it has not changed.
    pub report: Option<Report>,
    pub sent: Time,
}

/// Orders an editor's records, whichever way they came.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub handle: Handle,
    /// Counts the changes of the record.
    pub number: u64,
    /// The last of them that changed more than its [`Activity`].
    pub base: u64,
}

/// Names an editor in digests. Its node draws it at random.
pub(crate) type Handle = [u8; 6];
/// The first bytes of a node's id.
pub(crate) type ShortId = [u8; 4];

/// All of the sender's editors: those not named are gone.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EditorList(pub Vec<EditorId>);

/// What the editors of a session have done, from the node that leads it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub session: String,
    /// The intent that the sender leads with.
    pub stamp: Stamp,
    /// The nodes that have acknowledged it, and get these digests. Absent if unchanged.
    pub audience: Option<Vec<ShortId>>,
    /// Each key is what some editors have in common: an activity without its [`Individual`] part.
    groups: BTreeMap<Activity, Vec<Individual>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Individual {
    version: Version,
    frame: Option<u64>,
    lateness: Option<u32>,
    paused_at: u64,
    enter_ms: Option<u64>,
    play_number: u32,
    reports: u32,
    leak_history: Vec<u64>,
}

payload!(EditorList, 35);
payload!(Update, 37, MessagePack);
payload!(Digest, 38);

impl Update {
    /// The update on our clock, and within bounds whatever `sender` claims.
    pub(crate) fn checked(mut self, now: Time, sender: NodeId) -> Result<Self, Malformed> {
        let record = &mut self.record;
        if !record.id.belongs_to(sender) {
            return Err(Malformed("it describes another node's editor"));
        }
        record.node = sender;
        record.about.trim();
        record.activity.trim();
        record.stale_since = record.stale_since.map(|since| now - self.sent.since(since));
        record.kill_at = record.kill_at.map(|at| now + at.since(self.sent));
        if let Some(report) = &mut self.report {
            report.trim();
        }
        check_session(&record.about.session).map(|()| self)
    }
}

impl Digest {
    /// The most editors in one digest, which keeps it within a frame.
    pub(crate) const EDITORS: usize = 2048;

    pub(crate) fn new(
        session: &str,
        stamp: Stamp,
        audience: Option<Vec<ShortId>>,
        editors: &[(Version, &Activity)],
    ) -> Self {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &(version, activity) in editors {
            let mut shared = activity.clone();
            let own = Individual {
                version,
                frame: shared.frame.take(),
                lateness: shared.lateness.take(),
                paused_at: shared.paused_at.as_mut().map_or(0, |(_, frame)| take(frame)),
                enter_ms: shared.enter_ms.take(),
                play_number: take(&mut shared.play_number),
                reports: take(&mut shared.reports),
                leak_history: take(&mut shared.leak_history),
            };
            groups.entry(shared).or_default().push(own);
        }
        Self { session: session.to_owned(), stamp, audience, groups }
    }

    pub(crate) fn into_editors(self) -> impl Iterator<Item = (Version, Activity)> {
        self.groups.into_iter().flat_map(|(shared, editors)| {
            editors.into_iter().map(move |own| {
                let mut activity = Activity {
                    frame: own.frame,
                    lateness: own.lateness,
                    paused_at: shared.paused_at.map(|(pause, _)| (pause, own.paused_at)),
                    enter_ms: own.enter_ms,
                    play_number: own.play_number,
                    reports: own.reports,
                    leak_history: own.leak_history,
                    ..shared
                };
                activity.trim();
                (own.version, activity)
            })
        })
    }
}

pub(crate) fn short_id(id: NodeId) -> ShortId {
    *id.as_bytes().first_chunk().expect("an id is longer")
}

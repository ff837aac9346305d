//! The messages that carry editors' records.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::report::Report;
use playsync_protocol::status::Outcome;
use playsync_protocol::{EditorState, NodeId};
use serde::{Deserialize, Serialize};

use super::intent::check_session;
use super::{Encoding, Kind, Malformed, Payload};
use crate::Time;
use crate::model::{Activity, CommandId, Description, EditorId, Record, Stage, Stamp};

/// One of the sender's editors, whole.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Update {
    pub id: EditorId,
    pub version: Version,
    pub about: Description,
    pub activity: Activity,
    /// Absent if it has not changed.
    pub report: Option<Report>,
    /// How long ago its state was last confirmed, if it has stopped confirming it.
    pub stale_ms: Option<u64>,
    pub kill_in_ms: Option<u64>,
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
    groups: BTreeMap<Shared, Vec<Individual>>,
}

/// The part of an [`Activity`] that most editors of a session have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Shared {
    state: EditorState,
    is_member: bool,
    command: Option<(CommandId, Outcome)>,
    round: Option<(CommandId, Stage)>,
    declined: Option<(CommandId, CommandId)>,
    play: Option<CommandId>,
    pause: Option<CommandId>,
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

impl Payload for EditorList {
    const KIND: Kind = Kind(35);
}

impl Payload for Update {
    const KIND: Kind = Kind(37);
    const ENCODING: Encoding = Encoding::MessagePack;
}

impl Payload for Digest {
    const KIND: Kind = Kind(38);
}

impl Update {
    pub(crate) fn new(now: Time, version: Version, record: Record, report: Option<Report>) -> Self {
        let Record { id, about, activity, stale_since, kill_at, .. } = record;
        let stale_ms = stale_since.map(|since| now.millis_since(since));
        let kill_in_ms = kill_at.map(|at| at.millis_since(now));
        Self { id, version, about, activity, report, stale_ms, kill_in_ms }
    }

    /// The record on our clock and its report, within bounds whatever `sender` claims.
    pub(crate) fn read(
        self,
        now: Time,
        sender: NodeId,
    ) -> Result<(Record, Option<Report>), Malformed> {
        let Self { id, mut about, mut activity, mut report, .. } = self;
        if !id.belongs_to(sender) {
            return Err(Malformed("it describes another node's editor"));
        }
        about.trim();
        activity.trim();
        if let Some(report) = &mut report {
            report.trim();
        }
        check_session(&about.session)?;
        let stale_since = self.stale_ms.map(|age| now - Duration::from_millis(age));
        let kill_at = self.kill_in_ms.map(|left| now + Duration::from_millis(left));
        let record =
            Record { id, node: sender, about, activity, stale_since, kill_at, lost_at: None };
        Ok((record, report))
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
            let Activity { state, is_member, command, round, declined, play, paused_at, .. } =
                *activity;
            let Activity { frame, lateness, enter_ms, play_number, reports, .. } = *activity;
            let shared = Shared {
                state,
                is_member,
                command,
                round,
                declined,
                play,
                pause: paused_at.map(|pause| pause.0),
            };
            groups.entry(shared).or_default().push(Individual {
                version,
                frame,
                lateness,
                paused_at: paused_at.map_or(0, |pause| pause.1),
                enter_ms,
                play_number,
                reports,
                leak_history: activity.leak_history.clone(),
            });
        }
        Self { session: session.to_owned(), stamp, audience, groups }
    }

    pub(crate) fn into_editors(self) -> impl Iterator<Item = (Version, Activity)> {
        self.groups.into_iter().flat_map(|(shared, editors)| {
            editors.into_iter().map(move |own| {
                let mut activity = Activity {
                    state: shared.state,
                    frame: own.frame,
                    is_member: shared.is_member,
                    command: shared.command,
                    round: shared.round,
                    lateness: own.lateness,
                    paused_at: shared.pause.map(|pause| (pause, own.paused_at)),
                    enter_ms: own.enter_ms,
                    declined: shared.declined,
                    play: shared.play,
                    play_number: own.play_number,
                    reports: own.reports,
                    leak_history: own.leak_history,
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

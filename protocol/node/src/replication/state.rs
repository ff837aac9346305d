//! What replication keeps for each session and for each of this node's editors.

use std::collections::{BTreeMap, BTreeSet};

use playsync_protocol::NodeId;
use playsync_protocol::report::Report;

use crate::Time;
use crate::model::{Activity, Intent, Record, Stamp};
use crate::wire::{Handle, ShortId, Version};

/// A session's intent, and how far it and the session's records have spread.
#[derive(Debug)]
pub(super) struct Shared {
    pub intent: Intent,
    /// The peers that have yet to acknowledge: when each is next sent it, and how often it was.
    pub unacknowledged: BTreeMap<NodeId, (Time, u32)>,
    /// The peers whose intents we have heard, and when to say so.
    pub acks: BTreeMap<NodeId, (Time, Stamp)>,
    pub digests: Digests,
}

#[derive(Debug, Default)]
pub(super) struct Digests {
    /// The peers that we leave to the leader.
    pub covered: BTreeSet<ShortId>,
    /// When to stop waiting for the first digest of this intent, or of an earlier one that had none.
    pub awaited_until: Option<Time>,
    /// The latest that digests have said. Some of it builds on records that have yet to arrive.
    pub heard: BTreeMap<Handle, (Version, Activity)>,

    /// As the leader: the peers that have had every digest, and the editors that have changed
    /// since the last one.
    pub listeners: BTreeSet<NodeId>,
    pub changed: BTreeSet<Handle>,
    /// Since when there has been something to tell.
    pub gathering_since: Option<Time>,
}

#[derive(Debug)]
pub(super) struct Local {
    pub version: Version,
    pub record: Record,
    pub report: Report,
}

//! What the node has put off: events to tell, a status document to push, and files to write.

use playsync_protocol::event::Event;

use crate::Time;
use crate::membership::KnownPeers;
use crate::session::PersistedState;

#[derive(Debug, Default)]
pub(super) struct Housekeeping {
    pub untold: Vec<Event>,
    pub tell_at: Option<Time>,
    pub push_at: Option<Time>,
    pub rests_until: Time,
    pub save_at: Option<Time>,
    pub saved: (PersistedState, Option<KnownPeers>),
    pub has_unsaved_team: bool,
    pub unused_since: Option<Time>,
}

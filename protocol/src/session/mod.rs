//! Sessions: what every editor should do next, and what is known of it.
//!
//! The `handle_*` methods only take note. [`Sessions::advance`] then compares what is with what
//! should be, so whatever was missed or has been superseded needs no special case.

mod consent;
mod editor;
mod errors;
mod findings;
mod follow;
mod lead;
mod legacy;
mod local;
mod peers;
mod persisted;
mod playtest;
mod process;
mod queries;
mod relayed;
mod sleep;
mod start;
mod state;
mod status;
mod supervised;
mod surveys;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use self::editor::Editor;
pub use self::persisted::PersistedState;
pub use self::playtest::Machine;
pub use self::process::{Bridge, Lifecycle, Presence, Process, SupervisorCommand};
pub use self::relayed::RelayPort;
use self::sleep::Sleep;
use self::state::Session;
pub use self::status::find_editor;
pub use self::surveys::{Survey, Surveyed};
use crate::access::{Access, Ground};
use crate::api::{Request, Setup};
use crate::event::EventKind;
use crate::legacy::Legacy;
pub use crate::legacy::LegacyRefusal;
use crate::model::Intent;
pub use crate::model::{CommandId, EditorId, Ignores};
use crate::replication::Replication;
pub use crate::replication::Transmit;
use crate::status::Mode;
use crate::timer::Timers;
use crate::{NodeId, Time};

/// One node's sessions and editors.
#[derive(Debug)]
pub struct Sessions {
    config: Config,
    sessions: BTreeMap<String, Session>,
    editors: BTreeMap<EditorId, Editor>,
    replication: Replication,
    legacy: Legacy,
    /// The peers that are listed.
    machines: BTreeMap<NodeId, Machine>,
    pub(crate) access: Access,
    /// What the last run knew of editors and sessions that have not come back yet.
    persisted: PersistedState,
    /// The project's `pause_on_desync`.
    pub(crate) pauses_on_desync: bool,
    started: Time,
    /// When it last advanced, and the last time that it stood still.
    advanced: Time,
    sleep: Option<Sleep>,
    rng: fastrand::Rng,
    outputs: VecDeque<Output>,
    timeout: Option<Time>,
    changed: bool,
}

/// What [`Sessions`] need to know of their node.
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The node's identity.
    pub id: NodeId,
    /// Its label.
    pub name: String,
    /// Its mode.
    pub mode: Mode,
    /// The session that it was told to use.
    pub session: Option<String>,
    /// Whether paired nodes may launch and quit its editors.
    pub allow_control: bool,
    /// Whether it works with legacy editors.
    pub legacy: bool,
    /// How long its editors wait before they follow into or out of Play.
    pub follow_delay: Duration,
    /// Whether the plays that it leads start together.
    pub together: bool,
    /// How long those plays wait for a server or a slow editor.
    pub start_timeout: Duration,
    /// Different for every run: command ids and jitter come from it.
    pub seed: u64,
}

/// One connection to the local API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Connection(pub u64);

/// Something for the driver to do.
#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    /// Send an editor this request, under this id.
    Request(Connection, String, Request),
    /// Send an editor a line for its console.
    Notice(Connection, String),
    /// Send an editor `setup`.
    Setup(Connection, Box<Setup>),
    /// Close a connection whose editor has a newer one.
    Close(Connection),
    /// Send peers a message.
    Transmit(Transmit),
    /// Broadcast this on the legacy port.
    Broadcast(String),
    /// This peer may now be told more, or less.
    RightsChanged(NodeId),
    /// Tell observers.
    Event(EventKind),
    /// Tell the supervisor of processes.
    SupervisorCommand(SupervisorCommand),
}

impl Sessions {
    /// Sessions that start at `now`, with what the last run [persisted](Sessions::persisted).
    pub fn new(now: Time, config: Config, persisted: PersistedState) -> Self {
        let mut rng = fastrand::Rng::with_seed(config.seed);
        let mut access = Access::new(config.allow_control);
        for (origin, decision) in &persisted.consents {
            if let Ok(id) = origin.parse() {
                access.set(id, Ground::Followed, decision.follows);
            }
        }
        Self {
            replication: Replication::new(config.id, rng.fork()),
            rng,
            config,
            sessions: BTreeMap::new(),
            editors: BTreeMap::new(),
            legacy: Legacy::default(),
            machines: BTreeMap::new(),
            access,
            persisted,
            pauses_on_desync: false,
            started: now,
            advanced: now,
            sleep: None,
            outputs: VecDeque::new(),
            timeout: None,
            changed: false,
        }
    }

    /// Acts on all that was handled, and on the time that has passed.
    ///
    /// Records wait while `has_room` says that a peer's stream is backed up.
    pub fn advance(&mut self, now: Time, has_room: impl Fn(NodeId) -> bool) {
        let timers = &mut Timers::new(now);
        self.watch_for_sleep(timers);
        // Intents go first, since other machines wait for them.
        self.replication.send_intents(timers);
        self.reconcile_editors(timers);
        self.replication.send_intents(timers);
        self.advance_legacy(timers);
        self.explain_pauses();
        self.send_setups();
        self.forget_absent_editors(timers);
        for peer in self.access.take_changed() {
            self.replication.resend_records(now, peer);
            self.outputs.push_back(Output::RightsChanged(peer));
        }
        self.replication.advance(timers, &self.access, &has_room);
        self.announce([]);
        self.timeout = timers.next();
    }

    /// The identity of its node.
    pub fn node_id(&self) -> NodeId {
        self.config.id
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        let transmit = self.replication.transmits.pop_front().map(Output::Transmit);
        let mut output = transmit.or_else(|| self.outputs.pop_front())?;
        // Who takes part is known only when every editor has been reconciled.
        if let Output::Request(connection, _, Request::Play { playtest, .. }) = &mut output
            && let Some(editor) = self.editor_on(*connection)
        {
            *playtest = self.playtest(&editor.id);
        }
        Some(output)
    }

    /// When [`Sessions::advance`] is due, if nothing happens first. Coming much later counts as a sleep.
    pub fn poll_timeout(&self) -> Option<Time> {
        self.timeout
    }

    /// The instant of a coming start together. It is worth a finer timers than other timeouts.
    pub fn poll_release(&self, now: Time) -> Option<Time> {
        let intents = self.sessions.values().filter_map(Session::intent);
        intents.filter_map(|intent| intent.round.release).filter(|&at| at > now).min()
    }

    /// Whether the status document has changed since the last call, ages aside.
    pub fn poll_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed) | std::mem::take(&mut self.replication.has_changed)
    }

    /// Queues `events`, after those that changed records have made.
    fn announce(&mut self, events: impl IntoIterator<Item = EventKind>) {
        let before = self.outputs.len();
        self.outputs.extend(self.replication.events.drain(..).chain(events).map(Output::Event));
        self.changed |= self.outputs.len() > before;
    }

    /// The intent that this machine is playing by in `session`, or else the present one.
    fn shown_intent(&self, session: &str) -> Option<&Intent> {
        Some(self.sessions.get(session)?.shown_course()?.intent)
    }

    fn intent(&self, session: &str) -> Option<&Intent> {
        self.sessions.get(session)?.intent()
    }
}

//! Sessions: what every editor should do next, and what is known of it.
//!
//! The `handle_*` methods only take note. [`Sessions::advance`] then compares what is with what
//! should be, so whatever was missed or has been superseded needs no special case.
//!
//! [`Sessions`] is made of parts that own their state. Its own methods are those that change several
//! parts at once. The rest of the node is given one part, or a view: [`Plays`], [`Lineup`] or [`Audience`].

mod audience;
mod consent;
mod editor;
mod find;
mod findings;
mod follow;
mod io;
mod lead;
mod legacy;
mod lineup;
mod local;
mod machines;
mod peers;
mod persisted;
mod plays;
mod process;
mod servers;
mod sleep;
mod start;
mod state;
mod status;
mod table;

use std::collections::VecDeque;

use playsync_protocol::NodeId;
use playsync_protocol::api::Request;
use playsync_protocol::event::EventKind;

pub(crate) use self::audience::Audience;
use self::consent::Consents;
pub(crate) use self::editor::AttachedBridge;
pub use self::find::find_editor;
pub(crate) use self::io::Output;
pub use self::io::{Config, Connection, RelayPort, Survey, Surveyed};
pub(crate) use self::lineup::Lineup;
pub(crate) use self::local::LocalEditors;
pub(crate) use self::machines::{Machine, Machines};
pub use self::persisted::PersistedState;
pub(crate) use self::plays::Plays;
pub(crate) use self::process::{
    Lifecycle, Listed, Opening, Presence, Process, Schedule, SupervisorCommand,
};
use self::sleep::{Sleep, SleepWatch};
use self::table::SessionTable;
use crate::Time;
use crate::access::Access;
use crate::legacy::Legacy;
pub use crate::legacy::LegacyRefusal;
pub use crate::model::{CommandId, EditorId, Ignores, is_instance, is_server};
use crate::replication::Replication;
use crate::timer::Timers;

/// One node's sessions and editors.
#[derive(Debug)]
pub(crate) struct Sessions {
    config: Config,
    table: SessionTable,
    pub local: LocalEditors,
    pub machines: Machines,
    pub access: Access,
    consents: Consents,
    replication: Replication,
    legacy: Legacy,
    sleep: SleepWatch,
    started: Time,
    rng: fastrand::Rng,
    outputs: VecDeque<Output>,
    timeout: Option<Time>,
    changed: bool,
}

impl Sessions {
    /// Sessions that start at `now`, with what the last run [persisted](Sessions::persisted).
    pub(crate) fn new(now: Time, config: Config, persisted: PersistedState) -> Self {
        let PersistedState { counters, members, consents, relay_ports, .. } = persisted;
        let mut rng = fastrand::Rng::with_seed(config.seed);
        let mut access = Access::new(config.allow_control);
        Self {
            table: SessionTable::new(counters),
            local: LocalEditors::new(now, &config, members, relay_ports),
            machines: Machines::new(config.id, config.name.clone()),
            consents: Consents::new(consents, &mut access),
            access,
            replication: Replication::new(config.id, rng.fork()),
            legacy: Legacy::default(),
            sleep: SleepWatch::new(now),
            started: now,
            rng,
            config,
            outputs: VecDeque::new(),
            timeout: None,
            changed: false,
        }
    }

    /// What the next run should be given.
    pub(crate) fn persisted(&self) -> PersistedState {
        PersistedState {
            counters: self.table.counters(),
            members: self.local.members(),
            consents: self.consents.decisions.clone(),
            relay_ports: self.local.relay_ports(),
            ..PersistedState::default()
        }
    }

    pub(crate) fn plays(&self) -> Plays<'_> {
        let Self { local, table, replication, .. } = self;
        Plays { local, audience: self.audience(), table, replication }
    }

    pub(crate) fn lineup(&self) -> Lineup<'_> {
        let Self { local, table, replication, machines, .. } = self;
        Lineup { local, table, replication, machines }
    }

    fn audience(&self) -> Audience<'_> {
        Audience { access: &self.access, replication: &self.replication, machines: &self.machines }
    }

    /// Acts on all that was handled, and on the time that has passed.
    ///
    /// Records wait while `has_room` says that a peer's stream is backed up.
    pub(crate) fn advance(&mut self, now: Time, has_room: impl Fn(NodeId) -> bool) {
        let timers = &mut Timers::new(now);
        if let Some(sleep) = self.notice_sleep(now) {
            self.local.update(|editor| editor.mark_backlog(timers, sleep));
        }
        self.sleep.note_advance(timers);
        // Intents go first, since other machines wait for them.
        self.replication.send_intents(&mut Timers::new(now));
        self.reconcile_editors(timers);
        self.advance_legacy(timers);
        self.local.explain_pauses(&self.lineup().pauses());
        self.local.send_setups(self.lineup().changed_setups());
        self.local.forget_absent(timers);
        self.withdraw_removed_editors(now);
        for peer in self.access.take_changed() {
            self.replication.resend_records(now, peer);
            self.outputs.push_back(Output::RightsChanged(peer));
        }
        self.replication.advance(timers, &self.access, &has_room);
        self.announce([]);
        self.timeout = timers.next();
    }

    /// Sends the intents and acknowledgements that are due. Their timers move no editor, and so
    /// are no part of [`Sessions::poll_timeout`].
    pub(crate) fn repeat_intents(&mut self, timers: &mut Timers) {
        self.replication.send_intents(timers);
    }

    /// The next thing to do.
    pub(crate) fn poll_output(&mut self) -> Option<Output> {
        let transmit = self.replication.transmits.pop_front().map(Output::Transmit);
        let local = || self.local.outputs.pop_front();
        let mut output = transmit.or_else(local).or_else(|| self.outputs.pop_front())?;
        // Who takes part is known only when every editor has been reconciled.
        if let Output::Request(connection, _, Request::Play { playtest, .. }) = &mut output
            && let Some(editor) = self.local.on(*connection)
        {
            *playtest = self.lineup().playtest(&editor.id);
        }
        Some(output)
    }

    /// When [`Sessions::advance`] is due, if nothing happens first. Coming much later counts as a sleep.
    pub(crate) fn poll_timeout(&self) -> Option<Time> {
        self.timeout
    }

    /// The instant of a coming start together. It is worth a finer timer than other timeouts.
    pub(crate) fn poll_release(&self, now: Time) -> Option<Time> {
        let releases = self.table.values().filter_map(|session| session.intent()?.round.release);
        releases.filter(|&at| at > now).min()
    }

    /// Whether the status document has changed since the last call, ages aside.
    pub(crate) fn poll_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
            | std::mem::take(&mut self.local.has_changed)
            | std::mem::take(&mut self.replication.has_changed)
    }

    /// Queues `events`, after those that changed records have made.
    fn announce(&mut self, events: impl IntoIterator<Item = EventKind>) {
        let before = self.outputs.len();
        self.outputs.extend(self.replication.events.drain(..).chain(events).map(Output::Event));
        self.changed |= self.outputs.len() > before;
    }

    /// Finds out whether a sleep has just ended. Call it before acting on anything that can wait
    /// in a queue. Returns the sleep while its queues may still hold something.
    fn notice_sleep(&mut self, now: Time) -> Option<Sleep> {
        if let Some(sleep) = self.sleep.wake_if_late(now, &mut self.timeout) {
            self.local.update(|editor| editor.wake(now));
            self.legacy.deferred = None;
            if sleep.is_long() {
                self.legacy.woke = Some(now);
            }
            if self.replication.has_peers() {
                for (_, session) in self.table.iter_mut() {
                    session.hold_still(sleep.caught_up());
                }
            }
        }
        self.sleep.last.filter(|sleep| sleep.is_draining(now))
    }
}

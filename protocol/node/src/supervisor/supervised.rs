//! One editor or program of this machine, whoever started it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use playsync_protocol::api::{EditorProfile, Ended};
use playsync_protocol::status::StopMethod;
use playsync_protocol::{NodeId, limits};

use super::attempt::{Ending, Stop};
use super::launch::{Launch, Readiness, ReadyChecks};
use super::process::{Exit, LaunchId, ProcessId};
use super::project::Instance;
use super::system::{Observation, Orders, ServerOrder};
use crate::Time;
use crate::model::with_last_lines;
use crate::session::{EditorId, Lifecycle, Presence, Process};

/// A bridge's `bye` may be read a little after its process has gone.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// The number of lines that say why an editor crashed.
const LAST_LINES: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Supervised {
    pub id: EditorId,
    /// Present if it can be launched.
    pub slot: Option<Slot>,
    /// The slot whose project this editor, opened by hand, has open.
    pub stands_for: Option<EditorId>,
    /// Never `Stopping`, since an attempt to stop it may fail; see [`Supervised::stopping`].
    pub lifecycle: Lifecycle,
    /// What it has yet to do, while it is starting.
    pub readiness: Option<Readiness>,
    /// Its latest launch, running or not.
    pub launch: Option<Launch>,
    /// A process without a bridge that was found with the slot's project open.
    pub opened: Option<ProcessId>,
    pub bridge: Option<Attached>,
    /// How it ended, or why it could not start.
    pub reason: Option<String>,
    /// The same as a word, unless it was stopped or closed in the ordinary way.
    pub ended: Option<(Ended, String)>,
    /// The attempt to stop it that is under way, and what came of the last one.
    pub stop: Option<Stop>,
    pub ending: Option<Ending>,
    pub last_stop: Option<(StopMethod, String)>,
    /// What a server in Play has yet to do before its clients start, and since when.
    pub play_checks: Option<(ReadyChecks, Time)>,
    /// When the checks began whose port the driver was last asked about.
    pub ordered_checks: Option<Time>,
    /// What the session logic was last told.
    pub shown: Option<Process>,
    last_lines: VecDeque<String>,
    gone_since: Option<Time>,
}

/// An entry of a project file, or the command line of an editor that was restarted.
#[derive(Debug, Default)]
pub(super) struct Slot {
    pub file: Option<PathBuf>,
    pub name: String,
    /// Absent once the file no longer has it.
    pub instance: Option<Instance>,
    /// Its place in the file.
    pub order: usize,
    /// Whether the user has asked for this `during_play` program, or for its `prepare`.
    pub armed: bool,
    /// The editor in which the user asked, by pressing Play. It is armed while that one is open.
    pub armed_by: Option<EditorId>,
    /// The `playsync run` that launched or armed it.
    pub owner: Option<ProcessId>,
    /// The fresh saves of the play that has called for its launch, and may be over before that.
    pub fresh: Option<u32>,
}

/// Its bridge.
#[derive(Debug)]
pub(super) struct Attached {
    pub profile: EditorProfile,
    pub presence: Presence,
    pub unsaved: bool,
    /// Known by its connection, never by its word alone.
    pub process: Option<ProcessId>,
    pub folder: Option<PathBuf>,
}

impl Slot {
    pub(super) fn new(file: Option<PathBuf>, instance: Instance) -> Self {
        Self { file, name: instance.name.clone(), instance: Some(instance), ..Self::default() }
    }

    pub(super) fn needs_arming(&self) -> bool {
        self.instance.as_ref().is_some_and(|instance| instance.entry.needs_arming())
    }

    pub(super) fn id(&self, node: NodeId) -> EditorId {
        EditorId::of_slot(node, &self.file.clone().unwrap_or_default(), &self.name)
    }
}

impl Supervised {
    pub(super) fn new(id: EditorId) -> Self {
        Self { id, ..Self::default() }
    }

    pub(super) fn name(&self) -> &str {
        self.slot.as_ref().map(|slot| &*slot.name).or(self.bridge_name()).unwrap_or_default()
    }

    pub(super) fn bridge_name(&self) -> Option<&str> {
        self.bridge.as_ref().map(|bridge| &*bridge.profile.name)
    }

    pub(super) fn instance(&self) -> Option<&Instance> {
        self.slot.as_ref()?.instance.as_ref()
    }

    pub(super) fn is_armed(&self) -> bool {
        self.slot.as_ref().is_some_and(|slot| slot.armed)
    }

    pub(super) fn launch_id(&self) -> Option<LaunchId> {
        self.launch.as_ref().map(|launch| launch.id)
    }

    pub(super) fn owner(&self) -> Option<ProcessId> {
        self.slot.as_ref()?.owner
    }

    pub(super) fn is_alive(&self) -> bool {
        matches!(self.lifecycle, Lifecycle::Starting | Lifecycle::Running)
            || self.stopping().is_some()
    }

    pub(super) fn awaited(&self) -> Option<&Readiness> {
        self.readiness.as_ref().filter(|_| self.lifecycle == Lifecycle::Starting)
    }

    pub(super) fn begin_start(&mut self, readiness: Readiness) {
        self.lifecycle = Lifecycle::Starting;
        self.readiness = Some(readiness);
    }

    /// The attempt to stop it, once that has found something to stop.
    pub(super) fn stopping(&self) -> Option<&Stop> {
        self.stop.as_ref().filter(|stop| stop.has_begun)
    }

    /// Whether its latest launch was that of a `during_play` program.
    pub(super) fn runs_for_play(&self) -> bool {
        self.launch.as_ref().is_some_and(|launch| launch.notes.during_play)
    }

    /// Whether no project file accounts for it.
    pub(super) fn is_unclaimed(&self) -> bool {
        self.slot.is_none() && self.stands_for.is_none()
    }

    /// The process with the bridge, and the one that was launched or found.
    pub(super) fn processes(&self) -> Vec<ProcessId> {
        let bridge = self.bridge.as_ref().and_then(|bridge| bridge.process);
        let launched = self.launch.as_ref().and_then(|launch| Some(launch.state?.program));
        let mut all: Vec<_> = [bridge, launched, self.opened].into_iter().flatten().collect();
        all.dedup();
        all
    }

    pub(super) fn pid(&self) -> Option<u32> {
        self.processes().first().filter(|_| self.is_alive()).map(|process| process.pid)
    }

    pub(super) fn exit(&self) -> Option<Exit> {
        self.launch.as_ref()?.state?.exit
    }

    /// Keeps the last of `lines`, in case it crashes.
    pub(super) fn remember(&mut self, lines: &[&str]) {
        for line in &lines[lines.len().saturating_sub(LAST_LINES)..] {
            self.last_lines
                .push_back(line[..line.floor_char_boundary(limits::TEXT_BYTES)].to_owned());
        }
        self.last_lines.drain(..self.last_lines.len().saturating_sub(LAST_LINES));
    }

    /// Whether the output that it is awaited for may be stuck in a buffer, for want of a terminal.
    pub(super) fn may_hold_output_back(&self) -> bool {
        matches!(self.awaited(), Some(Readiness::Checks(ReadyChecks { log: Some(_), .. })))
            && self.last_lines.is_empty()
            && self.instance().is_some_and(|instance| !instance.entry.terminal)
    }

    /// Lets go of the last process, to make way for the next.
    pub(super) fn clear(&mut self) {
        *self = Self {
            id: self.id.clone(),
            slot: self.slot.take(),
            last_stop: self.last_stop.take(),
            ending: self.ending.take(),
            shown: self.shown.take(),
            ..Self::default()
        };
    }

    /// Adds what the driver must do and look at for this editor.
    pub(super) fn add_orders(&mut self, orders: &mut Orders) {
        let started = self.launch.as_ref().filter(|launch| launch.state.is_some());
        if let Some(launch) = started.filter(|launch| !launch.is_over()) {
            orders.launches.push((launch.id, self.id.clone(), self.name().to_owned()));
        }
        if let Some(Readiness::Checks(checks)) = self.awaited() {
            orders.ports.extend(checks.port);
        }
        let launch = self.launch_id();
        if let Some((ReadyChecks { port: Some(port), .. }, began)) = self.play_checks {
            let is_traced = self.bridge.as_ref().is_some_and(|bridge| bridge.process.is_some());
            let server = ServerOrder { port, began, roots: self.processes(), is_traced, launch };
            self.ordered_checks = Some(began);
            orders.ports.insert(port);
            orders.servers.insert(self.id.clone(), server);
        }
        if self.runs_for_play() {
            orders.players.extend(launch.map(|id| (id, self.processes())));
        }
        orders.trees.extend(self.tree_order());
    }

    /// Whether it has work for the driver that should not wait.
    pub(super) fn has_orders(&self) -> bool {
        self.launch.as_ref().is_some_and(|launch| launch.start.is_some())
            || self.stop.as_ref().is_some_and(Stop::has_orders)
    }

    /// Whether somebody waits for a process or a port of its.
    pub(super) fn is_awaited(&self) -> bool {
        self.stop.is_some()
            || self.play_checks.as_ref().is_some_and(|(checks, _)| checks.log.is_none())
    }

    pub(super) fn needs_watching(&self) -> bool {
        self.launch.as_ref().is_some_and(|launch| !launch.is_over())
            || self.is_alive() && self.slot.is_some()
            || self.doubtful_process().is_some()
            || self.owner().is_some()
    }

    /// The process whose end would be the editor's, unless a keeper or a connection shows it to run.
    /// A launcher may exit, and leave the editor that it started.
    pub(super) fn doubtful_process(&self) -> Option<ProcessId> {
        let bridge = self.bridge.as_ref().and_then(|bridge| bridge.process);
        bridge.or(self.opened).filter(|_| self.is_alive() && !self.is_known_to_run())
    }

    /// Notices that it is ready, or has ended by itself.
    pub(super) fn observe(&mut self, now: Time, seen: &Observation) {
        if let Some(launch) = &mut self.launch {
            launch.state = seen.launches.get(&launch.id).copied().or(launch.state);
        }
        if !self.is_alive() || self.stop.is_some() {
            return;
        }
        let has_ended = match self.doubtful_process() {
            Some(process) => seen.ended.contains(&process),
            None => self.launch.as_ref().is_some_and(Launch::is_over),
        };
        if !has_ended {
            return self.advance_start(now, seen);
        }
        let since = *self.gone_since.get_or_insert(now);
        if !self.is_connected() || now >= since + LAST_WORDS {
            self.note_end();
        }
    }

    /// Records an end that the stop ladder did not bring about.
    pub(super) fn note_end(&mut self) {
        let exit = self.exit();
        let was_closed = match &self.bridge {
            Some(bridge) => {
                bridge.presence == Presence::Quit && matches!(exit, None | Some(Exit::Code(0)))
            }
            None => self.launch.is_none(),
        };
        let has_quit = self.runs_for_play() && exit == Some(Exit::Code(0));
        let crash = |how: String| with_last_lines(how, self.last_lines.iter());
        let reason = match exit {
            _ if has_quit => "the game quit".to_owned(),
            _ if was_closed => "it was closed".to_owned(),
            Some(exit) => crash(format!("it {exit}")),
            None if self.launch.is_some() => crash("it ended, status unknown".to_owned()),
            None => crash("its process ended without a word".to_owned()),
        };
        tracing::debug!(editor = ?self.name(), ?reason, "ended unasked");
        self.lifecycle =
            if was_closed || has_quit { Lifecycle::Stopped } else { Lifecycle::Crashed };
        let ended =
            if has_quit { Some(Ended::Quit) } else { (!was_closed).then_some(Ended::Crashed) };
        self.ended = ended.map(|ended| (ended, reason.clone()));
        self.reason = Some(reason);
        // Otherwise the last stop would be shown as the cause of this exit.
        self.last_stop = None;
    }

    /// Notes that a process which was asked to end has crashed on its way out.
    pub(super) fn note_crash_on_exit(&mut self, exit: Exit) {
        let how = with_last_lines(format!("it {exit} as it was quitting"), self.last_lines.iter());
        self.ended = Some((Ended::Crashed, how));
    }

    pub(super) fn is_connected(&self) -> bool {
        self.bridge.as_ref().is_some_and(|bridge| bridge.presence.is_connected())
    }

    fn is_known_to_run(&self) -> bool {
        self.launch.as_ref().map_or(self.is_connected(), |launch| !launch.is_over())
    }
}

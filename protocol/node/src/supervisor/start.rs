//! Launching, and knowing when an editor is ready.

use std::time::Duration;

use playsync_protocol::api::Ended;
use playsync_protocol::limits;

use super::Supervisor;
use super::api::Terms;
use super::launch::{Launch, Readiness, ReadyChecks};
use super::process::LaunchState;
use super::project::Instance;
use super::saved::Notes;
use super::supervised::Supervised;
use super::system::{Observation, Start};
use crate::Time;
use crate::session::{EditorId, Lifecycle, Lineup};

/// How long a program without a `ready` check gets to attach a bridge, or to fail.
const SETTLING: Duration = Duration::from_secs(2);
/// The same, for one whose last process had a bridge.
const SETTLING_WITH_BRIDGE: Duration = Duration::from_secs(30);
const READY_TIMEOUT: Duration = Duration::from_secs(60);
/// A first import can take ten minutes.
const ENGINE_READY_TIMEOUT: Duration = Duration::from_secs(15 * 60);

impl Supervised {
    /// What it waits for. A release build looks like one that is slow to start, so that is named.
    pub(super) fn describe_wait(&self, readiness: &Readiness) -> String {
        let is_build =
            |instance: &Instance| instance.entry.player && instance.entry.engine().is_none();
        match readiness {
            Readiness::Bridge(_) if self.instance().is_some_and(is_build) => {
                "its bridge (only a development build has one)".to_owned()
            }
            Readiness::Bridge(_) => "its bridge".to_owned(),
            Readiness::Checks(ReadyChecks { port: Some(port), .. }) => format!("port {port}"),
            Readiness::Checks(ReadyChecks { log: Some(log), .. }) => {
                format!("{log:?} in its output")
            }
            Readiness::Checks(_) | Readiness::Settling(_) => "it to settle".to_owned(),
        }
    }

    pub(super) fn advance_start(&mut self, now: Time, seen: &Observation) {
        let is_attached = self.is_connected();
        let readiness = self.readiness.as_mut().filter(|_| self.lifecycle == Lifecycle::Starting);
        let Some((readiness, launch)) = readiness.zip(self.launch.as_mut()) else { return };
        let Some(state) = launch.state else { return };
        launch.notes.was_ready = match readiness {
            Readiness::Bridge(_) => is_attached,
            Readiness::Settling(time) => is_attached || now >= launch.started + *time,
            Readiness::Checks(checks) => {
                checks.port.take_if(|port| seen.bound.contains(port));
                checks.log.take_if(|_| state.has_said_ready);
                checks.is_empty()
            }
        };
        if launch.notes.was_ready {
            self.lifecycle = Lifecycle::Running;
        }
    }

    /// Keeps the first sign that the bridge which it waits for has failed to load.
    pub(super) fn note_bridge_fault(&mut self, now: Time, text: Option<String>) {
        if let Some(Readiness::Bridge(fault @ None)) = &mut self.readiness {
            *fault = text.map(|text| (text, now));
        }
    }

    /// Whether `lines` have the text that this server in Play had yet to write.
    pub(super) fn listen(&mut self, lines: &[&str]) -> bool {
        let Some((checks, _)) = &mut self.play_checks else { return false };
        checks.log.take_if(|text| lines.iter().any(|line| line.contains(&**text))).is_some()
    }

    /// Whether this server in Play has just become ready for its clients.
    pub(super) fn passes_play_checks(&mut self, now: Time, seen: &Observation) -> bool {
        self.play_checks.take_if(|(_, since)| now >= *since + limits::LONGEST_WAIT);
        let listens_on = |port| seen.bound.contains(&port) && !seen.taken.contains_key(&self.id);
        let passes = |(checks, began): &mut (ReadyChecks, Time)| {
            // The driver may be answering a question of the last play's.
            let is_answer = self.ordered_checks == Some(*began);
            checks.log.is_none() && checks.port.is_none_or(|port| is_answer && listens_on(port))
        };
        self.play_checks.take_if(passes).is_some()
    }

    pub(super) fn ready_timeout(&self, terms: &Terms) -> Duration {
        let entry = self.instance().map(|instance| &instance.entry);
        let is_engine = entry.is_some_and(|entry| entry.engine().is_some());
        (terms.ready_timeout_ms.map(Duration::from_millis))
            .or(entry.and_then(|entry| entry.ready.timeout))
            .unwrap_or(if is_engine { ENGINE_READY_TIMEOUT } else { READY_TIMEOUT })
    }

    pub(super) fn was_checked_at_launch(&self) -> bool {
        self.launch.as_ref().is_some_and(|launch| !launch.notes.awaits_bridge)
    }

    pub(super) fn fail_launch(&mut self, cause: &str) {
        self.launch = None;
        self.lifecycle = Lifecycle::Crashed;
        let reason = format!("cannot launch it: {cause}");
        self.ended = Some((Ended::Crashed, reason.clone()));
        self.reason = Some(reason);
    }
}

impl Supervisor {
    /// What the server `id` must do in each play before its clients start.
    pub(super) fn play_checks(&self, id: &EditorId) -> ReadyChecks {
        let Some(editor) = self.editors.get(id) else { return ReadyChecks::default() };
        let entry = self.instance_of(id).map(|instance| &instance.entry);
        let ready = entry.map(|entry| &entry.ready).filter(|_| !editor.was_checked_at_launch());
        let checks = ready.map(ReadyChecks::new).unwrap_or_default();
        let of_bridge = editor.bridge.as_ref().and_then(|bridge| bridge.profile.port);
        let port = checks.port.or(entry.and_then(|entry| entry.port)).or(of_bridge);
        ReadyChecks { port: port.filter(|port| *port != 0), ..checks }
    }

    /// Queues the slot `id`, which is not running, for the driver to start.
    pub(super) fn launch(&mut self, now: Time, id: &EditorId, terms: &Terms) {
        let running = self.alive().count();
        let Some(editor) = self.editors.get_mut(id) else { return };
        let had_bridge = editor.launch.as_ref().is_some_and(|last| last.notes.had_bridge);
        editor.clear();
        let Some(mut instance) = editor.instance().cloned() else {
            return editor.fail_launch("no playsync.toml names it any more");
        };
        if running >= limits::EDITORS {
            return editor.fail_launch(&format!("{running} editors run here already; quit one"));
        }
        let shell =
            if self.joined.runs(editor) { self.joined.shell() } else { Ok(self.shell.clone()) };
        let shell = match shell {
            Ok(shell) => shell,
            Err(why) => return editor.fail_launch(&why),
        };
        let joined =
            self.counts.get(&instance.entry.name).filter(|_| instance.entry.inviter.is_none());
        let is_alone = instance.entry.count == 1;
        instance.entry.count = joined.copied().unwrap_or(instance.entry.count);
        let entry = &instance.entry;
        // Every play ends a player, so that is no news in the next.
        editor.last_stop.take_if(|_| entry.player);
        let notes = Notes {
            awaits_bridge: entry.ready.bridge.unwrap_or(instance.has_bridge),
            is_engine: entry.engine().is_some(),
            during_play: entry.during_play,
            ..Notes::default()
        };
        let settling = match terms.bridge_wait_ms {
            _ if entry.during_play || entry.ready.bridge == Some(false) => Duration::ZERO,
            _ if had_bridge => SETTLING_WITH_BRIDGE,
            wait => wait.map_or(SETTLING, Duration::from_millis),
        };
        editor.begin_start(Readiness::new(&entry.ready, notes.awaits_bridge, settling));
        tracing::debug!(editor = ?instance.name, awaited = ?editor.readiness, "launching");
        let id = self.rng.u32(..);
        let free_port = entry.ready.port.filter(|_| !notes.awaits_bridge && is_alone);
        let start = Some(Box::new(Start { id, shell, free_port, instance, fresh: None }));
        editor.launch =
            Some(Launch { id, notes, start, state: None, started: now, is_inherited: false });
    }

    /// The next launch in the file's order. One a turn, so that an early bridge can only be its own.
    pub(super) fn next_start(&mut self, lineup: Lineup<'_>) -> Option<Start> {
        let queued = self.editors.values_mut().filter_map(|editor| {
            let launch = editor.launch.as_mut().filter(|launch| launch.start.is_some())?;
            Some((editor.slot.as_ref()?.order, editor.id.clone(), launch))
        });
        let (_, id, launch) = queued.min_by_key(|(order, ..)| *order)?;
        if lineup.awaits_further_relay(&id) {
            return None;
        }
        let start = *launch.start.take()?;
        let mut playtest = lineup.playtest(&id);
        if !lineup.has_server(&id) && start.instance.entry.inviter.is_none() {
            let server = self.project_server(start.instance.entry.connect.as_deref());
            playtest.server = server.map(|server| lineup.local.through_relay(&id, server));
        }
        let called_for = self.editors.get_mut(&id)?.slot.as_mut()?.fresh.take();
        let fresh = playtest.fresh.or(called_for).filter(|_| start.instance.entry.during_play);
        let mut instance = start.instance.for_launch(playtest, &lineup.named_servers(&id));
        instance.entry.env.insert(
            "PLAYSYNC_CHOSEN_SCENE".to_owned(),
            lineup.chosen_scene(&id).unwrap_or_default(),
        );
        Some(Start { instance, fresh, ..start })
    }

    /// Takes what came of [`Supervisor::next_start`].
    pub(super) fn note_started(&mut self, now: Time, result: Result<LaunchState, String>) {
        let is_ordered = |launch: &Launch| launch.start.is_none() && launch.state.is_none();
        let editor =
            self.editors.values_mut().find(|editor| editor.launch.as_ref().is_some_and(is_ordered));
        let Some(editor) = editor else { return };
        match (result, &mut editor.launch) {
            (Ok(state), Some(launch)) => {
                launch.state = Some(state);
                launch.started = now;
            }
            (Ok(_), None) => {}
            (Err(cause), _) => editor.fail_launch(&cause),
        }
    }
}

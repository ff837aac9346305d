//! Builds an editor's record from what it reported, not from what it was asked to do.

use playsync_protocol::status::Outcome;
use playsync_protocol::{EditorState, NodeId};

use super::Editor;
use super::following::ReadyCheck;
use super::goal::Situation;
use crate::Time;
use crate::model::{Activity, CommandId, Description, Intent, Record, Stage};
use crate::session::process::{Lifecycle, Presence};
use crate::supervisor::project::InstanceKind;

impl Editor {
    pub(crate) fn to_record(&self, now: Time, node: NodeId, situation: Situation<'_>) -> Record {
        let (state, trouble) = self.condition();
        let bridge = self.bridge.as_ref();
        let process = self.process.as_ref();
        let profile = self.profile();
        let reported = bridge.map(|bridge| &bridge.reported);
        let follower = self.follower();
        let consent = situation.consent;
        let is_invited = situation.declined.is_some_and(|intent| {
            self.following.is_member || intent.round.began >= self.following.joined
        }) && state == EditorState::Editing
            && follower.is_some_and(|profile| profile.follow.enter);
        let stranger = consent.and_then(|consent| consent.stranger.as_ref()).filter(|_| is_invited);
        let unaccepted = stranger
            .map(|stranger| format!("its user has not accepted plays from {}", stranger.name));
        let reason = unaccepted.as_deref().or(self.own_reason());
        // A reason from the process may quote its output, so only reasons about the bridge are
        // public.
        let is_about_its_bridge =
            reason == trouble && reason != process.and_then(|process| process.reason.as_deref());
        let is_reason_public = unaccepted.is_some() || is_about_its_bridge;
        let tags = profile.map(|profile| &profile.tags).filter(|tags| !tags.is_empty());
        let last_stop = process.and_then(|process| process.last_stop.clone());
        let pid = profile.and_then(|profile| profile.pid).filter(|_| !state.is_absent());
        let mut about = Description {
            name: self.name().to_owned(),
            session: self.session.clone(),
            role: self.role().map(str::to_owned),
            reason: reason.map(str::to_owned),
            is_reason_public,
            is_withheld: false,
            is_log_shared: false,
            ledger: self.games.ledger(),
            dropped: self.reports.dropped.clone(),
            stop_method: last_stop.as_ref().map(|(method, _)| *method),
            stop_reason: last_stop.map(|(_, reason)| reason),
            stops: self.stops,
            follow: self.follow(),
            can: self.capabilities().to_vec(),
            unsaved: bridge.is_some_and(|bridge| bridge.is_unsaved()) && !state.is_absent(),
            managed: self.is_managed(),
            during_play: self.program().is_some(),
            engine: self.engine().map(str::to_owned),
            pid: process.and_then(|process| process.pid).or(pid),
            // Its files are its inviter's, and need no comparing.
            project: self.project().filter(|_| self.inviter().is_none()).map(str::to_owned),
            scene: reported.and_then(|reported| reported.scene.clone()),
            revision: (reported.and_then(|reported| reported.revision.clone()))
                .or_else(|| self.surveyed.revision.clone()),
            tags: tags.or(self.settings().map(|entry| &entry.tags)).cloned().unwrap_or_default(),
            player: self.kind() == Some(InstanceKind::Player) || self.is_player(),
            inviter: self.inviter(),
            port: self.port(),
            connect: self.connects_to().map(str::to_owned),
            precedes_a_server: self.instance().is_some_and(|instance| instance.precedes_a_server),
            chosen_scene: reported.and_then(|reported| reported.chosen_scene.clone()),
            games: follower.and_then(|profile| profile.games),
            offer: stranger.filter(|_| consent.is_some_and(|consent| consent.may_offer)).cloned(),
            accepts: consent.map(|consent| consent.nodes.clone()),
        };
        about.trim();
        let stale_since = match state {
            EditorState::Frozen | EditorState::Reloading | EditorState::Unreachable => {
                bridge.map(|bridge| bridge.heard)
            }
            EditorState::Stopped | EditorState::Crashed => Some(self.absent_since.unwrap_or(now)),
            _ => None,
        };
        let kill_at = match self.lifecycle() {
            Some(Lifecycle::Stopping { kill_at }) => kill_at,
            _ => None,
        };
        let activity = self.activity(state, situation);
        Record { id: self.id.clone(), node, about, activity, stale_since, kill_at, lost_at: None }
    }

    /// Why it is where it is, in its bridge's or its process's words if they have any.
    pub(super) fn own_reason(&self) -> Option<&str> {
        let reconciler =
            self.following.alone.as_ref().map_or(&self.following.reconciler, |own| &own.reconciler);
        let is_idle = self.play_state() == Some(EditorState::Editing);
        let wait = match self.inviter() {
            Some(_) => "receiving its files",
            None => "running its `prepare`",
        };
        (reconciler.unprepared(wait).filter(|_| is_idle))
            .or(self.condition().1)
            .or_else(|| self.bridge.as_ref()?.reported.reason.as_deref())
            .or(reconciler.refusal.as_deref())
            .or(self.surveyed.outdated.as_deref())
            .or(self.old_files.as_deref())
    }

    /// The state to show, and why it is not one that the editor reported.
    pub(super) fn condition(&self) -> (EditorState, Option<&str>) {
        use EditorState::{Crashed, Exiting, Frozen, Reloading, Running};
        use EditorState::{Starting, Stopped, Unreachable};
        let why = self.process.as_ref().and_then(|process| process.reason.as_deref());
        let is_program = self.program().is_some();
        let is_heard = self.is_player() && self.is_running() && self.live_bridge().is_some();
        match (self.presence().filter(|_| !is_program || is_heard), self.lifecycle()) {
            (Some(Presence::Connected), _) => (self.play_state().unwrap_or_default(), None),
            (Some(Presence::Frozen), _) => (Frozen, Some("its main thread does not answer")),
            (_, Some(Lifecycle::Crashed)) => (Crashed, why),
            (_, Some(Lifecycle::Stopped)) => (Stopped, why),
            (Some(Presence::Reloading), _) => (Reloading, None),
            (_, Some(Lifecycle::Stopping { .. })) => (Exiting, why),
            (Some(Presence::Quit), _) => (Stopped, Some("its user quit it")),
            (Some(Presence::Lost), _) | (None, None) => (Unreachable, Some("its connection ended")),
            (None, Some(Lifecycle::Starting)) => (Starting, why),
            (None, Some(Lifecycle::Running)) if is_program => (self.position().0, why),
            (None, Some(Lifecycle::Running)) if self.is_command() => (Running, why),
            (None, Some(Lifecycle::Running)) => {
                (Unreachable, Some("no bridge has attached; run `playsync install` on its project"))
            }
        }
    }

    /// Whether it cannot act on a command for now. A long load looks frozen, and is waited for.
    fn is_incapable(&self, shown: EditorState) -> bool {
        let is_loading = self.play_state() == Some(EditorState::Entering);
        self.program().is_none()
            && (shown.is_absent() || shown == EditorState::Frozen && !is_loading)
    }

    fn progress(
        &self,
        shown: EditorState,
        intent: Option<&Intent>,
        is_aligning: bool,
    ) -> Option<(CommandId, Outcome)> {
        let alone = self.following.alone.as_ref();
        let reconciler = alone.map_or(&self.following.reconciler, |alone| &alone.reconciler);
        let (command, outcome) = reconciler.progress();
        let is_play = intent.is_some_and(|intent| intent.round.id == command);
        // Such a program may lose its user's consent as it ends, and has still followed the stop.
        let has_stopped = shown == EditorState::Stopped
            && self.starts_on_play()
            && intent.is_some_and(|intent| !intent.is_in_play());
        let outcome = match outcome {
            _ if has_stopped && self.program().is_none() => Outcome::Reached,
            Outcome::Pending if self.is_incapable(shown) || self.seen.is_overdue => Outcome::Failed,
            Outcome::Pending if self.following.missed == Some(command) && self.bridge.is_none() => {
                Outcome::Failed
            }
            Outcome::Reached if is_play && reconciler.is_preparing() => Outcome::Pending,
            Outcome::Reached if is_play && self.old_files.is_some() => Outcome::Failed,
            Outcome::Reached if is_aligning && alone.is_none() => Outcome::Pending,
            outcome => outcome,
        };
        let has_command = alone.is_some() || intent.is_some();
        has_command.then_some((command, outcome))
    }

    /// Where it is in the round of `intent`.
    pub(super) fn stage(&self, shown: EditorState, intent: &Intent) -> Stage {
        let following = &self.following;
        match following.reconciler.stage(self.play_state().unwrap_or_default(), intent) {
            _ if self.seen.is_overdue && intent.is_in_play() => Stage::Failed,
            // A server that runs all day holds clients back while it starts.
            _ if shown == EditorState::Starting && !self.expects_a_bridge() => Stage::Coming,
            _ if shown == EditorState::Running && self.is_port_awaited() && intent.is_in_play() => {
                Stage::Coming
            }
            Stage::Coming | Stage::Held if self.is_incapable(shown) => {
                let was_gone = self.absent_since.is_some_and(|at| at < intent.round.began);
                if was_gone { Stage::Exempt } else { Stage::Failed }
            }
            Stage::There if following.readiness == ReadyCheck::Checking => Stage::Coming,
            Stage::There if self.is_port_awaited() && intent.is_in_play() => Stage::Coming,
            // The game already listens on its port, and a busy editor may take seconds to report
            // `playing`.
            Stage::Coming if shown == EditorState::Entering && self.is_listening() => Stage::There,
            stage => stage,
        }
    }

    fn activity(&self, shown: EditorState, situation: Situation<'_>) -> Activity {
        let intent = situation.course.map(|course| course.intent);
        let following = &self.following;
        let release =
            intent.filter(|intent| intent.round.together).and_then(|intent| intent.round.release);
        let ran = following.resumed.zip(release).filter(|(resumed, release)| resumed >= release);
        Activity {
            state: shown,
            frame: self.bridge.as_ref().and_then(|bridge| bridge.reported.frame),
            is_member: following.is_member,
            command: self.progress(shown, intent, situation.is_aligning),
            enter_ms: following.enter_ms,
            reports: self.reports.count,
            leak_history: self.reports.leak_history.clone(),
            round: intent.map(|intent| (intent.round.id, self.stage(shown, intent))),
            lateness: ran.and_then(|(ran, release)| ran.since(release).as_micros().try_into().ok()),
            paused_at: following.reconciler.steps.paused_at(),
            declined: situation.declined.map(|intent| (intent.round.id, intent.command.id)),
            play: self.games.play,
            play_number: self.games.play_number,
            awaits_files: self.inviter().is_some() && following.reconciler.is_preparing(),
        }
    }
}

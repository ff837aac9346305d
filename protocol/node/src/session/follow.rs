//! One pass over the sessions and their editors.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::api::{Capability, RpcError};
use playsync_protocol::status::Mode;
use playsync_protocol::{EditorState, SessionState};

use super::Sessions;
use super::consent::Acceptance;
use super::editor::{Editor, Situation};
use super::process::SupervisorCommand;
use super::state::Session;
use crate::Time;
use crate::model::{Incident, IncidentKind, Intent, Record, Stage};
use crate::setup::{Consent, Consented};
use crate::timer::{Timer, Timers};
use crate::wire::LONGEST_RELEASE_DELAY;

/// Room for a release to be repeated through loss, beside the slowest round trip.
const RELEASE_MARGIN: Duration = Duration::from_millis(60);
/// How long a pause waits to hear on which frames the other editors stopped.
const ALIGNING: Duration = Duration::from_secs(2);

/// The frames on which a session's editors paused, and whether some have yet to.
type Alignment = (Vec<u64>, bool);

impl Sessions {
    pub(super) fn reconcile_editors(&mut self, timers: &mut Timers) {
        self.withdraw_removed_editors(timers.now);
        self.local.assign_programs(timers.now, self.current_session());
        self.choose_courses();
        // One editor's progress can free another: a server's, or the last to be held.
        loop {
            self.watch_starts(timers);
            if !self.reconcile_once(timers) {
                break;
            }
        }
        for (name, session) in self.table.iter_mut() {
            session.play.observe(self.replication.records(name));
        }
    }

    pub(super) fn withdraw_removed_editors(&mut self, now: Time) {
        for id in self.local.removed.drain(..) {
            self.replication.withdraw(now, &id);
        }
    }

    /// Takes a `follow` request.
    pub(crate) fn handle_follow(&mut self, consent: Consent) -> Result<Consented, RpcError> {
        self.changed = true;
        self.consents.answer(consent, &mut self.table, &self.machines, &mut self.access)
    }

    /// The acceptance of each session in which an editor asks.
    pub(super) fn acceptances(&self) -> BTreeMap<String, Acceptance> {
        // Only paired machines are heard in secure mode.
        let asking = self
            .local
            .iter()
            .filter(|editor| editor.needs_consent(false) && self.config.mode != Mode::Secure);
        let acceptance = |name: &str| {
            self.consents.acceptance(self.table.get(name), &self.machines, &self.access)
        };
        asking.map(|editor| (editor.session.clone(), acceptance(&editor.session))).collect()
    }

    /// Decides for each session what this machine goes by, and so which play is its own.
    fn choose_courses(&mut self) {
        let acceptances = self.acceptances();
        let project_asks = self.local.project_asks();
        for (name, session) in self.table.iter_mut() {
            session.set_accepted(acceptances.get(name).map(Acceptance::is_complete));
            let mut editors = self.local.in_session(name);
            let all_ask =
                editors.all(|editor| editor.needs_consent(project_asks) || !editor.can_follow());
            let is_playing =
                session.accepted_course().is_some_and(|course| course.intent.is_in_play());
            session.keeps_its_own = session.accepted_start.is_some() && (all_ask || is_playing);
            if let Some(course) = session.own_course().filter(|course| !course.is_stale) {
                let intent = course.intent.clone();
                session.play.follow(&intent, self.started);
            }
            let guest = session.followed_once.as_ref().and_then(|origin| origin.parse().ok());
            self.access.set_guest(name, guest);
        }
    }

    fn watch_starts(&mut self, timers: &mut Timers) {
        let mut events = Vec::new();
        let mut ready = Vec::new();
        for (name, session) in self.table.iter_mut() {
            let Some(intent) = session.intent() else { continue };
            let mut round = intent.round;
            let is_stop = !intent.is_in_play();
            if is_stop || !round.binding || session.is_stale() {
                session.start.skip();
            }
            let is_preparing = self.local.in_session(name).any(Editor::is_held_up_server);
            if std::mem::replace(&mut session.start.is_preparing, is_preparing) || is_preparing {
                session.start.prepared_for = timers.now.since(round.began);
            }
            round.timeout += session.start.prepared_for;
            let records = self.replication.records(name);
            if is_stop {
                session.start.watch_halt(timers, &round, records.clone());
            }
            if let Some((intent, start)) = session.accepted_mut() {
                start.watch_alone(timers, intent, records.clone());
            }
            let is_leader = round.by == self.config.id;
            events.extend(session.start.watch(timers, name, &round, is_leader, records));
            let is_ours_to_release = is_leader && round.release.is_none();
            if is_ours_to_release && session.start.is_ready_for_release() {
                ready.push(name.clone());
            }
        }
        self.announce(events);
        for name in ready {
            let slowest = self.replication.slowest_round_trip();
            let delay = slowest.map_or(Duration::ZERO, |rtt| RELEASE_MARGIN + rtt);
            // Even without peers, the release happens in a later pass.
            let at = timers.now + delay.clamp(Duration::from_millis(1), LONGEST_RELEASE_DELAY);
            if let Some(intent) = self.table.get_mut(&name).and_then(|session| session.release(at))
            {
                self.replication.set_intent(timers.now, &name, intent, true);
            }
            timers.set(Timer::Release, at);
        }
    }

    /// Reconciles every editor, and says whether any has come further in a start or a pause.
    fn reconcile_once(&mut self, timers: &mut Timers) -> bool {
        let alignments = self.alignments(timers);
        let acceptances = self.acceptances();
        let project_asks = self.local.project_asks();
        let waiting = self.lineup().waiting_their_turn(timers);
        let unaligned = Alignment::default();
        let early = self.lineup().awaiting_scene(timers);
        let mut has_come_further = false;
        self.local.update(|editor| {
            let (paused_at, is_aligning) = alignments.get(&editor.session).unwrap_or(&unaligned);
            let session = self.table.get(&editor.session);
            let consent =
                acceptances.get(&editor.session).filter(|_| editor.needs_consent(project_asks));
            let (course, declined) = match session {
                Some(session) if consent.is_some() && session.accepted_start.is_some() => {
                    (session.accepted_course(), session.intent())
                }
                _ => (session.and_then(Session::course), None),
            };
            editor.choose_saves(course.map(|course| course.intent));
            let intent = course.filter(|course| !course.is_stale).map(|course| course.intent);
            if let Some(number) = editor.watch_for_play(intent) {
                editor.outputs.push(SupervisorCommand::PlayBegan(editor.id.clone(), number).into());
            }
            let situation = Situation {
                course,
                declined,
                awaits_another: waiting.contains(&editor.id),
                awaits_scene: early.contains(&editor.id),
                follow_delay: self.config.follow_delay,
                paused_at,
                is_aligning: *is_aligning,
                consent,
            };
            let presence = editor.presence();
            editor.reconcile(timers, situation);
            if editor.presence() != presence {
                editor.outputs.push(SupervisorCommand::BridgeChanged(editor.id.clone()).into());
            }
            let record = editor.to_record(timers.now, self.config.id, situation);
            let is_absent = record.activity.state.is_absent();
            editor.absent_since = editor.absent_since.or(Some(timers.now)).filter(|_| is_absent);
            if self.replication.local_record(&editor.id) != Some(&record) {
                let position = |record: &Record| {
                    let activity = &record.activity;
                    (activity.state, activity.round, activity.lateness, activity.paused_at)
                };
                let new = position(&record);
                let old = self.replication.publish(timers.now, record, &editor.reports.report);
                has_come_further |= old.is_none_or(|old| position(&old) != new);
            }
        });
        has_come_further | self.note_missing_servers()
    }

    /// Notes each client that has begun to run without the address of a server that its play has.
    /// Says whether there was one.
    fn note_missing_servers(&mut self) -> bool {
        let mut started = Vec::new();
        self.local.update(|editor| {
            if editor.has_just_been_told_its_server() && editor.games.play.is_some() {
                started.push(editor.id.clone());
            }
        });
        let mut is_any = false;
        for id in started {
            let client = &self.local[&id];
            if let Some(why) = self.lineup().why_no_server(&client.session, client.connects_to())
                && let Some(editor) = self.local.get_mut(&id)
            {
                let text = format!("was told no server: {why}");
                editor.games.latest.add_incident(Incident::new(IncidentKind::ToldNoServer, text));
                is_any = true;
            }
        }
        is_any
    }

    fn alignments(&self, timers: &mut Timers) -> BTreeMap<String, Alignment> {
        let intents =
            self.table.keys().filter_map(|name| Some((name, self.table.shown_intent(name)?)));
        let together = intents.filter(|(_, intent)| intent.round.together);
        let paused = together.filter(|(_, intent)| intent.state == SessionState::Paused);
        paused.map(|(name, intent)| (name.clone(), self.alignment(timers, name, intent))).collect()
    }

    fn alignment(&self, timers: &mut Timers, session: &str, intent: &Intent) -> Alignment {
        let paused_at = |record: &Record| {
            let (pause, frame) = record.activity.paused_at?;
            (pause == intent.pause.0).then_some(frame)
        };
        let is_awaited = |record: &Record| {
            matches!(record.activity.state, EditorState::Playing | EditorState::Paused)
                && matches!(record.stage(intent.round.id), Stage::There | Stage::Held)
                && record.about.follow.pause
                && record.activity.frame.is_some()
                && record.about.can.contains(&Capability::Step)
                && paused_at(record).is_none()
        };
        let is_aligning = self.replication.records(session).any(is_awaited)
            && !timers.is_due(Timer::Alignment, intent.command.issued + ALIGNING);
        (self.replication.records(session).filter_map(paused_at).collect(), is_aligning)
    }

    /// The session `name`, which is made if need be. Past the limit the longest idle one goes.
    pub(super) fn session(&mut self, name: &str) -> &mut Session {
        if !self.table.has_room_for(name) {
            let current = self.current_session();
            let is_ours = |name: &str| name == current || self.local.has_editor_in(name);
            if let Some(evicted) = self.table.evict(is_ours) {
                self.replication.forget_session(&evicted);
            }
        }
        self.table.open(name)
    }
}

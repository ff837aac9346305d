//! One pass over the sessions and their editors.

use std::collections::BTreeMap;
use std::time::Duration;

use super::consent::needs_consent;
use super::editor::{Conditions, Editor};
use super::state::Session;
use super::{EditorId, Output, Sessions, SupervisorCommand};
use crate::api::Capability;
use crate::model::{Intent, LINGER, Record, Stage};
use crate::timer::{Timer, Timers};
use crate::wire::LONGEST_RELEASE_DELAY;
use crate::{EditorState, SessionState, Time};

/// Room for a release to be repeated through loss, beside the slowest round trip.
const RELEASE_MARGIN: Duration = Duration::from_millis(60);
/// How long a pause waits to hear on which frames the other editors stopped.
const ALIGNING: Duration = Duration::from_secs(2);

/// The frames on which a session's editors paused, and whether some have yet to.
type Alignment = (Vec<u64>, bool);

impl Sessions {
    pub(super) fn reconcile_editors(&mut self, timers: &mut Timers) {
        self.assign_programs(timers.now);
        self.choose_courses();
        // One editor's progress can free another: a server's, or the last to be held.
        loop {
            self.watch_starts(timers);
            if !self.reconcile_once(timers) {
                break;
            }
        }
        for (name, session) in &mut self.sessions {
            session.play.observe(self.replication.records(name));
        }
    }

    pub(super) fn forget_absent_editors(&mut self, timers: &mut Timers) {
        let is_due = |editor: &&Editor| {
            !editor.is_managed()
                && editor
                    .absent_since
                    .is_some_and(|at| timers.set(Timer::Linger, at + LINGER).has_expired())
        };
        let due: Vec<_> = self.editors.values().filter(is_due).map(|it| it.id.clone()).collect();
        due.iter().for_each(|id| self.remove_editor(timers.now, id));
        if !(self.persisted.members.is_empty() && self.persisted.relay_ports.is_empty())
            && timers.set(Timer::Linger, self.started + LINGER).has_expired()
        {
            self.persisted.members.clear();
            self.persisted.relay_ports.clear();
        }
    }

    pub(super) fn remove_editor(&mut self, now: Time, id: &EditorId) {
        if self.editors.remove(id).is_some() {
            self.outputs
                .push_back(Output::SupervisorCommand(SupervisorCommand::Forgotten(id.clone())));
            self.replication.withdraw(now, id);
        }
    }

    fn watch_starts(&mut self, timers: &mut Timers) {
        let (mut events, mut ready) = (Vec::new(), Vec::new());
        for (name, session) in &mut self.sessions {
            let Some(intent) = session.intent() else { continue };
            let mut round = intent.round;
            let is_stop = !intent.is_in_play();
            if is_stop || !round.binding || session.is_stale() {
                session.start.skip();
            }
            let mut editors = self.editors.values().filter(|editor| editor.session == *name);
            let is_preparing = editors.any(Editor::is_unprepared_server);
            if is_preparing || session.start.preparing.0 {
                session.start.preparing = (is_preparing, timers.now.since(round.began));
            }
            round.timeout += session.start.preparing.1;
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
            // Even with nobody to tell, the release is a pass of its own.
            let at = timers.now + delay.clamp(Duration::from_millis(1), LONGEST_RELEASE_DELAY);
            if let Some(intent) =
                self.sessions.get_mut(&name).and_then(|session| session.release(at))
            {
                self.replication.set_intent(timers.now, &name, intent, true);
            }
            timers.set(Timer::Release, at);
        }
    }

    /// Reconciles every editor, and says whether any has come further in a start or a pause.
    fn reconcile_once(&mut self, timers: &mut Timers) -> bool {
        let alignments = self.alignments(timers);
        let (acceptances, project_asks) = (self.acceptances(), self.project_asks());
        let mut has_come_further = false;
        for editor in self.editors.values_mut() {
            let (paused_at, is_aligning) = match alignments.get(&editor.session) {
                Some((frames, is_aligning)) => (frames.as_slice(), *is_aligning),
                None => (&[][..], false),
            };
            let session = self.sessions.get(&editor.session);
            let consent =
                acceptances.get(&editor.session).filter(|_| needs_consent(editor, project_asks));
            let (course, declined) = match session {
                Some(session) if consent.is_some() && session.accepted_start.is_some() => {
                    (session.accepted_course(), session.intent())
                }
                _ => (session.and_then(Session::course), None),
            };
            let intent = course.filter(|course| !course.is_stale).map(|course| course.intent);
            if let Some(number) = editor.watch_for_play(intent) {
                self.outputs.push_back(Output::SupervisorCommand(SupervisorCommand::PlayBegan(
                    editor.id.clone(),
                    number,
                )));
            }
            let follow_delay = self.config.follow_delay;
            let conditions =
                Conditions { course, declined, follow_delay, paused_at, is_aligning, consent };
            let presence = editor.as_bridge().map(|bridge| bridge.presence);
            editor.reconcile(timers, conditions, &mut self.outputs);
            if editor.as_bridge().map(|bridge| bridge.presence) != presence {
                self.outputs.push_back(Output::SupervisorCommand(
                    SupervisorCommand::BridgeChanged(editor.id.clone()),
                ));
            }
            let record = editor.to_record(timers.now, self.config.id, conditions);
            let is_absent = record.activity.state.is_absent();
            editor.absent_since = editor.absent_since.or(Some(timers.now)).filter(|_| is_absent);
            if self.replication.local_record(&editor.id) != Some(&record) {
                let position = |it: &Record| {
                    let activity = &it.activity;
                    (activity.state, activity.round, activity.lateness, activity.paused_at)
                };
                let new = position(&record);
                let old = self.replication.publish(timers.now, record, &editor.reports.report);
                has_come_further |= old.is_none_or(|old| position(&old) != new);
            }
        }
        has_come_further | self.note_missing_servers()
    }

    fn alignments(&self, timers: &mut Timers) -> BTreeMap<String, Alignment> {
        let intents =
            self.sessions.iter().filter_map(|(name, it)| Some((name, it.shown_course()?.intent)));
        let paused =
            intents.filter(|(_, it)| it.state == SessionState::Paused && it.round.together);
        paused.map(|(name, intent)| (name.clone(), self.alignment(timers, name, intent))).collect()
    }

    fn alignment(&self, timers: &mut Timers, session: &str, intent: &Intent) -> Alignment {
        let paused_at = |record: &Record| {
            record.activity.paused_at.filter(|(pause, _)| *pause == intent.pause.0).map(|it| it.1)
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
            && !timers.set(Timer::Alignment, intent.command.issued + ALIGNING).has_expired();
        (self.replication.records(session).filter_map(paused_at).collect(), is_aligning)
    }

    /// The session `name`, which is made if need be. Past the limit the longest idle one goes.
    pub(super) fn session(&mut self, name: &str) -> &mut Session {
        if !self.sessions.contains_key(name) && self.sessions.len() >= crate::limits::SESSIONS {
            let current = self.current_session();
            let is_ours = |name: &String| {
                *name == current || self.editors.values().any(|editor| editor.session == *name)
            };
            let spare = self.sessions.iter().filter(|(name, _)| !is_ours(name));
            let idlest =
                spare.min_by_key(|(_, it)| it.intent().map(|intent| intent.command.issued));
            if let Some(name) = idlest.map(|(name, _)| name.clone()) {
                self.sessions.remove(&name);
                self.replication.forget_session(&name);
            }
        }
        let counter = self.persisted.counters.remove(name);
        self.sessions.entry(name.to_owned()).or_insert_with(|| Session::new(counter))
    }
}

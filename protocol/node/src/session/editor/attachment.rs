//! An editor's bridge: what it has reported, and whether it still answers.

use std::time::Duration;

use playsync_protocol::api::{ByeReason, EditorProfile, StateReport};
use playsync_protocol::{EditorState, limits, text};

use crate::Time;
use crate::session::io::Connection;
use crate::session::process::Presence;
use crate::timer::{Timer, Timers};

const PING_AFTER: Duration = Duration::from_secs(2);
const FROZEN_AFTER: Duration = Duration::from_secs(10);
const LONGEST_RELOAD: Duration = Duration::from_secs(120);

/// A ping that was sent after a sleep. What the editor reported before its answer waited in a queue.
#[derive(Debug)]
pub(super) struct Marker {
    pub woke: Time,
    /// The ping's id, until it is answered.
    pub unanswered: Option<String>,
}

#[derive(Debug)]
pub(crate) struct AttachedBridge {
    pub profile: EditorProfile,
    /// Its reports so far, merged.
    pub reported: StateReport,
    pub connection: Option<Connection>,
    pub presence: Presence,
    /// When its main thread last showed itself.
    pub heard: Time,
    /// Since when it has owed an answer.
    asked: Option<Time>,
    is_pinged: bool,
    /// The id of the `quit` that it was sent.
    pub quit_id: Option<String>,
    pub(super) marker: Option<Marker>,
}

impl AttachedBridge {
    pub(super) fn new(now: Time, connection: Connection, profile: EditorProfile) -> Self {
        Self {
            profile,
            reported: StateReport::default(),
            connection: Some(connection),
            presence: Presence::Connected,
            heard: now,
            asked: None,
            is_pinged: false,
            quit_id: None,
            marker: None,
        }
    }

    /// Whether it last reported unsaved work.
    pub(crate) fn is_unsaved(&self) -> bool {
        self.reported.unsaved == Some(true)
    }

    pub(super) fn merge(&mut self, mut report: StateReport) {
        let texts =
            [&mut report.reason, &mut report.scene, &mut report.chosen_scene, &mut report.revision];
        for field in texts.into_iter().flatten() {
            text::shorten(field, limits::TEXT_BYTES);
        }
        let reported = &mut self.reported;
        if report.state != reported.state {
            reported.reason = None;
            reported.frame.take_if(|_| {
                !reported.state.is_in_play() && reported.state != EditorState::Exiting
            });
        }
        reported.state = report.state;
        reported.frame = report.frame.or(reported.frame);
        reported.unsaved = report.unsaved.or(reported.unsaved);
        reported.reason = report.reason.or(reported.reason.take());
        reported.scene = report.scene.or(reported.scene.take());
        let chosen_scene = report.chosen_scene.or(reported.chosen_scene.take());
        reported.chosen_scene = chosen_scene.filter(|_| report.state != EditorState::Editing);
        reported.revision = report.revision.or(reported.revision.take());
    }

    /// Whether `report` changes nothing but the frame of a game that runs.
    pub(super) fn only_counts(&self, report: &StateReport) -> bool {
        let known = &self.reported;
        let texts = [
            (&report.reason, &known.reason),
            (&report.scene, &known.scene),
            (&report.chosen_scene, &known.chosen_scene),
            (&report.revision, &known.revision),
        ];
        self.presence == Presence::Connected
            && [report.state, known.state] == [EditorState::Playing; 2]
            && known.frame.is_some()
            && report.by.is_none()
            && report.ended.is_none()
            && report.unsaved.is_none_or(|unsaved| Some(unsaved) == known.unsaved)
            && texts.iter().all(|(new, old)| new.is_none() || new == old)
    }

    /// Notes a sign of life. Log lines are none: any thread can write them.
    pub(super) fn hear(&mut self, now: Time) {
        self.heard = now;
        self.asked = None;
        self.is_pinged = false;
        if self.presence == Presence::Frozen {
            self.presence = Presence::Connected;
        }
    }

    pub(super) fn note_request(&mut self, timers: &mut Timers) {
        timers.set(Timer::Frozen, *self.asked.get_or_insert(timers.now) + FROZEN_AFTER);
    }

    /// Starts the wait for its answer anew, since the node was not listening.
    pub(super) fn restart_wait(&mut self, now: Time) {
        self.asked = self.asked.map(|_| now);
    }

    /// Whether it has answered anything since it was last asked.
    pub(super) fn is_responsive(&self) -> bool {
        self.asked.is_none()
    }

    pub(crate) fn handle_bye(&mut self, now: Time, reason: ByeReason) {
        self.heard = now;
        self.presence = match reason {
            ByeReason::Reload => Presence::Reloading,
            _ => Presence::Quit,
        };
    }

    pub(crate) fn disconnect(&mut self) {
        self.connection = None;
        if self.presence.is_connected() {
            self.presence = Presence::Lost;
        }
    }

    /// Lets time pass, and says whether it is due a ping.
    pub(super) fn advance(&mut self, timers: &mut Timers) -> bool {
        match self.presence {
            Presence::Connected => {
                if timers.is_due(Timer::Frozen, self.asked.map(|asked| asked + FROZEN_AFTER)) {
                    self.presence = Presence::Frozen;
                }
                let is_due = !self.is_pinged && timers.is_due(Timer::Ping, self.heard + PING_AFTER);
                self.is_pinged |= is_due;
                return is_due;
            }
            Presence::Reloading if timers.is_due(Timer::Reload, self.heard + LONGEST_RELOAD) => {
                self.presence = Presence::Lost;
            }
            _ => {}
        }
        false
    }
}

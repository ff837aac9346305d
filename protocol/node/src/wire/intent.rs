//! The messages that carry commands. No two nodes share a clock, so times travel as ages.

use std::time::Duration;

use playsync_protocol::{Action, NodeId, SessionState, limits, text};
use serde::{Deserialize, Serialize};

use super::{Kind, Malformed, Payload};
use crate::Time;
use crate::model::{Command, CommandId, EditorId, Intent, Round, Stamp};

/// The furthest ahead that the instant of a start together may lie.
pub(crate) const LONGEST_RELEASE_DELAY: Duration = Duration::from_secs(1);

/// A session's intent. It travels as a datagram, and is forwarded on the stream.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct IntentMessage {
    pub session: String,
    counter: u64,
    stamper: NodeId,
    command: CommandId,
    #[serde(deserialize_with = "Action::deserialize_known")]
    action: Action,
    by: NodeId,
    source: String,
    age: Micros,
    round: CommandId,
    round_by: NodeId,
    round_age: Micros,
    binding: bool,
    together: bool,
    timeout: Micros,
    /// After `sent`, or before it if negative.
    release: Option<i64>,
    pause: (CommandId, u64),
    fresh: Option<u32>,
    /// On the sender's clock.
    pub sent: i64,
    /// It came on the stream, and needs no acknowledgement.
    pub is_forwarded: bool,
}

/// Ends the repeats of an intent.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Ack {
    pub session: String,
    pub stamp: Stamp,
}

/// A command for one of the receiver's editors.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Only {
    pub(crate) editor: EditorId,
    pub(crate) command: CommandId,
    #[serde(deserialize_with = "Action::deserialize_known")]
    pub(crate) action: Action,
    pub(crate) frames: u64,
}

type Micros = u64;

impl Payload for IntentMessage {
    const KIND: Kind = Kind(32);
}

impl Payload for Ack {
    const KIND: Kind = Kind(33);
}

impl Payload for Only {
    const KIND: Kind = Kind(36);
}

impl IntentMessage {
    pub(crate) fn new(now: Time, session: &str, intent: &Intent) -> Self {
        let Intent { counter, stamper, command, round, pause, fresh, .. } = intent.clone();
        let age = |time| now.since(time).as_micros() as Micros;
        Self {
            session: session.to_owned(),
            counter,
            stamper,
            command: command.id,
            action: command.action,
            by: command.by,
            source: command.source,
            age: age(command.issued),
            round: round.id,
            round_by: round.by,
            round_age: age(round.began),
            binding: round.binding,
            together: round.together,
            timeout: round.timeout.as_micros() as Micros,
            release: round.release.map(|at| at.as_micros().saturating_sub(now.as_micros())),
            pause,
            fresh,
            sent: now.as_micros(),
            is_forwarded: false,
        }
    }

    pub(crate) fn forwarded(self) -> Self {
        Self { is_forwarded: true, ..self }
    }

    /// Refuses or cuts the texts that are past their limits.
    pub(crate) fn checked(mut self) -> Result<Self, Malformed> {
        text::fit_line(&mut self.source, 2 * limits::NAME_BYTES + 1);
        check_session(&self.session).map(|()| self)
    }

    /// The intent on our clock, within bounds whatever the sender claims.
    ///
    /// Ages take in `transit` less its `error`, so that a command never looks older than one that
    /// caused it.
    pub(crate) fn read(self, now: Time, transit: Duration, error: Duration) -> (String, Intent) {
        let ago = |age| now - transit.saturating_sub(error) - Duration::from_micros(age);
        let release = self.release.map(|after| {
            let at = Time::from_micros((now - transit).as_micros().saturating_add(after));
            at.min(now + LONGEST_RELEASE_DELAY)
        });
        let round = Round {
            id: self.round,
            by: self.round_by,
            began: ago(self.round_age.max(self.age)),
            binding: self.binding,
            together: self.together,
            timeout: Duration::from_micros(self.timeout).min(limits::LONGEST_WAIT),
            release,
        };
        let Self { counter, stamper, action, by, source, pause, .. } = self;
        let command = Command { id: self.command, action, by, source, issued: ago(self.age) };
        let state = SessionState::after(action);
        let fresh = self.fresh.filter(|_| state != SessionState::Editing);
        (self.session, Intent { counter, stamper, command, state, round, pause, fresh })
    }
}

pub(super) fn check_session(name: &str) -> Result<(), Malformed> {
    text::check_name(name).map_err(|_| Malformed("a session's name is invalid"))
}

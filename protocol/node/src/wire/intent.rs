//! The messages that carry commands. No two nodes share a clock, so a message says what its
//! sender's read when it was sent.

use std::time::Duration;

use playsync_protocol::{Action, SessionState, limits, text};
use serde::{Deserialize, Serialize};

use super::{Malformed, payload};
use crate::Time;
use crate::model::{CommandId, EditorId, Intent, Stamp};

/// The furthest ahead that the instant of a start together may lie.
pub(crate) const LONGEST_RELEASE_DELAY: Duration = Duration::from_secs(1);

/// A session's intent. It travels as a datagram, and is forwarded on the stream.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct IntentMessage {
    pub session: String,
    /// Its times are on the sender's clock, as `sent` is.
    intent: Intent,
    pub sent: Time,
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

payload!(IntentMessage, 32);
payload!(Ack, 33);
payload!(Only, 36);

impl IntentMessage {
    pub(crate) fn new(now: Time, session: &str, intent: &Intent) -> Self {
        Self { session: session.to_owned(), intent: intent.clone(), sent: now, is_forwarded: false }
    }

    pub(crate) fn forwarded(self) -> Self {
        Self { is_forwarded: true, ..self }
    }

    /// Refuses or cuts the texts that are past their limits.
    pub(crate) fn checked(mut self) -> Result<Self, Malformed> {
        text::fit_line(&mut self.intent.command.source, 2 * limits::NAME_BYTES + 1);
        check_session(&self.session).map(|()| self)
    }

    /// The intent on our clock, within bounds whatever the sender claims.
    ///
    /// Ages take in `transit` less its `error`, so that a command never looks older than one that
    /// caused it.
    pub(crate) fn read(self, now: Time, transit: Duration, error: Duration) -> (String, Intent) {
        let Self { session, mut intent, sent, .. } = self;
        let Intent { command, round, state, fresh, .. } = &mut intent;
        let past = |time| now - transit.saturating_sub(error) - sent.since(time);
        round.began = past(round.began.min(command.issued));
        command.issued = past(command.issued);
        let release = round.release.map(|at| at.on_other_clock(sent, now - transit));
        round.release = release.map(|at| at.min(now + LONGEST_RELEASE_DELAY));
        round.timeout = round.timeout.min(limits::LONGEST_WAIT);
        *state = SessionState::after(command.action);
        fresh.take_if(|_| *state == SessionState::Editing);
        (session, intent)
    }
}

pub(super) fn check_session(name: &str) -> Result<(), Malformed> {
    text::check_name(name).map_err(|_| Malformed("a session's name is invalid"))
}

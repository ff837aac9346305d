//! The first step of a stop: the game stands still with its connections open, until all do.

use std::time::{Duration, Instant};

use playsync_protocol::api::{By, Request};

use super::pace::Pace;
use super::{Engine, PlayController, USER};
use crate::BridgeEvent;

/// How long a halted game waits for the node's `stop`.
const PATIENCE: Duration = Duration::from_secs(5);

impl<E: Engine> PlayController<E> {
    /// When the play ends by itself, if it is halted.
    pub(super) fn halt_ends(&self) -> Option<Instant> {
        match self.session()?.pace {
            Pace::Halted { ends } => Some(ends),
            _ => None,
        }
    }

    pub(super) fn halt(&mut self, by: Option<By>) {
        let ends = self.halt_ends().unwrap_or(Instant::now() + PATIENCE);
        if let Some(play) = &mut self.play {
            play.session.pace = Pace::Halted { ends };
        }
        self.publish(by);
    }

    /// For the user's Stop: halts, and returns when the play may end.
    pub(super) fn wait_for_the_others(&mut self) {
        let leads = self.link.as_ref().is_some_and(|link| !link.solo && link.bridge.can_lead());
        if leads && self.is_playing() && self.halt_ends().is_none() {
            self.halt(USER);
        }
        while let Some(ends) = self.halt_ends()
            && let Some(link) = &mut self.link
            && link.bridge.wait(ends.saturating_duration_since(Instant::now()))
        {
            match link.bridge.poll() {
                Some(BridgeEvent::Call(call)) => match call.request {
                    Request::Stop { .. } => return self.answer(call, Ok(())),
                    // These are for after the play.
                    Request::Play { .. } | Request::Quit { .. } => {
                        return link.bridge.put_back(call);
                    }
                    _ => self.handle(BridgeEvent::Call(call)),
                },
                Some(event @ BridgeEvent::Detached(_)) => return self.handle(event),
                Some(event) => self.handle(event),
                None => {}
            }
        }
    }
}

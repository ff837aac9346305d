//! A scenario's `pause`, `resume` or `step`: leads, and waits until the games have followed.

use std::time::Duration;

use playsync_protocol::api::Lead;
use playsync_protocol::status::Outcome;

use super::{Errand, Next, Seat, Turn};
use crate::drive::misses::by_game;

const LOOK_AGAIN: Duration = Duration::from_millis(5);

pub(in crate::drive) enum Leading {
    ToLead(Lead),
    /// With the command's id, once that is known.
    Led(Option<String>),
}

impl Leading {
    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        let command = match std::mem::replace(self, Self::Led(None)) {
            Self::ToLead(lead) => return Next::Run(vec![Errand::Lead(lead)]),
            Self::Led(Some(command)) => command,
            Self::Led(None) => {
                let led = turn.errand_result.as_ref().and_then(|led| led.value.as_str());
                led.unwrap_or_default().to_owned()
            }
        };
        let laggards = turn.seats.iter().filter_map(|seat| lag(seat, &command, turn));
        let laggards: Vec<_> = laggards.collect();
        *self = Self::Led(Some(command));
        if laggards.is_empty() {
            Next::Done
        } else if turn.is_late || laggards.iter().any(|(_, outcome, _)| *outcome == Outcome::Failed)
        {
            Next::Failed(by_game(laggards.into_iter().map(|(label, _, why)| (label, why))))
        } else {
            Next::Ask(LOOK_AGAIN, Vec::new())
        }
    }
}

/// How the game of `seat` has yet to follow `command`, if it has.
fn lag<'s>(seat: &'s Seat, command: &str, turn: &Turn) -> Option<(&'s str, Outcome, String)> {
    let record = turn.roster.record(&seat.game.editor).filter(|record| record.has_a_game())?;
    let latest = record.activity.command.filter(|(id, _)| id.to_string() == command);
    let outcome = latest.map_or(Outcome::Pending, |(_, outcome)| outcome);
    let reason = record.about.reason.as_deref().unwrap_or("it did not follow");
    let why = format!("is {}: {reason}", record.activity.state);
    (outcome != Outcome::Reached).then_some((&seat.game.label, outcome, why))
}

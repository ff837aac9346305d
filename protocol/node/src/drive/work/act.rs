//! One act in each game, once its target is there in all of them.

use std::time::Duration;

use playsync_protocol::drive::{Act, Input, MissKind};

use super::{Next, RETRY, Seat, Turn};
use crate::drive::misses::{by_game, explain};

pub(in crate::drive) struct Acting {
    act: Act,
    /// Whether it is still only looking for its target.
    is_dry: bool,
    /// What follows it, and how much later.
    then: Option<(Duration, Act)>,
}

impl Acting {
    pub(super) fn new(act: Act) -> Self {
        Self { act, is_dry: false, then: None }
    }

    pub(super) fn hold_for(input: Input, time: Duration) -> Self {
        let release = Act::Release { input: Some(input.clone()) };
        Self { then: Some((time, release)), ..Self::new(Act::Hold { input }) }
    }

    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        if turn.is_first() {
            // Several games get an input at one instant, so none gets it until all can.
            self.is_dry = turn.seats.len() > 1 && self.act.is_input();
            return turn.ask(Duration::ZERO, |_, seat| Some(self.question(seat)));
        }
        let sought = sought(&self.act);
        turn.note_seen(&sought);
        if self.has_value() {
            for seat in turn.seats.iter_mut().filter(|_| !self.is_dry) {
                seat.value = seat.found().cloned();
            }
        }
        let misses = turn.seats.iter().filter_map(|seat| Some((seat, seat.miss()?)));
        if misses.clone().next().is_some() {
            // An action or a key does not turn up by waiting.
            let is_hopeless = input_of(&self.act).is_some()
                && misses.clone().all(|(_, miss)| miss.why != MissKind::Loading);
            if turn.is_late || is_hopeless {
                let troubles =
                    misses.map(|(seat, miss)| (&*seat.game.label, explain(&sought, miss)));
                return Next::Failed(by_game(troubles));
            }
            return turn.ask(RETRY, |_, seat| seat.miss().map(|_| self.question(seat)));
        }
        if std::mem::take(&mut self.is_dry) {
            return turn.ask_all(Duration::ZERO, &self.act);
        }
        let Some((after, act)) = self.then.take() else { return Next::Done };
        self.act = act;
        turn.ask_all(after, &self.act)
    }

    fn question(&self, seat: &Seat) -> super::Question {
        if self.is_dry { seat.dry_order(&self.act) } else { seat.order(&self.act) }
    }

    fn has_value(&self) -> bool {
        matches!(self.act, Act::Get { .. } | Act::Tree { .. } | Act::Call { .. })
    }
}

fn input_of(act: &Act) -> Option<&Input> {
    match act {
        Act::Hold { input } | Act::Press { input, .. } => Some(input),
        Act::Release { input } => input.as_ref(),
        _ => None,
    }
}

/// What `act` needs to find.
fn sought(act: &Act) -> String {
    match act {
        Act::Click { target } | Act::Get { what: target } | Act::Tree { target: Some(target) } => {
            target.clone()
        }
        Act::Type { into, .. } => into.as_deref().unwrap_or("a field with the focus").to_owned(),
        Act::Call { target, method, .. } => format!("{target}:{method}"),
        act => input_of(act).map(ToString::to_string).unwrap_or_default(),
    }
}

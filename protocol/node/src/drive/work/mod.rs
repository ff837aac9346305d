//! What each sort of command asks its games, and what it makes of their answers.

mod act;
mod expect;
mod follow;
mod lead;
mod monkey;
mod same;
mod shot;

use std::collections::BTreeSet;
use std::time::Duration;

use playsync_protocol::api::RpcError;
use playsync_protocol::drive::{Act, Acted, Input, Miss, Order};
use playsync_protocol::limits;
use serde_json::Value;

use self::act::Acting;
use self::expect::Expect;
pub(super) use self::follow::Follow;
pub(super) use self::lead::Leading;
use self::monkey::Monkey;
use self::same::Same;
use self::shot::Shot;
use super::command::{Test, Verb};
use super::games::{Game, Roster};
use super::io::Errand;
use crate::Time;
use crate::requests::Question;

/// The ticks of a press that says no length. A finger is no quicker, and netcode that samples input
/// can miss less.
const TAP: u64 = 5;
/// The rest before a game is asked again.
const RETRY: Duration = Duration::from_millis(30);

pub(super) enum Work {
    Act(Acting),
    Expect(Expect),
    Same(Same),
    Shot(Shot),
    Monkey(Monkey),
    Follow(Follow),
    Lead(Leading),
    /// One thing that involves no game's bridge, until it has been begun.
    Once(Option<Next>),
}

/// One game of a job.
pub(super) struct Seat {
    pub game: Game,
    pub asked: Option<Question>,
    pub has_answered: bool,
    /// The latest that it has given.
    pub answer: Option<Acted>,
    /// What the command's result gives for it.
    pub value: Option<Value>,
}

/// What is known when every game has answered a round, and before the first.
pub(super) struct Turn<'a> {
    pub now: Time,
    pub roster: Roster<'a>,
    pub seats: &'a mut [Seat],
    /// The targets that have been found in this play.
    pub seen: &'a mut BTreeSet<String>,
    /// Whether that round was the last try.
    pub is_late: bool,
    pub errand_result: Option<Acted>,
}

pub(super) enum Next {
    /// After this long, ask these seats.
    Ask(Duration, Vec<(usize, Question)>),
    Run(Vec<Errand>),
    /// Nothing until the node next advances.
    Idle,
    Done,
    Failed(String),
}

impl Work {
    pub(super) fn new(verb: Verb) -> Result<Self, RpcError> {
        let ticks = |frames: u64| match frames {
            1..=limits::STEP_FRAMES => Ok(frames),
            _ => {
                Err(RpcError::invalid(format!("frames must be from 1 to {}", limits::STEP_FRAMES)))
            }
        };
        let act = match verb {
            Verb::Press { input, for_ms: Some(millis), .. } => {
                let time = Duration::from_millis(millis);
                return Ok(Self::Act(Acting::hold_for(parse(&input)?, time)));
            }
            Verb::Press { input, frames, .. } => {
                Act::Press { input: parse(&input)?, frames: ticks(frames.unwrap_or(TAP))? }
            }
            Verb::Hold { input } => Act::Hold { input: parse(&input)? },
            Verb::Release { input } => {
                Act::Release { input: input.as_deref().map(parse).transpose()? }
            }
            Verb::Click { target } => Act::Click { target },
            Verb::Type { text, .. } if text.len() > limits::TYPED_BYTES => {
                return Err(RpcError::invalid(format!(
                    "type at most {} bytes",
                    limits::TYPED_BYTES
                )));
            }
            Verb::Type { text, into, .. } => Act::Type { text, into },
            Verb::Tree { target } => Act::Tree { target },
            Verb::Get { what } => Act::Get { what },
            Verb::Call { target, method, args } => Act::Call { target, method, args },
            Verb::Wait { frames: Some(frames), .. } => Act::Wait { frames: ticks(frames)? },
            Verb::Wait { for_ms, .. } => {
                let time = Duration::from_millis(for_ms.unwrap_or(0));
                return Ok(Self::Once(Some(Next::Ask(time, Vec::new()))));
            }
            Verb::Expect { what, test: Test::Same, tolerance } => {
                return Ok(Self::Same(Same::new(what, tolerance)));
            }
            Verb::Expect { what, test, tolerance } => {
                return Expect::new(what, test, tolerance).map(Self::Expect);
            }
            Verb::Shot { out } if out.is_absolute() => return Ok(Self::Shot(Shot::new(out))),
            Verb::Shot { .. } => return Err(RpcError::invalid("out must be an absolute path")),
            Verb::Monkey { seed, for_ms, inputs } => {
                let inputs = inputs.iter().map(|input| parse(input)).collect::<Result<_, _>>()?;
                return Ok(Self::Monkey(Monkey::new(
                    seed,
                    for_ms.map(Duration::from_millis),
                    inputs,
                )));
            }
            Verb::Mirror { .. } => Act::Mirror { on: true },
        };
        Ok(Self::Act(Acting::new(act)))
    }

    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        match self {
            Self::Act(acting) => acting.next(turn),
            Self::Expect(expect) => expect.next(turn),
            Self::Same(same) => same.next(turn),
            Self::Shot(shot) => shot.next(turn),
            Self::Monkey(monkey) => monkey.next(turn),
            Self::Follow(follow) => follow.next(turn),
            Self::Lead(leading) => leading.next(turn),
            Self::Once(next) => next.take().unwrap_or(Next::Done),
        }
    }

    /// Whether a stop is its proper end.
    pub(super) fn lasts_until_stop(&self) -> bool {
        match self {
            Self::Monkey(monkey) => monkey.is_endless(),
            work => matches!(work, Self::Follow(_)),
        }
    }
}

impl Seat {
    pub(super) fn new(game: Game) -> Self {
        Self { game, asked: None, has_answered: false, answer: None, value: None }
    }

    /// What it was last asked, if that was input and no dry run.
    pub(super) fn input(&self) -> Option<&Act> {
        let Some(Question::Order(Order { act, dry: false, .. })) = &self.asked else { return None };
        act.is_input().then_some(act)
    }

    fn miss(&self) -> Option<&Miss> {
        self.answer.as_ref()?.miss.as_ref()
    }

    /// What its latest answer has read, unless that was a miss.
    fn found(&self) -> Option<&Value> {
        self.answer.as_ref().filter(|acted| acted.miss.is_none()).map(|acted| &acted.value)
    }

    fn order(&self, act: &Act) -> Question {
        Question::Order(Order::new(self.game.number, act.clone()))
    }

    fn dry_order(&self, act: &Act) -> Question {
        let mut order = Order::new(self.game.number, act.clone());
        order.dry = true;
        Question::Order(order)
    }
}

impl Turn<'_> {
    fn is_first(&self) -> bool {
        self.seats.iter().all(|seat| seat.asked.is_none())
    }

    /// A round in which each seat is asked what `question` gives for it, if anything.
    fn ask(
        &self,
        after: Duration,
        mut question: impl FnMut(usize, &Seat) -> Option<Question>,
    ) -> Next {
        let seats = self.seats.iter().enumerate();
        Next::Ask(after, seats.filter_map(|(at, seat)| Some((at, question(at, seat)?))).collect())
    }

    fn ask_all(&self, after: Duration, act: &Act) -> Next {
        self.ask(after, |_, seat| Some(seat.order(act)))
    }

    /// Notes that the target of `what` has been found, for a later `--gone`.
    fn note_seen(&mut self, what: &str) {
        if self.seen.len() < limits::SEEN_TARGETS
            && self.seats.iter().any(|seat| seat.found().is_some())
        {
            self.seen.extend([what, what.split(':').next().unwrap_or(what)].map(str::to_owned));
        }
    }
}

fn parse(input: &str) -> Result<Input, RpcError> {
    input.parse().map_err(RpcError::invalid)
}

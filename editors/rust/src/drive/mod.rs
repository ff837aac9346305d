//! Carries out the node's `drive` requests in a game.

mod driven;
mod hands;
mod pictures;
mod targets;

use std::fmt;
use std::path::PathBuf;

use playsync_protocol::EditorState;
use playsync_protocol::drive::{Act, Input, InputKind, Miss, MissKind};
use serde_json::{Value, json};

pub use self::driven::{Driven, Gesture, Target};
use self::hands::{Grip, Hands};
use self::pictures::Pictures;
use crate::DriveCall;
use crate::bridge::Asker;

/// Inputs that a paused game has yet to get.
const WAITING: usize = 1024;
const CANDIDATES: usize = 200;
const BACKSPACE: char = '\u{8}';

/// Gives a [`Driven`] game each input on the right tick, and answers the node.
///
/// A [`PlayController`](crate::PlayController::drive) has one. With a [`Bridge`](crate::Bridge)
/// alone, put `Capability::Drive` in its `can`, and call each method here as it says.
pub struct Driver<World> {
    game: Box<dyn Driven<World>>,
    hands: Hands,
    pictures: Pictures,
    /// Calls, and the ticks until each is done.
    waits: Vec<(DriveCall, u64)>,
    /// The node that gave the latest order.
    asker: Asker,
}

/// Why an order was not carried out.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The node may ask again.
    Miss(Miss),
    Refused(String),
}

/// What is left to do for an order that can be carried out.
enum Plan {
    Answer(Value),
    Release(Option<Vec<Input>>),
    /// The last one's end is the order's.
    Grips(Vec<Grip>),
    Wait(u64),
    Picture(PathBuf),
}

impl<World> Driver<World> {
    /// One that holds nothing.
    pub fn new(game: impl Driven<World> + 'static) -> Self {
        Self {
            game: Box::new(game),
            hands: Hands::default(),
            pictures: Pictures::default(),
            waits: Vec::new(),
            asker: Asker::default(),
        }
    }

    /// Call it for each [`BridgeEvent::Drive`](crate::BridgeEvent::Drive).
    pub fn serve(&mut self, world: &mut World, mut call: DriveCall) {
        // First, so that what an earlier node held is let go.
        self.poll();
        self.asker = call.asker.clone();
        match self.plan(world, &mut call) {
            Err(failure) => call.answer(Err(failure)),
            Ok(Plan::Answer(value)) => call.answer(Ok(value)),
            Ok(Plan::Picture(file)) => self.pictures.await_file(call, file),
            Ok(_) if call.order.dry => call.answer(Ok(Value::Null)),
            Ok(Plan::Wait(ticks)) => self.waits.push((call, ticks)),
            Ok(Plan::Release(inputs)) => {
                self.hands.release(inputs.as_deref());
                call.answer(Ok(Value::Null));
            }
            Ok(Plan::Grips(mut grips)) => {
                match grips.last_mut().filter(|grip| grip.ticks_left.is_some()) {
                    Some(last) => last.call = Some(call),
                    None => call.answer(Ok(Value::Null)),
                }
                for grip in grips {
                    self.hands.press(grip);
                }
            }
        }
        self.poll();
    }

    /// Call it between ticks, and in a pause. It gives the answers that are due.
    pub fn poll(&mut self) {
        if self.is_idle() {
            return;
        }
        self.pictures.poll();
        for (call, _) in self.waits.extract_if(.., |(_, ticks)| *ticks == 0) {
            call.answer(Ok(Value::Null));
        }
        match self.asker.state() {
            Some(EditorState::Playing) => {}
            Some(EditorState::Paused | EditorState::Held) => {
                for call in self.take_calls() {
                    let result = match call.order.act {
                        Act::Wait { .. } => Err("is paused, so no frames pass; use `step`".into()),
                        _ => Ok(Value::Null),
                    };
                    call.answer(result);
                }
            }
            _ => self.let_go(),
        }
    }

    /// Call it before a tick reads its input. Returns whether the game got any.
    pub fn begin_tick(&mut self, world: &mut World) -> bool {
        if !self.hands.is_changing() {
            return false;
        }
        let (gestures, done) = self.hands.begin_tick();
        self.waits.extend(done.into_iter().map(|call| (call, 1)));
        for gesture in gestures {
            self.game.apply(world, gesture);
        }
        true
    }

    /// Call it after each tick.
    pub fn end_tick(&mut self) {
        self.hands.end_tick();
        for (_, ticks) in &mut self.waits {
            *ticks = ticks.saturating_sub(1);
        }
    }

    /// Call it as the play ends. It releases everything at once.
    pub fn stop(&mut self, world: &mut World) {
        self.let_go();
        self.begin_tick(world);
    }

    /// Whether the next tick has input of its own, for an engine that reads input once for several.
    pub fn is_changing(&self) -> bool {
        self.hands.is_changing()
    }

    /// Whether nothing is held or awaited, so that only [`serve`](Self::serve) does anything.
    pub fn is_idle(&self) -> bool {
        self.hands.is_empty() && self.waits.is_empty() && self.pictures.is_idle()
    }

    fn take_calls(&mut self) -> Vec<DriveCall> {
        let mut calls = self.hands.take_calls();
        calls.extend(self.waits.drain(..).map(|(call, _)| call));
        calls
    }

    fn let_go(&mut self) {
        for call in self.take_calls() {
            call.answer(Err("has left the play".into()));
        }
        self.hands.let_go();
    }

    fn plan(&mut self, world: &mut World, call: &mut DriveCall) -> Result<Plan, Failure> {
        let act = &call.order.act;
        if self.hands.waiting() >= WAITING && act.is_input() && !matches!(act, Act::Release { .. })
        {
            return Err(format!("has {WAITING} inputs waiting; step or resume it").into());
        }
        let grip = |gestures, inputs, ticks_left| Grip { gestures, inputs, ticks_left, call: None };
        Ok(match act {
            Act::Hold { input } => Plan::Grips(vec![grip(vec![], self.find(world, input)?, None)]),
            Act::Press { input, frames } => {
                Plan::Grips(vec![grip(vec![], self.find(world, input)?, Some(*frames.max(&1)))])
            }
            Act::Release { input } => {
                Plan::Release(input.as_ref().map(|input| self.find(world, input)).transpose()?)
            }
            Act::Click { target } => {
                let at = match targets::point(target) {
                    Some(at) => at,
                    None => targets::usable(&self.game.targets(world)?, target)?.at,
                };
                Plan::Grips(vec![self.click(world, at)?])
            }
            Act::Type { text, into } => {
                self.game.inputs(world, InputKind::Key)?;
                let mut grips = Vec::new();
                let mut keys = Vec::new();
                if let Some(into) = into {
                    let field = targets::usable(&self.game.targets(world)?, into)?;
                    call.is_secret = field.secret;
                    grips.push(self.click(world, field.at)?);
                    keys.extend(field.text.chars().map(|_| Gesture::Type(BACKSPACE)));
                }
                keys.extend(text.chars().map(Gesture::Type));
                grips.push(grip(keys, vec![], Some(1)));
                Plan::Grips(grips)
            }
            Act::Point { at, by } => {
                self.game.inputs(world, InputKind::Mouse)?;
                let motion = at.map(Gesture::MoveTo).or(by.map(Gesture::MoveBy));
                Plan::Grips(vec![grip(Vec::from_iter(motion), vec![], Some(1))])
            }
            Act::Wait { frames } => Plan::Wait(*frames),
            Act::Texts => Plan::Answer(json!(targets::texts(&self.game.targets(world)?))),
            Act::Tree { target: None } => Plan::Answer(targets::tree(&self.game.targets(world)?)),
            Act::Tree { target: Some(sought) } => {
                let all = self.game.targets(world)?;
                Plan::Answer(targets::tree(std::slice::from_ref(targets::find(&all, sought)?)))
            }
            Act::Actions => {
                let names = self.game.inputs(world, InputKind::Action).unwrap_or_default();
                Plan::Answer(names.iter().map(|name| json!({"name": name})).collect())
            }
            Act::Shot { from: Some(from), .. } => Plan::Answer(self.pictures.part(*from)),
            Act::Shot { width: None, .. } => {
                let file = Pictures::new_file();
                self.game.capture(world, file.clone())?;
                Plan::Picture(file)
            }
            Act::Shot { .. } => return Err("is a Rust game, which gives no small pictures".into()),
            Act::Mirror { on: false } => Plan::Answer(Value::Null),
            Act::Mirror { .. } => {
                return Err("is a Rust game, which can follow a `mirror` but not lead one".into());
            }
            Act::Replicated => {
                return Err("is a Rust game, so name one of its watched keys to compare".into());
            }
            act => return Err(format!("is a Rust game, which cannot {}", json!(act)["do"]).into()),
        })
    }

    fn click(&self, world: &World, at: [f64; 2]) -> Result<Grip, Failure> {
        let inputs = self.find(world, &Input::new(InputKind::Mouse, "left"))?;
        Ok(Grip { gestures: vec![Gesture::MoveTo(at)], inputs, ticks_left: Some(1), call: None })
    }

    /// The parts of `input`, as the game spells them.
    fn find(&self, world: &World, input: &Input) -> Result<Vec<Input>, Failure> {
        let names = self.game.inputs(world, input.kind);
        // A monkey presses these in a game that has no actions.
        if let (InputKind::Action, Some(arrow @ ("left" | "right" | "up" | "down"))) =
            (input.kind, input.name.strip_prefix("ui_"))
            && !names.as_ref().is_ok_and(|names| names.contains(&input.name))
        {
            return self.find(world, &Input::new(InputKind::Key, arrow));
        }
        let names = names?;
        let parts = input.name.split(|letter| letter == '+' && input.kind == InputKind::Key);
        let found = parts.map(|part| {
            let mut found = input.clone();
            found.name = names.iter().find(|name| name.eq_ignore_ascii_case(part))?.clone();
            Some(found)
        });
        let found = found.collect::<Option<_>>();
        found.ok_or_else(|| Failure::miss(MissKind::Missing, names, Some(input.kind.to_string())))
    }
}

impl<World> fmt::Debug for Driver<World> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Driver").field("idle", &self.is_idle()).finish_non_exhaustive()
    }
}

impl Failure {
    pub(crate) fn miss(
        why: MissKind,
        candidates: impl IntoIterator<Item = String>,
        by: Option<String>,
    ) -> Self {
        let mut miss = Miss::default();
        miss.why = why;
        miss.candidates = candidates.into_iter().take(CANDIDATES).collect();
        miss.by = by;
        Self::Miss(miss)
    }
}

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

impl From<&str> for Failure {
    fn from(reason: &str) -> Self {
        Self::Refused(reason.to_owned())
    }
}

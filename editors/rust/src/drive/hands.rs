//! Decides on which tick each input goes down and comes up. None does both on one tick.

use playsync_protocol::drive::Input;

use super::Gesture;
use crate::DriveCall;

#[derive(Default)]
pub(super) struct Hands {
    waiting: Vec<Grip>,
    held: Vec<Grip>,
    /// What the game has been told is down.
    down: Vec<Input>,
}

/// A press, a click, or some typing.
#[derive(Default)]
pub(super) struct Grip {
    /// What happens as it begins. Grips that have any take turns, in their order.
    pub(super) gestures: Vec<Gesture>,
    pub(super) inputs: Vec<Input>,
    /// `None` is until it is released.
    pub(super) ticks_left: Option<u64>,
    /// What awaits its end.
    pub(super) call: Option<DriveCall>,
}

impl Hands {
    pub(super) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.held.is_empty()
    }

    pub(super) fn press(&mut self, grip: Grip) {
        self.waiting.push(grip);
    }

    /// Releases these inputs, or all. One that has yet to go down is held for a tick.
    pub(super) fn release(&mut self, inputs: Option<&[Input]>) {
        for (grips, ticks) in [(&mut self.held, 0), (&mut self.waiting, 1)] {
            for grip in grips.iter_mut().filter(|grip| inputs.is_none_or(|named| grip.is(named))) {
                grip.ticks_left = Some(ticks);
            }
        }
    }

    /// Releases what is held, and drops what has yet to go down.
    pub(super) fn let_go(&mut self) {
        self.waiting.clear();
        self.release(None);
    }

    pub(super) fn take_calls(&mut self) -> Vec<DriveCall> {
        self.held.iter_mut().chain(&mut self.waiting).filter_map(|grip| grip.call.take()).collect()
    }

    /// Whether the next tick begins with a gesture.
    pub(super) fn is_changing(&self) -> bool {
        self.held.iter().any(|grip| grip.ticks_left == Some(0))
            || self.waiting.iter().any(|grip| !grip.waits_for(&self.held))
    }

    /// What the game is to get before this tick, and the calls that are done after it.
    pub(super) fn begin_tick(&mut self) -> (Vec<Gesture>, Vec<DriveCall>) {
        let mut gestures = Vec::new();
        let mut ended = Vec::from_iter(self.held.extract_if(.., |grip| grip.ticks_left == Some(0)));
        for grip in std::mem::take(&mut self.waiting) {
            if [&ended, &self.held, &self.waiting].iter().any(|others| grip.waits_for(others)) {
                self.waiting.push(grip);
            } else {
                gestures.extend_from_slice(&grip.gestures);
                self.held.retain(|other| !other.is(&grip.inputs));
                self.held.push(grip);
            }
        }

        let mut down = Vec::<Input>::new();
        for input in self.held.iter().flat_map(|grip| &grip.inputs) {
            down.retain(|other| !is_same(other, input));
            down.push(input.clone());
        }
        let set = |input: &Input, value| Gesture::Set(input.kind, input.name.clone(), value);
        let up = self.down.iter().rev().filter(|old| !down.iter().any(|new| is_same(old, new)));
        gestures.extend(up.map(|input| set(input, 0.0)));
        let new = down.iter().filter(|input| !self.down.contains(input));
        gestures.extend(new.map(|input| set(input, input.value.unwrap_or(1.0))));
        self.down = down;
        (gestures, ended.iter_mut().filter_map(|grip| grip.call.take()).collect())
    }

    pub(super) fn end_tick(&mut self) {
        for ticks in self.held.iter_mut().filter_map(|grip| grip.ticks_left.as_mut()) {
            *ticks = ticks.saturating_sub(1);
        }
    }
}

impl Grip {
    fn is(&self, inputs: &[Input]) -> bool {
        self.inputs.len() == inputs.len()
            && self.inputs.iter().zip(inputs).all(|(own, other)| is_same(own, other))
    }

    fn waits_for(&self, others: &[Self]) -> bool {
        others.iter().filter(|other| other.ticks_left.is_some()).any(|other| {
            other.is(&self.inputs) || !(self.gestures.is_empty() || other.gestures.is_empty())
        })
    }
}

/// Whether they are one key, button or axis, at whatever value.
fn is_same(one: &Input, other: &Input) -> bool {
    one.kind == other.kind && one.name == other.name
}

//! `expect`: asks each game again and again, until a test has held in it.

use std::time::Duration;

use playsync_protocol::api::RpcError;
use playsync_protocol::drive::{Act, MissKind};
use playsync_protocol::limits;
use serde_json::Value;

use super::{Next, Question, RETRY, Seat, Turn};
use crate::drive::command::Test;
use crate::drive::line;
use crate::drive::misses::{by_game, explain, nearest, shown};
use crate::model::Canonical;
use crate::play::checks::first_difference;

pub(in crate::drive) struct Expect {
    what: String,
    test: Test,
    tolerance: f64,
}

impl Expect {
    pub(super) fn new(what: Option<String>, test: Test, tolerance: f64) -> Result<Self, RpcError> {
        let needs_what = !matches!(test, Test::Text(_) | Test::Log(_));
        match (what, &test) {
            (_, Test::Text(text) | Test::Log(text) | Test::Contains(Value::String(text)))
                if text.is_empty() =>
            {
                Err(RpcError::invalid("an empty text is always there; say which is expected"))
            }
            (what, _) if what.is_some() == needs_what => {
                Ok(Self { what: what.unwrap_or_default(), test, tolerance })
            }
            (None, _) => Err(RpcError::invalid("say what to look at: a key, or TARGET:PROPERTY")),
            _ => Err(RpcError::invalid("a text is sought everywhere, so name no target")),
        }
    }

    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        if turn.is_first() {
            return turn.ask(Duration::ZERO, |_, seat| Some(self.question(seat)));
        }
        if self.test != Test::Gone || turn.seats.iter().any(|seat| self.trouble(seat).is_some()) {
            turn.note_seen(&self.what);
        }
        if !matches!(self.test, Test::Text(_) | Test::Log(_) | Test::There | Test::Gone) {
            for seat in turn.seats.iter_mut() {
                seat.value = seat.found().cloned();
            }
        }
        // A game in which it has held is not asked again, so its last answer still passes.
        let troubles: Vec<_> = turn.seats.iter().map(|seat| self.trouble(seat)).collect();
        if troubles.iter().all(Option::is_none) {
            // Otherwise a slip of the pen would pass.
            return match self.test == Test::Gone && !turn.seen.contains(&self.what) {
                true => Next::Failed(format!(
                    "{:?} was never seen in this play; expect it to be there first",
                    self.what
                )),
                false => Next::Done,
            };
        }
        if !turn.is_late {
            return turn.ask(RETRY, |at, seat| troubles[at].as_ref().map(|_| self.question(seat)));
        }
        let describe = |(seat, trouble): (&Seat, Option<String>)| {
            trouble.or_else(|| Some(format!("{} as expected", shown(seat.value.as_ref()?))))
        };
        let labels = turn.seats.iter().map(|seat| seat.game.label.as_str());
        let described = labels.zip(turn.seats.iter().zip(troubles).map(describe));
        Next::Failed(by_game(described.filter_map(|(label, text)| Some((label, text?)))))
    }

    fn question(&self, seat: &Seat) -> Question {
        match &self.test {
            Test::Log(text) => Question::Log(seat.game.number, text.clone()),
            Test::Text(_) => seat.order(&Act::Texts),
            Test::There | Test::Gone => {
                seat.dry_order(&Act::Tree { target: Some(self.what.clone()) })
            }
            _ => seat.order(&Act::Get { what: self.what.clone() }),
        }
    }

    /// Why the test does not hold in the latest answer of `seat`.
    fn trouble(&self, seat: &Seat) -> Option<String> {
        let what = &self.what;
        let why = seat.miss().map(|miss| miss.why);
        let is_hidden = seat.found().is_some_and(|tree| tree["nodes"][0]["hidden"] == true);
        let value = match (&self.test, why, seat.miss()) {
            (Test::Gone, ..) if is_hidden => return None,
            (Test::There, ..) if is_hidden => return Some(format!("{what:?} is hidden")),
            (Test::Gone, Some(MissKind::Missing), _) => return None,
            (Test::There, Some(MissKind::Ambiguous), _) => return None,
            (Test::Gone, why, _) if why != Some(MissKind::Loading) => {
                return Some(format!("{what:?} is still there"));
            }
            (.., Some(miss)) => return Some(explain(what, miss)),
            _ => seat.found()?,
        };
        let number = read(value).as_f64();
        let (holds, wanted) = match &self.test {
            Test::Is(wanted) => (self.equals(value, wanted), shown(wanted)),
            // `--not ture` is a slip, which would always hold.
            Test::Not(Value::String(_)) if value.is_boolean() || value.is_number() => {
                (false, "a text".to_owned())
            }
            Test::Not(other) => (!self.equals(value, other), "something else".to_owned()),
            Test::Above(least) => (number.is_some_and(|n| n > *least), format!("above {least}")),
            Test::Below(most) => (number.is_some_and(|n| n < *most), format!("below {most}")),
            Test::Contains(part) => (self.contains(value, part), format!("{} in it", shown(part))),
            Test::Log(text) => {
                return (*value != true).then(|| format!("has not logged {text:?} in this play"));
            }
            Test::Text(text) => {
                let texts: Vec<String> = serde_json::from_value(value.clone()).unwrap_or_default();
                let is_shown = texts.iter().any(|shown| shown.contains(text));
                return (!is_shown)
                    .then(|| format!("{text:?} is not on the screen{}", nearest(text, &texts)));
            }
            Test::There | Test::Gone | Test::Same => return None,
        };
        (!holds).then(|| format!("{what} is {}, expected {wanted}", shown(value)))
    }

    /// A label that reads `5` is 5.
    fn equals(&self, value: &Value, wanted: &Value) -> bool {
        let canonical = |value: Value| Canonical::new(value, limits::ANSWER_BYTES).to_value();
        let value = if wanted.is_string() { value.clone() } else { canonical(read(value)) };
        first_difference(&[&value, &canonical(wanted.clone())], self.tolerance).is_none()
    }

    fn contains(&self, value: &Value, part: &Value) -> bool {
        let text = part.as_str().map_or_else(|| part.to_string(), str::to_owned);
        match value {
            Value::String(whole) => whole.contains(&text),
            Value::Array(items) => items.iter().any(|item| self.equals(item, part)),
            Value::Object(fields) => fields.contains_key(&text),
            _ => false,
        }
    }
}

/// What a text says as JSON, or else the value as it is.
fn read(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), line::value)
}

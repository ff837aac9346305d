//! A tick on which games differ, and where in their values.

use playsync_protocol::values::{CheckedValue, Desync};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::build::build;
use crate::model::{Canonical, EditorId};

/// Values that a desync lists.
pub(super) const SIDES: usize = 8;

/// One editor, or one of its several games.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Game {
    pub name: String,
    pub editor: EditorId,
}

/// The first tick on which games differ in one key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Mismatch {
    pub key: String,
    /// The match that it is in, from 0.
    pub rematch: u32,
    pub tick: u64,
    pub tolerance: f64,
    pub healed: Option<u64>,
    pub sides: Vec<(Game, Canonical)>,
}

impl Mismatch {
    pub(super) fn position(&self) -> (u32, u64) {
        (self.rematch, self.tick)
    }

    /// Takes in what another node has found for the same key.
    pub(super) fn merge(&mut self, other: &Self) {
        if other.position() < self.position() {
            self.clone_from(other);
        } else if other.position() == self.position() {
            self.sides.extend(other.sides.iter().cloned());
            self.keep_sides(SIDES);
        }
    }

    /// Keeps `most` sides. Those that repeat a value make room, so that a difference is always shown.
    pub(super) fn keep_sides(&mut self, most: usize) {
        let sides = &mut self.sides;
        sides.sort_by(|a, b| a.0.cmp(&b.0));
        sides.dedup_by(|a, b| a.0 == b.0);
        while sides.len() > most {
            let is_repeat =
                |at: &usize| sides[..*at].iter().any(|earlier| earlier.1 == sides[*at].1);
            let repeat = (0..sides.len()).rev().find(is_repeat);
            sides.remove(repeat.unwrap_or(most));
        }
    }

    pub(super) fn to_desync(&self) -> Desync {
        let values: Vec<_> = self.sides.iter().map(checked_value).collect();
        let part = first_difference(
            &Vec::from_iter(values.iter().map(|side| &side.value)),
            self.tolerance,
        );
        build!(Desync {
            key: self.key.clone(),
            tick: self.tick,
            part: part.unwrap_or_default(),
            values,
            rematch: (self.rematch > 0).then(|| self.rematch.saturating_add(1)),
            healed: self.healed
        })
    }
}

pub(super) fn checked_value((game, value): &(Game, Canonical)) -> CheckedValue {
    let editor = game.editor.to_string();
    build!(CheckedValue { editor, name: game.name.clone(), value: value.to_value() })
}

/// A JSON pointer to the first place at which any two of `values` differ by more than `tolerance`.
pub(crate) fn first_difference(values: &[&Value], tolerance: f64) -> Option<String> {
    let (first, rest) = values.split_first()?;
    let from_first = rest.iter().find_map(|other| difference(first, other, tolerance));
    from_first.or_else(|| first_difference(rest, tolerance))
}

fn difference(a: &Value, b: &Value, tolerance: f64) -> Option<String> {
    let within = |name: &str, a: Option<&Value>, b: Option<&Value>| {
        let rest = a.zip(b).map_or(Some(String::new()), |(a, b)| difference(a, b, tolerance))?;
        Some(format!("/{}{rest}", name.replace('~', "~0").replace('/', "~1")))
    };
    let is_near = |(a, b): (f64, f64)| tolerance > 0.0 && (a - b).abs() <= tolerance;
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            (0..a.len().max(b.len())).find_map(|at| within(&at.to_string(), a.get(at), b.get(at)))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().chain(b.keys()).find_map(|key| within(key, a.get(key), b.get(key)))
        }
        _ if a == b || a.as_f64().zip(b.as_f64()).is_some_and(is_near) => None,
        _ => Some(String::new()),
    }
}

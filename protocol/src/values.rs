//! What games show and check: watched values, which are never judged, and desyncs.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The `values` notification. A key keeps its value until the next play.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Values {
    /// The frame that they belong to.
    pub frame: Option<u64>,
    /// Those that have changed.
    pub values: BTreeMap<String, Value>,
    /// The frames that the game draws in a second.
    pub fps: Option<f64>,
    /// Which of the editor's several games this is, from 1.
    pub game: Option<u8>,
}

/// The `checks` notification: values that must be equal in every game that sends their key and tick.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Checks {
    /// Each key, tick and value.
    pub checks: Vec<(String, u64, Value)>,
    /// By key: how far two games' numbers may lie apart and still count as equal.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tolerances: BTreeMap<String, f64>,
    /// How many the bridge has had no room for since its last notification.
    pub dropped: u64,
    /// Which of the editor's several games this is, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<u8>,
}

/// The first tick of a play on which two games differ in one key. Its `Display` says where and how.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Desync {
    /// What was checked.
    pub key: String,
    /// The game's own number for that moment.
    pub tick: u64,
    /// What each game had.
    pub values: Vec<CheckedValue>,
    /// The first place within the values at which they differ, as a JSON pointer.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub part: String,
    /// Which match of the play it is in, from 1, unless that is the first.
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub rematch: Option<u32>,
    /// The tick from which the games have agreed again, if they do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub healed: Option<u64>,
}

/// One game's side of a [`Desync`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckedValue {
    /// The editor's id.
    pub editor: String,
    /// Its label, followed by `#2` for its second game.
    pub name: String,
    /// The whole value.
    pub value: Value,
}

/// What came of a play's checks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckCounts {
    /// Those that were compared with another game's.
    pub compared: u64,
    /// Those whose key and tick no other game has sent, so far.
    pub alone: u64,
    /// Those that came too late or past a limit, and were never compared.
    pub dropped: u64,
    /// Ticks that differed when the play ended, and that a rollback might yet have corrected.
    pub unconfirmed: u64,
}

/// The characters of one value in a sentence.
const SHOWN: usize = 80;

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} differs on tick {}", self.key, self.part, self.tick)?;
        if let Some(number) = self.rematch {
            write!(f, " of match {number}")?;
        }
        let mut camps: Vec<(Option<&Value>, Vec<&str>)> = Vec::new();
        for CheckedValue { name, value, .. } in &self.values {
            let part = value.pointer(&self.part);
            match camps.iter_mut().find(|(held, _)| *held == part) {
                Some((_, names)) => names.push(name),
                None => camps.push((part, vec![name])),
            }
        }
        // The odd one out comes first, since a narrow screen cuts the end.
        camps.sort_by_key(|(_, names)| names.len());
        for (index, (part, names)) in camps.iter().enumerate() {
            let mut part = part.map_or("nothing".to_owned(), Value::to_string);
            crate::text::shorten(&mut part, SHOWN);
            f.write_str(if index == 0 { ": " } else { ", " })?;
            match names[..] {
                [name] => write!(f, "{name} has {part}"),
                [first, second] => write!(f, "{first} and {second} have {part}"),
                _ => write!(f, "{} and others have {part}", names[0]),
            }?;
        }
        Ok(())
    }
}

impl fmt::Display for CheckCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.compared == 1 { "check" } else { "checks" };
        write!(f, "{} {noun} compared", self.compared)?;
        let rest = [
            (self.alone, "sent by one game only"),
            (self.dropped, "too late or past a limit"),
            (self.unconfirmed, "still open to correction at the end"),
        ];
        for (count, what) in rest.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, ", {count} {what}")?;
        }
        Ok(())
    }
}

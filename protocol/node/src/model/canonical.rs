//! One spelling for each value, so that equal values from GDScript, C# and Rust are equal texts.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

/// What is nested deeper becomes a string, since a status document with it must stay readable.
const DEPTH: usize = 32;
/// Bytes that are shown of a value that is too long.
const START_BYTES: usize = 120;

/// A value as JSON text, with sorted keys and normalised numbers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Canonical(Box<str>);

impl Canonical {
    /// Past `most_bytes`, a value is replaced by its start and its hash, which still tell it apart.
    pub(crate) fn new(mut value: Value, most_bytes: usize) -> Self {
        normalize(&mut value, 0);
        let text = value.to_string();
        if text.len() <= most_bytes {
            return Self(text.into());
        }
        let start = &text[..text.floor_char_boundary(START_BYTES)];
        let hash = xxh3_128(text.as_bytes());
        let summary = format!("{start}… ({} bytes, hash {hash:032x})", text.len());
        Self(Value::from(summary).to_string().into())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The value. A peer may have sent any text, which then reads as a string.
    pub(crate) fn to_value(&self) -> Value {
        let mut value = serde_json::from_str(&self.0).unwrap_or_else(|_| Value::from(&*self.0));
        normalize(&mut value, 0);
        value
    }
}

fn normalize(value: &mut Value, depth: usize) {
    match value {
        Value::Array(_) | Value::Object(_) if depth == DEPTH => *value = value.to_string().into(),
        Value::Array(items) => {
            for item in items.iter_mut() {
                normalize(item, depth + 1);
            }
        }
        Value::Object(fields) => {
            fields.sort_keys();
            for field in fields.values_mut() {
                normalize(field, depth + 1);
            }
        }
        Value::Number(number) if number.is_f64() => {
            *value = normalize_float(number.as_f64().unwrap_or_default());
        }
        _ => {}
    }
}

/// Whole numbers are integers. A single-precision number has its shortest spelling, so that 0.1 is
/// the same whether or not a language has widened it.
fn normalize_float(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < i64::MAX as f64 {
        return (number as i64).into();
    }
    let single = number as f32;
    let shortest = (f64::from(single) == number).then(|| single.to_string().parse().ok());
    shortest.flatten().unwrap_or(number).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Canonical {
        Canonical::new(serde_json::from_str(text).unwrap(), 1024)
    }

    #[test]
    fn what_each_language_writes_for_one_value_is_equal() {
        for spellings in [
            ["1", "1.0", "1E+0"],
            ["0", "-0.0", "-0"],
            ["0.1", "0.10000000149011612", "0.100000001490116119"],
            ["1000000000000000000", "1e18", "1.0E+18"],
            [r#"{"b":[2.0],"a":"é"}"#, r#"{"a":"\u00e9","b":[2]}"#, r#"{ "a": "é", "b": [2] }"#],
        ] {
            assert!(spellings.iter().all(|text| read(text) == read(spellings[0])), "{spellings:?}");
        }
    }

    #[test]
    fn neighbouring_numbers_stay_apart() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let single = (rng.f32() - 0.5) * 10f32.powi(rng.i32(-20..30));
            let double = f64::from(single) * rng.f64();
            let new = |number: f64| Canonical::new(json!(number), 1024);
            assert_ne!(new(single.into()), new(single.next_up().into()));
            assert_ne!(new(double), new(double.next_up()));
        }
        assert_ne!(read("9007199254740993"), read("9007199254740992"));
        assert_ne!(read("1"), read("\"1\""));
    }

    #[test]
    fn a_long_value_is_short_and_still_differs_at_its_end() {
        let long = |last: &str| Canonical::new(json!("\u{1}".repeat(5000) + last), 1024);
        assert!(long("a").len() <= 1024);
        assert_eq!(long("a"), long("a"));
        assert_ne!(long("a"), long("b"));
    }

    #[test]
    fn a_peers_deep_or_broken_text_reads_as_a_shallow_value() {
        let deep = Canonical(("[".repeat(120) + &"]".repeat(120)).into()).to_value();
        assert!(deep.pointer(&"/0".repeat(DEPTH)).is_some_and(Value::is_string));
        assert_eq!(Canonical("{".into()).to_value(), json!("{"));
    }
}

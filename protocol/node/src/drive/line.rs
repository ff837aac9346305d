//! A command as a line of a scenario.

use std::fmt;

use playsync_protocol::text::printable;
use serde_json::Value;

use super::command::{Command, Test, Verb};

#[derive(Default)]
struct Words(Vec<String>);

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = Words::default();
        let who = &self.who;
        match &self.verb {
            Verb::Press { input, for_ms, frames } => {
                line.add(["press", who, input]);
                line.flag("--for", for_ms.map(time)).flag("--frames", *frames)
            }
            Verb::Hold { input } => line.add(["hold", who, input]),
            Verb::Release { input } => line.add(["release", who]).add(input),
            Verb::Click { target } => line.add(["click", who, target]),
            Verb::Type { text, into, variable } => {
                line.add(["type", who]).add(variable.is_none().then_some(text));
                line.flag("--env", variable.as_ref()).flag("--into", into.as_ref())
            }
            Verb::Tree { target } => line.add(["tree", who]).add(target),
            Verb::Get { what } => line.add(["get", who, what]),
            Verb::Call { target, method, args } => {
                line.add(["call", who, &format!("{target}:{method}")]).add(args.iter().map(word))
            }
            Verb::Expect { what, test, tolerance } => {
                line.add(["expect", who]).add(what).test(test);
                line.flag("--tolerance", (*tolerance > 0.0).then_some(tolerance))
            }
            Verb::Wait { for_ms, frames } => {
                line.add(["wait"]).add(for_ms.map(time)).flag("--frames", *frames)
            }
            Verb::Shot { out } => line.add(["shot", who]).flag("--out", Some(out.display())),
            Verb::Mirror { .. } if who.is_empty() => line.add(["mirror", "--off"]),
            Verb::Mirror { to } => line.add(["mirror", who]).flag("--to", to.as_ref()),
            Verb::Monkey { seed, for_ms, inputs } => {
                line.add(["monkey", who]).flag("--seed", Some(seed));
                line.flag("--for", for_ms.map(time));
                line.flag("--inputs", (!inputs.is_empty()).then(|| inputs.join(",")))
            }
        };
        line.flag("--within", self.within_ms.map(time));
        f.write_str(&printable(&shell_words::join(line.0)))
    }
}

impl Words {
    fn add(&mut self, words: impl IntoIterator<Item: ToString>) -> &mut Self {
        self.0.extend(words.into_iter().map(|word| word.to_string()));
        self
    }

    fn flag(&mut self, name: &str, value: Option<impl ToString>) -> &mut Self {
        self.add(value.is_some().then_some(name)).add(value)
    }

    fn test(&mut self, test: &Test) -> &mut Self {
        match test {
            Test::Is(value) => self.flag("--is", Some(word(value))),
            Test::Not(value) => self.flag("--not", Some(word(value))),
            Test::Above(number) => self.flag("--above", Some(number)),
            Test::Below(number) => self.flag("--below", Some(number)),
            Test::Contains(value) => self.flag("--contains", Some(word(value))),
            Test::Same => self.add(["--same"]),
            Test::Text(text) => self.flag("--text", Some(text)),
            Test::Log(text) => self.flag("--log", Some(text)),
            Test::There => self,
            Test::Gone => self.add(["--gone"]),
        }
    }
}

/// A word of a command as a value: JSON, or else text.
pub fn value(word: &str) -> Value {
    serde_json::from_str(word).unwrap_or_else(|_| word.into())
}

/// The word that [`value`] reads as `given`.
fn word(given: &Value) -> String {
    given
        .as_str()
        .filter(|text| value(text) == *given)
        .map_or_else(|| given.to_string(), Into::into)
}

/// Milliseconds as a command gives them.
pub(super) fn time(millis: u64) -> String {
    match millis {
        ..1000 => format!("{millis}ms"),
        _ => format!("{}s", millis as f64 / 1000.0),
    }
}

//! The texts that have gone into secret fields, which no message, scenario or recording may quote.

use std::collections::BTreeSet;

use playsync_protocol::limits;
use serde_json::Value;

use super::command::{Command, Test, Verb};

pub(super) const HIDDEN: &str = "(secret)";
/// A shorter text is part of too many others.
const SHORTEST_BYTES: usize = 4;

#[derive(Default)]
pub(super) struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Takes the text of a command that a game has said is about a secret field.
    pub(super) fn learn(&mut self, verb: &Verb) {
        let text = match verb {
            Verb::Type { text, .. } => Some(text.clone()),
            // What comes before it names a property or a signal.
            verb => (verb.values().last().filter(|value| !value.is_boolean()).map(text_of))
                .filter(|text| text.len() >= SHORTEST_BYTES),
        };
        if self.0.len() < limits::SEEN_TARGETS {
            self.0.extend(text.filter(|text| !text.is_empty()));
        }
    }

    pub(super) fn are_in(&self, values: &[Value]) -> bool {
        values.iter().any(|value| {
            let json = value.to_string();
            self.0.contains(&text_of(value))
                || (self.0.iter().filter(|secret| secret.len() >= SHORTEST_BYTES))
                    .any(|secret| json.contains(&escaped(secret)))
        })
    }

    /// Takes them out of `message`, and `others` too.
    pub(super) fn hide(&self, message: &mut String, others: &[Value]) {
        let known = self.0.iter().map(|secret| escaped(secret));
        for secret in known.chain(others.iter().map(Value::to_string)) {
            *message = message.replace(&secret, HIDDEN);
        }
    }
}

impl Verb {
    /// What a `call` passes, or an `expect` compares with.
    pub(super) fn values(&self) -> Vec<Value> {
        match self {
            Self::Call { args, .. } => args.clone(),
            Self::Expect { test, .. } => match test {
                Test::Is(value) | Test::Not(value) | Test::Contains(value) => vec![value.clone()],
                Test::Text(text) | Test::Log(text) => vec![text.clone().into()],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}

impl Command {
    /// Its line without its [values](Verb::values).
    pub(super) fn veiled(&self) -> String {
        const VEIL: &str = "…";
        let mut command = self.clone();
        match &mut command.verb {
            Verb::Call { args, .. } => args.fill(VEIL.into()),
            Verb::Expect { test, .. } => match test {
                Test::Is(value) | Test::Not(value) | Test::Contains(value) => *value = VEIL.into(),
                Test::Text(text) | Test::Log(text) => *text = VEIL.into(),
                _ => {}
            },
            _ => {}
        }
        command.to_string()
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// As it stands between the quotes of a JSON string.
fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

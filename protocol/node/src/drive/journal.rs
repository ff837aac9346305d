//! What was done in the latest play, by hand or by command, and the scenario that repeats it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::drive::{Act, Hand};
use playsync_protocol::limits;
use serde_json::Value;

use super::command::{Command, Test, Verb};
use crate::Time;

/// A shorter gap is the time that a command takes.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
/// A longer one is time for thought.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A click waits for its own target. This much is left for what another game's user did before it.
const BEFORE_A_CLICK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Journal {
    entries: Vec<Entry>,
    dropped: u64,
    /// How often its lines have changed.
    pub changes: u64,
    /// The conditions that were last waited for, by game and key.
    conditions: BTreeMap<(String, String), Value>,
}

struct Entry {
    began: Time,
    ended: Time,
    line: Line,
    /// For an input that went down by hand: the frame on which it did.
    frame: Option<u64>,
}

pub(super) enum Line {
    Drive(Command),
    Other(String),
}

impl Journal {
    pub(super) fn add(&mut self, began: Time, ended: Time, line: Line) {
        self.push(Entry { began, ended, line, frame: None });
    }

    /// Adds what the user did in the game `label`, and by mirroring in all of `who`.
    pub(super) fn add_hand(&mut self, now: Time, label: &str, who: &str, hand: Hand) {
        let verb = match hand.act {
            Act::Click { target } => Verb::Click { target },
            Act::Hold { input } => Verb::Hold { input: input.to_string() },
            Act::Release { input } => Verb::Release { input: input.map(|input| input.to_string()) },
            Act::Type { text, into } => Verb::Type { text, into, variable: None },
            _ => return,
        };
        let command = Command::new(who, if hand.secret { without_secret(verb) } else { verb });
        if self.entries.last_mut().is_some_and(|last| last.absorb(now, hand.frame, &command)) {
            self.changes += 1;
            return;
        }
        for (what, value) in hand.when.into_iter().take(4) {
            let key = (label.to_owned(), what.clone());
            let before = self.conditions.get(&key).cloned().unwrap_or(Value::from(0));
            if before != value && self.entries.len() < limits::SCENARIO_LINES {
                self.conditions.insert(key, value.clone());
                let expect =
                    Verb::Expect { what: Some(what), test: Test::Is(value), tolerance: 0.0 };
                // The others may still be loading.
                let expect = Command { within_ms: Some(30_000), ..Command::new(label, expect) };
                self.add(now, now, Line::Drive(expect));
            }
        }
        self.push(Entry { began: now, ended: now, line: Line::Drive(command), frame: hand.frame });
    }

    /// The scenario's lines. There are none if nothing was done.
    pub(super) fn lines(&self) -> Vec<String> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|entry| entry.began);
        let mut lines = Vec::new();
        let mut held = BTreeSet::new();
        let mut last_input: Option<&Entry> = None;
        let mut last_ended = None;
        for entry in entries {
            let gap = last_ended.map_or(Duration::ZERO, |ended| entry.began.since(ended));
            let wait = match entry.verb() {
                _ if !held.is_empty() => gap,
                Some(Verb::Expect { .. }) => Duration::ZERO,
                Some(Verb::Click { .. } | Verb::Type { .. }) => match last_input {
                    Some(last) if last.who() != entry.who() => {
                        entry.began.since(last.ended).min(BEFORE_A_CLICK)
                    }
                    _ => Duration::ZERO,
                },
                _ => gap.min(LONGEST_WAIT),
            };
            if wait >= SHORTEST_WAIT || !held.is_empty() && !wait.is_zero() {
                let for_ms = Some((wait.as_millis() as u64).next_multiple_of(10));
                lines.push(Command::new("", Verb::Wait { for_ms, frames: None }).to_string());
            }
            match entry.verb() {
                Some(Verb::Hold { input }) => _ = held.insert((entry.who(), input)),
                Some(Verb::Release { input }) => held.retain(|(who, down)| {
                    *who != entry.who() || input.as_ref().is_some_and(|up| up != *down)
                }),
                _ => {}
            }
            lines.extend(entry.lines());
            last_ended = last_ended.max(Some(entry.ended));
            if !matches!(entry.verb(), Some(Verb::Expect { .. })) {
                last_input = Some(entry);
            }
        }
        for (who, input) in held {
            let release = Verb::Release { input: Some(input.clone()) };
            lines.push(Command::new(who.unwrap_or_default(), release).to_string());
        }
        if self.dropped > 0 {
            lines.push(format!(
                "# {} later inputs were past the limit, and are left out",
                self.dropped
            ));
        }
        lines
    }

    /// Each entry may need a wait before it.
    fn push(&mut self, entry: Entry) {
        self.changes += 1;
        match self.entries.len() < limits::SCENARIO_LINES * 2 / 5 {
            true => self.entries.push(entry),
            false => self.dropped += 1,
        }
    }
}

impl Entry {
    fn verb(&self) -> Option<&Verb> {
        let Line::Drive(command) = &self.line else { return None };
        Some(&command.verb)
    }

    fn who(&self) -> Option<&str> {
        let Line::Drive(command) = &self.line else { return None };
        Some(&command.who)
    }

    /// Takes in the `next` command if it completes this one, and says whether it has.
    fn absorb(&mut self, now: Time, frame: Option<u64>, next: &Command) -> bool {
        let Line::Drive(command) = &mut self.line else { return false };
        command.verb = match (&command.verb, &next.verb) {
            _ if command.who != next.who => return false,
            (Verb::Type { into: field, .. }, Verb::Type { into: Some(into), .. })
                if field.as_ref() == Some(into) =>
            {
                next.verb.clone()
            }
            (Verb::Hold { input }, Verb::Release { input: Some(released) })
                if input == released =>
            {
                let Some((down, up)) = self.frame.zip(frame) else { return false };
                let frames = Some(up.saturating_sub(down).clamp(1, limits::STEP_FRAMES));
                Verb::Press { input: input.clone(), for_ms: None, frames }
            }
            _ => return false,
        };
        self.ended = now;
        true
    }

    /// A line of a scenario cannot hold a line break, so Enter is pressed for each.
    fn lines(&self) -> Vec<String> {
        let command = match &self.line {
            Line::Other(text) => return vec![text.clone()],
            Line::Drive(command) => command,
        };
        let Verb::Type { text, into, variable: None } = &command.verb else {
            return vec![command.to_string()];
        };
        let mut into = into.clone();
        let enter = Verb::Press { input: "key:Enter".to_owned(), for_ms: None, frames: None };
        let typed = text.split('\n').map(|text| Verb::Type {
            text: text.into(),
            into: into.take(),
            variable: None,
        });
        let verbs = typed.flat_map(|typed| [enter.clone(), typed]).skip(1);
        verbs.map(|verb| Command { verb, ..command.clone() }.to_string()).collect()
    }
}

/// Puts a variable that is named after its field in place of a typed text.
pub(super) fn without_secret(verb: Verb) -> Verb {
    let Verb::Type { into, variable, .. } = verb else { return verb };
    let field = into.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or("text");
    let field = field.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let variable =
        variable.or(Some(format!("SECRET_{}", field.trim_matches('_').to_ascii_uppercase())));
    Verb::Type { text: String::new(), into, variable }
}

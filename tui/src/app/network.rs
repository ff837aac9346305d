//! Changing a player's network: the choices, and figures that are typed.

use playsync_protocol::network::{Conditions, NetworkChange, OneWay, parse_bandwidth};
use playsync_protocol::status::EditorStatus;

use super::dialog::{Choice, Effect, Question, Wanted};
use crate::Command;

pub(super) const HINT: &str =
    "A delay each way, then jitter, loss, a cap: 100, or 40ms 10ms 2% down 256kbit.";
const NO_FIGURE: &str =
    "neither a time, such as 40ms, nor a loss, such as 2%, nor a cap, such as 256kbit";

impl Question {
    pub(super) fn network(name: &str, editor: &EditorStatus) -> Self {
        let set =
            |key, label: &str, to| Choice::new(key, label, Effect::Send(command(&editor.id, to)));
        let mut choices = Vec::new();
        for (key, (name, conditions)) in ('1'..='9').zip(Conditions::PRESETS) {
            choices.push(set(key, &format!("{name:10} {conditions}"), *conditions));
        }
        let typed = Effect::Prompt(Wanted::Network(editor.id.clone()));
        choices.push(Choice::new('d', "type a delay, jitter and loss", typed));
        let now = editor.network.unwrap_or_default().conditions;
        let mut cut = now;
        cut.cut = true;
        choices.push(set('x', "cut", cut));
        choices.push(set('0', "clear", Conditions::default()));
        let text = format!("Now {now}. Each figure is for one way.");
        Self { title: format!("The network of {name}"), text, choices }
    }
}

pub(super) fn command(editor: &str, conditions: Conditions) -> Command {
    Command::Network(NetworkChange::to(editor.to_owned(), conditions))
}

/// Reads figures for both directions, and then those that follow `up` or `down`.
pub(super) fn parse(text: &str) -> Result<Conditions, String> {
    let mut text = text.to_lowercase();
    for unit in ["ms", "s", "%", "kb", "mb"] {
        text = text.replace(&format!(" {unit}"), unit);
    }
    let words: Vec<_> = text.split_whitespace().collect();
    let mut conditions = Conditions::default();
    for part in words.chunk_by(|_, next| !["up", "down"].contains(next)) {
        match part {
            ["up", words @ ..] => conditions.up = figures(words)?,
            ["down", words @ ..] => conditions.down = figures(words)?,
            words => conditions = conditions.with(figures(words)?),
        }
    }
    conditions.check().map(|()| conditions)
}

/// Reads a delay, a jitter, a loss and a cap. A number without a unit is milliseconds.
fn figures(words: &[&str]) -> Result<OneWay, String> {
    let mut figures = OneWay::default();
    let mut times = Vec::new();
    let mut losses = Vec::new();
    for word in words {
        let (number, unit) = word.split_at(word.trim_end_matches(['m', 's', '%']).len());
        match (number.parse::<f64>(), unit) {
            (Ok(ms), "" | "ms") => times.push(ms),
            (Ok(seconds), "s") => times.push(seconds * 1000.0),
            (Ok(percent), "%") => losses.push(percent),
            _ if *word == "cut" => figures.cut = true,
            _ if let Ok(kbps) = parse_bandwidth(word) => figures.bandwidth_kbps = Some(kbps),
            _ => return Err(format!("`{word}` is {NO_FIGURE}")),
        }
    }
    if times.len() > 2 || losses.len() > 1 {
        return Err("give at most a delay, a jitter and a loss with its %".to_owned());
    }
    figures.delay_ms = times.first().copied();
    figures.jitter_ms = times.get(1).copied();
    figures.loss = losses.first().copied();
    Ok(figures)
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_after_up_or_down_are_for_that_direction() {
        let shown = super::parse("40 ms up 5% down 2 mbit").unwrap().to_string();
        assert_eq!(shown, "up 40 ms, 5% loss; down 40 ms, 2000 kbit/s");
    }
}

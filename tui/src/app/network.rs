//! Changing a player's network: the choices, and figures that are typed.

use playsync_protocol::network::{Conditions, NetworkChange};
use playsync_protocol::status::EditorStatus;

use super::dialog::{Choice, Effect, Question, Wanted};
use crate::Command;

pub(super) const HINT: &str =
    "A delay each way, then jitter and loss if you like: 100, or 40ms 10ms 2%.";
const NO_FIGURE: &str = "neither a time, such as 40ms, nor a loss, such as 2%";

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

/// Reads a delay, a jitter and a loss. A number without a unit is milliseconds.
pub(super) fn parse(text: &str) -> Result<Conditions, String> {
    let text = text.to_lowercase().replace(" ms", "ms").replace(" s", "s").replace(" %", "%");
    let mut times = Vec::new();
    let mut losses = Vec::new();
    for word in text.split_whitespace() {
        let (number, unit) = word.split_at(word.trim_end_matches(['m', 's', '%']).len());
        match (number.parse::<f64>(), unit) {
            (Ok(ms), "" | "ms") => times.push(ms),
            (Ok(seconds), "s") => times.push(seconds * 1000.0),
            (Ok(percent), "%") => losses.push(percent),
            _ => return Err(format!("`{word}` is {NO_FIGURE}")),
        }
    }
    if times.len() > 2 || losses.len() > 1 {
        return Err("give at most a delay, a jitter and a loss with its %".to_owned());
    }
    let figure = |list: &[f64], index: usize| list.get(index).copied().unwrap_or(0.0);
    let conditions = Conditions::new(figure(&times, 0), figure(&times, 1), figure(&losses, 0));
    conditions.check().map(|()| conditions)
}

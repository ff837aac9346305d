//! What is laid over a page, and takes its keys until it is answered.

use crossterm::event::KeyCode;
use playsync_protocol::api::Lead;
use playsync_protocol::{Action as Verb, NodeId, limits};

use super::{Action, App, network};
use crate::Command;

#[derive(Debug)]
pub(crate) enum Dialog {
    Help,
    Question(Question),
    Prompt(Prompt),
    /// A pairing under way: `joining` with another's code, or showing our own once it is known.
    Pairing {
        joining: bool,
        code: Option<String>,
    },
}

/// A choice between keys. Enter chooses nothing, so that no habit quits an editor.
#[derive(Debug)]
pub(crate) struct Question {
    pub(crate) title: String,
    pub(crate) text: String,
    pub(crate) choices: Vec<Choice>,
}

#[derive(Debug)]
pub(crate) struct Choice {
    pub(crate) key: char,
    pub(crate) label: String,
    /// Fixed when the question is asked, whatever moves meanwhile.
    pub(super) effect: Effect,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a dialog has a few")]
pub(super) enum Effect {
    Send(Command),
    Prompt(Wanted),
    CloseDashboard,
}

/// A line to type.
#[derive(Debug)]
pub(crate) struct Prompt {
    wanted: Wanted,
    pub(crate) text: String,
    pub(crate) error: Option<String>,
}

#[derive(Debug, Clone)]
pub(super) enum Wanted {
    Frames,
    Editor,
    Code,
    Fingerprint,
    /// For the editor with this id.
    Network(String),
}

impl Choice {
    pub(super) fn new(key: char, label: impl Into<String>, effect: Effect) -> Self {
        Self { key, label: label.into(), effect }
    }
}

impl Question {
    pub(super) fn closes(&self) -> bool {
        self.choices.iter().any(|choice| matches!(choice.effect, Effect::CloseDashboard))
    }
}

impl Prompt {
    pub(super) fn new(wanted: Wanted) -> Self {
        Self { wanted, text: String::new(), error: None }
    }

    pub(crate) fn title_and_hint(&self) -> (&'static str, &'static str) {
        match self.wanted {
            Wanted::Frames => ("Step", "How many frames?"),
            Wanted::Editor => ("Launch", "A name from playsync.toml, or NAME@NODE."),
            Wanted::Code => ("Pair", "The code that the other machine shows."),
            Wanted::Fingerprint => ("Trust", "What `playsync id` prints on the other machine."),
            Wanted::Network(_) => ("Network", network::HINT),
        }
    }
}

impl App {
    pub(super) fn answer(&mut self, key: KeyCode) {
        let Some(dialog) = self.dialog.take() else { return };
        match (dialog, key) {
            (Dialog::Help, _) => self.scroll_help(key),
            (Dialog::Pairing { .. }, KeyCode::Esc) => self.commands.push(Command::CancelPairing),
            (_, KeyCode::Esc) | (Dialog::Question(_), KeyCode::Char('n')) => {}
            (Dialog::Question(question), KeyCode::Char(key)) => {
                let choice = question.choices.iter().find(|choice| choice.key == key);
                match choice.map(|choice| &choice.effect) {
                    Some(Effect::Send(command)) => self.send(command.clone()),
                    Some(Effect::Prompt(wanted)) => self.prompt(wanted.clone()),
                    Some(Effect::CloseDashboard) => self.closed = true,
                    None => self.dialog = Some(Dialog::Question(question)),
                }
            }
            (Dialog::Prompt(prompt), KeyCode::Enter) => {
                if let Err(error) = self.submit(&prompt.wanted, prompt.text.trim()) {
                    self.dialog = Some(Dialog::Prompt(Prompt { error: Some(error), ..prompt }));
                }
            }
            (dialog, _) => self.dialog = Some(dialog),
        }
    }

    /// Any other key closes the help, and does nothing else.
    fn scroll_help(&mut self, key: KeyCode) {
        let lines = match Action::of_key(key) {
            Some(Action::Shift(lines)) => lines,
            Some(Action::ShiftPage(screens)) => screens * 10,
            _ => return,
        };
        self.scroll.help.update(|top| top.saturating_add_signed(lines));
        self.dialog = Some(Dialog::Help);
    }

    fn submit(&mut self, wanted: &Wanted, text: &str) -> Result<(), String> {
        match wanted {
            _ if text.is_empty() => return Err("type it first, or press esc".to_owned()),
            Wanted::Frames => {
                let most = limits::STEP_FRAMES;
                let frames = text.parse().ok().filter(|frames| (1..=most).contains(frames));
                let mut lead = Lead::new(Verb::Step);
                lead.frames = Some(frames.ok_or(format!("give a number from 1 to {most}"))?);
                self.lead(lead);
            }
            Wanted::Editor => self.send(Command::Launch { editor: text.to_owned() }),
            Wanted::Network(editor) => self.send(network::command(editor, network::parse(text)?)),
            Wanted::Code => self.pair(Some(text.to_owned())),
            Wanted::Fingerprint => {
                let id = text.parse::<NodeId>().map_err(|error| error.to_string())?;
                self.send(Command::TrustAdd(id));
            }
        }
        Ok(())
    }
}

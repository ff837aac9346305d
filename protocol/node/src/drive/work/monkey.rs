//! `monkey`: random play. A seed and a game's name decide that game's input.
//!
//! It uses the game's own actions and never the mouse or the interface's keys, so it reaches no
//! button that quits or opens a link.

use std::time::Duration;

use playsync_protocol::EditorState;
use playsync_protocol::drive::{Act, Input, InputKind, MissKind};
use serde::Deserialize;

use super::{Next, RETRY, Turn};
use crate::Time;
use crate::drive::misses::explain;
use crate::model::digest;

/// An action with one of these words in its name may leave the game, or the match.
const LEAVING_WORDS: &[&str] = &[
    "quit",
    "exit",
    "close",
    "leave",
    "disconnect",
    "esc",
    "escape",
    "cancel",
    "menu",
    "pause",
    "fullscreen",
    "screenshot",
    "console",
    "link",
    "url",
    "website",
    "discord",
    "help",
    "ui",
];
const LEAVING_KEYS: &[&str] = &["Escape", "Alt+F4", "Ctrl+Q", "Command+Q", "Meta+Q", "Ctrl+W"];
/// For a game that has no actions of its own.
const ARROWS: [&str; 4] = ["ui_left", "ui_right", "ui_up", "ui_down"];
const LONGEST_PRESS: u64 = 24;

pub(in crate::drive) struct Monkey {
    seed: u64,
    length: Option<Duration>,
    /// What the user has named, in place of the game's actions.
    inputs: Vec<Input>,
    began: Option<Time>,
    players: Vec<Player>,
    /// The same for all, so that no game waits for another.
    rhythm: fastrand::Rng,
    beat: Beat,
}

struct Player {
    rng: fastrand::Rng,
    inputs: Vec<Input>,
    held: Option<Input>,
}

/// It holds one input, presses another meanwhile, and lets go.
#[derive(Clone, Copy, PartialEq)]
enum Beat {
    Hold,
    Press,
    Release,
}

#[derive(Deserialize)]
struct Action {
    name: String,
    #[serde(default)]
    keys: Vec<String>,
}

impl Monkey {
    pub(super) fn new(seed: u64, length: Option<Duration>, inputs: Vec<Input>) -> Self {
        let rhythm = fastrand::Rng::with_seed(seed);
        Self { seed, length, inputs, began: None, players: Vec::new(), rhythm, beat: Beat::Hold }
    }

    pub(super) fn is_endless(&self) -> bool {
        self.length.is_none()
    }

    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        if self.began.is_none() {
            if turn.is_first() || turn.seats.iter().any(|seat| seat.miss().is_some()) {
                let act = if self.inputs.is_empty() {
                    Act::Actions
                } else {
                    Act::Release { input: None }
                };
                return match turn.is_late && !turn.is_first() {
                    true => Next::Failed("the games have not finished loading".to_owned()),
                    false => {
                        turn.ask_all(if turn.is_first() { Duration::ZERO } else { RETRY }, &act)
                    }
                };
            }
            self.seat_players(turn);
        }
        for (seat, player) in turn.seats.iter().zip(&self.players) {
            if let Some(miss) = seat.miss().filter(|miss| miss.why != MissKind::Loading) {
                let names = Vec::from_iter(player.inputs.iter().map(Input::to_string)).join(",");
                return Next::Failed(format!("{}: {}", seat.game.label, explain(&names, miss)));
            }
        }
        let is_over =
            self.began.zip(self.length).is_some_and(|(at, length)| turn.now >= at + length);
        if is_over && self.beat == Beat::Hold {
            return Next::Done;
        }
        // A paused game would queue up presses without end.
        let is_paused = |seat: &super::Seat| turn.roster.state(&seat.game) == EditorState::Paused;
        if self.beat == Beat::Hold && turn.seats.iter().any(is_paused) {
            return Next::Ask(RETRY, Vec::new());
        }
        let beat = self.beat;
        let frames = self.rhythm.u64(1..=LONGEST_PRESS);
        self.beat = match beat {
            Beat::Hold => Beat::Press,
            Beat::Press => Beat::Release,
            Beat::Release => Beat::Hold,
        };
        // A game that is between two scenes answers at once.
        let rest = if turn.seats.iter().any(|seat| seat.miss().is_some()) {
            RETRY
        } else {
            Duration::ZERO
        };
        turn.ask(rest, |at, seat| Some(seat.order(&self.players[at].act(beat, frames)?)))
    }

    fn seat_players(&mut self, turn: &Turn) {
        self.began = Some(turn.now);
        for seat in turn.seats.iter() {
            let mut inputs = self.inputs.clone();
            if inputs.is_empty() {
                let actions = seat.found().and_then(|list| Vec::deserialize(list).ok());
                inputs = harmless(actions.unwrap_or_default());
            }
            let rng = fastrand::Rng::with_seed(self.seed ^ digest(&seat.game.label));
            self.players.push(Player { rng, inputs, held: None });
        }
    }
}

impl Player {
    fn act(&mut self, beat: Beat, frames: u64) -> Option<Act> {
        let pick = self.rng.choice(&self.inputs)?.clone();
        match beat {
            Beat::Hold => {
                self.held = self.rng.bool().then_some(pick);
                Some(Act::Hold { input: self.held.clone()? })
            }
            Beat::Press => Some(Act::Press { input: pick, frames }),
            Beat::Release => Some(Act::Release { input: Some(self.held.take()?) }),
        }
    }
}

fn harmless(mut actions: Vec<Action>) -> Vec<Input> {
    actions.retain(|action| {
        let is_listed =
            |list: &[&str], text: &str| list.iter().any(|word| word.eq_ignore_ascii_case(text));
        !words(&action.name).any(|word| is_listed(LEAVING_WORDS, word))
            && !action.keys.iter().any(|key| is_listed(LEAVING_KEYS, key))
    });
    let mut names: Vec<_> = actions.iter().map(|action| action.name.as_str()).collect();
    names.sort_unstable();
    if names.is_empty() {
        names.extend(ARROWS);
    }
    names.into_iter().map(|name| Input::new(InputKind::Action, name)).collect()
}

/// The words of `quit_game`, `QuitGame` or `UI/Quit`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.split(|letter: char| !letter.is_ascii_alphabetic());
    let humps = parts.flat_map(|part| {
        part.as_bytes().chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()))
    });
    humps.filter_map(|word| str::from_utf8(word).ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn actions_that_may_quit_or_follow_a_link_are_left_alone() {
        let kept = |actions| {
            let inputs = harmless(serde_json::from_value(actions).unwrap());
            Vec::from_iter(inputs.iter().map(Input::to_string))
        };
        let actions = json!([
            {"name": "quit_game"}, {"name": "QuitGame"}, {"name": "UI/Submit"}, {"name": "open_url"},
            {"name": "back", "keys": ["Escape"]}, {"name": "equip"}, {"name": "build", "keys": ["B"]},
        ]);
        assert_eq!(kept(actions), ["build", "equip"]);
        assert_eq!(kept(json!([{"name": "exit"}])), ARROWS);
    }
}

//! What driving asks of the rest of the node, and what it tells it.

use std::collections::VecDeque;
use std::path::PathBuf;

use playsync_protocol::api::{Lead, RpcError};
use playsync_protocol::drive::{Act, Order};
use serde::Serialize;

use super::command::Driven;
use super::games::Game;
use crate::Time;
use crate::callers::Reply;
use crate::requests::{Named, Question};
use crate::supervisor::Ticket;

/// Something to do. Its result goes to [`Drive::handle_answer`](super::Drive::handle_answer).
#[derive(Debug)]
pub(crate) enum Errand {
    Ask(Game, Question),
    Request(Named),
    /// The result's value is the id of the command.
    Lead(Lead),
    Write(PathBuf, Vec<u8>),
}

#[derive(Debug)]
pub(crate) enum Output {
    Run(Ticket, Errand),
    Answer(Reply, Result<Driven, RpcError>),
    /// Read the project's `on_play`, if it has one.
    ReadOnPlay,
    /// A line for the consoles of this session's editors.
    Announce(String, String),
    Trace(Trace),
}

/// What has been done to the games, for the recording. It never holds a secret text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Trace {
    Input { at: Time, game: Game, frame: Option<u64>, act: Act, is_secret: bool, by: Source },
    StepBegan { file: String, line: u32, text: String },
    StepEnded { text: String, error: Option<String> },
}

/// Where an input came from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Hand,
    Command,
    Scenario,
    Mirror,
    Monkey,
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    pub outputs: VecDeque<Output>,
    last_ticket: Ticket,
}

impl Trace {
    pub(super) fn input(
        at: Time,
        game: &Game,
        frame: Option<u64>,
        act: &Act,
        is_secret: bool,
        by: Source,
    ) -> Self {
        let mut act = act.clone();
        if let Act::Type { text, .. } = &mut act
            && is_secret
        {
            text.clear();
        }
        Self::Input { at, game: game.clone(), frame, act, is_secret, by }
    }
}

impl Outbox {
    pub(super) fn run(&mut self, errand: Errand) -> Ticket {
        self.last_ticket += 1;
        self.outputs.push_back(Output::Run(self.last_ticket, errand));
        self.last_ticket
    }

    pub(super) fn order(&mut self, game: &Game, act: Act) -> Ticket {
        self.run(Errand::Ask(game.clone(), Question::Order(Order::new(game.number, act))))
    }

    pub(super) fn trace(&mut self, trace: Trace) {
        self.outputs.push_back(Output::Trace(trace));
    }
}

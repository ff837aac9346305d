//! A scenario that has been read, and how far it has come.
#![allow(missing_docs, reason = "docs/reference/driving.md describes the fields")]

use playsync_protocol::api::Lead;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::network::NetworkChange;
use playsync_protocol::status::ScenarioStatus;
use serde::{Deserialize, Serialize};

use super::command::{Command, Verb};
use super::games::Reach;
use crate::build::build;
use crate::session::Connection;
use crate::supervisor::api::{self, Terms};

/// The parameters of `scenario.run`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// As its user named it.
    pub file: String,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// From 1.
    pub line: u32,
    /// The line as it was written.
    pub text: String,
    pub deed: Deed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Drive(Command),
    Lead(Lead),
    Network(NetworkChange),
    Process(api::Verb, String, Terms),
}

/// The scenario of the latest play.
pub(super) struct ScenarioRun {
    pub scenario: Scenario,
    /// The `playsync run` that it must not outlive.
    pub owner: Option<Connection>,
    pub reach: Reach,
    /// The step that is under way, or at which it ended.
    pub at: usize,
    pub state: State,
}

#[derive(PartialEq)]
pub(super) enum State {
    Running,
    Passed,
    Failed(String),
    /// The play ended first.
    CutShort,
}

impl Step {
    /// The line before it has run, when any of its values may turn out to be secret.
    pub(super) fn announced(&self) -> String {
        match &self.deed {
            Deed::Drive(command) if !command.verb.values().is_empty() => command.veiled(),
            _ => self.shown(),
        }
    }

    /// The line, without what it types: whether that is secret is known only afterwards.
    pub(super) fn shown(&self) -> String {
        match &self.deed {
            Deed::Drive(Command { who, verb: Verb::Type { into, variable: None, .. }, .. }) => {
                let into =
                    into.as_deref().map(|field| format!(" --into {}", shell_words::quote(field)));
                format!("type {who} …{}", into.unwrap_or_default())
            }
            Deed::Drive(command @ Command { verb: Verb::Monkey { .. }, .. }) => command.to_string(),
            _ => self.text.clone(),
        }
    }
}

impl ScenarioRun {
    pub(super) fn new(scenario: Scenario, owner: Option<Connection>, reach: Reach) -> Self {
        Self { scenario, owner, reach, at: 0, state: State::Running }
    }

    pub(super) fn step(&self) -> Option<&Step> {
        self.scenario.steps.get(self.at)
    }

    /// The games that a timed `wait` is for: those of the next input, or else all. The others may
    /// be unable to start without that input, as when it presses Host.
    pub(super) fn waited_for(&self) -> &str {
        let mut rest = self.scenario.steps.iter().skip(self.at);
        let next = rest.find_map(|step| match &step.deed {
            Deed::Drive(command) if command.verb.is_input() => Some(command.who.as_str()),
            _ => None,
        });
        next.unwrap_or("all")
    }

    pub(super) fn status(&self) -> ScenarioStatus {
        build!(ScenarioStatus {
            file: self.scenario.file.clone(),
            line: self.step().map(|step| step.line),
            running: self.state == State::Running,
            passed: self.state == State::Passed
        })
    }

    pub(super) fn finding(&self) -> Option<Finding> {
        let State::Failed(why) = &self.state else { return None };
        let file = &self.scenario.file;
        let message = match self.step() {
            Some(step) => format!("{file}:{}: {}: {why}", step.line, step.shown()),
            None => why.clone(),
        };
        Some(build!(Finding {
            file: Some(file.clone()),
            line: self.step().map(|step| step.line),
            ..Finding::new(FindingKind::Scenario, message)
        }))
    }
}

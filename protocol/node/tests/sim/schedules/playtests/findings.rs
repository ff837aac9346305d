//! No error is lost or counted twice, in a play's findings or in its recordings.

use std::collections::BTreeMap;

use playsync_protocol::errors::ErrorKind;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::Status;

use super::secrets::{Consents, private, secret};
use super::{LEADER, are_paired};
use crate::world::World;

/// What has happened in one play.
#[derive(Default)]
pub(super) struct Truth {
    play: String,
    round: usize,
    /// How often each node had been started when it began.
    runs: Vec<u32>,
    /// How often each error has happened, by its text.
    errors: BTreeMap<String, Error>,
    /// Each line that reached its node, and that node.
    lines: Vec<(String, usize)>,
}

struct Error {
    editor: usize,
    count: u64,
    /// How many of those were sent to a node that was there.
    sent: u64,
}

impl Truth {
    pub(super) fn new(world: &World, round: usize) -> Self {
        let play = world.status(LEADER).session.play.unwrap().id;
        let runs = world.nodes.iter().map(|node| node.runs).collect();
        Self { play, round, runs, ..Self::default() }
    }

    /// Has one of two errors happen in a game that runs.
    pub(super) fn fail(&mut self, world: &mut World, number: usize) {
        let editor = &world.editors[number];
        if !editor.state.is_in_play() {
            return;
        }
        let which = world.rng.u8(..2);
        let text = format!("{} {}.{number}.{which}!", secret(editor.node), self.round);
        let error =
            self.errors.entry(text.clone()).or_insert(Error { editor: number, count: 0, sent: 0 });
        error.count += 1;
        error.sent = if editor.is_connected() { error.count } else { error.sent };
        world.trace(format_args!("editor {number} fails with {text}"));
        world.with_editor(number, |editor, _| editor.fail(&text));
    }

    pub(super) fn log(&mut self, world: &mut World, number: usize) {
        let editor = &world.editors[number];
        if editor.state.is_in_play() && editor.is_connected() {
            let text = format!("{} {}.{}!", private(editor.node), self.round, self.lines.len());
            self.lines.push((text.clone(), editor.node));
            world.trace(format_args!("editor {number} logs {text}"));
            world.say(number, "log", serde_json::json!({"level": "info", "text": text}));
        }
    }

    pub(super) fn check(&self, world: &World, consents: &Consents) {
        for node in 0..world.nodes.len() {
            let status = world.status(node);
            if status.session.play.as_ref().is_none_or(|play| play.id != self.play) {
                let may_decline = world.editors[node].profile.ask && node != LEADER;
                assert!(may_decline, "node {node} does not know the play");
                continue;
            }
            self.check_findings(world, consents, node, &status.session.findings, "findings");
            self.check_counts(world, node, &status);
            self.check_recording(world, consents, node);
        }
    }

    /// The least that a node must know. A process takes along what it could not send, and what it
    /// told only to a node that was then killed.
    fn least(&self, world: &World, error: &Error) -> u64 {
        let editor = &world.editors[error.editor];
        match editor.profile.player {
            true if self.has_restarted(world, editor.node) => 0,
            true => error.sent,
            false => error.count,
        }
    }

    fn has_restarted(&self, world: &World, node: usize) -> bool {
        world.nodes[node].runs != self.runs[node]
    }

    /// "This time" ends with the node, and the game then goes on outside the play.
    fn may_have_left(&self, world: &World, editor: usize) -> bool {
        let editor = &world.editors[editor];
        editor.profile.ask
            && self.has_restarted(world, editor.node)
            && !are_paired(world, editor.node, LEADER)
    }

    fn check_findings(
        &self,
        world: &World,
        consents: &Consents,
        node: usize,
        findings: &[Finding],
        place: &str,
    ) {
        let errors = findings.iter().filter(|found| found.kind == FindingKind::ScriptError);
        let errors: Vec<_> = errors.collect();
        for found in errors.iter().filter(|found| !found.message.contains("withheld")) {
            let is_real = self.errors.keys().any(|text| found.message.contains(text));
            assert!(is_real, "the {place} of node {node} have another play's {found}");
        }
        for (text, error) in &self.errors {
            let editor = &world.editors[error.editor];
            let named = errors.iter().filter(|found| found.message.contains(text)).count();
            assert!(named <= 1, "the {place} of node {node} have {text} twice");
            let is_withheld = !consents.must_share(world, editor.node, node)
                && errors.iter().any(|found| found.editor == editor.id);
            let may_have_left = self.may_have_left(world, error.editor);
            let is_lost =
                named == 0 && !is_withheld && !may_have_left && self.least(world, error) > 0;
            assert!(!is_lost, "the {place} of node {node} lack {text}: {findings:#?}");
        }
    }

    fn check_counts(&self, world: &World, node: usize, status: &Status) {
        for row in &status.editors {
            let is_its_own =
                |error: &&Error| world.editors[error.editor].id.as_ref() == Some(&row.id);
            let own = self.errors.values().filter(is_its_own);
            let least: u64 = own.clone().map(|error| self.least(world, error)).sum();
            let most: u64 = own.map(|error| error.count).sum();
            let errors = row.errors.iter().filter(|error| error.kind == ErrorKind::Script);
            let counted: u64 = errors.map(|error| error.count).sum();
            let is_in = status.session.play.iter().any(|play| play.editors.contains(&row.id));
            assert!(
                (least..=most).contains(&counted) || !is_in && most == 0,
                "node {node} counts {counted} errors of {}, not {least} to {most}",
                row.name
            );
        }
    }

    fn check_recording(&self, world: &World, consents: &Consents, node: usize) {
        let additions = world.nodes[node].recorded.iter().flatten();
        let additions: Vec<_> = additions.filter(|addition| addition.play == self.play).collect();
        let summary = additions.iter().rev().find_map(|addition| addition.summary.as_ref());
        let Some(summary) = summary else {
            return assert!(world.editors[node].profile.ask, "node {node} has no recording");
        };
        // A machine that has left the play records no more, and its report says that it was cut short.
        if summary.ended.is_none() {
            return assert!(self.may_have_left(world, node), "the recording of {node} has no end");
        }
        let found: Vec<_> = summary.findings.iter().map(|found| found.finding.clone()).collect();
        self.check_findings(world, consents, node, &found, "recorded findings");
        let tracks = additions.iter().flat_map(|addition| addition.lines.values());
        let entries: String = tracks.map(String::as_str).collect();
        for (text, owner) in &self.lines {
            let times = entries.matches(text).count();
            let is_owed = are_paired(world, *owner, node)
                && !self.has_restarted(world, *owner)
                && !self.has_restarted(world, node);
            assert!(
                times == 1 || times == 0 && !is_owed,
                "node {node} records {text} {times} times"
            );
        }
    }
}

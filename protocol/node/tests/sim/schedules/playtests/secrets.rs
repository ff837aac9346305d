//! No machine is sent what is withheld from it, by the game's own node or by any other.

use std::collections::BTreeMap;

use serde_json::json;

use super::are_paired;
use crate::world::{World, node_id};

/// The latest answer of each node's user about each other node.
#[derive(Default)]
pub(super) struct Consents(BTreeMap<(usize, usize), Consent>);

#[derive(Clone, Copy, PartialEq)]
enum Consent {
    Always,
    /// It lasts for one play, if that machine leads one.
    Perhaps,
}

/// Marks a text of a game on `node`, for machines that are accepted.
pub(super) fn secret(node: usize) -> String {
    format!("secret{node}")
}

/// Marks a line of its log, for machines that are paired.
pub(super) fn private(node: usize) -> String {
    format!("private{node}")
}

/// Has a game say something that is no error, and still its own.
pub(super) fn tell(world: &mut World, editor: usize) {
    let secret = secret(world.editors[editor].node);
    let (method, params) = match world.rng.u8(..4) {
        0 => ("values", json!({"values": {"hp": secret}})),
        1 => ("check", json!({"key": "hp", "tick": world.rng.u8(..2), "value": secret})),
        2 => ("verdict", json!({"passed": false, "text": secret})),
        _ => ("report", json!({"leaks": [{"category": "Mesh", "count": 1, "detail": secret}]})),
    };
    if world.editors[editor].state.is_in_play() {
        world.trace(format_args!("editor {editor} says {method} {params}"));
        world.say(editor, method, params);
    }
}

impl Consents {
    pub(super) fn decide(&mut self, world: &mut World, node: usize, other: usize) {
        self.check(world);
        let answer = ["always", "always", "once", "never", "forget"][world.rng.usize(..5)];
        world.trace(format_args!("node {node} says {answer} of node {other}"));
        let call = world.call(node, "follow", json!({"node": node_id(other), "answer": answer}));
        if world.has_succeeded(node, call) {
            match answer {
                "always" => _ = self.0.insert((node, other), Consent::Always),
                "once" => _ = self.0.entry((node, other)).or_insert(Consent::Perhaps),
                _ => _ = self.0.remove(&(node, other)),
            }
        }
    }

    /// Whether `node` owes `other` its games' texts.
    pub(super) fn must_share(&self, world: &World, node: usize, other: usize) -> bool {
        are_paired(world, node, other) || self.0.get(&(node, other)) == Some(&Consent::Always)
    }

    /// Checks all that has been sent since the last call.
    pub(super) fn check(&self, world: &mut World) {
        for (to, bytes) in world.network.tap.replace(Vec::new()).unwrap() {
            let text = String::from_utf8_lossy(&bytes);
            for owner in (0..world.nodes.len()).filter(|owner| !are_paired(world, *owner, to)) {
                let is_accepted = self.0.contains_key(&(owner, to));
                let is_told =
                    text.contains(&private(owner)) || !is_accepted && text.contains(&secret(owner));
                assert!(!is_told, "node {to} is sent what node {owner} withholds: {text:?}");
            }
        }
    }
}

//! Finds the editor whose scene, revision or checked value is not that of the others.

use std::collections::HashMap;

use playsync_protocol::status::EditorStatus;
use playsync_protocol::values::{CheckedValue, Desync};

/// Whether a game's value is no more common than some other. In a tie, both sides are odd.
pub(crate) fn is_odd_value(desync: &Desync, own: &CheckedValue) -> bool {
    let count =
        |of: &CheckedValue| desync.values.iter().filter(|other| other.value == of.value).count();
    desync.values.iter().any(|other| other.value != own.value && count(other) >= count(own))
}

/// Whether a game of `editor` had an odd value.
pub(crate) fn is_odd_side(desync: &Desync, editor: &EditorStatus) -> bool {
    desync.values.iter().any(|side| side.editor == editor.id && is_odd_value(desync, side))
}

/// How many running editors have each value of one fact.
///
/// Engines are counted apart: a server written in Rust never has a Unity client's scene.
pub(super) struct Tally<'a> {
    fact: fn(&EditorStatus) -> Option<&str>,
    counts: HashMap<Option<&'a str>, HashMap<&'a str, usize>>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(
        editors: &[&'a EditorStatus],
        fact: fn(&EditorStatus) -> Option<&str>,
    ) -> Self {
        let mut tally = Self { fact, counts: HashMap::new() };
        for editor in editors {
            if let Some(value) = tally.value(editor) {
                let counts = tally.counts.entry(editor.engine.as_deref()).or_default();
                *counts.entry(value).or_default() += 1;
            }
        }
        tally
    }

    /// The editor's value and the commonest other one, unless its own is commoner still.
    ///
    /// In a tie nobody can say who is right, so both sides are odd.
    pub(super) fn odd(&self, editor: &'a EditorStatus) -> Option<(&'a str, &'a str)> {
        let own = self.value(editor)?;
        let counts = self.counts.get(&editor.engine.as_deref())?;
        let others = counts.iter().filter(|(value, _)| **value != own);
        let (other, count) = others.max_by_key(|(value, count)| (**count, **value))?;
        (count >= counts.get(own)?).then_some((own, other))
    }

    fn value(&self, editor: &'a EditorStatus) -> Option<&'a str> {
        let takes_part = !editor.state.is_absent() && !editor.follow.is_solo();
        (self.fact)(editor).filter(|value| takes_part && !value.is_empty())
    }
}

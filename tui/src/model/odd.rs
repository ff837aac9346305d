//! Finds the editor whose scene, revision or checked value is not that of the others.

use std::collections::HashMap;

use itertools::Itertools;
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

type Fact = fn(&EditorStatus) -> Option<&str>;

/// How many running editors have each value of one fact.
///
/// Engines are counted apart: a server written in Rust never has a Unity client's scene.
pub(super) struct Tally<'a> {
    fact: Fact,
    /// By engine and value.
    counts: HashMap<(Option<&'a str>, &'a str), usize>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(editors: &[&'a EditorStatus], fact: Fact) -> Self {
        let key =
            |editor: &&'a EditorStatus| Some((editor.engine.as_deref(), value(editor, fact)?));
        Self { fact, counts: editors.iter().filter_map(key).counts() }
    }

    /// The editor's value and the commonest other one, unless its own is commoner still.
    ///
    /// In a tie nobody can say who is right, so both sides are odd.
    pub(super) fn odd(&self, editor: &'a EditorStatus) -> Option<(&'a str, &'a str)> {
        let engine = editor.engine.as_deref();
        let own = value(editor, self.fact)?;
        let others = self.counts.iter().filter(|(key, _)| key.0 == engine && key.1 != own);
        let ((_, other), count) = others.max_by_key(|(key, count)| (**count, **key))?;
        (count >= self.counts.get(&(engine, own))?).then_some((own, other))
    }
}

fn value(editor: &EditorStatus, fact: Fact) -> Option<&str> {
    let takes_part = !editor.state.is_absent() && !editor.follow.is_solo();
    fact(editor).filter(|value| takes_part && !value.is_empty())
}

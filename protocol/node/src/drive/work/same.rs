//! `expect --same`: asks all games at once, until they agree.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::drive::Act;
use serde_json::{Map, Value};

use super::{Next, RETRY, Turn};
use crate::drive::misses::{by_game, explain, shown};
use crate::play::checks::first_difference;

/// Properties that a failure names.
const NAMED: usize = 5;

/// Each property's value in each game, where it has one.
type Table = BTreeMap<String, Vec<Option<Value>>>;

pub(in crate::drive) struct Same {
    /// Without it, all that the game replicates.
    what: Option<String>,
    tolerance: f64,
    /// The properties on which the games have agreed at some time.
    converged: BTreeSet<String>,
    previous: Table,
}

impl Same {
    pub(super) fn new(what: Option<String>, tolerance: f64) -> Self {
        Self { what, tolerance, converged: BTreeSet::new(), previous: Table::new() }
    }

    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        if let [only] = turn.seats {
            let label = &only.game.label;
            return Next::Failed(format!(
                "{label} has nobody to agree with; name two games or more"
            ));
        }
        let act = self.what.clone().map_or(Act::Replicated, |what| Act::Get { what });
        if turn.is_first() {
            return turn.ask_all(Duration::ZERO, &act);
        }
        match self.trouble(turn) {
            None => Next::Done,
            Some(trouble) if turn.is_late => Next::Failed(trouble),
            Some(_) => turn.ask_all(RETRY, &act),
        }
    }

    fn trouble(&mut self, turn: &mut Turn) -> Option<String> {
        if let Some(what) = &self.what {
            turn.note_seen(what);
            for seat in turn.seats.iter_mut() {
                seat.value = seat.found().cloned();
            }
        }
        let sought = self.what.as_deref().unwrap_or("what is replicated");
        let misses = turn.seats.iter().filter_map(|seat| Some((seat, seat.miss()?)));
        let missed = by_game(misses.map(|(seat, miss)| (&*seat.game.label, explain(sought, miss))));
        if !missed.is_empty() {
            return Some(missed);
        }
        let table = self.table(turn);
        if table.is_empty() {
            return Some("the games replicate nothing, so nothing was compared".to_owned());
        }
        let differing = self.differing(&table);
        let describe = |key: &&String| {
            let values =
                table[*key].iter().map(|value| value.as_ref().map_or("absent".into(), shown));
            format!(
                "{key} ({})",
                by_game(turn.seats.iter().map(|seat| &*seat.game.label).zip(values))
            )
        };
        let mut named: Vec<_> = differing.iter().take(NAMED).map(describe).collect();
        if differing.len() > NAMED {
            named.push(format!("and {} more", differing.len() - NAMED));
        }
        self.previous = table;
        (!named.is_empty()).then(|| format!("the games never agreed on {}", named.join(", ")))
    }

    fn table(&self, turn: &Turn) -> Table {
        let mut table = Table::new();
        for (at, seat) in turn.seats.iter().enumerate() {
            let properties = match (&self.what, seat.found()) {
                (Some(what), Some(value)) => Map::from_iter([(what.clone(), value.clone())]),
                (None, Some(Value::Object(all))) => all.clone(),
                _ => Map::new(),
            };
            for (key, value) in properties {
                table.entry(key).or_insert_with(|| vec![None; turn.seats.len()])[at] = Some(value);
            }
        }
        table
    }

    /// What is in motion reaches the games at different times, so it need only have agreed once,
    /// as long as it still moves in every game.
    fn differing<'t>(&mut self, table: &'t Table) -> Vec<&'t String> {
        self.converged.retain(|key| table.contains_key(key));
        let mut differing = Vec::new();
        for (key, values) in table {
            let present: Vec<_> = values.iter().flatten().collect();
            let is_moving = |before: &Vec<_>| before.iter().zip(values).all(|(was, is)| was != is);
            if present.len() == values.len() && first_difference(&present, self.tolerance).is_none()
            {
                self.converged.insert(key.clone());
            } else if !(self.converged.contains(key)
                && self.previous.get(key).is_some_and(is_moving))
            {
                differing.push(key);
            }
        }
        differing
    }
}

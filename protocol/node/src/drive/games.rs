//! Which games a `WHO` means, and whether each can be driven yet.

use playsync_protocol::api::RpcError;
use playsync_protocol::{EditorState, NodeId};

use crate::access::Ground;
use crate::model::{EditorId, Record, Stage, is_instance, listing_order};
use crate::session::Plays;
use crate::supervisor::project::closest;

/// A player's game, or one of an editor's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Game {
    pub editor: EditorId,
    pub node: NodeId,
    /// Which of its editor's games it is, from 1.
    pub number: u8,
    /// The `WHO` that means only it.
    pub label: String,
}

/// Where names are looked up.
#[derive(Clone, Copy)]
pub(crate) struct Roster<'a> {
    pub plays: Plays<'a>,
    pub here: NodeId,
    /// The session that `all` means.
    pub session: &'a str,
}

/// The machines whose games `all` takes in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Everywhere,
    Here,
}

#[derive(Debug, PartialEq)]
pub(super) enum Standing {
    Ready,
    /// It is loading, or waits for its turn.
    Coming,
    /// It is not in the play, for this reason.
    Out(String),
}

impl<'a> Roster<'a> {
    pub(crate) fn new(plays: Plays<'a>, session: &'a str) -> Self {
        Self { plays, here: plays.audience.own(), session }
    }

    /// Whether `game` is on this machine, or on one that may have given it control.
    pub(super) fn may_drive(self, game: &Game) -> bool {
        game.node == self.here || self.plays.audience.access.has(game.node, Ground::Paired)
    }

    /// The games that `who` means, in the order of the status document.
    pub(super) fn find(self, who: &str, reach: Reach) -> Result<Vec<Game>, RpcError> {
        let is_one_name = self.plays.records().any(|record| record.about.name == who);
        let names = if is_one_name { vec![who] } else { who.split(',').map(str::trim).collect() };
        let mut meant = Vec::new();
        for name in names {
            meant.extend(if name == "all" { self.all(reach) } else { self.named(name)? });
        }
        let mut records = Vec::from_iter(self.plays.records());
        records.sort_by_cached_key(|record| {
            listing_order(self.here, Some(record.node), &record.about.name)
        });
        let every = records.into_iter().flat_map(|record| self.games_of(record));
        Ok(every.filter(|game| meant.contains(game)).collect())
    }

    /// The game with this `number` of the editor `id`.
    pub(crate) fn game(self, id: &EditorId, number: u8) -> Option<Game> {
        self.games_of(self.record(id)?).find(|game| game.number == number)
    }

    pub(super) fn record(self, id: &EditorId) -> Option<&'a Record> {
        self.plays.records().find(|record| record.id == *id)
    }

    pub(super) fn state(self, game: &Game) -> EditorState {
        self.record(&game.editor).map_or(EditorState::Stopped, |record| record.activity.state)
    }

    /// Whether the session of `game` is in a play.
    pub(super) fn is_playing(self, game: &Game) -> bool {
        self.record(&game.editor).and_then(|record| self.stage(record)).is_some()
    }

    /// Whether any game of the session is still on its way into the play.
    pub(super) fn is_starting(self) -> bool {
        let mut records =
            self.plays.records().filter(|record| record.about.session == self.session);
        records.any(|record| {
            self.stage(record) == Some(Stage::Coming) && !record.activity.state.is_in_play()
        })
    }

    pub(super) fn standing(self, game: &Game) -> Standing {
        use EditorState::{Entering, Frozen, Held, Paused, Playing, Reloading, Running};
        let Some(record) = self.record(&game.editor) else {
            return Standing::Out("has gone".to_owned());
        };
        let reason = record.about.reason.as_deref().and_then(|reason| reason.lines().next());
        match (record.activity.state, self.stage(record), reason) {
            // It may still be in the play before this one.
            (_, Some(Stage::Coming | Stage::Held), _) if !self.is_in_latest(record) => {
                Standing::Coming
            }
            (Playing | Paused, ..) => Standing::Ready,
            (Entering | Held, ..)
            | (Frozen | Reloading, Some(_), _)
            | (_, Some(Stage::Coming | Stage::Held), _) => Standing::Coming,
            (Running, ..) => Standing::Out("has no bridge, so it cannot be driven".to_owned()),
            (_, None, _) => {
                Standing::Out("is not playing; press Run, or run `playsync play`".to_owned())
            }
            (state, _, Some(reason)) => Standing::Out(format!("is {state}: {reason}")),
            (state, _, None) => Standing::Out(format!("is {state}, and not in the play")),
        }
    }

    /// Where `record` is in its session's play, unless that is over.
    fn stage(self, record: &Record) -> Option<Stage> {
        let play = self.plays.latest(&record.about.session).filter(|play| play.is_on())?;
        Some(record.stage(play.id))
    }

    fn is_in_latest(self, record: &Record) -> bool {
        self.plays.latest(&record.about.session).is_some_and(|play| play.has(record))
    }

    /// A game that has crashed or quit by itself is among these, so that nothing passes without it.
    fn all(self, reach: Reach) -> Vec<Game> {
        let takes_part = |record: &&Record| {
            let about = &record.about;
            let was_dismissed = about.stop_method.is_some() && record.activity.state.is_absent();
            let is_in = match self.stage(record) {
                Some(Stage::Coming | Stage::Held) => true,
                Some(stage) => {
                    stage == Stage::Failed || self.is_in_latest(record) && !was_dismissed
                }
                None => record.has_a_game(),
            };
            is_in
                && about.session == self.session
                && (about.player || !about.can.is_empty())
                && (reach == Reach::Everywhere || record.node == self.here)
        };
        self.plays.records().filter(takes_part).flat_map(|record| self.games_of(record)).collect()
    }

    /// A bare name means this machine's games, joined machines included, or else those of the one machine that has it.
    fn named(self, name: &str) -> Result<Vec<Game>, RpcError> {
        let mut found: Vec<_> =
            self.plays.records().flat_map(|record| self.meant(record, name)).collect();
        for is_preferred in [
            &(|game: &Game| self.record(&game.editor).is_some_and(Record::is_expected))
                as &dyn Fn(&Game) -> bool,
            &|game| self.owner(game) == self.here,
        ] {
            if found.iter().any(is_preferred) {
                found.retain(is_preferred);
            }
        }
        let is_twin = |pair: &[Game]| {
            self.owner(&pair[0]) != self.owner(&pair[1]) || pair[0].label == pair[1].label
        };
        let problem = match found.windows(2).any(is_twin) {
            false if found.is_empty() => self.suggest(name),
            false => return Ok(found),
            true => {
                let ids =
                    found.iter().take(8).map(|game| format!("{} ({})", game.label, game.editor));
                format!("is ambiguous; give NAME@NODE or an id: {}", Vec::from_iter(ids).join(", "))
            }
        };
        Err(RpcError::invalid(format!("{name:.200} {problem}")))
    }

    /// The machine whose project `game` is of.
    fn owner(self, game: &Game) -> NodeId {
        self.record(&game.editor).and_then(|record| record.about.inviter).unwrap_or(game.node)
    }

    /// The name that means only `record`. An entry's one instance is its first beside joined players.
    fn own_name(self, record: &Record) -> String {
        let name = &record.about.name;
        let is_sibling = |other: &Record| {
            other.about.inviter == Some(record.node) && is_instance(&other.about.name, name)
        };
        let has_siblings = record.about.player && self.plays.records().any(is_sibling);
        if has_siblings { format!("{name}-1") } else { name.clone() }
    }

    /// Those of `record`'s games that `name` means: by its id, its name or its entry's, with an
    /// optional `#GAME` and `@NODE`.
    fn meant(self, record: &'a Record, name: &str) -> Vec<Game> {
        let machine = self.plays.audience.machines.name(record.node);
        let own = record.about.name.as_str();
        let name = match name.rsplit_once('@') {
            Some((name, node)) if node.eq_ignore_ascii_case(&machine) => name,
            _ => name,
        };
        let (name, number) = match name.rsplit_once('#') {
            Some((name, number)) if name != own || record.about.games > Some(1) => {
                number.parse().map_or(("", 0), |number| (name, number))
            }
            _ => (name, 1),
        };
        let is_of_entry = record.about.managed && is_instance(own, name);
        let is_first = || name.strip_suffix("-1") == Some(own) && self.own_name(record) == name;
        let is_meant = name == own || name == record.id.as_str() || is_of_entry || is_first();
        self.games_of(record).filter(|game| is_meant && game.number == number).collect()
    }

    fn suggest(self, name: &str) -> String {
        let games = self.plays.records().flat_map(|record| self.games_of(record));
        let labels: Vec<_> = games.map(|game| game.label).collect();
        match closest(name, labels.iter().map(String::as_str)) {
            Some(close) => format!("names no game; did you mean {close}?"),
            None if labels.is_empty() => "names no game; there is none".to_owned(),
            None => {
                format!("names no game; there are {}", labels[..labels.len().min(16)].join(", "))
            }
        }
    }

    fn games_of(self, record: &'a Record) -> impl Iterator<Item = Game> + 'a {
        (1..=record.about.games.unwrap_or(1).max(1)).map(move |number| {
            let mut label = self.own_name(record);
            if number > 1 {
                label += &format!("#{number}");
            }
            if record.node != self.here {
                label += &format!("@{}", self.plays.audience.machines.name(record.node));
            }
            Game { editor: record.id.clone(), node: record.node, number, label }
        })
    }
}

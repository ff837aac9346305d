//! Who takes part in a play, in which order, and where each window goes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::api::{Capability, Playtest, Tile};

use super::editor::Editor;
use super::io::Connection;
use super::local::LocalEditors;
use super::machines::Machines;
use super::process::Schedule;
use super::servers::servers_among;
use super::state::Session;
use super::table::SessionTable;
use crate::build::build;
use crate::model::{EditorId, Record, Round, Stage};
use crate::replication::Replication;
use crate::setup::Setup;
use crate::supervisor::project::InstanceKind;
use crate::timer::{Timer, Timers};

/// How long a player waits to hear which scene the leading machine's editor runs.
const SCENE_WAIT: Duration = Duration::from_millis(500);

/// What decides who plays, and what each game is told of the others.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lineup<'a> {
    pub local: &'a LocalEditors,
    pub(super) table: &'a SessionTable,
    pub(super) replication: &'a Replication,
    pub(super) machines: &'a Machines,
}

impl Lineup<'_> {
    /// What the editor `id` is told as it enters the present play, or is launched.
    pub(crate) fn playtest(&self, id: &EditorId) -> Playtest {
        let Some(editor) = self.local.get(id) else { return Playtest::default() };
        self.playtest_of(editor, &self.participants(&editor.session))
    }

    /// The fresh saves that a game here has, or may yet be given.
    pub(crate) fn fresh_saves(&self) -> BTreeSet<u32> {
        let of_games = self.local.iter().filter_map(|editor| editor.saves.given);
        let of_plays = self.table.values().filter_map(|session| session.intent()?.fresh);
        of_games
            .chain(of_plays)
            .chain(self.local.iter().filter_map(|editor| editor.saves.due))
            .collect()
    }

    /// The editors that `after` keeps from starting, or from stopping, for now.
    pub(super) fn waiting_their_turn(&self, timers: &mut Timers) -> BTreeSet<EditorId> {
        let ordered = || {
            let editors = self.local.iter().filter(|editor| editor.is_ordered());
            editors.filter_map(|editor| Some((editor, self.table.shown_intent(&editor.session)?)))
        };
        // In a play, the names that are not ready yet. In a stop, those that a game still needs.
        let mut holding = BTreeSet::new();
        for (editor, intent) in ordered() {
            let record = self.replication.local_record(&editor.id);
            let Some(record) =
                record.filter(|record| record.stage(intent.round.id) == Stage::Coming)
            else {
                continue;
            };
            if intent.is_in_play() {
                holding.extend(editor.entry().map(|entry| (&editor.session, &entry.name)));
            } else if record.has_a_game()
                && !timers.is_due(Timer::StartTimeout, intent.round.deadline())
            {
                holding.extend(editor.after().iter().map(|name| (&editor.session, name)));
            }
        }
        let waiting = ordered().filter(|(editor, intent)| {
            let holds = |name| holding.contains(&(&editor.session, name));
            match intent.is_in_play() {
                true => editor.after().iter().any(holds),
                false => editor.entry().map(|entry| &entry.name).is_some_and(holds),
            }
        });
        waiting.map(|(editor, _)| editor.id.clone()).collect()
    }

    /// The scene that the user who pressed Play chose for the play of the editor `id`.
    pub(crate) fn chosen_scene(&self, id: &EditorId) -> Option<String> {
        let (round, mut editors) = self.leaders_editors(self.local.get(id)?)?;
        let is_in_it =
            |record: &&Record| record.has_a_game() && record.activity.play == Some(round.id);
        editors.find_map(|record| Some(record).filter(is_in_it)?.about.chosen_scene.clone())
    }

    /// The players that would be launched before that scene is known: a play outruns its records.
    pub(super) fn awaiting_scene(&self, timers: &mut Timers) -> BTreeSet<EditorId> {
        let mut is_early = |editor: &Editor| {
            let (round, mut editors) = self.leaders_editors(editor)?;
            let is_unheard =
                |record: &Record| record.activity.round.is_none_or(|(id, _)| id != round.id);
            let is_early = round.by != self.machines.own && editors.any(is_unheard);
            Some(is_early && !timers.is_due(Timer::FollowDelay, round.began + SCENE_WAIT))
        };
        let players =
            self.local.iter().filter(|editor| editor.kind() == Some(InstanceKind::Player));
        players
            .filter(|editor| is_early(editor) == Some(true))
            .map(|editor| editor.id.clone())
            .collect()
    }

    /// The play of `player`, and the editors of its engine on the machine that leads that.
    fn leaders_editors(&self, player: &Editor) -> Option<(Round, impl Iterator<Item = &Record>)> {
        let engine = player.settings()?.engine()?;
        let round =
            self.table.shown_intent(&player.session).filter(|intent| intent.is_in_play())?.round;
        let editors = self.replication.records(&player.session).filter(move |record| {
            let about = &record.about;
            record.node == round.by
                && !about.player
                && about.engine.as_deref() == Some(engine)
                && record.is_expected()
        });
        Some((round, editors))
    }

    /// The `setup` of each editor that has yet to be told it.
    pub(super) fn changed_setups(&self) -> Vec<(EditorId, Connection, Setup)> {
        let changed = self.local.iter().filter_map(|editor| {
            let connection = editor.connection_for(Capability::Setup)?;
            let told = (connection, self.setup(editor));
            (editor.told_setup.as_ref() != Some(&told))
                .then(|| (editor.id.clone(), connection, told.1))
        });
        changed.collect()
    }

    /// Those who take part in the present play, or else in one that this machine would lead.
    pub(super) fn participants(&self, session: &str) -> Vec<&Record> {
        let course = self.table.get(session).and_then(Session::own_course);
        let play = course.map(|course| course.intent).filter(|intent| intent.is_in_play());
        let leader = play.map_or(self.machines.own, |intent| intent.round.by);
        let is_being_armed =
            |record: &Record| play.is_some_and(|intent| record.is_being_armed(&intent.round));
        let records = self.replication.records(session);
        records.filter(|record| record.takes_part(leader) || is_being_armed(record)).collect()
    }

    fn setup(&self, editor: &Editor) -> Setup {
        let own = self.replication.local_record(&editor.id);
        let is_solo = own.is_some_and(|record| record.about.follow.is_solo());
        let servers = if is_solo { BTreeMap::new() } else { self.named_servers(&editor.id) };
        if editor.starts_on_play() {
            let records = self.participants(&editor.session);
            return Setup { playtest: self.meeting(editor, &records), servers, ..Setup::default() };
        }
        let is_armed_by_it = |record: &Record| {
            editor.entry().is_some()
                && self.local.get(&record.id).and_then(|other| other.process.as_ref()).is_some_and(
                    |process| matches!(process.schedule, Schedule::Unarmed | Schedule::DuringPlay),
                )
        };
        let would_play = |record: &&Record| {
            record.id == editor.id
                || !is_solo && (record.takes_part(self.machines.own) || is_armed_by_it(record))
        };
        let records = match editor.is_in_play() && !is_solo {
            true => self.participants(&editor.session),
            false => self.replication.records(&editor.session).filter(would_play).collect(),
        };
        Setup {
            entry: editor.entry().map(|instance| instance.to_setup()),
            playtest: self.playtest_of(editor, &records),
            servers,
            offer: own.and_then(|record| record.about.offer.clone()),
        }
    }

    fn playtest_of(&self, editor: &Editor, records: &[&Record]) -> Playtest {
        build!(Playtest { tile: self.tile(editor, records), ..self.meeting(editor, records) })
    }

    /// How many of `records` play, and where `editor` finds its server among them.
    fn meeting(&self, editor: &Editor, records: &[&Record]) -> Playtest {
        let servers = servers_among(records, editor.connects_to());
        let itself = servers.iter().find(|record| record.id == editor.id);
        let server = itself.or(servers.first().filter(|_| servers.len() == 1));
        let server = server.and_then(|record| self.machines.locate(record));
        build!(Playtest {
            players: Some(games(records).max(1)),
            server: server.map(|server| self.local.through_relay(&editor.id, server)),
            fresh: editor.saves.due
        })
    }

    /// Servers come first, and `guest-9` before `guest-10`.
    fn tile(&self, editor: &Editor, records: &[&Record]) -> Option<Tile> {
        let mut windows = records.to_vec();
        windows.retain(|record| self.local.get(&record.id).is_some_and(has_window));
        windows.sort_by_key(|record| {
            (!record.is_server(), record.about.name.len(), &record.about.name)
        });
        let place = windows.iter().position(|record| record.id == editor.id)?;
        Some(Tile::new(games(&windows[..place]) + 1, games(&windows))).filter(|tile| tile.count > 1)
    }
}

fn games(records: &[&Record]) -> u32 {
    records.iter().map(|record| u32::from(record.about.games.unwrap_or(1).max(1))).sum()
}

/// Whether it has a window, and can be told where to put it.
fn has_window(editor: &Editor) -> bool {
    let profile = editor.profile();
    let can_be_told = editor.kind() == Some(InstanceKind::Player)
        || profile.is_some_and(|profile| profile.can.contains(&Capability::Setup));
    let is_untiled = editor.settings().is_some_and(|entry| !entry.is_tiled());
    can_be_told && !is_untiled && !profile.is_some_and(|profile| profile.headless)
}

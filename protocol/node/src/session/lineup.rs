//! Who takes part in a play, where its server is, and where each window goes.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use playsync_protocol::EditorState;
use playsync_protocol::api::{Capability, Playtest, Tile};

use super::editor::Editor;
use super::io::Connection;
use super::local::LocalEditors;
use super::machines::Machines;
use super::process::Schedule;
use super::start::BINDING;
use super::state::Session;
use super::table::SessionTable;
use crate::Time;
use crate::build::build;
use crate::model::{EditorId, Record, Stage};
use crate::replication::Replication;
use crate::setup::Setup;
use crate::supervisor::project::InstanceKind;
use crate::timer::{Timer, Timers};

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
        let of_plays = self.table.iter().filter_map(|(_, session)| session.intent()?.fresh);
        of_games
            .chain(of_plays)
            .chain(self.local.iter().filter_map(|editor| editor.saves.due))
            .collect()
    }

    /// Whether the session of the editor `id` has any server.
    pub(crate) fn has_server(&self, id: &EditorId) -> bool {
        self.local.session_of(id).is_some_and(|session| !self.servers(session).is_empty())
    }

    /// Where the relay of the editor `id` forwards to: the address that a direct player is told.
    pub(crate) fn relay_target(&self, id: &EditorId) -> Option<SocketAddr> {
        let editor = self.local.get(id)?;
        let [server] = servers_among(&self.participants(&editor.session), editor.connects_to())[..]
        else {
            return None;
        };
        let target = SocketAddr::new(self.machines.locate(server)?.address, server.about.port?);
        let is_here = target.ip().to_canonical().is_loopback();
        Some(target).filter(|_| !(is_here && self.local.has_relay_on(target.port())))
    }

    /// The editors that `after` keeps from starting, or from stopping, for now.
    pub(super) fn waiting_their_turn(&self, timers: &mut Timers) -> Vec<EditorId> {
        let mut is_waiting = |editor: &&Editor| {
            let Some(intent) = self.table.shown_intent(&editor.session) else { return false };
            let is_ahead = |other: &&Editor| match intent.is_in_play() {
                true => editor.comes_after(other),
                false => other.comes_after(editor),
            };
            let ahead = self.local.iter().filter(is_ahead);
            let mut records = ahead.filter_map(|other| self.replication.local_record(&other.id));
            let is_on_its_way = |record: &Record| {
                record.stage(intent.round.id) == Stage::Coming
                    && (intent.is_in_play() || record.has_a_game())
            };
            records.any(is_on_its_way)
                && !timers.is_due(Timer::StartTimeout, intent.round.deadline())
        };
        self.local
            .iter()
            .filter(|editor| is_waiting(editor))
            .map(|editor| editor.id.clone())
            .collect()
    }

    /// The `setup` of each editor that has yet to be told it.
    pub(super) fn changed_setups(&self) -> Vec<(EditorId, Connection, Setup)> {
        let changed = self.local.iter().filter_map(|editor| {
            let connection =
                editor.connection_for(Capability::Setup).filter(|_| !editor.starts_on_play())?;
            let told = (connection, self.setup(editor));
            (editor.told_setup.as_ref() != Some(&told))
                .then(|| (editor.id.clone(), connection, told.1))
        });
        changed.collect()
    }

    /// Why the games of `session` cannot find their server.
    pub(super) fn problems(&self, now: Time, session: &str) -> Vec<String> {
        let servers = self.servers(session);
        let unbound =
            servers.iter().find_map(|server| Some((*server, self.unbound_port(now, server)?)));
        let unready = unbound.map(|(server, port)| {
            format!(
                "the server {} is playing, but is not ready; have it listen on port {port}, \
                 or correct its `port` or `ready`",
                self.labels(&[server])
            )
        });
        let lacks_port = servers.iter().any(|server| server.about.port.is_none());
        let unrelayed = self.local.relay_problem(session, lacks_port);
        // A file that arranges several servers is judged by what each of its clients is told.
        let is_arranged = self.local.in_session(session).any(Editor::names_others);
        let mut clients = self.local.in_session(session).filter(|editor| editor.needs_a_server());
        let untold = || match is_arranged {
            true => clients.find_map(|client| self.why_no_server(session, client.connects_to())),
            false => self.why_no_server(session, None),
        };
        unready.or_else(untold).into_iter().chain(unrelayed).collect()
    }

    pub(super) fn why_no_server(&self, session: &str, connect: Option<&str>) -> Option<String> {
        let servers = servers_among(&self.participants(session), connect);
        let names = self.labels(&servers);
        match servers[..] {
            [] => connect
                .map(|name| format!("no server in this play is named {name}; correct `connect`")),
            [server] if self.machines.locate(server).is_some() => None,
            [_] => Some(format!(
                "the server {names} has no address that a game here can use; \
                 give both machines an IPv4 address, and restart their nodes"
            )),
            _ => Some(format!(
                "there are {} servers ({names}), so no client is told where to connect; \
                 give each client a `connect` in playsync.toml, or make the other servers clients",
                servers.len()
            )),
        }
    }

    fn servers(&self, session: &str) -> Vec<&Record> {
        servers_among(&self.participants(session), None)
    }

    /// The first few of `records`, each as `NAME@NODE`.
    fn labels(&self, records: &[&Record]) -> String {
        let label =
            |record: &&Record| format!("{}@{}", record.about.name, self.machines.name(record.node));
        records.iter().take(4).map(label).collect::<Vec<_>>().join(", ")
    }

    /// The port of a server that has played for a while without passing its check.
    fn unbound_port(&self, now: Time, server: &Record) -> Option<u16> {
        let round = self
            .table
            .shown_intent(&server.about.session)
            .filter(|intent| intent.is_in_play())?
            .round;
        let entered = round.began + Duration::from_millis(server.activity.enter_ms?);
        let is_late = server.activity.state == EditorState::Playing && now > entered + BINDING;
        server.about.port.filter(|_| is_late && server.stage(round.id) == Stage::Coming)
    }

    /// Those who take part in the present play, or else in one that this machine would lead.
    fn participants(&self, session: &str) -> Vec<&Record> {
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
        let records: Vec<_> =
            self.replication.records(&editor.session).filter(would_play).collect();
        Setup {
            entry: editor.entry().map(|instance| instance.to_setup()),
            playtest: self.playtest_of(editor, &records),
            offer: own.and_then(|record| record.about.offer.clone()),
        }
    }

    fn playtest_of(&self, editor: &Editor, records: &[&Record]) -> Playtest {
        let servers = servers_among(records, editor.connects_to());
        let itself = servers.iter().find(|record| record.id == editor.id);
        let server = itself.or(servers.first().filter(|_| servers.len() == 1));
        let server = server.and_then(|record| self.machines.locate(record));
        build!(Playtest {
            players: Some(games(records).max(1)),
            server: server.map(|server| self.local.through_relay(&editor.id, server)),
            tile: self.tile(editor, records),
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

/// The servers among `records`, or those of them that `connect` names.
fn servers_among<'a>(records: &[&'a Record], connect: Option<&str>) -> Vec<&'a Record> {
    let is_meant = |record: &&Record| {
        record.is_server() && connect.is_none_or(|name| name == record.about.name)
    };
    records.iter().copied().filter(is_meant).collect()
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

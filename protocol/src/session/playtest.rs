//! Who takes part in a play, where its server is, and where each window goes.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use super::editor::{BINDING, Editor};
use super::state::Session;
use super::{Connection, EditorId, Output, Sessions, SupervisorCommand};
use crate::api::{Capability, Playtest, Server, Setup, Tile};
use crate::model::{Incident, IncidentKind, Record, Stage};
use crate::{EditorState, NodeId, Time};

/// Another node's machine.
#[derive(Debug, Clone, PartialEq)]
pub struct Machine {
    /// Its label.
    pub name: String,
    /// Where a game on this machine reaches it.
    pub address: Option<IpAddr>,
    /// Where its node answered the handshake.
    pub linked_at: SocketAddr,
}

impl Sessions {
    /// Takes what is known of a peer's machine.
    pub fn set_machine(&mut self, id: NodeId, machine: Machine) {
        self.machines.insert(id, machine);
    }

    /// Where a peer's node answered the handshake.
    pub(crate) fn linked_at(&self, id: NodeId) -> Option<SocketAddr> {
        self.machines.get(&id).map(|machine| machine.linked_at)
    }

    /// Asks `find` for the address of a peer's machine, if it has none yet.
    pub fn fill_in_address(&mut self, id: NodeId, find: impl FnOnce() -> Option<IpAddr>) {
        if let Some(machine) = self.machines.get_mut(&id) {
            machine.address = machine.address.or_else(find);
        }
    }

    /// What the editor `id` is told as it enters the present play, or is launched.
    pub fn playtest(&self, id: &EditorId) -> Playtest {
        let Some(editor) = self.editors.get(id) else { return Playtest::default() };
        self.playtest_of(editor, &self.participants(&editor.session))
    }

    /// Whether the session of the editor `id` has any server.
    pub fn has_server(&self, id: &EditorId) -> bool {
        let session = self.editors.get(id).map(|editor| &editor.session);
        session.is_some_and(|session| self.participants(session).iter().any(|it| it.is_server()))
    }

    /// Sends `setup` to each editor for which it has changed.
    pub(super) fn send_setups(&mut self) {
        let changed = self.editors.values().filter_map(|editor| {
            let bridge = editor.bridge.as_ref().filter(|_| !editor.starts_on_play())?;
            let connection =
                bridge.connection.filter(|_| bridge.profile.can.contains(&Capability::Setup))?;
            let setup = (connection, self.setup(editor));
            (editor.told_setup.as_ref() != Some(&setup)).then(|| (editor.id.clone(), setup))
        });
        for (id, (connection, setup)) in changed.collect::<Vec<(_, (Connection, _))>>() {
            self.outputs.push_back(Output::Setup(connection, Box::new(setup.clone())));
            self.editors.entry(id).and_modify(|it| it.told_setup = Some((connection, setup)));
        }
    }

    /// The user of the editor `id` presses Play. If the project names it, its programs start too.
    pub(super) fn arm_project(&mut self, now: Time, id: &EditorId) {
        let Some(editor) = self.editors.get(id).filter(|it| it.entry().is_some()) else { return };
        let session = editor.session.clone();
        for program in self.editors.values_mut().filter(|it| it.session == session) {
            // It must be a member from this command on, so the supervisor's word is not awaited.
            if let Some(mut process) = program.process.clone().filter(|it| it.unarmed) {
                process.unarmed = false;
                process.during_play = true;
                program.handle_process(now, process);
                // The start goes by records, and would find no server to wait for.
                if let Some(mut record) = self.replication.local_record(&program.id).cloned() {
                    record.about.during_play = true;
                    self.replication.publish(now, record, &program.reports.report);
                }
            }
        }
        self.outputs.push_back(Output::SupervisorCommand(SupervisorCommand::Arm(id.clone())));
    }

    /// The editor that a project with players has open. They belong to its session.
    pub(super) fn project_editor(&self) -> Option<&Editor> {
        let mut project = self.editors.values().filter(|editor| editor.entry().is_some());
        project.clone().find(|editor| editor.process.as_ref().is_some_and(|it| it.player))?;
        project.find(|it| it.bridge.is_some() && it.absent_since.is_none() && !it.starts_on_play())
    }

    /// Why the games of `session` cannot find their server.
    pub(super) fn problems(&self, now: Time, session: &str) -> Vec<String> {
        let servers = self.servers(session);
        let unbound = match servers[..] {
            [server] => self.unbound_port(now, server),
            _ => None,
        };
        let unready = unbound.map(|port| {
            format!(
                "the server {} is playing, but is not ready; have it listen on port {port}, \
                 or correct its `port` or `ready`",
                self.labels(&servers)
            )
        });
        unready.or_else(|| self.why_no_server(session)).into_iter().collect()
    }

    /// Notes each client that has begun to run without the address of a server that its play has.
    /// Says whether there was one.
    pub(super) fn note_missing_servers(&mut self) -> bool {
        let editors = self.editors.values_mut();
        let started = editors.filter_map(|editor| {
            editor
                .has_just_been_told_its_server()
                .then(|| (editor.id.clone(), editor.session.clone()))
        });
        let mut is_any = false;
        for (id, session) in started.collect::<Vec<_>>() {
            let why = self.why_no_server(&session);
            let editor = self.editors.get_mut(&id).filter(|editor| editor.games.play.is_some());
            if let Some((editor, why)) = editor.zip(why) {
                let text = format!("was told no server: {why}");
                editor.games.latest.add_incident(Incident::new(IncidentKind::ToldNoServer, text));
                is_any = true;
            }
        }
        is_any
    }

    fn why_no_server(&self, session: &str) -> Option<String> {
        let servers = self.servers(session);
        let names = self.labels(&servers);
        match servers[..] {
            [] => None,
            [server] if self.locate(server).is_some() => None,
            [_] => Some(format!(
                "the server {names} has no address that a game here can use; \
                 give both machines an IPv4 address, and restart their nodes"
            )),
            _ => Some(format!(
                "there are {} servers ({names}), so no client is told where to connect; \
                 make the others clients, in playsync.toml or in the editor's playsync preferences",
                servers.len()
            )),
        }
    }

    fn servers(&self, session: &str) -> Vec<&Record> {
        let mut servers = self.participants(session);
        servers.retain(|record| record.is_server());
        servers
    }

    /// The first few of `records`, each as `NAME@NODE`.
    fn labels(&self, records: &[&Record]) -> String {
        let label =
            |record: &&Record| format!("{}@{}", record.about.name, self.machine_name(record.node));
        records.iter().take(4).map(label).collect::<Vec<_>>().join(", ")
    }

    /// The name of this machine or of a peer's.
    pub(crate) fn machine_name(&self, node: NodeId) -> String {
        let own = (node == self.config.id).then_some(&self.config.name);
        let name = own.or(self.machines.get(&node).map(|machine| &machine.name));
        name.cloned().unwrap_or_else(|| node.short())
    }

    /// The port of a server that has played for a while without passing its check.
    fn unbound_port(&self, now: Time, server: &Record) -> Option<u16> {
        let round = self.shown_intent(&server.about.session).filter(|it| it.is_in_play())?.round;
        let entered = round.began + Duration::from_millis(server.activity.enter_ms?);
        let is_late = server.activity.state == EditorState::Playing && now > entered + BINDING;
        server.about.port.filter(|_| is_late && server.stage(round.id) == Stage::Coming)
    }

    /// Those who take part in the present play, or else in one that this machine would lead.
    pub(super) fn participants(&self, session: &str) -> Vec<&Record> {
        let course = self.sessions.get(session).and_then(Session::own_course);
        let play = course.map(|course| course.intent).filter(|intent| intent.is_in_play());
        let leader = play.map_or(self.config.id, |intent| intent.round.by);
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
                && self.editors.get(&record.id).is_some_and(Editor::starts_on_play)
        };
        let would_play = |record: &&Record| {
            record.id == editor.id
                || !is_solo && (record.takes_part(self.config.id) || is_armed_by_it(record))
        };
        let records: Vec<_> =
            self.replication.records(&editor.session).filter(would_play).collect();
        Setup {
            entry: editor.entry().cloned(),
            playtest: self.playtest_of(editor, &records),
            offer: own.and_then(|record| record.about.offer.clone()),
        }
    }

    fn playtest_of(&self, editor: &Editor, records: &[&Record]) -> Playtest {
        let mut servers = records.iter().filter(|record| record.is_server());
        let itself = servers.clone().find(|record| record.id == editor.id);
        let server = itself.or_else(|| servers.next().filter(|_| servers.next().is_none()));
        let server = server.and_then(|record| self.locate(record));
        Playtest {
            players: Some(games(records).max(1)),
            server: server.map(|server| self.through_relay(&editor.id, server)),
            tile: self.tile(editor, records),
        }
    }

    pub(super) fn locate(&self, server: &Record) -> Option<Server> {
        if server.node == self.config.id {
            return Some(Server::local(server.about.port));
        }
        Some(Server::new(self.machines.get(&server.node)?.address?, server.about.port))
    }

    /// Servers come first, and `guest-9` before `guest-10`.
    fn tile(&self, editor: &Editor, records: &[&Record]) -> Option<Tile> {
        let mut windows = records.to_vec();
        windows.retain(|record| self.editors.get(&record.id).is_some_and(has_window));
        windows.sort_by_key(|it| (!it.is_server(), it.about.name.len(), &it.about.name));
        let place = windows.iter().position(|record| record.id == editor.id)?;
        Some(Tile { index: games(&windows[..place]) + 1, count: games(&windows) })
            .filter(|it| it.count > 1)
    }
}

fn games(records: &[&Record]) -> u32 {
    records.iter().map(|record| u32::from(record.about.games.unwrap_or(1).max(1))).sum()
}

/// Whether it has a window, and can be told where to put it.
fn has_window(editor: &Editor) -> bool {
    let (process, profile) =
        (editor.process.as_ref(), editor.bridge.as_ref().map(|it| &it.profile));
    let can_be_told = process.is_some_and(|process| process.player)
        || profile.is_some_and(|profile| profile.can.contains(&Capability::Setup));
    can_be_told && !process.is_some_and(|it| it.untiled) && !profile.is_some_and(|it| it.headless)
}

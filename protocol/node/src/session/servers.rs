//! Where each game finds its servers, or why it cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use playsync_protocol::api::Server;
use playsync_protocol::network::Conditions;
use playsync_protocol::{EditorState, limits};

use super::Lineup;
use super::editor::Editor;
use super::start::BINDING;
use crate::Time;
use crate::model::{EditorId, Record, Stage};
use crate::relays::Target;

impl Lineup<'_> {
    /// Where the editor `id` reaches each server of its session.
    pub(crate) fn named_servers(&self, id: &EditorId) -> BTreeMap<String, Server> {
        let Some(editor) = self.local.get(id) else { return BTreeMap::new() };
        let participants = self.participants(&editor.session);
        let names = self.server_names(&editor.session);
        let mut servers = BTreeMap::new();
        for name in &names {
            let mut named = servers_among(&participants, Some(name));
            // One of this machine's may be launched after the game that asks.
            if named.is_empty() {
                let records = self.replication.records(&editor.session);
                let local: Vec<_> =
                    records.filter(|record| self.local.get(&record.id).is_some()).collect();
                named = servers_among(&local, Some(name));
            }
            let [record] = named[..] else { continue };
            let Some(server) = self.machines.locate(record) else { continue };
            let reached = match editor.named_relays.get(*name) {
                _ if !has_own_relay(editor, name, &names) => self.local.through_relay(id, server),
                Some(Ok(port)) => Server::local(Some(*port)),
                Some(Err(_)) => server,
                None => continue,
            };
            servers.insert((*name).to_owned(), reached);
        }
        servers
    }

    /// The editors whose entry has a `network`, what that says, and the relays that they need.
    pub(crate) fn wanted_relays(&self) -> BTreeMap<EditorId, (Conditions, BTreeSet<Target>)> {
        let wanted = |editor: &Editor| {
            let conditions = editor.network()?;
            let named = self.further_relays(editor).into_iter().map(|name| Some(name.to_owned()));
            Some((editor.id.clone(), (conditions, named.chain([None]).collect())))
        };
        self.local.iter().filter_map(wanted).collect()
    }

    /// Whether the driver has yet to open a relay that the editor `id` is to be told.
    pub(crate) fn awaits_further_relay(&self, id: &EditorId) -> bool {
        self.local.get(id).is_some_and(|editor| {
            let is_missing = |name: &&str| !editor.named_relays.contains_key(*name);
            editor.named_relays.len() < limits::NAMED_SERVERS
                && self.further_relays(editor).iter().any(is_missing)
        })
    }

    fn further_relays(&self, editor: &Editor) -> Vec<&str> {
        let names = self.server_names(&editor.session);
        names.iter().copied().filter(|name| has_own_relay(editor, name, &names)).collect()
    }

    /// This machine's come first, so that no other can crowd them out.
    fn server_names(&self, session: &str) -> BTreeSet<&str> {
        let mut servers: Vec<_> =
            self.replication.records(session).filter(|record| record.is_server()).collect();
        servers.sort_by_key(|record| record.node != self.machines.own);
        servers
            .iter()
            .take(limits::NAMED_SERVERS)
            .map(|record| record.about.name.as_str())
            .collect()
    }

    /// Whether the session of the editor `id` has any server.
    pub(crate) fn has_server(&self, id: &EditorId) -> bool {
        self.local.session_of(id).is_some_and(|session| !self.servers(session).is_empty())
    }

    /// Where a relay of the editor `id` forwards to: the address that a direct player is told.
    pub(crate) fn relay_target(&self, id: &EditorId, name: Option<&str>) -> Option<SocketAddr> {
        let editor = self.local.get(id)?;
        let [server] =
            servers_among(&self.participants(&editor.session), name.or(editor.connects_to()))[..]
        else {
            return None;
        };
        let target = SocketAddr::new(self.machines.locate(server)?.address, server.about.port?);
        let is_here = target.ip().to_canonical().is_loopback();
        Some(target).filter(|_| !(is_here && self.local.has_relay_on(target.port())))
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
        let lacks_port = servers.iter().any(|server| {
            let is_awaited = matches!(server.activity.round, Some((_, Stage::Coming)));
            let runs = server.has_a_game() || server.activity.state == EditorState::Running;
            server.about.port.is_none() && runs && !is_awaited
        });
        let unrelayed = self.local.relay_problem(session, lacks_port);
        let records = self.replication.records(session);
        let present = records.filter(|record| record.is_expected() || record.about.managed);
        let mut wanted: BTreeSet<_> = present.clone().filter_map(Record::wanted_server).collect();
        // Servers alone are a mistake too, unless one is there for another's sake.
        if wanted.is_empty() && !present.clone().any(|record| record.about.precedes_a_server) {
            wanted.insert(None);
        }
        let untold = || wanted.iter().find_map(|connect| self.why_no_server(session, *connect));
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
}

/// Whether `editor` reaches the server `name`, one of `names`, by another relay than its first.
fn has_own_relay(editor: &Editor, name: &str, names: &BTreeSet<&str>) -> bool {
    editor.network().is_some() && editor.connects_to().map_or(names.len() > 1, |own| own != name)
}

/// The servers among `records`, or those of them that `connect` names.
pub(super) fn servers_among<'a>(records: &[&'a Record], connect: Option<&str>) -> Vec<&'a Record> {
    let is_meant = |record: &&Record| {
        record.is_server() && connect.is_none_or(|name| name == record.about.name)
    };
    records.iter().copied().filter(is_meant).collect()
}

//! The players whose traffic goes through a relay of this node.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use super::editor::Editor;
use super::state::Session;
use super::{EditorId, Sessions};
use crate::api::Server;
use crate::network::Conditions;

/// A relay's port on loopback, or why it has none.
pub type RelayPort = Result<u16, String>;

impl Sessions {
    /// The editors whose entry has a `network`, and what that says.
    pub(crate) fn networks(&self) -> impl Iterator<Item = (EditorId, Conditions)> {
        self.editors.values().filter_map(|editor| Some((editor.id.clone(), editor.network()?)))
    }

    pub(crate) fn set_relay(&mut self, id: &EditorId, port: Option<RelayPort>) {
        let former = self.persisted.relay_ports.remove(id);
        let Some(editor) = self.editors.get_mut(id) else { return };
        let is_back = former.is_some_and(|former| port == Some(Ok(former)));
        editor.relay = port;
        editor.pid_before_relay =
            editor.program().and_then(|process| process.pid).filter(|_| !is_back);
        self.changed = true;
    }

    /// The port that the last node gave the editor `id`, whose game may still be using it.
    pub(crate) fn former_relay_port(&self, id: &EditorId) -> Option<u16> {
        self.persisted.relay_ports.get(id).copied()
    }

    /// The ports that the next node should give back.
    pub(super) fn relay_ports(&self) -> BTreeMap<EditorId, u16> {
        let mut ports = self.persisted.relay_ports.clone();
        for editor in self.editors.values().filter(|editor| !editor.began_before_its_relay()) {
            if let Some(Ok(port)) = editor.relay {
                ports.insert(editor.id.clone(), port);
            }
        }
        ports
    }

    /// Whether the clients in the session of the editor `id` still wait for their server.
    pub(crate) fn awaits_server(&self, id: &EditorId) -> bool {
        let session = self.editors.get(id).and_then(|editor| self.sessions.get(&editor.session));
        let course = session.and_then(Session::shown_course);
        course.is_some_and(|course| course.intent.is_in_play() && !course.start.is_open)
    }

    /// Whether the editor `id` should have a relay, and the driver has yet to open that.
    pub(crate) fn awaits_relay(&self, id: &EditorId) -> bool {
        self.editors.get(id).is_some_and(|it| it.network().is_some() && it.relay.is_none())
    }

    /// Where the editor `id` is to connect in order to reach `server`.
    pub(crate) fn through_relay(&self, id: &EditorId, server: Server) -> Server {
        let editor =
            self.editors.get(id).filter(|it| it.network().is_some() && server.port.is_some());
        match editor.and_then(|editor| editor.relay.as_ref()) {
            Some(Ok(port)) => Server::local(Some(*port)),
            _ => server,
        }
    }

    /// Where the relay of the editor `id` forwards to: the address that a direct player is told.
    pub(crate) fn relay_target(&self, id: &EditorId) -> Option<SocketAddr> {
        let mut servers = self.participants(&self.editors.get(id)?.session);
        servers.retain(|record| record.is_server());
        let [server] = servers[..] else { return None };
        let target = SocketAddr::new(self.locate(server)?.address, server.about.port?);
        let is_a_relay = self.editors.values().any(|it| it.relay == Some(Ok(target.port())));
        Some(target).filter(|_| !is_a_relay || !target.ip().to_canonical().is_loopback())
    }

    /// Why editors of `session` that should have a relay connect directly.
    pub(super) fn relay_problems(&self, session: &str) -> impl Iterator<Item = String> {
        let relayed =
            self.editors.values().filter(move |it| it.session == session && it.network().is_some());
        let problem = move |editor: &Editor| {
            let lacks_port = |it: &&crate::model::Record| it.is_server() && it.about.port.is_none();
            let cause = match &editor.relay {
                Some(Err(error)) => format!("its relay cannot listen: {error}; restart the node"),
                _ if editor.began_before_its_relay() => {
                    "it began before its relay; play again".to_owned()
                }
                _ if self.participants(session).iter().any(lacks_port) => {
                    "the server has named no port; add `port` to the server's entry".to_owned()
                }
                _ => return None,
            };
            Some(format!("the `network` of {} has no effect, since {cause}", editor.name()))
        };
        relayed.filter_map(problem).take(1)
    }
}

impl Editor {
    fn began_before_its_relay(&self) -> bool {
        let pid = self.program().and_then(|process| process.pid);
        pid.is_some() && pid == self.pid_before_relay
    }
}

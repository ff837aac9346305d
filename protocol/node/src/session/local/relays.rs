//! The players whose traffic goes through a relay of this node.

use std::collections::BTreeMap;

use playsync_protocol::api::Server;

use super::LocalEditors;
use crate::model::EditorId;
use crate::relays::Target;
use crate::session::editor::Editor;
use crate::session::io::RelayPort;

impl LocalEditors {
    pub(crate) fn set_relay(&mut self, id: &EditorId, target: Target, port: Option<RelayPort>) {
        self.has_changed = true;
        if let Some(name) = target {
            let Some(editor) = self.editors.get_mut(id) else { return };
            editor.named_relays.remove(&name);
            return editor.named_relays.extend(port.map(|port| (name, port)));
        }
        let former = self.awaited.relay_ports.remove(id);
        let Some(editor) = self.editors.get_mut(id) else { return };
        let is_back = former.is_some_and(|former| port == Some(Ok(former)));
        editor.relay = port;
        editor.pid_before_relay =
            editor.program().and_then(|process| process.pid).filter(|_| !is_back);
    }

    /// The port that the last node gave the editor `id`, whose game may still be using it.
    pub(crate) fn former_relay_port(&self, id: &EditorId) -> Option<u16> {
        self.awaited.relay_ports.get(id).copied()
    }

    /// The ports that the next node should give back.
    pub(in crate::session) fn relay_ports(&self) -> BTreeMap<EditorId, u16> {
        let mut ports = self.awaited.relay_ports.clone();
        for editor in self.editors.values().filter(|editor| !editor.began_before_its_relay()) {
            if let Some(Ok(port)) = editor.relay {
                ports.insert(editor.id.clone(), port);
            }
        }
        ports
    }

    /// Whether the editor `id` should have a relay, and the driver has yet to open that.
    pub(crate) fn awaits_relay(&self, id: &EditorId) -> bool {
        self.get(id).is_some_and(|editor| editor.network().is_some() && editor.relay.is_none())
    }

    /// Where the editor `id` is to connect in order to reach `server`.
    pub(crate) fn through_relay(&self, id: &EditorId, server: Server) -> Server {
        let editor = self.get(id).filter(|editor| editor.network().is_some());
        let Some(Editor { relay: Some(Ok(port)), .. }) = editor else { return server };
        Server::local(Some(*port))
    }

    /// Whether one of this node's relays listens on `port`.
    pub(in crate::session) fn has_relay_on(&self, port: u16) -> bool {
        self.iter().flat_map(Editor::relays).any(|relay| *relay == Ok(port))
    }

    /// Why an editor of `session` that should have a relay connects directly.
    pub(in crate::session) fn relay_problem(
        &self,
        session: &str,
        server_lacks_port: bool,
    ) -> Option<String> {
        self.in_session(session).filter(|editor| editor.network().is_some()).find_map(|editor| {
            let cause = match editor.relays().find(|relay| relay.is_err()) {
                Some(Err(error)) => format!("its relay cannot listen: {error}; restart the node"),
                _ if editor.began_before_its_relay() => {
                    "it began before its relay; play again".to_owned()
                }
                _ if server_lacks_port => {
                    "the server has not been seen to listen; if it does, give its entry a `port`"
                        .to_owned()
                }
                _ => return None,
            };
            Some(format!("the `network` of {} has no effect, since {cause}", editor.name()))
        })
    }
}

impl Editor {
    fn relays(&self) -> impl Iterator<Item = &RelayPort> {
        self.relay.iter().chain(self.named_relays.values())
    }

    fn began_before_its_relay(&self) -> bool {
        let pid = self.program().and_then(|process| process.pid);
        pid.is_some() && pid == self.pid_before_relay
    }
}

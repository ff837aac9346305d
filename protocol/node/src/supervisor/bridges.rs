//! Which editor a bridge belongs to, and what it has said.

use playsync_protocol::api::{EditorProfile, Hello, RpcError, Welcome};

use super::Supervisor;
use super::process::ProcessId;
use super::supervised::{Attached, Supervised};
use super::system::Origin;
use crate::Time;
use crate::session::{AttachedBridge, Connection, EditorId, Lifecycle, LocalEditors, Presence};

impl Supervisor {
    /// Registers a bridge with `local`, in the row of the project entry that it runs for.
    pub(crate) fn handle_hello(
        &mut self,
        now: Time,
        connection: Connection,
        hello: Hello,
        origin: Origin,
        local: &mut LocalEditors,
    ) -> Result<Welcome, RpcError> {
        let slot =
            self.editor_of(&hello.profile, &origin.lineage).and_then(|editor| editor.slot.as_ref());
        let slot = slot.map(|slot| slot.id(self.node));
        tracing::debug!(name = ?hello.profile.name, ?origin, ?slot, "a bridge says hello");
        let welcome = local.handle_hello(now, connection, hello, slot)?;
        let id = EditorId::from(welcome.id.clone());
        let Some(bridge) = local.bridge(&id) else { return Ok(welcome) };

        let editor = self.editors.entry(id.clone()).or_insert_with(|| Supervised::new(id.clone()));
        let earlier = editor.bridge.take();
        let earlier = earlier.filter(|earlier| earlier.profile.instance == bridge.profile.instance);
        // An editor that runs the node within itself must not be able to kill it.
        let process =
            origin.lineage.first().copied().filter(|sender| Some(*sender) != self.process);
        editor.bridge = Some(Attached {
            profile: bridge.profile.clone(),
            presence: bridge.presence,
            unsaved: bridge.is_unsaved(),
            process: process.or(earlier.and_then(|earlier| earlier.process)),
            folder: origin.folder,
        });
        if matches!(editor.lifecycle, Lifecycle::Stopped | Lifecycle::Crashed) {
            editor.lifecycle = Lifecycle::Running;
            editor.reason = None;
            editor.ended = None;
        }
        self.find_stand_ins();
        self.calls.extend(self.early_calls.drain(..));
        Ok(welcome)
    }

    /// The running entry that a bridge belongs to, given its process and that one's ancestors.
    fn editor_of(&self, profile: &EditorProfile, lineage: &[ProcessId]) -> Option<&Supervised> {
        let running = || self.alive().filter(|editor| editor.slot.is_some());
        let process = lineage.first().copied();
        let is_same = |bridge: &Attached| {
            bridge.profile.instance == profile.instance
                || process.is_some() && bridge.process == process
        };
        let returning = running().find(|editor| editor.present_bridge().is_some_and(is_same));
        let by_descent = || {
            let is_its_own = |editor: &Supervised, ancestor: ProcessId| {
                editor.processes().contains(&ancestor)
                    || editor.launch.as_ref().is_some_and(|launch| match launch.state {
                        Some(state) => state.keeper == ancestor,
                        // A bridge can attach before the keeper has reported its pid.
                        None => launch.start.is_none() && Some(ancestor) == self.process,
                    })
            };
            lineage.iter().find_map(|id| running().find(|editor| is_its_own(editor, *id)))
        };
        // A name proves nothing, so it counts only where the process cannot be traced: there is
        // no pid, or it is in a sandbox, which a service may have started on our behalf.
        let is_traced = process.is_some_and(|process| Some(process.pid) == profile.pid);
        let by_name = || running().find(|editor| editor.name() == profile.name && !is_traced);
        // A script may start several editors. The later ones get rows of their own.
        returning.or_else(|| {
            by_descent().or_else(by_name).filter(|editor| editor.present_bridge().is_none())
        })
    }
}

impl Supervised {
    /// Its bridge, if that is connected or has said that it will be.
    pub(super) fn present_bridge(&self) -> Option<&Attached> {
        let is_present =
            |presence: Presence| presence.is_connected() || presence == Presence::Reloading;
        self.bridge.as_ref().filter(|bridge| is_present(bridge.presence))
    }

    /// Takes what the session logic now knows of its bridge, unless that is an earlier process's.
    pub(super) fn update_bridge(&mut self, now: Time, news: &AttachedBridge) {
        let bridge =
            self.bridge.as_mut().filter(|bridge| bridge.profile.instance == news.profile.instance);
        let Some(bridge) = bridge else { return };
        bridge.presence = news.presence;
        bridge.unsaved = news.is_unsaved();
        if let Some(launch) = &mut self.launch {
            launch.notes.had_bridge = true;
            launch.notes.unsaved = news.is_unsaved();
        }
        if let Some(stop) = self.stop.as_mut().filter(|_| !bridge.presence.is_connected()) {
            stop.ladder.hung_up(now);
        }
    }
}

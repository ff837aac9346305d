//! Hands the launches over from one node to the next.

use std::time::Duration;

use playsync_protocol::NodeId;

use super::Supervisor;
use super::launch::{Launch, Readiness};
use super::process::Exit;
use super::project::Instance;
use super::saved::{Inherited, Notes, Saved, SavedSlot};
use super::supervised::{Slot, Supervised};
use crate::Time;
use crate::session::Lifecycle;

impl Supervisor {
    /// What to store for the next node.
    pub(crate) fn saved(&self) -> Saved {
        let slot = |editor: &Supervised| {
            let slot = editor.slot.as_ref()?;
            let launch = editor.launch.as_ref();
            let asked =
                editor.stopping().is_some() || matches!(editor.lifecycle, Lifecycle::Stopped);
            (slot.armed || launch.is_some()).then(|| SavedSlot {
                file: slot.file.clone(),
                name: slot.name.clone(),
                armed: slot.armed && slot.armed_by.is_none() && !self.joined.has(slot),
                launch: editor.launch_id(),
                notes: Notes { asked, ..launch.map(|launch| launch.notes).unwrap_or_default() },
                last_stop: editor.last_stop.clone(),
                owner: slot.owner,
            })
        };
        Saved { file: self.file.clone(), editors: self.editors.values().filter_map(slot).collect() }
    }
}

impl Inherited {
    pub(super) fn into_editor(self, now: Time, node: NodeId) -> Supervised {
        let SavedSlot { file, name, armed, launch, notes, last_stop, owner } = self.saved;
        let slot = Slot { file, name, instance: self.instance, armed, owner, ..Slot::default() };
        let mut editor = Supervised::new(slot.id(node));
        if let Some((id, state)) = launch.zip(self.state) {
            // Closing an editor or shutting down the machine is no crash, even unobserved.
            let is_orderly = match state.exit {
                Some(exit) => matches!(exit, Exit::Code(0) | Exit::Signal(1 | 15)),
                None => !self.running.contains(&state.keeper),
            };
            let has_ended = !self.running.contains(&state.program);
            match &slot.instance {
                _ if has_ended && (notes.asked || is_orderly) => {}
                Some(Instance { entry, .. }) if !notes.was_ready => {
                    let readiness =
                        Readiness::new(&entry.ready, notes.awaits_bridge, Duration::ZERO);
                    editor.begin_start(readiness);
                }
                _ => editor.lifecycle = Lifecycle::Running,
            }
            let state = Some(state);
            editor.launch =
                Some(Launch { id, notes, start: None, state, started: now, is_inherited: true });
        }
        editor.slot = Some(slot);
        editor.last_stop = last_stop;
        editor
    }
}

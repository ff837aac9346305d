//! Launching, and knowing when an editor is ready.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use playsync_protocol::Time;
use playsync_protocol::hub::EditorId;

use super::Worker;
use super::editor::{Attached, Editor, Life};
use super::launched::{Launched, Notes};
use crate::node::clock;
use crate::node::supervisor::api::Terms;
use crate::node::supervisor::directory::Listing;
use crate::process::{self, ProcessId, keeper};
use crate::project::Instance;

/// How long a program without a `ready` check gets to attach a bridge, or to fail.
const SETTLING: Duration = Duration::from_secs(2);
/// The same, for one whose last process had a bridge.
const SETTLING_WITH_BRIDGE: Duration = Duration::from_secs(30);
const READY_TIMEOUT: Duration = Duration::from_secs(60);
/// A first import can take ten minutes.
const ENGINE_READY_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// What a launched program has yet to do.
pub(super) enum Readiness {
    Bridge,
    Checks { port: Option<u16>, log: Option<String> },
    Settling { until: Time },
}

impl Readiness {
    pub(super) fn new(instance: &Instance, awaits_bridge: bool, until: Time) -> Self {
        let ready = &instance.entry.ready;
        match (ready.port, ready.log.clone()) {
            _ if awaits_bridge => Self::Bridge,
            (None, None) => Self::Settling { until },
            (port, log) => Self::Checks { port, log },
        }
    }

    pub(super) fn awaited(&self) -> String {
        match self {
            Self::Bridge => "its bridge".to_owned(),
            Self::Checks { port: Some(port), .. } => format!("port {port}"),
            Self::Checks { log: Some(log), .. } => format!("{log:?} in its output"),
            Self::Checks { .. } | Self::Settling { .. } => "it to settle".to_owned(),
        }
    }
}

impl Editor {
    pub(super) fn advance_start(&mut self, now: Time) {
        let (Life::Starting(readiness), Some(launched)) = (&mut self.life, &mut self.launched)
        else {
            return;
        };
        let is_attached = self.bridge.as_ref().is_some_and(Attached::is_connected);
        launched.notes.was_ready = match readiness {
            Readiness::Bridge => is_attached,
            Readiness::Settling { until } => is_attached || now >= *until,
            Readiness::Checks { port, log } => {
                port.take_if(|port| process::is_bound(*port));
                log.take_if(|_| launched.run.heard);
                port.is_none() && log.is_none()
            }
        };
        if launched.notes.was_ready {
            self.life = Life::Running;
        }
    }

    pub(super) fn ready_timeout(&self, terms: &Terms) -> Duration {
        let entry = self.instance().map(|instance| &instance.entry);
        let is_engine = entry.is_some_and(|entry| entry.engine().is_some());
        (terms.ready_timeout_ms.map(Duration::from_millis))
            .or(entry.and_then(|entry| entry.ready.timeout))
            .unwrap_or(if is_engine { ENGINE_READY_TIMEOUT } else { READY_TIMEOUT })
    }
}

impl Worker {
    /// Starts the slot `id`, which is not running.
    pub(super) fn launch(&mut self, id: &EditorId, terms: &Terms) -> Result<()> {
        let editor = self.editors.get(id).context("it is no longer in the project")?;
        let (slot, instance) = (editor.slot.as_ref().zip(editor.instance().cloned()))
            .context("no playsync.toml names it any more")?;
        let entry = &instance.entry;
        let plan = instance.plan(&self.home, &self.shell)?;
        let awaits_bridge = entry.ready.bridge.unwrap_or(plan.has_bridge);
        if let Some(port) = entry.ready.port.filter(|_| !awaits_bridge && entry.count == 1) {
            // Somebody else's socket would pass for this program being ready.
            ensure!(!process::is_bound(port), "port {port} is in use; stop what has it open");
        }
        let had_bridge = editor.launched.as_ref().is_some_and(|last| last.notes.had_bridge);
        let settling = match terms.bridge_wait_ms {
            _ if entry.during_play || entry.ready.bridge == Some(false) => Duration::ZERO,
            _ if had_bridge => SETTLING_WITH_BRIDGE,
            wait => wait.map_or(SETTLING, Duration::from_millis),
        };
        let (key, name) = (slot.key(), slot.name.clone());
        let notes =
            Notes { awaits_bridge, is_engine: entry.engine().is_some(), ..Notes::default() };
        let folder = self.record_launch(id, notes)?;

        // Its bridge may say hello before the keeper has told its pid. All that is
        // known of it until then is that it descends from this node.
        self.list_running();
        let ancestors = Vec::from_iter(ProcessId::of(std::process::id()));
        self.directory.add(Listing { slot: key, name, ancestors, holder: None });
        let run = keeper::start(plan.launch, &folder, entry.ready.log.clone())
            .inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))?;

        let editor = self.editors.get_mut(id).context("it is no longer in the project")?;
        editor.clear();
        editor.launched = Some(Launched::new(folder, run, notes, false));
        let until = clock::now() + settling;
        editor.life = Life::Starting(Readiness::new(&instance, awaits_bridge, until));
        self.list_running();
        Ok(())
    }
}

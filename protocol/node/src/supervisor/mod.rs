//! Launching, watching and stopping this machine's editors, without I/O.
//!
//! The supervisor and its driver take turns. [`Supervisor::poll_orders`] says what to start, signal
//! and look at; the driver does that on a thread, and answers with one [`Observation`]. Decisions
//! are made in [`Supervisor::handle_observation`], so they always rest on fresh facts. The other
//! `handle_*` methods only take note, and bring the next turn forward.

pub mod api;
mod attempt;
mod bridges;
mod call;
mod job;
mod jobs;
mod joined;
pub mod ladder;
mod launch;
mod names;
mod orders;
pub mod prepare;
mod preparing;
mod process;
pub mod project;
mod projects;
mod saved;
mod start;
mod stop;
mod supervised;
pub mod system;
mod takeover;
mod task;
mod turns;
pub mod variables;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use playsync_protocol::NodeId;

use self::api::{Terms, Verb};
pub use self::call::Ticket;
pub(crate) use self::call::{Call, Output};
use self::job::Job;
use self::joined::JoinedSlots;
use self::ladder::ATTACH_GRACE;
use self::prepare::Preparations;
use self::process::ProcessId;
use self::project::Environment;
pub use self::saved::{Inherited, Saved, SavedSlot};
use self::supervised::Supervised;
#[cfg(doc)]
use self::system::Observation;
use self::turns::Turns;
use crate::Time;
use crate::session::{EditorId, LocalEditors, SupervisorCommand};

/// The editors and programs of one machine, and the calls that start and stop them.
#[derive(Debug, Default)]
pub(crate) struct Supervisor {
    node: NodeId,
    /// The node's own process.
    process: Option<ProcessId>,
    /// Until then, bridges may still be looking for this node.
    young_until: Time,
    /// The project file that was handed over last, what is wrong with it, and its command's variables.
    file: Option<PathBuf>,
    pub mistake: Option<String>,
    shell: Environment,
    editors: BTreeMap<EditorId, Supervised>,
    /// Calls that wait for the project file to be read.
    calls: VecDeque<Call>,
    /// Calls for a name that a bridge may yet bring.
    early_calls: Vec<Call>,
    jobs: Vec<Job>,
    /// The `playsync run` under way, and its waits for the games that a Stop ends.
    run: Option<(ProcessId, Terms)>,
    /// The fresh saves that the driver was last told to keep.
    fresh_saves: BTreeSet<u32>,
    pub preparations: Preparations,
    pub joined: JoinedSlots,
    /// By entry: its `count` with the players of the machines that have joined this one.
    pub counts: BTreeMap<String, usize>,
    turns: Turns,
    rng: fastrand::Rng,
    outputs: VecDeque<Output>,
}

impl Supervisor {
    /// The supervisor of the node that runs as `process`, with what the last node left.
    pub(crate) fn new(
        now: Time,
        node: NodeId,
        process: Option<ProcessId>,
        inherited: Vec<Inherited>,
        seed: u64,
    ) -> Self {
        let editors = inherited.into_iter().map(|slot| slot.into_editor(now, node));
        Self {
            node,
            process,
            young_until: now + ATTACH_GRACE,
            editors: editors.map(|editor| (editor.id.clone(), editor)).collect(),
            turns: Turns { due: Some(now), ..Turns::default() },
            rng: fastrand::Rng::with_seed(seed),
            ..Self::default()
        }
    }

    /// Takes a call, which [`Supervisor::poll_output`] answers.
    pub(crate) fn handle_call(&mut self, now: Time, call: Call) {
        self.calls.push_back(call);
        self.turns.due_by(now);
    }

    /// Takes what the session logic needs done.
    pub(crate) fn handle_command(
        &mut self,
        now: Time,
        command: SupervisorCommand,
        local: &mut LocalEditors,
    ) {
        match command {
            SupervisorCommand::BridgeChanged(id) => {
                if let Some((editor, bridge)) = self.editors.get_mut(&id).zip(local.bridge(&id)) {
                    editor.update_bridge(now, bridge);
                }
            }
            SupervisorCommand::QuitAnswered(id, answer) => {
                if let Some(Supervised { stop: Some(stop), .. }) = self.editors.get_mut(&id) {
                    stop.answered(now, &answer);
                }
            }
            SupervisorCommand::Arm(editor) => self.arm_for(editor),
            SupervisorCommand::Prepare(id, play) => self.prepare(&id, play, local),
            SupervisorCommand::Start(id) => {
                if let Some(Supervised { slot: Some(slot), .. }) = self.editors.get_mut(&id) {
                    slot.fresh = local.fresh_saves_of(&id);
                }
                self.follow_play(now, &id, Verb::Launch);
            }
            SupervisorCommand::Stop(id) => self.follow_play(now, &id, Verb::Quit),
            SupervisorCommand::CheckReady(id) => {
                let checks = self.play_checks(&id);
                let Some(editor) = self.editors.get_mut(&id) else { return };
                editor.play_checks = Some((checks, now));
            }
            SupervisorCommand::FindPort => {}
            SupervisorCommand::PlayBegan(..) => self.turns.rereads_project = self.file.is_some(),
            SupervisorCommand::Forgotten(id) => self.forget(&id),
        }
        self.turns.due_by(now);
    }

    /// Takes what a launched program has written, and any sign in it that its bridge failed.
    pub(crate) fn handle_output(
        &mut self,
        now: Time,
        id: &EditorId,
        lines: &[&str],
        bridge_fault: Option<String>,
    ) {
        let Some(editor) = self.editors.get_mut(id) else { return };
        editor.remember(lines);
        editor.note_bridge_fault(now, bridge_fault);
        if editor.listen(lines) {
            self.turns.due_by(now);
        }
    }

    /// Takes a bridge's `log`.
    pub(crate) fn handle_log(&mut self, now: Time, id: &EditorId, line: &str) {
        let Some(editor) = self.editors.get_mut(id) else { return };
        if editor.launch.is_none() {
            editor.remember(&[line]);
        }
        if editor.listen(&[line]) {
            self.turns.due_by(now);
        }
    }

    /// Whether the editor `id` was launched, so that its output is collected.
    pub(crate) fn has_output(&self, id: &EditorId) -> bool {
        self.editors.get(id).is_some_and(|editor| editor.launch.is_some())
    }

    /// The processes that are known to be the editor `id`'s, if it has any.
    pub(crate) fn processes_of(&self, id: &EditorId) -> Option<Vec<ProcessId>> {
        self.editors.get(id).map(Supervised::processes).filter(|processes| !processes.is_empty())
    }

    /// The node's project file, and the variables that it was handed over with.
    pub(crate) fn project_file(&self) -> Option<(PathBuf, Environment)> {
        Some((self.file.clone()?, self.shell.clone()))
    }

    /// Those variables alone.
    pub(crate) fn shell(&self) -> &Environment {
        &self.shell
    }

    /// The waits for the games that a Stop ends.
    pub(crate) fn stop_terms(&self) -> Terms {
        self.run.as_ref().map(|(_, terms)| *terms).unwrap_or_default()
    }

    /// The next news for a caller.
    pub(crate) fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }
}

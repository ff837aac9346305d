//! An entry's `prepare` command, which runs once before each play, however many instances wait.

use std::collections::BTreeMap;

use super::Supervisor;
use super::project::{Entry, Instance, Program};
use super::system::Start;
use crate::model::{CommandId, with_lines};
use crate::session::{EditorId, Sessions};

/// A `prepare` for the driver to run.
#[derive(Debug)]
pub struct Prepare {
    /// The name of its entry, which comes back with its result.
    pub entry: String,
    /// The editor whose log gets its output.
    pub editor: EditorId,
    /// The command.
    pub start: Start,
}

/// Why a `prepare` failed: how it ended, and its last lines.
pub type Failure = (String, Vec<String>);

/// The latest run of one entry's command.
#[derive(Debug, Default)]
pub(super) struct Preparation {
    play: CommandId,
    /// Absent while it runs.
    result: Option<Result<(), String>>,
    /// The instances that wait, and the play that each waits for.
    waiting: BTreeMap<EditorId, CommandId>,
}

impl Supervisor {
    /// Takes the result of the command of `entry`.
    pub fn handle_prepared(
        &mut self,
        entry: &str,
        result: Result<(), Failure>,
        sessions: &mut Sessions,
    ) {
        let Some(preparation) = self.preparations.get_mut(entry) else { return };
        let refusal =
            |(how, lines): Failure| with_lines(format!("its `prepare` {how}"), ": ", lines.iter());
        preparation.result = Some(result.map_err(refusal));
        for (id, play) in std::mem::take(&mut preparation.waiting) {
            self.prepare(&id, play, sessions);
        }
    }

    /// The next command to run. The driver must answer with [`Supervisor::handle_prepared`].
    pub fn poll_prepare(&mut self) -> Option<Prepare> {
        self.prepares.pop_front()
    }

    /// Answers the editor `id` if its command has run for `play`, and otherwise sees that it does.
    pub(super) fn prepare(&mut self, id: &EditorId, play: CommandId, sessions: &mut Sessions) {
        let editor = self.editors.get(id).map(|it| it.stands_for.as_ref().unwrap_or(id));
        let slot = editor.and_then(|id| self.editors.get(id)?.slot.as_ref());
        // Another machine's play runs nothing that the user here has not asked for.
        let instance = slot.filter(|slot| slot.armed).and_then(|slot| slot.instance.as_ref());
        let Some(instance) = instance.and_then(as_command) else {
            return sessions.set_prepared(id, play, Ok(()));
        };
        let entry = instance.entry.name.clone();
        match self.preparations.get_mut(&entry) {
            Some(Preparation { play: done, result: Some(result), .. }) if *done == play => {
                sessions.set_prepared(id, play, result.clone());
            }
            // An earlier play's is left to finish, since half a pull is worse than none.
            Some(Preparation { result: None, waiting, .. }) => _ = waiting.insert(id.clone(), play),
            _ => {
                let (shell, launch) = (self.shell.clone(), self.rng.u32(..));
                let start =
                    Start { id: launch, instance, shell, is_unattended: true, free_port: None };
                self.prepares.push_back(Prepare {
                    entry: entry.clone(),
                    editor: id.clone(),
                    start,
                });
                self.preparations.retain(|_, it| it.result.is_none() || it.play == play);
                let waiting = [(id.clone(), play)].into();
                self.preparations.insert(entry, Preparation { play, result: None, waiting });
            }
        }
    }
}

/// `instance`, with its `prepare` in place of its program.
fn as_command(instance: &Instance) -> Option<Instance> {
    let Entry { name, prepare, role, count, env, cwd, tags, .. } = instance.entry.clone();
    let (program, args) = prepare.split_first()?;
    let (program, args) = (Program::Command(program.clone()), args.to_vec());
    let entry = Entry { name, program, args, role, count, env, cwd, tags, ..Entry::default() };
    Some(Instance::new(entry, instance.index))
}

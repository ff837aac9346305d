//! Finds the editors that a call means.

use playsync_protocol::api::RpcError;

use super::Supervisor;
use super::api::Verb;
use super::call::Call;
use super::project::{self, Entry, FILE_NAME, Instance, Program, Ready};
use super::supervised::{Slot, Supervised};
use super::system::{CommandLine, Observation};
use crate::session::EditorId;

/// One editor of a call.
pub(super) struct Target {
    pub name: String,
    /// What is running, or would be.
    pub running: EditorId,
    /// What to launch.
    pub slot: Option<EditorId>,
    /// Lower ranks start sooner, and stop later.
    pub rank: (bool, usize),
    pub during_play: bool,
    pub is_late: bool,
}

pub(super) enum Miss {
    /// No editor has the name, though one may yet attach.
    Unknown(RpcError),
    Refused(RpcError),
}

impl Supervisor {
    pub(super) fn targets(&mut self, call: &Call, seen: &Observation) -> Result<Vec<Target>, Miss> {
        let refuse = |message: String| Miss::Refused(RpcError::invalid(message));
        let name = call.params.name.as_deref().filter(|name| !name.is_empty());
        let mut targets = match (call.verb, name) {
            (Verb::Launch | Verb::Quit | Verb::Restart, Some(name)) => self.named(name, call)?,
            (Verb::Launch | Verb::Quit | Verb::Restart, None) => {
                return Err(refuse(format!("{} needs the name of an editor", call.verb.method())));
            }
            (verb, Some(_)) => return Err(refuse(format!("{} takes no name", verb.method()))),
            (_, None) if self.file.is_none() => {
                return Err(refuse(format!(
                    "the node has no {FILE_NAME}; run this beside one, or pass --file"
                )));
            }
            (verb, None) => {
                let all = self.project_editors().into_iter();
                let all = all.filter(|editor| verb == Verb::Down || editor.instance().is_some());
                all.map(|editor| self.target(editor)).collect()
            }
        };
        if let Some(only) = &call.params.only {
            targets.retain(|target| only.iter().any(|id| id == target.running.as_str()));
        }
        if call.verb == Verb::Restart {
            for target in targets.iter_mut().filter(|target| target.slot.is_none()) {
                target.slot = self.copy_command_line(&target.running, seen);
            }
        }
        let needs_slot = |target: &&Target| match call.verb {
            Verb::Restart => true,
            Verb::Launch => !self.editors.get(&target.running).is_some_and(Supervised::is_alive),
            _ => false,
        };
        let slotless = targets.iter().filter(needs_slot).find(|target| target.slot.is_none());
        let Some(Target { name, .. }) = slotless else { return Ok(targets) };
        let why = format!("there is no way to start {name}; add it to {FILE_NAME}");
        Err(Miss::Refused(RpcError::failed(why)))
    }

    pub(super) fn target(&self, editor: &Supervised) -> Target {
        let instance = self.instance_of(&editor.id);
        let slot = editor.stands_for.as_ref().unwrap_or(&editor.id);
        Target {
            name: editor.name().to_owned(),
            running: self.stand_in(&editor.id).clone(),
            slot: instance.map(|_| slot.clone()),
            rank: instance.map_or((true, 0), |instance| (!instance.starts_first(), instance.depth)),
            is_late: instance.is_some_and(|instance| instance.entry.late),
            during_play: instance.is_some_and(|instance| instance.entry.during_play),
        }
    }

    fn named(&self, name: &str, call: &Call) -> Result<Vec<Target>, Miss> {
        let mut ours = self.project_editors();
        ours.extend(self.editors.values().filter(|editor| self.joined.runs(editor)));
        let is_ours = |editor: &Supervised| {
            let slot = editor.stands_for.as_ref().unwrap_or(&editor.id);
            ours.iter().any(|own| own.id == *slot) && self.instance_of(slot).is_some()
        };
        let allowed = || self.editors.values().filter(|editor| !call.from_peer || is_ours(editor));
        if let Some(editor) = allowed().find(|editor| editor.id.as_str() == name) {
            return Ok(vec![self.target(editor)]);
        }
        let answers = |instance: &Instance| instance.answers_to(name);
        let in_file = ours.iter().filter(|editor| editor.instance().is_some_and(answers));
        let mut in_file: Vec<_> = in_file.map(|editor| self.target(editor)).collect();
        let is_running = |target: &Target| self.editors[&target.running].is_alive();
        let (running, ended): (Vec<_>, Vec<_>) = allowed()
            .filter(|editor| editor.name() == name || editor.bridge_name() == Some(name))
            .filter(|editor| in_file.iter().all(|target| target.running != editor.id))
            // Another project's `server` is not this project's.
            .filter(|editor| {
                in_file.is_empty() || editor.slot.as_ref().is_none_or(|slot| slot.file.is_none())
            })
            .map(|editor| self.target(editor))
            .partition(is_running);
        if !in_file.is_empty() && (call.verb == Verb::Launch || running.is_empty()) {
            return Ok(in_file);
        }
        let all = in_file.iter().filter(|target| is_running(target)).chain(&running);
        let ids: Vec<_> = all.map(|target| target.running.as_str()).collect();
        if ids.len() > 1 {
            let message = format!("{name} is ambiguous; use one of the ids {}", ids.join(", "));
            return Err(Miss::Refused(RpcError::invalid(message)));
        }
        let latest = ended.into_iter().max_by_key(|target| target.slot.is_some());
        match running.into_iter().next().or(latest) {
            Some(mut target) => {
                // It was started by hand in place of the file's entry of that name.
                target.slot = in_file.pop().and_then(|entry| entry.slot).or(target.slot);
                Ok(vec![target])
            }
            None => {
                Err(Miss::Unknown(unknown(name, allowed().map(Supervised::name).collect(), call)))
            }
        }
    }

    /// Makes a slot that starts an editor the way that its user did.
    fn copy_command_line(&mut self, id: &EditorId, seen: &Observation) -> Option<EditorId> {
        let editor = self.editors.get(id).filter(|editor| editor.is_alive())?;
        let CommandLine { program, args, cwd } =
            seen.command_lines.get(editor.processes().last()?)?.clone();
        let profile = editor.bridge.as_ref().map(|bridge| &bridge.profile);
        let entry = Entry {
            name: editor.name().to_owned(),
            program: Program::Command(program),
            args,
            cwd,
            count: 1,
            role: profile.and_then(|profile| profile.role.clone()),
            tags: profile.map(|profile| profile.tags.clone()).unwrap_or_default(),
            ready: Ready { bridge: profile.map(|_| true), ..Ready::default() },
            ..Entry::default()
        };
        let slot = Slot::new(None, Instance::new(entry, 1));
        let copy = slot.id(self.node);
        let twin =
            self.editors.entry(copy.clone()).or_insert_with(|| Supervised::new(copy.clone()));
        if twin.is_alive() && copy != *id {
            return None;
        }
        twin.slot = Some(slot);
        if copy != *id {
            self.editors.get_mut(id)?.stands_for = Some(copy.clone());
        }
        Some(copy)
    }
}

fn unknown(name: &str, mut known: Vec<&str>, call: &Call) -> RpcError {
    known.sort_unstable();
    known.dedup();
    let hint = match (&call.hint, project::closest(name, known.iter().copied())) {
        (Some(hint), _) => hint.clone(),
        (None, Some(close)) => format!("did you mean {close}?"),
        (None, None) if known.is_empty() => format!("name it in {FILE_NAME}"),
        (None, None) => format!("there are {}", known.join(", ")),
    };
    let place = if call.from_peer { "in that node's playsync.toml" } else { "on this machine" };
    RpcError::invalid(format!("no editor {place} is named {name:.128}; {hint}"))
}

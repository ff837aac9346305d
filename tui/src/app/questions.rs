//! What the user is asked before anything can be lost.

use playsync_protocol::api::Lead;
use playsync_protocol::status::{EditorStatus, Transport};
use playsync_protocol::{Action as Verb, NodeId};

use super::dialog::{Choice, Effect, Question};
use crate::model::{Model, some_of};
use crate::{Command, Unsaved};

/// Makes a question from an editor's name, as the user knows it, and its status.
pub(super) type AboutEditor = fn(&str, &EditorStatus) -> Question;

const LADDER: &str = "It is asked to exit, and killed only if it doesn't.";
const NAMES_SHOWN: usize = 8;

impl Question {
    pub(super) fn move_alone(name: &str, editor: &EditorStatus) -> Self {
        let alone = |key, verb: Verb| {
            let mut lead = Lead::new(verb);
            lead.only = Some(editor.id.clone());
            lead.session = Some(editor.session.clone());
            choice(key, verb.as_str(), Command::Lead(lead))
        };
        let paused = editor.state == playsync_protocol::EditorState::Paused;
        Self {
            title: format!("Move {name} alone"),
            text: "The other editors stay as they are.".to_owned(),
            choices: vec![
                alone('p', Verb::Play),
                alone(' ', if paused { Verb::Resume } else { Verb::Pause }),
                alone('.', Verb::Step),
                alone('s', Verb::Stop),
            ],
        }
    }

    pub(super) fn quit(name: &str, editor: &EditorStatus) -> Self {
        let command = |unsaved| Command::Quit { editor: editor.id.clone(), unsaved };
        Self::exit(format!("Quit {name}?"), "quit", editor, command)
    }

    pub(super) fn restart(name: &str, editor: &EditorStatus) -> Self {
        let command = |unsaved| Command::Restart { editor: editor.id.clone(), unsaved };
        Self::exit(format!("Restart {name}?"), "restart", editor, command)
    }

    pub(super) fn kill(name: &str, editor: &EditorStatus) -> Self {
        let lost = if editor.unsaved { "UNSAVED WORK and its " } else { "" };
        Self {
            title: format!("Kill {name}?"),
            text: format!("Its processes end at once, and it loses its {lost}window layout."),
            choices: vec![choice('y', "kill", Command::Kill { editor: editor.id.clone() })],
        }
    }

    pub(super) fn down(model: &Model) -> Self {
        let editors = model.status.editors.iter();
        let unsaved = editors
            .filter(|editor| editor.transport == Transport::Local && editor.managed)
            .filter(|editor| editor.unsaved)
            .map(|editor| editor.name.clone());
        let mut text = "Each is asked to exit, and killed only if it doesn't.".to_owned();
        let command = |unsaved| Command::Down { unsaved };
        let mut choices = vec![choice('y', "quit all", command(Unsaved::Keep))];
        if let Some(names) = some_of(unsaved, NAMES_SHOWN) {
            text += &format!(" There is unsaved work in {names}.");
            choices = save_or_discard(command);
        }
        Self { title: "Quit every editor of playsync.toml?".to_owned(), text, choices }
    }

    pub(super) fn remove(model: &Model, id: NodeId) -> Self {
        let mut text = format!(
            "The key {} is shut out of every member, for good. To pair again, that machine \
             needs a new one.",
            id.short()
        );
        let mut choices = vec![choice('y', "remove", Command::TrustRemove(vec![id]))];
        let admitted = model.team.iter().filter(|member| member.admitted_by.contains(&id));
        let admitted = admitted.map(|member| member.id);
        let admitted: Vec<_> =
            admitted.filter(|other| ![id, model.status.node.id].contains(other)).collect();
        let names = some_of(admitted.iter().map(|id| model.node_label(*id)), NAMES_SHOWN);
        if let Some(names) = names {
            text += &format!(" It admitted {names}.");
            let all = Command::TrustRemove([vec![id], admitted].concat());
            choices.push(choice('a', "remove those too", all));
        }
        Self { title: format!("Remove {} from the team?", model.node_label(id)), text, choices }
    }

    pub(super) fn close(attached: usize) -> Self {
        let editors = match attached {
            1 => "1 attached editor keeps running, but follows".to_owned(),
            _ => format!("{attached} attached editors keep running, but follow"),
        };
        Self {
            title: "Close the dashboard and its node?".to_owned(),
            text: format!(
                "This dashboard is also the node. {editors} nobody until a node runs again. \
                 `playsync node` runs one without a dashboard."
            ),
            choices: vec![Choice::new('y', "close", Effect::CloseDashboard)],
        }
    }

    fn exit(
        title: String,
        label: &'static str,
        editor: &EditorStatus,
        command: impl Fn(Unsaved) -> Command,
    ) -> Self {
        let (text, choices) = if editor.unsaved {
            (format!("It has unsaved work. {LADDER}"), save_or_discard(command))
        } else {
            (LADDER.to_owned(), vec![choice('y', label, command(Unsaved::Keep))])
        };
        Self { title, text, choices }
    }
}

fn choice(key: char, label: &'static str, command: Command) -> Choice {
    Choice::new(key, label, Effect::Send(command))
}

fn save_or_discard(command: impl Fn(Unsaved) -> Command) -> Vec<Choice> {
    vec![
        choice('s', "save first", command(Unsaved::Save)),
        choice('d', "discard the work", command(Unsaved::Discard)),
    ]
}

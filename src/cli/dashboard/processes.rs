//! Launching and stopping editors, from the dashboard.

use std::path::Path;

use playsync_node::supervisor::api::{CallProgress, Outcomes};
use playsync_node::supervisor::ladder;
use playsync_tui::{Command, Feed, Unsaved, Update};

use crate::cli::processes::{self, Params, Terms, Verb};
use crate::client::Client;

/// Does what the command line's command of the same name does, with `file` for `--file`.
pub(super) fn run(
    home: &Path,
    file: Option<&Path>,
    command: Command,
    feed: &Feed,
) -> anyhow::Result<String> {
    let (verb, name, terms) = match command {
        Command::Launch { editor } => (Verb::Launch, Some(editor), Terms::default()),
        Command::Quit { editor, unsaved } => (Verb::Quit, Some(editor), terms(unsaved)),
        Command::Restart { editor, unsaved } => (Verb::Restart, Some(editor), terms(unsaved)),
        Command::Kill { editor } => {
            (Verb::Quit, Some(editor), Terms { force: true, ..Terms::default() })
        }
        Command::Up => (Verb::Up, None, Terms::default()),
        Command::Down { unsaved } => (Verb::Down, None, terms(unsaved)),
        other => anyhow::bail!("this release cannot do that: {other:?}"),
    };
    // A mistake in playsync.toml must not keep the user from quitting a frozen editor.
    let project =
        if verb == Verb::Quit { Params::default() } else { processes::project_params(file)? };
    let params = Params { name, terms, ..project };

    let mut shown = String::new();
    let outcomes = processes::call(&mut Client::connect(home)?, verb, &params, |progress| {
        let text = doing(&progress);
        if text != shown && !text.is_empty() {
            shown.clone_from(&text);
            feed.send(Update::Progress(text));
        }
    })?;
    conclusion(&outcomes)
}

fn terms(unsaved: Unsaved) -> Terms {
    let unsaved = match unsaved {
        Unsaved::Keep => ladder::Unsaved::Keep,
        Unsaved::Save => ladder::Unsaved::Save,
        Unsaved::Discard => ladder::Unsaved::Discard,
    };
    Terms { unsaved, ..Terms::default() }
}

/// Leaves out countdowns, which every dashboard takes from the status document.
fn doing(progress: &CallProgress) -> String {
    let others = progress.editors.iter().filter(|editor| editor.kill_in_s.is_none());
    others.map(ToString::to_string).collect::<Vec<_>>().join(" · ")
}

/// Failures alone, if there are any: the rows show what went well.
fn conclusion(outcomes: &Outcomes) -> anyhow::Result<String> {
    let told = outcomes.editors.iter().filter(|editor| outcomes.ok || editor.error.is_some());
    let sentence = told.map(ToString::to_string).collect::<Vec<_>>().join(" · ");
    anyhow::ensure!(outcomes.ok, sentence);
    Ok(if sentence.is_empty() { "there was nothing to do".to_owned() } else { sentence })
}

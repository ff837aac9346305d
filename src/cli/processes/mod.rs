//! `playsync launch`, `quit`, `restart`, `up` and `down`.

mod clones;
mod progress;

use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use playsync_node::supervisor::api::{CallProgress, EditorResult};
use playsync_node::supervisor::ladder::Unsaved;
use playsync_node::supervisor::project::Environment;
use playsync_protocol::Action;
use playsync_protocol::api::{Lead, RpcError};
use serde::Serialize;

pub(super) use self::progress::Spinner;
use super::{Context, Usage, conclude, node};
use crate::client::{self, Client};
use crate::node::processes::has_running_launches;
use crate::project;
use crate::project::bridge_copy::{self, Outdated};
pub(super) use crate::settings::time;
pub(super) use playsync_node::supervisor::api::{Outcomes, Params, Terms, Verb};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Start an editor from playsync.toml, and wait until it is ready
    Launch {
        #[command(flatten)]
        editor: One,
        #[command(flatten)]
        start: StartFlags,
    },
    /// Ask an editor to exit, kill it if it does not, and say which happened
    Quit {
        #[command(flatten)]
        editor: One,
        #[command(flatten)]
        stop: StopFlags,
    },
    /// Quit an editor, and launch it again
    Restart {
        #[command(flatten)]
        editor: One,
        #[command(flatten)]
        stop: StopFlags,
        #[command(flatten)]
        start: StartFlags,
    },
    /// Launch everything in playsync.toml, servers first
    Up {
        #[command(flatten)]
        editors: All,
        #[command(flatten)]
        start: StartFlags,
    },
    /// Quit everything in playsync.toml, servers last
    Down {
        #[command(flatten)]
        editors: All,
        #[command(flatten)]
        stop: StopFlags,
    },
}

#[derive(Debug, clap::Args)]
pub(super) struct One {
    /// A name, an id or NAME@NODE
    name: String,

    /// The file that names this machine's editors [default: ./playsync.toml, else the node's]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub(super) struct All {
    /// The file that names this machine's editors [default: ./playsync.toml, else the node's]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,

    /// Do it on another machine, with that machine's file
    #[arg(long, value_name = "NODE", conflicts_with = "file")]
    on: Option<String>,
}

#[derive(Debug, Default, clap::Args)]
pub(super) struct StartFlags {
    /// Wait this long for it to be ready [default: 60s; 15m for Unity and Godot]
    #[arg(long, value_name = "TIME", value_parser = time)]
    timeout: Option<Duration>,
}

#[derive(Debug, Default, clap::Args)]
pub(super) struct StopFlags {
    /// Kill it now, without asking, unsaved work or not
    #[arg(long)]
    force: bool,

    /// What to do if it has unsaved work [default: leave it running]
    #[arg(long, value_name = "save|discard", hide_possible_values = true)]
    unsaved: Option<UnsavedFlag>,

    #[command(flatten)]
    waits: Waits,
}

#[derive(Debug, Default, Clone, Copy, clap::Args)]
pub(super) struct Waits {
    /// Wait this long for an editor to answer `quit` [default: 5s; 30s for a player of `run`]
    #[arg(long, value_name = "TIME", value_parser = time)]
    answer_timeout: Option<Duration>,

    /// Then wait this long for it to exit [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    exit_timeout: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
enum UnsavedFlag {
    Save,
    Discard,
}

/// What `--json` prints. A lone editor's keys are at the top as well.
#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    all: &'a Outcomes,
    #[serde(flatten)]
    only: Option<&'a EditorResult>,
}

pub(super) fn run(context: &Context, command: Command) -> anyhow::Result<()> {
    let one = |editor: One| (Some(editor.name), editor.file);
    let all = |editors: All| (editors.on.map(|node| format!("@{node}")), editors.file);
    let (verb, (name, file), stop, start) = match command {
        Command::Launch { editor, start } => (Verb::Launch, one(editor), None, Some(start)),
        Command::Quit { editor, stop } => (Verb::Quit, one(editor), Some(stop), None),
        Command::Restart { editor, stop, start } => {
            (Verb::Restart, one(editor), Some(stop), Some(start))
        }
        Command::Up { editors, start } => (Verb::Up, all(editors), None, Some(start)),
        Command::Down { editors, stop } => (Verb::Down, all(editors), Some(stop), None),
    };
    let mut terms = stop.unwrap_or_default().terms()?;
    terms.ready_timeout_ms = start.and_then(|start| millis(start.timeout));
    let params = Params { name, terms, ..project_params(file.as_deref())? };

    // A node that has just started knows no other machine.
    let is_local = params.name.as_ref().is_none_or(|name| !name.contains('@'));
    // Editors outlive their node. A node that is started only to stop them exits afterwards.
    let is_cleanup = is_local
        && (verb == Verb::Down || verb == Verb::Quit && has_running_launches(&context.home));
    let start_node = || node::Flags::default().start_unless_running(context, None);
    let _own_node = is_cleanup.then(start_node).transpose()?;
    let mut client = match verb {
        Verb::Up | Verb::Launch | Verb::Restart if is_local => node::connect_or_start(context)?,
        _ => context.connect()?,
    };
    let mut spinner = Spinner::new(context);
    let outcomes = call(&mut client, verb, &params, |progress| spinner.show(&progress))?;
    drop(spinner);
    let only = outcomes.editors.first().filter(|_| outcomes.editors.len() == 1);
    let (failed, done): (Vec<_>, Vec<_>) =
        outcomes.editors.iter().partition(|outcome| outcome.error.is_some());
    let print = || context.report(&Document { all: &outcomes, only }, done.iter().join("\n"));
    let printed = if context.json || !done.is_empty() { print() } else { Ok(()) };
    conclude(printed, (!outcomes.ok).then(|| failed.iter().join("\n")))
}

/// Parameters that hand the node `file`, or else the working directory's if there is one,
/// with this process's variables.
pub(super) fn project_params(file: Option<&Path>) -> Result<Params, Usage> {
    let here = Some(Path::new(project::FILE_NAME)).filter(|file| file.exists());
    let Some(file) = file.or(here) else { return Ok(Params::default()) };
    let project = project::load(file).map_err(Usage::new)?;
    if project.file.to_str().is_none() {
        return Err(Usage::new(format!("{} is not a Unicode path", project.file.display())));
    }
    Ok(Params { file: Some(project.file), env: own_variables(), ..Params::default() })
}

/// This process's variables, for what the node launches.
pub(super) fn own_variables() -> Environment {
    let all = std::env::vars_os();
    all.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}

/// If `lead` is a play: hands the node `file`, or else the working directory's if there is one. A node
/// whose project is in use keeps that, and only reads it again.
pub(super) fn offer_project(
    client: &mut Client,
    lead: &Lead,
    file: Option<&Path>,
) -> anyhow::Result<()> {
    let has_file = file.is_some() || Path::new(project::FILE_NAME).exists();
    if lead.action != Action::Play || lead.only.is_some() || !has_file {
        return Ok(());
    }
    let status = client.status()?;
    let is_in_use = status.editors.iter().any(|row| {
        row.managed
            && row.node == Some(status.node.id)
            && (row.during_play || !row.state.is_absent())
    });
    if is_in_use {
        // The node warns of a mistake in its file, and plays as that last was.
        let _ = call(client, Verb::Project, &Params::default(), drop);
    } else {
        call(client, Verb::Project, &project_params(file)?, drop)?;
    }
    Ok(())
}

/// The node refuses to start an outdated bridge too, but it starts a player only at Play.
fn check_bridges(params: &Params) -> Result<(), Outdated> {
    let project = params.file.as_deref().and_then(|file| project::load(file).ok());
    for instance in project.iter().flat_map(|project| &project.instances) {
        if params.name.as_ref().is_none_or(|name| instance.answers_to(name)) {
            bridge_copy::check_entry(&instance.entry)?;
        }
    }
    Ok(())
}

/// Calls the node, and waits for as long as that takes. A launch first gets the clones it needs.
pub(super) fn call(
    client: &mut Client,
    verb: Verb,
    params: &Params,
    mut progress: impl FnMut(CallProgress),
) -> Result<Outcomes, client::Error> {
    let mut remarks = Vec::new();
    if matches!(verb, Verb::Up | Verb::Launch) {
        check_bridges(params).map_err(RpcError::failed)?;
        remarks = clones::prepare(client, params, &mut progress)
            .map_err(|error| RpcError::failed(format!("{error:#}")))?;
    }
    client.call_with_progress(verb.method(), params, |notification| {
        if notification.method == "progress"
            && let Ok(CallProgress { editors }) = notification.read()
        {
            progress(CallProgress { editors: [editors, remarks.clone()].concat() });
        }
    })
}

impl StopFlags {
    fn terms(self) -> Result<Terms, Usage> {
        let unsaved = match self.unsaved {
            Some(UnsavedFlag::Save) if self.force => {
                return Err(Usage::new("--force kills without asking, so nothing could be saved"));
            }
            Some(UnsavedFlag::Save) => Unsaved::Save,
            Some(UnsavedFlag::Discard) => Unsaved::Discard,
            None => Unsaved::Keep,
        };
        Ok(Terms { force: self.force, unsaved, ..self.waits.terms() })
    }
}

impl Waits {
    pub(super) fn terms(self) -> Terms {
        let answer = millis(self.answer_timeout);
        let exit = millis(self.exit_timeout);
        Terms { answer_timeout_ms: answer, exit_timeout_ms: exit, ..Terms::default() }
    }
}

fn millis(time: Option<Duration>) -> Option<u64> {
    time.map(|time| time.as_millis() as u64)
}

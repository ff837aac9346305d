//! `playsync node`, and starting a node for the commands that bring their own.

mod stop;

use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail};
use playsync_certs::stored;

use super::{Context, Usage};
use crate::client::{self, Client};
use crate::node::home::has_joined_machines;
use crate::process::own;
use crate::settings::{LastRun, Options};
use crate::{Error, Node, Settings, project};

/// Long enough to outlast a lunch, and a restart of the editor that started it.
const UNUSED: Duration = Duration::from_secs(2 * 60 * 60);
/// `Godot_console.exe` keeps its editor's descendants in a job, and its window open until they end.
const UNUSED_IN_JOB: Duration = Duration::from_secs(15);
const START_TIMEOUT: Duration = Duration::from_secs(20);

const COMMAND: &str = "command";
const EDITOR: &str = "editor";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Use the flags of the last run, and exit after two hours unused; bridges pass this
    #[arg(long, conflicts_with = "Options")]
    auto: bool,

    /// End this home's node; editors carry on
    #[arg(long, conflicts_with_all = ["Options", "auto", "file"])]
    stop: bool,

    /// Who wanted this node, which has been put in the background already
    #[arg(long, hide = true, requires = "auto", value_parser = [COMMAND, EDITOR])]
    started_for: Option<String>,

    #[command(flatten)]
    flags: Flags,
}

// The flags of every command that may run a node.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub(super) struct Flags {
    /// The file that names this machine's editors [default: ./playsync.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub file: Option<PathBuf>,

    #[command(flatten)]
    pub options: Options,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    if args.stop {
        return stop::run(context);
    }
    let is_movable = args.auto && args.started_for.is_none() && args.flags.file.is_none();
    if is_movable && own::is_hidden() {
        return spawn(context, EDITOR).map(drop);
    }
    let started = if args.auto {
        start_as_last_time(context, &args)
    } else {
        Node::start_in_foreground(args.flags.remembered(context)?)
    };
    if let Err(Error::AlreadyRunning(_)) = started {
        match context.connect() {
            Err(shared @ client::Error::SharedHome { .. }) => return Err(shared.into()),
            // Editors that open together each start a node, and only one of those stays.
            _ if args.auto => return Ok(()),
            _ => {}
        }
    }
    Ok(started?.wait()?)
}

/// Connects to the home's node. If none runs, starts one as a bridge would, which stays.
pub(super) fn connect_or_start(context: &Context) -> anyhow::Result<Client> {
    match context.connect() {
        Err(client::Error::NoNode(_)) => {}
        connected => return Ok(connected?),
    }
    // Nobody reads that node's output, so its settings and its home are checked here.
    settings_of_last_run(context)?.check()?;
    stored::create_folder(&context.home)?;
    let mut node = spawn(context, COMMAND)?;
    let deadline = Instant::now() + START_TIMEOUT;
    // The child exits with success at once if another node took the home first.
    while Instant::now() < deadline && node.try_wait()?.is_none_or(|status| status.success()) {
        match context.connect() {
            Err(client::Error::NoNode(_)) => thread::sleep(Duration::from_millis(10)),
            connected => return Ok(connected?),
        }
    }
    bail!("no node is running, and one did not start; run `playsync node --auto` to see why")
}

impl Flags {
    pub(super) fn settings(&self, context: &Context) -> Result<Settings, Error> {
        let mut settings = Settings::resolve(&context.home, &self.options)?;
        let here = Some(PathBuf::from(project::FILE_NAME)).filter(|file| file.is_file());
        settings.file = self.file.clone().or(here).map(std::path::absolute).transpose()?;
        Ok(settings)
    }

    /// Starts a node, and remembers its flags for `--auto`.
    pub(super) fn start(&self, context: &Context) -> Result<Node, Error> {
        Node::start(self.remembered(context)?)
    }

    /// Starts a node unless one runs. It keeps off the network unless the flags say otherwise,
    /// so that a script moves nobody else's editors, and two jobs do not lead each other. But if
    /// machines have joined for `project`, it starts as they know it.
    pub(super) fn start_unless_running(
        &self,
        context: &Context,
        project: Option<&Path>,
    ) -> anyhow::Result<Option<Node>> {
        match context.connect() {
            Err(client::Error::NoNode(_)) => {
                let mut settings = self.settings(context)?;
                if !project.is_some_and(|file| has_joined_machines(&context.home, file)) {
                    settings.isolate(&self.options);
                } else if self.options == Default::default() {
                    settings = Settings { file: settings.file, legacy: false, ..settings_of_last_run(context)? };
                }
                Ok(Some(Node::start(settings)?))
            }
            Ok(_) if self.options != Default::default() => Err(Usage::new(
                "a node is running already, so its flags cannot apply; drop them, or use another --home",
            )
            .into()),
            connected => Ok(connected.map(|_| None)?),
        }
    }

    fn remembered(&self, context: &Context) -> Result<Settings, Error> {
        Ok(Settings { flags: Some(self.options.clone()), ..self.settings(context)? })
    }
}

fn settings_of_last_run(context: &Context) -> Result<Settings, Error> {
    let last = LastRun::read(&context.home).map_err(Error::stored)?.unwrap_or_default();
    Settings::resolve(&context.home, &last.flags)
}

fn spawn(context: &Context, started_for: &str) -> anyhow::Result<Child> {
    let words = ["node", "--auto", "--started-for", started_for, "--home"];
    let args =
        Vec::from_iter(words.map(AsRef::as_ref).into_iter().chain([context.home.as_os_str()]));
    own::spawn_detached(&context.home, &args).context("cannot start a node")
}

fn start_as_last_time(context: &Context, args: &Args) -> Result<Node, Error> {
    let mut settings = settings_of_last_run(context)?;
    settings.file = args.flags.file.as_ref().map(std::path::absolute).transpose()?;
    let is_confined = args.started_for.as_deref() == Some(EDITOR) && own::is_in_closing_job();
    settings.exit_when_unused = Some(if is_confined { UNUSED_IN_JOB } else { UNUSED });
    own::leave_folder();
    Node::start_in_foreground(settings)
}

//! The command line: one file a command.

mod clone;
mod completions;
mod context;
mod dashboard;
#[cfg(feature = "bevy")]
mod demo;
mod doctor;
mod drive;
mod feed;
mod findings;
mod follow;
mod id;
mod init;
mod install;
mod invite;
mod join;
mod lead;
mod logs;
mod network;
mod node;
mod node_log;
mod pair;
mod processes;
#[cfg(all(test, feature = "bevy"))]
mod reference;
mod report;
mod run;
#[cfg(feature = "bevy")]
mod sample_editor;
mod send;
mod status;
mod table;
mod trust;
mod values;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use playsync_protocol::Action;

use self::context::{Context, Usage, conclude};
use self::node_log::NodeLog;
use crate::engines::godot::player as godot_player;
use crate::process::{exit_status, keeper, own};

/// Makes game editors on a network play, pause, step and stop as one.
///
/// Without a command it opens the dashboard, on the running node or on one of its own.
#[derive(Debug, Parser)]
#[command(name = "playsync", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// The folder with this node's identity and settings [default: ~/.playsync]
    #[arg(long, global = true, env = "PLAYSYNC_HOME", value_name = "DIR", hide_env_values = true)]
    home: Option<PathBuf>,

    /// Print JSON
    #[arg(long, global = true)]
    json: bool,

    /// Explain on standard error what this command's own node does, and why
    #[arg(short, long, global = true)]
    verbose: bool,

    #[command(flatten)]
    dashboard: dashboard::Args,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Set up the project here for a playtest: its bridge, a host and players
    Init(init::Args),
    /// Run the node alone, in the foreground, or stop the one that runs
    Node(node::Args),
    /// Show nodes, editors and anything that is wrong
    Status,
    /// Print events as they happen
    Watch,
    /// Print editors' output
    Logs(logs::Args),
    /// Show the values that the games watch, side by side
    Values(values::Args),
    /// Start the session's editors
    Play(lead::PlayArgs),
    /// Pause the session's editors
    Pause(lead::Args),
    /// Carry on after a pause
    Resume(lead::Args),
    /// Advance the session's editors by some frames, and stay paused
    Step(lead::StepArgs),
    /// Take the session's editors out of Play
    Stop(lead::Args),
    #[command(flatten)]
    Processes(processes::Command),
    #[command(flatten)]
    Drive(crate::scenario::Drive),
    /// Write what was done in the latest play, by hand or by command, as a scenario
    Scenario(drive::scenario::Args),
    /// Type a line into a program that has a terminal
    Send(send::Args),
    /// Give a player a bad network, or show the one it has
    Network(network::Args),
    /// Bring editors up, play, and fail on an error, a crash, a desync or a leak
    Run(run::Args),
    /// Show a recorded play as one page: what broke, and what each game did and saw
    Report(report::Args),
    /// Accept another machine: follow its plays, and show it the games' errors and values
    Follow(follow::Args),
    /// Show a code with which another machine runs this project's players, on its files
    Invite(invite::Args),
    /// Run an inviter's players on this machine, in each of its plays
    Join(join::Args),
    /// Put two machines in one team, with a short code
    Pair(pair::Args),
    /// List, add or remove the machines of the team
    Trust(trust::Args),
    /// Print this node's id
    Id(id::Args),
    /// Add the bridge to a Unity or Godot project
    Install(install::Args),
    /// Make or remove clones of a Unity project, so that several editors can open it
    Clone(clone::Args),
    /// Find out why nodes or editors do not see each other
    Doctor(doctor::Args),
    /// Open the dashboard on a few sample editors, without touching the network
    #[cfg(feature = "bevy")]
    Demo(demo::Args),
    /// Run a small editor to try things with
    #[cfg(feature = "bevy")]
    SampleEditor(sample_editor::Args),
    /// Print shell completions, or write man pages
    Completions(completions::Args),
    /// Stand between a launched editor and its output files
    #[command(hide = true)]
    Keep,
    /// Import a Godot project's files, and then become its game
    #[command(hide = true)]
    GodotPlayer(godot_player::Args),
    /// Wait for another parent's child, and print its exit status
    #[command(hide = true)]
    ExitStatus { pid: u32 },
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    own::register_command();
    let cli = Cli::parse();
    match &cli.command {
        Some(Command::Keep) => return keeper::main(),
        Some(Command::GodotPlayer(args)) => return godot_player::main(args),
        Some(Command::ExitStatus { pid }) => return exit_status::main(*pid),
        _ => {}
    }
    #[cfg(unix)]
    crate::process::allow_more_descriptors();
    let json = cli.json;
    cli.run().map_or_else(|error| context::fail(&error, json), |()| ExitCode::SUCCESS)
}

impl Cli {
    /// `playsync node` always logs, and other commands when asked to.
    fn start_log(&self) -> Result<Option<NodeLog>, Usage> {
        let is_dashboard = match self.command {
            Some(Command::Node(_)) => return Ok(Some(NodeLog::start(self.verbose))),
            #[cfg(feature = "bevy")]
            Some(Command::Demo(_)) => true,
            _ => self.command.is_none(),
        };
        if self.verbose && is_dashboard {
            let fix = "run `playsync node -v` in another terminal first";
            return Err(Usage::new(format!("-v would write over the dashboard; {fix}")));
        }
        Ok(self.verbose.then(|| NodeLog::start(true)))
    }

    fn run(self) -> anyhow::Result<()> {
        let _log = self.start_log()?;
        let context = &Context::new(self.home, self.json)?;
        let Some(command) = self.command else { return dashboard::run(context, self.dashboard) };
        if self.dashboard != dashboard::Args::default() {
            anyhow::bail!(Usage::new("put a command's flags after it: `playsync node --secure`"));
        }
        match command {
            Command::Init(args) => init::run(context, args),
            Command::Node(args) => node::run(context, args),
            Command::Status => status::run(context),
            Command::Watch => watch::run(context),
            Command::Logs(args) => logs::run(context, args),
            Command::Values(args) => values::run(context, args),
            Command::Play(args) => lead::play(context, args),
            Command::Pause(args) => lead::run(context, Action::Pause, args),
            Command::Resume(args) => lead::run(context, Action::Resume, args),
            Command::Step(args) => lead::step(context, args),
            Command::Stop(args) => lead::run(context, Action::Stop, args),
            Command::Processes(command) => processes::run(context, command),
            Command::Drive(command) => drive::run(context, command),
            Command::Scenario(args) => drive::scenario::run(context, args),
            Command::Send(args) => send::run(context, args),
            Command::Network(args) => network::run(context, args),
            Command::Run(args) => run::run(context, args),
            Command::Report(args) => report::run(context, args),
            Command::Follow(args) => follow::run(context, args),
            Command::Invite(args) => invite::run(context, args),
            Command::Join(args) => join::run(context, args),
            Command::Pair(args) => pair::run(context, args),
            Command::Trust(args) => trust::run(context, args),
            Command::Id(args) => id::run(context, args),
            Command::Install(args) => install::run(context, args),
            Command::Clone(args) => clone::run(context, args),
            Command::Doctor(args) => doctor::run(context, args),
            #[cfg(feature = "bevy")]
            Command::Demo(args) => demo::run(context, args),
            #[cfg(feature = "bevy")]
            Command::SampleEditor(args) => sample_editor::run(context, args),
            Command::Completions(args) => completions::run(context, args),
            Command::Keep | Command::GodotPlayer(_) | Command::ExitStatus { .. } => {
                unreachable!("`main` runs the helpers")
            }
        }
    }
}

//! `playsync demo`: the dashboard over three real nodes that talk on loopback only.

mod sandbox;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use playsync_protocol::Action;
use playsync_protocol::api::Lead;
use playsync_protocol::status::Status;
use serde_json::json;

use self::sandbox::Sandbox;
use super::processes::{self, Params, Terms, Verb};
use super::{Context, Usage, dashboard, lead};
use crate::client::Client;
use crate::{Node, Settings, project};

const SESSION: &str = "demo";
const HINT: &str = "try p to play, v for values, or select `lags` and press w for its network";
const PATIENCE: Duration = Duration::from_secs(60);

/// An editor's name, its flags, and the preset of its network.
type DemoEditor = (&'static str, &'static str, Option<&'static str>);

/// The dashboard is on the first machine, and can launch, quit and slow down only its editors.
const MACHINES: [(&str, &[DemoEditor]); 3] = [
    (
        "desk",
        &[
            ("server", "--role server --echo --watch --checks 1", None),
            ("lags", "--echo --watch --checks 1", Some("mobile")),
            ("hangs", "--hang", None),
        ],
    ),
    (
        "laptop",
        &[
            ("drifts", "--watch --checks 1 --desync-at 30 --load-time 300ms", None),
            ("leaks", "--leak", None),
        ],
    ),
    ("studio", &[("errs", "--error-at 20,120,180 --refuse --load-time 150ms", None)]),
];

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,

    /// Make the demo's folder, and clear it away when standard input closes
    #[arg(long, hide = true)]
    janitor: bool,
}

/// A node, with its editors running.
struct Machine {
    home: PathBuf,
    port: u16,
    _node: Node,
}

pub(super) fn run(context: &Context, args: Args) -> Result<()> {
    if args.janitor {
        return sandbox::be_janitor();
    }
    ensure!(!context.json, Usage::new("the demo opens the dashboard, and prints no JSON"));
    dashboard::require_terminal()?;
    eprintln!("starting three nodes and their sample editors, on this machine only");

    // Dropped last, once no node can launch anything.
    let sandbox = Sandbox::new()?;
    let mut machines = Vec::new();
    for (name, editors) in MACHINES {
        let machine = Machine::start(&sandbox.folder, name, editors, &machines);
        machines.push(machine.with_context(|| format!("cannot start the demo's node `{name}`"))?);
    }
    let home = machines[0].home.clone();
    warm_up(&home).context("the demo's editors did not get going")?;

    let mut options = playsync_tui::Options::from_env();
    options.ascii |= args.ascii;
    let file = home.join(project::FILE_NAME);
    dashboard::show(&Context { home, json: false }, options, Some(file), Some(HINT))
}

impl Machine {
    fn start(folder: &Path, name: &str, editors: &[DemoEditor], earlier: &[Self]) -> Result<Self> {
        let home = folder.join(name);
        let file = home.join(project::FILE_NAME);
        fs::create_dir(&home)?;
        fs::write(&file, project_file(&home, editors)?)?;

        let node = Node::start(Settings {
            name: name.to_owned(),
            session: Some(SESSION.to_owned()),
            interfaces: vec!["127.0.0.1".to_owned()],
            port: Some(0),
            peers: earlier.iter().map(|other| format!("127.0.0.1:{}", other.port)).collect(),
            discovery: false,
            legacy: false,
            file: Some(file),
            ..Settings::new(&home)
        })?;
        let mut client = Client::connect(&home)?;
        manage(&mut client, Verb::Up, &Params::default())?;
        Ok(Self { port: client.status()?.node.port, home, _node: node })
    }
}

fn project_file(home: &Path, editors: &[DemoEditor]) -> Result<String> {
    let program = std::env::current_exe()?;
    let (program, home) = program.to_str().zip(home.to_str()).context("a path is not Unicode")?;
    let tables = editors.iter().map(|&(name, flags, network)| {
        let command = [program, "sample-editor", "--home", home, "--session", SESSION];
        let args = Vec::from_iter(flags.split(' '));
        let mut table =
            json!({"name": name, "command": command, "args": args, "ready": {"bridge": true}});
        if let Some(preset) = network {
            table["network"] = preset.into();
        }
        table
    });
    Ok(toml::to_string(&json!({"editor": Vec::from_iter(tables)}))?)
}

/// Restarts the editor that hangs and plays once, so that the first screen has a real
/// kill, error, desync, leak and refusal to show.
fn warm_up(home: &Path) -> Result<()> {
    let mut client = Client::connect(home)?;
    let terms = Terms { answer_timeout_ms: Some(300), ..Terms::default() };
    let hangs = Params { name: Some("hangs".into()), terms, ..Params::default() };
    manage(&mut client, Verb::Restart, &hangs)?;

    let expected: usize = MACHINES.iter().map(|(_, editors)| editors.len()).sum();
    wait(&mut client, "the nodes cannot reach each other on 127.0.0.1", |status| {
        status.editors.iter().filter(|editor| editor.state.is_reported()).count() >= expected
    })?;
    // The verdicts are the planted troubles, which the dashboard shows.
    lead::lead_and_wait(&mut client, &Lead::new(Action::Play), PATIENCE, |_| false)?;
    wait(&mut client, "the planted error and desync were not reported", |status| {
        status.session.desync.is_some()
            && status.editors.iter().any(|editor| editor.error_count() > 0)
    })?;
    lead::lead_and_wait(&mut client, &Lead::new(Action::Stop), PATIENCE, |_| false)?;
    Ok(())
}

fn wait(client: &mut Client, failure: &str, until: impl Fn(&Status) -> bool) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !until(&client.status()?) {
        ensure!(Instant::now() < deadline, "{failure}");
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

fn manage(client: &mut Client, verb: Verb, params: &Params) -> Result<()> {
    let outcomes = processes::call(client, verb, params, drop)?;
    ensure!(outcomes.ok, "{outcomes}");
    Ok(())
}

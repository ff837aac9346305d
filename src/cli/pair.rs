//! `playsync pair`.

use std::io::{self, Write};
use std::time::Duration;

use playsync_certs::pairing::Code;
use playsync_node::team::api::{self, Join, Offer, Paired, Shown, WrongGuess};
use playsync_node::team::{TeamMethod, describe};
use playsync_protocol::status::Mode;
use playsync_protocol::text::printable;

use super::{Context, Usage};
use crate::client::{self, Client, Notification};
use crate::settings::{LastRun, Options, PeerAddress, Wait};
use crate::{Node, Settings};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The code that the other machine shows; without it, this one shows a code
    code: Vec<String>,

    /// Where the other machine is, if mDNS does not reach it
    #[arg(long, value_name = "HOST:PORT", requires = "code")]
    peer: Option<PeerAddress>,

    /// How long the code lasts, up to an hour [default: 5m]
    #[arg(long, value_name = "TIME", conflicts_with = "code")]
    expires: Option<Wait>,

    /// This machine's label, if no node is running
    #[arg(long)]
    name: Option<String>,

    /// The UDP port to pair on, if no node is running
    #[arg(long)]
    port: Option<u16>,

    /// The network interface to pair on, if no node is running; can be repeated
    #[arg(long = "interface", value_name = "NAME|ADDRESS")]
    interfaces: Vec<String>,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let typed = Some(args.code.join(" ")).filter(|_| !args.code.is_empty());
    let code = typed.map(|typed| typed.parse::<Code>()).transpose().map_err(Usage::new)?;
    let (mut client, own_node) = reach_node(context, &args)?;
    let is_secure = match own_node {
        Some(_) => Settings::load(&context.home)?.secure,
        None => client.status()?.node.mode == Mode::Secure,
    };
    let paired: Paired = match code {
        Some(code) => {
            let join = Join { code: code.to_string(), peer: args.peer.map(Into::into) };
            client.call_with_progress(TeamMethod::Join.name(), join, drop)?
        }
        None => {
            let offer = Offer { expires_s: args.expires.map(|wait| wait.0.as_secs()) };
            // If the output is closed, the code stays valid.
            let show = |note| drop(show(context, note, "", "pair"));
            client.call_with_progress(TeamMethod::Offer.name(), offer, show)?
        }
    };
    let other = describe(paired.id, &paired.name);
    let members = paired.members;
    let mut text = format!("Paired with {other}. The team has {members} machines.");
    if !is_secure {
        text += "\nTo link with them alone, start the node with --secure, \
                 or put `secure = true` in config.toml.";
    }
    Ok(context.report(&paired, text)?)
}

/// The running node, or else one that lasts as long as this command.
fn reach_node(context: &Context, args: &Args) -> anyhow::Result<(Client, Option<Node>)> {
    match context.connect() {
        Err(client::Error::NoNode(_)) => {}
        running => return Ok((running?, None)),
    }
    // The team should know this machine by the name, and on the networks, that its node uses.
    let last = LastRun::read(&context.home).ok().flatten().unwrap_or_default().flags;
    let name = args.name.clone().or(last.name);
    let port = args.port.or(last.port);
    let interfaces =
        if args.interfaces.is_empty() { &last.interfaces } else { &args.interfaces }.clone();
    let flags = Options { name, port, interfaces, secure: true, ..last };
    let mut settings = Settings::resolve(&context.home, &flags)?;
    (settings.legacy, settings.allow_control) = (false, false);
    let node = Node::start(settings)?;
    Ok((context.connect()?, Some(node)))
}

/// Shows a code after `preamble`, as the argument of `command`, or tells of a wrong one.
pub(super) fn show(
    context: &Context,
    note: Notification,
    preamble: &str,
    command: &str,
) -> anyhow::Result<()> {
    if note.method == api::CODE {
        let shown: Shown = note.read()?;
        let Shown { code, expires_s, port } = &shown;
        let lasts = humantime::format_duration(Duration::from_secs(*expires_s));
        let text = format!(
            "{preamble}On the other machine, run:\n\n    playsync {command} {code}\n\n\
             If it finds nobody, add --peer with this machine's address and port {port}.\n\
             The code works once, within {lasts}. Waiting..."
        );
        context.report(&shown, text)?;
    } else if note.method == api::WRONG {
        let WrongGuess { source, guesses_left } = note.read()?;
        let source = printable(&source);
        writeln!(io::stderr(), "A wrong code came from {source}; tries left: {guesses_left}.")?;
    }
    Ok(())
}

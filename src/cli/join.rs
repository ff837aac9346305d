//! `playsync join`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use playsync_certs::pairing::Code;
use playsync_node::joins::api::{JoinParams, Other};
use playsync_protocol::api::Subscribe;
use playsync_protocol::joins::{JoinState, JoinStatus};
use playsync_protocol::limits;
use playsync_protocol::status::Status;
use serde_json::json;

use super::processes::{Spinner, own_variables};
use super::{Context, conclude, feed, node};
use crate::client::Client;
use crate::settings::PeerAddress;

/// How long the inviter may be out of reach before the command gives up watching.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The code that `playsync invite` shows, or the machine that is joined already
    #[arg(value_name = "CODE|NODE")]
    code: Vec<String>,

    /// How many players to run here [default: 1]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=limits::EDITORS as i64))]
    players: Option<u8>,

    /// The inviter's entry to run them of [default: its first that has players]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,

    /// Where the other machine is, if mDNS does not reach it
    #[arg(long, value_name = "HOST:PORT", requires = "code")]
    peer: Option<PeerAddress>,

    /// End the join, and delete the files that were received
    #[arg(long, conflicts_with_all = ["code", "players", "entry", "peer"])]
    leave: bool,
}

pub(super) fn run(context: &Context, args: Args) -> Result<()> {
    let mut client = node::connect_or_start(context)?;
    if args.leave {
        let inviter: Other = client.call_with_progress("join.leave", json!({}), drop)?;
        let text = format!("Left {}, and deleted its files. The two stay paired.", inviter.name);
        return Ok(context.report(&inviter, text)?);
    }
    let typed = Some(args.code.join(" ")).filter(|typed| !typed.is_empty());
    // A machine's name or short id can look like a code.
    let joined = client.status()?.joined.map(|join| Other { id: join.node, name: join.name });
    let is_code = typed.as_ref().is_some_and(|typed| {
        typed.parse::<Code>().is_ok() && !joined.is_some_and(|inviter| inviter.answers_to(typed))
    });
    let (code, node) = if is_code { (typed, None) } else { (None, typed) };
    let peer = args.peer.map(Into::into);
    let params = JoinParams {
        code,
        node,
        peer,
        players: args.players,
        entry: args.entry,
        env: own_variables(),
    };
    let inviter: Other = client.call_with_progress("join", params, drop)?;

    let mut spinner = Spinner::new(context);
    let name = &inviter.name;
    spinner.announce(&format!(
        "{name} can now run code on this machine, until you run `playsync join --leave`."
    ));
    let join = watch(&mut client, &mut spinner, name)?;
    drop(spinner);
    let problem = join.problem.as_ref().map(|problem| format!("; {problem}")).unwrap_or_default();
    let text = format!("{}{problem}", join.message);
    match join.state {
        JoinState::Ready => {
            Ok(context.report(&join, format!("{text}\nThey start with each of its plays."))?)
        }
        _ => {
            let printed = if context.json { context.report(&join, "") } else { Ok(()) };
            let refusal =
                client.status()?.rejected.pop().map(|rejected| format!(" ({})", rejected.reason));
            let away = format!("{}; this machine stays joined", refusal.unwrap_or_default());
            conclude(printed, Some(text + if join.state == JoinState::Away { &away } else { "" }))
        }
    }
}

/// Shows the first transfer, and returns how it has ended.
fn watch(client: &mut Client, spinner: &mut Spinner, inviter: &str) -> Result<JoinStatus> {
    let mut subscribe = Subscribe::default();
    subscribe.status = true;
    let mut status: Status = client.call("subscribe", subscribe)?;
    let mut deadline = Instant::now() + PATIENCE;
    loop {
        let Some(join) = status.joined else {
            bail!(
                "{inviter} is paired, but has not invited this machine; run `playsync invite` there"
            );
        };
        match join.state {
            JoinState::Listing | JoinState::Sending => deadline = Instant::now() + PATIENCE,
            JoinState::Away => {}
            _ => return Ok(join),
        }
        spinner.show_join(&join);
        let Some(next) = feed::next(client, deadline)? else { return Ok(join) };
        status = next;
    }
}

//! `playsync play`, `pause`, `resume`, `step` and `stop`.

mod standings;

use std::time::{Duration, Instant};

use playsync_protocol::api::{Lead, Led, Subscribe};
use playsync_protocol::status::Status;
use playsync_protocol::text::printable;
use playsync_protocol::{Action, limits};

pub(super) use self::standings::Standings;
use super::{Context, conclude, processes};
use crate::client::{self, Client};
use crate::settings::Wait;

/// How long a play that has begun is waited for further, while its files are compared.
const COMPARING: Duration = Duration::from_secs(3);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Return when the editors have got there; fail naming those that did not, broke or leaked
    #[arg(long)]
    wait: bool,

    /// How long --wait waits
    #[arg(long, value_name = "TIME", default_value = "90s", requires = "wait")]
    timeout: Wait,

    /// Move this editor alone: a name, an id or NAME@NODE
    #[arg(long, value_name = "NAME")]
    only: Option<String>,

    /// Lead this session instead of the current one
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(super) struct PlayArgs {
    /// Let every editor load, then start them all on one instant
    #[arg(long, conflicts_with = "only")]
    together: bool,

    #[command(flatten)]
    args: Args,
}

#[derive(Debug, clap::Args)]
pub(super) struct StepArgs {
    /// The number of frames
    #[arg(value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=limits::STEP_FRAMES))]
    frames: u64,

    #[command(flatten)]
    args: Args,
}

pub(super) fn run(context: &Context, action: Action, args: Args) -> anyhow::Result<()> {
    give(context, Lead::new(action), args)
}

pub(super) fn play(context: &Context, play: PlayArgs) -> anyhow::Result<()> {
    let mut lead = Lead::new(Action::Play);
    lead.together = play.together.then_some(true);
    give(context, lead, play.args)
}

pub(super) fn step(context: &Context, step: StepArgs) -> anyhow::Result<()> {
    let mut lead = Lead::new(Action::Step);
    lead.frames = Some(step.frames);
    give(context, lead, step.args)
}

/// Gives a command, and waits until every editor has got there or failed, until the wait
/// `is_moot`, or for `timeout`.
///
/// It subscribes `client` to the status document.
pub(super) fn lead_and_wait(
    client: &mut Client,
    lead: &Lead,
    timeout: Duration,
    is_moot: impl Fn(&Status) -> bool,
) -> Result<Standings, client::Error> {
    let mut deadline = Instant::now().checked_add(timeout);
    let mut subscribe = Subscribe::default();
    subscribe.status = true;
    let before: Status = client.call("subscribe", subscribe)?;
    let led: Led = client.call("lead", lead)?;
    // The statuses pushed so far are older than the command, so ask for a new one.
    let mut now = client.status()?;
    client.discard_backlog();
    loop {
        let standings = Standings::new(lead.action, &led, &before, &now);
        if standings.is_final() && !standings.is_comparing || is_moot(&now) {
            return Ok(standings);
        }
        if standings.is_final() {
            deadline = deadline.into_iter().chain([Instant::now() + COMPARING]).min();
        }
        match client.next(deadline)? {
            Some(notification) if notification.method == "status" => {
                let earlier = std::mem::replace(&mut now, notification.read()?);
                // The time counts from when a joined machine's files last came any further.
                if percents(&now).ne(percents(&earlier)) && !standings.is_final() {
                    deadline = Instant::now().checked_add(timeout);
                }
            }
            Some(_) => {}
            None => return Ok(standings.out_of_time(timeout)),
        }
    }
}

/// How far the transfers to joined machines have come.
fn percents(status: &Status) -> impl Iterator<Item = u8> {
    status.joins().filter_map(|join| join.percent).filter(|percent| *percent > 0)
}

fn give(context: &Context, mut lead: Lead, args: Args) -> anyhow::Result<()> {
    (lead.only, lead.session) = (args.only, args.session);
    let mut client = context.connect()?;
    // A mistake in the file must not keep the open editors from playing together.
    if let Err(error) = processes::offer_project(&mut client, &lead, None) {
        eprintln!(
            "playsync: playing without the project file: {}",
            printable(&format!("{error:#}"))
        );
    }
    if !args.wait {
        let led: Led = client.call("lead", &lead)?;
        let whom = lead.only.unwrap_or_else(|| format!("session {}", led.session));
        return Ok(context.report(&led, format_args!("told {whom} to {}", lead.action))?);
    }
    let standings = lead_and_wait(&mut client, &lead, args.timeout.into(), |_| false)?;
    conclude(context.report(&standings, standings.summary()), standings.failure())
}

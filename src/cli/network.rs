//! `playsync network`.

use playsync_node::relays::{Changed, Relayed};
use playsync_protocol::network::{Conditions, NetworkChange, OneWay, parse_bandwidth};
use playsync_protocol::status::{EditorStatus, Status};
use playsync_protocol::text::printable;

use super::Context;
use crate::settings::Wait;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A player whose entry has a `network`: its name or id, that of its entry, or NAME@NODE;
    /// without one, lists all that have a relay
    name: Option<String>,

    #[command(flatten)]
    change: Change,
}

#[derive(Debug, clap::Args)]
#[group(requires = "name")]
pub(crate) struct Change {
    /// Begin from wifi, broadband, mobile, overseas or terrible
    #[arg(long, value_name = "NAME", value_parser = Conditions::preset, conflicts_with = "clear")]
    preset: Option<Conditions>,

    /// Hold each packet this long, each way, such as 100ms
    #[arg(long, value_name = "TIME")]
    delay: Option<Wait>,

    /// Vary the delay by up to this much, either way
    #[arg(long, value_name = "TIME")]
    jitter: Option<Wait>,

    /// Lose this many packets in a hundred, each way; on TCP, stall them
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    loss: Option<f64>,

    /// Let this much through each way, such as 256kbit or 2mbit; 0 lifts the cap
    #[arg(long, value_name = "RATE", value_parser = parse_bandwidth)]
    bandwidth: Option<f64>,

    /// Change only what the player sends
    #[arg(long, conflicts_with = "down")]
    up: bool,

    /// Change only what the player receives
    #[arg(long)]
    down: bool,

    /// Let nothing through, until the next change
    #[arg(long)]
    cut: bool,

    /// Begin from no conditions at all
    #[arg(long)]
    clear: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let mut node = context.connect()?;
    let mut changed = match args.name {
        Some(name) => node.call("network", args.change.of(name))?,
        None => list(&node.status()?),
    };
    changed.editors.sort_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
    let line = |Relayed { name, network, .. }: &Relayed| format!("{}: {network}", printable(name));
    let mut lines: Vec<_> = changed.editors.iter().map(line).collect();
    if lines.is_empty() {
        lines.push("no player has a relay; give a player's entry `network = {}`".to_owned());
    }
    Ok(context.report(&changed, lines.join("\n"))?)
}

fn list(status: &Status) -> Changed {
    let relayed = |editor: &EditorStatus| {
        let network = editor.network?;
        Some(Relayed { id: editor.id.clone(), name: status.label(editor), network })
    };
    Changed { ok: true, editors: status.editors.iter().filter_map(relayed).collect() }
}

impl Change {
    pub(crate) fn of(self, name: String) -> NetworkChange {
        let start = self.preset.or(self.clear.then(Conditions::default));
        let mut figures = start.map(OneWay::from).unwrap_or_default();
        figures.delay_ms = self.delay.map(Wait::millis).or(figures.delay_ms);
        figures.jitter_ms = self.jitter.map(Wait::millis).or(figures.jitter_ms);
        figures.loss = self.loss.or(figures.loss);
        figures.bandwidth_kbps = self.bandwidth.or(figures.bandwidth_kbps);
        figures.cut = self.cut;
        if !self.up && !self.down {
            return NetworkChange::both_ways(name, figures);
        }
        let mut change = NetworkChange::both_ways(name, OneWay::default());
        *(if self.up { &mut change.up } else { &mut change.down }) = figures;
        change
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number =
        text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
    number.ok_or("expected a number from 0 to 100")
}

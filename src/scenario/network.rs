//! The flags of `network`, on the command line and in scenarios.

use playsync_protocol::network::{Conditions, NetworkChange, OneWay, parse_bandwidth};

use crate::settings::Wait;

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

use serde::{Deserialize, Deserializer, Serialize};

use super::values::{PeerAddress, StartMode, Switch, Wait};

// One struct is both the flags and the keys of `config.toml`, so that they cannot drift.
// An unknown key is an error: a misspelt `secure` must not start a node in LAN mode.
#[derive(Debug, Clone, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Node")]
pub(crate) struct Options {
    /// This node's label [default: the machine's name]
    #[arg(long)]
    pub name: Option<String>,

    /// The session of commands, and of editors that name none
    #[arg(long, value_name = "NAME")]
    pub session: Option<String>,

    /// Link with paired nodes only, and ignore legacy editors
    #[arg(long)]
    pub secure: bool,

    /// Let paired nodes launch and quit this machine's editors, and change their network
    #[arg(long)]
    #[serde(alias = "allow-control")]
    pub allow_control: bool,

    /// A node to dial where mDNS does not reach, and to accept; can be repeated
    #[arg(long = "peer", value_name = "HOST:PORT")]
    #[serde(alias = "peer", deserialize_with = "one_or_many")]
    pub peers: Vec<PeerAddress>,

    /// The UDP port for other nodes [default: 8053, else any free one]
    #[arg(long)]
    pub port: Option<u16>,

    /// Use this network interface only; can be repeated
    #[arg(long = "interface", value_name = "NAME|ADDRESS")]
    #[serde(alias = "interface", deserialize_with = "one_or_many")]
    pub interfaces: Vec<String>,

    /// Find other nodes over mDNS [default: on]
    #[arg(long, value_name = "on|off", hide_possible_values = true)]
    pub discovery: Option<Switch>,

    /// Work with editors that have the legacy script [default: on]
    #[arg(long, value_name = "on|off", hide_possible_values = true)]
    pub legacy: Option<Switch>,

    /// The UDP port of legacy editors [default: 8052]
    #[arg(long, value_name = "PORT")]
    #[serde(alias = "legacy-port")]
    pub legacy_port: Option<u16>,

    /// Wait this long before following into or out of Play, such as 1s [default: 0s]
    #[arg(long, value_name = "TIME")]
    #[serde(alias = "follow-delay")]
    pub follow_delay: Option<Wait>,

    /// Whether plays led from this machine start on one instant [default: free]
    #[arg(long, value_name = "free|together", hide_possible_values = true)]
    pub start: Option<StartMode>,

    /// How long a start waits for a server or a slow editor [default: 60s]
    #[arg(long, value_name = "TIME")]
    #[serde(alias = "start-timeout")]
    pub start_timeout: Option<Wait>,

    /// Keep the recordings of this many plays; 0 records nothing [default: 20]
    #[arg(long, value_name = "N")]
    #[serde(alias = "keep-plays", skip_serializing_if = "Option::is_none")]
    pub keep_plays: Option<u32>,

    /// Keep at most this many megabytes of recordings [default: 500]
    #[arg(long, value_name = "MB")]
    #[serde(alias = "keep-mb", skip_serializing_if = "Option::is_none")]
    pub keep_mb: Option<u32>,
}

fn one_or_many<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected text in quotes, or a list such as [\"a\", \"b\"]")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
    let texts = match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    };
    texts.iter().map(|text| text.parse().map_err(serde::de::Error::custom)).collect()
}

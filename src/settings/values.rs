//! Values that read the same in a flag and in `config.toml`.

use std::str::FromStr;
use std::time::Duration;

use derive_more::{Display, Into};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::address;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "toml::Value")]
pub(crate) enum Switch {
    On,
    Off,
}

impl TryFrom<toml::Value> for Switch {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match (value.as_bool(), value.as_str()) {
            (Some(true), _) | (_, Some("on")) => Ok(Self::On),
            (Some(false), _) | (_, Some("off")) => Ok(Self::Off),
            _ => Err("expected \"on\" or \"off\""),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StartMode {
    Free,
    Together,
}

/// A length of time, such as `1s`, `1.5s` or `250ms`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Display, Into, SerializeDisplay, DeserializeFromStr,
)]
#[display("{}", humantime::format_duration(*_0))]
pub(crate) struct Wait(pub Duration);

impl Wait {
    pub(crate) fn millis(self) -> f64 {
        self.0.as_micros() as f64 / 1000.0
    }
}

impl FromStr for Wait {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wait = humantime::parse_duration(text);
        wait.map(Self).map_err(|_| "expected a time with its unit, such as 1s or 250ms".to_owned())
    }
}

/// A name or an address, with or without a port. It is resolved when it is dialled.
#[derive(Debug, Clone, PartialEq, Eq, Into, Serialize)]
pub(crate) struct PeerAddress(String);

impl FromStr for PeerAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        address::parse(text.trim()).map(|_| Self(text.trim().to_owned()))
    }
}

/// Reads `90s`, `250ms`, or a bare number of seconds.
pub(crate) fn time(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    (seconds.or_else(|| humantime::parse_duration(text).ok()))
        .filter(|time| *time <= Duration::from_secs(7 * 24 * 3600))
        .ok_or("expected seconds, or a time such as 500ms or 2m, up to a week")
}

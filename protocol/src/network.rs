//! A simulated network between one player and its server.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a player's relay does to its traffic, each way. Its `Display` is short enough for a column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Conditions {
    /// How long a packet is held.
    pub delay_ms: f64,
    /// The most that a packet's delay differs from that.
    pub jitter_ms: f64,
    /// The share of packets that is lost, in percent.
    pub loss: f64,
    /// The most that gets through, in kilobits a second. 0 is no cap.
    pub bandwidth_kbps: f64,
    /// Whether nothing gets through.
    pub cut: bool,
    /// What differs for the traffic that the player sends.
    #[serde(skip_serializing_if = "OneWay::is_empty")]
    pub up: OneWay,
    /// What differs for the traffic that it receives.
    #[serde(skip_serializing_if = "OneWay::is_empty")]
    pub down: OneWay,
}

/// Figures for one direction. Each replaces the one that holds for both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of `Conditions`")]
pub struct OneWay {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jitter_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth_kbps: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
}

/// What a player's relay has carried in its latest play, both ways together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Traffic {
    /// Datagrams, and pieces of a TCP stream.
    pub packets: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Those that the conditions dropped, or on TCP stalled.
    pub lost: u64,
    /// Those that queued behind others at the bandwidth cap.
    pub queued: u64,
    /// Datagrams and connections for which the relay had no room.
    pub overflowed: u64,
}

/// A player's relay.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Network {
    /// What it does.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// What it has carried.
    #[serde(flatten)]
    pub traffic: Traffic,
}

/// The parameters of `network`. What is absent stays as it is, but any change ends a cut.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of `Conditions`")]
pub struct NetworkChange {
    /// A player's name or id, that of its entry, or `NAME@NODE`.
    pub name: String,
    /// Begin from no conditions at all.
    pub clear: bool,
    pub delay_ms: Option<f64>,
    pub jitter_ms: Option<f64>,
    pub loss: Option<f64>,
    pub bandwidth_kbps: Option<f64>,
    pub cut: Option<bool>,
    pub up: OneWay,
    pub down: OneWay,
}

/// The longest delay, and the most jitter.
const LONGEST_MS: f64 = 10_000.0;
/// The lowest and the highest cap.
const CAPS_KBPS: std::ops::RangeInclusive<f64> = 1.0..=10_000_000.0;

/// Reads a bandwidth such as `256kbit` or `1.5mbit` as kilobits a second. `0` is no cap.
pub fn parse_bandwidth(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().trim_end_matches("/s").to_lowercase();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    match (number.trim().parse::<f64>(), unit) {
        (Ok(kilobits), "kbit" | "kbps") => Ok(kilobits),
        (Ok(megabits), "mbit" | "mbps") => Ok(megabits * 1000.0),
        (Ok(0.0), "") => Ok(0.0),
        _ => Err("expected bits a second, such as 256kbit or 2mbit, or 0 for no cap"),
    }
}

impl OneWay {
    const NONE: Self =
        Self { delay_ms: None, jitter_ms: None, loss: None, bandwidth_kbps: None, cut: false };

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::NONE
    }

    /// Its figures, and for the others those of `old` that `replaced` has none for.
    fn over(self, old: Self, replaced: Self) -> Self {
        let figure =
            |of: fn(Self) -> Option<f64>| of(self).or(of(old).filter(|_| of(replaced).is_none()));
        Self {
            delay_ms: figure(|way| way.delay_ms),
            jitter_ms: figure(|way| way.jitter_ms),
            loss: figure(|way| way.loss),
            bandwidth_kbps: figure(|way| way.bandwidth_kbps),
            cut: self.cut,
        }
    }
}

impl From<Conditions> for OneWay {
    fn from(conditions: Conditions) -> Self {
        Self {
            delay_ms: Some(conditions.delay_ms),
            jitter_ms: Some(conditions.jitter_ms),
            loss: Some(conditions.loss),
            bandwidth_kbps: Some(conditions.bandwidth_kbps),
            cut: conditions.cut,
        }
    }
}

impl Conditions {
    /// Networks that players really have, from good to bad.
    pub const PRESETS: &[(&str, Self)] = &[
        ("wifi", Self::new(5.0, 4.0, 0.5)),
        ("broadband", Self::new(20.0, 2.0, 0.0)),
        ("mobile", Self::new(50.0, 20.0, 2.0)),
        ("overseas", Self::new(100.0, 0.0, 0.0)),
        ("terrible", Self::new(200.0, 80.0, 15.0)),
    ];

    /// Conditions without a cut.
    pub const fn new(delay_ms: f64, jitter_ms: f64, loss: f64) -> Self {
        let same = OneWay::NONE;
        Self { delay_ms, jitter_ms, loss, bandwidth_kbps: 0.0, cut: false, up: same, down: same }
    }

    /// What holds in a direction that has the figures `way`, such as [`Conditions::up`].
    #[must_use]
    pub fn with(self, way: OneWay) -> Self {
        Self {
            delay_ms: way.delay_ms.unwrap_or(self.delay_ms),
            jitter_ms: way.jitter_ms.unwrap_or(self.jitter_ms),
            loss: way.loss.unwrap_or(self.loss),
            bandwidth_kbps: way.bandwidth_kbps.unwrap_or(self.bandwidth_kbps),
            cut: self.cut || way.cut,
            ..Self::default()
        }
    }

    /// Whether either direction is cut.
    pub fn has_cut(&self) -> bool {
        self.cut || self.up.cut || self.down.cut
    }

    /// The preset of this name, or an error that lists them.
    pub fn preset(name: &str) -> Result<Self, String> {
        let preset = Self::PRESETS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        preset.map(|(_, conditions)| *conditions).ok_or_else(|| {
            let names: Vec<_> = Self::PRESETS.iter().map(|(name, _)| *name).collect();
            format!("{name:.64} is not a preset; choose one of {}", names.join(", "))
        })
    }

    /// Whether traffic passes untouched.
    pub fn is_clear(&self) -> bool {
        [self.up, self.down].into_iter().all(|way| self.with(way) == Self::default())
    }

    /// Says which figure is out of range, if any.
    pub fn check(&self) -> Result<(), String> {
        [OneWay::NONE, self.up, self.down]
            .into_iter()
            .try_for_each(|way| self.with(way).check_figures())
    }

    fn check_figures(&self) -> Result<(), String> {
        let cap = self.bandwidth_kbps;
        if cap != 0.0 && !CAPS_KBPS.contains(&cap) {
            return Err(format!(
                "a bandwidth of {cap}kbit is out of range; give 1kbit to 10000mbit"
            ));
        }
        for (name, ms) in [("delay", self.delay_ms), ("jitter", self.jitter_ms)] {
            if !(0.0..=LONGEST_MS).contains(&ms) {
                return Err(format!("a {name} of {ms} ms is out of range; give 0 to 10 s"));
            }
        }
        if !(0.0..=100.0).contains(&self.loss) {
            return Err(format!("a loss of {}% is out of range; give 0 to 100", self.loss));
        }
        Ok(())
    }
}

impl NetworkChange {
    /// The change that gives the player `name` exactly `conditions`.
    pub fn to(name: String, conditions: Conditions) -> Self {
        let Conditions { cut, up, down, .. } = conditions;
        Self { cut: Some(cut), up, down, ..Self::both_ways(name, conditions.into()) }
    }

    /// The change that gives the player `name` these `figures` in both directions.
    pub fn both_ways(name: String, figures: OneWay) -> Self {
        let OneWay { delay_ms, jitter_ms, loss, bandwidth_kbps, cut } = figures;
        let cut = cut.then_some(true);
        Self { name, delay_ms, jitter_ms, loss, bandwidth_kbps, cut, ..Self::default() }
    }

    /// What it makes of `conditions`. A figure for both directions replaces each direction's own.
    pub fn apply(&self, conditions: Conditions) -> Conditions {
        let old = if self.clear { Conditions::default() } else { conditions };
        let Self { delay_ms, jitter_ms, loss, bandwidth_kbps, cut, up, down, .. } = *self;
        let both = OneWay { delay_ms, jitter_ms, loss, bandwidth_kbps, cut: false };
        if cut.is_none() && [both, up, down].iter().all(OneWay::is_empty) {
            return old;
        }
        Conditions {
            cut: cut == Some(true),
            up: up.over(old.up, both),
            down: down.over(old.down, both),
            ..old.with(both)
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.conditions, self.traffic)
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let up = self.with(self.up);
        let down = self.with(self.down);
        if up != down && !self.cut {
            return write!(f, "up {up}; down {down}");
        }
        let Self { delay_ms, jitter_ms, loss, bandwidth_kbps, cut, .. } = up;
        if cut || self.is_clear() {
            return f.write_str(if cut { "cut" } else { "clear" });
        }
        let delay = match (delay_ms > 0.0, jitter_ms > 0.0) {
            (_, true) => Some(format!("{delay_ms}+-{jitter_ms} ms")),
            (true, false) => Some(format!("{delay_ms} ms")),
            (false, false) => None,
        };
        let loss = (loss > 0.0).then(|| format!("{loss}% loss"));
        let cap = (bandwidth_kbps > 0.0).then(|| format!("{bandwidth_kbps} kbit/s"));
        f.write_str(&delay.into_iter().chain(loss).chain(cap).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::default() {
            return f.write_str("no traffic");
        }
        write!(f, "{} packets, {:.1} kB", self.packets, self.bytes as f64 / 1000.0)?;
        if self.lost > 0 {
            write!(f, ", {} lost", self.lost)?;
        }
        if self.queued > 0 {
            write!(f, ", {} queued", self.queued)?;
        }
        if self.overflowed > 0 {
            write!(f, ", {} without room", self.overflowed)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_keeps_the_other_figures_and_ends_a_cut() {
        let cut = Conditions { cut: true, ..Conditions::new(40.0, 10.0, 0.0) };
        let nothing = NetworkChange::default();
        assert_eq!(nothing.apply(cut).to_string(), "cut");
        let lossy = NetworkChange { loss: Some(2.5), ..NetworkChange::default() };
        assert_eq!(lossy.apply(cut).to_string(), "40+-10 ms, 2.5% loss");
        assert_eq!(NetworkChange { clear: true, ..lossy }.apply(cut).to_string(), "2.5% loss");
        assert_eq!(NetworkChange { clear: true, ..nothing }.apply(cut).to_string(), "clear");
    }

    #[test]
    fn a_direction_keeps_its_own_figure_until_that_is_set_for_both() {
        let up = OneWay { loss: Some(20.0), bandwidth_kbps: Some(64.0), ..OneWay::NONE };
        let one =
            NetworkChange { up, ..NetworkChange::default() }.apply(Conditions::new(40.0, 0.0, 0.0));
        assert_eq!(one.to_string(), "up 40 ms, 20% loss, 64 kbit/s; down 40 ms");
        let cut = NetworkChange {
            down: OneWay { cut: true, ..OneWay::NONE },
            ..NetworkChange::default()
        };
        assert!(cut.apply(one).to_string().ends_with("; down cut"));
        let both = NetworkChange { loss: Some(1.0), ..NetworkChange::default() };
        assert_eq!(
            both.apply(cut.apply(one)).to_string(),
            "up 40 ms, 1% loss, 64 kbit/s; down 40 ms, 1% loss"
        );
        assert_eq!(NetworkChange::to(String::new(), one).apply(both.apply(one)), one);
        assert!(Conditions { down: OneWay { loss: Some(101.0), ..up }, ..one }.check().is_err());
    }

    #[test]
    fn a_bandwidth_needs_a_unit_of_bits() {
        let parsed =
            ["256kbit", "1.5 Mbit/s", "0", "256", "32kB"].map(|text| parse_bandwidth(text).ok());
        assert_eq!(parsed, [Some(256.0), Some(1500.0), Some(0.0), None, None]);
    }

    #[test]
    fn figures_out_of_range_are_refused() {
        assert_eq!(Conditions::new(10_000.0, 10_000.0, 100.0).check(), Ok(()));
        for wrong in
            [(10_001.0, 0.0, 0.0), (0.0, -1.0, 0.0), (0.0, 0.0, 101.0), (f64::NAN, 0.0, 0.0)]
        {
            assert!(Conditions::new(wrong.0, wrong.1, wrong.2).check().is_err(), "{wrong:?}");
        }
    }
}

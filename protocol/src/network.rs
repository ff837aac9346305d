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
    /// Whether nothing gets through.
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
    pub cut: Option<bool>,
}

/// The longest delay, and the most jitter.
const LONGEST_MS: f64 = 10_000.0;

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
        Self { delay_ms, jitter_ms, loss, cut: false }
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
        *self == Self::default()
    }

    /// Says which figure is out of range, if any.
    pub fn check(&self) -> Result<(), String> {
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
        let Conditions { delay_ms, jitter_ms, loss, cut } = conditions;
        let delay_ms = Some(delay_ms);
        let jitter_ms = Some(jitter_ms);
        let loss = Some(loss);
        Self { name, clear: false, delay_ms, jitter_ms, loss, cut: Some(cut) }
    }

    /// What it makes of `conditions`.
    pub fn apply(&self, conditions: Conditions) -> Conditions {
        let old = if self.clear { Conditions::default() } else { conditions };
        let sets_a_figure = self.delay_ms.or(self.jitter_ms).or(self.loss).is_some();
        Conditions {
            delay_ms: self.delay_ms.unwrap_or(old.delay_ms),
            jitter_ms: self.jitter_ms.unwrap_or(old.jitter_ms),
            loss: self.loss.unwrap_or(old.loss),
            cut: self.cut.unwrap_or(old.cut && !sets_a_figure),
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
        let Self { delay_ms, jitter_ms, loss, cut } = *self;
        if cut || self.is_clear() {
            return f.write_str(if cut { "cut" } else { "clear" });
        }
        let delay = match (delay_ms > 0.0, jitter_ms > 0.0) {
            (_, true) => Some(format!("{delay_ms}+-{jitter_ms} ms")),
            (true, false) => Some(format!("{delay_ms} ms")),
            (false, false) => None,
        };
        let loss = (loss > 0.0).then(|| format!("{loss}% loss"));
        f.write_str(&delay.into_iter().chain(loss).collect::<Vec<_>>().join(", "))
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
    fn figures_out_of_range_are_refused() {
        assert_eq!(Conditions::new(10_000.0, 10_000.0, 100.0).check(), Ok(()));
        for wrong in
            [(10_001.0, 0.0, 0.0), (0.0, -1.0, 0.0), (0.0, 0.0, 101.0), (f64::NAN, 0.0, 0.0)]
        {
            assert!(Conditions::new(wrong.0, wrong.1, wrong.2).check().is_err(), "{wrong:?}");
        }
    }
}

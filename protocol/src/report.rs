//! What an editor measured about its last play.

use derive_new::new;
use serde::{Deserialize, Serialize};

use crate::{limits, text};

/// What an editor measured. `None` means not measured, and an empty list means clean.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// What was alive after the play and not before it.
    pub leaks: Option<Vec<Leak>>,
    /// What has grown over several plays, and may be the engine's own. It is only a note.
    pub suspects: Option<Vec<Leak>>,
    /// Contributions that failed to attach.
    pub refused: Option<Vec<Refusal>>,
    /// Types that the play could neither take over nor restore.
    pub unsupported: Option<Vec<String>>,
    /// Problems in the order of contributions, one line each.
    pub ordering: Option<Vec<String>>,
    /// The systems that run, and those that cannot.
    pub declared: Option<Declared>,
}

/// Objects of one kind that outlived a play.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, new)]
#[non_exhaustive]
pub struct Leak {
    /// The kind of object.
    #[new(into)]
    pub category: String,
    /// How many there are.
    pub count: u64,
    /// Where they were created, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether the project's `ignore_leaks` covers it. Only a node sets this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[new(default)]
    pub ignored: bool,
}

/// A contribution that failed to attach.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, new)]
#[non_exhaustive]
pub struct Refusal {
    /// The contribution.
    #[new(into)]
    pub name: String,
    /// Its error or panic message.
    #[new(into)]
    pub reason: String,
}

/// The systems that a project declared.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, new)]
#[serde(default)]
#[non_exhaustive]
pub struct Declared {
    /// Everything that runs, contributions included.
    pub running: Vec<String>,
    /// Systems that lack a service.
    pub missing: Vec<Missing>,
}

/// A declared system that does not run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, new)]
#[non_exhaustive]
pub struct Missing {
    /// The system.
    #[new(into)]
    pub name: String,
    /// The services that it lacks. One may be sent as a plain string.
    #[serde(deserialize_with = "one_or_many")]
    pub needs: Vec<String>,
}

impl Report {
    /// The number of leaked objects that are not ignored, if leaks were measured.
    pub fn leaked(&self) -> Option<u64> {
        let leaks = self.leaks.as_ref()?.iter().filter(|leak| !leak.ignored);
        Some(leaks.fold(0, |sum, leak| leak.count.saturating_add(sum)))
    }

    /// Replaces the keys that `newer` has, and keeps the others.
    pub fn merge(&mut self, newer: Self) {
        self.leaks = newer.leaks.or(self.leaks.take());
        self.suspects = newer.suspects.or(self.suspects.take());
        self.refused = newer.refused.or(self.refused.take());
        self.unsupported = newer.unsupported.or(self.unsupported.take());
        self.ordering = newer.ordering.or(self.ordering.take());
        self.declared = newer.declared.or(self.declared.take());
    }

    /// Cuts every list to the limits, so that the whole report fits in one message.
    ///
    /// Returns the number of entries dropped under each key that is present.
    pub fn trim(&mut self) -> Vec<(&'static str, u64)> {
        let leaks = |list| {
            trim_list(list, |leak: &mut Leak| {
                [&mut leak.category].into_iter().chain(&mut leak.detail).collect()
            })
        };
        let lines = |list: &mut Vec<String>| trim_list(list, |line| vec![line]);
        let refused = |list| trim_list(list, |Refusal { name, reason }| vec![name, reason]);
        let declared = |Declared { running, missing }: &mut Declared| {
            lines(running)
                + trim_list(missing, |Missing { name, needs }| {
                    [name].into_iter().chain(needs).collect()
                })
        };
        let dropped = [
            ("leaks", self.leaks.as_mut().map(leaks)),
            ("suspects", self.suspects.as_mut().map(leaks)),
            ("refused", self.refused.as_mut().map(refused)),
            ("unsupported", self.unsupported.as_mut().map(lines)),
            ("ordering", self.ordering.as_mut().map(lines)),
            ("declared", self.declared.as_mut().map(declared)),
        ];
        dropped.into_iter().filter_map(|(key, count)| Some((key, count?))).collect()
    }
}

impl std::fmt::Display for Leak {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.count, self.category)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}

/// A report has seven lists, and a message has room for them and the editor's row.
const LIST_BYTES: usize = limits::MESSAGE_BYTES / 8;

/// Shortens the `texts` of each entry, drops the entries that do not fit, and counts those.
fn trim_list<T: Serialize>(list: &mut Vec<T>, texts: fn(&mut T) -> Vec<&mut String>) -> u64 {
    let mut kept = 0;
    let mut bytes = 0;
    for entry in list.iter_mut().take(limits::REPORT_ENTRIES) {
        for text in texts(entry) {
            text::shorten(text, limits::TEXT_BYTES);
        }
        bytes += serde_json::to_vec(entry).map_or(0, |json| json.len() + 1);
        if bytes > LIST_BYTES {
            break;
        }
        kept += 1;
    }
    let dropped = list.len() - kept;
    list.truncate(kept);
    list.shrink_to_fit();
    dropped as u64
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Needs {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Needs::deserialize(deserializer)? {
        Needs::One(need) => vec![need],
        Needs::Many(needs) => needs,
    })
}

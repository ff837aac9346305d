//! What an editor measured about its last play.

use serde::{Deserialize, Serialize};

use crate::{limits, text};

/// What an editor measured. `None` means not measured, and an empty list means clean.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// What was alive after the play and not before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaks: Option<Vec<Leak>>,
    /// What has grown over several plays, and may be the engine's own. It is only a note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspects: Option<Vec<Leak>>,
    /// Contributions that failed to attach.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<Vec<Refusal>>,
    /// Types that the play could neither take over nor restore.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<Vec<String>>,
    /// Problems in the order of contributions, one line each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordering: Option<Vec<String>>,
    /// The systems that run, and those that cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared: Option<Declared>,
}

/// Objects of one kind that outlived a play.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Leak {
    /// The kind of object.
    pub category: String,
    /// How many there are.
    pub count: u64,
    /// Where they were created, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether the project's `ignore_leaks` covers it. Only a node sets this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignored: bool,
}

/// A contribution that failed to attach.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The contribution.
    pub name: String,
    /// Its error or panic message.
    pub reason: String,
}

/// The systems that a project declared.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Declared {
    /// Everything that runs, contributions included.
    pub running: Vec<String>,
    /// Systems that lack a service.
    pub missing: Vec<Missing>,
}

/// A declared system that does not run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Missing {
    /// The system.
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
        let declared = self.declared.as_mut();
        let dropped = [
            ("leaks", self.leaks.as_mut().map(trim_list)),
            ("suspects", self.suspects.as_mut().map(trim_list)),
            ("refused", self.refused.as_mut().map(trim_list)),
            ("unsupported", self.unsupported.as_mut().map(trim_list)),
            ("ordering", self.ordering.as_mut().map(trim_list)),
            (
                "declared",
                declared.map(|lists| trim_list(&mut lists.running) + trim_list(&mut lists.missing)),
            ),
        ];
        dropped.into_iter().filter_map(|(key, count)| Some((key, count?))).collect()
    }
}

impl Leak {
    /// `count` objects of `category`, created at `detail`.
    pub fn new(category: impl Into<String>, count: u64, detail: Option<String>) -> Self {
        Self { category: category.into(), count, detail, ignored: false }
    }
}

impl std::fmt::Display for Leak {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.count, self.category)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}

impl Refusal {
    /// The contribution `name`, refused for `reason`.
    pub fn new(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { name: name.into(), reason: reason.into() }
    }
}

impl Declared {
    /// The systems that are `running` and those that are `missing`.
    pub fn new(running: Vec<String>, missing: Vec<Missing>) -> Self {
        Self { running, missing }
    }
}

impl Missing {
    /// The system `name`, which lacks `needs`.
    pub fn new(name: impl Into<String>, needs: Vec<String>) -> Self {
        Self { name: name.into(), needs }
    }
}

/// A report has seven lists, and a message has room for them and the editor's row.
const LIST_BYTES: usize = limits::MESSAGE_BYTES / 8;

trait Entry: Serialize {
    fn texts(&mut self) -> impl Iterator<Item = &mut String>;
}

impl Entry for String {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [self].into_iter()
    }
}

impl Entry for Leak {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.category].into_iter().chain(&mut self.detail)
    }
}

impl Entry for Refusal {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.name, &mut self.reason].into_iter()
    }
}

impl Entry for Missing {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.name].into_iter().chain(&mut self.needs)
    }
}

fn trim_list(list: &mut Vec<impl Entry>) -> u64 {
    let mut kept = 0;
    let mut bytes = 0;
    for entry in list.iter_mut().take(limits::REPORT_ENTRIES) {
        for text in entry.texts() {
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

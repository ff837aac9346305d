//! The editors of one session as they are listed: grouped by machine, filtered and sorted.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::SocketAddr;

use itertools::Itertools;
use playsync_protocol::status::{EditorStatus, Link, SessionStatus};
use playsync_protocol::{EditorState, NodeId};

use super::notes::Notes;
use super::{Model, Note, Tone, bad_network, contains};

#[derive(Debug, Default)]
pub(crate) struct Roster {
    pub(crate) machines: Vec<Machine>,
    /// The session's editors, those that have not ended, and those in trouble, before the filter.
    pub(crate) total: usize,
    pub(crate) present: usize,
    pub(crate) troubled: usize,
    /// How many of them have a bad network.
    pub(crate) simulated: usize,
    /// The places in the status of those that watch values: servers first, then by name.
    pub(crate) watching: Vec<usize>,
    /// Ids of the editors in other sessions.
    pub(crate) elsewhere: HashSet<String>,
    /// By id, for editors whose name is not theirs alone: what to add outside their group.
    suffixes: HashMap<String, String>,
}

#[derive(Debug)]
pub(crate) struct Machine {
    /// `None` for a host of legacy editors.
    pub(crate) node: Option<NodeId>,
    pub(crate) label: String,
    pub(crate) rows: Vec<Row>,
}

#[derive(Debug)]
pub(crate) struct Row {
    /// Its place in the editors of the status that the roster was made from.
    pub(crate) index: usize,
    /// Its name, made unique on its machine.
    pub(crate) label: String,
    pub(crate) notes: Vec<Note>,
    /// Set if it needs attention.
    pub(crate) trouble: Option<Tone>,
    /// Whether its state may have changed without our hearing of it.
    pub(crate) stale: bool,
}

/// The order of the editors on a machine, and of machines by their first editor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::FromRepr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Sort {
    #[default]
    Name,
    Trouble,
    State,
    Leaks,
    #[strum(to_string = "time to enter")]
    Slowest,
}

impl Roster {
    pub(crate) fn new(model: &Model, session: &SessionStatus, filter: &str, sort: Sort) -> Self {
        let all = &model.status.editors;
        let mut roster = Self::default();
        let mut hosts = BTreeMap::<_, Vec<usize>>::new();
        for (index, editor) in all.iter().enumerate() {
            if editor.session == session.name {
                hosts.entry(host(editor)).or_default().push(index);
            } else {
                roster.elsewhere.insert(editor.id.clone());
            }
        }
        let editors: Vec<_> = hosts.values().flatten().map(|index| &all[*index]).collect();
        let notes = Notes::new(model, session, &editors);
        roster.total = editors.len();
        roster.present = editors.iter().filter(|editor| !editor.state.is_absent()).count();
        roster.simulated = editors.iter().filter_map(|editor| bad_network(editor)).count();
        let watches = |index: &usize| !all[*index].values.is_empty();
        roster.watching = hosts.values().flatten().copied().filter(watches).collect();
        roster.watching.sort_by_cached_key(|index| {
            (all[*index].role.as_deref() != Some("server"), natural(&all[*index].name))
        });
        let namesakes = editors.iter().counts_by(|editor| editor.name.as_str());

        for (host, indices) in hosts {
            let mut machine = Machine::new(model, host, &indices, &notes);
            roster.troubled += machine.rows.iter().filter(|row| row.trouble.is_some()).count();
            for row in &machine.rows {
                let EditorStatus { id, name, .. } = &all[row.index];
                if namesakes[name.as_str()] > 1 {
                    let suffix = format!("{}@{}", &row.label[name.len()..], machine.label);
                    roster.suffixes.insert(id.clone(), suffix);
                }
            }
            machine.rows.retain(|row| row.matches(&all[row.index], &machine.label, filter));
            machine.rows.sort_by_cached_key(|row| natural(&row.label));
            machine.rows.sort_by(|a, b| sort.compare(all, a, b));
            roster.machines.extend((!machine.rows.is_empty()).then_some(machine));
        }
        let here = Some(model.status.node.id);
        let machines = &mut roster.machines;
        machines.sort_by_cached_key(|machine| {
            (machine.node != here, machine.node.is_none(), natural(&machine.label))
        });
        machines.sort_by(|a, b| sort.compare(all, &a.rows[0], &b.rows[0]));
        roster
    }

    /// What to write after an editor's name where no heading tells it from its namesakes.
    pub(crate) fn suffix(&self, id: &str) -> &str {
        self.suffixes.get(id).map_or("", String::as_str)
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.machines.iter().flat_map(|machine| &machine.rows)
    }
}

impl Machine {
    fn new<'a>(model: &'a Model, host: Host, indices: &[usize], notes: &Notes<'a>) -> Self {
        let (node, label) = match host {
            Host::Node(id) => (Some(id), model.node_label(id)),
            Host::Legacy(address) => (None, address),
        };
        let silent =
            node.and_then(|id| model.peer(id)).is_some_and(|peer| peer.link != Link::Connected);
        let editors = indices.iter().map(|index| (*index, &model.status.editors[*index]));
        let namesakes = editors.clone().counts_by(|(_, editor)| editor.name.as_str());

        let rows = editors.map(|(index, editor)| {
            let stale = silent || editor.state == EditorState::Unreachable;
            let notes = notes.of(editor, stale);
            let tones = notes.iter().map(|note| note.tone).chain(Tone::of_trouble(editor.state));
            let trouble = tones.max().filter(|tone| *tone >= Tone::Warning);
            let label = match namesakes[editor.name.as_str()] {
                1 => editor.name.clone(),
                _ => format!("{} #{}", editor.name, last_characters(&editor.id)),
            };
            Row { index, label, notes, trouble, stale }
        });
        Self { node, label, rows: rows.collect() }
    }
}

impl Row {
    fn matches(&self, editor: &EditorStatus, machine: &str, filter: &str) -> bool {
        let mut fields = vec![&self.label, machine, editor.state.as_str()];
        fields.extend([&editor.role, &editor.engine].into_iter().flatten().map(String::as_str));
        fields.extend(editor.stop_method.map(|method| method.as_str()));
        fields.extend(editor.tags.iter().map(String::as_str));
        fields.extend(self.notes.iter().map(|note| note.text.as_str()));
        contains(&fields, filter)
    }
}

impl Sort {
    pub(crate) fn next(self) -> Self {
        Self::from_repr(self as usize + 1).unwrap_or_default()
    }

    /// Ties are left in the order of names.
    fn compare(self, editors: &[EditorStatus], a: &Row, b: &Row) -> Ordering {
        let key = |row: &Row| {
            let editor = &editors[row.index];
            Reverse(match self {
                Self::Name => None,
                Self::Trouble => row.trouble.map(|tone| tone as u64),
                Self::State => Some(editor.state as u64),
                Self::Leaks => editor.report.leaked(),
                Self::Slowest => editor.enter_ms,
            })
        };
        key(a).cmp(&key(b))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Host {
    Node(NodeId),
    Legacy(String),
}

fn host(editor: &EditorStatus) -> Host {
    let address = editor.address.as_deref().unwrap_or("unknown");
    editor.node.map(Host::Node).unwrap_or_else(|| match address.parse::<SocketAddr>() {
        Ok(socket) => Host::Legacy(socket.ip().to_string()),
        Err(_) => Host::Legacy(address.to_owned()),
    })
}

/// Puts `client-2` before `client-10`.
fn natural(name: &str) -> (String, usize, String) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem.to_lowercase(), name.len(), name.to_owned())
}

fn last_characters(id: &str) -> &str {
    &id[id.floor_char_boundary(id.len().saturating_sub(4))..]
}

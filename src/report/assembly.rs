//! Sorts a recording's entries into the report's lists.

use std::collections::{BTreeMap, HashMap};

use playsync_node::recording::format::{
    Entry, Found, Gauges, Participant, Quality, Sight, Summary, What,
};
use playsync_node::session::EditorId;
use playsync_protocol::findings::FindingKind;
use playsync_protocol::network::Traffic;
use playsync_protocol::values::{CheckedValue, Desync};
use playsync_protocol::{Action, NodeId, limits};
use serde_json::{Value, json};

use super::document::{
    Document, Dropped, Event, Finding, Game, Gap, Image, Outcome, Picture, Play, duration_ms,
};
use super::gaps::{Absence, Absences, Cause};

/// A node that began to record later than this after the last entry has missed something.
const LATE_MS: u64 = 3000;
/// A pause this soon after an error is on that error's frame.
const PAUSED_BY_MS: u64 = 500;

#[derive(Default)]
struct Assembly {
    document: Document,
    editors: Vec<Participant>,
    /// The index of each editor's games, by their numbers.
    games: BTreeMap<(EditorId, u8), usize>,
    /// By game: its relay's last count.
    traffic: BTreeMap<usize, (u64, Traffic)>,
    absences: Absences,
    /// Whether a node has begun to record before.
    was_opened: bool,
    images: HashMap<String, usize>,
    /// By game and sentence: when each error first happened.
    errors: BTreeMap<(Option<usize>, String), u64>,
    /// By key: the earliest desync that was found, its time and its JSON.
    desyncs: BTreeMap<String, (Desync, u64, Value)>,
    /// The time of the last entry.
    latest: u64,
}

pub(super) fn assemble(summary: Summary, mut entries: Vec<Entry>, is_running: bool) -> Document {
    drop_hearsay(&mut entries);
    let last = entries.last().map_or(0, |entry| entry.t);
    let cut = summary.cut.as_ref().map(|(t, _)| *t);
    let end = last.max(summary.ended.max(cut).unwrap_or(0));
    let duration_ms = duration_ms(&summary, || last);
    let is_empty = entries.is_empty();
    let outcome = Outcome::of(&summary, is_running);
    let mut assembly = Assembly { editors: summary.editors, ..Assembly::default() };
    for editor in assembly.editors.clone() {
        for number in 1..=editor.games.unwrap_or(1).max(1) {
            assembly.game(&editor.id, number);
        }
    }
    for entry in entries {
        assembly.add(entry);
    }

    for Absence { node, cause, from, to } in std::mem::take(&mut assembly.absences.0) {
        let machine = assembly.editors.iter().find(|editor| editor.node == node);
        if let Some(why) = machine.map(|editor| cause.explain(&editor.node_name))
            && summary.ended.is_none_or(|ended| from < ended)
        {
            assembly.add_gaps(node, from, to.unwrap_or(end), &why);
        }
    }
    let why = match summary.cut {
        Some((_, why)) if is_empty => Some(format!("nothing was recorded: {why}")),
        Some((_, why)) => Some(format!("the recording stopped: {why}")),
        None if summary.ended.is_some() || is_running => None,
        None => Some("the recording ends here, since the node was stopped or killed".to_owned()),
    };
    assembly.document.gaps.extend(why.map(|why| Gap { from: last, to: end, game: None, why }));
    assembly.document.gaps.sort_by_key(|gap| gap.from);

    let mut desyncs: Vec<_> = std::mem::take(&mut assembly.desyncs).into_values().collect();
    desyncs.sort_by_key(|(_, t, _)| *t);
    let findings = summary.findings.into_iter().map(|found| assembly.finding(found, &desyncs, end));
    let findings = findings.collect();
    let mut images: Vec<_> = assembly.images.into_iter().collect();
    images.sort_by_key(|(_, index)| *index);
    let image = |(data, _)| Image { kind: "jpeg", data: Some(data), ..Image::default() };
    Document {
        schema: 1,
        playsync: env!("CARGO_PKG_VERSION"),
        play: Play {
            id: summary.id,
            number: None,
            session: summary.session,
            node: summary.node.clone(),
            started_ms: summary.started_ms,
            duration_ms,
            outcome,
        },
        findings,
        desyncs: desyncs.into_iter().map(|(.., json)| json).collect(),
        scenario: summary.scenario,
        images: images.into_iter().map(image).collect(),
        ..with_advice(assembly.document, &summary.node)
    }
}

/// Completes the command that would share each withheld game with `reader`.
fn with_advice(mut document: Document, reader: &str) -> Document {
    for command in document.games.iter_mut().filter_map(|game| game.withheld.as_mut()) {
        *command = format!("playsync follow {reader}");
    }
    document
}

/// What was only heard of another machine's game gives way to what that machine recorded itself.
fn drop_hearsay(entries: &mut Vec<Entry>) {
    // By editor: the times of its machine's first and last entry.
    let mut told: BTreeMap<EditorId, (u64, u64)> = BTreeMap::new();
    for entry in
        entries.iter().filter(|entry| !entry.heard && !matches!(entry.what, What::Input { .. }))
    {
        if let Some(editor) = &entry.editor {
            told.entry(editor.clone()).or_insert((entry.t, entry.t)).1 = entry.t;
        }
    }
    entries.retain(|entry| {
        let span = entry.editor.as_ref().and_then(|editor| told.get(editor));
        !entry.heard
            || span.is_none_or(|(first, last)| entry.t + LATE_MS < *first || entry.t > *last)
    });
}

impl Assembly {
    fn add(&mut self, Entry { t, editor, game, what, .. }: Entry) {
        let game = match &editor {
            Some(editor) => match self.game(editor, game.unwrap_or(1)) {
                None => return,
                known => known,
            },
            None => None,
        };
        let before = std::mem::replace(&mut self.latest, t);
        match what {
            What::Opened => {
                if std::mem::replace(&mut self.was_opened, true) || t > before + LATE_MS {
                    let why = "this machine's node was not running, or not in the play".to_owned();
                    self.document.gaps.push(Gap { from: before, to: t, game: None, why });
                }
            }
            // A node that has restarted says again who began the play.
            What::Session { action: Action::Play, by } => {
                self.event_unless_repeated(t, "session", None, json!({"action": "play", "by": by}));
            }
            What::Session { action, by } => {
                self.event(t, "session", None, json!({"action": action, "by": by}));
            }
            What::State { state, reason, frame } => {
                let fields = json!({"state": state, "reason": reason, "frame": frame});
                self.event_unless_repeated(t, "state", game, fields);
            }
            What::Error(error) => {
                if let std::collections::btree_map::Entry::Vacant(first) =
                    self.errors.entry((game, error.to_string()))
                {
                    first.insert(t);
                    self.event(t, "error", game, json!(error));
                }
            }
            What::Verdict(verdict) => {
                self.event_unless_repeated(t, "verdict", game, json!(verdict))
            }
            What::Desync { desync, ticks } => self.add_desync(t, desync, &ticks),
            What::Network(conditions) => {
                let mut fields = json!(conditions);
                fields["text"] = conditions.to_string().into();
                self.event_unless_repeated(t, "network", game, fields);
            }
            What::Link { node, is_up } => self.absences.set(t, node, Cause::Silent, !is_up),
            What::Sharing { node, is_on } => self.absences.set(t, node, Cause::NotSharing, !is_on),
            What::CaughtUp { node, from } => self.absences.make_up(node, from),
            What::Quality(node, quality) => self.add_quality(t, node, quality),
            What::Gap { from, node: Some(node), why } => self.add_gaps(node, from, t, &why),
            What::Gap { from, node: None, why } => {
                self.document.gaps.push(Gap { from: from.min(t), to: t, game: None, why });
            }
            What::Notice(text) => {
                self.event_unless_repeated(t, "notice", game, json!({"text": text}))
            }
            What::Step { file, line, text, ok: None, .. } => {
                self.event(t, "step", None, json!({"file": file, "line": line, "text": text}));
            }
            What::Step { file, line, text, ok: Some(ok), error } => {
                let events = self.document.events.iter_mut().rev();
                let mut steps =
                    events.filter(|event| event.event == "step").map(|event| &mut event.fields);
                if let Some(step) = steps.find(|step| step["file"] == file && step["line"] == line)
                {
                    step["text"] = text.into();
                    step["end"] = t.into();
                    step["ok"] = ok.into();
                    if let Some(error) = error {
                        step["error"] = error.into();
                    }
                }
            }
            What::Input { by, frame, act, secret, held_ms } => {
                let secret = secret.then_some(true);
                let end = held_ms.map(|ms| t.saturating_add(ms));
                let fields =
                    json!({"by": by, "frame": frame, "act": act, "secret": secret, "end": end});
                self.event(t, "input", game, fields);
            }
            What::Log { level, text } => self.document.logs.push((t, game, level, text)),
            What::LostLines(count) => {
                let dropped = &mut self.document.dropped;
                match dropped.iter_mut().find(|dropped| dropped.game == game) {
                    Some(known) => known.count = known.count.saturating_add(count),
                    None => {
                        let why = "they came faster than 10,000 a second";
                        dropped.push(Dropped { what: "log lines", count, game, why });
                    }
                }
            }
            What::Values(values) => {
                if let Some(editor) = &editor {
                    self.add_values(t, editor, values);
                }
            }
            What::Gauges(gauges) => {
                if let Some(game) = game {
                    self.add_gauges(t, game, gauges);
                }
            }
            What::Picture { why, frame, sight } => {
                if let Some(game) = game {
                    self.add_picture(game, Picture { t, why, frame, ..Picture::default() }, sight);
                }
            }
        }
    }

    /// The index of one of an editor's games, which is added if need be.
    fn game(&mut self, id: &EditorId, number: u8) -> Option<usize> {
        if let Some(index) = self.games.get(&(id.clone(), number)) {
            return Some(*index);
        }
        let editor = self.editors.iter().find(|editor| editor.id == *id)?.clone();
        let games = &mut self.document.games;
        games.push(Game {
            name: if number > 1 { format!("{}#{number}", editor.name) } else { editor.name },
            id: id.to_string(),
            node: editor.node_name,
            role: editor.role,
            engine: editor.engine,
            revision: editor.revision,
            withheld: editor.is_withheld.then(String::new),
            withheld_recording: editor.is_unpaired.then_some("playsync pair"),
            left_to: editor.left_to,
            differs: editor.differs,
            differs_more: editor.differs_more.unwrap_or(0),
            ..Game::default()
        });
        self.games.insert((id.clone(), number), games.len() - 1);
        Some(games.len() - 1)
    }

    fn event(&mut self, t: u64, event: &'static str, game: Option<usize>, mut fields: Value) {
        if let Value::Object(fields) = &mut fields {
            fields.retain(|_, value| !value.is_null());
        }
        self.document.events.push(Event { t, event, game, fields });
    }

    /// The same can come from another machine's recording, and from its news.
    fn event_unless_repeated(
        &mut self,
        t: u64,
        name: &'static str,
        game: Option<usize>,
        fields: Value,
    ) {
        self.event(t, name, game, fields);
        let events = &mut self.document.events;
        let recent = events.iter().rev().take(limits::REPORT_ENTRIES);
        let mut alike = recent.filter(|event| event.event == name && event.game == game);
        if alike.next().zip(alike.next()).is_some_and(|(new, last)| new.fields == last.fields) {
            events.pop();
        }
    }

    /// Adds the figures of the link to `node` to each of its games.
    fn add_quality(&mut self, t: u64, node: NodeId, quality: Quality) {
        for (_, game) in self.games.iter().filter(|((id, _), _)| id.belongs_to(node)) {
            let metrics = &mut self.document.games[*game].metrics;
            metrics.entry("link_ms").or_default().push(t, quality.round_trip_ms.into());
            if let Some(missed) = quality.missed {
                metrics.entry("link_missed").or_default().push(t, missed.into());
            }
        }
    }

    /// Adds a gap to each game of `node`.
    fn add_gaps(&mut self, node: NodeId, from: u64, to: u64, why: &str) {
        for ((id, _), game) in &self.games {
            if id.belongs_to(node) {
                let why = why.to_owned();
                self.document.gaps.push(Gap { from: from.min(to), to, game: Some(*game), why });
            }
        }
    }

    /// The values of an editor's further games come under `KEY#2`.
    fn add_values(&mut self, t: u64, editor: &EditorId, values: BTreeMap<String, Value>) {
        for (key, value) in values {
            let further = key.rsplit_once('#').and_then(|(key, number)| {
                let number = number.parse().ok().filter(|number| *number > 1)?;
                Some((key.to_owned(), *self.games.get(&(editor.clone(), number))?))
            });
            let Some((key, game)) = further.or_else(|| Some((key, self.game(editor, 1)?))) else {
                continue;
            };
            self.document.games[game].values.entry(key).or_default().push(t, value);
        }
    }

    fn add_gauges(&mut self, t: u64, game: usize, gauges: Gauges) {
        let Gauges { frame, fps, memory_mb, cpu, traffic } = gauges;
        let last = traffic.and_then(|traffic| self.traffic.insert(game, (t, traffic)));
        let rate = |count: fn(Traffic) -> u64| {
            let (then, last) = last.filter(|(then, _)| *then < t)?;
            Some(count(traffic?).saturating_sub(count(last)) as f64 * 1000.0 / (t - then) as f64)
        };
        let figures = [
            ("fps", fps),
            ("memory_mb", memory_mb),
            ("cpu", cpu),
            ("bytes_per_s", rate(|traffic| traffic.bytes)),
            ("packets_per_s", rate(|traffic| traffic.packets)),
            ("lost_per_s", rate(|traffic| traffic.lost)),
        ];
        let figures = figures.map(|(name, figure)| {
            (name, figure.map(|figure| Value::from((figure * 10.0).round() / 10.0)))
        });
        for (name, value) in figures.into_iter().chain([("frame", frame.map(Value::from))]) {
            if let Some(value) = value {
                self.document.games[game].metrics.entry(name).or_default().push(t, value);
            }
        }
    }

    fn add_picture(&mut self, game: usize, mut picture: Picture, sight: Sight) {
        let game = &mut self.document.games[game];
        match sight {
            Sight::Jpeg(data) => {
                let next = self.images.len();
                picture.image = Some(*self.images.entry(data).or_insert(next));
            }
            Sight::Texts(texts) => {
                game.headless = true;
                picture.texts = Some(texts);
            }
            Sight::Missing(why) => picture.missing = Some(why),
        }
        game.pictures.push(picture);
    }

    fn add_desync(&mut self, t: u64, desync: Desync, ticks: &[(u64, Vec<CheckedValue>)]) {
        let position = |desync: &Desync| (desync.rematch, desync.tick);
        let known = self.desyncs.get(&desync.key);
        if known.is_some_and(|(known, ..)| position(known) <= position(&desync)) {
            return;
        }
        let sides = |sides: &[CheckedValue]| -> Vec<Value> {
            let side = |side: &CheckedValue| {
                let mut games = self.document.games.iter();
                let game = games.position(|game| game.id == side.editor && game.name == side.name);
                let mut fields = json!({"name": side.name, "value": side.value});
                if let Some(game) = game {
                    fields["game"] = game.into();
                }
                fields
            };
            sides.iter().map(side).collect()
        };
        let mut fields = json!(desync);
        fields["t"] = t.into();
        fields["values"] = sides(&desync.values).into();
        fields["ticks"] = ticks
            .iter()
            .map(|(tick, values)| json!({"tick": tick, "values": sides(values)}))
            .collect();
        self.desyncs.insert(desync.key.clone(), (desync, t, fields));
    }

    /// Gives a finding the time of what it is about, which is earlier than when it was known.
    fn finding(&self, found: Found, desyncs: &[(Desync, u64, Value)], end: u64) -> Finding {
        let Found { mut finding, t, count, source } = found;
        let game =
            self.document.games.iter().position(|game| Some(&game.id) == finding.editor.as_ref());
        let events = || self.document.events.iter().filter(|event| event.game == game);
        let is_about = |(desync, ..): &(Desync, u64, Value)| {
            let rest = finding.message.strip_prefix(&format!("{}{}", desync.key, desync.part));
            finding.kind == FindingKind::Desync
                && rest.is_some_and(|rest| rest.starts_with(" differs"))
        };
        let desync = desyncs.iter().position(is_about);
        let error = self.errors.get(&(game, finding.message.clone())).copied();
        let is_failure =
            |event: &&Event| event.event == "verdict" && event.fields["passed"] == false;
        let verdict = events().find(is_failure).filter(|_| finding.kind == FindingKind::Verdict);
        let mut steps = self.document.events.iter().filter(|event| event.event == "step");
        let step = steps
            .find(|step| step.fields["ok"] == false && step.fields["line"] == json!(finding.line));
        let step = step.filter(|_| finding.kind == FindingKind::Scenario);
        let times = [
            error,
            verdict.map(|event| event.t),
            desync.map(|at| desyncs[at].1),
            step.and_then(|step| step.fields["end"].as_u64()),
        ];
        let t = times.into_iter().flatten().next().unwrap_or(t).min(end);
        // A step's error begins with the game that it failed in, as `NAME` or `NAME@NODE`.
        let culprit = step.and_then(|step| step.fields["error"].as_str()?.split_once(": "));
        let culprit = culprit.and_then(|(label, _)| {
            let is_meant =
                |game: &Game| label == game.name || label == format!("{}@{}", game.name, game.node);
            self.document.games.iter().position(is_meant)
        });
        let halt = events().find(|event| {
            (t..t + PAUSED_BY_MS).contains(&event.t)
                && event.fields["state"] == "paused"
                && event.fields["reason"].is_string()
        });
        let frame = error.and(halt).and_then(|halt| halt.fields["frame"].as_u64());
        // The place has keys of its own.
        let place =
            finding.file.as_ref().zip(finding.line).map(|(file, line)| format!("{file}:{line}: "));
        if let Some(rest) = place.and_then(|place| finding.message.strip_prefix(&place)) {
            finding.message = rest.to_owned();
        }
        Finding { finding, t, game: game.or(culprit), frame, count, source, desync }
    }
}

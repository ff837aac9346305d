//! Recordings between paired nodes. Each asks the others in its play for their games' entries, and
//! is sent them as they are made, so that nothing is left to fetch from a machine that has gone.
//! That traffic grows with the square of the machines, so in a large play only the leader asks.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};

use super::beats::Beats;
use super::format::{Entry, Occasion, What};
use super::tape::{Stage, Tape};
use crate::Time;
use crate::access::Right;
use crate::membership::Links;
use crate::model::CommandId;
use crate::session::Plays;
use crate::wire::{Envelope, Kind, Malformed, Payload, payload};

/// What is kept for a machine that is slow or away.
const BACKLOG_BYTES: usize = 4 << 20;
/// A message takes no further entry once it has this much.
const BATCH_BYTES: usize = 64 << 10;
/// The longest entry that is sent, which leaves room for that much in a message.
const ENTRY_BYTES: usize = limits::MESSAGE_BYTES * 3 / 4;
/// Plays that one peer can be asking for.
const WISHES: usize = 16;

/// Asks for the entries of a play, from the one with the number `from`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Wish {
    play: CommandId,
    from: u64,
    /// Whether a filmstrip is to be among them.
    film: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Batch {
    play: CommandId,
    /// When the play began on the sender's clock, in microseconds.
    began: i64,
    lines: Vec<String>,
    /// The number of the entry after these.
    next: u64,
    /// The number of the first entry that this run of the sender has made in the play.
    origin: u64,
    /// Whether it has no later entry so far.
    is_all: bool,
    /// Whether the sender's games have ended, and it has nothing more.
    is_last: bool,
}

payload!(Wish, Kind::RECORDINGS.start);
payload!(Batch, Kind::RECORDINGS.start + 1);

/// What outlasts a play.
#[derive(Debug, Default)]
pub(super) struct Peers {
    pub beats: BTreeMap<NodeId, Beats>,
    /// What each has asked for, which may be a play that has yet to be heard of here.
    readers: BTreeMap<NodeId, VecDeque<Reader>>,
}

#[derive(Debug)]
struct Reader {
    /// Its `from` moves on with what is sent.
    wish: Wish,
    was_told_the_last: bool,
}

/// One play's entries for and from other machines.
#[derive(Debug)]
pub(super) struct Exchange {
    /// Without a team, nobody can ask.
    is_kept: bool,
    backlog: VecDeque<String>,
    backlog_bytes: usize,
    /// The number of the backlog's first entry, and of the play's first.
    first: u64,
    origin: u64,
    sources: BTreeMap<NodeId, Source>,
}

#[derive(Debug, Default)]
struct Source {
    /// Whether it has been asked on this link, and if so whether for a filmstrip.
    asked: Option<bool>,
    origin: Option<u64>,
    next: u64,
    latest: u64,
    has_sent_the_last: bool,
    is_silent: bool,
    has_stopped_sharing: bool,
    /// When it fell silent or stopped sharing, until it has sent what it recorded since.
    behind_since: Option<u64>,
}

impl Exchange {
    pub(super) fn new(now: Time, is_kept: bool) -> Self {
        // Numbers begin at the time, so that those of a node that has restarted are higher.
        let first = now.as_micros().max(1) as u64;
        let backlog = VecDeque::new();
        Self { is_kept, backlog, backlog_bytes: 0, first, origin: first, sources: BTreeMap::new() }
    }

    pub(super) fn offer(&mut self, line: String) {
        if line.len() <= ENTRY_BYTES {
            self.backlog_bytes += line.len();
            self.backlog.push_back(line);
        }
        let room = if self.is_kept { BACKLOG_BYTES } else { 0 };
        while self.backlog_bytes > room
            && let Some(oldest) = self.backlog.pop_front()
        {
            self.backlog_bytes -= oldest.len();
            self.first += 1;
        }
    }

    pub(super) fn ask_again(&mut self, peer: NodeId) {
        self.sources.entry(peer).and_modify(|source| source.asked = None);
    }

    /// Whether `peer` sends its own entries, whose times are better than those of its readings.
    pub(super) fn hears_from(&self, peer: NodeId) -> bool {
        self.sources.get(&peer).is_some_and(|source| source.next > 0 && !source.has_stopped_sharing)
    }

    pub(super) fn note_link(&mut self, peer: NodeId, is_up: bool, t: u64) {
        if let Some(source) = self.sources.get_mut(&peer) {
            source.is_silent = !is_up;
            source.behind_since = source.behind_since.or((!is_up).then_some(t));
        }
    }

    pub(super) fn awaits_more(&self, plays: Plays<'_>) -> bool {
        let mut sources = self.sources.iter().filter(|(_, source)| !source.has_stopped_sharing);
        sources.any(|(peer, source)| !source.has_sent_the_last && plays.audience.is_linked(*peer))
    }

    /// The next message for `reader`, if there is anything to tell it.
    fn batch(&self, reader: &mut Reader, began: Time, has_ended: bool) -> Option<Batch> {
        let end = self.first + self.backlog.len() as u64;
        let start = Some(reader.wish.from).filter(|from| *from <= end).unwrap_or(0).max(self.first);
        let mut lines = Vec::new();
        let mut bytes = 0;
        for line in self.backlog.range((start - self.first) as usize..) {
            if bytes >= BATCH_BYTES {
                break;
            }
            bytes += line.len();
            lines.push(line.clone());
        }
        let next = start + lines.len() as u64;
        let is_last = has_ended && next == end;
        if lines.is_empty() && (!is_last || reader.was_told_the_last) {
            return None;
        }
        reader.wish.from = next;
        reader.was_told_the_last = is_last;
        let began = began.as_micros();
        Some(Batch {
            play: reader.wish.play,
            began,
            lines,
            next,
            origin: self.origin,
            is_all: next == end,
            is_last,
        })
    }
}

impl Peers {
    pub(super) fn forget(&mut self, peer: NodeId) {
        self.beats.remove(&peer);
        self.readers.remove(&peer);
    }

    /// Whether another machine has asked for a filmstrip of `play`.
    pub(super) fn want_film(&self, play: CommandId) -> bool {
        self.readers.values().flatten().any(|reader| reader.wish.play == play && reader.wish.film)
    }

    pub(super) fn handle(
        &mut self,
        now: Time,
        peer: NodeId,
        envelope: &Envelope,
        tapes: &mut BTreeMap<String, Tape>,
    ) -> Result<(), Malformed> {
        match envelope.kind {
            Wish::KIND => {
                let wish: Wish = envelope.open()?;
                let readers = self.readers.entry(peer).or_default();
                match readers.iter_mut().find(|reader| reader.wish.play == wish.play) {
                    Some(reader) => reader.wish.film = wish.film,
                    None => readers.push_front(Reader { wish, was_told_the_last: false }),
                }
                readers.truncate(WISHES);
            }
            Batch::KIND => {
                let batch: Batch = envelope.open()?;
                let tape = tapes.values_mut().find(|tape| tape.id == batch.play && tape.is_open());
                if let Some(tape) = tape {
                    self.take_batch(now, peer, batch, tape)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Asks the paired machines in the play for their entries, and sends ours to those who ask.
    pub(super) fn share(
        &mut self,
        now: Time,
        tape: &mut Tape,
        film: bool,
        plays: Plays,
        links: &mut Links,
    ) {
        let t = tape.t(now);
        let is_paired = |peer: NodeId| {
            plays.audience.is_linked(peer) && plays.audience.access.allows(peer, Right::Logs)
        };
        if tape.stage == Stage::Closed {
            tape.exchange.backlog = VecDeque::new();
            return;
        }
        let shared = tape.lanes.values().filter(|lane| tape.left_to.is_none() && lane.is_shared);
        let machines: BTreeSet<_> = shared.map(|lane| lane.node).collect();
        for peer in machines.iter().filter(|peer| is_paired(**peer)) {
            tape.exchange.sources.entry(*peer).or_default();
        }
        let mut changes = Vec::new();
        for (peer, source) in &mut tape.exchange.sources {
            let is_on = machines.contains(peer) && plays.audience.access.allows(*peer, Right::Logs);
            if std::mem::replace(&mut source.has_stopped_sharing, !is_on) == is_on {
                let t = if is_on { t } else { source.latest };
                source.behind_since.get_or_insert(t);
                source.asked = None;
                changes.push(Entry::new(t, What::Sharing { node: *peer, is_on }));
            }
            if is_on && is_paired(*peer) && source.asked.replace(film) != Some(film) {
                let wish = Wish { play: tape.id, from: source.next, film };
                links.send(&[*peer], &Envelope::seal(&wish));
            }
        }
        for entry in changes {
            tape.write(entry);
        }
        let exchange = &mut tape.exchange;
        let has_ended = !matches!(tape.stage, Stage::Playing | Stage::Ending);
        for (peer, readers) in self.readers.iter_mut().filter(|(peer, _)| is_paired(**peer)) {
            let Some(reader) = readers.iter_mut().find(|reader| reader.wish.play == tape.id) else {
                continue;
            };
            exchange.is_kept = true;
            while links.has_room(*peer)
                && let Some(batch) = exchange.batch(reader, tape.began, has_ended)
            {
                links.send(&[*peer], &Envelope::seal(&batch));
            }
        }
    }

    fn take_batch(
        &self,
        now: Time,
        peer: NodeId,
        batch: Batch,
        tape: &mut Tape,
    ) -> Result<(), Malformed> {
        // Without a measure of its clock, the two nodes still agree closely on when the play began.
        let shift_ms = self.beats.get(&peer).map_or(0, |beats| {
            batch
                .began
                .saturating_sub(beats.timing.offset_micros)
                .saturating_sub(tape.began.as_micros())
                / 1000
        });
        let has_room = tape.has_room();
        let latest_possible = tape.t(now);
        let Some(source) = tape.exchange.sources.get_mut(&peer) else { return Ok(()) };
        let last_origin = source.origin.replace(batch.origin);
        let has_restarted = last_origin.is_some_and(|origin| origin != batch.origin);
        let expected = if last_origin == Some(batch.origin) { source.next } else { batch.origin };
        let first = batch.next.saturating_sub(batch.lines.len() as u64);
        let follows_a_gap = first > expected;
        // What it did while its node was down is lost, and its silence is that gap.
        let was_missed = has_restarted && source.behind_since.take().is_some();
        let is_back = batch.is_all && !source.is_silent && !source.has_stopped_sharing;
        let caught_up = source.behind_since.take_if(|_| is_back);
        source.next = batch.next;
        source.has_sent_the_last = batch.is_last;
        let mut entries = Vec::new();
        for line in &batch.lines {
            // An entry of a kind that a later release added is left out.
            let Ok(mut entry) = serde_json::from_str::<Entry>(line) else { continue };
            let is_its_own = match (&entry.editor, &entry.what) {
                (_, What::Opened | What::Link { .. } | What::Gap { .. }) => false,
                (_, What::Sharing { .. } | What::CaughtUp { .. } | What::Quality(..)) => false,
                // It may have driven another machine's game.
                (Some(_), What::Input { .. }) => true,
                (Some(editor), _) => editor.belongs_to(peer),
                (None, what) => matches!(what, What::Step { .. }),
            };
            if !is_its_own {
                return Err(Malformed("its recording is not of its own games"));
            }
            entry.t = entry.t.saturating_add_signed(shift_ms).min(latest_possible);
            entries.push(entry);
        }
        let from = source.latest;
        source.latest = entries.iter().map(|entry| entry.t).fold(from, u64::max);
        let resumed = entries.first().map(|first| first.t);
        let overflow = "its machine could not send all that it recorded";
        let gap = match resumed {
            _ if !has_room => Some((source.latest, overflow)),
            Some(t) if follows_a_gap => Some((t, overflow)),
            Some(t) if has_restarted && !was_missed => Some((t, "its machine's node restarted")),
            _ => None,
        };
        if let Some((t, why)) = gap {
            tape.write(Entry::new(t, What::Gap { from, node: Some(peer), why: why.to_owned() }));
        }
        if let Some(from) = caught_up {
            tape.write(Entry::new(latest_possible, What::CaughtUp { node: peer, from }));
        }
        let since = tape.since;
        for entry in entries.into_iter().filter(|entry| has_room && entry.t >= since) {
            if matches!(entry.what, What::Step { ok: Some(false), .. }) {
                tape.camera.notice(now, Occasion::Step, false);
            }
            tape.write(entry);
        }
        Ok(())
    }
}

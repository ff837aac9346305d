//! Logs between nodes, which must be paired. Nothing is sent that nobody is reading.

use std::collections::BTreeSet;

use playsync_protocol::api::RpcError;
use playsync_protocol::status::Status;
use playsync_protocol::{NodeId, limits, text};
use serde::{Deserialize, Serialize};

use super::queue::Queue;
use super::{BATCH, LogLine, Logs};
use crate::membership::Links;
use crate::rejections::Reason;
use crate::session::EditorId;
use crate::wire::{Envelope, Kind, Malformed, Payload};

/// Lines that wait for one peer.
const BACKLOG: usize = 1000;

/// Asks for the latest lines of one editor, or of all.
#[derive(Serialize, Deserialize)]
pub(super) struct Fetch {
    pub number: u64,
    pub name: Option<String>,
    pub lines: u64,
}

#[derive(Serialize, Deserialize)]
struct Fetched {
    number: u64,
    result: Result<Page, RpcError>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Page {
    pub entries: Vec<LogLine>,
    /// The number of lines before these.
    pub dropped: u64,
}

/// Starts or stops a stream of [`Page`]s.
#[derive(Serialize, Deserialize)]
struct Follow(bool);

impl Payload for Fetch {
    const KIND: Kind = Kind(128);
}

impl Payload for Fetched {
    const KIND: Kind = Kind(129);
}

impl Payload for Follow {
    const KIND: Kind = Kind(130);
}

impl Payload for Page {
    const KIND: Kind = Kind(131);
}

impl Logs {
    pub(crate) fn handle_peer(
        &mut self,
        peer: NodeId,
        envelope: &Envelope,
        status: impl FnOnce() -> Status,
        links: &mut Links,
    ) -> Result<(), Reason> {
        match envelope.kind {
            Fetch::KIND => {
                let Fetch { number, name, lines } = envelope.open()?;
                // What is queued is in the answer too, and must not come after it.
                while self.send_batch(peer, links) {}
                let result = self.select(name, None, &status()).map(|selection| {
                    let count = lines.min(limits::LOG_LINES as u64) as usize;
                    Page::fitting(self.store.latest(|id| selection.has(id), count))
                });
                links.send(&[peer], &Envelope::seal(&Fetched { number, result }));
            }
            Fetched::KIND => {
                let Fetched { number, mut result } = envelope.open()?;
                result.iter_mut().try_for_each(|page| page.check(peer))?;
                self.fetched(peer, number, result);
            }
            Follow::KIND if envelope.open::<Follow>()?.0 => {
                self.readers.entry(peer).or_insert_with(|| Queue::new(BACKLOG));
            }
            Follow::KIND => drop(self.readers.remove(&peer)),
            Page::KIND if self.followed.contains(&peer) => {
                let mut page: Page = envelope.open()?;
                page.check(peer)?;
                self.spread(Some(peer), &page.entries, page.dropped);
            }
            _ => {}
        }
        Ok(())
    }

    /// Follows the peers whose lines somebody here is reading, and no others.
    pub(super) fn update_following(&mut self, links: &mut Links) {
        let mut wanted = self.paired_peers(links);
        wanted.retain(|&peer| self.is_watched || self.calls.iter().any(|call| call.follows(peer)));
        for peer in wanted.symmetric_difference(&self.followed) {
            links.send(&[*peer], &Envelope::seal(&Follow(wanted.contains(peer))));
        }
        self.followed = wanted;
    }

    /// The peers that logs may be asked of.
    pub(super) fn paired_peers(&self, links: &Links) -> BTreeSet<NodeId> {
        links.linked().filter(|peer| self.paired.contains(peer)).collect()
    }

    /// Sends `peer` some of its queue, and returns whether it did.
    pub(super) fn send_batch(&mut self, peer: NodeId, links: &mut Links) -> bool {
        let queue = self.readers.get_mut(&peer).filter(|queue| !queue.is_empty());
        let Some(queue) = queue.filter(|_| links.has_room(peer)) else { return false };
        links.send(&[peer], &Envelope::seal(&Page::fitting(queue.take(BATCH))));
        true
    }
}

impl Page {
    /// As many of the last `entries` as fit in one message.
    fn fitting((mut entries, dropped): (Vec<LogLine>, u64)) -> Self {
        let mut room = limits::MESSAGE_BYTES - 1024;
        let last_too_many =
            entries.iter().rposition(|LogLine { id, name, level, text, .. }| {
                room = room.saturating_sub(id.len() + name.len() + level.len() + text.len() + 20);
                room == 0
            });
        let cut = entries.drain(..last_too_many.map_or(0, |index| index + 1)).count();
        Self { entries, dropped: dropped.saturating_add(cut as u64) }
    }

    fn check(&mut self, peer: NodeId) -> Result<(), Malformed> {
        for entry in &mut self.entries {
            let is_its_own = EditorId::from(entry.id.to_string()).belongs_to(peer);
            if !is_its_own || entry.name.len().max(entry.level.len()) > limits::NAME_BYTES {
                return Err(Malformed("a log line is not of one of its editors"));
            }
            text::shorten(&mut entry.text, limits::TEXT_BYTES);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(text: String) -> LogLine {
        LogLine { time_ms: 9, id: "i".into(), name: "n".into(), level: "l".into(), text }
    }

    #[test]
    fn the_bytes_on_the_wire_stay_the_same() {
        let page = || Page { entries: vec![entry("t".to_owned())], dropped: 3 };
        let sealed = [
            Envelope::seal(&Fetch { number: 7, name: Some("a".to_owned()), lines: 5 }),
            Envelope::seal(&Fetched { number: 7, result: Ok(page()) }),
            Envelope::seal(&Follow(true)),
            Envelope::seal(&page()),
        ];
        let golden: [(u16, &[u8]); 4] = [
            (128, b"\x07\x01\x01a\x05"),
            (129, b"\x07\x00\x01\x09\x01i\x01n\x01l\x01t\x03"),
            (130, b"\x01"),
            (131, b"\x01\x09\x01i\x01n\x01l\x01t\x03"),
        ];
        assert_eq!(sealed.each_ref().map(|sealed| (sealed.kind.0, &sealed.body[..])), golden);
    }

    #[test]
    fn a_page_keeps_the_last_lines_that_fit_in_a_message() {
        let page = Page::fitting(((0..2000).map(|n| entry(format!("{n:2048}"))).collect(), 1));
        assert!(Envelope::seal(&page).body.len() < limits::MESSAGE_BYTES);
        assert_eq!(page.entries.last().unwrap().text.trim(), "1999");
        assert_eq!(page.dropped + page.entries.len() as u64, 2001);
    }
}

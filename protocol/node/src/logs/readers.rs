//! Serves the readers of logs: callers here, and paired nodes. Nothing is sent that nobody reads.

use std::collections::BTreeSet;
use std::time::Duration;

use playsync_protocol::api::RpcError;
use playsync_protocol::status::Status;
use playsync_protocol::{NodeId, limits, text};
use serde::{Deserialize, Serialize};

use super::Logs;
use super::call::{BATCH, Call, Params, Scope, Selection};
use super::line::{LogLine, Page};
use super::store::Queue;
use crate::Time;
use crate::callers::{Callers, Reply};
use crate::membership::Links;
use crate::model::{EditorId, is_instance};
use crate::rejections::Reason;
use crate::requests::Place;
use crate::wire::{Envelope, Malformed, Payload, payload};

/// Lines that wait for one peer.
const BACKLOG: usize = 1000;
const MAX_CALLS: usize = 32;
const PEER_PATIENCE: Duration = Duration::from_secs(5);

/// Asks for the latest lines of one editor, or of all.
#[derive(Serialize, Deserialize)]
struct Fetch {
    number: u64,
    name: Option<String>,
    lines: u64,
}

#[derive(Serialize, Deserialize)]
struct Fetched {
    number: u64,
    result: Result<Page, RpcError>,
}

/// Starts or stops a stream of [`Page`]s.
#[derive(Serialize, Deserialize)]
struct Follow(bool);

payload!(Fetch, 128);
payload!(Fetched, 129);
payload!(Follow, 130);
payload!(Page, 131);

impl Logs {
    /// Queues a call for [`Logs::answer_oldest`].
    pub(crate) fn call(&mut self, params: Params, reply: Reply) -> Result<(), RpcError> {
        if self.calls.len() + self.waiting.len() >= MAX_CALLS {
            let busy = format!("{MAX_CALLS} are reading logs already; close one");
            return Err(RpcError::failed(busy));
        }
        self.waiting.push_back((params, reply));
        Ok(())
    }

    pub(crate) fn answer_oldest(
        &mut self,
        now: Time,
        status: &Status,
        callers: &mut Callers,
        links: &mut Links,
    ) {
        let Some((params, reply)) = self.waiting.pop_front() else { return };
        self.release_output(None);
        let (scope, selection) = match self.scope(params.name, status) {
            Ok(found) => found,
            Err(error) => return callers.fail(reply, error),
        };
        let count = params.lines.unwrap_or(usize::MAX).min(limits::LOG_LINES);
        let awaited = match scope {
            Scope::Everywhere => self.paired_peers(links),
            Scope::Here => BTreeSet::new(),
            Scope::Peer(peer) => BTreeSet::from([peer]),
        };
        let is_wanted = |id: &str| !matches!(scope, Scope::Peer(_)) && selection.has(id);
        let gathered = self.store.latest(is_wanted, count);
        let name = selection.name.clone();
        self.last_call += 1;
        let number = self.last_call;
        self.calls.push(Call {
            number,
            follow: params.follow,
            count,
            scope,
            selection,
            connection: reply.connection,
            reply: Some(reply),
            awaited: awaited.clone(),
            error: None,
            until: now + PEER_PATIENCE,
            gathered,
            queue: Queue::new(limits::LOG_LINES),
        });
        // Following begins before the fetch, so that no line falls between them.
        self.tick(now, callers, links);
        let fetch = Envelope::seal(&Fetch { number, name, lines: count as u64 });
        links.send(&Vec::from_iter(awaited), &fetch);
    }

    /// The editors of this node that `name` means.
    fn select(
        &self,
        name: Option<String>,
        hint: Option<String>,
        status: &Status,
    ) -> Result<Selection, RpcError> {
        let Some(name) = name else { return Ok(Selection::default()) };
        let rows = status.editors.iter().filter(|row| row.node == Some(status.node.id));
        let rows = rows.filter(|row| row.id == name || is_instance(&row.name, &name));
        let written = self.store.named(&name).map(ToString::to_string);
        let ids: BTreeSet<_> = rows.map(|row| row.id.clone()).chain(written).collect();
        if ids.is_empty() {
            let node = &status.node.name;
            let hint = hint.unwrap_or("see `playsync status`".into());
            let why = format!("no editor on {node} is named {name:.128}; {hint}");
            return Err(RpcError::invalid(why));
        }
        Ok(Selection { name: Some(name), ids })
    }

    fn scope(&self, name: Option<String>, status: &Status) -> Result<(Scope, Selection), RpcError> {
        let mut places = Place::find_all(name.clone(), status)?;
        Ok(match places.remove(0) {
            _ if name.is_none() => (Scope::Everywhere, Selection::default()),
            _ if !places.is_empty() => {
                let own = self.select(name.clone(), None, status);
                (Scope::Everywhere, own.unwrap_or(Selection { name, ids: [].into() }))
            }
            Place::Here { name, hint } => (Scope::Here, self.select(name, hint, status)?),
            Place::Peer { peer, name } => (Scope::Peer(peer), Selection { name, ids: [].into() }),
        })
    }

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
                    self.store.latest(|id| selection.has(id), count).fitting()
                });
                links.send(&[peer], &Envelope::seal(&Fetched { number, result }));
            }
            Fetched::KIND => {
                let Fetched { number, mut result } = envelope.open()?;
                result.iter_mut().try_for_each(|page| page.check(peer))?;
                if let Some(call) = self.calls.iter_mut().find(|call| call.number == number) {
                    call.take_past(peer, result);
                    self.is_stale = true;
                }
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
        let is_read = |peer| self.calls.iter().any(|call| call.follows(Some(peer)));
        wanted.retain(|&peer| self.is_watched || is_read(peer));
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
        let queue = self.readers.get_mut(&peer).filter(|_| links.has_room(peer));
        let Some(page) = queue.and_then(|queue| queue.take(BATCH)) else { return false };
        links.send(&[peer], &Envelope::seal(&page.fitting()));
        true
    }
}

impl Page {
    /// As many of its last lines as fit in one message.
    fn fitting(mut self) -> Self {
        let mut room = limits::MESSAGE_BYTES - 1024;
        let fitting =
            self.entries.iter().rev().take_while(|LogLine { id, name, level, text, .. }| {
                room = room.saturating_sub(id.len() + name.len() + level.len() + text.len() + 20);
                room > 0
            });
        self.keep_last(fitting.count());
        self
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
        let entries = (0..2000).map(|n| entry(format!("{n:2048}"))).collect();
        let page = Page { entries, dropped: 1 }.fitting();
        assert!(Envelope::seal(&page).body.len() < limits::MESSAGE_BYTES);
        assert_eq!(page.entries.last().unwrap().text.trim(), "1999");
        assert_eq!(page.dropped + page.entries.len() as u64, 2001);
    }
}

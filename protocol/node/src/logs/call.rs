//! One call of the `logs` method: it gathers the past from this node and its peers, and then may follow.

use std::collections::BTreeSet;

use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;
use playsync_protocol::event::Event;
use serde::{Deserialize, Serialize};

use super::line::{LogLine, Page};
use super::store::Queue;
use crate::Time;
use crate::callers::{Callers, Reply};
use crate::session::Connection;

/// Lines in one message.
pub(super) const BATCH: usize = 250;

/// The parameters of `logs`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// A name, an id, `NAME@NODE` or `@NODE`. Every editor if absent.
    pub name: Option<String>,
    /// How many of the latest lines to begin with.
    pub lines: Option<usize>,
    /// Whether later lines are sent as `lines` notifications.
    pub follow: bool,
}

/// The result of `logs`, and the parameters of `lines`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Lines {
    /// Their events.
    pub lines: Vec<Event>,
    /// The number of lines that came just before these, and are not shown.
    pub dropped: u64,
}

pub(super) struct Call {
    pub number: u64,
    pub follow: bool,
    pub count: usize,
    pub scope: Scope,
    pub selection: Selection,
    pub connection: Connection,
    /// Until the past has been sent.
    pub reply: Option<Reply>,
    pub awaited: BTreeSet<NodeId>,
    /// Why one of those has refused.
    pub error: Option<RpcError>,
    pub until: Time,
    pub gathered: Page,
    pub queue: Queue,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Everywhere,
    Here,
    Peer(NodeId),
}

/// Some editors of one node, or without a name all of them.
#[derive(Default)]
pub(super) struct Selection {
    pub name: Option<String>,
    /// An editor's output bears its name in the project file, and its bridge's lines its own.
    pub ids: BTreeSet<String>,
}

impl Selection {
    pub(super) fn has(&self, id: &str) -> bool {
        self.name.is_none() || self.ids.contains(id)
    }
}

impl Call {
    /// Whether it follows the lines of one `peer`, or of this node.
    pub(super) fn follows(&self, peer: Option<NodeId>) -> bool {
        self.follow
            && [Scope::Everywhere, peer.map_or(Scope::Here, Scope::Peer)].contains(&self.scope)
    }

    /// Takes in new lines of one `peer`, or of this node.
    pub(super) fn hear(&mut self, peer: Option<NodeId>, entries: &[LogLine], lost: u64) {
        // A peer's answer will hold what it sends before that.
        if !self.follows(peer) || peer.is_some_and(|peer| self.awaited.contains(&peer)) {
            return;
        }
        let Selection { name: Some(name), ids } = &self.selection else {
            return self.queue.extend(entries, lost);
        };
        let wanted = entries.iter().filter(|e| ids.contains(&*e.id) || e.is_of(name));
        let wanted: Vec<_> = wanted.cloned().collect();
        self.queue.extend(&wanted, if wanted.is_empty() { 0 } else { lost });
    }

    /// Sends what it can, and returns whether the call goes on.
    pub(super) fn advance(&mut self, now: Time, callers: &mut Callers) -> bool {
        if self.error.is_none() && !self.awaited.is_empty() && now < self.until {
            return true;
        }
        if let Some(reply) = self.reply.take() {
            let is_silent = matches!(self.scope, Scope::Peer(..)) && !self.awaited.is_empty();
            let silence = || RpcError::failed("that node does not answer; see `playsync doctor`");
            if let Some(error) = self.error.take().or_else(|| is_silent.then(silence)) {
                callers.fail(reply, error);
                return false;
            }
            self.awaited.clear();
            let mut past = std::mem::take(&mut self.gathered);
            past.entries.sort_by_key(|entry| entry.time_ms);
            past.keep_last(self.count);
            callers.answer(reply, Ok(lines(past)));
        }
        while callers.has_room(self.connection)
            && let Some(page) = self.queue.take(BATCH)
        {
            callers.notify(self.connection, "lines", lines(page));
        }
        self.follow && callers.is_open(self.connection)
    }

    /// Takes the answer of `peer`, if that is awaited.
    pub(super) fn take_past(&mut self, peer: NodeId, result: Result<Page, RpcError>) {
        match result {
            _ if !self.awaited.remove(&peer) => {}
            Ok(Page { entries, dropped }) => {
                self.selection.ids.extend(entries.iter().map(|entry| entry.id.to_string()));
                self.gathered.entries.extend(entries);
                self.gathered.dropped = self.gathered.dropped.saturating_add(dropped);
            }
            // Not every machine runs players of the entry that is asked for.
            Err(_) if self.scope == Scope::Everywhere => {}
            Err(error) => self.error = Some(error),
        }
    }
}

fn lines(Page { entries, dropped }: Page) -> Lines {
    Lines { lines: entries.iter().map(LogLine::to_event).collect(), dropped }
}

//! The `logs` method: gathers the past from this node and its peers, and then may follow.

use std::collections::BTreeSet;
use std::time::Duration;

use playsync_protocol::api::{Message, RpcError};
use playsync_protocol::event::Event;
use playsync_protocol::status::Status;
use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::queue::Queue;
use super::remote::{Fetch, Page};
use super::{BATCH, LogLine, Logs, is_instance};
use crate::Time;
use crate::callers::{Callers, Reply};
use crate::membership::Links;
use crate::requests::Place;
use crate::session::Connection;
use crate::wire::Envelope;

const MAX_CALLS: usize = 32;
const PEER_PATIENCE: Duration = Duration::from_secs(5);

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
    number: u64,
    follow: bool,
    count: usize,
    scope: Scope,
    connection: Connection,
    /// Until the past has been sent.
    reply: Option<Reply>,
    awaited: BTreeSet<NodeId>,
    /// Why one of those has refused.
    error: Option<RpcError>,
    until: Time,
    gathered: Vec<LogLine>,
    earlier: u64,
    queue: Queue,
}

enum Scope {
    Everywhere,
    Here(Selection),
    Peer(NodeId, Selection),
}

/// Some editors of one node.
pub(super) struct Selection {
    name: Option<String>,
    /// An editor's output bears its name in the project file, and its bridge's lines its own.
    ids: BTreeSet<String>,
}

impl Selection {
    pub(super) fn has(&self, id: &str) -> bool {
        self.name.is_none() || self.ids.contains(id)
    }
}

impl Call {
    pub(super) fn follows(&self, peer: NodeId) -> bool {
        self.follow && self.selection(Some(peer)).is_some()
    }

    /// Takes in new lines of one `peer`, or of this node.
    pub(super) fn hear(&mut self, peer: Option<NodeId>, entries: &[LogLine], lost: u64) {
        // A peer's answer will hold what it sends before that.
        let is_early = peer.is_some_and(|peer| self.awaited.contains(&peer));
        let Some(selection) = self.selection(peer).filter(|_| self.follow && !is_early) else {
            return;
        };
        let Some(Selection { name: Some(name), ids }) = selection else {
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
            let mut entries = std::mem::take(&mut self.gathered);
            entries.sort_by_key(|entry| entry.time_ms);
            let cut = entries.drain(..entries.len().saturating_sub(self.count)).count();
            callers.answer(reply, Ok(lines((entries, self.earlier.saturating_add(cut as u64)))));
        }
        while !self.queue.is_empty() && callers.has_room(self.connection) {
            callers.notify(self.connection, "lines", lines(self.queue.take(BATCH)));
        }
        self.follow && callers.is_open(self.connection)
    }

    /// `None` if that node is of no interest, and otherwise what narrows its editors down.
    fn selection(&self, node: Option<NodeId>) -> Option<Option<&Selection>> {
        match &self.scope {
            Scope::Everywhere => Some(None),
            Scope::Here(selection) => node.is_none().then_some(Some(selection)),
            Scope::Peer(peer, selection) => (node == Some(*peer)).then_some(Some(selection)),
        }
    }
}

impl Logs {
    /// Queues a call for [`Logs::answer_oldest`], and says whether it did.
    pub(crate) fn call(&mut self, params: Value, reply: Reply, callers: &mut Callers) -> bool {
        let busy = || RpcError::failed(format!("{MAX_CALLS} are reading logs already; close one"));
        let has_room = self.calls.len() + self.waiting.len() < MAX_CALLS;
        match Message::params(params).and_then(|params| has_room.then_some(params).ok_or_else(busy))
        {
            Ok(params) => self.waiting.push_back((params, reply)),
            Err(error) => {
                callers.fail(reply, error);
                return false;
            }
        }
        true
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
        let scope = match self.scope(&params, status) {
            Ok(scope) => scope,
            Err(error) => return callers.fail(reply, error),
        };
        let count = params.lines.unwrap_or(usize::MAX).min(limits::LOG_LINES);
        let ((gathered, earlier), awaited, name) = match &scope {
            Scope::Everywhere => {
                (self.store.latest(|_| true, count), self.paired_peers(links), None)
            }
            Scope::Here(editors) => {
                (self.store.latest(|id| editors.has(id), count), [].into(), None)
            }
            Scope::Peer(peer, editors) => {
                (Default::default(), [*peer].into(), editors.name.clone())
            }
        };
        self.last_call += 1;
        let number = self.last_call;
        self.calls.push(Call {
            number,
            follow: params.follow,
            count,
            scope,
            connection: reply.connection,
            reply: Some(reply),
            awaited: awaited.clone(),
            error: None,
            until: now + PEER_PATIENCE,
            gathered,
            earlier,
            queue: Queue::new(limits::LOG_LINES),
        });
        // Following begins before the fetch, so that no line falls between them.
        self.tick(now, callers, links);
        let fetch = Envelope::seal(&Fetch { number, name, lines: count as u64 });
        links.send(&Vec::from_iter(awaited), &fetch);
    }

    pub(super) fn fetched(&mut self, peer: NodeId, number: u64, result: Result<Page, RpcError>) {
        let Some(call) = self.calls.iter_mut().find(|call| call.number == number) else { return };
        match result {
            _ if !call.awaited.remove(&peer) => {}
            Ok(Page { entries, dropped }) => {
                if let Scope::Peer(_, selection) = &mut call.scope {
                    selection.ids.extend(entries.iter().map(|entry| entry.id.to_string()));
                }
                call.gathered.extend(entries);
                call.earlier = call.earlier.saturating_add(dropped);
            }
            Err(error) => call.error = Some(error),
        }
        self.is_stale = true;
    }

    /// The editors of this node that `name` means.
    pub(super) fn select(
        &self,
        name: Option<String>,
        hint: Option<String>,
        status: &Status,
    ) -> Result<Selection, RpcError> {
        let Some(name) = name else { return Ok(Selection { name, ids: BTreeSet::new() }) };
        let rows = status.editors.iter().filter(|row| row.node == Some(status.node.id));
        let rows = rows.filter(|row| row.id == name || is_instance(&row.name, &name));
        let written = self.store.named(&name).map(ToString::to_string);
        let ids: BTreeSet<_> = rows.map(|row| row.id.clone()).chain(written).collect();
        if ids.is_empty() {
            let node = &status.node.name;
            let hint = hint.unwrap_or("see `playsync status`".into());
            return Err(RpcError::invalid(format!(
                "no editor on {node} is named {name:.128}; {hint}"
            )));
        }
        Ok(Selection { name: Some(name), ids })
    }

    fn scope(&self, params: &Params, status: &Status) -> Result<Scope, RpcError> {
        Ok(match Place::find(params.name.clone(), status)? {
            _ if params.name.is_none() => Scope::Everywhere,
            Place::Here { name, hint } => Scope::Here(self.select(name, hint, status)?),
            Place::Peer { peer, name } => {
                Scope::Peer(peer, Selection { name, ids: BTreeSet::new() })
            }
        })
    }
}

fn lines((entries, dropped): (Vec<LogLine>, u64)) -> Lines {
    Lines { lines: entries.iter().map(LogLine::to_event).collect(), dropped }
}

//! Passes orders to this machine's bridges, whoever has given them, and their answers back.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use playsync_protocol::api::{Answer, Capability, Message, RpcError};
use playsync_protocol::drive::{Act, Acted, Order};
use playsync_protocol::{NodeId, limits, text};

use crate::Time;
use crate::callers::Callers;
use crate::model::{Canonical, EditorId};
use crate::session::{Connection, LocalEditors};
use crate::supervisor::Ticket;
use crate::timer::{Timer, Timers};

/// Tells the ids of these requests from those that move an editor.
const ID_PREFIX: &str = "drive-";
/// A game that loads a level answers nothing meanwhile.
const PATIENCE: Duration = Duration::from_secs(60);
/// What each tick of an order adds to that.
const SLOWEST_TICK: Duration = Duration::from_millis(200);
/// The errors that are no refusal: the game may have taken the order, and broken.
pub(super) const UNANSWERED: [&str; 2] = [LEFT, SILENT];
const LEFT: &str = "has left the play";
const SILENT: &str = "has not answered for a minute; its game may be frozen";
const CANDIDATES: usize = 200;

#[derive(Default)]
pub(crate) struct Bridges {
    unanswered: BTreeMap<Ticket, (Connection, Time)>,
    /// The games in which each peer may be holding something.
    held_by_peers: BTreeSet<(NodeId, EditorId, u8)>,
    pub answers: VecDeque<(Ticket, Result<Acted, RpcError>)>,
}

impl Bridges {
    /// Sends `order` to the editor `id`. Its answer will be among [`Bridges::answers`].
    pub(crate) fn send(
        &mut self,
        now: Time,
        (ticket, from): (Ticket, Option<NodeId>),
        (id, order): (EditorId, Order),
        local: &LocalEditors,
        callers: &mut Callers,
    ) {
        let Some(connection) = local.connection_for(&id, Capability::Drive) else {
            let why = match local.bridge(&id) {
                Some(bridge) if !bridge.profile.can.contains(&Capability::Drive) => {
                    "has a bridge that cannot `drive`; for playsync's own, run `playsync install`"
                }
                _ => LEFT,
            };
            return self.answers.push_back((ticket, Err(RpcError::failed(why))));
        };
        let ticks = match order.act {
            Act::Press { frames, .. } | Act::Wait { frames } => frames.min(limits::STEP_FRAMES),
            _ => 0,
        };
        self.unanswered.insert(ticket, (connection, now + PATIENCE + SLOWEST_TICK * ticks as u32));
        if let Some(peer) =
            from.filter(|_| matches!(order.act, Act::Hold { .. } | Act::Press { .. }))
        {
            self.held_by_peers.insert((peer, id, order.game));
        }
        callers.send(connection, &Message::request(format!("{ID_PREFIX}{ticket}"), "drive", order));
    }

    /// Whether `id` is that of one of these requests.
    pub(crate) fn owns(id: &str) -> bool {
        id.starts_with(ID_PREFIX)
    }

    pub(crate) fn handle_answer(&mut self, connection: Connection, id: &str, answer: Answer) {
        let Some(ticket) = id.strip_prefix(ID_PREFIX).and_then(|id| id.parse().ok()) else {
            return;
        };
        if self.unanswered.get(&ticket).is_none_or(|(asked, _)| *asked != connection) {
            return;
        }
        self.unanswered.remove(&ticket);
        let result = match answer {
            Answer::Result(result) => serde_json::from_value(result).map_err(|error| {
                RpcError::failed(format!("gave an answer that makes no sense: {error}"))
            }),
            Answer::Error(error) => Err(RpcError::failed(error.message)),
            Answer::Empty => Err(RpcError::failed("gave an empty answer")),
        };
        self.answers.push_back((ticket, trimmed(result)));
    }

    pub(crate) fn handle_close(&mut self, connection: Connection) {
        self.fail(LEFT, |asked, _| asked == connection);
    }

    /// Releases what `peer` may hold, since it can no longer do that itself.
    pub(crate) fn handle_gone(
        &mut self,
        peer: NodeId,
        local: &LocalEditors,
        callers: &mut Callers,
    ) {
        for (_, id, game) in self.held_by_peers.extract_if(.., |(holder, ..)| *holder == peer) {
            if let Some(connection) = local.connection_for(&id, Capability::Drive) {
                let order = Order::new(game, Act::Release { input: None });
                callers.send(connection, &Message::request(ID_PREFIX, "drive", order));
            }
        }
    }

    /// A new game of the editor `id` holds nothing.
    pub(crate) fn begin_play(&mut self, id: &EditorId) {
        self.held_by_peers.retain(|(_, editor, _)| editor != id);
    }

    pub(crate) fn advance(&mut self, timers: &mut Timers) {
        self.fail(SILENT, |_, deadline| timers.is_due(Timer::Drive, deadline));
    }

    fn fail(&mut self, why: &str, mut is_meant: impl FnMut(Connection, Time) -> bool) {
        let failed = self.unanswered.extract_if(.., |_, (asked, at)| is_meant(*asked, *at));
        self.answers.extend(failed.map(|(ticket, _)| (ticket, Err(RpcError::failed(why)))));
    }
}

/// Gives a value its one spelling, and cuts texts to the limits, whoever wrote them.
pub(crate) fn trimmed(result: Result<Acted, RpcError>) -> Result<Acted, RpcError> {
    let mut acted = result.map_err(|mut error| {
        text::fit_line(&mut error.message, limits::TEXT_BYTES);
        error
    })?;
    acted.value = Canonical::new(acted.value, limits::ANSWER_BYTES).to_value();
    if let Some(miss) = &mut acted.miss {
        miss.candidates.truncate(CANDIDATES);
        for name in miss.candidates.iter_mut().chain(&mut miss.by) {
            text::fit_line(name, 2 * limits::NAME_BYTES);
        }
    }
    Ok(acted)
}

//! Tells a server's own socket from another process's on the same port.
//!
//! A server's socket need not be in its process tree: Docker's proxy holds a container's. So a
//! socket is foreign only if it is outside the tree, and either was there before the server's game
//! began, or belongs to a program that another node launched.

use std::collections::{BTreeMap, BTreeSet};

use playsync_node::Time;
use playsync_node::session::EditorId;
use playsync_node::supervisor::system::{ServerOrder, Taken};

use super::launches::Launches;
use crate::process::{self, Socket, Tree};

/// The check that is under way for each server.
#[derive(Default)]
pub(super) struct Servers(BTreeMap<EditorId, Check>);

struct Check {
    began: Time,
    /// The sockets that were on the port before the game began.
    earlier: BTreeSet<Socket>,
    /// Those on it now, and for a foreign one, its holder. Each is looked into once.
    known: BTreeMap<Socket, Option<Taken>>,
}

impl Servers {
    /// The servers whose ports have only foreign sockets, among these `sockets`.
    pub(super) fn find_taken(
        &mut self,
        orders: BTreeMap<EditorId, ServerOrder>,
        sockets: &BTreeSet<Socket>,
        launches: &Launches,
    ) -> BTreeMap<EditorId, Taken> {
        self.0.retain(|id, check| orders.get(id).is_some_and(|order| order.began == check.began));
        let mut taken = BTreeMap::new();
        for (id, order) in orders {
            let present: BTreeSet<_> =
                sockets.iter().copied().filter(|socket| socket.port == order.port).collect();
            let check =
                self.0.entry(id.clone()).or_insert_with(|| Check::new(&order, &present, launches));
            taken.extend(check.look(&order, &present, launches).map(|holder| (id, holder)));
        }
        taken
    }
}

impl Check {
    fn new(order: &ServerOrder, present: &BTreeSet<Socket>, launches: &Launches) -> Self {
        let earlier = match order.launch.and_then(|id| launches.earlier_sockets(id)) {
            Some(before_launch) => before_launch.clone(),
            None if order.is_traced => present.clone(),
            None => BTreeSet::new(),
        };
        Self { began: order.began, earlier, known: BTreeMap::new() }
    }

    fn look(
        &mut self,
        order: &ServerOrder,
        present: &BTreeSet<Socket>,
        launches: &Launches,
    ) -> Option<Taken> {
        self.known.retain(|socket, _| present.contains(socket));
        let mut taken = None;
        for socket in present {
            let is_earlier = self.earlier.contains(socket);
            let find = || foreign_holder(*socket, is_earlier, order, launches);
            taken = Some((*self.known.entry(*socket).or_insert_with(find))?);
        }
        taken
    }
}

/// Who holds `socket`, unless it may be the server's.
fn foreign_holder(
    socket: Socket,
    is_earlier: bool,
    order: &ServerOrder,
    launches: &Launches,
) -> Option<Taken> {
    if order.roots.iter().any(|root| socket.is_held_by(root.pid)) {
        return None;
    }
    let tree = Tree::new(order.roots.clone(), order.launch.and_then(|id| launches.run(id)));
    if tree.running().any(|member| socket.is_held_by(member.id.pid)) {
        return None;
    }
    let holder = process::scan().into_iter().find(|process| socket.is_held_by(process.id.pid));
    let is_another_nodes = holder.as_ref().is_some_and(|process| {
        order.is_traced && process.mark.is_some() && launches.of(process).is_none()
    });
    (is_earlier || is_another_nodes).then(|| Taken { pid: holder.map(|process| process.id.pid) })
}

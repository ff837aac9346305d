//! Finds the port of a server that names none, among the sockets of its processes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use playsync_node::session::EditorId;
use playsync_node::supervisor::system::SearchOrder;

use super::launches::Launches;
use crate::engines;
use crate::process::{self, Process, ProcessId, Socket, Tree};

/// SSDP, mDNS, the legacy script and a node.
const UDP_OF_OTHERS: [u16; 4] = [1900, 5353, 8052, 8053];
/// The debuggers of Java, Node.js and Bevy.
const TCP_OF_OTHERS: [u16; 3] = [5005, 9229, 15702];
/// Where Unity's editor and its development builds listen for the profiler and the debugger.
const UNITY_TOOLS: RangeInclusive<u16> = 55000..=56999;
/// Between looks once every port is known. A host may leave its game, and open another.
const REST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Searches {
    servers: BTreeMap<EditorId, Search>,
    looked: Option<Instant>,
}

#[derive(Default)]
struct Search {
    roots: Vec<ProcessId>,
    /// What an editor listened on before its first game.
    editors_ports: BTreeSet<u16>,
    /// Whether each socket that might be the game's is. Each is looked into once.
    known: BTreeMap<Socket, bool>,
}

impl Searches {
    pub(super) fn carry_out(
        &mut self,
        mut orders: BTreeMap<EditorId, SearchOrder>,
        launches: &Launches,
    ) -> BTreeMap<EditorId, u16> {
        orders.retain(|_, order| !order.roots.is_empty());
        self.servers
            .retain(|id, search| orders.get(id).is_some_and(|order| order.roots == search.roots));
        let is_rested = self.looked.is_none_or(|looked| looked.elapsed() >= REST);
        orders.retain(|id, order| match order.has_game {
            true => order.found.is_none() || is_rested,
            false => !self.servers.contains_key(id),
        });
        let mut found = BTreeMap::new();
        if orders.is_empty() {
            return found;
        }
        if is_rested {
            self.looked = Some(Instant::now());
        }
        let dynamic = process::dynamic_ports();
        let sockets: BTreeSet<_> = process::sockets().collect();
        for (id, order) in orders {
            let search = self.servers.entry(id.clone()).or_default();
            search.roots.clone_from(&order.roots);
            let candidates = sockets.iter().filter(|socket| may_serve(socket, &order, &dynamic));
            let ports = search.own_ports(candidates.copied().collect(), &order, launches);
            if !order.has_game {
                search.editors_ports = ports;
                continue;
            }
            // The port that clients have is kept, unless it may be a tool's and this one is not.
            let rank = |port: &&u16| (dynamic.contains(port), Some(**port) != order.found, **port);
            let best = ports.difference(&search.editors_ports).min_by_key(rank);
            found.extend(best.map(|port| (id, *port)));
        }
        found
    }
}

impl Search {
    fn own_ports(
        &mut self,
        sockets: BTreeSet<Socket>,
        order: &SearchOrder,
        launches: &Launches,
    ) -> BTreeSet<u16> {
        self.known.retain(|socket, _| sockets.contains(socket));
        if self.known.len() < sockets.len() {
            let tree = Tree::new(order.roots.clone(), order.launch.and_then(|id| launches.run(id)));
            let engine = order.editor.as_deref().and_then(engines::named);
            let runs_game =
                |process: &&Process| engine.is_none_or(|engine| engine.runs_game(process));
            let games: Vec<_> = tree.running().filter(runs_game).collect();
            for socket in sockets {
                let is_held = || games.iter().any(|game| socket.is_held_by(game.id.pid));
                self.known.entry(socket).or_insert_with(is_held);
            }
        }
        self.known.iter().filter(|(_, is_own)| **is_own).map(|(socket, _)| socket.port).collect()
    }
}

/// A UDP socket on a dynamic port looks the same as a client's. An editor's tools listen up there too.
fn may_serve(socket: &Socket, order: &SearchOrder, dynamic: &RangeInclusive<u16>) -> bool {
    let port = socket.port;
    match socket.is_tcp {
        _ if order.editor.as_deref() == Some("unity") && port >= 0x8000 => false,
        true => !TCP_OF_OTHERS.contains(&port) && !UNITY_TOOLS.contains(&port),
        false => !UDP_OF_OTHERS.contains(&port) && !dynamic.contains(&port),
    }
}

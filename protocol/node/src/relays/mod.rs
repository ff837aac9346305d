//! Which players have a relay to their server, where each leads, and under which conditions.

pub mod shaper;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::SocketAddr;

use playsync_protocol::api::RpcError;
use playsync_protocol::event::EventKind;
use playsync_protocol::limits;
use playsync_protocol::network::{Conditions, Network, NetworkChange, Traffic};
use serde::{Deserialize, Serialize};

use crate::model::EditorId;
use crate::readings::Readings;
use crate::session::{Lineup, LocalEditors, Plays};

/// Which of a player's relays: the one to the server of this name, or else the first, to its own server.
pub type Target = Option<String>;

/// What the driver is to do with one player's relays.
#[derive(Debug, Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "most orders are routes")]
pub enum Order {
    /// Listen on loopback, on this port if it is free, and answer with the port.
    Open(Target, Option<u16>),
    /// Forward by this from now on.
    Set(Target, Route),
    /// Count its traffic from zero.
    Reset,
    /// Its game has ended: close the sockets that served that.
    Release,
    /// End one, and its connections.
    Close(Target),
}

/// Where a relay leads, and how well.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Route {
    /// Its server. Without one, nothing is forwarded.
    pub server: Option<SocketAddr>,
    /// What is done to the traffic.
    pub conditions: Conditions,
    /// Whether its game may connect now, and so must be refused unless the server listens. Until
    /// then the relay listens anyway, so that it is never later than the server.
    pub follows_server: bool,
}

/// The result of `network`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changed {
    /// Always true.
    pub ok: bool,
    /// The players that the name means.
    pub editors: Vec<Relayed>,
}

/// A player, and its relay.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the fields mean what they do in the status document")]
pub struct Relayed {
    pub id: String,
    pub name: String,
    pub network: Network,
}

#[derive(Debug, Default)]
pub(crate) struct Relays {
    relays: BTreeMap<EditorId, Relay>,
    pub orders: VecDeque<(EditorId, Order)>,
    pub events: Vec<EventKind>,
}

#[derive(Debug, Default)]
struct Relay {
    /// What its entry says. A change of that replaces what was set live.
    configured: Option<Conditions>,
    network: Network,
    was_playing: bool,
    /// What the driver was last told.
    routes: BTreeMap<Target, Route>,
    /// Whether its game ran then.
    is_used: bool,
}

impl Relays {
    pub(crate) fn handle_traffic(
        &mut self,
        id: &EditorId,
        traffic: Traffic,
        readings: &mut Readings,
    ) {
        if let Some(relay) = self.relays.get_mut(id) {
            relay.network.traffic = traffic;
            readings.set_network(id, Some(relay.network));
        }
    }

    /// Takes a `network` request for the players on this machine that it names.
    pub(crate) fn handle_change(
        &mut self,
        name: &str,
        hint: Option<String>,
        change: &NetworkChange,
        plays: Plays<'_>,
    ) -> Result<Changed, RpcError> {
        let named = plays.local.named(name);
        if let Some(hint) = hint.filter(|_| named.is_empty()) {
            return Err(RpcError::invalid(format!("no player here is named {name}; {hint}")));
        }
        if named.is_empty() {
            let mut known: Vec<_> =
                self.relays.keys().filter_map(|id| plays.local.name_of(id)).collect();
            known.sort_unstable();
            let hint = match known.join(", ") {
                names if names.is_empty() => "give a player's entry `network = {}`".to_owned(),
                names => format!("those with a relay are {names}"),
            };
            return Err(RpcError::invalid(format!("no player is named {name:.128}; {hint}")));
        }
        let mut editors = Vec::new();
        for (id, name) in &named {
            let Some(relay) = self.relays.get_mut(*id) else { continue };
            let conditions = change.apply(relay.network.conditions);
            conditions.check().map_err(RpcError::invalid)?;
            if std::mem::replace(&mut relay.network.conditions, conditions) != conditions {
                self.events.push(EventKind::new_network(
                    id.to_string(),
                    name.to_string(),
                    conditions,
                ));
            }
            editors.push(Relayed {
                id: id.to_string(),
                name: name.to_string(),
                network: relay.network,
            });
        }
        if editors.is_empty() {
            let (id, name) = named[0];
            let is_server = plays.records().any(|record| record.id == *id && record.is_server());
            return Err(RpcError::failed(if is_server {
                format!("{name} is the server, which has no network of its own; name a player")
            } else {
                format!(
                    "{name} connects directly; give its entry in playsync.toml `network = {{}}`, \
                     run `playsync up`, and play again"
                )
            }));
        }
        Ok(Changed { ok: true, editors })
    }

    pub(crate) fn begin_play(&mut self, id: &EditorId) {
        if let Some(relay) = self.relays.get_mut(id) {
            relay.network.traffic = Traffic::default();
            self.orders.push_back((id.clone(), Order::Reset));
        }
    }

    /// Undoes what was set live.
    pub(crate) fn restore(&mut self) {
        for relay in self.relays.values_mut() {
            relay.configured = None;
        }
    }

    /// Opens and closes the relays, so that they are those that are `wanted`.
    pub(crate) fn follow_project(
        &mut self,
        wanted: BTreeMap<EditorId, (Conditions, BTreeSet<Target>)>,
        local: &mut LocalEditors,
        readings: &mut Readings,
    ) {
        // A running game keeps its relay, even if its entry or its server changes.
        self.relays.retain(|id, relay| {
            let is_wanted = |target: &Target| {
                local.runs_a_game(id)
                    || wanted.get(id).is_some_and(|(_, targets)| targets.contains(target))
            };
            let unwanted = relay.routes.extract_if(.., |target, _| !is_wanted(target));
            for (target, _) in unwanted.collect::<Vec<_>>() {
                local.set_relay(id, target.clone(), None);
                self.orders.push_back((id.clone(), Order::Close(target)));
            }
            if relay.routes.is_empty() {
                readings.set_network(id, None);
            }
            !relay.routes.is_empty()
        });
        for (id, (conditions, targets)) in wanted {
            let relay = self.relays.entry(id.clone()).or_default();
            for target in targets {
                // Servers that come and go must not pile up relays under a game that runs.
                if !relay.routes.contains_key(&target)
                    && relay.routes.len() <= 2 * limits::NAMED_SERVERS
                {
                    relay.routes.insert(target.clone(), Route::default());
                    self.orders
                        .push_back((id.clone(), Order::Open(target, local.former_relay_port(&id))));
                }
            }
            if relay.configured.replace(conditions) != Some(conditions) {
                relay.network.conditions = conditions;
            }
        }
    }

    /// Points each relay at its play's server.
    pub(crate) fn steer(&mut self, plays: Plays<'_>, lineup: Lineup<'_>, readings: &mut Readings) {
        for (id, relay) in &mut self.relays {
            let play = plays.local.session_of(id).and_then(|session| plays.latest(session));
            let is_playing = play.is_some_and(|play| !play.is_over);
            // A cut connection is restored when the play ends.
            if std::mem::replace(&mut relay.was_playing, is_playing) && !is_playing {
                let configured = relay.configured.unwrap_or_default();
                relay.network.conditions.cut = configured.cut;
                relay.network.conditions.up.cut = configured.up.cut;
                relay.network.conditions.down.cut = configured.down.cut;
            }
            let is_used = plays.local.runs_a_game(id);
            if std::mem::replace(&mut relay.is_used, is_used) && !is_used {
                self.orders.push_back((id.clone(), Order::Release));
            }
            for (target, old) in &mut relay.routes {
                let route = Route {
                    server: lineup
                        .relay_target(id, target.as_deref())
                        .or(old.server.filter(|_| is_used)),
                    conditions: relay.network.conditions,
                    follows_server: is_used && (old.follows_server || !plays.awaits_server(id)),
                };
                if std::mem::replace(old, route) != route {
                    self.orders.push_back((id.clone(), Order::Set(target.clone(), route)));
                }
            }
            readings.set_network(id, Some(relay.network));
        }
    }
}

//! The inviter's side: who may receive which project, and what each is offered.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use playsync_protocol::api::RpcError;
use playsync_protocol::joins::JoinStatus;
use playsync_protocol::{NodeId, limits};

use super::api::Other;
use super::io::{List, Listed, Order};
use super::messages::{self, Message, Offer, Side, Wish};
use super::players::{Players, choose_entry};
use super::stored::{Invitation, Seats};
use crate::membership::{LinkId, Links};
use crate::session::LocalEditors;
use crate::supervisor::Supervisor;
use crate::supervisor::project::{Entry, Instance};

#[derive(Debug, Default)]
pub(crate) struct Invitations {
    /// Oldest first, which is the order in which their players are numbered.
    pub stored: Vec<Invitation>,
    /// The paired machines that have said something on their present link.
    linked: BTreeMap<NodeId, Talk>,
    /// By the name of their entry.
    sources: BTreeMap<String, Source>,
    served: BTreeMap<LinkId, String>,
    last_ticket: u64,
    pub orders: VecDeque<Order>,
    pub has_changed: bool,
}

/// What has been said on one link.
#[derive(Debug)]
struct Talk {
    wish: Wish,
    /// Its latest `ask` that a listing was ordered for, and that order's ticket.
    ordered: Option<(u64, u64)>,
    offer: Offer,
}

/// The files of one entry.
#[derive(Debug)]
struct Source {
    entry: Entry,
    /// The latest listing, and its ticket.
    listed: Option<(u64, Result<Listed, String>)>,
}

impl Invitations {
    pub(crate) fn new(stored: Vec<Invitation>) -> Self {
        Self { stored, ..Self::default() }
    }

    pub(crate) fn machines(&self) -> impl Iterator<Item = NodeId> {
        self.stored.iter().map(|invitation| invitation.machine.id)
    }

    pub(crate) fn check_room(&self) -> Result<(), RpcError> {
        let count = self.stored.len();
        let full = format!("{count} machines are invited; end one with `playsync invite --remove`");
        if count < limits::INVITATIONS { Ok(()) } else { Err(RpcError::failed(full)) }
    }

    /// Lets `machine` receive `project`, in place of any other.
    pub(crate) fn add(&mut self, machine: Other, project: PathBuf) {
        let invitation = Invitation { machine, project, seats: None };
        match self.stored.iter_mut().find(|known| known.machine.id == invitation.machine.id) {
            Some(known) => *known = invitation,
            None => self.stored.push(invitation),
        }
        self.has_changed = true;
    }

    /// The invited machine that a user means.
    pub(crate) fn find(&self, wanted: &str) -> Result<NodeId, RpcError> {
        let machines = self.stored.iter().map(|invitation| &invitation.machine);
        let found: Vec<_> = machines.filter(|machine| machine.answers_to(wanted)).collect();
        match found[..] {
            [machine] => Ok(machine.id),
            [] => Err(RpcError::invalid(format!(
                "no invited machine is named {wanted:.128}; `playsync status` lists them"
            ))),
            _ => {
                let ids: Vec<_> = found.iter().map(|machine| machine.id.short()).collect();
                let ids = ids.join(", ");
                Err(RpcError::invalid(format!("{wanted} is ambiguous; use one of the ids {ids}")))
            }
        }
    }

    /// Ends the invitation of `peer`. It is told at its next wish, or now if it has made one.
    pub(crate) fn remove(&mut self, peer: NodeId) -> Option<Other> {
        let place = self.stored.iter().position(|invitation| invitation.machine.id == peer)?;
        self.has_changed = true;
        Some(self.stored.remove(place).machine)
    }

    /// A machine that has left meanwhile answers the empty offer by saying so.
    pub(crate) fn handle_linked(&mut self, peer: NodeId, name: &str, links: &mut Links) {
        self.handle_gone(peer);
        let invitation = self.stored.iter_mut().find(|invitation| invitation.machine.id == peer);
        if let Some(invitation) = invitation.filter(|invitation| invitation.seats.is_some()) {
            name.clone_into(&mut invitation.machine.name);
            Message::Offer(Box::default()).send(peer, links);
        }
    }

    pub(crate) fn handle_gone(&mut self, peer: NodeId) {
        self.has_changed |= self.linked.remove(&peer).is_some();
    }

    pub(crate) fn handle_wish(&mut self, peer: NodeId, mut wish: Wish) {
        wish.seats.players = wish.seats.players.clamp(1, limits::EDITORS as u8);
        if let Some(entry) = &mut wish.seats.entry {
            entry.truncate(entry.floor_char_boundary(limits::NAME_BYTES));
        }
        let (ordered, offer) =
            self.linked.remove(&peer).map(|talk| (talk.ordered, talk.offer)).unwrap_or_default();
        self.linked.insert(peer, Talk { wish, ordered, offer });
        self.has_changed = true;
    }

    pub(crate) fn handle_listed(
        &mut self,
        entry: &str,
        ticket: u64,
        listed: Result<Listed, String>,
    ) {
        if let Some(source) = self.sources.get_mut(entry) {
            source.listed = Some((ticket, listed));
        }
    }

    /// Turns away the wishes of machines that are not invited.
    pub(crate) fn refuse_uninvited(&mut self, links: &mut Links) {
        let is_uninvited = |peer: &NodeId, _: &mut Talk| {
            self.stored.iter().all(|invitation| invitation.machine.id != *peer)
        };
        for (peer, _) in self.linked.extract_if(.., is_uninvited) {
            Message::NotInvited.send(peer, links);
        }
    }

    /// Orders the listings that are asked for, and tells each machine what has changed for it.
    pub(crate) fn advance(
        &mut self,
        supervisor: &mut Supervisor,
        local: &LocalEditors,
        links: &mut Links,
    ) {
        for invitation in &mut self.stored {
            if let Some(talk) = self.linked.get(&invitation.machine.id) {
                invitation.seats = Some(talk.wish.seats.clone());
            }
        }
        let mut served = BTreeMap::new();
        let mut counts = BTreeMap::new();
        let mut offers = Vec::new();
        for place in 0..self.stored.len() {
            let peer = self.stored[place].machine.id;
            let Some((link, talk)) = links.link_of(peer).zip(self.linked.get(&peer)) else {
                continue;
            };
            let mut offer = Offer { answered: talk.wish.ask, ..Offer::default() };
            match self.players_of(place, supervisor, local) {
                None => {}
                Some(Err(why)) => offer.players = Some(Err(why)),
                Some(Ok((players, entry))) => {
                    served.insert(link, entry.name.clone());
                    counts.insert(entry.name.clone(), players.count);
                    offer = self.offer_files(place, entry, supervisor);
                    offer.players = Some(Ok(players));
                }
            }
            offers.push((peer, offer));
        }
        for (peer, mut offer) in offers {
            if let Some(Ok(players)) = &mut offer.players {
                players.count = counts[&players.entry];
            }
            if let Some(talk) = self.linked.get_mut(&peer).filter(|talk| talk.offer != offer) {
                Message::Offer(Box::new(offer.clone())).send(peer, links);
                talk.offer = offer;
                self.has_changed = true;
            }
        }
        supervisor.counts = counts;
        self.sources.retain(|entry, _| served.values().any(|name| name == entry));
        if served != self.served {
            self.served.clone_from(&served);
            self.orders.push_back(Order::Serve(served));
        }
    }

    pub(crate) fn statuses(&self) -> Vec<JoinStatus> {
        let status = |invitation: &Invitation| {
            let talk = self.linked.get(&invitation.machine.id);
            let said = talk.map(|talk| (&talk.offer, &talk.wish.receipt));
            let mut status = messages::status(Side::Inviter, &invitation.machine, said);
            status.project = Some(invitation.project.to_string_lossy().into_owned());
            status
        };
        self.stored.iter().map(status).collect()
    }

    /// The players of the machine at `place`, and their entry, unless another project is open.
    fn players_of<'a>(
        &self,
        place: usize,
        supervisor: &'a Supervisor,
        local: &LocalEditors,
    ) -> Option<Result<(Players, &'a Entry), String>> {
        let Invitation { project, seats, .. } = &self.stored[place];
        let instances = supervisor.instances_of(project)?;
        let choose = |seats: &Seats| {
            choose_entry(instances.iter().map(|(_, instance)| *instance), seats.entry.as_deref())
        };
        let seats = seats.as_ref()?;
        let own = match choose(seats) {
            Ok(own) => own,
            Err(why) => return Some(Err(why)),
        };
        let entry = &own[0].entry;
        let earlier = self.stored[..place].iter().filter_map(|other| other.seats_in(project));
        let is_alike = |others: Vec<&Instance>| others[0].entry.name == entry.name;
        let alike = earlier.filter(|seats| choose(seats).is_ok_and(is_alike));
        let taken: usize = alike.map(|seats| usize::from(seats.players)).sum();
        let mut players = Players::like(&own, entry.count + taken + 1, seats.players);
        let (id, _) = instances.iter().find(|(_, instance)| instance.entry.name == entry.name)?;
        players.session = local.session_of(id)?.to_owned();
        players.ignores = local.ignores.clone();
        players.terms = supervisor.stop_terms();
        Some(Ok((players, entry)))
    }

    /// The files of `entry` for the machine at `place`. They are read anew if it has asked, or the entry has changed.
    fn offer_files(&mut self, place: usize, entry: &Entry, supervisor: &Supervisor) -> Offer {
        let Invitation { machine, project, .. } = &self.stored[place];
        let Some(talk) = self.linked.get_mut(&machine.id) else { return Offer::default() };
        let is_known = self.sources.get(&entry.name).is_some_and(|source| source.entry == *entry);
        let is_asked = talk.ordered.is_none_or(|(ask, _)| ask != talk.wish.ask);
        // What a `prepare` brings belongs to the play.
        if !is_known || is_asked && !supervisor.is_preparing() {
            self.last_ticket += 1;
            if !supervisor.is_preparing() {
                talk.ordered = Some((talk.wish.ask, self.last_ticket));
            }
            self.orders.push_back(Order::List(Box::new(List {
                ticket: self.last_ticket,
                project: project.clone(),
                entry: entry.clone(),
                shell: supervisor.shell().clone(),
                is_for_play: talk.wish.play.is_some(),
            })));
        }
        if !is_known {
            self.sources.insert(entry.name.clone(), Source { entry: entry.clone(), listed: None });
        }
        let Some((ticket, files)) = &self.sources[&entry.name].listed else {
            return Offer::default();
        };
        let answered = talk.ordered.filter(|(_, ordered)| ordered <= ticket).map(|(ask, _)| ask);
        let answered = answered.unwrap_or(talk.offer.answered);
        let unprepared = talk.wish.play.and_then(|play| supervisor.failure_to_prepare(entry, play));
        Offer {
            players: None,
            files: Some(unprepared.map_or_else(|| files.clone(), Err)),
            answered,
        }
    }
}

impl Invitation {
    /// Whether its machine has joined, for this project file.
    pub(crate) fn is_taken_up_for(&self, project: &Path) -> bool {
        self.seats_in(project).is_some()
    }

    fn seats_in(&self, project: &Path) -> Option<&Seats> {
        self.seats.as_ref().filter(|_| self.project == project)
    }
}

//! The driver of transfers. A game's files are one number, which each save raises.

use std::collections::BTreeSet;

use playsync_node::Time;
use playsync_node::joins::{self, Listed, Order, Scope, Sync, SyncError, Synced, Version};
use playsync_node::membership::LinkId;
use playsync_node::node::Input;

use super::{Happening, World, ms};

/// What is on a machine's disk.
#[derive(Default)]
pub(crate) struct Files {
    /// Its project, and the latest version of that in which a script changed.
    pub saved: u8,
    script: u8,
    /// The game that it has received.
    pub held: Option<u8>,
}

/// What ends with the node.
#[derive(Default)]
pub(super) struct Transfers {
    /// The entry that is being read, and the latest ticket.
    source: Option<(String, u64)>,
    busy_until: Time,
    listed: Option<u8>,
    served: BTreeSet<LinkId>,
}

/// Work of the driver that has come to its end.
pub(super) enum Done {
    Listing {
        entry: String,
        ticket: u64,
        version: u8,
    },
    /// With what its inviter had listed as it began, if it was served.
    Sync(Sync, Option<(usize, u8)>),
}

impl World {
    /// Saves a script or an asset of the project on `node`.
    pub(crate) fn save(&mut self, node: usize, is_script: bool) {
        let files = &mut self.nodes[node].machine.files;
        files.saved += 1;
        if is_script {
            files.script = files.saved;
        }
        let version = files.saved;
        self.trace(format_args!("node {node} saves version {version}"));
        self.list(node);
    }

    pub(super) fn transfer(&mut self, node: usize, order: Order) {
        let transfers = &mut self.nodes[node].transfers;
        match order {
            Order::List(list) => {
                transfers.source = Some((list.entry.name, list.ticket));
                self.list(node);
            }
            Order::Serve(links) => {
                transfers.source.take_if(|_| links.is_empty());
                transfers.served = links.into_keys().collect();
            }
            Order::Sync(sync) => {
                self.trace(format_args!("node {node} syncs: {:?}", sync.scope));
                let sender = self.sender(node, sync.link);
                let listed = sender.and_then(|at| Some((at, self.nodes[at].transfers.listed?)));
                let longest = [20, 300, 3000][self.rng.usize(..3)];
                let at = self.now + ms(self.rng.u64(1..longest));
                self.end_transfer_at(at, node, Done::Sync(sync, listed));
            }
            Order::Clear => {
                self.change_folder(node, None);
                self.input_at(self.now, node, Input::Transfer(joins::Input::Cleared(Ok(()))));
            }
        }
    }

    pub(super) fn end_transfer(&mut self, node: usize, done: Done) {
        let answer = match done {
            Done::Listing { entry, ticket, version } => {
                self.nodes[node].transfers.listed = Some(version);
                let listed = Listed { version: Version([version; 16]), ..Listed::default() };
                joins::Input::Listed(entry, ticket, Ok(listed))
            }
            Done::Sync(sync, listed) => joins::Input::Synced(self.place(node, &sync, listed)),
        };
        self.input(node, Input::Transfer(answer));
    }

    fn list(&mut self, node: usize) {
        let version = self.nodes[node].machine.files.saved;
        let transfers = &mut self.nodes[node].transfers;
        let Some((entry, ticket)) = transfers.source.clone() else { return };
        let at = transfers.busy_until.max(self.now) + ms(self.rng.u64(1..600));
        transfers.busy_until = at;
        self.end_transfer_at(at, node, Done::Listing { entry, ticket, version });
    }

    fn end_transfer_at(&mut self, at: Time, node: usize, done: Done) {
        self.schedule(at, Happening::Transfer(node, self.nodes[node].runs, Box::new(done)));
    }

    /// The node that sends files over the `link` of `node`, if one does now.
    fn sender(&self, node: usize, link: LinkId) -> Option<usize> {
        let (sender, link) = self.other_end((node, link))?;
        self.nodes[sender].transfers.served.contains(&link).then_some(sender)
    }

    fn place(
        &mut self,
        node: usize,
        sync: &Sync,
        listed: Option<(usize, u8)>,
    ) -> Result<Synced, SyncError> {
        let is_whole = self.sender(node, sync.link).is_some();
        let (sender, version) = listed.filter(|_| is_whole).ok_or(SyncError::Cut)?;
        let Files { saved, script, .. } = self.nodes[sender].machine.files;
        if saved != version && self.rng.bool() {
            return Err(SyncError::Stale("a file".to_owned()));
        }
        let held = &mut self.nodes[node].machine.files.held;
        match sync.scope {
            Scope::Scripts if *held < Some(script) && script <= version => *held = Some(version),
            Scope::Scripts => {}
            Scope::Whole | Scope::Checked => self.change_folder(node, Some(version)),
        }
        let is_placed = self.nodes[node].machine.files.held == Some(version);
        self.trace(format_args!("node {node} has fetched version {version}; placed: {is_placed}"));
        Ok(Synced { version: Version([version; 16]), is_placed })
    }

    fn change_folder(&mut self, node: usize, version: Option<u8>) {
        let machine = &mut self.nodes[node].machine;
        let has_changed = std::mem::replace(&mut machine.files.held, version) != version;
        let is_in_use = machine.running().any(|program| program.version.is_some());
        assert!(!(has_changed && is_in_use), "the files of a game on node {node} change under it");
    }
}

//! A home's key and team, and what can be done to them without a network.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use playsync_certs::pairing::Introduction;
use playsync_certs::team::{self, Act, Gossip, Member, Standing, Team};
use playsync_certs::{Identity, stored};
use playsync_protocol::api::{Message, RpcError};
use playsync_protocol::{NodeId, text};
use serde_json::{Value, json};

use super::api::{self, Add, Listing, Paired, Removal, Remove, Renewal};

/// Keeps a team and its file alike. A node has one, and so has a command that finds no node.
pub(crate) struct Keeper {
    home: PathBuf,
    identity: Identity,
    /// What this node and its linked peers call themselves now.
    names: BTreeMap<NodeId, String>,
    gossip: Gossip,
}

impl Keeper {
    pub(crate) fn open(home: &Path, identity: Identity, name: &str) -> Result<Self, stored::Error> {
        let gossip = Gossip::new(Team::load(home, identity.id())?);
        let names = BTreeMap::from([(identity.id(), name.to_owned())]);
        Ok(Self { home: home.to_owned(), identity, names, gossip })
    }

    /// Serves the `trust.*` methods.
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        Ok(match method {
            api::LIST => json!(self.list()),
            api::ADD => json!(self.add(Message::params(params)?)?),
            api::REMOVE => json!(self.remove(Message::params(params)?)?),
            _ => return Err(RpcError::no_method(method)),
        })
    }

    pub(super) fn team(&self) -> &Team {
        self.gossip.team()
    }

    /// For messages from and to peers. What they change must be [saved](Keeper::saving).
    pub(super) fn gossip(&mut self) -> &mut Gossip {
        &mut self.gossip
    }

    /// The work of saving the team as it is now, for another thread.
    pub(super) fn saving(&self) -> impl FnOnce() -> Result<Team, RpcError> + use<> {
        let (home, team) = (self.home.clone(), self.team().clone());
        move || save(&home, team)
    }

    pub(super) fn link(&mut self, peer: NodeId, name: &str) {
        self.names.insert(peer, name.to_owned());
        self.gossip.handle_link(peer);
        // A team that is full does without the name.
        let _ = self.learn_name(peer);
    }

    pub(super) fn unlink(&mut self, peer: NodeId) {
        self.names.remove(&peer);
        self.gossip.handle_unlink(peer);
    }

    pub(super) fn introduction(&self) -> Introduction {
        Introduction::new(&self.member(self.identity.id()).name, self.team())
    }

    /// Takes in `peer`, who has proved that it has the code, and its team.
    pub(super) fn pair(
        &mut self,
        act: Act,
        peer: NodeId,
        introduction: Introduction,
    ) -> Result<Paired, RpcError> {
        let accepted = introduction.accept(self.team(), &self.identity, act, peer);
        let (team, Member { id, name, .. }) = accepted.map_err(RpcError::failed)?;
        self.commit(team)?;
        Ok(Paired { id, name, members: self.list().members.len() })
    }

    pub(super) fn member(&self, id: NodeId) -> Member {
        let live = self.names.get(&id).map(String::as_str);
        Member::new(id, live.or_else(|| self.team().name(id)).unwrap_or_default())
    }

    fn list(&self) -> Listing {
        let mut entries: Vec<_> = self.team().entries().collect();
        for entry in &mut entries {
            entry.member = self.member(entry.member.id);
        }
        entries.sort_by(|a, b| a.member.name.cmp(&b.member.name));
        let (members, removed) = entries.into_iter().partition(|entry| entry.removed_by.is_empty());
        Listing { id: self.identity.id(), members, removed }
    }

    fn add(&mut self, Add { id, name }: Add) -> Result<Member, RpcError> {
        if let Some(Err(why)) = name.as_deref().map(text::check_name) {
            return Err(RpcError::invalid(format!("the name {why}")));
        }
        self.declare(Act::Admit, id, &name.unwrap_or_else(|| self.member(id).name))?;
        Ok(self.member(id))
    }

    fn remove(&mut self, Remove { member }: Remove) -> Result<Removal, RpcError> {
        let removed = self.member(self.find(member.trim())?);
        self.declare(Act::Remove, removed.id, "")?;
        let members = |ids: BTreeSet<NodeId>| ids.into_iter().map(|id| self.member(id)).collect();
        let admitted = members(self.team().admitted_through(removed.id));
        let joined = members(self.team().joined_by(removed.id));
        Ok(Removal { removed, admitted, joined })
    }

    /// The key that a user means. A removal is for good, so nothing is guessed.
    fn find(&self, wanted: &str) -> Result<NodeId, RpcError> {
        let known = |id: &NodeId| self.team().standing(*id) != Standing::Stranger;
        if let Some(id) = wanted.parse().ok().filter(known) {
            return Ok(id);
        }
        let digits = wanted.to_ascii_lowercase();
        let is_meant = |member: &Member| {
            (!wanted.is_empty() && member.name == wanted)
                || (digits.len() >= 8 && member.id.to_string().starts_with(&digits))
        };
        // A machine that came back with a new key has its old name.
        let Listing { members, removed, .. } = self.list();
        let mut groups = [members, removed].into_iter().map(|entries| {
            entries.into_iter().map(|entry| entry.member).filter(is_meant).collect::<Vec<_>>()
        });
        match groups.find(|found| !found.is_empty()).unwrap_or_default().as_slice() {
            [member] => Ok(member.id),
            [] => Err(RpcError::failed(format!(
                "no member has the name or id {wanted:.128}; `playsync trust list` shows them"
            ))),
            several => {
                let ids: Vec<_> = several.iter().map(|member| member.id.to_string()).collect();
                let ids = ids.join(", ");
                Err(RpcError::failed(format!("{wanted} is ambiguous; use one of these ids: {ids}")))
            }
        }
    }

    /// Records the name of a linked member whom this node added by fingerprint alone.
    fn learn_name(&mut self, peer: NodeId) -> Result<(), team::Error> {
        let mut team = self.team().clone();
        let is_ours = |entry: team::Entry| {
            entry.member.id == peer && entry.admitted_by.contains(&self.identity.id())
        };
        if team.is_member(peer) && team.name(peer).is_none() && team.entries().any(is_ours) {
            team.declare(&self.identity, Act::Admit, peer, &self.member(peer).name)?;
            self.gossip.handle_change(&team)?;
        }
        Ok(())
    }

    fn declare(&mut self, act: Act, subject: NodeId, name: &str) -> Result<(), RpcError> {
        let mut team = self.team().clone();
        team.declare(&self.identity, act, subject, name).map_err(RpcError::failed)?;
        self.commit(team)
    }

    /// Saves first, so that what a user was told has happened outlives a restart.
    fn commit(&mut self, team: Team) -> Result<(), RpcError> {
        self.gossip.handle_change(&save(&self.home, team)?).map_err(RpcError::failed)
    }
}

/// Writes `team`, and returns it with whatever another process has added to the file.
fn save(home: &Path, mut team: Team) -> Result<Team, RpcError> {
    // A new key must not appear between the check and the write.
    let _lock = stored::lock(&home.join(Identity::FILE)).map_err(RpcError::failed)?;
    if Identity::load(home).map_err(RpcError::failed)?.map(|key| key.id()) != Some(team.me()) {
        return Err(RpcError::failed("the key in the home has changed; restart the node"));
    }
    team.save(home).map_err(RpcError::failed)?;
    Ok(team)
}

/// Gives `home` a new key and no team, whatever state the old files are in.
pub(crate) fn renew(home: &Path) -> Result<Renewal, stored::Error> {
    let (identity, old_key) = Identity::renew(home)?;
    let old_team = stored::set_aside(&home.join(Team::FILE))?;
    let kept = old_key.into_iter().chain(old_team).map(|path| path.display().to_string()).collect();
    Ok(Renewal { id: identity.id(), kept })
}

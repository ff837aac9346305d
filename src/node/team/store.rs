//! A home's key and team, and the changes to them that need no network.
//!
//! Every change here waits for the disk, so a node makes none on its loop.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use playsync_certs::pairing::Introduction;
use playsync_certs::team::{Act, Member, Team};
use playsync_certs::{Identity, stored};
use playsync_node::Time;
use playsync_node::team::api::{Add, Paired, Removal, Remove, Renewal};
use playsync_node::team::{self, TeamAnswer, TeamChange, TeamInput, TeamOutput, TeamState};
use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;

use crate::sync::lock;

/// Keeps a team and its file alike. A node has one, and so has a command that finds no node.
pub(crate) struct TeamStore {
    home: PathBuf,
    /// Never locked during a write: the node's loop reads it for every link.
    state: Mutex<TeamState>,
}

/// The node's hold on its team.
pub(super) struct SharedTeam(pub Arc<TeamStore>);

impl TeamStore {
    pub(crate) fn open(home: &Path, identity: Identity, name: &str) -> Result<Self, stored::Error> {
        let team = Team::load(home, identity.id())?;
        Ok(Self { home: home.to_owned(), state: Mutex::new(TeamState::new(identity, name, team)) })
    }

    /// Serves the `trust.*` methods, and `id.new`.
    pub(crate) fn call(&self, change: TeamChange) -> Result<TeamAnswer, RpcError> {
        Ok(match change {
            TeamChange::List => TeamAnswer::Listed(self.state().list()),
            TeamChange::Add(add) => TeamAnswer::Added(self.add(add)?),
            TeamChange::Remove(remove) => TeamAnswer::Removed(self.remove(remove)?),
            TeamChange::Renew => TeamAnswer::Renewed(renew(&self.home).map_err(RpcError::failed)?),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, TeamState> {
        lock(&self.state)
    }

    /// Takes in `peer`, who has proved that it has the code, and its team.
    pub(super) fn pair(
        &self,
        act: Act,
        peer: NodeId,
        introduction: Introduction,
    ) -> Result<Paired, RpcError> {
        let paired = self.state().with_paired(act, peer, introduction);
        let (team, Member { id, name, .. }) = paired.map_err(RpcError::failed)?;
        self.commit(team)?;
        Ok(Paired { id, name, members: self.state().list().members.len() })
    }

    /// Saves what members have said.
    pub(super) fn save_as_it_is(&self) -> Result<(), RpcError> {
        let team = self.state().team().clone();
        self.commit(team)
    }

    /// Writes `team`, and returns it with whatever another process has added to the file.
    fn save(&self, mut team: Team) -> Result<Team, RpcError> {
        // A new key must not appear between the check and the write.
        let _lock = stored::lock(&self.home.join(Identity::FILE)).map_err(RpcError::failed)?;
        let key = Identity::load(&self.home).map_err(RpcError::failed)?;
        if key.map(|key| key.id()) != Some(team.me()) {
            return Err(RpcError::failed("the key in the home has changed; restart the node"));
        }
        team.save(&self.home).map_err(RpcError::failed)?;
        Ok(team)
    }

    fn add(&self, Add { id, name }: Add) -> Result<Member, RpcError> {
        let name = name.unwrap_or_else(|| self.state().member(id).name);
        self.declare(Act::Admit, id, &name)?;
        Ok(self.state().member(id))
    }

    fn remove(&self, Remove { member }: Remove) -> Result<Removal, RpcError> {
        let id = self.state().find(member.trim())?;
        let removed = self.state().member(id);
        self.declare(Act::Remove, id, "")?;
        Ok(self.state().removal(removed))
    }

    fn declare(&self, act: Act, subject: NodeId, name: &str) -> Result<(), RpcError> {
        let team = self.state().with_declared(act, subject, name).map_err(RpcError::failed)?;
        self.commit(team)
    }

    /// Saves first, so that what a user was told has happened outlives a restart.
    fn commit(&self, team: Team) -> Result<(), RpcError> {
        let saved = self.save(team)?;
        self.state().replica.merge(&saved, true).map_err(RpcError::failed)
    }
}

impl team::Teamwork for SharedTeam {
    fn handle(&mut self, now: Time, input: TeamInput<'_>) {
        self.0.state().handle(now, input);
    }

    fn poll_output(&mut self, now: Time) -> Option<TeamOutput> {
        self.0.state().replica.poll_output(now)
    }

    fn poll_timeout(&self) -> Option<Time> {
        self.0.state().replica.poll_timeout()
    }
}

/// Gives `home` a new key and no team, whatever state the old files are in.
pub(crate) fn renew(home: &Path) -> Result<Renewal, stored::Error> {
    let (identity, old_key) = Identity::renew(home)?;
    let old_team = stored::set_aside(&home.join(Team::FILE))?;
    let kept = old_key.into_iter().chain(old_team).map(|path| path.display().to_string()).collect();
    Ok(Renewal { id: identity.id(), kept })
}

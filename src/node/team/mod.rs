//! The node's team: whom it lets in, what it tells members about that, and pairing.

pub(crate) mod api;
mod exchange;
mod guest;
mod host;
mod keeper;
mod pacer;
mod pairing;
mod saver;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use playsync_certs::Identity;
use playsync_certs::pairing::Introduction;
use playsync_certs::team::{self, Act, Message, Standing};
use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;
use playsync_protocol::peer::{Envelope, Kind, Malformed, Refusal};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use self::api::{Paired, describe};
pub(crate) use self::keeper::{Keeper, renew};
use self::pacer::Pacer;
use self::pairing::Pairing;
use self::saver::Saver;
use super::api::Reply;
use super::clock;
use super::core::Core;
use super::mesh::{Gate, PairChannel};
use crate::sync::lock;
use crate::{Error, Settings};

/// The envelope whose body is a [`Message`].
const GOSSIP: Kind = Kind(Kind::TEAM.start);

/// Drives the team within a node.
pub(crate) struct Team {
    shared: Shared,
    wakes: mpsc::Receiver<Wake>,
    pairing: Pairing,
    /// The standings that the rest of the node has been told of.
    told: BTreeMap<NodeId, Standing>,
    pacer: Pacer,
    saver: Saver,
}

/// Something for [`Team::handle`].
pub(crate) enum Wake {
    Paired(SocketAddr),
    WrongCode {
        source: String,
    },
    Candidates(oneshot::Sender<Vec<(Vec<SocketAddr>, bool)>>),
    OfferEnded,
    /// It is some peer's turn to compare digests.
    Turn,
    /// A write has ended, and if it worked the file holds this.
    Saved(Option<team::Team>),
}

/// What pairing tasks share with the loop.
#[derive(Clone)]
struct Shared {
    keeper: Arc<Mutex<Keeper>>,
    wakes: mpsc::Sender<Wake>,
}

impl Team {
    pub(crate) const METHODS: &[&str] =
        &[api::OFFER, api::JOIN, api::LIST, api::ADD, api::REMOVE, api::RENEW];

    pub(crate) fn new(settings: &Settings, identity: &Identity) -> Result<Self, Error> {
        let keeper = Keeper::open(&settings.home, identity.clone(), &settings.name);
        let keeper = keeper.map_err(Error::stored)?;
        let told = keeper.team().standings().collect();
        let (sender, wakes) = mpsc::channel(16);
        let shared = Shared { keeper: Arc::new(Mutex::new(keeper)), wakes: sender };
        let (pairing, (pacer, saver)) = (Pairing::new(shared.clone()), Default::default());
        Ok(Self { shared, wakes, pairing, told, pacer, saver })
    }

    /// What the mesh asks about a key. It takes the keeper's lock, so never call the mesh with that.
    pub(crate) fn gate(&self) -> Gate {
        let shared = self.shared.clone();
        Arc::new(move |id| match shared.keeper().team().standing(id) {
            Standing::Member => Ok(()),
            Standing::Stranger => Err(Refusal::NotPaired),
            Standing::Removed => Err(Refusal::Removed),
        })
    }

    /// Cancel-safe.
    pub(crate) async fn next(&mut self) -> Wake {
        tokio::select! {
            Some(wake) = self.wakes.recv() => wake,
            () = self.pairing.offer_ended() => Wake::OfferEnded,
            () = clock::sleep_until(self.pacer.deadline()) => Wake::Turn,
            saved = self.saver.next(&self.shared) => Wake::Saved(saved),
        }
    }

    pub(crate) fn handle(&mut self, wake: Wake, core: &mut Core) {
        match wake {
            Wake::Paired(address) => core.mesh.add_hint(address),
            Wake::WrongCode { source } => core.reject(
                source,
                "wrong pairing code, or a relay in between: check the code and try again",
            ),
            Wake::Candidates(answer) => drop(answer.send(core.mesh.pair_candidates())),
            Wake::OfferEnded => self.pairing.withdraw(&core.mesh),
            Wake::Turn => {
                if let Some(peer) = self.pacer.poll(clock::now()) {
                    self.shared.keeper().gossip().handle_link(peer);
                }
            }
            // Only a team that is full cannot take what another process has added.
            Wake::Saved(Some(team)) => _ = self.shared.keeper().gossip().handle_change(&team),
            Wake::Saved(None) => {}
        }
        self.spread(core, None);
    }

    pub(crate) fn call(&mut self, method: &str, params: Value, reply: Reply, core: &mut Core) {
        match method {
            api::OFFER => self.pairing.offer(params, reply, core),
            api::JOIN => self.pairing.join(params, reply, core),
            api::RENEW => {
                let renewal = renew(&core.settings.home).map_err(RpcError::failed);
                if renewal.is_ok() {
                    core.restart_node();
                }
                reply.send(renewal);
            }
            _ => {
                let result = self.shared.keeper().call(method, params);
                self.spread(core, None);
                reply.send(result);
            }
        }
    }

    pub(crate) fn handle_pairing(&mut self, guest: PairChannel) {
        self.pairing.receive(guest);
    }

    pub(crate) fn handle_linked(&mut self, peer: NodeId, name: &str, core: &mut Core) {
        self.change(core, peer, |keeper| keeper.link(peer, name));
    }

    pub(crate) fn handle_gone(&mut self, peer: NodeId) {
        self.shared.keeper().unlink(peer);
        self.pacer.forget(peer);
    }

    pub(crate) fn handle_peer(
        &mut self,
        peer: NodeId,
        envelope: Envelope,
        core: &mut Core,
    ) -> Result<(), Malformed> {
        if envelope.kind != GOSSIP || !self.shared.keeper().team().is_member(peer) {
            return Ok(());
        }
        let message =
            Message::decode(&envelope.body).map_err(|_| Malformed("its team cannot be read"))?;
        if let Err(error) =
            self.change(core, peer, |keeper| keeper.gossip().handle_message(peer, message))
        {
            core.reject(peer.to_string(), error.to_string());
        }
        Ok(())
    }

    pub(crate) fn warning(&self) -> Option<String> {
        self.saver.warning()
    }

    /// Waits for the last write.
    pub(crate) async fn finish(self) {
        self.saver.finish(&self.shared).await;
    }

    /// Makes a change that `peer` has caused. It holds at once, even if it cannot be saved.
    fn change<T>(
        &mut self,
        core: &mut Core,
        peer: NodeId,
        change: impl FnOnce(&mut Keeper) -> T,
    ) -> T {
        let records = |shared: &Shared| shared.keeper().team().records().count();
        let before = records(&self.shared);
        let result = change(&mut self.shared.keeper());
        if records(&self.shared) != before {
            self.saver.save_soon();
        }
        self.spread(core, Some(peer));
        result
    }

    /// Tells members, the mesh and the user of whatever has changed, here or through `source`.
    fn spread(&mut self, core: &mut Core, source: Option<NodeId>) {
        let mut keeper = self.shared.keeper();
        let gossip: Vec<_> = std::iter::from_fn(|| keeper.gossip().poll_message()).collect();
        let is_news =
            |&(id, standing): &(NodeId, Standing)| self.told.insert(id, standing) != Some(standing);
        let news = keeper.team().standings().filter(is_news);
        let news: Vec<_> = news.map(|(id, standing)| (keeper.member(id), standing)).collect();
        drop(keeper);

        // Answers, removals and this machine's own changes never wait.
        let is_removal = news.iter().any(|(_, standing)| *standing == Standing::Removed);
        let is_paced = source.is_some() && !is_removal && self.told.len() > pacer::FEW;
        for (peer, message) in gossip {
            if is_paced && (Some(peer) != source || matches!(message, Message::Summary { .. })) {
                self.pacer.owe(clock::now(), peer);
            } else {
                core.mesh.send(peer, &Envelope { kind: GOSSIP, body: message.encode() });
            }
        }
        if !news.is_empty() {
            core.mesh.trust_changed();
        }
        for (member, standing) in news {
            let what = match standing {
                Standing::Member => "is now in the team",
                Standing::Removed => "was removed from the team",
                Standing::Stranger => "is no longer trusted",
            };
            if standing == Standing::Member {
                core.rejections.forgive(&format!("({})", member.id));
            } else if core.settings.secure {
                core.hub.forget_peer(member.id);
            }
            core.notice(format!("{} {what}", describe(member.id, &member.name)));
        }
    }
}

impl Shared {
    fn keeper(&self) -> MutexGuard<'_, Keeper> {
        lock(&self.keeper)
    }

    async fn wake(&self, wake: Wake) {
        // A loop that has stopped has no use for it.
        let _ = self.wakes.send(wake).await;
    }

    /// Takes in the other end of `channel`, and has the loop link with it.
    async fn pair(
        &self,
        act: Act,
        channel: &PairChannel,
        introduction: Introduction,
    ) -> Result<Paired, RpcError> {
        let paired = self.keeper().pair(act, channel.peer, introduction)?;
        self.wake(Wake::Paired(channel.address())).await;
        Ok(paired)
    }
}

/// The other end of `channel`, as `rejected` names it.
fn source(channel: &PairChannel) -> String {
    format!("{} ({})", channel.address().ip(), channel.peer)
}

//! The team's driver: pairing, and the changes that need the disk.

pub(crate) mod api;
mod exchange;
mod guest;
mod host;
mod state;
mod store;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, MutexGuard};

use playsync_certs::Identity;
use playsync_certs::pairing::{Code, Introduction};
use playsync_certs::team::Act;
use playsync_node::membership;
use playsync_node::node::{self, Input, Node, TeamCall, TeamMethod, Topic};
use playsync_node::rejections::{Reason, Rejection, Source};
use playsync_node::supervisor::Ticket;
use playsync_protocol::api::{Message, RpcError};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;

use self::api::Paired;
use self::guest::Search;
use self::state::TeamState;
pub(crate) use self::store::{TeamStore, renew};
use super::inputs::Inputs;
use super::mesh::{Channel, Dialer, Mesh, Scope};
use super::store::Store;
use crate::{Error, Settings};

/// Where other nodes may be, and whether each says that it shows a code.
type Candidates = Vec<(Vec<SocketAddr>, bool)>;

pub(super) struct Team {
    shared: Shared,
    questions: mpsc::Receiver<oneshot::Sender<Candidates>>,
    dialer: Dialer,
    scope: Scope,
    port: u16,
    arrivals: mpsc::Receiver<Channel>,
    /// The way to the task that shows a code. Dropping it withdraws the code.
    host: Option<mpsc::Sender<Channel>>,
    pairings: BTreeMap<Ticket, (TeamMethod, AbortHandle)>,
}

/// Something for [`Team::handle`].
pub(super) enum Wake {
    Guest(Box<Channel>),
    OfferEnded,
    Question(oneshot::Sender<Candidates>),
}

/// What the tasks of a pairing work with.
#[derive(Clone)]
struct Shared {
    team: Arc<TeamStore>,
    store: Store,
    inputs: Inputs,
    questions: mpsc::Sender<oneshot::Sender<Candidates>>,
}

impl Team {
    pub(super) fn new(
        settings: &Settings,
        identity: &Identity,
        (mesh, arrivals): (&Mesh, mpsc::Receiver<Channel>),
        inputs: Inputs,
        store: Store,
    ) -> Result<Self, Error> {
        let team = TeamStore::open(&settings.home, identity.clone(), &settings.name);
        let (sender, questions) = mpsc::channel(1);
        Ok(Self {
            shared: Shared {
                team: Arc::new(team.map_err(Error::stored)?),
                store,
                inputs,
                questions: sender,
            },
            questions,
            dialer: mesh.dialer.clone(),
            scope: mesh.scope.clone(),
            port: mesh.port(),
            arrivals,
            host: None,
            pairings: BTreeMap::new(),
        })
    }

    /// The team as the node sees it.
    pub(super) fn gossip(&self) -> Box<dyn node::Team> {
        Box::new(store::SharedTeam(self.shared.team.clone()))
    }

    /// Cancel-safe.
    pub(super) async fn next(&mut self) -> Wake {
        let offer_ended = async {
            self.host.as_ref()?.closed().await;
            Some(())
        };
        tokio::select! {
            Some(guest) = self.arrivals.recv() => Wake::Guest(Box::new(guest)),
            Some(()) = offer_ended => Wake::OfferEnded,
            Some(question) = self.questions.recv() => Wake::Question(question),
        }
    }

    pub(super) fn handle(&mut self, wake: Wake, node: &mut Node) {
        match wake {
            // Without a code on show, or with too many guests, this one is dropped.
            Wake::Guest(guest) => _ = self.host.as_ref().map(|host| host.try_send(*guest)),
            Wake::OfferEnded => {
                self.host = None;
                node.offer_pairing(false);
            }
            Wake::Question(answer) => _ = answer.send(node.pair_candidates()),
        }
    }

    pub(super) fn call(&mut self, call: TeamCall, node: &mut Node) {
        let TeamCall { ticket, method, params, follows_changes } = call;
        let Shared { team, inputs, store, .. } = self.shared.clone();
        self.pairings.retain(|_, (_, task)| !task.is_finished());
        let at_once = match method {
            TeamMethod::Offer => self.offer(ticket, params, node).err().map(Err),
            TeamMethod::Join => self.join(ticket, params).err().map(Err),
            // A list needs no disk.
            TeamMethod::List if !follows_changes => Some(team.call(method, params)),
            _ => {
                let answer =
                    move || inputs.blocking(Input::TeamAnswer(ticket, team.call(method, params)));
                return drop(store.run(answer));
            }
        };
        if let Some(result) = at_once {
            tokio::spawn(async move { inputs.local(Input::TeamAnswer(ticket, result)).await });
        }
    }

    pub(super) fn cancel(&mut self, ticket: Ticket) {
        self.pairings.remove(&ticket).inspect(|(_, task)| task.abort());
    }

    pub(super) fn save(&self) {
        let team = self.shared.team.clone();
        let warning = |error| format!("a change to the team is not saved yet: {error}");
        self.shared.store.save(Topic::TeamFile, move || team.save_as_it_is().map_err(warning));
    }

    fn offer(&mut self, ticket: Ticket, params: Value, node: &mut Node) -> Result<(), RpcError> {
        let lifetime = host::lifetime(&Message::params(params)?)?;
        let (shared, port, (sender, guests)) = (self.shared.clone(), self.port, mpsc::channel(4));
        self.host = Some(sender);
        node.offer_pairing(true);
        let pairing = async move { host::run(&shared, guests, lifetime, port, ticket).await };
        self.spawn(ticket, TeamMethod::Offer, pairing);
        Ok(())
    }

    fn join(&mut self, ticket: Ticket, params: Value) -> Result<(), RpcError> {
        let api::Join { code, peer } = Message::params(params)?;
        let code: Code = code.parse().map_err(RpcError::invalid)?;
        if self.pairings.values().any(|(method, _)| *method == TeamMethod::Join) {
            return Err(RpcError::failed("this node is trying another code; wait for that"));
        }
        let search = Search { dialer: self.dialer.clone(), scope: self.scope.clone(), peer };
        let shared = self.shared.clone();
        self.spawn(
            ticket,
            TeamMethod::Join,
            async move { guest::run(&shared, search, code).await },
        );
        Ok(())
    }

    fn spawn(
        &mut self,
        ticket: Ticket,
        method: TeamMethod,
        pairing: impl Future<Output = Result<Paired, RpcError>> + Send + 'static,
    ) {
        let inputs = self.shared.inputs.clone();
        let task = tokio::spawn(async move {
            let result = pairing.await.map(|paired| json!(paired));
            inputs.local(Input::TeamAnswer(ticket, result)).await;
        });
        self.pairings.insert(ticket, (method, task.abort_handle()));
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, TeamState> {
        self.team.state()
    }

    async fn candidates(&self) -> Candidates {
        let (answer, answered) = oneshot::channel();
        let _ = self.questions.send(answer).await;
        answered.await.unwrap_or_default()
    }

    async fn reject_code(&self, channel: &Channel) -> Source {
        let source = Source::Key(channel.address().ip(), channel.peer);
        self.inputs.local(Input::Rejected(Rejection(source, Reason::WrongCode))).await;
        source
    }

    /// Takes in the other end of `channel`, and has the node link with it.
    async fn pair(
        &self,
        act: Act,
        channel: &Channel,
        theirs: Introduction,
    ) -> Result<Paired, RpcError> {
        let (shared, peer, address) = (self.clone(), channel.peer, channel.address());
        // A write cannot be cancelled, so the node is told of it even if the caller has left.
        let pair = move || {
            let paired = shared.team.pair(act, peer, theirs)?;
            shared.inputs.blocking(Input::Net(membership::Input::Hint(address, None)));
            Ok(paired)
        };
        self.store.run(pair).await.map_err(RpcError::failed)?
    }
}

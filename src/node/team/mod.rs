//! The team's driver: pairing, and the changes that need the disk.

mod exchange;
mod guest;
mod host;
mod store;

use std::collections::BTreeMap;
use std::sync::{Arc, MutexGuard};

use playsync_certs::Identity;
use playsync_certs::pairing::Introduction;
use playsync_certs::team::Act;
use playsync_node::membership;
use playsync_node::node::{Input, Node, Topic};
use playsync_node::rejections::{Reason, Rejection, Source};
use playsync_node::supervisor::Ticket;
use playsync_node::team::TeamState;
use playsync_node::team::api::Paired;
use playsync_node::team::{self, Candidates, TeamAnswer, TeamCall, TeamChange, TeamRequest};
use playsync_protocol::api::RpcError;
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;

pub(crate) use self::store::{TeamStore, renew};
use super::inputs::Inputs;
use super::mesh::{Channel, Dialer, Mesh, Scope};
use super::store::Store;
use crate::{Error, Settings};

pub(super) struct TeamDriver {
    shared: Shared,
    questions: mpsc::Receiver<oneshot::Sender<Candidates>>,
    arrivals: mpsc::Receiver<Channel>,
    /// The way to the task that shows a code. Dropping it withdraws the code.
    host: Option<mpsc::Sender<Channel>>,
    pairings: BTreeMap<Ticket, AbortHandle>,
}

/// Something for [`TeamDriver::handle`].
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
    dialer: Dialer,
    scope: Scope,
    port: u16,
    questions: mpsc::Sender<oneshot::Sender<Candidates>>,
}

impl TeamDriver {
    pub(super) fn new(
        settings: &Settings,
        identity: &Identity,
        (mesh, arrivals): (&Mesh, mpsc::Receiver<Channel>),
        inputs: Inputs,
        store: Store,
    ) -> Result<Self, Error> {
        let team = TeamStore::open(&settings.home, identity.clone(), &settings.name);
        let (sender, questions) = mpsc::channel(1);
        let shared = Shared {
            team: Arc::new(team.map_err(Error::stored)?),
            store,
            inputs,
            questions: sender,
            dialer: mesh.dialer.clone(),
            scope: mesh.scope.clone(),
            port: mesh.port(),
        };
        Ok(Self { shared, questions, arrivals, host: None, pairings: BTreeMap::new() })
    }

    /// The team as the node sees it.
    pub(super) fn gossip(&self) -> Box<dyn team::Teamwork> {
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
        let TeamCall { ticket, request, follows_changes } = call;
        let shared = self.shared.clone();
        self.pairings.retain(|_, task| !task.is_finished());
        match request {
            TeamRequest::Offer(lifetime) => {
                let (sender, guests) = mpsc::channel(4);
                self.host = Some(sender);
                node.offer_pairing(true);
                self.spawn(ticket, async move {
                    host::run(&shared, guests, lifetime, ticket).await.map(TeamAnswer::Paired)
                });
            }
            TeamRequest::Join(code, peer) => {
                self.spawn(ticket, async move {
                    guest::run(&shared, code, peer).await.map(TeamAnswer::Paired)
                });
            }
            // A list needs no disk.
            TeamRequest::Local(TeamChange::List) if !follows_changes => {
                self.spawn(ticket, std::future::ready(shared.team.call(TeamChange::List)));
            }
            TeamRequest::Local(change) => {
                let answer = move || {
                    shared.inputs.blocking(Input::TeamAnswer(ticket, shared.team.call(change)))
                };
                drop(self.shared.store.run(answer));
            }
        }
    }

    pub(super) fn cancel(&mut self, ticket: Ticket) {
        if let Some(task) = self.pairings.remove(&ticket) {
            task.abort();
        }
    }

    pub(super) fn save(&self) {
        let team = self.shared.team.clone();
        let warning = |error| format!("a change to the team is not saved yet: {error}");
        self.shared.store.save(Topic::TeamFile, move || team.save_as_it_is().map_err(warning));
    }

    fn spawn(
        &mut self,
        ticket: Ticket,
        work: impl Future<Output = Result<TeamAnswer, RpcError>> + Send + 'static,
    ) {
        let inputs = self.shared.inputs.clone();
        let task =
            tokio::spawn(async move { inputs.local(Input::TeamAnswer(ticket, work.await)).await });
        self.pairings.insert(ticket, task.abort_handle());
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
        let shared = self.clone();
        let peer = channel.peer;
        let address = channel.address();
        // A write cannot be cancelled, so the node is told of it even if the caller has left.
        let pair = move || {
            let paired = shared.team.pair(act, peer, theirs)?;
            shared.inputs.blocking(Input::Net(membership::Input::Hint(address, None)));
            Ok(paired)
        };
        self.store.run(pair).await.map_err(RpcError::failed)?
    }
}

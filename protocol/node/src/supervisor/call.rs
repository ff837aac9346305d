//! A request to start or stop editors, and the news that its caller gets.

use playsync_protocol::api::RpcError;

use super::api::{CallProgress, Outcomes, Params, Verb};

/// Ties an answer to its call.
pub type Ticket = u64;

/// A request to start or stop editors. The caller bounds how many are under way.
#[derive(Debug)]
pub(crate) struct Call {
    /// Comes back with its progress and its answer.
    pub ticket: Ticket,
    /// What to do.
    pub verb: Verb,
    /// To whom, and how.
    pub params: Params,
    /// Peers may name only what the project file names.
    pub from_peer: bool,
    /// What to say if no editor here has that name.
    pub hint: Option<String>,
}

/// News for a caller.
#[derive(Debug)]
pub(crate) enum Output {
    /// What its call is waiting for.
    Progress(Ticket, CallProgress),
    /// The answer.
    Done(Ticket, Result<Outcomes, RpcError>),
}

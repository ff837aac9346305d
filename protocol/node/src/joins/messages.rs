//! What an inviter and a joined machine tell each other.

use playsync_protocol::joins::{JoinState, JoinStatus, describe_files};
use playsync_protocol::{NodeId, limits, text};
use serde::{Deserialize, Serialize};

use super::api::Other;
use super::io::{Listed, Progress};
use super::players::Players;
use super::stored::Seats;
use crate::build::build;
use crate::membership::Links;
use crate::model::CommandId;
use crate::wire::{Envelope, Kind, payload};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Message {
    Wish(Wish),
    Offer(Box<Offer>),
    /// The sender has not joined the receiver, or no longer has.
    NotJoined,
    /// The sender has not invited the receiver, or no longer has.
    NotInvited,
}

payload!(Message, Kind::JOINS.start, MessagePack);

/// The state of a joined machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wish {
    pub(super) seats: Seats,
    /// It grows whenever the machine wants the files as they are from then on.
    pub(super) ask: u64,
    /// The play that is on.
    pub(super) play: Option<CommandId>,
    pub(super) receipt: Receipt,
}

/// How far a joined machine has come.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// Whether a whole version has arrived, and no transfer has been cut since.
    pub has_version: bool,
    /// Whether that waits for the play to end.
    pub is_held: bool,
    pub progress: Option<Progress>,
    /// Why its players cannot run.
    pub failure: Option<String>,
    /// What may be wrong with them though they can.
    pub remark: Option<String>,
}

/// The state of an inviter.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    /// Absent while it has another project open, or has yet to hear a wish.
    pub(super) players: Option<Result<Players, String>>,
    /// Absent until the files have been read.
    pub(super) files: Option<Result<Listed, String>>,
    /// The latest `ask` that came before all this was found out.
    pub(super) answered: u64,
}

impl Message {
    pub(crate) fn send(&self, peer: NodeId, links: &mut Links) {
        links.send(&[peer], &Envelope::seal(self));
    }
}

impl Offer {
    pub(super) fn players(&self) -> Option<&Players> {
        self.players.as_ref()?.as_ref().ok()
    }

    pub(super) fn files(&self) -> Option<&Listed> {
        self.files.as_ref()?.as_ref().ok()
    }

    /// Why the inviter has nothing to send.
    pub(super) fn failure(&self) -> Option<&String> {
        let of_players = self.players.as_ref().and_then(|players| players.as_ref().err());
        of_players.or_else(|| self.files.as_ref()?.as_ref().err())
    }
}

/// Which of the two this machine is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Inviter,
    Joined,
}

/// What either side shows of the `other`, from what they have said if they are linked.
pub(super) fn status(side: Side, other: &Other, said: Option<(&Offer, &Receipt)>) -> JoinStatus {
    let name = &other.name;
    let mut status = build!(JoinStatus { node: other.id, name: name.clone() });
    let Some((offer, receipt)) = said else {
        status.message = format!("{name} is not linked");
        return status;
    };
    if let Some(players) = offer.players().filter(|players| !players.indices.is_empty()) {
        status.entry = Some(players.entry.clone());
        status.players = players.names().collect();
    }
    let files = offer.files();
    (status.files, status.bytes) = files.map_or((0, 0), |files| (files.files, files.bytes));
    let failure = offer.failure().or(receipt.failure.as_ref());
    let amount = describe_files(status.files, status.bytes);
    let stage;
    (status.state, stage) = match files {
        _ if failure.is_some() => (JoinState::Failed, "cannot run".to_owned()),
        _ if offer.players.is_none() => {
            (JoinState::Away, "the project of the invitation is not open".to_owned())
        }
        None => (JoinState::Listing, "reading the files".to_owned()),
        // A change that takes only a moment is not shown, or a file that a game keeps writing
        // would hide all else.
        Some(_) if receipt.has_version && receipt.progress.is_none() => {
            let stage =
                if receipt.is_held { "changes wait for the next play" } else { "up to date" };
            (JoinState::Ready, format!("{stage} ({amount})"))
        }
        Some(_) => {
            let percent = *status.percent.insert(receipt.progress.unwrap_or_default().percent());
            let verb = if side == Side::Inviter { "sending" } else { "receiving" };
            (JoinState::Sending, format!("{verb}, {percent}% ({amount})"))
        }
    };
    let players = match &status.players[..] {
        [] => "players".to_owned(),
        [first, _, .., last] => format!("{first} to {last}"),
        few => few.join(" and "),
    };
    let whose = if side == Side::Inviter { "on" } else { "of" };
    status.message = format!("{players} {whose} {name}: {stage}");
    status.problem = failure.or(receipt.remark.as_ref()).cloned();
    for line in status.problem.iter_mut().chain([&mut status.message]) {
        text::fit_line(line, limits::TEXT_BYTES);
    }
    status
}

//! Why a connection ends. The reason travels as QUIC's close code, so both sides can show it.

use strum::IntoEnumIterator;

/// Why a connection was closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Close {
    /// It has served its purpose, or another has taken its place.
    Unneeded,
    /// The node is exiting.
    Goodbye,
    /// Heartbeats went unanswered.
    Silent,
    /// The other side was turned away.
    Refused(Refusal),
}

/// Why a node turned another away. Its `Display` is for the side that did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, strum::EnumIter)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum Refusal {
    #[error("not paired: run `playsync pair` on a member and `playsync pair CODE` on the other")]
    NotPaired = 16,
    #[error("removed from the team: on that machine run `playsync id --new`, then pair again")]
    Removed = 17,
    #[error("other mode: start both nodes with --secure, or neither")]
    OtherMode = 18,
    #[error("other version: that machine's playsync is newer; upgrade playsync on this machine")]
    Newer = 19,
    #[error("not pairing: no code is on offer; run `playsync pair` for one")]
    NotPairing = 20,
    #[error("cloned key: two machines share it; run `playsync id --new` on one, then pair again")]
    Cloned = 21,
    #[error(
        "mesh is full: it holds {} nodes; separate them with --interface or --secure",
        playsync_protocol::limits::NODES
    )]
    Full = 22,
    #[error("too many handshakes at once: a node tries again by itself")]
    Busy = 23,
    #[error("malformed greeting: this is not a playsync node")]
    Malformed = 24,
    #[error("frame is larger than the limit: this is not a sound playsync node")]
    TooLarge = 25,
    #[error("stalled: messages piled up unread, so the link is made anew")]
    Stalled = 26,
    #[error("failed TLS handshake: no proof of a playsync key")]
    Handshake = 27,
    #[error("other version: that machine's playsync is older; upgrade playsync on that machine")]
    Older = 28,
}

/// Why a connection did not get through, or did not last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The other side is silent, or has hung up without a reason.
    #[error("no answer")]
    Unreachable,
    /// This side turned it away.
    #[error("{0}")]
    Refused(#[from] Refusal),
    /// It turned this side away.
    #[error("{}", .0.as_received())]
    RefusedByPeer(Refusal),
}

impl Failure {
    /// What to tell the other side.
    pub fn close(self) -> Close {
        if let Self::Refused(refusal) = self { Close::Refused(refusal) } else { Close::Unneeded }
    }
}

impl Close {
    /// Its close code.
    pub fn code(self) -> u32 {
        match self {
            // quinn sends zero for a connection that is merely dropped.
            Self::Unneeded => 0,
            Self::Goodbye => 1,
            Self::Silent => 2,
            Self::Refused(refusal) => refusal as u32,
        }
    }

    /// What `code` means. One that this release does not know comes from a newer one.
    pub fn from_code(code: u64) -> Self {
        let refusals = Refusal::iter().map(Self::Refused);
        let mut known = [Self::Unneeded, Self::Goodbye, Self::Silent].into_iter().chain(refusals);
        known.find(|close| u64::from(close.code()) == code).unwrap_or(Self::Refused(Refusal::Older))
    }
}

impl Refusal {
    /// The reason as the side that was turned away shows it.
    pub fn as_received(self) -> String {
        let reason = match self {
            Self::NotPaired => {
                "not paired: run `playsync pair` there and `playsync pair CODE` here"
            }
            Self::Removed => "removed from its team: run `playsync id --new` here, then pair again",
            Self::Malformed | Self::TooLarge | Self::Handshake => {
                "it could not read what this node sent; install the same release on both machines"
            }
            Self::Newer => &Self::Older.to_string(),
            Self::Older => &Self::Newer.to_string(),
            _ => &self.to_string(),
        };
        format!("refused by that node: {reason}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn golden_close_codes() {
        let meaning = |code| format!("{:?}", Close::from_code(code)).replace("Refused", "");
        assert_eq!(
            (0..3).chain(16..29).map(meaning).collect::<Vec<_>>().join(" "),
            "Unneeded Goodbye Silent (NotPaired) (Removed) (OtherMode) (Newer) (NotPairing) \
             (Cloned) (Full) (Busy) (Malformed) (TooLarge) (Stalled) (Handshake) (Older)"
        );
    }

    #[test]
    fn a_code_from_a_later_release_points_at_the_version() {
        assert_eq!(Close::from_code(1 << 40), Close::Refused(Refusal::Older));
    }
}

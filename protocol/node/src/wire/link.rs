//! The messages that a link needs for itself.

use playsync_protocol::NodeId;
use serde::{Deserialize, Serialize};

use super::payload;

/// A random number that a node draws each time it starts.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Boot(pub u64);

/// The first frame in each direction, sent only to a key that is welcome.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// Which start of the sender this is.
    pub boot: Boot,
    /// Grows with each connection of the sender's. Of two between the same nodes, the later stays.
    pub serial: u64,
    /// The sender's label.
    pub name: String,
    /// The sender's release.
    pub release: String,
}

impl Hello {
    /// The longest frame that may hold one.
    pub const FRAME_BYTES: usize = 4096;
}

payload!(Hello, 0);

/// A datagram that shows that its sender is alive, and measures the link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heartbeat {
    /// The sender's monotonic clock, in microseconds.
    pub sent: i64,
    /// Whether to answer at once.
    pub asks: bool,
    /// Whether the sender wants a beat every second on this link.
    pub watches: bool,
    /// The last heartbeat that the sender heard.
    pub echo: Option<Echo>,
}

/// A heartbeat, handed back to its sender.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Echo {
    /// Its [`Heartbeat::sent`].
    pub sent: i64,
    /// Microseconds from its arrival to this echo.
    pub held: u64,
}

payload!(Heartbeat, 1);

/// The frame that answers a probe. A key that is not welcome learns only why not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The close code with which a link would be refused.
    pub refusal: Option<u32>,
    /// The sender's label.
    pub name: String,
    /// The sender's release.
    pub release: String,
    /// The sessions of the sender's own editors.
    pub sessions: Vec<String>,
}

impl Summary {
    /// The longest frame that may hold one.
    pub const FRAME_BYTES: usize = 16 << 10;
}

payload!(Summary, 2);

/// A peer that the sender watches has missed a beat. The receiver asks that peer for itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Missed(pub NodeId);

payload!(Missed, 3);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Envelope, Payload};

    fn hello() -> Hello {
        Hello { boot: Boot(0x0102_0304_0506), serial: 7, name: "é".into(), release: "0.1".into() }
    }

    #[test]
    fn golden_hello() {
        let frame = Envelope::seal(&hello()).to_frame().unwrap();
        assert_eq!(hex::encode(&frame), "130000000000fd06050403020100000702c3a903302e31");
        assert_eq!(Envelope::from_bytes(&frame[4..]).unwrap().open(), Ok(hello()));
    }

    #[test]
    fn golden_heartbeat() {
        let echo = Some(Echo { sent: -1, held: 5 });
        let beat = Heartbeat { sent: 1000, asks: true, watches: false, echo };
        let datagram = Envelope::seal(&beat).to_datagram();
        assert_eq!(hex::encode(&datagram), "0100fbd0070100010105");
        assert_eq!(Envelope::from_bytes(&datagram).unwrap().open(), Ok(beat));
    }

    #[test]
    fn golden_summary() {
        let name = "a".into();
        let release = "1".into();
        let sessions = vec!["b".into()];
        let summary = Summary { refusal: None, name, release, sessions };
        assert_eq!(hex::encode(Envelope::seal(&summary).to_datagram()), "02000001610131010162");
    }

    #[test]
    fn a_cut_body_or_an_absurd_length_is_malformed() {
        let whole = Envelope::seal(&hello()).body;
        let absurd = b"\x01\x01\xfd\xff\xff\xff\xff\xff\xff\xff\x7f";
        for body in (0..whole.len()).map(|end| &whole[..end]).chain([&absurd[..]]) {
            assert!(Envelope { kind: Hello::KIND, body: body.to_vec() }.open::<Hello>().is_err());
        }
    }
}

use bincode::config::{self, Config};
use playsync_protocol::limits;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Deeper than any message nests, and far too shallow to overflow a stack.
const DEPTH: usize = 48;

/// One message between nodes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Envelope {
    /// What the body holds.
    pub kind: Kind,
    /// A [`Payload`].
    pub body: Vec<u8>,
}

/// The number that says what an envelope holds. Each part of a node has a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind(pub u16);

impl Kind {
    /// Intents and editors' records.
    pub const SESSION: std::ops::Range<u16> = 32..64;
    /// The team's admissions and removals.
    pub const GOSSIP: Self = Self(64);
    /// Requests to another machine's instances, and their answers.
    pub const REQUESTS: std::ops::Range<u16> = 96..128;
    /// Editors' output.
    pub const LOGS: std::ops::Range<u16> = 128..160;
    /// Watched values, and what else is measured of a game.
    pub const READINGS: std::ops::Range<u16> = 160..176;
    /// Checks and desyncs.
    pub const CHECKS: std::ops::Range<u16> = 176..192;
    /// Listings of projects' files.
    pub const FILES: std::ops::Range<u16> = 192..208;
    /// What an inviter and a joined machine tell each other.
    pub const JOINS: std::ops::Range<u16> = 208..224;
    /// Entries of recordings.
    pub const RECORDINGS: std::ops::Range<u16> = 240..256;
}

/// A message that can be put in an envelope.
pub trait Payload: Serialize + DeserializeOwned {
    /// Its number.
    const KIND: Kind;
    /// How it is written.
    const ENCODING: Encoding = Encoding::Bincode;
}

/// Makes `$message` the payload of `$kind`.
macro_rules! payload {
    ($message:ty, $kind:expr $(, $encoding:ident)?) => {
        impl $crate::wire::Payload for $message {
            const KIND: $crate::wire::Kind = $crate::wire::Kind($kind);
            $(const ENCODING: $crate::wire::Encoding = $crate::wire::Encoding::$encoding;)?
        }
    };
}
pub(crate) use payload;

/// How a payload is written.
#[derive(Debug, Clone, Copy)]
pub enum Encoding {
    /// Its fields in order, which is the shortest.
    Bincode,
    /// Its fields by name, for the public types, which leave out what is absent.
    MessagePack,
}

/// A peer sent something that no release would.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("malformed message: {0}")]
pub struct Malformed(pub &'static str);

impl Envelope {
    /// Wraps `payload`.
    pub fn seal<P: Payload>(payload: &P) -> Self {
        let body = match P::ENCODING {
            Encoding::Bincode => bincode::serde::encode_to_vec(payload, encoding()).ok(),
            Encoding::MessagePack => rmp_serde::to_vec_named(payload).ok(),
        };
        Self { kind: P::KIND, body: body.expect("payloads are plain data") }
    }

    /// Reads the body as `P`.
    pub fn open<P: Payload>(&self) -> Result<P, Malformed> {
        let payload = match P::ENCODING {
            Encoding::Bincode => bincode::serde::decode_from_slice(&self.body, encoding())
                .map(|(payload, _read)| payload)
                .ok(),
            Encoding::MessagePack => {
                let mut reader = rmp_serde::Deserializer::from_read_ref(&self.body);
                reader.set_max_depth(DEPTH);
                P::deserialize(&mut reader).ok()
            }
        };
        payload.ok_or(Malformed("its fields cannot be read"))
    }
}

/// Without a limit, bincode allocates whatever length a peer claims. It counts a number as its
/// size in memory, which is up to eight times its size on the wire.
fn encoding() -> impl Config {
    config::standard().with_limit::<{ 8 * limits::MESSAGE_BYTES }>()
}

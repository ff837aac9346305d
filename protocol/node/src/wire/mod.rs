//! What nodes send each other. `docs/contributing/peer-link.md` lists the kinds.

mod close;
mod envelope;
mod framing;
mod intent;
mod link;
mod preface;
mod record;

pub use self::close::{Close, Failure, Refusal};
pub(crate) use self::envelope::payload;
pub use self::envelope::{Encoding, Envelope, Kind, Malformed, Payload};
pub use self::framing::{frame, frame_length};
pub(crate) use self::intent::{Ack, IntentMessage, LONGEST_RELEASE_DELAY, Only};
pub(crate) use self::link::Missed;
pub use self::link::{Boot, Echo, Heartbeat, Hello, Summary};
pub use self::preface::{Preface, Purpose};
pub(crate) use self::record::{Digest, EditorList, Handle, ShortId, Update, Version, short_id};

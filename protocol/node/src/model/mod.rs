//! What nodes agree on: a session's intent, and each editor's record.

mod canonical;
mod editor_id;
mod ignores;
mod intent;
mod ledger;
mod news;
mod privacy;
mod record;

pub(crate) use self::canonical::Canonical;
pub(crate) use self::editor_id::digest;
pub use self::editor_id::{EditorId, is_instance};
pub use self::ignores::Ignores;
pub use self::intent::CommandId;
pub(crate) use self::intent::{
    CLOSE, Command, CommandOptions, Intent, NotPlaying, Round, Stamp, compare_counters,
};
pub(crate) use self::ledger::{Incident, IncidentKind, Ledger, trim_error};
pub(crate) use self::privacy::{
    Disclosure, WITHHELD, with_last_lines, with_lines, withhold_report,
};
pub use self::record::is_server;
pub(crate) use self::record::{Activity, Description, LINGER, Record, Stage, listing_order};

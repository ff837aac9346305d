//! The bounds on everything that comes from outside.

/// Bytes in the name of a node, editor, session or role.
pub const NAME_BYTES: usize = 128;
/// Bytes in a line that the local API receives, and in a frame between nodes.
pub const MESSAGE_BYTES: usize = 1 << 20;
/// Bytes kept of a reason, a detail, a path or a log line.
pub const TEXT_BYTES: usize = 2048;
/// Nodes in a mesh, this one included.
pub const NODES: usize = 256;
/// Other paired machines whose entries a node records, in a play that it has not led.
pub const RECORDED_MACHINES: usize = 16;
/// Editors on one node.
pub const EDITORS: usize = 64;
/// Commands and dashboards connected to one node.
pub const CLIENTS: usize = 64;
/// Sessions that a node carries.
pub const SESSIONS: usize = 256;
/// Legacy editors that a node remembers.
pub const LEGACY_NAMES: usize = 1024;
/// Entries in one list of a report.
pub const REPORT_ENTRIES: usize = 1000;
/// Different errors listed for one editor's play.
pub const ERRORS: usize = 16;
/// Bytes listed of an error's or a verdict's text. The log has more.
pub const ERROR_BYTES: usize = 1024;
/// Callers listed of an error.
pub const CALLERS: usize = 16;
/// Leaks, or other findings of one sort, listed for one editor's play.
pub const INCIDENTS: usize = 16;
/// Plays whose leaks are remembered for one editor.
pub const LEAK_HISTORY: usize = 32;
/// Log lines kept for one editor.
pub const LOG_LINES: usize = 10_000;
/// Watched keys of one editor.
pub const VALUES: usize = 64;
/// Bytes of JSON shown of a watched value.
pub const VALUE_BYTES: usize = 1024;
/// Checked keys in one play.
pub const CHECK_KEYS: usize = 256;
/// The latest ticks of each key that wait to be compared.
pub const CHECK_TICKS: usize = 4096;
/// Bytes of JSON kept of a checked value. A longer one is compared by its hash.
pub const CHECK_BYTES: usize = 16 << 10;
/// Files that are compared in one project.
pub const FILES: usize = 200_000;
/// Differing files that are named for one editor.
pub const DIFFERS: usize = 32;
/// Tags of one editor.
pub const TAGS: usize = 32;
/// Machines that the user has chosen to follow, or never to.
pub const CONSENTS: usize = 256;
/// Frames in one step.
pub const STEP_FRAMES: u64 = 100_000;
/// Commands that drive games at once, on one node.
pub const DRIVE_COMMANDS: usize = 128;
/// Bytes of JSON in a game's answer to one of them. More is replaced by its start and its hash.
pub const ANSWER_BYTES: usize = 900 << 10;
/// Bytes in a picture of a game.
pub const PICTURE_BYTES: usize = 32 << 20;
/// Bytes that one `type` types.
pub const TYPED_BYTES: usize = 4096;
/// Commands in a scenario.
pub const SCENARIO_LINES: usize = 10_000;
/// Targets of one play that are remembered as having been there.
pub const SEEN_TARGETS: usize = 4096;
/// The longest that a node waits for a start, or before it follows.
pub const LONGEST_WAIT: std::time::Duration = std::time::Duration::from_secs(600);
/// Servers that a game can ask for by name.
pub const NAMED_SERVERS: usize = 16;
/// Machines that one node has invited.
pub const INVITATIONS: usize = 32;
/// Files that are sent to a joined machine.
pub const SENT_FILES: usize = 500_000;
/// Bytes in all of those.
pub const SENT_BYTES: u64 = 100_000_000_000;
/// Bytes in the path of one, within its game.
pub const SENT_PATH_BYTES: usize = 1024;

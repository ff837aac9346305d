//! A private LAN for each test, and the nodes, editors and terminals on it.
//!
//! ```ignore
//! #[test]
//! fn play_crosses_the_lan() {
//!     lab(2, |lab| {
//!         lab.nodes(&[]);
//!         let (ours, theirs) = (lab.host(1).editor("Game"), lab.host(2).editor("Game"));
//!         ours.press(Action::Play);
//!         theirs.wait_for(EditorState::Playing);
//!     });
//! }
//! ```
//!
//! Whatever a test starts runs until the test ends, whether or not its handle is kept. A test
//! that fails prints the end of every process's output. `PLAYSYNC_BIN` names a binary to test
//! in place of the one that cargo built.
#![allow(dead_code, unused_imports, reason = "which helpers are used depends on the features")]

mod api;
mod avahi;
mod editor;
mod host;
mod isolation;
mod lan;
mod legacy_editor;
mod node;
mod process;
mod script;
mod skip;
mod terminal;
mod tests;
mod unity;
mod wait;

pub(crate) use playsync_protocol::status::{EditorStatus, Link, Status, Transport};
pub(crate) use playsync_protocol::{Action, EditorState, SessionState};
pub(crate) use serde_json::{Value, json};

pub(crate) use self::api::Api;
pub(crate) use self::editor::Editor;
pub(crate) use self::host::{Host, StatusExt, binary};
pub(crate) use self::isolation::lab;
pub(crate) use self::lan::{Lab, accept_each_other, wait_linked};
pub(crate) use self::legacy_editor::LegacyEditor;
pub(crate) use self::node::Node;
pub(crate) use self::process::{Finished, Process, Signal};
pub(crate) use self::skip::skip;
pub(crate) use self::terminal::Terminal;
pub(crate) use self::unity::Unity;
pub(crate) use self::wait::{DEADLINE, stays, wait, wait_until, wait_within};

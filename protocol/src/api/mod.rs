//! The local API: JSON-RPC 2.0, one message a line, over TCP on 127.0.0.1.

mod editor;
mod hello;
mod lead;
mod lines;
mod playtest;
mod rpc;

pub use editor::{By, ByeReason, Ended, Notice, Request, StateReport};
pub use hello::{Capability, EditorProfile, Follow, Hello, NodeFile, VERSION, Welcome};
pub use lead::{Lead, Led, Subscribe};
pub use lines::{LineBuffer, LineTooLong};
pub use playtest::{Playtest, Server, Tile};
pub use rpc::{Answer, Message, RpcError};

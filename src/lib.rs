//! Makes game editors on a network play, pause, step and stop as one.
//!
//! This crate is the `playsync` command, and the node as a library:
//!
//! ```no_run
//! let mut settings = playsync::Settings::load("/tmp/playsync-home")?;
//! settings.session = Some("Racer".to_owned());
//! let node = playsync::Node::start(settings)?;
//! // Editors and commands that use this home now reach the node.
//! node.stop();
//! # Ok::<(), playsync::Error>(())
//! ```
//!
//! Everything else goes through the local API, whose types are in `playsync-protocol`.

#[doc(hidden)]
pub mod cli;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;

mod address;
mod client;
mod clone;
mod disk;
mod engines;
mod error;
mod install;
mod node;
mod process;
mod project;
mod recordings;
mod report;
mod scenario;
mod settings;
mod sync;
mod text_file;
mod transfer;

pub use error::Error;
pub use node::Node;
pub use settings::Settings;

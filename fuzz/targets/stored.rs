//! The files that a node writes: each input is read as every one of them.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use playsync::fuzzing;
use playsync_certs::Identity;
use playsync_certs::team::Team;
use playsync_fuzz::{Home, Node, assert_is_text};
use playsync_node::session::{Connection, PersistedState};
use playsync_protocol::NodeId;

/// The owner of the golden `trust.json`.
static OWNER: LazyLock<NodeId> = LazyLock::new(|| Identity::from_seed([1; 32]).id());

const OTHERS: [fuzzing::Reader; 3] =
    [(Identity::FILE, identity), (Team::FILE, team), ("state.json", state)];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for (name, read) in OTHERS.into_iter().chain(fuzzing::STORED) {
        let home = Home::with(name, input);
        if let Err(message) = read(home.path()) {
            assert_is_text(&message);
            assert!(message.contains(name) && message.len() < 1024, "{message}");
            assert!(home.still_holds(input), "{name} was refused, and lost");
        }
    }
});

fn identity(home: &Path) -> Result<(), String> {
    let identity = Identity::load_or_create(home).map_err(|error| error.to_string())?;
    assert!(identity.public_key().verify(b"word", &identity.sign(b"word")));
    Ok(())
}

fn team(home: &Path) -> Result<(), String> {
    let loaded = Team::load(home, *OWNER);
    let saved = Team::new(*OWNER).save(home);
    assert_eq!(saved.is_ok(), loaded.is_ok(), "only a file that can be loaded is replaced");
    let team = loaded.map_err(|error| error.to_string())?;
    assert_eq!(Team::load(home, *OWNER).ok(), Some(team));
    Ok(())
}

/// A node starts from it, and the editor of the golden `state.json` comes back.
fn state(home: &Path) -> Result<(), String> {
    let memory = fuzzing::recall(home)?;
    if memory != PersistedState::default() {
        let mut node = Node::new(b"", memory);
        node.attach(Connection(0));
        node.finish();
    }
    Ok(())
}

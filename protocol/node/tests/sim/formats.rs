//! What earlier releases stored and printed. These files are never edited: a new format gets a new one.

use playsync_protocol::Action::Pause;
use playsync_protocol::api::Notice;
use serde_json::{Value, json};

use crate::world::{World, secs, step, together};

const STATE: &str = include_str!("../golden/state-1.json");
const STATUS: &str = include_str!("../golden/status-1.json");

/// The run that the golden files come from.
fn scenario() -> World {
    let mut world = World::with(0, 2, |_, config| config.legacy = false).accepting();
    world.open_everywhere();
    world.restart(1);
    world.run(secs(1));
    world.lead(1, together());
    let report = json!({
        "leaks": [{"category": "texture", "count": 3, "detail": "main.rs:7"}],
        "refused": [{"name": "audio", "reason": "no device"}],
        "unsupported": ["Socket"],
        "ordering": ["ai runs after net, which nobody provides"],
        "declared": {"running": ["physics"], "missing": [{"name": "ai", "needs": ["net"]}]},
    });
    world.with_editor(1, |editor, _| editor.notify(Notice::parse("report", report).unwrap()));
    world.lead(1, Pause);
    world.lead(1, step(5));
    world
}

/// Whether `new` has every key of `old`, with a value of the same kind.
fn keeps_the_shape(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps_the_shape(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len()
                && old.iter().zip(new).all(|(old, new)| keeps_the_shape(old, new))
        }
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

#[test]
fn the_first_releases_state_opens_whole() {
    let memory: playsync_node::session::PersistedState = serde_json::from_str(STATE).unwrap();
    assert_eq!(json!(memory), serde_json::from_str::<Value>(STATE).unwrap());
    let mut world = World::new(1);
    world.kill(0);
    world.nodes[0].state = memory;
    world.start(0);
    world.open_everywhere();
    assert!(world.row(0, 0).member);
}

#[test]
fn the_status_document_keeps_the_first_releases_keys() {
    let mut status = scenario().status(0);
    // The golden document has none.
    status.peers.clear();
    let status = json!(status);
    assert!(keeps_the_shape(&serde_json::from_str(STATUS).unwrap(), &status), "{status:#}");
}

//! A word that a later release adds costs a reader that one value, and never the rest.
//! A command with such a word is refused, since it cannot be carried out.

use playsync_node::supervisor::ladder::Unsaved;
use playsync_node::wire::Envelope;
use playsync_protocol::api::{ByeReason, Hello, Lead, Notice};
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::status::Status;
use playsync_protocol::{Action, EditorState};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::liars::{LIAR, intent, tell};
use crate::world::{World, node_id, secs};

const LATER: &str = "a word from a later release";

fn row() -> Value {
    json!({
        "id": format!("{}-1", node_id(LIAR).short()), "name": "Game", "session": "default",
        "transport": LATER, "state": LATER, "stop_method": LATER, "can": ["step", LATER],
        "progress": {"command": "1", "outcome": LATER}, "errors": [{"kind": LATER, "text": "oh"}],
    })
}

/// `json` as this release understands it.
fn reread<T: DeserializeOwned + Serialize>(json: Value) -> Value {
    json!(serde_json::from_value::<T>(json).unwrap())
}

#[test]
fn a_status_document_is_read_whole() {
    let status = reread::<Status>(json!({
        "node": {"name": "desk", "mode": LATER},
        "session": {"state": LATER},
        "peers": [{"link": LATER, "trust": LATER}],
        "editors": [row()],
    }));
    let keys =
        ["/node/mode", "/session/state", "/peers/0/link", "/peers/0/trust"].map(str::to_owned);
    let row_keys =
        ["transport", "state", "stop_method", "can/1"].map(|key| format!("/editors/0/{key}"));
    for key in keys.iter().chain(&row_keys) {
        assert_eq!(status.pointer(key).unwrap(), "unknown", "{key}");
    }
    assert_eq!([&status["node"]["name"], &status["editors"][0]["can"][0]], ["desk", "step"]);
}

#[test]
fn every_event_is_read_whole() {
    let fields = json!({
        "time_ms": 1, "id": node_id(1), "by": node_id(1), "name": "Game", "session": "Racer",
        "source": "desk", "reason": "why", "text": "oh",
        "action": LATER, "state": LATER, "stop_method": LATER, "link": LATER, "kind": LATER,
    });
    let sentence = |kind: &str| {
        let mut event = fields.clone();
        event["event"] = json!(kind);
        serde_json::from_value::<Event>(event).unwrap().kind.to_string()
    };
    assert_eq!(sentence("session"), "unknown in Racer, from desk");
    assert_eq!(sentence("editor"), "Game is unknown: why");
    assert_eq!(sentence("stopped"), "Game was stopped by unknown: why");
    assert_eq!(sentence("peer"), "node Game is unknown");
    assert_eq!(sentence("error"), "Game has a logged error: oh");
    assert_eq!(sentence(LATER), EventKind::Unknown.to_string());
}

#[test]
fn what_a_bridge_says_is_read_whole() {
    assert_eq!(reread::<Hello>(json!({"can": [LATER, "hold"]}))["can"], json!(["unknown", "hold"]));
    let bye = Notice::parse("bye", json!({"reason": LATER})).unwrap();
    assert_eq!(bye, Notice::Bye { reason: ByeReason::Unknown });
    let state =
        reread::<Notice>(json!({"method": "state", "params": {"state": "paused", "by": LATER}}));
    assert_eq!(state["params"], json!({"state": "paused", "by": "other"}));
}

#[test]
fn a_command_that_is_not_understood_is_refused_and_moves_nobody() {
    let refusal = serde_json::from_value::<Lead>(json!({"action": LATER})).unwrap_err();
    assert!(refusal.to_string().contains("expected one of `play`"), "{refusal}");
    assert!(serde_json::from_value::<Unsaved>(json!(LATER)).is_err());

    let mut world = World::new(1);
    world.open_everywhere();
    assert!(!tell(&mut world, 0, &Envelope::seal(&intent(1, Action::Unknown))));
    world.run(secs(1));
    assert_eq!(world.states(), [EditorState::Editing]);
}

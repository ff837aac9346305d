//! Status documents to look at. An editor's id is its name, unless a test says otherwise.

use playsync_protocol::NodeId;
use serde_json::{Value, json};

use super::{User, merge};
use crate::{Member, Options, Update};

pub(super) fn node(number: u8) -> NodeId {
    NodeId::from_bytes([number.wrapping_mul(0x11); 16])
}

pub(super) fn editor(name: &str, on: u8, keys: Value) -> Value {
    let mut editor = json!({
        "id": name, "name": name, "node": node(on), "session": "arena", "member": true,
        "transport": if on == 1 { "local" } else { "quic" }, "state": "editing",
        "can": ["pause", "step", "hold", "quit"],
    });
    merge(&mut editor, keys);
    editor
}

pub(super) fn peer(name: &str, number: u8) -> Value {
    json!({
        "id": node(number), "name": name, "address": format!("192.168.1.{number}:8053"),
        "rtt_ms": f64::from(number) * 0.4, "version": "0.1.0",
    })
}

pub(super) fn empty() -> Value {
    json!({
        "schema": 1,
        "node": {"id": node(1), "name": "desk", "mode": "lan", "port": 8053, "version": "0.1.0"},
        "session": {"name": "arena", "state": "editing"},
        "sessions": [{"name": "arena", "state": "editing"}],
    })
}

/// Three machines, and three editors that are all well.
pub(super) fn quiet() -> Value {
    let mut status = empty();
    status["peers"] = json!([peer("laptop", 2), peer("tower", 3)]);
    status["editors"] = json!([
        editor("host", 1, json!({"role": "server", "managed": true})),
        editor("client-1", 2, json!({})),
        editor("client-2", 3, json!({})),
    ]);
    status
}

/// Half a minute into a play in which everything that can go wrong has.
pub(super) fn troubled(options: Options) -> User {
    let mut user = User::new(options, quiet());
    let enter = |user: &mut User, id, state, keys| {
        user.event(json!({"event": "editor", "id": id, "name": id, "state": state}));
        user.edit(id, json!({"state": state})).edit(id, keys);
    };
    user.change(|status| {
        let editors = status["editors"].as_array_mut().unwrap();
        editors.push(editor("bot", 3, json!({"managed": true})));
        editors.push(editor("kart", 2, json!({"session": "racer"})));
        let legacy = json!({"node": null, "transport": "legacy", "address": "192.168.1.9:8052"});
        editors.push(editor(r"C:\Work\Game", 0, legacy));
        status["sessions"].as_array_mut().unwrap().push(json!({"name": "racer"}));
        status["rejected"] = json!([
            {"source": "192.168.1.66:8053", "count": 3,
             "reason": "other mode: that node is secure; start this one with --secure and pair them"},
            {"source": "192.168.1.7:8052", "count": 140_000, "reason": "malformed datagram"},
        ]);
    });
    user.wait(3).event(json!({
        "event": "session", "session": "arena", "action": "play", "state": "playing",
        "by": node(2), "source": "client-1",
    }));
    user.change(|status| merge(&mut status["session"], json!({"state": "playing", "by": node(2)})));
    for id in ["host", "client-1", "client-2", "bot"] {
        enter(&mut user, id, "entering", json!({}));
    }
    let clean = json!({"frame": 1260, "enter_ms": 850, "leaks": [], "refused": []});
    enter(user.wait(1), "host", "playing", clean);
    enter(user.wait(1), "client-1", "playing", findings());
    enter(&mut user, "bot", "playing", json!({}));
    enter(user.wait(6), "client-2", "playing", json!({"frame": 412, "enter_ms": 8200}));
    user.change(|status| status["peers"][1]["rtt_ms"] = json!(14.0));
    let killed = json!({"stop_method": "ForceKill", "stop_reason": "no answer in 5 s"});
    enter(user.wait(3), "bot", "stopped", killed);
    user.change(|status| status["peers"][1]["rtt_ms"] = json!(1.2));
    enter(user.wait(2), "client-2", "frozen", json!({"reason": "no answer for 10 s"}));
    user.log("host", "info", "listening on port 7777");
    user.wait(1).log("client-1", "warning", "texture hero.png is not a power of two");
    user.log("kart", "info", "a line from another session");
    user.log("host", "error", &format!("lost a player at {}", "Arena.Net.Tick() <- ".repeat(5)));
    user.wait(5);
    user
}

/// A play with values, gauges, a bad network, a desync and a file that differs.
pub(super) fn look_inside(user: &mut User) {
    let games = [("host", 100, 4.5), ("client-1", 100, 4.5), ("client-2", 85, 4.25)];
    for (id, health, x) in games {
        let values = json!({"health": health, "ball": [x, 2.0], "map": "dunes"});
        user.edit(id, json!({"state": "playing", "frame": 1260, "values": values}));
        user.edit(id, json!({"values_frame": 1260, "fps": 60.0, "memory_mb": 412.0, "cpu": 23.0}));
    }
    let network = json!({"delay_ms": 100.0, "packets": 2400, "bytes": 96_000});
    user.edit(
        "client-1",
        json!({"network": network, "suspects": [{"category": "Mesh", "count": 6}]}),
    );
    user.edit("client-2", json!({"differs": ["player.gd", "arena.tscn"]}));
    let side =
        |name: &str, x: f64| json!({"editor": name, "name": name, "value": {"at": [x, 2.0]}});
    let sides = [side("host", 1.5), side("client-1", 1.5), side("client-2", 1.25)];
    let desync = json!({"key": "ball", "tick": 312, "part": "/at/0", "values": sides});
    let checks = json!({"compared": 2518, "alone": 2, "dropped": 0});
    let session = json!({"state": "playing", "desync": desync, "checks": checks});
    user.change(|status| merge(&mut status["session"], session));
}

/// `desk` admitted `laptop`, and that admitted `tower` and a machine that is offline.
pub(super) fn team() -> User {
    let mut user = User::of(quiet());
    user.change(|status| {
        status["node"]["mode"] = json!("secure");
        for index in 0..2 {
            status["peers"][index]["trust"] = json!("paired");
        }
    });
    user.receive(Update::Team(vec![
        Member::new(node(1), "desk", None),
        Member::new(node(2), "laptop", Some(node(1))),
        Member::new(node(3), "tower", Some(node(2))),
        Member::new(node(4), "travel", Some(node(2))),
    ]));
    user
}

fn findings() -> Value {
    json!({
        "frame": 1198, "enter_ms": 1900, "unsaved": true, "engine": "unity", "pid": 4711,
        "project": "/games/arena", "scene": "Assets/Arena.unity", "revision": "3f9c2ab",
        "leaks": [
            {"category": "Texture", "count": 3, "detail": "Assets/Hud.cs:88"},
            {"category": "subscription", "count": 1},
        ],
        "leak_history": [0, 0, 1, 2, 4],
        "refused": [{"name": "audio", "reason": "no output device"}],
        "ordering": ["hud runs after physics, which is absent"],
        "unsupported": ["NativeSocket"],
        "declared": {"running": ["input", "hud"], "missing": [{"name": "voice", "needs": ["audio"]}]},
        "dropped": {"logs": 120},
        "stop_method": "Quit", "stop_reason": "it exited when asked",
    })
}

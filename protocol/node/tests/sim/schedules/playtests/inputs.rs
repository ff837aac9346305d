//! No input stays held once its command has ended, or its node or its user's game is gone.

use playsync_node::session::Connection;
use serde_json::json;

use crate::world::{World, ms};

#[derive(Default)]
pub(super) struct Drivers {
    /// Commands that go on until they are killed, with their nodes and the runs of those.
    endless: Vec<(usize, u32, Connection)>,
    /// The editor in whose game the user holds a key.
    hand: Option<usize>,
}

/// What `hold` holds from `node`, which only its death may be counted on to release.
fn key_of(world: &World, node: usize) -> String {
    format!("node{node}-run{}", world.nodes[node].runs)
}

impl Drivers {
    pub(super) fn drive(&mut self, world: &mut World, node: usize) {
        let own = format!("e{node}");
        let anyone = format!("e{}", world.rng.usize(..world.nodes.len()));
        let whos = ["all", "player", &own, &anyone, &anyone];
        let mut command = match world.rng.u8(..7) {
            0 | 1 => json!({"do": "press", "input": "jump", "for_ms": world.rng.u64(1..3000)}),
            2 => json!({"do": "press", "input": "duck", "for_ms": 600_000}),
            3 => json!({"do": "monkey", "seed": 1, "inputs": ["a", "b"], "for_ms": 1000}),
            4 => json!({"do": "monkey", "seed": 2, "inputs": ["c", "d"], "for_ms": 600_000}),
            5 => json!({"do": "hold", "input": key_of(world, node)}),
            _ => json!({"do": "mirror", "who": ""}),
        };
        if command["who"].is_null() {
            command["who"] = json!(whos[world.rng.usize(..whos.len())]);
        }
        command["within_ms"] = json!(1000);
        let is_endless = command["for_ms"] == 600_000;
        let connection = world.command(node, "drive", command);
        self.endless.extend(is_endless.then_some((node, world.nodes[node].runs, connection)));
    }

    pub(super) fn kill_one(&mut self, world: &mut World) {
        if let Some((node, run, connection)) = self.endless.pop()
            && world.nodes[node].runs == run
        {
            world.kill_command(node, connection);
        }
    }

    /// Mirrors a game and presses a key in it, or lets go of that key.
    pub(super) fn use_hands(&mut self, world: &mut World) {
        let mut act = "release";
        let editor = self.hand.take().unwrap_or_else(|| {
            act = "hold";
            *self.hand.insert(world.rng.usize(..world.editors.len()))
        });
        let node = world.editors[editor].node;
        if act == "hold" && world.nodes[node].is_awake() {
            let who = &world.editors[editor].profile.name;
            world.command(node, "drive", json!({"do": "mirror", "who": who, "within_ms": 1000}));
            world.run(ms(300));
        }
        world.trace(format_args!("a hand does {act} in editor {editor}"));
        let input = json!({"kind": "key", "name": "W"});
        world.say(editor, "hand", json!({"act": {"do": act, "input": input}}));
    }

    pub(super) fn let_go(&mut self, world: &mut World) {
        while !self.endless.is_empty() {
            self.kill_one(world);
        }
        if self.hand.is_some() {
            self.use_hands(world);
        }
    }

    pub(super) fn check(&self, world: &World) {
        let meant: Vec<_> = (0..world.nodes.len()).map(|node| key_of(world, node)).collect();
        for (number, editor) in world.editors.iter().enumerate() {
            for input in &editor.game.as_ref().unwrap().held {
                assert!(meant.contains(input), "{input} stays held in editor {number}");
            }
        }
    }
}

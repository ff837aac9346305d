//! A node that has joined peer 1 and invited peer 2. Peer 3 is only paired. A source's id is its
//! number in every byte; source 0 is taken as 4.
//!
//! | Verb | Meaning |
//! |---|---|
//! | `=`, `!` | the peer links, or says goodbye |
//! | `m` | it sends a wish, an offer or a farewell, which is given as JSON |
//! | `r` | the driver has read the project's files, with this ticket |
//! | `sN` | it ends a sync: well, cut, stale or failed, for N from 0 to 3 |
//! | `g` | it has found this version of Godot |
//! | `c` | it has deleted the received files |

#![no_main]

use playsync_fuzz::{Node, steps};
use playsync_node::joins::{Input, Listed, SyncError, Synced};
use playsync_node::node;
use playsync_node::supervisor::project::{Entry, Instance, Project};
use playsync_protocol::NodeId;
use serde_json::{Value, json};

const FILE: &str = "/game/playsync.toml";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut node = start(input);
    let mut links = [None; 4];
    for step in steps(input) {
        let number = [4, 1, 2, 3][usize::from(step.source)];
        let link = &mut links[usize::from(step.source)];
        let text = String::from_utf8_lossy(&step.bytes).into_owned();
        let mut tell = |news| node.handle(node::Input::Transfer(news));
        match (step.verb, *link) {
            (b'r', _) => tell(Input::Listed("guest".into(), step.number(), Ok(Listed::default()))),
            (b's', _) => tell(Input::Synced(match step.number::<u8>() % 4 {
                0 => Ok(Synced::default()),
                1 => Err(SyncError::Cut),
                2 => Err(SyncError::Stale(text)),
                _ => Err(SyncError::Failed(text)),
            })),
            (b'g', _) => tell(Input::Engine(Ok(text))),
            (b'c', _) => tell(Input::Cleared(Ok(()))),
            (b'=', _) => {
                node.unlink(link.take());
                *link = node.link(number);
            }
            (b'!', _) => node.unlink(link.take()),
            (b'm', Some(link)) => node.send(link, message(&text)),
            _ => node.take(&step),
        }
        node.advance();
        let status = node.status();
        assert!(status.invited.iter().all(|join| join.node == id(2)), "{:?}", status.invited);
        assert!(status.joined.iter().all(|join| join.node == id(1)), "{:?}", status.joined);
        let mut inviters = status.editors.iter().filter_map(|row| row.inviter);
        assert!(inviters.all(|inviter| inviter == id(1)), "it runs a stranger's players");
        assert!(node.served.iter().all(|link| Some(*link) == links[2]), "a stranger gets files");
    }
    for link in links {
        node.unlink(link);
    }
    node.finish();
});

fn id(number: u8) -> NodeId {
    NodeId::from_bytes([number; 16])
}

fn start(input: &[u8]) -> Node {
    let machine = |number| json!({"id": id(number), "name": "peer"});
    let state = json!({
        "joined": {"machine": machine(1), "seats": {"players": 1}, "env": {}},
        "invited": [{"machine": machine(2), "project": FILE}],
    });
    let entry = Entry { name: "guest".into(), count: 1, player: true, ..Entry::default() };
    let instances = vec![Instance::new(entry, 1)];
    let project = Project { file: FILE.into(), instances, ..Project::default() };
    Node::with_project(input, serde_json::from_value(state).unwrap(), Some(project))
}

/// Mutation alone would seldom get the lengths in MessagePack right.
fn message(json: &str) -> Vec<u8> {
    let message: Value = serde_json::from_str(json).unwrap_or_default();
    [vec![208, 0], rmp_serde::to_vec(&message).unwrap()].concat()
}

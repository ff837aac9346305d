//! Each limit at its edge and at ten times it, and floods, against a node with capped memory.

use std::net::UdpSocket;

use playsync_protocol::limits::{EDITORS, LEGACY_NAMES, MESSAGE_BYTES, NAME_BYTES, REPORT_ENTRIES};

use crate::harness::*;

/// Starts a node that dies if its heap and stacks pass 128 MiB.
fn capped_node(host: &Host) -> Node {
    let node = host.node(&[]);
    host.sh(&format!("prlimit --pid {} --data={}", node.pid(), 128 << 20));
    node
}

fn hello(name: &str, instance: usize) -> Value {
    json!({"name": name, "instance": instance.to_string(), "state": "editing"})
}

#[track_caller]
fn assert_served(host: &Host, editor: &Editor) {
    for (action, state) in [("play", EditorState::Playing), ("stop", EditorState::Editing)] {
        host.ok(&[action]);
        editor.wait_for(state);
    }
}

#[test]
fn a_name_past_the_limit_is_refused() {
    lab(1, |lab| {
        let host = lab.host(1);
        capped_node(&host);
        let mut api = host.connect();
        for length in [NAME_BYTES + 1, 10 * NAME_BYTES] {
            let name = "n".repeat(length);
            assert!(
                api.hello(hello(&name, 0)).unwrap_err().to_string().contains("shorten it to 128")
            );
            host.user("b")
                .run(&["node", "--name", &name])
                .expect_code(2)
                .expect_text("shorten it to 128");
        }
        api.hello(hello(&"n".repeat(NAME_BYTES), 0)).unwrap();
    });
}

#[test]
fn a_line_past_the_limit_ends_its_connection_alone() {
    lab(1, |lab| {
        let host = lab.host(1);
        capped_node(&host);
        let line = |length: usize| {
            let request = r#"{"id":1,"method":"status"}"#;
            format!("{request}{}\n", " ".repeat(length - request.len()))
        };
        let mut api = host.client();
        api.send_bytes(line(MESSAGE_BYTES).as_bytes()).unwrap();
        assert_eq!(api.receive().unwrap()["result"]["schema"], 1);
        for length in [MESSAGE_BYTES + 1, 10 * MESSAGE_BYTES] {
            let mut greedy = host.client();
            let _ = greedy.send_bytes(line(length).as_bytes());
            assert!(
                std::iter::from_fn(|| greedy.receive())
                    .all(|answer| answer.get("result").is_none())
            );
        }
        let rejected = &api.call("status", json!({})).unwrap()["rejected"][0];
        assert!(
            rejected["count"] == 2 && rejected["reason"].to_string().contains("1 MiB"),
            "{rejected}"
        );
    });
}

#[test]
fn editors_past_the_limit_are_refused_until_one_leaves() {
    lab(2, |lab| {
        let host = lab.host(1);
        capped_node(&host);
        lab.host(2).node(&[]);
        let attach = |instance| {
            let mut api = host.connect();
            api.hello(hello("Game", instance)).map(|_| api)
        };
        // All connect before any speaks, as they may when their node has restarted.
        let mut editors: Vec<_> = (0..EDITORS).map(|_| host.connect()).collect();
        for (instance, api) in editors.iter_mut().enumerate() {
            api.hello(hello("Game", instance)).unwrap();
        }
        for instance in EDITORS..10 * EDITORS {
            assert!(attach(instance).err().unwrap().to_string().contains("has 64 editors already"));
        }
        editors.pop();
        wait("a place", || attach(9999).map_err(|error| error.to_string()));
        lab.host(2).wait_status("all of them", |status| status.editors.len() == EDITORS);
    });
}

#[test]
fn a_long_report_reaches_other_nodes_with_a_count_of_what_was_dropped() {
    lab(2, |lab| {
        capped_node(&lab.host(1));
        capped_node(&lab.host(2));
        let editor = lab.host(1).editor("Game");
        for entries in [REPORT_ENTRIES, REPORT_ENTRIES + 1, 10 * REPORT_ENTRIES] {
            editor.notify(
                "report",
                json!({"leaks": vec![json!({"category": "a", "count": 1}); entries]}),
            );
            let dropped = Some((entries - REPORT_ENTRIES) as u64).filter(|&count| count > 0);
            lab.host(2).wait_status("the report", |status| {
                status.named("Game").is_some_and(|row| {
                    row.report.leaked() == Some(1000)
                        && row.dropped.get("leaks").copied() == dropped
                })
            });
        }
        // Each list can fill a line by itself, and all of them must still fit one frame.
        let long = vec!["\u{1}".repeat(150); REPORT_ENTRIES];
        for report in [
            json!({"unsupported": long}),
            json!({"ordering": long}),
            json!({"declared": {"running": long}}),
        ] {
            editor.notify("report", report);
        }
        lab.host(2)
            .wait_status("all three", |status| status.editors[0].dropped.contains_key("declared"));
    });
}

#[test]
fn floods_of_datagrams_and_names_leave_the_log_short_and_editors_served() {
    lab(2, |lab| {
        let host = lab.host(1);
        let node = capped_node(&host);
        let editor = host.editor("Game");
        let socket = lab.host(2).within(|| UdpSocket::bind("0.0.0.0:0").unwrap());
        let mut client = host.client();
        for number in 0..10 * LEGACY_NAMES {
            for text in [format!("{number}:EnteredEditMode"), format!("junk {number}")] {
                socket.send_to(text.as_bytes(), (host.address(), 8052)).unwrap();
            }
            if number % 50 == 0 {
                // Paces the flood, which the kernel would otherwise drop.
                client.call("nothing", json!({})).unwrap_err();
            }
        }
        assert_served(&host, &editor);
        let status = host.status();
        assert_eq!((status.editors.len(), status.rejected.len()), (1 + LEGACY_NAMES, 2));
        node.wait_line("too many events to log");
    });
}

#[test]
fn idle_connections_and_a_stalled_subscriber_slow_nobody_else() {
    lab(1, |lab| {
        let host = lab.host(1);
        capped_node(&host);
        let mut stalled = host.client();
        stalled.call("subscribe", json!({"status": true, "logs": true})).unwrap();
        let _idle: Vec<_> = (0..600).map(|_| host.connect()).collect();

        let editor = host.editor("Game");
        let text = "x".repeat(2000);
        for _ in 0..10_000 {
            editor.notify("log", json!({"level": "info", "text": text}));
        }
        assert_served(&host, &editor);
        let is_told =
            |message: &Value| message["params"]["text"].to_string().contains("events were dropped");
        let mut messages = std::iter::from_fn(|| {
            editor.notify("log", json!({"text": "more"}));
            stalled.receive()
        });
        assert!(messages.by_ref().take(20_000).any(|message| is_told(&message)));
    });
}

#[test]
fn clients_past_the_limit_are_refused_and_editors_are_not() {
    lab(1, |lab| {
        let host = lab.host(1);
        capped_node(&host);
        let _clients: Vec<_> = (0..64).map(|_| host.client()).collect();
        host.run(&["status"]).expect_code(1).expect_text("close some dashboards");
        host.connect().hello(hello("Game", 0)).unwrap();
    });
}

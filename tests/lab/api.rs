//! The local API as a script, or a stranger, meets it.

use std::os::unix::fs::PermissionsExt;

use crate::harness::*;

const MANUAL: &str = include_str!("../../docs/reference/local-api.md");

#[test]
fn nothing_is_served_before_a_valid_token() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let editor = host.editor("Game");
        let mode = host.home().join("node.json").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
        let play = json!({"id": 1, "method": "lead", "params": {"action": "play"}});
        for first in [
            play.to_string(),
            json!({"id": 1, "method": "hello", "params": {"client": true, "token": ""}}).to_string(),
            json!({"id": 1, "method": "hello", "params": {"client": true, "token": "0".repeat(32)}}).to_string(),
            "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n\r".to_owned(),
        ] {
            let mut stranger = host.connect();
            stranger.send_bytes(format!("{first}\n{play}\n").as_bytes()).unwrap();
            let answers: Vec<_> = std::iter::from_fn(|| stranger.receive()).collect();
            assert!(answers.len() <= 1 && answers.iter().all(|answer| answer.get("result").is_none()));
        }
        let status = host.wait_status("four rejections", |status| {
            status.rejected.iter().map(|row| row.count).sum::<u64>() == 4
        });
        assert_eq!((status.session.by, editor.methods().len()), (None, 0));
    });
}

#[test]
fn mistakes_are_answered_with_their_cause_and_the_connection_lives_on() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let mut api = host.connect();
        for (hello, cause) in [
            (json!({"instance": "1", "state": "editing"}), "name must not be empty"),
            (json!({"name": "a", "state": "editing"}), "instance must not be empty"),
            (json!({"name": "a", "instance": "1"}), "state must be editing"),
            (json!({"name": "a", "instance": "1", "state": "crashed"}), "state must be editing"),
        ] {
            assert!(
                api.hello(hello).unwrap_err()["message"].as_str().unwrap().contains(cause),
                "{cause}"
            );
        }
        let hello = json!({"name": "a", "instance": "1", "state": "editing", "pid": 7.0, "can": ["fly"], "new": 1, "tags": null});
        assert_eq!(api.hello(hello).unwrap()["api"], 1);

        api.send_bytes(b"{not json\n").unwrap();
        assert_eq!(api.receive().unwrap()["error"]["code"], -32700);
        assert_eq!(api.call("dance", json!({})).unwrap_err()["code"], -32601);
        for params in
            [json!({"action": "dance"}), json!({"action": "step", "frames": 0}), json!([])]
        {
            assert_eq!(api.call("lead", params).unwrap_err()["code"], -32602);
        }
        api.notify("state", json!({"state": 5}));
        api.notify("state", json!({"state": "paused", "frame": 12.0}));
        let status = api.call("status", json!({})).unwrap();
        assert_eq!(
            (&status["editors"][0]["state"], &status["editors"][0]["frame"]),
            (&json!("paused"), &json!(12))
        );
        assert!(status["rejected"].to_string().contains("state ignored"));
    });
}

#[test]
fn a_repeated_instance_replaces_its_old_connection_and_settings() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let mut old = host.connect();
        let mut new = host.connect();
        let first = old
            .hello(json!({"name": "old", "instance": "1", "state": "editing", "role": "server"}));
        let second = new.hello(json!({"name": "new", "instance": "1", "state": "playing"}));
        assert_eq!(first.unwrap()["id"], second.unwrap()["id"]);
        while old.receive().is_some() {}
        let status = host.status();
        let row = &status.editors[0];
        assert_eq!((status.editors.len(), row.name.as_str(), &row.role), (1, "new", &None));
        assert_eq!(
            (row.state, status.session.by),
            (EditorState::Playing, None),
            "`hello` never leads"
        );
    });
}

#[test]
fn a_report_key_replaces_its_last_value_and_an_absent_one_is_not_measured() {
    lab(2, |lab| {
        lab.colleagues(&[]);
        let editor = lab.host(2).editor("Game");
        editor.notify(
            "report",
            json!({"leaks": [{"category": "a", "count": 1}], "ordering": ["late"]}),
        );
        editor.notify("report", json!({"leaks": []}));
        lab.host(1).wait_status("both reports", |status| {
            status.named("Game").is_some_and(|editor| editor.leak_history == [1, 0])
        });
        let row = &lab.host(1).status_json()["editors"][0];
        assert_eq!(
            (&row["leaks"], &row["ordering"], &row["transport"]),
            (&json!([]), &json!(["late"]), &json!("quic"))
        );
        assert!(row.get("refused").is_none() && row.get("stop_method").is_none());
    });
}

#[test]
fn the_manuals_conversation_happens_as_written() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let mut api = host.connect();
        let token = host.node_file().unwrap().token;
        let lines = MANUAL
            .lines()
            .filter_map(|line| line.split_once(' ').filter(|parts| matches!(parts.0, "→" | "←")));
        let mut answers = 0;
        for (direction, line) in lines {
            let message: Value = serde_json::from_str(&line.replace("TOKEN", &token)).unwrap();
            if direction == "→" {
                api.send(message);
                continue;
            }
            let said = std::iter::from_fn(|| api.receive())
                .find(|message| message["method"] != "ping")
                .unwrap();
            assert!(matches(&message, &said), "the manual has {message}, the node said {said}");
            answers += 1;
        }
        assert_eq!((answers, host.wait_editor("Game", EditorState::Playing).frame), (3, Some(0)));
    });
}

/// Whether `said` is `written`, in which `…` stands for any text.
fn matches(written: &Value, said: &Value) -> bool {
    match written.as_object() {
        Some(keys) => keys.iter().all(|(key, written)| matches(written, &said[key])),
        None => written == said || written == "…" && said.is_string(),
    }
}

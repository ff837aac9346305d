//! The node's home: old files, newer files, damaged files and disks that refuse.

use std::fs;
use std::time::Duration;

use crate::harness::*;

const LAST_RUN: &str = include_str!("../golden/last-run-1.json");
const CONFIG: &str = include_str!("../golden/config-1.toml");

#[test]
fn a_second_node_on_one_home_leaves_the_first_alone() {
    lab(1, |lab| {
        let host = lab.host(1);
        let node = host.node(&["--name", "first"]);
        host.run(&["node", "--secure"]).expect_code(1).expect_text("already running");
        host.ok(&["node", "--auto"]);
        assert_eq!(
            (host.node_file().unwrap().pid, host.status().node.name),
            (node.pid(), "first".into())
        );
        assert!(fs::read_to_string(host.home().join("last-run.json")).unwrap().contains("first"));
    });
}

#[test]
fn a_node_that_a_bridge_starts_has_the_flags_of_the_last_run_or_does_not_start() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&["--secure", "--name", "kept"]).terminate().expect_code(0);
        assert!(host.node_file().is_none(), "a node that stops takes its file with it");
        let started = |expected: &str| {
            let mut node = host.node(&["--auto"]);
            let shown = &host.status_json()["node"];
            assert_eq!((&shown["name"], &shown["mode"]), (&json!(expected), &json!("secure")));
            node.terminate();
        };
        started("kept");
        host.write(".playsync/last-run.json", LAST_RUN);
        started("studio-7");
        host.write(".playsync/last-run.json", &LAST_RUN[..40]);
        host.run(&["node", "--auto"]).expect_code(1).expect_text("damaged");
    });
}

#[test]
fn the_first_releases_configuration_opens_however_it_was_saved_and_flags_override_it() {
    lab(1, |lab| {
        let host = lab.host(1);
        let windows = format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [CONFIG.into(), windows.into_bytes(), utf16] {
            host.write(".playsync/config.toml", bytes);
            let mut node = host.node(&["--session", "Other"]);
            let status = host.status_json();
            assert_eq!(
                (&status["node"]["name"], &status["node"]["mode"]),
                (&json!("Büro"), &json!("secure"))
            );
            assert_eq!(
                (&status["node"]["port"], &status["session"]["name"]),
                (&json!(9000), &json!("Other"))
            );
            node.terminate();
        }
    });
}

#[test]
fn a_mistake_in_the_configuration_starts_nothing_and_says_where_it_is() {
    lab(1, |lab| {
        let host = lab.host(1);
        for (line, advice) in [
            ("secur = true", "secure"),
            ("secure = \"yes\"", "boolean"),
            ("follow_delay = \"soon\"", "1s or 250ms"),
            ("peers = [\"a b\"]", "HOST:PORT"),
        ] {
            host.write(".playsync/config.toml", format!("name = \"pc\"\n{line}\n"));
            host.run(&["node"]).expect_code(2).expect_text("config.toml:2").expect_text(advice);
        }
    });
}

#[test]
fn a_newer_releases_state_is_refused_untouched_and_a_damaged_one_is_kept_aside() {
    lab(1, |lab| {
        let host = lab.host(1);
        let newer = r#"{"version": 2, "counters": "of another shape"}"#;
        let state = host.write(".playsync/state.json", newer);
        host.run(&["node"]).expect_code(1).expect_text("upgrade playsync");
        assert_eq!(fs::read_to_string(&state).unwrap(), newer);

        fs::write(&state, "{\"version\": 1, \"coun").unwrap();
        host.node(&[]).wait_line("state.json was damaged");
        assert_eq!(
            fs::read_to_string(host.home().join("state.json.old")).unwrap(),
            "{\"version\": 1, \"coun"
        );
    });
}

#[test]
fn a_full_or_read_only_disk_is_reported_and_editors_still_follow() {
    lab(1, |lab| {
        let host = lab.host(1);
        let home = host.home().display().to_string();
        lab.sh(&format!("mkdir -p {home}; mount -t tmpfs -o size=256k,mode=700 none {home}"));
        let mut node = host.node(&[]);
        let editor = host.editor("Game");
        let fill = format!("cat /dev/zero > {home}/filler || true");
        lab.sh(&fill);
        host.ok(&["play", "--wait"]);
        host.wait_status("a warning", |status| {
            status.warnings.concat().contains("free some space")
        });
        lab.sh(&format!("rm {home}/filler"));
        host.ok(&["stop", "--wait"]);
        host.wait_status("the warning to go", |status| status.warnings.is_empty());
        assert_eq!(editor.methods(), ["play", "stop"]);

        let id = host.id();
        node.terminate();
        lab.sh(&fill);
        host.run(&["node"]).expect_code(1).expect_text("free some space");
        lab.sh(&format!("rm {home}/filler; mount -o remount,ro {home}"));
        host.run(&["node"]).expect_code(1).expect_text("choose another --home");
        assert_eq!(host.id(), id);
    });
}

#[test]
fn a_node_killed_at_any_moment_comes_back_whole() {
    lab(2, |lab| {
        let steady = lab.host(1);
        let victim = lab.host(2);
        steady.node(&[]);
        let editor = victim.open_editor("Game", json!({}));
        let mut client = steady.client();
        let mut rng = fastrand::Rng::with_seed(1);
        for turn in 0..20 {
            // The first kills fall in its start, and the later ones among its writes.
            let mut node = victim.spawn(&["node"]);
            for _ in 0..rng.u32(1..2 + 2 * turn) {
                client
                    .call("lead", json!({"action": if rng.bool() { "play" } else { "stop" }}))
                    .unwrap();
                std::thread::sleep(Duration::from_millis(rng.u64(..15)));
            }
            assert!(!node.kill().stderr.contains("damaged"));
        }
        // The name tells this run from the last one, whose row lasts until it is found dead.
        victim.node(&["--name", "back"]);
        steady.wait_status("one row, attached", |status| {
            let is_back = status.peers.iter().any(|peer| peer.name == "back");
            is_back && status.editors.len() == 1 && status.editors[0].state.is_reported()
        });
        for (action, state) in [("stop", EditorState::Editing), ("play", EditorState::Playing)] {
            steady.ok(&[action, "--wait"]);
            assert_eq!(editor.state(), state);
        }
        assert_eq!((steady.status().peers.len(), victim.status().warnings), (1, vec![]));
    });
}

#[test]
fn a_deleted_node_file_is_written_again() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        fs::remove_file(host.home().join("node.json")).unwrap();
        host.wait_status("the node to be found again", |_| true);
    });
}

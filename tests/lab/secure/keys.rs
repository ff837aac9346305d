//! The files that hold a key and a team, and `playsync id`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{admit, listed};
use crate::harness::*;

#[test]
fn a_damaged_key_or_team_stops_the_node_and_is_kept() {
    lab(2, |lab| {
        let host = lab.host(1);
        admit(&host, &lab.host(2));
        for name in ["trust.json", "identity.json"] {
            let path = host.home().join(name);
            assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
            fs::write(&path, "{\"vers").unwrap();
            for command in [&["node", "--secure"][..], &["trust", "list"], &["pair"]] {
                host.run(command).expect_code(1).expect_text(&format!("{name} is damaged"));
            }
            assert_eq!(fs::read(path).unwrap(), b"{\"vers");
        }
        host.run(&["id"]).expect_code(1).expect_text("playsync id --new");

        let renewal = host.ok(&["id", "--new", "--json"]).json();
        assert_eq!(fs::read(renewal["kept"][0].as_str().unwrap()).unwrap(), b"{\"vers");
        host.node(&["--secure"]);
        assert_eq!(host.status_json()["node"]["id"], renewal["id"]);
    });
}

#[test]
fn a_full_disk_loses_no_member_and_a_removal_that_was_heard_still_holds() {
    lab(3, |lab| {
        let full = lab.host(1);
        let remover = lab.host(2);
        let home = full.home().display().to_string();
        lab.sh(&format!("mkdir '{home}'; mount -t tmpfs -o size=256k none '{home}'"));
        lab.team(&[]);
        let saved = || fs::read_to_string(full.home().join("trust.json")).unwrap();
        wait_until("every name to be saved", || {
            (1..=3).all(|number| saved().contains(&format!("host{number}")))
        });
        lab.sh(&format!("! cat /dev/zero > '{home}/filler'"));

        full.run(&["trust", "add", &"a".repeat(32)]).expect_code(1).expect_text("free some space");
        assert_eq!(listed(&full, "members"), ["host1", "host2", "host3"]);
        remover.ok(&["trust", "remove", "host3"]);
        full.wait_status("the removal, unsaved", |status| {
            status.linked() == 1
                && status.warnings.iter().any(|text| text.contains("not saved yet"))
        });
        fs::remove_file(full.home().join("filler")).unwrap();
        wait_until("the removal to be saved", || saved().contains("\"remove\""));
    });
}

#[test]
fn a_node_whose_disk_hangs_while_it_saves_the_team_still_follows() {
    lab(2, |lab| {
        let slow = lab.host(1);
        let other = lab.host(2);
        lab.team(&[]);
        let follower = slow.editor("Game");
        let leader = other.editor("Game");
        // Every write of the team waits for this lock.
        let hang = fs::File::open(slow.home().join("trust.lock")).unwrap();
        hang.lock().unwrap();

        other.ok(&["trust", "add", &"a".repeat(32), "--name", "laptop"]);
        wait_until("the new member to be heard of", || {
            listed(&slow, "members").contains(&"laptop".to_owned())
        });
        leader.press(Action::Play);
        follower.wait_for(EditorState::Playing);

        drop(hang);
        wait_until("the new member to be saved", || {
            fs::read_to_string(slow.home().join("trust.json")).unwrap().contains("laptop")
        });
    });
}

/// Whether a thread of `node` is waiting for a lock on a file.
fn waits_for_a_lock(node: &Node) -> bool {
    let locks = fs::read_to_string("/proc/locks").unwrap();
    let pid = format!(" {} ", node.pid());
    locks.lines().any(|line| line.contains("->") && line.contains(&pid))
}

#[test]
fn a_node_still_follows_while_a_command_that_changes_its_team_waits_for_the_disk() {
    lab(3, |lab| {
        let slow = lab.host(1);
        let other = lab.host(2);
        let guest = lab.host(3);
        admit(&slow, &other);
        let nodes = lab.nodes_on(&[slow.clone(), other.clone()], &["--secure"]);
        let follower = slow.editor("Game");
        let leader = other.editor("Game");
        // Every write of the key or the team waits for this lock.
        let hang = fs::File::open(slow.home().join("identity.lock")).unwrap();
        let follows_during = |start: &dyn Fn() -> Process| {
            hang.lock().unwrap();
            let mut command = start();
            wait_until("the write to hang", || waits_for_a_lock(&nodes[0]));
            for (action, state) in
                [(Action::Play, EditorState::Playing), (Action::Stop, EditorState::Editing)]
            {
                leader.press(action);
                follower.wait_for(state);
            }
            hang.unlock().unwrap();
            command.finish().expect_code(0);
        };

        follows_during(&|| slow.spawn(&["trust", "add", &"a".repeat(32), "--name", "laptop"]));
        follows_during(&|| slow.spawn(&["trust", "remove", "laptop"]));
        follows_during(&|| {
            let (shown, code) = crate::pairing::offer(&slow, &[]);
            guest.spawn(&["pair", &code, "--peer", "10.52.0.1"]);
            shown
        });
        assert_eq!(listed(&slow, "members"), ["host1", "host2", "host3"]);
        follows_during(&|| slow.spawn(&["id", "--new"]));
    });
}

#[test]
fn a_script_that_sends_its_changes_and_closes_its_end_gets_their_answers_in_order() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let mut script = host.client();
        let calls = [
            ("trust.add", json!({"id": "a".repeat(32), "name": "laptop"})),
            ("trust.remove", json!({"member": "laptop"})),
            ("trust.list", json!({})),
        ];
        for (method, params) in &calls {
            script
                .send(json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        }
        script.finish_sending();
        let answers = Vec::from_iter(std::iter::from_fn(|| script.receive()));
        assert_eq!(
            Vec::from_iter(answers.iter().map(|answer| &answer["id"])),
            calls.map(|(id, _)| id)
        );
        assert_eq!(answers[2]["result"]["removed"][0]["name"], "laptop");
    });
}

#[test]
fn a_cloned_machine_is_detected_and_the_command_shown_mends_it_while_it_runs() {
    lab(2, |lab| {
        let original = lab.host(1);
        let clone = lab.host(2);
        let id = original.id();
        clone.write(
            ".playsync/identity.json",
            fs::read(original.home().join("identity.json")).unwrap(),
        );
        for host in [&original, &clone] {
            host.node(&["--secure"]);
        }
        let editor = clone.editor("Racer");
        for host in [&original, &clone] {
            let is_warning = |text: &String| text.contains("playsync id --new");
            host.wait_status("a warning", |status| status.warnings.iter().any(is_warning));
        }

        let new = clone.ok(&["id", "--new", "--json"]).json()["id"].clone();
        assert_ne!(new, id);
        assert_eq!(clone.status_json()["node"]["id"], new);
        crate::pairing::pair(&original, &clone);
        original.wait_editor("Racer", EditorState::Editing);
        original.ok(&["play"]);
        editor.wait_for(EditorState::Playing);
    });
}

#[test]
fn a_linked_node_comes_back_on_its_port_with_a_new_key() {
    lab(2, |lab| {
        let host = lab.host(1);
        let other = lab.host(2);
        other.node(&[]);
        for flags in [&["--port", "9100"][..], &["--port", "0"], &[]] {
            let mut node = host.node(flags);
            let before = host.wait_status("a link", |status| status.linked() == 1).node;
            let new = host.ok(&["id", "--new", "--json"]).json();
            let after = host.wait_status("a link", |status| status.linked() == 1).node;
            assert_eq!((json!(after.id), after.port), (new["id"].clone(), before.port));
            node.terminate().expect_code(0);
        }
    });
}

#[test]
fn a_new_key_with_which_the_node_does_not_come_back_is_a_failure() {
    lab(1, |lab| {
        let host = lab.host(1);
        let mut node = host.node(&[]);
        host.write(".playsync/processes.json", r#"{"version": 999}"#);
        host.run(&["id", "--new"]).expect_code(1).expect_text("has not come back");
        node.finish().expect_code(1).expect_text("upgrade playsync");
    });
}

#[test]
fn a_home_that_another_machine_uses_is_named_as_such_and_left_as_it_is() {
    lab(2, |lab| {
        let first = lab.host(1);
        let second = lab.host(2);
        let mut node = first.node(&["--secure"]);
        std::os::unix::fs::symlink(first.home(), second.home()).unwrap();
        let id = first.id();
        let stranger = "a".repeat(32);
        for command in [
            &["id", "--new"][..],
            &["trust", "add", &stranger],
            &["pair"],
            &["status"],
            &["node"],
            &["node", "--auto"],
            &["doctor"],
        ] {
            let said = second.run(command).expect_code(1).expect_text("in use by a node on host1");
            assert!(!said.expect_text("a home of its own").stdout.contains("id --new"));
        }
        assert_eq!((first.id(), listed(&first, "members")), (id, vec![first.name()]));

        // Not even a node whose file is missing has its key replaced.
        node.freeze();
        fs::rename(first.home().join("node.json"), first.home().join("aside")).unwrap();
        second.run(&["id", "--new"]).expect_code(1).expect_text("already running");
        fs::rename(first.home().join("aside"), first.home().join("node.json")).unwrap();

        node.kill();
        second.run(&["status"]).expect_code(1).expect_text("no node is running");
        second.node(&["--secure"]);
    });
}

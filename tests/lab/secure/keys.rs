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
        let (full, remover) = (lab.host(1), lab.host(2));
        let home = full.home().display().to_string();
        lab.sh(&format!("mkdir '{home}'; mount -t tmpfs -o size=256k none '{home}'"));
        lab.team(&[]);
        let saved = || fs::read_to_string(full.home().join("trust.json")).unwrap();
        wait_until("every name to be saved", || {
            (1..=3).all(|k| saved().contains(&format!("host{k}")))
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
        let (slow, other) = (lab.host(1), lab.host(2));
        lab.team(&[]);
        let (follower, leader) = (slow.editor("Game"), other.editor("Game"));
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

#[test]
fn a_cloned_machine_is_detected_and_the_command_shown_mends_it_while_it_runs() {
    lab(2, |lab| {
        let (original, clone) = (lab.host(1), lab.host(2));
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

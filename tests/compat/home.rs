//! What the release stored, opened by today's binary.

use std::fs;

use EditorState::{Editing, Playing};

use crate::commands::assert_keeps;
use crate::harness::*;
use crate::release;

#[test]
fn a_home_keeps_its_key_team_settings_peers_members_and_launches() {
    lab(3, |lab| {
        let new = lab.host(1);
        let peer = release::on(&lab.host(2));
        let old = release::on(&new);
        // Neither announces itself, so after the upgrade only a remembered address can link them.
        old.write(".playsync/config.toml", "name = 'Büro'\nsecure = true\ndiscovery = 'off'\n");
        release::write_project(&old, "kart");
        old.ok(&["trust", "add", &peer.id(), "--name", "colleague"]);
        peer.ok(&["trust", "add", &old.id()]);
        let outcast = release::on(&lab.host(3)).id();
        old.ok(&["trust", "add", &outcast, "--name", "outcast"]);
        old.ok(&["trust", "remove", "outcast"]);
        let flags = ["--session", "Racer", "--port", "9000"];
        let quiet = ["--secure", "--discovery", "off"];
        let address = format!("{}:9000", old.address());
        let mut nodes =
            [old.node(&flags), peer.node(&[&quiet[..], &["--peer", &address]].concat())];
        wait_linked(&[old.clone(), peer.clone()]);
        old.ok(&["launch", "kart"]);
        old.ok(&["play", "--wait"]);
        let before = old.status();
        let team = old.ok(&["trust", "list", "--json"]).json();
        wait_until("the peer to be stored", || old.home().join("peers.json").exists());
        for node in &mut nodes {
            node.terminate().expect_code(0);
        }
        let counter = counter_of(&old);
        assert!(counter > 0);

        // The peer is upgraded too and forgets this node, and today's node starts away from the project file.
        fs::remove_file(peer.home().join("peers.json")).unwrap_or_default();
        let peer = lab.host(2);
        peer.node(&quiet);
        let mut node = new.command(binary());
        let mut node =
            Process::start("node", node.args(["node", "--auto"]).current_dir(lab.folder()));
        let kart = new.wait_editor("kart", Playing);
        let after = new.wait_status("the remembered peer", |status| status.linked() == 1);

        let settings = |status: &Status| {
            let node = &status.node;
            (node.id, node.name.clone(), node.mode, node.port, status.session.name.clone())
        };
        assert_eq!(settings(&after), settings(&before));
        assert_eq!((after.node.name.as_str(), after.session.name.as_str()), ("Büro", "Racer"));
        assert_keeps(&team, &new.ok(&["trust", "list", "--json"]).json());
        let launched = before.named("kart").unwrap();
        assert_eq!((&kart.id, kart.pid), (&launched.id, launched.pid));
        assert!(kart.managed && kart.member, "{kart:?}");
        new.ok(&["logs", "kart"]).expect_text("playing at frame 0");

        new.ok(&["stop", "--wait"]);
        peer.wait_editor("kart", Editing);
        let mut restart = new.command(binary());
        restart.args(["restart", "kart", "--json"]).current_dir(lab.folder());
        assert_eq!(
            Process::run("restart", &mut restart).expect_code(0).json()["stop_method"],
            "Quit"
        );
        assert_eq!(new.status().warnings, Vec::<String>::new());
        node.terminate().expect_code(0);
        assert!(counter_of(&new) > counter, "the session's counter carries on");
        assert_eq!(new.sh("find .playsync -name '*.old'").stdout, "", "nothing was set aside");
    });
}

fn counter_of(host: &Host) -> u64 {
    let state: Value =
        serde_json::from_slice(&fs::read(host.home().join("state.json")).unwrap()).unwrap();
    state["counters"]["Racer"].as_u64().unwrap()
}

#[test]
fn an_installed_bridge_is_updated_or_removed_and_an_edit_to_it_is_noticed() {
    lab(1, |lab| {
        let new = lab.host(1);
        let old = release::on(&new);
        release::copy_godot_game(&new, "godot");
        new.write("unity/ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 2022.3.0f1\n");
        new.write("unity/Packages/manifest.json", "{\"dependencies\": {}}\n");
        let bridge_files = [
            ("godot", "addons/playsync/plugin.gd"),
            ("unity", "Packages/com.playsync.bridge/README.md"),
        ];

        for (project, file) in bridge_files {
            new.sh(&format!(
                "rm -rf try; mkdir try; for to in fresh old; do cp -r {project} try/$to; done"
            ));
            new.ok(&["install", "try/fresh"]);
            old.ok(&["install", "try/old"]);
            new.sh("cd try; for to in updated removed edited; do cp -r old $to; done");

            new.ok(&["install", "try/updated"]);
            // Only a first install sets a project to ask before it follows.
            new.sh("diff -r -x project.godot -x Playsync.json try/updated try/fresh");
            for settings in ["project.godot", "ProjectSettings/Playsync.json"] {
                let [old, updated] = ["old", "updated"].map(|to| format!("try/{to}/{settings}"));
                new.sh(&format!("[ ! -e {old} ] && [ ! -e {updated} ] || cmp {old} {updated}"));
            }
            new.ok(&["install", "try/removed", "--remove"]);
            new.sh(&format!("diff -r try/removed {project}"));
            new.write(format!("try/edited/{file}"), "# Mine.\n");
            new.run(&["install", "try/edited"]).expect_code(1).expect_text("--force");
        }
    });
}

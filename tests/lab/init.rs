//! From a project to a playtest: `init`, and commands that start their own node.

use std::fs;

use crate::harness::*;
use crate::ladder::fixture::*;

#[test]
fn init_writes_a_host_and_players_once_and_sets_a_new_installation_to_ask() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.run(&["init"]).expect_code(2).expect_text("neither a Godot project");
        let settings = host.write("project.godot", "config_version=5\n");
        host.run(&["init", "--players", "0"]).expect_code(2);
        host.ok(&["init", "--players", "2"]).expect_text("Playsync.server_address");
        let installed = read(&host, "project.godot");
        assert!(installed.ends_with("[playsync]\n\nask=true\n"), "{installed}");
        assert!(read(&host, ".playsync/last-run.json").contains(binary().to_str().unwrap()));

        let before = (installed.replace("ask=true\n", ""), read(&host, "playsync.toml"));
        fs::write(settings, &before.0).unwrap();
        assert_eq!(host.ok(&["init", "--json"]).json()["created"], false);
        assert_eq!((read(&host, "project.godot"), read(&host, "playsync.toml")), before);

        let _node = host.node(&[]);
        let status = host.wait_status("the entries", |status| status.editors.len() == 3);
        let roles =
            ["host", "guest-1", "guest-2"].map(|name| status.named(name).unwrap().role.clone());
        assert_eq!(roles.map(Option::unwrap), ["server", "client", "client"]);
    });
}

#[test]
fn the_file_that_init_writes_for_unity_is_valid() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.23f1\n");
        host.ok(&["init"]);
        host.ok(&["down"]).expect_text("guest-3: not running");
    });
}

#[test]
fn up_starts_a_node_that_stays_with_the_flags_of_the_last_and_down_leaves_none() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &plain("c", "echo up; exec sleep 600"));
        host.ok(&["down"]).expect_text("c: not running");
        host.run(&["status"]).expect_code(1);

        let config = host.write(".playsync/config.toml", "secrue = true");
        host.run(&["up"]).expect_code(2).expect_text("did you mean `secure`?");
        fs::remove_file(config).unwrap();

        host.node(&["--secure"]).kill();
        host.ok(&["up"]).expect_text("c: ready");
        assert_eq!(host.status_json()["node"]["mode"], "secure");
        host.wait_editor("c", EditorState::Running);
    });
}

#[test]
fn an_init_that_a_full_disk_cut_short_is_completed_by_the_next() {
    lab(1, |lab| {
        let host = lab.host(1).in_folder(lab.host(1).folder().join("disk"));
        let disk = host.folder().display();
        lab.sh(&format!("mount -t tmpfs -o size=8m none '{disk}'"));
        let init = |name: &str| {
            let project = host.in_folder(host.folder().join(name));
            project.run(&["init", "--home", lab.host(1).home().to_str().unwrap()])
        };
        let free = || fs4::available_space(host.folder()).unwrap() as usize;
        host.write("whole/project.godot", "config_version=5\n");
        let before = free();
        init("whole").expect_code(0);
        let needed = before - free();
        // The last pages are those of `playsync.toml`, the receipt and `project.godot`.
        for pages in [1, 2, 3, 4, needed / 2 / 4096] {
            host.write("cut/project.godot", "config_version=5\n");
            let filler = host.write("filler", vec![1; free() - needed + pages * 4096]);
            init("cut").expect_code(1);
            fs::remove_file(filler).unwrap();
            init("cut").expect_code(0);
            host.sh("diff -r whole cut; rm -r cut");
        }
        lab.sh(&format!("umount '{disk}'"));
    });
}

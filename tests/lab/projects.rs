//! What the node reads in a project and in a program's output.

use std::collections::BTreeSet;

use EditorState::Editing;

use crate::harness::*;
use crate::ladder::fixture::{project, shell};

const ADVICE: &str = "is outdated; run `playsync install";

/// Writes a Godot and a Unity project, with the manifests that the first bridges had.
fn write_outdated_projects(host: &Host) {
    let settings =
        "[editor_plugins]\nenabled=PackedStringArray(\"res://addons/playsync/plugin.cfg\")\n";
    host.write("godot/project.godot", settings);
    host.write("godot/addons/playsync/plugin.cfg", "[plugin]\nname=\"playsync\"\n");
    host.write("unity/ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.23f1\n");
    let package = r#"{"name": "com.playsync.bridge"}"#;
    host.write("unity/Packages/com.playsync.bridge/package.json", package);
}

#[test]
fn the_revision_is_read_at_hello_and_at_each_play_unless_the_bridge_names_one() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let [first, second] = ["a", "b"].map(|digit| digit.repeat(40));
        host.write("repository/.git/HEAD", &first);
        let project = host.write("repository/kart/main.gd", "").with_file_name("");
        host.editor_with("ours", json!({"project": project}));
        host.editor_with("theirs", json!({"project": project, "revision": "r1042"}));
        let wait_for = |commit: &str| {
            host.wait_status("the revision", |status| {
                status.named("ours").is_some_and(|row| row.revision.as_deref() == Some(commit))
            })
        };
        wait_for(&first);
        host.write("repository/.git/HEAD", &second);
        host.ok(&["play", "--wait"]);
        assert_eq!(wait_for(&second).named("theirs").unwrap().revision.as_deref(), Some("r1042"));
    });
}

#[test]
fn an_outdated_bridge_is_refused_at_once_for_editors_and_players() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_outdated_projects(&host);
        host.node(&[]);
        for entry in [
            "godot = 'godot'",
            "godot = 'godot'\nplayer = true",
            "unity = 'unity'",
            "command = ['Build/Game']\ncwd = 'unity'\nplayer = true",
        ] {
            host.write("playsync.toml", format!("[[editor]]\nname = 'kart'\n{entry}\n"));
            for command in [&["launch", "kart"][..], &["up"], &["run", "--frames", "5"]] {
                let refused = host.run(command).expect_text(ADVICE);
                assert_ne!(refused.code, Some(0), "{refused}");
            }
        }
    });
}

#[test]
fn an_open_editor_with_an_outdated_bridge_is_told_and_other_peoples_bridges_are_not() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_outdated_projects(&host);
        host.write("bare/project.godot", "");
        host.write("current/project.godot", "");
        host.ok(&["install", "current"]);
        host.node(&[]);
        let open = |folder: &str| {
            let project = host.folder().join(folder);
            host.editor_with(folder, json!({"engine": "godot", "project": project}))
        };
        let _editors = ["bare", "current", "godot"].map(open);
        host.wait_status("the advice", |status| {
            status.named("godot").unwrap().reason.as_ref().is_some_and(|why| why.contains(ADVICE))
        });
        assert_eq!(
            ["bare", "current"].map(|name| host.wait_editor(name, Editing).reason),
            [None, None]
        );
        host.ok(&["play", "--wait"]);
    });
}

#[test]
#[ignore = "needs Mono"]
fn an_outdated_bridge_is_told_in_its_console_once() {
    lab(1, |lab| {
        let host = lab.host(1);
        write_outdated_projects(&host);
        host.node(&[]);
        let unity = Unity::open(&host, "unity", "Game", &[]);
        unity.process.wait_line(ADVICE);
        host.ok(&["play", "--wait"]);
        host.ok(&["stop", "--wait"]);
        assert_eq!(unity.process.stdout().matches(ADVICE).count(), 1);
    });
}

#[test]
fn an_exception_in_the_output_fails_a_run_unless_the_game_handled_it() {
    lab(1, |lab| {
        let host = lab.host(1);
        let entry =
            "name = 'game'\nduring_play = true\ncommand = ['sh', '-c', 'cat output; sleep 60']";
        host.write("playsync.toml", format!("[[editor]]\n{entry}\n"));
        let run = |output: &[&str]| {
            host.write("output", output.join("\n") + "\n");
            host.run(&["run", "--seconds", "2", "--json"])
        };

        let failed = run(&[
            "ERROR: System.DivideByZeroException: no laps",
            "   at Race._Process(Double delta) in /kart/Race.cs:line 31",
            "   at: void Godot.NativeInterop.ExceptionUtils.LogException(System.Exception) (:0)",
        ]);
        failed.expect_code(1).expect_text("script-error").expect_text("/kart/Race.cs:31");
        let handled = run(&[
            "System.FormatException: not a lap time",
            "  at Records.Read () [0x00004] in /kart/Assets/Records.cs:8 ",
            "UnityEngine.Debug:LogWarning (object)",
        ]);
        handled.expect_code(0);
    });
}

#[test]
fn play_takes_the_file_beside_it_unless_another_is_in_use() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        let player = |name| shell(name, "exec sleep 600") + "during_play = true\n";
        let play = || {
            host.ok(&["play", "--wait"]);
            let playing = host.status().editors.into_iter().filter(|row| row.state.is_in_play());
            let names: BTreeSet<_> = playing.map(|row| row.name).collect();
            host.ok(&["stop", "--wait"]);
            Vec::from_iter(names)
        };
        project(&host, &player("first"));
        assert_eq!(play(), ["first"]);
        project(&host, &(player("first") + &player("second")));
        assert_eq!(play(), ["first", "second"]);
        host.write("other.toml", player("other"));
        host.ok(&["up", "--file", "other.toml"]);
        assert_eq!(play(), ["other"]);
    });
}

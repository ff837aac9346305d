//! One pass through what a Windows user does first.

use crate::harness::EditorState::{Editing, Paused, Playing};
use crate::harness::*;
use crate::machine::Windows;

#[test]
fn a_windows_and_a_linux_node_pair_lead_each_other_and_stop_editors() {
    lab(2, |lab| {
        let windows = Windows::boot(lab.host(1));
        let linux = lab.host(2);
        windows.node(&["--secure"]);
        linux.node(&["--secure"]);
        let offer = windows.spawn(&["pair", "--json"]);
        let offer: Value = serde_json::from_str(&offer.wait_line("\"code\"")).unwrap();
        linux.ok(&["pair", offer["code"].as_str().unwrap()]);

        windows.sample_project(&[("polite", &[]), ("hung", &["--hang"])]);
        windows.ok(&["up"]);
        linux.sample_editor("penguin", &[]);
        for (leader, follower) in [(&*windows, &linux), (&linux, &*windows)] {
            leader.wait_status("three editors", |status| status.count(Editing) == 3);
            leader.ok(&["play", "--together"]);
            follower.wait_status("the play", |status| status.count(Playing) == 3);
            leader.ok(&["pause", "--wait"]);
            let paused = follower.wait_status("one frame", |status| {
                status.count(Paused) == 3 && status.session.frame_spread == Some(0)
            });
            leader.ok(&["step", "2"]);
            let stepped = paused.editors[0].frame.map(|frame| frame + 2);
            follower.wait_status("the step", |status| {
                status.editors.iter().all(|editor| editor.frame == stepped)
            });
            leader.ok(&["stop"]);
            follower.wait_status("the stop", |status| status.count(Editing) == 3);
        }

        let quit = |name| windows.ok(&["quit", name, "--answer-timeout", "3s", "--json"]).json();
        assert_eq!(quit("polite")["stop_method"], "Quit");
        assert_eq!(quit("hung")["stop_method"], "ForceKill");
    });
}

#[test]
fn a_windows_node_receives_a_godot_project_from_linux_and_says_what_it_lacks() {
    lab(2, |lab| {
        let windows = Windows::boot(lab.host(1));
        let linux = lab.host(2);
        let _nodes = (windows.node(&[]), linux.node(&[]));
        let entry =
            "[[editor]]\nname = 'guest'\ngodot = 'game'\nplayer = true\nexecutable = 'godot'";
        linux.write("playsync.toml", entry);
        linux.write("godot", "#!/bin/sh\necho 4.6.3.stable.official");
        linux.write("game/project.godot", "");
        linux.write("game/Größe/Hero.gd", "first");
        linux.sh("chmod +x godot game/project.godot");
        let invite = linux.spawn(&["invite", "--json"]);
        let shown: Value = serde_json::from_str(&invite.wait_line("\"code\"")).unwrap();
        let joined = windows.run(&["join", shown["code"].as_str().unwrap()]);
        joined.expect_code(1).expect_text("Godot is not on PATH; set GODOT to");
        let wait_for = |file: &str, text: &str| {
            let path = format!("/run/wine-host1/drive_c/users/*/.playsync/joined/game/{file}");
            wait_until(file, || lab.sh(&format!("cat {path} || true")).stdout == text);
        };
        let wait_problem = |text: &str| {
            linux.wait_status(text, |status| status.warnings.concat().contains(text));
        };
        wait_for("Größe/Hero.gd", "first");
        wait_problem("Godot is not on PATH");

        linux.sh("cd game; mv Größe größe; printf second >größe/Hero.gd");
        wait_for("größe/Hero.gd", "second");
        linux.write("game/größe/hero.gd", "third");
        wait_problem("größe/Hero.gd and größe/hero.gd are one name");
        linux.sh("mv game/größe/hero.gd game/aux.gd");
        wait_problem("Windows cannot have a file or folder named \"aux.gd\"");
        windows.ok(&["join", "--leave"]);
        wait_for("größe/Hero.gd", "");
    });
}

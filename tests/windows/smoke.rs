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

//! Plays with fresh saves. `godot/saves.rs` has those of Godot's games.

use std::fs;

use EditorState::{Editing, Playing};

use crate::harness::*;
use crate::ladder::fixture::*;

/// Adds a mark to two saves, and writes what they then hold to the file `seen`.
const SAVER: &str = r#"saves="${XDG_CONFIG_HOME:-$HOME/.config}/slot $HOME/.slot"
    for save in $saves; do printf + >>$save; done
    echo $PLAYSYNC_NAME $(cat $saves) >>seen; echo up; exec sleep 600"#;

/// Leads a play with fresh saves.
#[track_caller]
pub(crate) fn play_fresh(host: &Host) {
    host.client().call("lead", json!({"action": "play", "fresh": true})).unwrap();
}

fn wait_seen(host: &Host, lines: &[&str]) {
    wait("the saves", || match read(host, "seen") {
        seen if seen.lines().eq(lines.iter().copied()) => Ok(()),
        seen => Err(seen),
    });
    host.write("seen", "");
}

#[test]
fn programs_on_every_machine_get_saves_that_last_for_the_play_and_do_not_pile_up() {
    lab(2, |lab| {
        let leader = lab.host(1);
        let host = lab.host(2);
        let game = plain("game", SAVER) + "during_play = true\n";
        let late = plain("late", SAVER) + "during_play = true\nlate = true\n";
        project(&host, &(game + &late));
        host.write(".config/slot", "real");
        host.write(".slot", "real");
        let _nodes = [leader.node(&[]), host.node(&[])];
        host.ok(&["up"]);
        leader.wait_status("the other's programs", |status| status.editors.len() == 2);

        for _ in 0..3 {
            play_fresh(&leader);
            wait_seen(&host, &["game ++"]);
            host.wait_editor("game", Playing);
            // A further `play` is part of the same one.
            host.ok(&["play", "--wait"]);
            host.ok(&["restart", "game"]);
            host.ok(&["launch", "late"]);
            wait_seen(&host, &["game ++++", "late ++"]);
            host.ok(&["stop", "--wait"]);
            leader.wait_status("the stop", |status| status.session.state == SessionState::Editing);
        }
        assert_eq!(read(&host, ".config/slot") + &read(&host, ".slot"), "realreal");
        assert_eq!(fs::read_dir(host.home().join("fresh")).unwrap().count(), 1);

        host.ok(&["play", "--wait"]);
        wait_seen(&host, &["game real+real+"]);
    });
}

#[test]
fn what_cannot_be_given_fresh_saves_is_kept_out_or_named() {
    lab(1, |lab| {
        let host = lab.host(1);
        let kept = plain("kept", SAVER) + "during_play = true\nfresh = false\n";
        project(&host, &(plain("database", "echo up; exec sleep 600") + &kept));
        host.write(".config/slot", "real");
        let _node = host.node(&[]);
        host.ok(&["up"]);
        let unable = host.editor("unable");
        let able = host.editor_with("able", json!({"can": ["fresh"]}));
        let wait_finding = |text: &str, fails: bool| {
            host.wait_status(text, |status| {
                let mut findings = status.session.findings.iter();
                findings.any(|found| found.to_string().contains(text) && found.fails == fails)
            });
        };

        play_fresh(&host);
        wait_seen(&host, &["kept real++"]);
        able.wait_for(Playing);
        assert!(able.requests()[0].1["fresh"].is_u64());
        wait_finding("unable: did not play: this editor cannot give its game fresh saves", true);
        wait_finding("saves: database: runs all day", false);
        assert_eq!((unable.state(), unable.methods()), (Editing, vec![]));
        assert_eq!(host.status().session.findings.len(), 2);

        unable.press(Action::Play);
        wait_finding("unable: plays on its usual saves", true);
        for (lead, refusal) in [
            (json!({"action": "play", "fresh": true}), "run `playsync stop` first"),
            (json!({"action": "pause", "fresh": true}), "only with a `play`"),
            (json!({"action": "play", "fresh": true, "only": "able"}), "whole session"),
        ] {
            let error = host.client().call("lead", lead).unwrap_err();
            assert!(error["message"].as_str().unwrap().contains(refusal), "{error}");
        }
    });
}

//! `playsync invite` and `join`, with a build that is a shell script.

mod faults;

use std::fs;
use std::path::PathBuf;

use EditorState::{Playing, Stopped};
use playsync_protocol::joins::JoinState;

use crate::harness::*;

/// It says who it is and which `level` it has, and then runs until it is stopped.
const GAME: &str = "#!/bin/sh\necho \"$PLAYSYNC_NAME of $PLAYSYNC_COUNT has $(cat level)\"\n\
                    [ -e crash ] && [ $PLAYSYNC_INDEX = 3 ] && exit 7\nexec sleep 600\n";
const ENTRIES: &str = "[[editor]]
name = 'guest'
command = ['./game']
cwd = 'Build'
player = true
count = 2
network = {}
ready = { bridge = false }
";

fn write_project(host: &Host) {
    host.write("playsync.toml", ENTRIES);
    host.write("Build/game", GAME);
    host.write("Build/level", "forest");
    host.sh("chmod +x Build/game");
}

/// Has `inviter` show a code, and `guest` type it with `flags`. Returns how the latter has ended.
#[track_caller]
fn join(inviter: &Host, guest: &Host, flags: &[&str]) -> Finished {
    let mut shown = inviter.spawn(&["invite", "--json"]);
    let first: Value = serde_json::from_str(&shown.wait_line("\"code\"")).unwrap();
    let joined = guest.run(&[&["join", first["code"].as_str().unwrap()], flags].concat());
    shown.finish().expect_code(0);
    joined
}

fn received(guest: &Host) -> PathBuf {
    guest.home().join("joined")
}

/// Waits until `inviter` has read this `line` in the log of `name`.
#[track_caller]
pub(crate) fn wait_log(inviter: &Host, name: &str, line: &str) {
    wait(line, || {
        let logs = inviter.run(&["logs", name]);
        if logs.stdout.contains(line) { Ok(()) } else { Err(logs.to_string()) }
    });
}

#[track_caller]
fn wait_ready(inviter: &Host, players: &[&[&str]]) {
    inviter.wait_status("the files to have arrived", |status| {
        let names = status.invited.iter().map(|join| &join.players);
        names.eq(players)
            && status.invited.iter().all(|join| join.state == JoinState::Ready)
            && players.concat().iter().all(|name| status.named(name).is_some())
    });
}

#[test]
fn joined_machines_run_further_players_on_the_files_of_each_play() {
    lab(3, |lab| {
        let [studio, laptop, tower] = lab.hosts().try_into().unwrap();
        let mut nodes = lab.nodes(&[]);
        write_project(&studio);
        let joined = join(&studio, &laptop, &[]).expect_code(0);
        assert!(joined.stderr.contains("host1 can now run code on this machine"), "{joined}");
        joined.expect_text("guest-3 of host1: up to date (2 files, 1 kB)");
        join(&studio, &tower, &["--players", "2"]).expect_code(0);
        wait_ready(&studio, &[&["guest-3"], &["guest-4", "guest-5"]]);

        studio.write("Build/level", "desert");
        studio.ok(&["play", "--wait"]).expect_text("5 of 5");
        wait_log(&studio, "guest", "guest-5 of 5 has desert");
        wait_log(&studio, "guest-3", "guest-3 of 5 has desert");
        wait_log(&studio, "guest-1", "guest-1 of 5 has desert");
        let changed = studio.ok(&["network", "guest", "--delay", "40ms", "--json"]).json();
        assert_eq!(changed["editors"].as_array().unwrap().len(), 5);

        // A player that starts again within a play has that play's files.
        studio.write("Build/level", "swamp");
        studio.ok(&["restart", "guest-4"]);
        wait("its second start", || {
            let logs = studio.ok(&["logs", "guest-4"]).stdout;
            if logs.matches("has desert").count() == 2 { Ok(()) } else { Err(logs) }
        });
        studio.ok(&["stop", "--wait"]);
        let level = received(&tower).join("game/level");
        wait_until("the saved file", || fs::read(&level).unwrap() == b"swamp");
        studio.run(&["launch", "guest-4"]).expect_code(1).expect_text("runs only in a play");

        tower.ok(&["join", "host1"]).expect_text("guest-4 and guest-5");
        laptop.ok(&["join", "--players", "3"]).expect_text("guest-3 to guest-5");
        for node in &mut nodes {
            node.restart();
        }
        wait_ready(&studio, &[&["guest-3", "guest-4", "guest-5"], &["guest-6", "guest-7"]]);
        studio.ok(&["play", "--wait"]);
        wait_log(&studio, "guest-7", "guest-7 of 7 has swamp");
        assert!(studio.status().session.findings.is_empty());
    });
}

#[test]
fn a_run_spans_joined_machines_and_fails_with_their_players() {
    lab(2, |lab| {
        let [studio, laptop] = lab.hosts().try_into().unwrap();
        let mut nodes = lab.nodes(&[]);
        write_project(&studio);
        studio.write("playsync.toml", ENTRIES.replace("network = {}\n", ""));
        join(&studio, &laptop, &[]).expect_code(0);
        studio.ok(&["node", "--stop"]);
        studio.ok(&["run", "--seconds", "0.2"]).expect_text("guest-3");
        studio.write("Build/crash", "");
        studio.run(&["run", "--seconds", "30"]).expect_code(1).expect_text("crash: guest-3");

        fs::remove_file(studio.folder().join("Build/crash")).unwrap();
        nodes[1].terminate();
        studio.ok(&["run", "--seconds", "0.2"]).expect_text("host2 is not linked");
        studio.write("Build/game", "#!/bin/sh\nexit 7");
        studio.run(&["run", "--fail-on", "crash"]).expect_code(1).expect_text("crash: guest-");
    });
}

#[test]
fn it_takes_the_invitation_and_the_join_and_ends_from_either_side() {
    lab(3, |lab| {
        let [studio, laptop, stranger] = lab.hosts().try_into().unwrap();
        let mut nodes = lab.nodes(&[]);
        write_project(&studio);
        studio.ok(&["up"]);
        let has_ended = || {
            studio.wait_status("no invitation", |status| {
                status.invited.is_empty() && status.named("guest-3").is_none()
            });
            laptop.wait_status("no join", |status| status.joined.is_none());
            wait_until("the files to go", || !received(&laptop).exists());
        };

        let (_shown, code) = crate::pairing::offer(&studio, &[]);
        laptop.run(&["join", &code]).expect_code(1).expect_text("has not invited this machine");
        laptop.run(&["join", "host1"]).expect_code(1).expect_text("has not invited this machine");
        laptop.run(&["join", "host3"]).expect_code(2).expect_text("playsync invite");
        has_ended();
        studio.run(&["quit", "guest@host2"]).expect_code(1).expect_text("--allow-control");

        join(&studio, &laptop, &["--entry", "gust"]).expect_code(1).expect_text("there are guest");
        laptop.ok(&["join", "--entry", "guest"]);
        wait_ready(&studio, &[&["guest-3"]]);
        stranger.wait_status("the joined player", |status| status.named("guest-3").is_some());
        stranger.ok(&["play"]);
        studio.wait_editor("guest-1", Playing);
        laptop.wait_status("the stranger's play", |status| {
            status
                .named("guest-3")
                .is_some_and(|row| row.state == Stopped && row.progress.is_some())
        });
        studio.ok(&["stop", "--wait"]);
        assert!(!studio.ok(&["logs", "guest-3"]).stdout.contains("forest"));

        studio.ok(&["play", "--wait"]);
        let pid = laptop.wait_editor("guest-3", Playing).pid.unwrap();
        studio.ok(&["invite", "--remove", "host2"]);
        has_ended();
        assert!(!fs::exists(format!("/proc/{pid}")).unwrap());
        studio.ok(&["stop", "--wait"]);

        join(&studio, &laptop, &[]).expect_code(0);
        wait_ready(&studio, &[&["guest-3"]]);
        nodes[0].terminate();
        laptop.ok(&["join", "--leave"]);
        assert!(!received(&laptop).exists());
        nodes[0].restart();
        has_ended();

        join(&studio, &laptop, &[]).expect_code(0);
        studio.ok(&["trust", "remove", "host2"]);
        has_ended();
    });
}

#[test]
fn a_prepare_at_the_inviter_comes_before_the_files_are_sent() {
    lab(2, |lab| {
        let [studio, laptop] = lab.hosts().try_into().unwrap();
        let _nodes = lab.nodes(&[]);
        write_project(&studio);
        let prepare = "prepare = ['sh', '-ec', 'test ! -e broken; sleep 0.5; cp ../game .; printf built >level']";
        let entries = ENTRIES.replace("network = {}\n", "");
        studio.write("playsync.toml", entries + prepare);
        join(&studio, &laptop, &[]).expect_code(0);
        wait_ready(&studio, &[&["guest-3"]]);
        fs::rename(studio.folder().join("Build/game"), studio.folder().join("game")).unwrap();
        studio.ok(&["run", "--seconds", "0.2"]);
        wait_log(&studio, "guest-3", "guest-3 of 3 has built");

        studio.write("Build/broken", "");
        studio.run(&["play", "--wait"]).expect_code(1);
        laptop.wait_status("the failure", |status| {
            let mut findings = status.session.findings.iter().map(ToString::to_string);
            findings.any(|text| text.contains("guest-3: did not play: the `prepare` of guest"))
        });
    });
}

#[test]
fn a_plays_players_stay_who_they_are_and_one_that_leaves_fails_the_run() {
    lab(2, |lab| {
        let [studio, laptop] = lab.hosts().try_into().unwrap();
        let _nodes = lab.team(&[]);
        write_project(&studio);
        let late = ENTRIES.replace("guest", "late") + "late = true\n";
        studio.write("playsync.toml", format!("{ENTRIES}{late}").replace("network = {}\n", ""));
        join(&studio, &laptop, &["--entry", "late"]).expect_code(0);
        studio.ok(&["play"]);
        laptop.wait_status("the play", |status| status.session.play.is_some());
        studio.ok(&["launch", "late"]).expect_text("late-3: ready");
        studio.ok(&["stop", "--wait"]);

        laptop.ok(&["join", "--entry", "guest", "--players", "2"]);
        let mut run = studio.spawn(&["run", "--seconds", "40"]);
        let pid = laptop.wait_editor("guest-4", Playing).pid.unwrap();
        laptop.ok(&["join", "--players", "1"]);
        lab.sh(&format!("kill -9 {pid}"));
        run.finish().expect_code(1).expect_text("crash: guest-4");

        let mut run = studio.spawn(&["run", "--seconds", "40"]);
        laptop.wait_editor("guest-3", Playing);
        laptop.ok(&["join", "--leave"]);
        run.finish().expect_code(1).expect_text("a player of guest has left the run");

        join(&studio, &laptop, &[]).expect_code(0);
        studio.ok(&["trust", "remove", "host2"]);
        wait_until("the files to go", || !received(&laptop).exists());
    });
}

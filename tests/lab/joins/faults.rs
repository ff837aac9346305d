//! Transfers that are cut, killed, overtaken by edits, or out of room.

use std::fs;

use EditorState::{Playing, Stopped};
use playsync_protocol::joins::JoinState;

use super::{ENTRIES, join, received, wait_log, wait_ready, write_project};
use crate::harness::*;

/// It lists the versions among its files, each of which begins with its own.
const GAME: &str = "#!/bin/sh\necho \"versions: $(head -qn1 data/* | sort -u | xargs), $(ls data | wc -l) files\"\n\
     exec sleep 600\n";
const FILES: usize = 12;

/// Replaces all the game's data at one stroke, as a build that ends by moving its output does.
fn publish(studio: &Host, version: u32, rng: &mut fastrand::Rng) {
    for number in 0..FILES {
        let mut bytes = vec![0; rng.usize(..150_000)];
        rng.fill(&mut bytes);
        let name = format!("data-{version}/{}", number + version as usize % 3);
        studio.write(name, [format!("v{version}\n").as_bytes(), &bytes].concat());
    }
    studio.sh(&format!("ln -s ../data-{version} next; mv -T next Build/data"));
}

#[test]
fn every_play_runs_one_whole_version_through_cuts_kills_and_edits() {
    lab(2, |lab| {
        let rng = &mut fastrand::Rng::with_seed(28);
        let [studio, laptop] = lab.hosts().try_into().unwrap();
        let mut nodes = lab.nodes(&[]);
        write_project(&studio);
        studio.write("Build/game", GAME);
        let mut version = 0;
        publish(&studio, version, rng);
        join(&studio, &laptop, &[]).expect_code(0);
        // A version now takes about half a second, so that the faults fall within transfers.
        studio.sh("tc qdisc add dev eth0 root tbf rate 16mbit burst 32kb latency 50ms");

        let incoming = received(&laptop).join("incoming");
        let mut faults = [0, 1, 2, 3];
        rng.shuffle(&mut faults);
        for fault in faults {
            version += 1;
            publish(&studio, version, rng);
            let name = format!("data/{}", version % 3);
            let first = received(&laptop).join("game").join(name);
            let mark = format!("v{version}\n");
            wait_until("the transfer to begin", || {
                fs::read_dir(&incoming).unwrap().next().is_some()
                    || fs::read(&first).is_ok_and(|bytes| bytes.starts_with(mark.as_bytes()))
            });
            match fault {
                0 => nodes[0].restart(),
                1 => nodes[1].restart(),
                2 => {
                    lab.cut(&[2]);
                    studio.wait_status("the cut", |status| status.linked() == 0);
                    lab.heal();
                }
                _ => {}
            }
            wait_linked(&lab.hosts());
            for host in [&studio, &laptop] {
                host.wait_editor("guest-3", Stopped);
            }
            version += 1;
            publish(&studio, version, rng);
            studio.ok(&["play"]);
            wait_log(&studio, "guest-3", &format!("versions: v{version}, {FILES} files"));
            studio.ok(&["stop", "--wait"]);
            let logs = studio.ok(&["logs", "guest-3"]).stdout;
            let mut plays = logs.lines().filter(|line| line.contains("versions:"));
            assert!(plays.all(|line| line.matches(" v").count() == 2), "{logs}");
        }
    });
}

#[test]
fn a_full_disk_keeps_the_last_version_and_fails_the_play_until_there_is_room() {
    lab(2, |lab| {
        let [studio, laptop] = lab.hosts().try_into().unwrap();
        let disk = received(&laptop);
        let _nodes = lab.nodes(&[]);
        write_project(&studio);
        studio.write("playsync.toml", ENTRIES.replace("network = {}\n", ""));
        lab.sh(&format!("mkdir '{0}'; mount -t tmpfs -o size=9m none '{0}'", disk.display()));
        join(&studio, &laptop, &[]).expect_code(0);

        studio.sh("head -c 2097152 /dev/zero >music; mv music Build");
        studio.write("Build/level", "desert");
        for host in [&studio, &laptop] {
            let status = host.wait_status("the full disk", |status| {
                status.joins().all(|join| join.state == JoinState::Failed)
            });
            assert!(status.warnings.concat().contains("disk is full; free 1.1 MB"), "{status:?}");
        }
        studio.run(&["run", "--seconds", "0.2"]).expect_code(1).expect_text("disk is full");
        studio.run(&["play", "--wait"]).expect_code(1).expect_text("disk is full");
        studio.wait_editor("guest-1", Playing);
        studio.run(&["stop", "--wait"]).expect_text("guest-3@host2: did not play");
        assert_eq!(fs::read(disk.join("game/level")).unwrap(), b"forest");

        lab.sh(&format!("mount -o remount,size=20m '{}'", disk.display()));
        wait_ready(&studio, &[&["guest-3"]]);
        studio.ok(&["play", "--wait"]);
        wait_log(&studio, "guest-3", "has desert");
    });
}

//! `playsync run FILE.play`, on sample editors.
#![cfg(feature = "bevy")]

use crate::harness::*;
use crate::ladder::fixture::*;
use crate::run::{kinds, sample};

#[test]
fn every_file_is_read_before_anything_starts() {
    lab(1, |lab| {
        let host = lab.host(1);
        let game = sample("game", "");
        project(&host, &game);
        host.write("good.play", "wait 1ms\n");
        host.write("bad.play", "# first\nwait 1ms\nclick gaem Start\n");
        host.run(&["run", "good.play", "bad.play"]).expect_code(2).expect_text("bad.play:3: ");
        host.run(&["run", "good.play", "absent.play"]).expect_code(2).expect_text("absent.play");
        project(&host, &format!("on_play = 'absent.play'\n{game}"));
        host.run(&["run"]).expect_code(2).expect_text("absent.play");
        assert_eq!(read(&host, "game"), "");
    });
}

#[test]
fn each_file_is_a_play_and_a_case_and_fails_at_its_line() {
    lab(1, |lab| {
        let host = lab.host(1);
        let late = plain("late", "echo up; echo joined; exec sleep 600")
            + "during_play = true\nlate = true\n";
        project(&host, &format!("on_play = 'bad.play'\n{}{late}", sample("game", "")));
        host.write("good.play", "pause\nstep 3\nresume\nlaunch late\nrestart late\nquit late\n");
        host.write("bad.play", "wait 1ms\nexpect game --log 'never said' --within 10ms\n");

        let args =
            ["run", "bad.play", "good.play", "--repeat", "2", "--junit", "run.xml", "--json"];
        let summary = host.run(&[&args[..], &["--fail-on", "none"]].concat()).expect_code(1).json();
        let failing =
            summary["findings"].as_array().unwrap().iter().filter(|found| found["fails"] == true);
        let places = failing
            .map(|found| json!([found["kind"], found["file"], found["line"], found["plays"]]));
        assert_eq!(
            Vec::from_iter(places),
            [json!(["scenario", "bad.play", 2, [1, 3]])],
            "{summary}"
        );
        assert_eq!(summary["plays"][3]["scenario"], "good.play");
        let xml = read(&host, "run.xml");
        assert_eq!([xml.matches("<testcase ").count(), xml.matches("<failure ").count()], [2, 1]);

        // A play without a scenario of its own lasts until `on_play` is over.
        host.write("bad.play", "wait 1s\nexpect game --log 'never said' --within 10ms\n");
        let summary = host.run(&["run", "--frames", "1", "--json"]).expect_code(1).json();
        assert_eq!(kinds(&summary)[0], ("scenario", ""), "{summary}");
    });
}

#[test]
fn a_scenario_that_is_stopped_before_its_end_fails() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &sample("game", ""));
        host.write("long.play", "wait 1ms\nwait 1h\n");
        let _node = host.node(&[]);
        let mut run = host.spawn(&["run", "long.play"]);
        host.wait_editor("game", EditorState::Playing);
        host.wait_status("the second line", |status| {
            status.session.scenario.as_ref().is_some_and(|scenario| scenario.line == Some(2))
        });
        host.ok(&["stop"]);
        run.finish().expect_code(1).expect_text("long.play:2: the play ended first");
    });
}

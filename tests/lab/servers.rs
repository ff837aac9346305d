//! Several servers in one play: `after`, `connect` and `late`.
#![cfg(feature = "bevy")]

use crate::harness::*;
use crate::ladder::fixture::*;

/// A program that notes in the file `order` when it is ready and when it ends, each after a pause.
fn noting(name: &str, pause: &str, keys: &str) -> String {
    let note =
        |what: &str| format!("sleep {pause}; echo {what}{name}$PLAYSYNC_SERVER_PORT >>order");
    let script = format!(
        "bye() {{ {}; exit; }}; trap bye TERM; {}; echo up; while :; do sleep 0.05; done",
        note("-"),
        note("+")
    );
    format!("{}{keys}\n", plain(name, &script))
}

fn assert_order(schedule: &str, start: &[&str], stop: &[&str]) {
    lab(1, |lab| {
        let host = lab.host(1);
        let server = format!("{schedule}\nrole = 'server'");
        let tables = [
            noting("gate", "0", &format!("{server}\nafter = ['world']")),
            noting("world", "0.2", &format!("{server}\nafter = ['store']")),
            noting("store", "0.4", schedule),
        ];
        project(&host, &tables.concat());
        let _node = host.node(&[]);
        host.ok(&["up"]);
        host.ok(start);
        host.ok(stop);
        let order = read(&host, "order");
        let expected = ["+store", "+world", "+gate", "-gate", "-world", "-store"];
        assert_eq!(order.lines().collect::<Vec<_>>(), expected);
    });
}

#[test]
fn in_a_play_each_starts_after_those_that_it_names_and_stops_before_them() {
    assert_order("during_play = true", &["play", "--wait"], &["stop", "--wait"]);
}

#[test]
fn up_and_down_keep_that_order_too() {
    assert_order("", &["up"], &["down"]);
}

#[test]
fn a_client_is_told_the_server_that_it_names_and_a_wrong_name_fails_the_run() {
    lab(1, |lab| {
        let host = lab.host(1);
        let file = |connect: &str| {
            let server = |name, port| {
                format!(
                    "{}role = 'server'\nport = {port}\n",
                    shell(name, &format!("exec python3 -m http.server {port}"))
                )
            };
            let client =
                noting("guest", "0", &format!("during_play = true\nconnect = '{connect}'"));
            project(&host, &[server("world", 7001), server("gate", 7002), client].concat());
        };
        file("gate");
        host.ok(&["run", "--seconds", "1"]);
        assert_eq!(read(&host, "order").lines().next(), Some("+guest7002"));
        file("gaet");
        host.run(&["run", "--seconds", "1"])
            .expect_code(1)
            .expect_text("no server in this play is named gaet");
    });
}

#[test]
fn a_late_player_stays_out_of_each_play_until_it_is_launched() {
    lab(1, |lab| {
        let host = lab.host(1);
        let player =
            |name| format!("{}player = true\n", shell(name, "exec playsync sample-editor"));
        project(&host, &format!("{}{}late = true\n", player("first"), player("second")));
        let _node = host.node(&[]);
        host.ok(&["up"]).expect_text("second: will join a play on `launch`");
        for _ in 0..2 {
            host.ok(&["play", "--wait"]).expect_text("1 of 1");
            assert_eq!(host.status().named("second").unwrap().state, EditorState::Stopped);
            host.ok(&["launch", "second"]);
            host.wait_editor("second", EditorState::Playing);
            host.ok(&["pause", "--wait"]).expect_text("2 of 2");
            host.ok(&["stop", "--wait"]).expect_text("2 of 2");
        }
        host.ok(&["run", "--frames", "5"]).expect_text("second: is `late`, and was never launched");
    });
}

#[test]
fn a_mistake_in_the_order_is_named_before_anything_starts() {
    lab(1, |lab| {
        let host = lab.host(1);
        for (world, gate, mistake) in [
            ("", "after = ['wrold']", "did you mean world?"),
            ("after = ['gate']", "after = ['world']", "waits for itself"),
            ("", "after = ['gate']", "gate waits for itself"),
            ("", "connect = 'world'", "which is no server"),
            ("role = 'server'\ncount = 2", "connect = 'world'", "such as world-1"),
            ("during_play = true", "after = ['world']", "starts later than this can"),
            ("", "late = true", "add `player = true`"),
        ] {
            project(&host, &(noting("world", "0", world) + &noting("gate", "0", gate)));
            host.run(&["run"]).expect_code(2).expect_text(mistake);
        }
    });
}

//! Several servers in one play: `after`, `connect` and `late`.
#![cfg(feature = "bevy")]

use std::io::Write;
use std::net::TcpStream;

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

#[test]
fn one_that_is_not_ready_in_its_time_is_blamed_and_those_after_it_are_not() {
    lab(1, |lab| {
        let host = lab.host(1);
        let store = shell("store", "exec sleep 600")
            + "during_play = true\nready = { port = 7003, timeout = 1 }\n";
        project(&host, &(noting("gate", "0", "during_play = true\nafter = ['store']") + &store));
        let run = host.run(&["run", "--seconds", "1", "--json"]).expect_code(1);
        let summary: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        let mut failures = summary["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["fails"] == true);
        let first = failures.next().unwrap().to_string();
        assert!(
            first.contains("store") && first.contains("never listened on port 7003"),
            "{summary}"
        );
        assert_eq!(failures.next(), None);
    });
}

#[test]
fn a_wrong_connect_fails_the_run_of_a_program_that_runs_all_day() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(
            &host,
            &(noting("gate", "0", "role = 'server'\nduring_play = true")
                + &noting("tool", "0", "connect = 'gaet'")),
        );
        host.run(&["run", "--seconds", "1"])
            .expect_code(1)
            .expect_text("no server in this play is named gaet");
    });
}

#[test]
fn servers_on_another_machine_are_found_by_name_and_each_has_a_relay_under_one_network() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        let server = |name, port| {
            let script = format!(
                "mkdir -p {name}; echo {name} >{name}/who; exec python3 -um http.server -d {name} {port}"
            );
            shell(name, &script) + "role = 'server'\nready.log = 'Serving'\n"
        };
        project(&there, &(server("world-1", 7001) + &server("gate", 7002)));
        let told = "echo $PLAYSYNC_SERVER_ADDRESS:$PLAYSYNC_SERVER_PORT \
            $PLAYSYNC_SERVER_WORLD_1_ADDRESS:$PLAYSYNC_SERVER_WORLD_1_PORT >$PLAYSYNC_NAME; exec sleep 600";
        let client = |name| shell(name, told) + "during_play = true\nconnect = 'gate'\n";
        project(
            &here,
            &(client("direct") + &client("slow") + "network = { down = { bandwidth = '1mbit' } }"),
        );
        let _nodes = lab.nodes(&[]);
        there.ok(&["up"]);
        here.ok(&["up"]);
        here.wait_status("both ports", |status| {
            status.editors.iter().filter_map(|editor| editor.port).count() == 2
        });
        here.ok(&["play", "--wait"]);
        wait_until("both to be told", || {
            ["slow", "direct"].iter().all(|name| read(&here, name).ends_with('\n'))
        });
        assert_eq!(read(&here, "direct"), "10.52.0.2:7002 10.52.0.2:7001\n");
        for (relay, name) in read(&here, "slow").split_whitespace().zip(["gate\n", "world-1\n"]) {
            assert!(relay.starts_with("127.0.0.1:"));
            let mut game = here.within(|| TcpStream::connect(relay)).unwrap();
            game.write_all(b"GET /who HTTP/1.0\r\n\r\n").unwrap();
            assert!(std::io::read_to_string(game).unwrap().ends_with(name));
        }
        here.ok(&["network"]).expect_text("slow@host1: up clear; down 1000 kbit/s");
        for host in [&here, &there] {
            assert_eq!(host.status().session.problems, [""; 0]);
        }
    });
}

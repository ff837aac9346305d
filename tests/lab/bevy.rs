//! Bevy games as players, on the `lobby` example.

use std::path::PathBuf;

use playsync_protocol::status::StopMethod;

use crate::harness::*;

/// Writes the example's own file, or only its guests, unless the example has not been built.
fn project(host: &Host, with_host: bool) -> Option<()> {
    let lobby = PathBuf::from(env!("CARGO_BIN_EXE_playsync")).with_file_name("examples/lobby");
    if !lobby.exists() {
        skip("a Bevy player", "its example is built by `cargo test --workspace`");
        return None;
    }
    let file = include_str!("../../editors/bevy/examples/lobby.toml");
    let file = file.replace("../../../target/debug/examples/lobby", lobby.to_str().unwrap());
    host.write("playsync.toml", &file[if with_host { 0 } else { file.rfind("[[").unwrap() }..]);
    Some(())
}

#[test]
fn a_host_and_its_guests_exchange_packets_and_pass() {
    lab(1, |lab| {
        let Some(()) = project(&lab.host(1), true) else { return };
        lab.host(1).ok(&["run", "--verdict", "--json"]).expect_text("3 players are in");
    });
}

#[test]
fn a_scenario_types_clicks_and_walks_and_what_is_missing_is_named() {
    lab(1, |lab| {
        let host = lab.host(1);
        let Some(()) = project(&host, true) else { return };
        host.write("lobby.play", include_str!("../../editors/bevy/examples/lobby.play"));
        host.ok(&["run", "lobby.play"]);
        host.write("shot.play", "shot host\n");
        host.run(&["run", "shot.play"]).expect_code(1).expect_text("PlaysyncPlugin::picture");
    });
}

#[test]
fn players_start_together_pause_and_step_and_one_that_panics_says_where() {
    lab(1, |lab| {
        let host = lab.host(1);
        let Some(()) = project(&host, true) else { return };
        host.ok(&["up"]);
        host.ok(&["play", "--together", "--wait"]);
        host.ok(&["pause", "--wait"]);
        let frames =
            || Vec::from_iter(host.status().editors.iter().map(|editor| editor.frame.unwrap()));
        let stepped = Vec::from_iter(frames().iter().map(|frame| frame + 5));
        host.ok(&["step", "5", "--wait"]);
        assert_eq!(frames(), stepped);
        host.ok(&["resume", "--wait"]);
        host.wait_status("frames to run", |status| {
            status.editors.iter().all(|editor| editor.frame > stepped.iter().max().copied())
        });
        host.ok(&["stop", "--wait"]);
        assert!(
            host.status_json()["editors"]
                .as_array()
                .unwrap()
                .iter()
                .all(|editor| editor["stop_method"] == "Quit")
        );

        let _taken = host.within(|| std::net::UdpSocket::bind("0.0.0.0:7777")).unwrap();
        host.ok(&["play"]);
        let errors = host.wait_editor("host", EditorState::Crashed).errors;
        let panic = errors.iter().find(|error| error.text.starts_with("panicked"));
        assert!(
            panic.is_some_and(|error| error.text.contains("in use") && error.line.is_some()),
            "{errors:?}"
        );
    });
}

#[test]
fn guests_on_another_machine_reach_a_host_that_has_several_addresses() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        let Some(()) = project(&here, true).and(project(&there, false)) else { return };
        for (host, speed) in [(&here, "80"), (&there, "90")] {
            host.write("Cargo.lock", "");
            host.write("src/speed.rs", speed);
            host.write("target/debug/game", speed);
        }
        here.sh("ip link add vm type bridge; ip addr add 10.1.0.1/24 dev vm; ip link set vm up");
        let _nodes = lab.colleagues(&[]);
        there.ok(&["up"]);
        here.wait_status("the other guests", |status| {
            status.editors.iter().filter(|editor| editor.during_play).count() == 2
        });
        here.ok(&["play", "--wait"]);
        let passed =
            |editor: &&EditorStatus| editor.verdict.as_ref().is_some_and(|verdict| verdict.passed);
        let status = here
            .wait_status("verdicts", |status| status.editors.iter().filter(passed).count() == 5);
        let verdict = status.named("host").unwrap().verdict.clone().unwrap();
        assert_eq!(verdict.text.unwrap(), "5 players are in");
        here.wait_status("every player's value and frame rate", |status| {
            let knows_all = |editor: &EditorStatus| editor.values.get("present") == Some(&json!(5));
            status.editors.iter().all(|editor| knows_all(editor) && editor.fps.is_some())
        });
        here.wait_status("the edited file", |status| {
            status
                .editors
                .iter()
                .any(|editor| editor.differs == ["src/speed.rs"] && editor.differs_more.is_none())
        });
    });
}

#[test]
fn a_guest_that_waits_for_its_server_quits_without_having_run() {
    lab(1, |lab| {
        let host = lab.host(1);
        let Some(()) = project(&host, false) else { return };
        host.ok(&["up"]);
        host.editor_with("server", json!({"role": "server", "port": 7777}));
        host.ok(&["play"]);
        host.wait_editor("guest-1", EditorState::Entering);
        host.ok(&["stop", "--wait"]);
        let guest = host.wait_editor("guest-1", EditorState::Stopped);
        assert_eq!((guest.frame, guest.stop_method), (None, Some(StopMethod::Quit)));
    });
}

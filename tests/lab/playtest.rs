//! What editors and programs are told of a playtest, and whom they follow.

use std::net::UdpSocket;
use std::time::Duration;

use crate::harness::*;
use crate::ladder::fixture::*;

const MOMENT: Duration = Duration::from_millis(500);

#[test]
fn a_program_on_another_machine_starts_when_the_port_is_bound_and_is_told_where() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        let script = "echo $PLAYSYNC_PLAYERS $PLAYSYNC_SERVER_PORT $0 >told; exec sleep 600";
        let keys = "during_play = true\nargs = ['${PLAYSYNC_SERVER_ADDRESS}']";
        project(&there, &(shell("bot", script) + keys));
        let _nodes = lab.nodes(&[]);
        let server = here.editor_with("server", json!({"role": "server", "port": 7777}));
        there.wait_editor("server", EditorState::Editing);
        there.ok(&["up"]);
        server.press(Action::Play);
        stays(MOMENT, "the bot waits", || read(&there, "told").is_empty());
        let _port = here.within(|| UdpSocket::bind("0.0.0.0:7777")).unwrap();
        wait_until("the bot is told", || read(&there, "told") == "2 7777 10.52.0.1\n");

        there.editor_with("rival", json!({"role": "server"}));
        here.wait_editor("rival", EditorState::Editing);
        here.ok(&["status"]).expect_text("2 servers (server@host1, rival@host2)");
    });
}

#[test]
fn an_editor_that_asks_follows_a_machine_once_it_is_accepted_or_paired() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        let mut nodes = lab.nodes(&[]);
        let ours = here.editor_with("ours", json!({"ask": true}));
        let theirs = there.editor("theirs");
        let is_offered = |status: &Status| {
            let offer = status.named("ours").and_then(|row| row.offer.as_ref());
            offer.is_some_and(|offer| offer.name == "host2")
        };
        let replay = || {
            there.ok(&["stop", "--wait"]);
            there.ok(&["play", "--wait"]);
            ours.state()
        };
        theirs.press(Action::Play);
        there.wait_status("the offer", is_offered);
        assert_eq!(ours.state(), EditorState::Editing);
        here.run(&["follow", "host3"]).expect_code(2).expect_text("there are host2");
        here.ok(&["follow", "host2"]);
        ours.wait_for(EditorState::Playing);

        wait_until("it is stored", || read(&here, ".playsync/state.json").contains("host2"));
        nodes[0].restart();
        wait_linked(&lab.hosts());
        here.wait_editor("ours", EditorState::Playing);
        there.wait_editor("ours", EditorState::Playing);
        assert_eq!(replay(), EditorState::Playing);

        there.ok(&["stop", "--wait"]);
        here.ok(&["follow", "host2", "--forget"]);
        assert_eq!(replay(), EditorState::Editing);
        here.ok(&["trust", "add", &there.id()]);
        assert_eq!(replay(), EditorState::Playing);
    });
}

#[test]
fn errors_in_the_output_count_for_a_bridge_that_leaves_them_to_the_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "until [ -e go ]; do sleep 0.05; done
            echo '2026-01-31T12:00:00.123456Z ERROR game: no spawn point'; exec sleep 600";
        project(&host, &format!("{}ready.bridge = false", shell("game", script)));
        host.ok(&["up"]);
        host.editor_with("game", json!({"output_errors": true}));
        host.ok(&["play", "--wait"]);
        host.write("go", "");
        let status = host.wait_status("the error", |status| status.editors[0].error_count() == 1);
        assert_eq!(
            (status.editors.len(), &*status.editors[0].errors[0].text),
            (1, "game: no spawn point")
        );
    });
}

#[test]
fn a_server_that_has_only_a_link_local_address_is_a_named_problem() {
    lab(2, |lab| {
        for host in lab.hosts() {
            host.sh("ip -4 addr flush dev eth0");
        }
        let _nodes = lab.nodes(&[]);
        lab.host(1).editor_with("server", json!({"role": "server"}));
        lab.host(2).wait_editor("server", EditorState::Editing);
        lab.host(2).ok(&["status"]).expect_text("give both machines an IPv4 address");
    });
}

#[test]
fn over_a_link_local_link_a_game_and_a_relay_use_the_servers_ipv4_address() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        for host in lab.hosts() {
            host.sh("ip -4 rule add ipproto udp dport 8053 blackhole");
            // Nothing can be announced from an address that is still checked for duplicates.
            wait("a link-local address", || {
                let usable = host.sh("ip -6 addr show dev eth0 scope link -tentative").stdout;
                usable.contains("fe80").then_some(()).ok_or(usable)
            });
        }
        let relayed =
            shell("relayed", "echo ping >/dev/udp/127.0.0.1/$PLAYSYNC_SERVER_PORT; sleep 600");
        project(&there, &format!("{relayed}during_play = true\nnetwork = {{}}"));
        let _nodes = lab.nodes(&[]);
        let server = here.within(|| std::net::UdpSocket::bind("0.0.0.0:7777")).unwrap();
        here.editor_with("server", json!({"role": "server", "port": 7777}));
        let client = there.editor("client");
        there.wait_editor("server", EditorState::Editing);
        let status = there.wait_status("an address", |status| status.session.problems.is_empty());
        assert!(status.peers[0].address.starts_with("[fe80"));
        there.ok(&["play", "--wait"]);
        assert_eq!(client.requests()[0].1["server"]["address"], "10.52.0.1");
        server.set_read_timeout(Some(DEADLINE)).unwrap();
        assert_eq!(server.recv_from(&mut [0; 8]).unwrap().1.ip(), there.address());
    });
}

#[test]
fn a_program_that_a_press_started_follows_the_stop_of_the_next_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("game/project.godot", "");
        let bot = shell("bot", "exec sleep 600");
        project(
            &host,
            &format!("[[editor]]\nname = 'main'\ngodot = 'game'\n{bot}during_play = true"),
        );
        let mut node = host.node(&[]);
        let editor = host.editor_with("Game", json!({"project": host.folder().join("game")}));
        host.wait_editor("main", EditorState::Editing);
        editor.press(Action::Play);
        host.wait_editor("bot", EditorState::Playing);
        node.terminate();
        let _node = host.node(&[]);
        host.wait_editor("main", EditorState::Playing);
        host.ok(&["stop", "--wait"]).expect_text("2 of 2 editors followed");
    });
}

#[test]
fn a_player_that_never_attaches_is_told_to_be_a_development_build() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &format!("{}player = true", shell("guest", "exec sleep 600")));
        let _node = host.node(&[]);
        host.ok(&["play"]);
        let hint = "waiting for its bridge (only a development build has one)";
        wait_until("its row says so", || host.ok(&["status"]).stdout.contains(hint));
    });
}

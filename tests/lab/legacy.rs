//! The legacy port: real sockets, and the script under Mono.

use std::net::UdpSocket;
use std::time::Duration;

use crate::harness::EditorState::{Editing, Playing};
use crate::harness::*;

fn broadcast(host: &Host, bytes: &[u8]) {
    let socket = host.within(|| UdpSocket::bind("0.0.0.0:0").unwrap());
    socket.set_broadcast(true).unwrap();
    socket.send_to(bytes, "255.255.255.255:8052").unwrap();
}

fn listen(host: &Host) -> UdpSocket {
    let socket = host.within(|| UdpSocket::bind("0.0.0.0:8052").unwrap());
    socket.set_read_timeout(Some(DEADLINE)).unwrap();
    socket
}

fn receive(socket: &UdpSocket) -> String {
    let mut bytes = [0; 512];
    let length = socket.recv(&mut bytes).unwrap();
    String::from_utf8(bytes[..length].to_vec()).unwrap()
}

#[test]
#[ignore = "needs Mono"]
fn a_quick_stop_restarts_nobody_and_the_script_is_told_again() {
    lab(3, |lab| {
        lab.nodes_on(&[lab.host(1), lab.host(2)], &[]);
        let editors = [lab.host(1).editor("a"), lab.host(2).editor("b")];
        let scripts = [
            lab.host(1).legacy_editor("Near", &[]),
            lab.host(3).legacy_editor(r"C:\Far", &["--load", "1500"]),
        ];
        for (action, state) in [(Action::Play, Playing), (Action::Stop, Editing)] {
            editors[0].press(action);
            for host in &lab.hosts()[..2] {
                _ = host.wait_status("all four", |status| status.count(state) == 4)
            }
        }

        let heard = scripts[1].heard().len();
        editors[0].press(Action::Play);
        wait_until("the script to hear it", || scripts[1].heard().len() > heard);
        editors[1].wait_for(Playing);
        editors[0].press(Action::Stop);
        wait_until("the script to enter and leave", || scripts[1].sent().len() >= 4);
        lab.host(2).wait_status("all to rest", |status| status.count(Editing) == 4);
        assert_eq!(
            (editors[0].methods().len(), editors[1].methods().join(" ")),
            (0, "play stop play stop".into())
        );
    });
}

#[test]
fn a_node_sends_plain_text_on_every_network_and_obeys_what_people_send() {
    lab(3, |lab| {
        let host = lab.host(1);
        lab.sh("ip link add second netns h1 type veth peer name second netns h3
                ip -n h3 addr flush dev eth0
                for k in 1 3; do
                    ip -n h$k addr add 10.53.0.$k/24 brd + dev second; ip -n h$k link set second up
                done");
        host.node(&["--name", "Büro:1"]);
        let editor = host.editor_with("Game", json!({"session": "Racer"}));
        broadcast(&lab.host(2), "\u{feff}C:\\Spiele\\Größe : enteredPLAYmode\r\n\0".as_bytes());
        editor.wait_for(Playing);
        assert_eq!(host.wait_editor(r"C:\Spiele\Größe", Playing).transport, Transport::Legacy);

        let listeners = [listen(&lab.host(2)), listen(&lab.host(3))];
        editor.press(Action::Stop);
        for text in listeners.iter().map(receive) {
            assert!(
                text.starts_with("Racer@B_ro_1#") && text.ends_with(":ExitingPlayMode"),
                "{text}"
            );
        }
    });
}

#[test]
fn promise_7_a_node_that_wakes_neither_broadcasts_its_old_play_nor_obeys_a_queued_one() {
    lab(3, |lab| {
        let awake = lab.host(1);
        let asleep = lab.host(2);
        let nodes = lab.nodes_on(&[awake.clone(), asleep.clone()], &["--start-timeout", "3s"]);
        // The broadcast waits for this server, so the sleep is sure to come first.
        let server = awake.editor_with("server", json!({"role": "server"}));
        server.set_load_time(Duration::from_secs(600));
        let sleeper = asleep.editor("sleeper");
        asleep.wait_editor("server", Editing);
        sleeper.press(Action::Play);
        server.wait_for(EditorState::Entering);
        nodes[1].freeze();
        awake.wait_status("it to be gone", |status| status.peers[0].link == Link::Gone);
        lab.cut(&[2, 3]);
        broadcast(&lab.host(3), b"Old:ExitingPlayMode");
        let listener = listen(&lab.host(3));
        listener.set_nonblocking(true).unwrap();
        let is_silent = || listener.recv(&mut [0; 512]).is_err();
        stays(Duration::from_millis(1500), "it sleeps", is_silent);

        nodes[1].thaw();
        let status = asleep.wait_status("the old datagram", |status| status.named("Old").is_some());
        assert!(status.rejected.iter().any(|row| row.reason.contains("asleep")), "{status:?}");
        stays(Duration::from_millis(500), "it broadcasts nothing", is_silent);
        assert_eq!(sleeper.state(), Playing);
    });
}

#[test]
fn malformed_datagrams_are_counted_and_end_nothing() {
    lab(2, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let long = format!("{}:EnteredPlayMode", "n".repeat(129));
        for bytes in [
            &b""[..],
            b"no colon",
            b"\xff\xfe:EnteredPlayMode",
            b"Game:Paused",
            long.as_bytes(),
            &[b'x'; 9000],
        ] {
            broadcast(&lab.host(2), bytes);
        }
        let status = host.wait_status("six rejections", |status| {
            status.rejected.iter().map(|row| row.count).sum::<u64>() == 6
        });
        assert_eq!((status.rejected.len(), status.rejected[0].source.as_str()), (3, "10.52.0.2"));
        assert_eq!((status.editors.len(), status.session.by), (0, None));
    });
}

#[test]
fn a_node_runs_on_while_another_program_holds_the_port_and_takes_it_when_it_is_free() {
    lab(2, |lab| {
        let host = lab.host(1);
        let holder = listen(&host);
        host.node(&[]);
        let editor = host.editor("Game");
        host.ok(&["status"]).expect_text("legacy editors are not heard");
        host.ok(&["play", "--wait"]);
        assert!(receive(&holder).ends_with(":EnteredPlayMode"), "it can still tell them");
        drop(holder);
        host.wait_status("the port to be taken", |status| status.warnings.is_empty());
        broadcast(&lab.host(2), b"Old:ExitingPlayMode");
        editor.wait_for(Editing);
    });
}

#[test]
fn with_legacy_off_the_port_is_left_alone() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&["--legacy", "off"]);
        let exclusive = listen(&host);
        host.editor("Game");
        host.ok(&["play", "--wait"]);
        exclusive.set_nonblocking(true).unwrap();
        stays(Duration::from_millis(300), "silence", || exclusive.recv(&mut [0; 512]).is_err());
    });
}

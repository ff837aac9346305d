//! A server is ready by a socket that may be its own, and by no other.

use std::net::{TcpListener, UdpSocket};

use crate::harness::*;
use crate::ladder::fixture::*;

#[test]
fn a_socket_that_was_there_before_an_editors_game_is_not_its_own() {
    check("editor", "");
}

#[test]
fn a_socket_that_was_there_before_a_player_is_not_its_own() {
    check("player", "player = true");
}

fn check(form: &str, keys: &str) {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("game.bash", include_str!("faults/game.bash"));
        let game = shell("game", &format!("exec bash game.bash {form}"));
        project(&host, &format!("{game}role = 'server'\nport = 7777\nready.bridge = true\n{keys}"));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        let failure = || {
            host.ok(&["play"]);
            host.wait_status("it to be late", |status| !status.session.problems.is_empty());
            host.run(&["stop", "--wait"]).expect_code(1)
        };
        failure().expect_text("never listened on port 7777; have the game start hosting");

        let _stale = host.within(|| TcpListener::bind("127.0.0.1:7777")).unwrap();
        failure().expect_text(&format!("7777, which is taken by pid {}", std::process::id()));

        // Docker's proxy binds a port for a server in this way, from outside its processes.
        host.ok(&["play"]);
        host.wait_status("it to be late", |status| !status.session.problems.is_empty());
        let _proxy = host.within(|| UdpSocket::bind("127.0.0.1:7777")).unwrap();
        host.wait_status("it to be ready", |status| status.session.problems.is_empty());
        host.ok(&["stop", "--wait"]);
    });
}

/// A game that has a debugger's socket and a client's, and listens on 7801 once the file `host` is there.
const MENU: &str = "
import os, socket, time
debugger = socket.create_server(('127.0.0.1', 9229))
client = socket.socket(type=socket.SOCK_DGRAM)
client.sendto(b'hello', ('127.0.0.1', 9))
while not os.path.exists('host'): time.sleep(0.02)
game = socket.socket(type=socket.SOCK_DGRAM)
game.bind(('127.0.0.1', 7801))
print('up', flush=True)
while True: game.sendto(*game.recvfrom(64))
";

#[test]
fn a_program_is_launched_with_the_port_that_its_server_was_seen_to_listen_on() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("menu.py", MENU);
        let server = shell("server", "touch host; exec python3 menu.py");
        let client = shell("client", "echo $PLAYSYNC_SERVER_PORT >told; exec sleep 600");
        project(
            &host,
            &format!(
                "{server}role = 'server'\nduring_play = true\nready.log = 'up'\n{client}during_play = true"
            ),
        );
        host.ok(&["run", "--seconds", "1"]);
        assert_eq!(read(&host, "told").trim(), "7801");
    });
}

#[test]
#[cfg(feature = "bevy")]
fn a_host_in_its_menu_keeps_nobody_waiting_and_its_port_reaches_players_and_relays_later() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("menu.py", MENU);
        let server = shell("server", "exec python3 menu.py");
        let player = |name| shell(name, "exec playsync sample-editor --echo") + "player = true\n";
        let players = player("direct") + &player("relayed") + "network = {}";
        project(&host, &format!("{server}role = 'server'\nduring_play = true\n{players}"));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        host.ok(&["play", "--wait"]).expect_text("3 of 3");
        assert_eq!(host.status().named("server").unwrap().port, None);
        host.write("host", "");
        host.wait_status("both to hear the server", |status| {
            let hears = |name| status.named(name).unwrap().values.contains_key("round trip ms");
            hears("direct") && hears("relayed")
        });
        host.ok(&["stop", "--wait"]);
    });
}

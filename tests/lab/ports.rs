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

//! `playsync pair`.

use std::sync::mpsc;
use std::thread;

use crate::harness::*;
use crate::secure::{listed, mock, wait_rejected};

/// Has `host` show a code and `guest` type it.
#[track_caller]
pub(crate) fn pair(host: &Host, guest: &Host) {
    let (mut shown, code) = offer(host, &[]);
    let joined = guest.ok(&["pair", &code, "--json"]).json();
    let admitted = shown.finish().expect_code(0).stdout;
    let admitted: Value = serde_json::from_str(admitted.lines().last().unwrap()).unwrap();
    assert_eq!((&joined["id"], &admitted["id"]), (&json!(host.id()), &json!(guest.id())));
}

/// The command that shows a code on `host`, and the code.
#[track_caller]
pub(crate) fn offer(host: &Host, flags: &[&str]) -> (Process, String) {
    let shown = host.spawn(&[&["pair", "--json"], flags].concat());
    let first: Value = serde_json::from_str(&shown.wait_line("\"code\"")).unwrap();
    (shown, first["code"].as_str().unwrap().to_owned())
}

#[track_caller]
fn join_at(guest: &Host, host: &Host, code: &str) -> Finished {
    guest.run(&["pair", code, "--peer", &format!("{}:{}", host.address(), mock::PORT)])
}

/// `code` with its last symbol changed.
fn mistyped(code: &str) -> String {
    format!("{}{}", &code[..code.len() - 1], if code.ends_with('2') { '3' } else { '2' })
}

#[track_caller]
fn assert_alone(hosts: &[&Host]) {
    for host in hosts {
        assert_eq!(listed(host, "members"), [host.name()]);
    }
}

#[test]
fn a_third_machine_paired_with_the_second_follows_the_first() {
    lab(3, |lab| {
        let first = lab.host(1);
        let second = lab.host(2);
        let third = lab.host(3);
        let mut nodes: Vec<_> = lab.hosts().iter().map(|host| host.node(&["--secure"])).collect();
        let leader = first.editor("Racer");
        let follower = third.editor("Racer");
        pair(&first, &second);
        pair(&second, &third);
        for host in lab.hosts() {
            host.wait_status("two links", |status| status.linked() == 2);
        }
        nodes[1].kill();
        leader.press(Action::Play);
        follower.wait_for(EditorState::Playing);

        let listing = first.ok(&["trust", "list", "--json"]).json();
        let admitted_by = [0, 1, 2].map(|row| listing["members"][row]["admitted_by"].clone());
        assert_eq!(admitted_by, [json!([]), json!([first.id()]), json!([second.id()])]);
    });
}

#[test]
fn machines_pair_with_no_node_running_and_a_code_as_it_was_heard() {
    lab(2, |lab| {
        let host = lab.host(1);
        let guest = lab.host(2);
        let mut shown = host.spawn(&["pair", "--name", "studio"]);
        let line = shown.wait_line("playsync pair ").to_lowercase().replace('-', " ");
        let typed: Vec<_> = line.split_whitespace().skip(1).collect();
        guest.ok(&typed).expect_text("Paired with studio").expect_text("--secure");
        shown.finish().expect_code(0).expect_text("Paired with host2");
        assert!(host.node_file().is_none() && guest.node_file().is_none());
        lab.nodes(&["--secure"]);
    });
}

#[test]
fn a_wrong_code_is_shown_and_the_right_one_still_works_once() {
    lab(3, |lab| {
        let host = lab.host(1);
        let guest = lab.host(2);
        let late = lab.host(3);
        host.node(&["--secure"]);
        let (mut shown, code) = offer(&host, &[]);
        guest.run(&["pair", &mistyped(&code)]).expect_code(1).expect_text("wrong code");
        wait_rejected(&host, &guest, "wrong pairing code");
        assert!(shown.wait_line("A wrong code came from 10.52.0.2").ends_with("tries left: 2."));
        assert_alone(&[&host, &guest]);

        join_at(&guest, &host, &code).expect_code(0);
        shown.finish().expect_code(0);
        join_at(&late, &host, &code).expect_code(1).expect_text("a code works once");
        wait_rejected(&host, &late, "no code is on offer");
        let _next = offer(&host, &[]);
        join_at(&late, &host, &code).expect_code(1).expect_text("wrong code");
        assert_eq!(listed(&host, "members"), ["host1", "host2"]);
        assert_alone(&[&late]);
    });
}

#[test]
fn a_code_ends_after_three_wrong_tries_or_its_time_or_its_command() {
    lab(2, |lab| {
        let host = lab.host(1);
        let guest = lab.host(2);
        host.node(&["--secure"]);
        guest.node(&["--secure"]);
        let assert_over = |code| join_at(&guest, &host, code).expect_code(1).expect_text("no code");

        let (mut shown, guessed) = offer(&host, &[]);
        for _ in 0..3 {
            join_at(&guest, &host, &mistyped(&guessed)).expect_code(1).expect_text("wrong code");
        }
        shown.finish().expect_code(1).expect_text("3 wrong tries");
        assert_over(&guessed);

        let (mut shown, expired) = offer(&host, &["--expires", "1s"]);
        shown.finish().expect_code(1).expect_text("expired");
        assert_over(&expired);

        let (mut replaced, _) = offer(&host, &[]);
        let (mut shown, withdrawn) = offer(&host, &[]);
        replaced.finish().expect_code(1).expect_text("a newer code");
        shown.kill();
        // The node has seen the first connection end by the time that it answers another.
        host.status();
        assert_over(&withdrawn);
        assert_alone(&[&host, &guest]);
    });
}

#[test]
fn a_relay_in_the_middle_spoils_even_the_right_code() {
    lab(3, |lab| {
        let host = lab.host(1);
        let guest = lab.host(2);
        let relay = lab.host(3);
        host.node(&["--secure"]);
        guest.node(&["--secure"]);
        let (_shown, code) = offer(&host, &[]);
        let (listening, is_listening) = mpsc::channel();
        let pass_on = async || {
            let endpoint = mock::endpoint(mock::stranger());
            listening.send(()).unwrap();
            mock::relay(endpoint, &host).await;
        };
        thread::scope(|scope| {
            scope.spawn(|| mock::run_on(&relay, pass_on));
            is_listening.recv_timeout(DEADLINE).unwrap();
            join_at(&guest, &relay, &code)
                .expect_code(1)
                .expect_text("another machine is in the way");
        });
        for end in [&host, &guest] {
            wait_rejected(end, &relay, "a relay in between");
        }
        assert_alone(&[&host, &guest]);
        join_at(&guest, &host, &code).expect_code(0);
    });
}

#[test]
fn a_guest_finds_its_own_host_among_several() {
    lab(3, |lab| {
        let [(_first, _), (mut second, code)] = [1, 2].map(|number| offer(&lab.host(number), &[]));
        lab.host(3).ok(&["pair", &code]).expect_text("Paired with host2");
        second.finish().expect_code(0);
        assert_alone(&[&lab.host(1)]);
    });
}

#[test]
fn a_removed_machine_pairs_again_only_with_a_new_key() {
    lab(2, |lab| {
        let host = lab.host(1);
        let guest = lab.host(2);
        lab.team(&[]);
        host.ok(&["trust", "remove", "host2"]);
        let (mut shown, code) = offer(&host, &[]);
        join_at(&guest, &host, &code).expect_code(1).expect_text("playsync id --new");
        shown.finish().expect_code(1).expect_text("was removed");

        let new = guest.ok(&["id", "--new", "--json"]).json()["id"].clone();
        pair(&host, &guest);
        wait_linked(&lab.hosts());
        host.ok(&["trust", "remove", "host2"]).expect_text(&new.as_str().unwrap()[..8]);
    });
}

#[test]
fn mistakes_on_the_command_line_say_what_to_type() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.run(&["pair", "1234"]).expect_code(2).expect_text("8 letters and digits");
        host.run(&["pair", "--expires", "2h"]).expect_code(2).expect_text("one hour");
        host.run(&["pair", "AAAA-AAAA", "--peer", "desk:none"])
            .expect_code(2)
            .expect_text("HOST:PORT");
        let (_shown, code) = offer(&host, &[]);
        join_at(&host, &host, &code).expect_code(1).expect_text("type it on the other machine");
    });
}

#[test]
#[ignore = "needs nftables"]
fn machines_pair_on_a_network_that_loses_a_fifth_of_its_packets() {
    lab(2, |lab| {
        let host = lab.host(1);
        let guest = lab.host(2);
        lab.loss(20);
        let (mut shown, code) = offer(&host, &[]);
        join_at(&guest, &host, &code).expect_code(0);
        shown.finish().expect_code(0);
        lab.nodes(&["--secure"]);
    });
}
